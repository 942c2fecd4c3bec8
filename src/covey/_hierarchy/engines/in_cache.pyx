"""Linkage of a few points in one kernel, on a square of their costs that stays in cache.

This is the generic algorithm of Müllner (2011, section 3.1), with a vector scan in place of its
priority queue: each cluster keeps a candidate for its nearest and a lower bound on that cost, and
is searched again only when its bound is the least but stale. Of equal costs the lower slot goes
first. Single linkage first tries Prim's algorithm (his section 3.3), whose tree is the only one if
its heights are distinct. Built for each instruction set.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport free

from covey._core.buffers cimport Cells, floats_of
from covey._core.scratch cimport LINE_DOUBLES, allocate, first_whole_line
from covey._core.simd cimport (
    LANES, chunks_of, count_lanes, first_lane, v_equal, v_lanes, v_least, v_less, v_load, v_max,
    v_min, v_splat, v_store, vec,
)
from covey._core.team cimport Job, Team
from covey._core.union_find cimport find_root
from covey._hierarchy.updates cimport SINGLE, WARD, Step, update_row
from covey._pairs.fill cimport fill_cells
from covey._pairs.pairs cimport Pairs

cdef enum:
    MOST = 512  # points, for which there is room on the stack


cdef struct Least:
    double cost
    Py_ssize_t slot


cdef inline Least first_equal(
    const double* values, const double* floors, double cost
) noexcept nogil:
    cdef Py_ssize_t at = 0
    cdef unsigned hits
    while True:
        hits = v_lanes(v_equal(v_max(v_load(values + at), v_load(floors + at)), v_splat(cost)))
        if hits:
            return Least(cost, at + first_lane(hits))
        at += LANES


cdef inline Least least_of(
    const double* values, const double* floors, Py_ssize_t width
) noexcept nogil:
    """The first least of max(value, floor). The floor of a dead slot is inf, and else -inf."""
    cdef vec low = v_splat(INFINITY)
    cdef Py_ssize_t at
    for at in range(width // LANES):
        low = v_min(low, v_max(v_load(values + at * LANES), v_load(floors + at * LANES)))
    return first_equal(values, floors, v_least(low))


cdef class Square(Job):
    """A cost is scale * distance, or its square. Rows are padded with inf to whole vectors."""

    cdef void* block
    cdef double* costs
    cdef Py_ssize_t n, width, stride
    cdef const double* weights
    cdef int update
    cdef double beta, scale, max_height
    cdef bint is_squared, must_square, is_reducible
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
        elif scale != 1:
            for b in range(self.width):
                row[b] *= scale
        if weights and self.update == WARD:  # a weight stands for copies
            for b in range(n):
                row[b] *= 2 * weights[a] * weights[b] / (weights[a] + weights[b])


cdef inline double height_of(Square self, double cost) noexcept nogil:
    cost = max(cost, 0)
    return (sqrt(cost) if self.is_squared else cost) / self.scale


cdef inline double write_merge(
    Square self, double first, double second, double height
) noexcept nogil:
    """Returns the union's id."""
    cdef double* row = self.Z + 4 * self.n_merges
    cdef Py_ssize_t low = <Py_ssize_t>min(first, second), high = <Py_ssize_t>max(first, second)
    if self.is_reducible and self.n_merges:  # rounding may have left it just below the one before
        height = max(height, row[-2])
    row[0], row[1], row[2], row[3] = low, high, height, count_of(self, low) + count_of(self, high)
    self.n_merges += 1
    return self.n + self.n_merges - 1


cdef inline double count_of(Square self, Py_ssize_t id) noexcept nogil:
    return 1 if id < self.n else self.Z[4 * (id - self.n) + 3]


cdef inline void start_floors(Square self, double* floors) noexcept nogil:
    cdef Py_ssize_t slot
    for slot in range(self.width):
        floors[slot] = -INFINITY if slot < self.n else INFINITY


