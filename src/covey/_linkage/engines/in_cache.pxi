"""Linkage of a few points in one kernel, on a square of their costs that stays in cache.

This is the generic algorithm of Müllner (2011, section 3.1), with a vector scan in place of its
priority queue: each cluster keeps a candidate for its nearest and a lower bound on that cost, and
is searched again only when its bound is the least but stale. Of equal costs the lower slot goes
first, but under a tie tolerance a tie raises `Tied`. Single linkage first tries Prim's algorithm
(his section 3.3), whose tree is the only one if its heights are distinct. Built for each
instruction set.
"""

import numpy as np

from covey._linkage.merges import safe_scale
from covey._linkage.merging import Tied

from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport free

from covey._distance.pairwise cimport PairwiseDistances, fill_cells
from covey._linkage.merging cimport TieTolerance
from covey._linkage.updates cimport SINGLE, WARD, Step, update_row
from covey._utils.buffers cimport Cells, floats_of
from covey._utils.nearest_list cimport is_nearer
from covey._utils.scratch cimport LINE_DOUBLES, allocate, first_whole_line
from covey._utils.simd cimport (
    LANES, chunks_of, count_lanes, first_lane, mask, v_at_most, v_equal, v_lane, v_lanes, v_least,
    v_less, v_load, v_max, v_min, v_select, v_splat, v_store, vec,
)
from covey._utils.thread_pool cimport Job, ThreadPool
from covey._utils.union_find cimport find_root

cdef enum:
    MAX_POINTS = 512  # for which there is room on the stack; at least plan.py's _CACHED_POINTS


cdef struct Least:
    double cost
    Py_ssize_t slot


cdef struct Node:  # a cluster, as a row of Z names it
    double id
    double count


cdef inline vec if_live(const double* values, const double* dead, Py_ssize_t at) noexcept nogil:
    """`dead` is inf for a dead slot, and else -inf."""
    return v_max(v_load(values + at), v_load(dead + at))


cdef inline Least first_equal(
    const double* values, const double* dead, double cost
) noexcept nogil:
    cdef Py_ssize_t at = 0
    cdef unsigned hits
    while True:
        hits = v_lanes(v_equal(if_live(values, dead, at), v_splat(cost)))
        if hits:
            return Least(cost, at + first_lane(hits))
        at += LANES


cdef inline Least least_of(
    const double* values, const double* dead, Py_ssize_t width
) noexcept nogil:
    """The first least of the live slots. From both ends, as each minimum waits for the last."""
    cdef vec front = v_splat(INFINITY), back = front
    cdef Py_ssize_t v
    for v in range(chunks_of(width, 2 * LANES)):
        front = v_min(front, if_live(values, dead, v * LANES))
        back = v_min(back, if_live(values, dead, width - (v + 1) * LANES))
    return first_equal(values, dead, v_least(v_min(front, back)))


cdef inline void set_cell(double* values, Py_ssize_t slot, double value) noexcept nogil:
    """A whole vector is stored, as the next load would stall on a narrower or a masked store. The
    lane is clamped to the value, since the compiler would turn a select into a masked store."""
    cdef mask is_slot = v_lane(slot & (LANES - 1))
    cdef vec low = v_select(is_slot, v_splat(value), v_splat(-INFINITY))
    cdef vec high = v_select(is_slot, v_splat(value), v_splat(INFINITY))
    values += slot & -LANES
    v_store(values, v_max(v_min(v_load(values), high), low))


cdef class Square(Job):
    """A cost is scale * distance, or its square. Rows are padded with inf to whole vectors."""

    cdef void* block
    cdef double* costs
    cdef Py_ssize_t n, width, stride
    cdef const double* weights
    cdef int update
    cdef double beta, scale, max_height, last_height
    cdef bint is_squared, must_square, must_root, is_reducible
    cdef TieTolerance tolerance
    cdef double* Z
    cdef Py_ssize_t n_merges

    def __dealloc__(self):
        free(self.block)

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        make_costs(self)
        if not (self.update == SINGLE and merge_along_prims_order(self)):
            merge_closest_pairs(self)
        return 0


