"""Each point's mean distance to its own group, and the least to another, as for silhouettes.

Each pair is read once, in memory linear in the points however many groups there are. The points
are sorted by group, and each keeps one running mean as it meets them all in order: first as a
column of the bands of rows before it, and then as a row of its own band.
"""

import numpy as np

from libc.math cimport INFINITY

from covey._utils.simd cimport chunks_of
from covey._utils.thread_pool cimport Job, ThreadPool

cdef enum:
    HEIGHT = 256  # of a band
    WIDTH = 512  # of a stretch of its columns; the first holds all of the diagonal


cdef struct Stretch:  # what one row meets there
    double head  # its part of the mean to the first group
    double least  # of the means to the later groups that end there
    double tail  # its part of the mean to one that goes on


cdef inline double dot(const double* a, const double* b, Py_ssize_t count) noexcept nogil:
    cdef double sums[8]
    cdef Py_ssize_t j, lane
    for lane in range(8):
        sums[lane] = 0
    for j in range(count // 8):
        for lane in range(8):
            sums[lane] += a[8 * j + lane] * b[8 * j + lane]
    cdef double total = 0
    if count >= 8:
        for lane in range(8):
            total += sums[lane]
    for j in range(count - count % 8, count):
        total += a[j] * b[j]
    return total


cdef class Band(Job):
    """The rows from `first` to `last`, with the points after them. A chunk is a stretch."""

    cdef PairwiseDistances pairs
    cdef ThreadPool pool
    cdef Py_ssize_t first, last
    cdef const Py_ssize_t[::1] ends  # by point, where its group ends
    cdef const double[::1] shares
    cdef double[::1] running, own, least
    cdef double[:, :, ::1] cells, stretches

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t rows[BLOCK_ROWS]
        cdef double* parts[BLOCK_ROWS]
        cdef Py_ssize_t r, count, top = self.first, start = self.first + chunk * WIDTH
        cdef Py_ssize_t stop = min(start + WIDTH, self.pairs.n_rows)
        cdef Stretch* met = <Stretch*>&self.stretches[chunk, 0, 0]
        cdef Py_ssize_t skipped
        while top < self.last:
            count = min(BLOCK_ROWS, self.last - top)
            for r in range(count):
                rows[r], parts[r] = top + r, &self.cells[worker, r, 0]
            self.pairs.upper_block(rows, count, start, stop, parts)
            for r in range(count):
                skipped = max(rows[r] - start, 0)
                if not chunk:
                    parts[r][skipped] = 0
                    self.tell_columns(rows[r], rows[r] + 1, stop, parts[r] + skipped + 1)
                else:
                    self.tell_columns(rows[r], start, stop, parts[r])
                met[rows[r] - self.first] = self.summed(start + skipped, stop, parts[r] + skipped)
            top += count
            self.pool.poll()
        return 0

    cdef void tell_columns(
        self, Py_ssize_t row, Py_ssize_t start, Py_ssize_t stop, const double* values
    ) noexcept nogil:
        cdef double* running = &self.running[0] + start
        cdef double* least = &self.least[0] + start
        cdef double share = self.shares[row]
        cdef Py_ssize_t j
        for j in range(stop - start):
            running[j] += share * values[j]
        if self.ends[row] == row + 1:
            for j in range(stop - start):
                least[j], running[j] = min(least[j], running[j]), 0

    cdef Stretch summed(
        self, Py_ssize_t start, Py_ssize_t stop, const double* values
    ) noexcept nogil:
        cdef Py_ssize_t end, at = min(self.ends[start], stop)
        cdef Stretch met = Stretch(dot(values, &self.shares[start], at - start), INFINITY, 0)
        cdef double part
        while at < stop:
            end = min(self.ends[at], stop)
            part = dot(values + (at - start), &self.shares[at], end - at)
            if end == self.ends[at]:
                met.least = min(met.least, part)
            else:
                met.tail = part
            at = end
        return met

    cdef void finish_rows(self, Py_ssize_t n_chunks) noexcept nogil:
        cdef Py_ssize_t chunk, row, start
        cdef Stretch met
        for chunk in range(n_chunks):
            start = self.first + chunk * WIDTH
            for row in range(self.first, self.last):
                met = (<Stretch*>&self.stretches[chunk, row - self.first, 0])[0]
                self.running[row] += met.head
                if self.ends[max(start, row)] <= start + WIDTH:
                    if start < self.ends[row]:
                        self.own[row] = self.running[row]
                    else:
                        met.least = min(met.least, self.running[row])
                    self.least[row], self.running[row] = min(self.least[row], met.least), met.tail


def mean_distances(PairwiseDistances pairs, grouping, ThreadPool pool):
    """For symmetric pairs and ascending labels. A point is in its own mean, at 0."""
    cdef Band job = Band()
    cdef Py_ssize_t n_chunks, n = pairs.n_rows
    result = np.zeros(n), np.full(n, np.inf)
    job.pairs, job.pool, job.shares = pairs, pool, grouping.shares
    job.ends = grouping.labels.searchsorted(grouping.labels, "right")
    job.running, (job.own, job.least) = np.zeros(n), result
    job.cells = np.empty((pool.size, BLOCK_ROWS, WIDTH + 8))
    job.stretches = np.empty((chunks_of(n, WIDTH), HEIGHT, 3))
    pool.stage("pairs", n * n)
    with nogil:
        while job.last < n:
            job.first, job.last = job.last, min(job.last + HEIGHT, n)
            n_chunks = chunks_of(n - job.first, WIDTH)
            pool.run(job, n_chunks)
            job.finish_rows(n_chunks)
            pool.report(n * n - (n - job.last) * (n - job.last))
    return result
