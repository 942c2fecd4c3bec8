"""For queries with more points within the fine error of their k-th than candidates.

They scan again in groups of like ones, and a float64 tile measures a group against every point
that may be within any member's k-th value. At worst that is a plain scan.

Built for each instruction set.
"""

import numpy as np

from covey._utils.arrays import index_zeros, no_neighbors

from covey._neighbors.quantized.tile cimport MAX_COLUMNS
from covey._utils.nearest_list cimport offer, sort_nearest
from covey._utils.simd cimport chunks_of

cdef enum:
    GROUP = 48  # no more than a batch, so that it meets each panel in one go
    PENDING = 64


cdef struct Pending:  # the points that a group is yet to measure
    Py_ssize_t count
    Py_ssize_t points[PENDING]
    Py_ssize_t latest[MAX_COLUMNS]  # the last place to be listed, by its column


cdef class ExactScan(QuantizedScan):
    cdef const Py_ssize_t[::1] queries, order
    cdef const double[::1] ceilings
    cdef Py_ssize_t[:, ::1] points, pending
    cdef double[:, ::1] values

    def nearest(self, queries, ceilings, Py_ssize_t k):
        """Each ceiling is above the cost of its query's k-th nearest."""
        result = no_neighbors(len(queries), k)
        self.queries, self.ceilings, (self.points, self.values) = queries, ceilings, result
        # Queries in one tight group need the same points, and have about the same length.
        self.order = np.argsort(self.sources.lengths(queries))
        self.pending = index_zeros(self.pool.size, sizeof(Pending) // sizeof(Py_ssize_t))
        self.meets_once = True
        self.expect(<double>len(queries) * self.targets.n_places)
        with nogil:
            self.pool.run(self, chunks_of(self.order.shape[0], GROUP))
        return result

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t queries[GROUP]
        cdef float search_radius[GROUP]
        cdef Py_ssize_t at, row, first = chunk * GROUP
        cdef Py_ssize_t count = min(GROUP, self.order.shape[0] - first)
        for at in range(count):
            row = self.order[first + at]
            queries[at] = self.queries[row]
            search_radius[at] = self.targets.radius_of(self.ceilings[row])
        self.pending[worker, :] = -1
        self.pending[worker, 0] = 0
        cdef Stretch stretch = Stretch(
            worker, &queries[0], count, &search_radius[0], 0, self.targets.n_places, first, False
        )
        self.scan(&stretch)
        self.measure_pending(&stretch)
        for at in range(count):
            row = self.order[first + at]
            sort_nearest(&self.values[row, 0], &self.points[row, 0], self.points.shape[1])
        return 0

    cdef int meet(
        self, const Stretch* stretch, Py_ssize_t at, Py_ssize_t place, double bound
    ) except -1 nogil:
        cdef Pending* pending = <Pending*>&self.pending[stretch.worker, 0]
        if pending.latest[place % MAX_COLUMNS] != place:
            if bound < self.ceilings[self.order[stretch.first + at]]:
                pending.latest[place % MAX_COLUMNS] = place
                pending.points[pending.count] = self.targets.points[place]
                pending.count += 1
        return self.measure_pending(stretch) if pending.count == PENDING else 0

    cdef int measure_pending(self, const Stretch* stretch) except -1 nogil:
        cdef Pending* pending = <Pending*>&self.pending[stretch.worker, 0]
        cdef double values[GROUP * PENDING]
        cdef double* parts[GROUP]
        cdef Py_ssize_t at, row, c, k = self.points.shape[1]
        for at in range(stretch.count):
            parts[at] = values + at * PENDING
        self.pairs.cells(stretch.queries, stretch.count, pending.points, pending.count, parts)
        for at in range(stretch.count):
            row = self.order[stretch.first + at]
            for c in range(pending.count):
                if self.may_pair(stretch.queries[at], pending.points[c]):
                    offer(
                        &self.values[row, 0], &self.points[row, 0], k, parts[at][c],
                        pending.points[c],
                    )
        pending.count = 0
        return self.pool.poll()
