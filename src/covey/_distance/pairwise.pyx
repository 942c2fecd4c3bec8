"""PairwiseDistances: a matrix of dissimilarities that is read a block at a time, stored or not.

Everything that streams over pairs takes one of these, and so works alike on points under any
metric, on a user's function, and on a user's matrix.
"""

import numpy as np

from covey._utils.thread_pool cimport ThreadPool

cdef enum:
    PAIRS_PER_POLL = 256

cdef double CHUNK_NANOSECONDS = 2e7


cdef class PairwiseDistances:
    """`magnitude` is the order of the largest finite value; `cost` is nanoseconds a pair, roughly.

    `row_step` by `column_step` is the block that is cheapest to read. If it `packs_columns` for
    each block, one row takes as long as many. A subclass defines `value`, and whichever of the
    other readings it can make quicker. One with a single kind of reader may define only the reading
    that it uses.
    """

    cdef void describe(
        self, Py_ssize_t n_rows, Py_ssize_t n_columns, double magnitude, double cost
    ) noexcept:
        self.n_rows, self.n_columns = n_rows, n_columns
        self.magnitude, self.cost = magnitude, cost
        self.row_step, self.column_step = BLOCK_ROWS, 512

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        with gil:
            raise NotImplementedError

    cdef int values(
        self, const Py_ssize_t* rows, const Py_ssize_t* columns, Py_ssize_t count, double* out
    ) except -1 nogil:
        """out[i] = d(rows[i], columns[i])."""
        cdef Py_ssize_t i
        for i in range(count):
            out[i] = self.value(rows[i], columns[i])
        return 0

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        """out[r][c] = d(rows[r], columns[c])."""
        cdef Py_ssize_t r, c
        for r in range(count):
            for c in range(n_columns):
                out[r][c] = self.value(rows[r], columns[c])
        return 0

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        """out[r][j - start] = d(rows[r], j) for start <= j < stop."""
        cdef Py_ssize_t r, j
        for r in range(count):
            for j in range(start, stop):
                out[r][j - start] = self.value(rows[r], j)
        return 0

    cdef int upper_block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        """As `block` for ascending rows, but only where j > rows[r]; the rest is not touched."""
        cdef Py_ssize_t r, whole = 0
        cdef double* part
        while whole < count and rows[whole] < start:
            whole += 1
        if whole and start < stop:
            self.block(rows, whole, start, stop, out)
        for r in range(whole, count):
            if rows[r] + 1 < stop:
                part = out[r] + (rows[r] + 1 - start)
                self.block(rows + r, 1, rows[r] + 1, stop, &part)
        return 0

    cdef Py_ssize_t rows_in_chunk(self) noexcept nogil:
        """As many whole rows as leave Ctrl-C responsive."""
        cdef double affordable = CHUNK_NANOSECONDS / (self.cost * self.n_columns + 1)
        return max(1, <Py_ssize_t>min(self.row_step, affordable))

    def at(self, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] columns, ThreadPool pool):
        """d(rows[i], columns[i]) for each i."""
        result = np.empty(rows.shape[0])
        cdef double[::1] values = result
        cdef Py_ssize_t i = 0, n = rows.shape[0]
        with nogil:
            while i < n:
                self.values(&rows[i], &columns[i], min(PAIRS_PER_POLL, n - i), &values[i])
                pool.poll()
                i += PAIRS_PER_POLL
        return result

    def to_random_others(self, rows, rng, ThreadPool pool):
        """Among one set of points: the distance from each of these rows to some other."""
        n = self.n_rows
        return self.at(rows, (rows + rng.integers(1, max(n, 2), len(rows))) % n, pool)


include "views.pxi"
include "edges.pxi"
include "fill.pxi"
include "scan.pxi"
include "ring.pxi"
include "within.pxi"
include "mean_distances.pxi"