cdef void make_costs(Square self) noexcept nogil:
    cdef Py_ssize_t a, b, n = self.n
    cdef const double* weights = self.weights
    cdef double scale = self.scale
    cdef double* row
    for a in range(n):
        row = self.costs + a * self.stride
        row[a] = INFINITY
        for b in range(n, self.width):
            row[b] = INFINITY
        if self.must_square:
            for b in range(self.width):
                row[b] = (row[b] * scale) * (row[b] * scale)
        elif self.must_root:
            for b in range(self.width):
                row[b] = sqrt(row[b])
        elif scale != 1:
            for b in range(self.width):
                row[b] *= scale
        if weights and self.update == WARD:  # a weight stands for copies
            for b in range(n):
                row[b] *= 2 * weights[a] * weights[b] / (weights[a] + weights[b])


cdef inline double height_of(Square self, double cost) noexcept nogil:
    cost = max(cost, 0)
    cost = sqrt(cost) if self.is_squared else cost
    return cost if self.scale == 1 else cost / self.scale


cdef inline Node written_union(Square self, Node a, Node b, double height) noexcept nogil:
    cdef double* row = self.Z + 4 * self.n_merges
    if self.is_reducible:  # rounding may have left it just below the one before
        height = self.last_height = max(height, self.last_height)
    row[0], row[1], row[2], row[3] = min(a.id, b.id), max(a.id, b.id), height, a.count + b.count
    self.n_merges += 1
    return Node(self.n + self.n_merges - 1, a.count + b.count)


cdef inline void start_dead(Square self, double* dead) noexcept nogil:
    cdef Py_ssize_t slot
    for slot in range(self.width):
        dead[slot] = -INFINITY if slot < self.n else INFINITY


