"""Müllner's (2011) three algorithms on a matrix, with the choices and the rounding that SciPy
makes, so that ties break as they do there: Prim's, the nearest-neighbor chain, and in generic.pxi
the one for centroid and median linkage.

An empty chain starts at the lowest live slot. The nearest cluster is the previous link if that is
among the nearest, and else the one in the lowest slot. A union takes the higher slot, and the rest
of the chain stays. Prim's algorithm starts at row 0, and adds the first of the nearest.

The pairs are only read. A point gets a row of distances when it is searched, and a union at its
birth. No column is written: before a row is searched, it fetches its distances to the unions that
are younger from theirs. Quadratic time, and at most n / 2 rows beside those of the last links.
Built for each instruction set.
"""

import numpy as np

from covey._utils.arrays import index_full, index_range, index_zeros

from libc.math cimport INFINITY, NAN, sqrt
from libc.string cimport memmove

from covey._distance.pairwise cimport PairwiseDistances
from covey._linkage.updates cimport AVERAGE, CENTROID, COMPLETE, MEDIAN, WARD, WEIGHTED, Step
from covey._utils.simd cimport (
    LANES, chunks_of, first_lane, prefetch, v_equal, v_lanes, v_least, v_less, v_load, v_min,
    v_select, v_splat, vec,
)
from covey._utils.thread_pool cimport Job, ThreadPool

cdef enum:
    SPAN = 1024  # slots in a chunk
    LOOKAHEAD = 16
    KEPT_LINKS = 8  # a point that is deeper in the chain gives up its row


cdef inline vec if_sized(const double* row, const double* sizes, Py_ssize_t at) noexcept nogil:
    return v_select(v_less(v_splat(0), v_load(sizes + at)), v_load(row + at), v_splat(INFINITY))


cdef inline double least_between(
    const double* row, const double* sizes, Py_ssize_t at, Py_ssize_t stop
) noexcept nogil:
    """Of the live slots. `stop` is a multiple of two vectors."""
    cdef vec low = v_splat(INFINITY), other = low
    while at < stop and at % (2 * LANES):
        low = v_min(low, v_splat(row[at] if sizes[at] else INFINITY))
        at += 1
    while at < stop:
        low = v_min(low, if_sized(row, sizes, at))
        other = v_min(other, if_sized(row, sizes, at + LANES))
        at += 2 * LANES
    return v_least(v_min(low, other))


cdef inline Py_ssize_t first_at(
    const double* row, const double* sizes, Py_ssize_t at, double distance
) noexcept nogil:
    """The first live slot from `at` on with this distance. It reads up to a vector beyond it."""
    cdef unsigned hits
    while True:
        hits = v_lanes(v_equal(if_sized(row, sizes, at), v_splat(distance)))
        if hits:
            return at + first_lane(hits)
        at += LANES


cdef inline void strike_out(Py_ssize_t* listed, Py_ssize_t* count, Py_ssize_t slot) noexcept nogil:
    cdef Py_ssize_t at = 0
    while listed[at] != slot:
        at += 1
    count[0] -= 1
    memmove(listed + at, listed + at + 1, (count[0] - at) * sizeof(Py_ssize_t))