cdef int merge_closest_pairs(Square self) except -1 nogil:
    cdef double floors[MOST]
    cdef double sizes[MOST]
    cdef double bounds[MOST]
    cdef double ids[MOST]
    cdef Py_ssize_t candidate[MOST]
    cdef Py_ssize_t parent[MOST]
    cdef Py_ssize_t a, b, k, n = self.n, width = self.width, stride = self.stride
    cdef double* costs = self.costs
    cdef double height
    cdef Least least
    start_floors(self, floors)
    for a in range(width):
        sizes[a], bounds[a] = self.weights[a] if self.weights and a < n else 1, 0
    for a in range(n):
        least = least_of(costs + a * stride, floors, width)
        ids[a], parent[a], bounds[a], candidate[a] = a, a, least.cost, least.slot

    while self.n_merges < n - 1:
        least = least_of(bounds, floors, width)
        if least.cost == INFINITY:
            break
        a, b = least.slot, find_root(parent, candidate[least.slot])
        if costs[a * stride + b] == least.cost:
            height = height_of(self, least.cost)
            if height > self.max_height:
                break
            a, b = min(a, b), max(a, b)
            update_row(
                self.update, Step(a, b, sizes[a], sizes[b], least.cost), self.beta,
                costs + a * stride, costs + b * stride, sizes, width,
            )
            ids[a], sizes[a] = write_merge(self, ids[a], ids[b], height), sizes[a] + sizes[b]
            parent[b], floors[b], costs[a * stride + a] = a, INFINITY, INFINITY
            for k in range(n):
                costs[k * stride + a] = costs[a * stride + k]
        least = least_of(costs + a * stride, floors, width)
        bounds[a], candidate[a] = least.cost, least.slot

    for b in range(1, n):  # what is left over joins at inf
        if parent[b] == b:
            ids[0] = write_merge(self, ids[0], ids[b], INFINITY)
    return 0


cdef bint merge_along_prims_order(Square self) noexcept nogil:
    """Every cluster is a stretch of the order in which Prim's algorithm adds the points, and the
    cost at which it adds one joins the stretches on either side. Writes nothing, and returns False,
    if two of those costs tie or one is not to be merged."""
    cdef double floors[MOST]
    cdef double reach[MOST]  # from the points so far
    cdef double gaps[MOST]  # between each place and the next
    cdef double ids[MOST]  # at both ends of a stretch
    cdef Py_ssize_t other_end[MOST]
    cdef Py_ssize_t by_rank[MOST]
    cdef Py_ssize_t at, v, rank, first, last, n = self.n, n_vecs = self.width // LANES
    cdef const double* row
    cdef vec low, cost
    cdef Least added = Least(0, 0)
    start_floors(self, floors)
    for at in range(self.width):
        reach[at], gaps[at], ids[at], other_end[at], by_rank[at] = INFINITY, INFINITY, 0, at, -1
    for at in range(n - 1):
        floors[added.slot], low = INFINITY, v_splat(INFINITY)
        row = self.costs + added.slot * self.stride
        for v in range(n_vecs):
            cost = v_min(v_load(reach + v * LANES), v_load(row + v * LANES))
            v_store(reach + v * LANES, cost)
            low = v_min(low, v_max(cost, v_load(floors + v * LANES)))
        added = first_equal(reach, floors, v_least(low))
        if added.cost == INFINITY or height_of(self, added.cost) > self.max_height:
            return False
        gaps[at], ids[at + 1] = added.cost, added.slot

    for at in range(n - 1):
        rank = 0
        for v in range(n_vecs):
            rank += count_lanes(v_lanes(v_less(v_load(gaps + v * LANES), v_splat(gaps[at]))))
        if by_rank[rank] >= 0:
            return False
        by_rank[rank] = at
    for rank in range(n - 1):
        at = by_rank[rank]
        first, last = other_end[at], other_end[at + 1]
        ids[first] = ids[last] = write_merge(self, ids[at], ids[at + 1], height_of(self, gaps[at]))
        other_end[first], other_end[last] = last, first
    return True


def merge_in_cache(Pairs pairs, bint are_squares, double scale, task):
    """SciPy's Z for the distances that `pairs` are, or are the squares of."""
    cdef Square job = Square.__new__(Square)
    cdef Team team = task.team
    cdef Py_ssize_t n = pairs.n_rows
    if n > MOST:
        raise ValueError(f"{n} points are too many to merge in cache")
    method, result = task.method, np.empty((n - 1, 4))
    job.update, job.beta, job.is_reducible = method.update, method.beta, method.reducible
    job.must_square = not are_squares and method.squared
    job.is_squared, job.scale = are_squares or job.must_square, scale
    job.weights, job.max_height, job.Z = floats_of(task.weights), task.max_height, floats_of(result)
    # An odd number of cache lines, so that a column spreads over the cache's sets.
    job.n, job.width, job.stride = n, chunks_of(n, LANES) * LANES, chunks_of(n, 16) * 16 + 8
    job.block = allocate(n * job.stride + LINE_DOUBLES, sizeof(double))
    job.costs = first_whole_line(job.block)
    fill_cells(pairs, Cells(job.costs, n, n * n, job.stride, False, False, False), team, True)
    team.run_stage("merging", job, 1)
    return result