cdef inline bint is_tied(
    Square self, Py_ssize_t a, Py_ssize_t b, const double* bounds, const double* dead
) noexcept nogil:
    """Whether another pair may be as close as the closest. It shows in the row of a or b, or as a
    third cluster's bound."""
    cdef const double* to_a = self.costs + a * self.stride
    cdef const double* to_b = self.costs + b * self.stride
    cdef Py_ssize_t v, at, count = 0
    cdef double tie = to_a[b] + self.tolerance.around(to_a[b])
    cdef vec cost
    for v in range(self.width // LANES):
        at = v * LANES
        cost = v_min(v_min(v_load(to_a + at), v_load(to_b + at)), v_load(bounds + at))
        count += count_lanes(v_lanes(v_at_most(v_max(cost, v_load(dead + at)), v_splat(tie))))
    return count > 2  # the slots a and b


cdef int merge_closest_pairs(Square self) except -1 nogil:
    cdef double dead[MAX_POINTS]
    cdef double sizes[MAX_POINTS]
    cdef double bounds[MAX_POINTS]
    cdef Node nodes[MAX_POINTS]
    cdef Py_ssize_t candidate[MAX_POINTS]
    cdef Py_ssize_t parent[MAX_POINTS]
    cdef Py_ssize_t live[MAX_POINTS]  # the first n - n_merges, in any order
    cdef Py_ssize_t place_of[MAX_POINTS]
    cdef Py_ssize_t a, b, k, n = self.n, width = self.width, stride = self.stride
    cdef double* costs = self.costs
    cdef double height
    cdef Least top, own
    cdef bint is_fresh
    start_dead(self, dead)
    for a in range(width):
        sizes[a], bounds[a] = self.weights[a] if self.weights and a < n else 1, 0
    for a in range(n):
        own = least_of(costs + a * stride, dead, width)
        nodes[a], bounds[a], candidate[a] = Node(a, 1), own.cost, own.slot
        parent[a] = live[a] = place_of[a] = a

    top = least_of(bounds, dead, width)
    while top.cost < INFINITY:
        a, b = top.slot, find_root(parent, candidate[top.slot])
        is_fresh = costs[a * stride + b] == top.cost
        if is_fresh:
            height = height_of(self, top.cost)
            if height > self.max_height:
                break
            if self.tolerance is not None and is_tied(self, a, b, bounds, dead):
                return 0
            a, b = min(a, b), max(a, b)
            update_row(
                self.update, Step(a, b, sizes[a], sizes[b], top.cost), self.beta,
                costs + a * stride, costs + b * stride, sizes, width,
            )
            nodes[a], parent[b] = written_union(self, nodes[a], nodes[b], height), a
            set_cell(sizes, a, sizes[a] + sizes[b])
            set_cell(dead, b, INFINITY)
            if self.update == SINGLE:  # every other update keeps the diagonal's inf
                set_cell(costs + a * stride, a, INFINITY)
            k = live[n - self.n_merges]
            live[place_of[b]], place_of[k] = k, place_of[b]

        # Neither search waits for the other, as the second leaves this cluster out.
        set_cell(bounds, a, INFINITY)
        own, top = least_of(costs + a * stride, dead, width), least_of(bounds, dead, width)
        set_cell(bounds, a, own.cost)
        candidate[a] = own.slot
        if is_nearer(own.cost, a, top.cost, top.slot):
            top = Least(own.cost, a)
        if is_fresh:
            for k in range(n - self.n_merges):
                costs[live[k] * stride + a] = costs[a * stride + live[k]]

    for b in range(1, n):  # what is left over joins at inf
        if parent[b] == b:
            nodes[0] = written_union(self, nodes[0], nodes[b], INFINITY)
    return 0


cdef bint merge_along_prims_order(Square self) noexcept nogil:
    """Every cluster is a stretch of the order in which Prim's algorithm adds the points, and the
    cost at which it adds one joins the stretches on either side. Writes nothing, and returns False,
    if two of those costs tie or one is not to be merged."""
    cdef double dead[MAX_POINTS]
    cdef double keys[MAX_POINTS]  # from the points so far
    cdef double gaps[MAX_POINTS]  # between each place and the next
    cdef Node nodes[MAX_POINTS]  # at both ends of a stretch
    cdef Py_ssize_t other_end[MAX_POINTS]
    cdef Py_ssize_t by_rank[MAX_POINTS]
    cdef Py_ssize_t at, v, rank, first, last, n = self.n, n_vecs = self.width // LANES
    cdef const double* row
    cdef vec low, cost
    cdef Least added = Least(0, 0)
    start_dead(self, dead)
    for at in range(self.width):
        keys[at], gaps[at], other_end[at], by_rank[at] = INFINITY, INFINITY, at, -1
    nodes[0] = Node(0, 1)
    for at in range(n - 1):
        set_cell(dead, added.slot, INFINITY)
        row, low = self.costs + added.slot * self.stride, v_splat(INFINITY)
        for v in range(n_vecs):
            cost = v_min(v_load(keys + v * LANES), v_load(row + v * LANES))
            v_store(keys + v * LANES, cost)
            low = v_min(low, v_max(cost, v_load(dead + v * LANES)))
        added = first_equal(keys, dead, v_least(low))
        if added.cost == INFINITY:
            return False
        gaps[at], nodes[at + 1] = added.cost, Node(added.slot, 1)

    for at in range(n - 1):
        rank = 0
        for v in range(n_vecs):
            rank += count_lanes(v_lanes(v_less(v_load(gaps + v * LANES), v_splat(gaps[at]))))
        if by_rank[rank] >= 0:
            return False
        by_rank[rank] = at
    if n > 1 and height_of(self, gaps[by_rank[n - 2]]) > self.max_height:
        return False
    for rank in range(n - 1):
        at = by_rank[rank]
        first, last = other_end[at], other_end[at + 1]
        nodes[first] = written_union(self, nodes[at], nodes[at + 1], height_of(self, gaps[at]))
        nodes[last] = nodes[first]
        other_end[first], other_end[last] = last, first
    return True


def merge_in_cache(PairwiseDistances pairs, bint are_squares, params):
    """SciPy's Z for the distances that `pairs` are, or are the squares of."""
    cdef Square job = Square.__new__(Square)
    cdef ThreadPool pool = params.pool
    cdef Py_ssize_t n = pairs.n_rows
    if n > MAX_POINTS:
        raise ValueError(f"{n} points are too many to merge in cache")
    method, result = params.method, np.empty((n - 1, 4))
    job.update, job.beta, job.is_reducible = method.update, method.beta, method.reducible
    if are_squares:
        job.is_squared, job.scale = method.takes_squares, 1
        job.must_root = not job.is_squared
    else:
        job.is_squared = job.must_square = method.squared
        job.scale = safe_scale(job.is_squared, pairs.magnitude)
    if params.slack is not None:
        job.tolerance = TieTolerance(params.slack * job.scale, job.is_squared)
    job.weights, job.Z = floats_of(params.weights), floats_of(result)
    job.max_height = params.max_height
    # An odd number of cache lines, so that a column spreads over the cache's sets.
    job.n, job.width, job.stride = n, chunks_of(n, LANES) * LANES, chunks_of(n, 16) * 16 + 8
    job.block = allocate(n * job.stride + LINE_DOUBLES, sizeof(double))
    job.costs = first_whole_line(job.block)
    fill_cells(pairs, Cells(job.costs, n, n * n, job.stride, False, False, False), pool, True)
    pool.run_stage("merging", job, 1)
    if job.n_merges < n - 1:
        raise Tied
    return result
