"""Clusters over a matrix that is only read: a union gets a row of its own, written once.

The row holds the union's costs to the clusters that were alive at its birth, so the cost of a pair
is in the row of the younger cluster, or in the matrix if both are points. No merge writes down a
column, which is what makes the textbook update slow. A search covers the older clusters alone, and
among points the later ones; every pair still belongs to some search. Quadratic time, and at most
n / 2 rows. Of equal costs the older cluster is nearer. Built for each instruction set.
"""

import numpy as np

from covey._utils.arrays import index_range, index_zeros

from libc.math cimport INFINITY, isnan

from covey._distance.pairwise cimport PairwiseDistances
from covey._linkage.merging cimport ClusterStore
from covey._linkage.updates cimport CUSTOM, WARD, Step, update_row
from covey._utils.simd cimport LANES, chunks_of, prefetch, v_least, v_load, v_min, v_splat, vec
from covey._utils.thread_pool cimport ThreadPool

cdef enum:
    SPAN = 1024  # places of the active list that are handled at once
    LOOKAHEAD = 64


cdef struct Nearest:
    double cost
    Py_ssize_t place


cdef inline void keep_nearest(
    Nearest* nearest, double* costs, const double* sizes, Py_ssize_t start, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t at
    cdef vec low = v_splat(INFINITY), other = low
    for at in range(count):
        costs[at] = costs[at] if sizes[at] > 0 else INFINITY
    for at in range(2 * LANES):
        costs[count + at] = INFINITY
    for at in range(chunks_of(count, 2 * LANES)):
        low = v_min(v_load(costs + 2 * at * LANES), low)
        other = v_min(v_load(costs + (2 * at + 1) * LANES), other)
    cdef double least = v_least(v_min(low, other))
    if least < nearest.cost:
        at = 0
        while costs[at] != least:
            at += 1
        nearest[0] = Nearest(least, start + at)


cdef inline double times(double coefficient, double cost) noexcept nogil:
    """With 0 * inf = 0."""
    return coefficient * cost if coefficient else 0


class OutOfRows(Exception):
    """A merge was not made, as it needs one more row than the store may have."""


cdef class MatrixStore(ClusterStore):
    """A cost is scale * distance, or its square. `own_rows` is the square array behind `pairs`, if
    unions may overwrite it; otherwise they have up to `max_rows` of their own.

    The active list has the points in order and then the unions by age. A cluster that dies stays
    on it with size 0 until `drop_dead`.
    """

    cdef object method
    cdef PairwiseDistances pairs
    cdef double scale, beta
    cdef bint squared, by_size, in_place
    cdef double[:, :] union_rows
    cdef Py_ssize_t[::1] free_rows, active, place_of, row_at
    cdef double[::1] size_at
    cdef Py_ssize_t n_free, n_points, n_listed, n_dead
    cdef const double[:, ::1] coefficients
    cdef const Step* step  # the merge under way, if any
    cdef Py_ssize_t new_row, newest
    cdef double[::1] span_costs
    cdef Py_ssize_t[::1] span_places

    def __init__(
        self, method, sizes, ThreadPool pool, double scale, PairwiseDistances pairs, own_rows=None,
        max_rows=None,
    ):
        ClusterStore.__init__(self, method.update, sizes, pool)
        n = self.n_points = self.n_listed = self.n
        self.method, self.pairs, self.in_place = method, pairs, own_rows is not None
        self.scale, self.beta, self.squared = scale, method.beta, method.squared
        self.by_size = method.update == WARD and (sizes != 1).any()
        self.n_free = n // 2 if max_rows is None else min(n // 2, max_rows)
        self.union_rows = own_rows if self.in_place else np.empty((self.n_free, n))
        self.free_rows = index_range(self.n_free)[::-1].copy()
        self.active, self.row_at = index_range(2 * n), index_zeros(2 * n)
        self.place_of = index_range(n)
        self.size_at = np.concatenate([sizes, sizes])
        max_spans = 2 * n // SPAN + 1
        self.span_costs, self.span_places = np.empty(max_spans), index_zeros(max_spans)
        self.newest = -1
        self.batch, self.grain = (32, 1) if n > SPAN else (1, 64)

    cdef int read(
        self, Py_ssize_t slot, Py_ssize_t start, Py_ssize_t stop, double* out
    ) except -1 nogil:
        """The costs from a cluster to those at the places from `start` to `stop`."""
        cdef Py_ssize_t at, place = self.place_of[slot]
        cdef Py_ssize_t middle = max(start, min(stop, max(place + 1, self.n_points)))
        cdef const Py_ssize_t* active = &self.active[0]
        cdef const Py_ssize_t* row_at = &self.row_at[0]
        cdef const double* sizes = &self.size_at[start]
        cdef const double* cells = &self.union_rows[row_at[place], 0]
        cdef Py_ssize_t stride = self.union_rows.strides[0] // sizeof(double)
        cdef double scale = self.scale, size = self.sizes[slot]
        if place >= self.n_points:
            for at in range(start, middle):
                prefetch(cells + active[at] + 8 * LOOKAHEAD)
                out[at - start] = cells[active[at]]
        elif middle > start:
            self.pairs.cells(&slot, 1, active + start, middle - start, &out)
            if scale != 1:
                for at in range(middle - start):
                    out[at] *= scale
            if self.squared:
                for at in range(middle - start):
                    out[at] *= out[at]
            if self.by_size:  # a weight stands for copies
                for at in range(middle - start):
                    out[at] *= 2 * size * sizes[at] / (size + sizes[at])
        cells = &self.union_rows[0, slot]
        for at in range(middle, min(middle + LOOKAHEAD, stop)):
            prefetch(cells + row_at[at] * stride)
        for at in range(middle, stop):
            prefetch(cells + row_at[min(at + LOOKAHEAD, stop - 1)] * stride)
            out[at - start] = cells[row_at[at] * stride]
        return 0

    cdef double between(self, Py_ssize_t a, Py_ssize_t b) except? -1 nogil:
        cdef double cost
        self.read(a, self.place_of[b], self.place_of[b] + 1, &cost)
        return cost

    cdef inline void answer(self, Py_ssize_t slot, Nearest nearest) noexcept nogil:
        self.neighbor[slot] = self.active[nearest.place] if nearest.place >= 0 else -1
        self.cost[slot] = nearest.cost

    cdef int search_one(self, Py_ssize_t slot) except -1 nogil:
        cdef double costs[SPAN + 2 * LANES]
        cdef Nearest nearest = Nearest(INFINITY, -1)
        cdef Py_ssize_t count, place = self.place_of[slot]
        cdef Py_ssize_t start = place + 1 if place < self.n_points else 0
        cdef Py_ssize_t stop = self.n_points if place < self.n_points else place
        if slot == self.newest:  # its merge has just searched it
            self.newest = -1
            return 0
        while start < stop:
            count = min(SPAN, stop - start)
            self.read(slot, start, start + count, costs)
            keep_nearest(&nearest, costs, &self.size_at[start], start, count)
            start += count
        self.answer(slot, nearest)
        return 0

    cdef int merge(self, const Step* step) except -1 nogil:
        cdef Py_ssize_t a = self.place_of[step.a], b = self.place_of[step.b], span
        cdef Py_ssize_t n_spans = chunks_of(self.n_listed, SPAN)
        cdef Nearest nearest = Nearest(INFINITY, -1)
        if not (self.in_place or self.n_free or max(a, b) >= self.n_points):
            with gil:
                raise OutOfRows
        self.size_at[a] = self.size_at[b] = 0
        self.new_row = step.a if self.in_place else self.take_row(a, b)
        if self.update == CUSTOM:
            self.ask_coefficients(step)
        self.step = step
        self.pool.run(self, n_spans)
        self.step = NULL
        for span in range(n_spans):
            if self.span_costs[span] < nearest.cost:
                nearest = Nearest(self.span_costs[span], self.span_places[span])
        self.answer(step.a, nearest)
        ClusterStore.merge(self, step)
        self.enlist(step.a, self.new_row, self.sizes[step.a])
        self.newest = step.a
        self.n_dead += 2
        if self.n_dead > self.n_listed // 64 + 16:
            self.drop_dead()
        return 0

    cdef Py_ssize_t take_row(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """The row that was freed last, which is the likeliest to be in cache."""
        cdef Py_ssize_t side, place
        for side in range(2):
            place = a if side else b
            if place >= self.n_points:
                self.free_rows[self.n_free] = self.row_at[place]
                self.n_free += 1
        self.n_free -= 1
        return self.free_rows[self.n_free]

    cdef inline void enlist(self, Py_ssize_t slot, Py_ssize_t row, double size) noexcept nogil:
        cdef Py_ssize_t place = self.n_listed
        self.active[place], self.row_at[place], self.size_at[place] = slot, row, size
        self.place_of[slot] = place
        self.n_listed += 1

    cdef void drop_dead(self) noexcept nogil:
        cdef Py_ssize_t place, n_listed = self.n_listed, n_points = self.n_points
        self.n_listed = self.n_points = self.n_dead = 0
        for place in range(n_listed):
            if self.size_at[place] > 0:
                self.enlist(self.active[place], self.row_at[place], self.size_at[place])
                self.n_points += place < n_points

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        if self.step == NULL:
            return ClusterStore.run(self, chunk, worker)
        cdef double to_a[SPAN + 2 * LANES]
        cdef double to_b[SPAN + 2 * LANES]
        cdef Py_ssize_t at, start = chunk * SPAN, count = min(SPAN, self.n_listed - start)
        cdef const Py_ssize_t* active = &self.active[start]
        cdef const double* sizes = &self.size_at[start]
        cdef double* row = &self.union_rows[self.new_row, 0]
        cdef Nearest nearest = Nearest(INFINITY, -1), runner_up = nearest
        self.read(self.step.a, start, start + count, to_a)
        self.read(self.step.b, start, start + count, to_b)
        if self.tolerance is not None:
            keep_nearest(&runner_up, to_a, sizes, start, count)
            keep_nearest(&runner_up, to_b, sizes, start, count)
            self.tolerance.require_lead(self.step.cost, runner_up.cost)
        if self.update == CUSTOM:
            for at in range(count):
                if sizes[at] > 0:
                    to_a[at] = self.custom_cost(start + at, to_a[at], to_b[at], self.step.cost)
        else:
            update_row(self.update, self.step[0], self.beta, to_a, to_b, sizes, count)
        for at in range(count):
            if sizes[at] > 0:  # a dead cluster's slot may be a live one's
                row[active[at]] = to_a[at]
        keep_nearest(&nearest, to_a, sizes, start, count)
        self.span_costs[chunk], self.span_places[chunk] = nearest.cost, nearest.place
        return 0

    cdef int ask_coefficients(self, const Step* step) except -1 with gil:
        sizes = np.asarray(self.size_at)[:self.n_listed]
        self.coefficients = self.method.coefficient_table(step.size_a, step.size_b, sizes)
        return 0

    cdef inline double custom_cost(
        self, Py_ssize_t place, double to_a, double to_b, double cost
    ) except? -1 nogil:
        # With the absolute value resolved, gamma = +-1/2 gives the exact maximum or minimum.
        cdef double gamma = self.coefficients[3, place] * (1 if to_a > to_b else -1)
        cdef double result = (
            times(self.coefficients[0, place] + gamma, to_a)
            + times(self.coefficients[1, place] - gamma, to_b)
            + self.coefficients[2, place] * cost
        )
        if isnan(result) or result == -INFINITY:
            with gil:
                raise ValueError("method's coefficients subtract an infinite distance")
        return result
