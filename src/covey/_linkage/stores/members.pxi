"""Clusters as lists of their points, for single, complete, average and weighted linkage.

A distance is measured when it is asked for, in time proportional to the product of the two sizes.
Each point has a share of its cluster: its part of the weight, or for weighted linkage 1/2 for
each merge above it.
"""

import numpy as np

from covey._utils.arrays import group_rows, index_zeros

from libc.stdlib cimport free

from covey._distance.reduction cimport MEAN, neutral, reduced
from covey._linkage.updates cimport WEIGHTED, Step
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport chunks_of
from covey._utils.thread_pool cimport Job, ThreadPool

cdef enum:
    HEIGHT = 64
    WIDTH = 64
    # A batch is cut into strips of WIDTH columns, and those into at most so many parts.
    MAX_PARTS = 16
    PART_HEIGHT = 4 * HEIGHT


cdef struct Rectangle:
    const Py_ssize_t* rows
    const Py_ssize_t* columns
    Py_ssize_t n_rows
    Py_ssize_t n_columns


cdef inline Rectangle part_of(
    Rectangle whole, Py_ssize_t row, Py_ssize_t height, Py_ssize_t column
) noexcept nogil:
    return Rectangle(
        whole.rows + row, whole.columns + column,
        min(height, whole.n_rows - row), min(WIDTH, whole.n_columns - column),
    )


cdef int reduce_rows(Members self, Rectangle strip, double* totals) except -1 nogil:
    """For each of up to WIDTH columns, its distance to the rows."""
    cdef double cells[HEIGHT * WIDTH]
    cdef double* parts[HEIGHT]
    cdef Py_ssize_t band, r, c
    cdef Rectangle tile
    cdef int reduction = self.reduction
    cdef double share
    for r in range(min(HEIGHT, strip.n_rows)):
        parts[r] = cells + r * WIDTH
    for c in range(strip.n_columns):
        totals[c] = neutral(reduction)
    for band in range(chunks_of(strip.n_rows, HEIGHT)):
        tile = part_of(strip, band * HEIGHT, HEIGHT, 0)
        self.pairs.cells(tile.rows, tile.n_rows, tile.columns, tile.n_columns, parts)
        for r in range(tile.n_rows):
            share = self.shares[tile.rows[r]]
            for c in range(tile.n_columns):
                totals[c] = reduced(reduction, totals[c], cells[r * WIDTH + c], share)
        if tile.n_rows == HEIGHT:
            self.pool.poll()
    return 0


cdef inline double reduce_columns(
    Members self, const Py_ssize_t* columns, Py_ssize_t count, const double* totals, double total
) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(count):
        total = reduced(self.reduction, total, totals[c], self.shares[columns[c]])
    return total


cdef class Batch(Job):
    """One cluster's points, as rows, against those of several others."""

    cdef void* members  # which owns this job
    cdef Rectangle pairs
    cdef Py_ssize_t n_parts, height
    cdef double* totals  # by part and column

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t part = chunk % self.n_parts, column = chunk // self.n_parts * WIDTH
        return reduce_rows(
            <Members>self.members, part_of(self.pairs, part * self.height, self.height, column),
            self.totals + part * self.pairs.n_columns + column,
        )


cdef int run_batch(
    Members self, Batch job, Rectangle pairs, const Py_ssize_t* others, Py_ssize_t count,
    double* costs,
) except -1 nogil:
    cdef Py_ssize_t at, part, size, column = 0
    job.height = max(PART_HEIGHT, chunks_of(pairs.n_rows, MAX_PARTS))
    job.members, job.pairs, job.n_parts = <void*>self, pairs, chunks_of(pairs.n_rows, job.height)
    job.totals = <double*>allocate(job.n_parts * pairs.n_columns, sizeof(double))
    try:
        self.pool.run(job, job.n_parts * chunks_of(pairs.n_columns, WIDTH))
        for at in range(count):
            costs[at], size = neutral(self.reduction), self.counts[others[at]]
            for part in range(job.n_parts):
                costs[at] = reduce_columns(
                    self, pairs.columns + column, size,
                    job.totals + part * pairs.n_columns + column, costs[at],
                )
            column += size
    finally:
        free(job.totals)
    return 0


cdef class Members(ClusterStore):
    def __init__(self, method, sizes, ThreadPool pool, PairwiseDistances pairs, grouping):
        ClusterStore.__init__(self, method.update, sizes, pool)
        self.pairs, self.reduction, self.batch_job = pairs, method.reduction, Batch()
        self.shares = grouping.shares.copy()
        members, starts = group_rows(grouping.labels, grouping.n_groups)
        following = index_zeros(len(grouping.labels))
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
        cdef Py_ssize_t at, r = self.counts[a], s = self.counts[b]
        cdef Py_ssize_t* points = <Py_ssize_t*>allocate(r + s, sizeof(Py_ssize_t))
        cdef Rectangle strip, pairs = Rectangle(points, points + r, r, s)
        cdef double totals[WIDTH]
        cdef double total = neutral(self.reduction)
        self._list(a, points)
        self._list(b, points + r)
        try:
            for at in range(chunks_of(s, WIDTH)):
                strip = part_of(pairs, 0, r, at * WIDTH)
                reduce_rows(self, strip, totals)
                total = reduce_columns(self, strip.columns, strip.n_columns, totals, total)
            return total
        finally:
            free(points)

    cdef int between_many(
        self, Py_ssize_t slot, const Py_ssize_t* others, Py_ssize_t count, double* costs
    ) except -1 nogil:
        """On the pool's threads, so not from inside a job."""
        cdef Py_ssize_t at, r = self.counts[slot], end = r
        if not count:
            return 0
        for at in range(count):
            end += self.counts[others[at]]
        cdef Py_ssize_t* points = <Py_ssize_t*>allocate(end, sizeof(Py_ssize_t))
        self._list(slot, points)
        end = r
        for at in range(count):
            self._list(others[at], points + end)
            end += self.counts[others[at]]
        try:
            return run_batch(
                self, <Batch>self.batch_job, Rectangle(points, points + r, r, end - r), others,
                count, costs,
            )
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
        return ClusterStore.merge(self, step)
