"""Centres of many columns, which the screen searches. centres.pyx gives their costs.

A point is read from its table, in whatever type that has. Only a union has a float64 row of its
own, so there are never more than half as many of those as points.
"""

import numpy as np

from covey._core.arrays import index_full, index_range, index_zeros
from covey._metrics.table import SQUARES
from covey._neighbors.screen.costs import CostPairs

from covey._core.simd cimport prefetch_bytes
from covey._core.team cimport Team
from covey._hierarchy.updates cimport WARD, Step, has_spread, joined_spread, lighter_share
from covey._neighbors.screen.codes cimport Fine

cdef double LIVE_SHARE = 0.95  # of the screen's places, below which its gaps are closed


cdef class Means(DerivedVectors):
    """By slot, less an origin."""

    def __init__(self, rows, origin):
        DerivedVectors.__init__(self, rows)
        self.origin, self.has_origin, self.n_spare = origin, origin.any(), self.n // 2 + 1
        self.pool, self.pool_row = np.empty((self.n_spare, self.dims)), index_full(self.n, fill=-1)
        self.spare_rows = index_range(self.n_spare)[::-1].copy()

    def put(self, slots, unions):
        """Read these slots from those rows. Nothing may merge afterwards."""
        self.pool, np.asarray(self.pool_row)[slots] = unions, index_range(len(slots))

    cdef const double* read(self, Py_ssize_t row, double* scratch) noexcept nogil:
        if self.pool_row[row] >= 0:
            return &self.pool[self.pool_row[row], 0]
        cdef const double* values = self.source.read(row, scratch)
        if not self.has_origin:
            return values
        cdef const double* origin = &self.origin[0]
        cdef Py_ssize_t k
        for k in range(self.dims):
            scratch[k] = values[k] - origin[k]
        return scratch

    cdef void foresee(self, Py_ssize_t row) noexcept nogil:
        if self.pool_row[row] >= 0:
            prefetch_bytes(&self.pool[self.pool_row[row], 0], self.dims * sizeof(double))
        else:
            self.source.foresee(row)

    cdef void release(self, Py_ssize_t slot) noexcept nogil:
        if self.pool_row[slot] >= 0:
            self.spare_rows[self.n_spare], self.pool_row[slot] = self.pool_row[slot], -1
            self.n_spare += 1

    cdef double* unite(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """Give slot a a row of the pool, which may be either's, and slot b none."""
        self.release(a)
        self.release(b)
        self.n_spare -= 1
        self.pool_row[a] = self.spare_rows[self.n_spare]
        return &self.pool[self.pool_row[a], 0]


cdef class ScreenedCentres(Clusters):
    """It measures and merges, and gives lists of the nearest to a store that keeps them."""

    def __init__(self, int update, sizes, Team team, rows, origin, frame_of):
        Clusters.__init__(self, update, sizes, team)
        self.means = Means(rows, origin)
        lightness = 0.5 / sizes if update == WARD else 0.5
        self.codes = Codes(self.means, frame_of(self.means), team, lightness)
        self.pairs = CostPairs(self.codes, self.codes)
        self.screen = Cheapest(self.codes, None, self.pairs, SQUARES)
        self.scratch = np.empty((2, self.means.dims))
        self.moved, self.has_moved = index_zeros(self.n), np.zeros(self.n, np.uint8)

    @property
    def live(self):
        return self.codes.live

    @property
    def origin(self):
        return np.asarray(self.means.origin)

    def state_of(self, slots):
        """All that these clusters' costs need, beside their slots' own points."""
        pool_rows, about = np.asarray(self.means.pool_row)[slots], self.codes.about_array[slots]
        unions = np.asarray(self.means.pool)[pool_rows[pool_rows >= 0]]
        return pool_rows >= 0, unions, about["lightness"].copy(), about["spread"].copy()

    def nearest(self, slots, Py_ssize_t k):
        """The k nearest clusters and their costs."""
        with nogil:
            self.update_codes()
        return self.screen.nearest(slots, k)

    cdef int update_codes(self) except -1 nogil:
        cdef Py_ssize_t at, slot, count = 0
        if self.codes.n_live < LIVE_SHARE * self.codes.n_places:
            self.codes.close_gaps()
        for at in range(self.n_moved):
            self.moved[count] = slot = self.moved[at]
            self.has_moved[slot] = False
            count += self.sizes[slot] > 0
        self.n_moved = 0
        return self.codes.encode(&self.moved[0], count)

    cdef double between(self, Py_ssize_t a, Py_ssize_t b) except? -1 nogil:
        return self.pairs.value(a, b)

    cdef int merge(self, const Step* step) except -1 nogil:
        cdef Py_ssize_t k, heavy = step.a, light = step.b
        if step.size_a < step.size_b:
            heavy, light = light, heavy
        cdef const double* start = self.means.read(heavy, &self.scratch[0, 0])
        cdef const double* end = self.means.read(light, &self.scratch[1, 0])
        cdef double* mean = self.means.unite(step.a, step.b)
        cdef double gap, square = 0, share = lighter_share(self.update, step)
        cdef Fine* about = self.codes.about
        if has_spread(self.update):
            for k in range(self.means.dims):
                gap = end[k] - start[k]
                square += gap * gap
            about[step.a].spread = joined_spread(
                share, square, about[heavy].spread, about[light].spread
            )
        elif self.update == WARD:
            about[step.a].lightness = 0.5 / (step.size_a + step.size_b)
        for k in range(self.means.dims):
            mean[k] = start[k] + (end[k] - start[k]) * share
        self.codes.remove(step.b)
        if not self.has_moved[step.a]:
            self.has_moved[step.a], self.moved[self.n_moved] = True, step.a
            self.n_moved += 1
        return Clusters.merge(self, step)
