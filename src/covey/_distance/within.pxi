"""Sums of distances within groups, for medoids and exemplars. Quadratic in each group's size."""

import numpy as np

from covey._utils.arrays import group_rows, index_range

from covey._utils.thread_pool cimport Job, ThreadPool

cdef enum:
    SUM_HEIGHT = 32
    SUM_WIDTH = 128


cdef class WithinSums(Job):
    """A chunk is up to SUM_WIDTH members of one group, as columns."""

    cdef PairwiseDistances pairs
    cdef ThreadPool pool
    cdef const Py_ssize_t[::1] labels, members, starts, chunk_starts
    cdef const double[::1] weights
    cdef double[::1] sums

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef double cells[SUM_HEIGHT * SUM_WIDTH]
        cdef double totals[SUM_WIDTH]
        cdef double* parts[SUM_HEIGHT]
        cdef Py_ssize_t first = self.chunk_starts[chunk], group = self.labels[self.members[first]]
        cdef Py_ssize_t at = self.starts[group], stop = self.starts[group + 1]
        cdef Py_ssize_t width = min(SUM_WIDTH, stop - first), height, r, c
        for r in range(SUM_HEIGHT):
            parts[r] = cells + r * SUM_WIDTH
        for c in range(width):
            totals[c] = 0
        while at < stop:
            height = min(SUM_HEIGHT, stop - at)
            self.pairs.cells(&self.members[at], height, &self.members[first], width, parts)
            for r in range(height):
                if 0 <= at + r - first < width:
                    parts[r][at + r - first] = 0
                for c in range(width):
                    totals[c] += self.weights[self.members[at + r]] * parts[r][c]
            at += height
            self.pool.poll()
        for c in range(width):
            self.sums[self.members[first + c]] = totals[c]
        return 0


def within_sums(PairwiseDistances pairs, labels, Py_ssize_t n_groups, weights, ThreadPool pool):
    """For each k, the sum of weights[i] * d(i, k) over the others in its group; 0 if in none."""
    cdef WithinSums job = WithinSums()
    members, starts = group_rows(labels, n_groups)
    sums = np.zeros(len(labels))
    ranks = index_range(len(members)) - starts[labels[members]]
    job.chunk_starts = np.flatnonzero(ranks % SUM_WIDTH == 0)
    job.pairs, job.pool, job.labels, job.weights = pairs, pool, labels, weights
    job.members, job.starts, job.sums = members, starts, sums
    pool.run_stage("centres", job, job.chunk_starts.shape[0])
    return sums