cdef class Search(Job):
    """For the nearest cluster to the one in `slot`, a span at a time. A dead slot has size 0, and
    those below `lowest` are left out."""

    cdef PairwiseDistances pairs
    cdef ThreadPool pool
    cdef bint is_stored
    cdef Py_ssize_t n, width, n_spans, slot, lowest, count
    cdef double[::1] sizes, least, heights
    cdef Py_ssize_t[::1] points, n_points  # the live ones, listed from the start of their span
    cdef Py_ssize_t[::1] first, second

    def __init__(self, PairwiseDistances pairs, bint is_stored, ThreadPool pool):
        n = self.n = pairs.n_rows
        self.pairs, self.is_stored, self.pool = pairs, is_stored, pool
        self.width, self.n_spans = chunks_of(n, 2 * LANES) * 2 * LANES, chunks_of(n, SPAN)
        self.sizes, self.least = np.zeros(self.width + LANES), np.empty(self.n_spans)
        self.sizes[:n] = 1
        self.points, self.n_points = index_range(n), index_full(self.n_spans, fill=SPAN)
        self.n_points[self.n_spans - 1] = (n - 1) % SPAN + 1
        self.first, self.second, self.heights = index_zeros(n), index_zeros(n), np.empty(n)
        pool.stage("merging", n - 1)

    cdef merges(self):
        arrays = np.asarray(self.first), np.asarray(self.second), np.asarray(self.heights)
        return tuple([array[:self.count] for array in arrays])

    cdef int record(self, Py_ssize_t a, Py_ssize_t b, double height) except -1 nogil:
        self.first[self.count], self.second[self.count], self.heights[self.count] = a, b, height
        self.count += 1
        return self.pool.report(self.count)

    cdef void drop_point(self, Py_ssize_t slot) noexcept nogil:
        self.sizes[slot] = 0
        strike_out(&self.points[slot - slot % SPAN], &self.n_points[slot // SPAN], slot)

    cdef int read(self, Py_ssize_t slot, Py_ssize_t span, double* out) except -1 nogil:
        """The distances from a point to a span's live points, from the start of `out`.

        Below a matrix's diagonal each cell costs a cache line, so there the dead are left out.
        """
        cdef double cells[SPAN]
        cdef double* listed = cells
        cdef Py_ssize_t at, start = span * SPAN, count = self.n_points[span]
        cdef const Py_ssize_t* points = &self.points[start]
        if not count:
            return 0
        if not self.is_stored:
            return self.pairs.block(&slot, 1, start, min(start + SPAN, self.n), &out)
        self.pairs.cells(&slot, 1, points, count, &listed)
        for at in range(count):
            out[points[at] - start] = cells[at]
        return 0

    cdef void search_span(self, const double* row, Py_ssize_t span) noexcept nogil:
        self.least[span] = least_between(
            row, &self.sizes[0], max(span * SPAN, self.lowest), min((span + 1) * SPAN, self.width)
        )

    cdef Py_ssize_t first_least(self, const double* row) noexcept nogil:
        """Once every span has been searched. -1 if all are infinitely far."""
        cdef Py_ssize_t at, span = self.lowest // SPAN
        for at in range(span + 1, self.n_spans):
            span = at if self.least[at] < self.least[span] else span
        if self.least[span] == INFINITY:
            return -1
        return first_at(row, &self.sizes[0], max(span * SPAN, self.lowest), self.least[span])

    cdef Py_ssize_t lowest_live(self, Py_ssize_t slot) noexcept nogil:
        """From that slot on; n if there is none."""
        while slot < self.n and not self.sizes[slot]:
            slot += 1
        return slot


cdef class Prim(Search):
    cdef double[::1] keys, row  # from all the points so far, and from the last
    cdef Py_ssize_t[::1] sources  # for each key, the first point that gave it

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef double* keys = &self.keys[0]
        cdef double* row = &self.row[0]
        cdef Py_ssize_t* sources = &self.sources[0]
        cdef Py_ssize_t at, slot = self.slot
        self.read(slot, chunk, row + chunk * SPAN)
        for at in range(chunk * SPAN, min((chunk + 1) * SPAN, self.n)):
            sources[at] = slot if row[at] < keys[at] else sources[at]
            keys[at] = min(keys[at], row[at])
        self.search_span(keys, chunk)
        return 0


def grow_from_first(
    PairwiseDistances pairs, bint is_stored, ThreadPool pool, bint by_edges=False
):
    """Single linkage's merges, unsorted: each point with the one that was added just before it, or
    with the first of its nearest among those before it."""
    cdef Prim prim = Prim(pairs, is_stored, pool)
    cdef Py_ssize_t added
    prim.keys, prim.row = np.full(prim.width, np.inf), np.zeros(prim.width)
    prim.sources = index_zeros(prim.width)
    with nogil:
        while prim.slot < prim.n:
            prim.drop_point(prim.slot)
            pool.run(prim, prim.n_spans)
            added = prim.first_least(&prim.keys[0])
            if added >= 0:
                prim.record(prim.sources[added] if by_edges else prim.slot, added, prim.keys[added])
            prim.slot = added if added >= 0 else prim.lowest_live(0)
    return prim.merges()


cdef inline double to_union(
    int update, const Step* step, double a, double b, double size
) noexcept nogil:
    """Each operation in SciPy's order. The last three take distances, and not their squares."""
    cdef double share = 1 / (step.size_a + step.size_b + size)
    if update == COMPLETE:
        return max(a, b)
    if update == AVERAGE:
        return (step.size_a * a + step.size_b * b) / (step.size_a + step.size_b)
    if update == WEIGHTED:
        return 0.5 * (a + b)
    if update == WARD:
        return sqrt(
            (size + step.size_a) * share * a * a
            + (size + step.size_b) * share * b * b
            - size * share * step.cost * step.cost
        )
    if update == CENTROID:
        return sqrt((
            step.size_a * a * a + step.size_b * b * b
            - step.size_a * step.size_b * step.cost * step.cost / (step.size_a + step.size_b)
        ) / (step.size_a + step.size_b))
    if update == MEDIAN:
        return sqrt(0.5 * (a * a + b * b) - 0.25 * step.cost * step.cost)
    return NAN


cdef inline void unite_rows(
    int update, Step step, const double* to_a, double* to_b, const double* sizes, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t at
    cdef double distance
    for at in range(count):
        distance = to_union(update, &step, to_a[at], to_b[at], sizes[at])
        to_b[at] = distance if sizes[at] > 0 else INFINITY


cdef class Rows(Search):
    """Distances are multiplied by `scale`. A time is the number of merges until then."""

    cdef int update
    cdef double scale
    cdef double[:, ::1] union_rows
    cdef Py_ssize_t[::1] free_rows, row_of  # a point may have none: -1
    cdef Py_ssize_t[::1] born, renewed  # by slot: points are born at 0, and a new row is at -1
    cdef Py_ssize_t[::1] unions, n_unions  # listed as the points are, but oldest first
    cdef Py_ssize_t n_free
    cdef const Step* step  # the merge under way, if any

    def __init__(
        self, PairwiseDistances pairs, bint is_stored, int update, double scale, ThreadPool pool
    ):
        Search.__init__(self, pairs, is_stored, pool)
        self.update, self.scale, self.n_free = update, scale, self.n // 2 + KEPT_LINKS + 1
        self.union_rows = np.empty((self.n_free, self.width + 8))  # so a column spreads in cache
        self.free_rows, self.row_of = index_range(self.n_free), index_full(self.n, fill=-1)
        self.born, self.renewed = index_zeros(self.n), index_zeros(self.n)
        self.unions, self.n_unions = index_zeros(self.n), index_zeros(self.n_spans)

    cdef inline double* row(self, Py_ssize_t slot) noexcept nogil:
        return &self.union_rows[self.row_of[slot], 0]

    cdef void take_row(self, Py_ssize_t slot) noexcept nogil:
        """The one that was freed last, so that most of the pool is never touched."""
        if self.row_of[slot] < 0:
            self.n_free -= 1
            self.row_of[slot], self.renewed[slot] = self.free_rows[self.n_free], -1

    cdef void free_row(self, Py_ssize_t slot) noexcept nogil:
        if self.row_of[slot] >= 0:
            self.free_rows[self.n_free], self.row_of[slot] = self.row_of[slot], -1
            self.n_free += 1

    cdef void drop(self, Py_ssize_t slot) noexcept nogil:
        if self.born[slot]:
            self.sizes[slot] = 0
            strike_out(&self.unions[slot - slot % SPAN], &self.n_unions[slot // SPAN], slot)
        else:
            self.drop_point(slot)

    cdef int renew(self, Py_ssize_t slot, Py_ssize_t span) except -1 nogil:
        cdef Py_ssize_t at, start = span * SPAN
        cdef double* row = self.row(slot)
        if self.renewed[slot] < 0:
            self.read(slot, span, row + start)
            if self.scale != 1:
                for at in range(start, min(start + SPAN, self.n)):
                    row[at] *= self.scale
            if slot // SPAN == span:
                row[slot] = INFINITY
        self.fetch_younger(slot, span, row)
        return 0

    cdef void fetch_younger(self, Py_ssize_t slot, Py_ssize_t span, double* row) noexcept nogil:
        cdef const Py_ssize_t* unions = &self.unions[span * SPAN]
        cdef const Py_ssize_t* row_of = &self.row_of[0]
        cdef const double* column = &self.union_rows[0, slot]
        cdef Py_ssize_t at, stop = self.n_unions[span], stride = self.union_rows.shape[1]
        cdef Py_ssize_t start = stop if self.renewed[slot] >= 0 else 0
        while start and self.born[unions[start - 1]] > self.renewed[slot]:
            start -= 1
        for at in range(start, stop):
            prefetch(column + row_of[unions[min(at + LOOKAHEAD, stop - 1)]] * stride)
            row[unions[at]] = column[row_of[unions[at]] * stride]

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        if self.step == NULL:
            if self.born[self.slot] or chunk >= self.lowest // SPAN:  # a union's row is kept whole
                self.renew(self.slot, chunk)
            self.search_span(self.row(self.slot), chunk)
            return 0
        cdef Py_ssize_t start = chunk * SPAN, count = min(SPAN, self.n - start)
        cdef const double* to_a = self.row(self.step.a) + start
        cdef double* to_b = self.row(self.step.b) + start
        self.renew(self.step.a, chunk)
        self.renew(self.step.b, chunk)
        if self.update == COMPLETE:  # a constant update makes a vector loop
            unite_rows(COMPLETE, self.step[0], to_a, to_b, &self.sizes[start], count)
        elif self.update == AVERAGE:
            unite_rows(AVERAGE, self.step[0], to_a, to_b, &self.sizes[start], count)
        elif self.update == WEIGHTED:
            unite_rows(WEIGHTED, self.step[0], to_a, to_b, &self.sizes[start], count)
        elif self.update == CENTROID:
            unite_rows(CENTROID, self.step[0], to_a, to_b, &self.sizes[start], count)
        elif self.update == MEDIAN:
            unite_rows(MEDIAN, self.step[0], to_a, to_b, &self.sizes[start], count)
        else:
            unite_rows(WARD, self.step[0], to_a, to_b, &self.sizes[start], count)
        return 0

    cdef Py_ssize_t nearest_to(self, Py_ssize_t slot) except -2 nogil:
        self.take_row(slot)
        self.slot = slot
        self.pool.run(self, self.n_spans)
        self.renewed[slot] = self.count
        return self.first_least(self.row(slot))

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b, double distance) except -1 nogil:
        cdef Step step = Step(a, b, self.sizes[a], self.sizes[b], distance)
        self.take_row(a)
        self.take_row(b)
        self.drop(a)
        self.drop(b)
        self.step = &step
        self.pool.run(self, self.n_spans)
        self.step = NULL
        self.free_row(a)
        self.sizes[b] = step.size_a + step.size_b
        self.born[b] = self.renewed[b] = self.count + 1
        self.unions[b - b % SPAN + self.n_unions[b // SPAN]] = b
        self.n_unions[b // SPAN] += 1
        return self.record(a, b, distance / self.scale)


cdef class Chain(Rows):
    cdef Py_ssize_t[::1] links
    cdef Py_ssize_t length

    cdef int push(self, Py_ssize_t slot) except -1 nogil:
        if self.length == self.links.shape[0]:
            with gil:
                self.links = np.tile(self.links, 2)
        if self.length >= KEPT_LINKS and not self.born[self.links[self.length - KEPT_LINKS]]:
            self.free_row(self.links[self.length - KEPT_LINKS])
        self.links[self.length] = slot
        self.length += 1
        return 0

    cdef int advance(self) except -1 nogil:
        """Rounding can bring a union just nearer than its parts. A cluster may then be on the
        chain twice, and so a link may be dead."""
        cdef Py_ssize_t last = self.links[self.length - 1]
        cdef Py_ssize_t previous = self.links[max(self.length - 2, 0)]
        if not self.sizes[last]:
            self.length -= 1
            return 0
        cdef Py_ssize_t nearest = self.nearest_to(last)
        cdef const double* row = self.row(last)
        if nearest < 0:
            self.drop(last)
            self.free_row(last)
        elif self.sizes[previous] and row[previous] == row[nearest]:
            self.length -= 2
            self.merge(min(last, previous), max(last, previous), row[previous])
        else:
            self.push(nearest)
        return 0


def follow_chain(
    PairwiseDistances pairs, bint is_stored, int update, double scale, ThreadPool pool
):
    """The merges of complete, average, weighted or Ward linkage, unsorted."""
    if update not in (COMPLETE, AVERAGE, WEIGHTED, WARD):
        raise NotImplementedError(f"no chain for update {update}")
    cdef Chain chain = Chain(pairs, is_stored, update, scale, pool)
    cdef Py_ssize_t start = 0
    chain.links = index_zeros(KEPT_LINKS)
    with nogil:
        while start < chain.n:
            chain.push(start)
            while chain.length:
                chain.advance()
            start = chain.lowest_live(start)
    return chain.merges()


include "generic.pxi"
include "in_cache.pxi"
