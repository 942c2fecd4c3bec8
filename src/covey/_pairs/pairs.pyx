"""Pairs: a matrix of dissimilarities that is read a block at a time, stored or not.

Everything that streams over pairs takes one of these, and so works alike on points under any
metric, on a user's function, and on a user's matrix.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.stdlib cimport free

from covey._core.scratch cimport allocate
from covey._core.team cimport Team

cdef enum:
    PAIRS_A_POLL = 256

cdef double CHUNK_NANOSECONDS = 2e7


cdef class Pairs:
    """`magnitude` is the order of the largest finite value; `cost` is nanoseconds a pair, roughly.

    `row_step` by `column_step` is the block that is cheapest to read. If it `packs_columns` for
    each block, one row takes as long as many. A subclass defines `value`, and whichever of the
    other readings it can make quicker.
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

    def at(self, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] columns, Team team):
        """d(rows[i], columns[i]) for each i."""
        result = np.empty(rows.shape[0])
        cdef double[::1] values = result
        cdef Py_ssize_t i = 0, n = rows.shape[0]
        with nogil:
            while i < n:
                self.values(&rows[i], &columns[i], min(PAIRS_A_POLL, n - i), &values[i])
                team.poll()
                i += PAIRS_A_POLL
        return result

    def to_random_others(self, rows, rng, Team team):
        """Among one set of points: the distance from each of these rows to some other."""
        n = self.n_rows
        return self.at(rows, (rows + rng.integers(1, max(n, 2), len(rows))) % n, team)


cdef class SubsetPairs(Pairs):
    """Some rows and some columns of other pairs."""

    cdef Pairs pairs
    cdef const Py_ssize_t[::1] rows, columns

    def __init__(self, Pairs pairs, rows, columns):
        self.pairs, self.rows, self.columns = pairs, rows, columns
        self.describe(len(rows), len(columns), pairs.magnitude, 2 * pairs.cost)

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        return self.of_rows(rows, count, &self.columns[start], stop - start, out)

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        cdef Py_ssize_t* chosen = <Py_ssize_t*>allocate(n_columns, sizeof(Py_ssize_t))
        cdef Py_ssize_t c
        for c in range(n_columns):
            chosen[c] = self.columns[columns[c]]
        try:
            return self.of_rows(rows, count, chosen, n_columns, out)
        finally:
            free(chosen)

    cdef int of_rows(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* theirs,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        """Rows by our numbers, and columns by those of the other pairs."""
        cdef Py_ssize_t chosen[BLOCK_ROWS]
        cdef Py_ssize_t r
        for r in range(count):
            chosen[r] = self.rows[rows[r]]
        return self.pairs.cells(chosen, count, theirs, n_columns, out)

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        return self.pairs.value(self.rows[row], self.columns[column])


cdef class WindowPairs(Pairs):
    """Some rows and a stretch of the columns of other pairs, which are read as quickly as those."""

    cdef Pairs pairs
    cdef const Py_ssize_t[::1] rows
    cdef Py_ssize_t start

    def __init__(self, Pairs pairs, rows, Py_ssize_t start, Py_ssize_t stop):
        self.pairs, self.rows, self.start = pairs, rows, start
        self.describe(len(rows), stop - start, pairs.magnitude, pairs.cost)
        self.column_step = pairs.column_step

    cdef Py_ssize_t rows_in_chunk(self) noexcept nogil:
        return self.pairs.rows_in_chunk()

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef Py_ssize_t chosen[BLOCK_ROWS]
        cdef Py_ssize_t r
        for r in range(count):
            chosen[r] = self.rows[rows[r]]
        return self.pairs.block(chosen, count, self.start + start, self.start + stop, out)


def rectangle(Pairs pairs, rows, columns):
    """For a scan or a fill. The columns ascend, and there is at least one."""
    start, stop = columns[0], columns[len(columns) - 1] + 1
    if stop - start == len(columns):
        return WindowPairs(pairs, rows, start, stop)
    return SubsetPairs(pairs, rows, columns)


cdef class ApartPairs(Pairs):
    """Among one set of points, of which those with the same label are infinitely far apart."""

    cdef Pairs pairs
    cdef const Py_ssize_t[::1] labels

    def __init__(self, Pairs pairs, labels):
        self.pairs, self.labels = pairs, labels
        self.describe(pairs.n_rows, pairs.n_columns, pairs.magnitude, pairs.cost)

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef Py_ssize_t r, j
        self.pairs.block(rows, count, start, stop, out)
        for r in range(count):
            for j in range(start, stop):
                if self.labels[j] == self.labels[rows[r]]:
                    out[r][j - start] = INFINITY
        return 0

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        if self.labels[row] == self.labels[column]:
            return INFINITY
        return self.pairs.value(row, column)


cdef class SquaredPairs(Pairs):
    """The squares of other pairs, in units of their magnitude."""

    cdef Pairs pairs

    def __init__(self, Pairs pairs):
        self.pairs = pairs
        self.describe(pairs.n_rows, pairs.n_columns, 1, pairs.cost)

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef double scale = 1 / max(self.pairs.magnitude, 1e-300)
        cdef Py_ssize_t r, j
        self.pairs.block(rows, count, start, stop, out)
        for r in range(count):
            for j in range(stop - start):
                out[r][j] = (out[r][j] * scale) * (out[r][j] * scale)
        return 0


cdef class OffsetPairs(Pairs):
    """Other pairs, with a number added to each column."""

    cdef Pairs pairs
    cdef const double[::1] offsets

    def __init__(self, Pairs pairs, offsets):
        self.pairs, self.offsets = pairs, offsets
        self.describe(pairs.n_rows, pairs.n_columns, pairs.magnitude, pairs.cost)

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef Py_ssize_t r, j
        self.pairs.block(rows, count, start, stop, out)
        for r in range(count):
            for j in range(start, stop):
                out[r][j - start] += self.offsets[j]
        return 0


cdef class ZeroDiagonal(Pairs):
    """Among one set of points, under a metric by which even equal rows are apart."""

    cdef Pairs pairs

    def __init__(self, Pairs pairs):
        self.pairs = pairs
        self.describe(pairs.n_rows, pairs.n_columns, pairs.magnitude, pairs.cost)
        self.column_step, self.packs_columns = pairs.column_step, pairs.packs_columns

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef Py_ssize_t r
        self.pairs.block(rows, count, start, stop, out)
        for r in range(count):
            if start <= rows[r] < stop:
                out[r][rows[r] - start] = 0
        return 0

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        return 0 if row == column else self.pairs.value(row, column)
