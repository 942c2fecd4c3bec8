"""Clusters as lists of their points, for single, complete, average and weighted linkage.

A distance is measured when it is asked for, in time proportional to the product of the two sizes.
Each point has a share of its cluster: its part of the weight, or for weighted linkage 1/2 for
each merge above it.
"""

import numpy as np

from covey._core.arrays import group_rows, index_zeros

from libc.stdlib cimport free

from covey._core.scratch cimport allocate
from covey._core.simd cimport chunks_of
from covey._core.team cimport Job, Team
from covey._hierarchy.updates cimport WEIGHTED, Step
from covey._pairs.reduction cimport MEAN, neutral, reduced

cdef enum:
    HEIGHT = 64
    WIDTH = 64
    THREADED_PAIRS = 50000


cdef struct Rectangle:
    const Py_ssize_t* rows
    const Py_ssize_t* columns
    Py_ssize_t n_rows
    Py_ssize_t n_columns


cdef double reduce_band(Members self, Rectangle pairs, Py_ssize_t band) except? -1 nogil:
    """The part of the distance that comes from one band of HEIGHT rows."""
    cdef double cells[HEIGHT * WIDTH]
    cdef double totals[WIDTH]
    cdef double* parts[HEIGHT]
    cdef const Py_ssize_t* rows = pairs.rows + band * HEIGHT
    cdef const Py_ssize_t* columns
    cdef Py_ssize_t r, c, step, width, height = min(HEIGHT, pairs.n_rows - band * HEIGHT)
    cdef int reduction = self.reduction
    cdef double share, total = neutral(reduction)
    for r in range(height):
        parts[r] = cells + r * WIDTH
    for step in range(chunks_of(pairs.n_columns, WIDTH)):
        columns, width = pairs.columns + step * WIDTH, min(WIDTH, pairs.n_columns - step * WIDTH)
        self.pairs.cells(rows, height, columns, width, parts)
        for c in range(width):
            totals[c] = neutral(reduction)
        for r in range(height):
            share = self.shares[rows[r]]
            for c in range(width):
                totals[c] = reduced(reduction, totals[c], cells[r * WIDTH + c], share)
        for c in range(width):
            total = reduced(reduction, total, totals[c], self.shares[columns[c]])
        if step:
            self.team.poll()
    return total


cdef class Bands(Job):
    cdef Members members
    cdef Rectangle pairs
    cdef double[::1] totals

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        self.totals[chunk] = reduce_band(self.members, self.pairs, chunk)
        return 0


cdef double reduce_on_threads(Members self, Rectangle pairs) except? -1 with gil:
    cdef Bands job = Bands()
    cdef Py_ssize_t band, n_bands = chunks_of(pairs.n_rows, HEIGHT)
    cdef double total = neutral(self.reduction)
    job.members, job.pairs, job.totals = self, pairs, np.empty(n_bands)
    with nogil:
        self.team.run(job, n_bands)
        for band in range(n_bands):
            total = reduced(self.reduction, total, job.totals[band], 1)
    return total


cdef class Members(Clusters):
    """`threaded` is for an owner that measures outside any job. It does not change a result."""

    def __init__(self, method, sizes, Team team, Pairs pairs, grouping, bint threaded):
        Clusters.__init__(self, method.update, sizes, team)
        self.pairs, self.reduction, self.threaded = pairs, method.reduction, threaded
        self.shares = grouping.shares.copy()
        members, starts = group_rows(grouping.labels, grouping.n_groups)
        following = index_zeros(len(members))
        following[members[:len(members) - 1]] = members[1:]
        self.first, self.last = members[starts[:self.n]], members[starts[1:] - 1]
        self.following, self.counts = following, np.diff(starts)

    cdef void _list(self, Py_ssize_t slot, Py_ssize_t* points) noexcept nogil:
        cdef Py_ssize_t at, point = self.first[slot]
        for at in range(self.counts[slot]):
            points[at], point = point, self.following[point]

    cdef double between(self, Py_ssize_t a, Py_ssize_t b) except? -1 nogil:
        if self.counts[a] < self.counts[b]:
            a, b = b, a
        cdef Py_ssize_t band, r = self.counts[a], s = self.counts[b]
        cdef Py_ssize_t* points = <Py_ssize_t*>allocate(r + s, sizeof(Py_ssize_t))
        cdef Rectangle pairs = Rectangle(points, points + r, r, s)
        cdef double total = neutral(self.reduction)
        self._list(a, points)
        self._list(b, points + r)
        try:
            if self.threaded and r * s > THREADED_PAIRS:
                return reduce_on_threads(self, pairs)
            for band in range(chunks_of(r, HEIGHT)):
                total = reduced(self.reduction, total, reduce_band(self, pairs, band), 1)
            return total
        finally:
            free(points)

    cdef void _rescale(self, Py_ssize_t slot, double factor) noexcept nogil:
        cdef Py_ssize_t _member, point = self.first[slot]
        for _member in range(self.counts[slot]):
            # The floor keeps share * inf infinite.
            self.shares[point] = max(self.shares[point] * factor, 1e-150)
            point = self.following[point]

    cdef int merge(self, const Step* step) except -1 nogil:
        cdef double size = step.size_a + step.size_b
        if self.reduction == MEAN:
            self._rescale(step.a, 0.5 if self.update == WEIGHTED else step.size_a / size)
            self._rescale(step.b, 0.5 if self.update == WEIGHTED else step.size_b / size)
        self.following[self.last[step.a]] = self.first[step.b]
        self.last[step.a] = self.last[step.b]
        self.counts[step.a] += self.counts[step.b]
        return Clusters.merge(self, step)
