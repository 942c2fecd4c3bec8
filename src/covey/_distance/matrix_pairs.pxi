"""Pairs that are read from a stored matrix, where it lies. Bound by the wait for memory.

Built for each instruction set.
"""

from libc.math cimport INFINITY

from covey._distance.pairwise cimport BLOCK_ROWS, PairwiseDistances, condensed_row
from covey._utils.buffers cimport Cells, cells_of
from covey._utils.simd cimport prefetch

cdef enum:
    LOOKAHEAD = 64


cdef class MatrixDistances(PairwiseDistances):
    """d(i, j) = max(floor, shift + sign * matrix[i, j]) for a float64 or float32 matrix.

    A symmetric matrix, condensed or square, is read above its diagonal alone, and d(i, i) is 0.
    """

    cdef object matrix
    cdef double sign, shift, floor
    cdef bint symmetric
    cdef const char* data
    cdef bint condensed, single
    cdef Py_ssize_t stride

    def __init__(
        self, matrix, Py_ssize_t n, bint symmetric, double magnitude=1, double floor=-INFINITY,
        double sign=1, double shift=0,
    ):
        cdef Cells cells = cells_of(matrix)
        self.matrix, self.data, self.stride = matrix, <const char*>cells.data, cells.stride
        self.condensed, self.single = cells.is_flat, cells.is_single
        self.symmetric, self.sign, self.shift, self.floor = symmetric, sign, shift, floor
        self.describe(n, n, magnitude, 1)
        self.column_step = 2048
        if n > BLOCK_ROWS:  # which are all in cache
            self.row_step = 32

    cdef inline Py_ssize_t row_start(self, Py_ssize_t i) noexcept nogil:
        return condensed_row(self.n_columns, i) if self.condensed else i * self.stride

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        if self.symmetric:
            if row == column:
                return 0
            row, column = min(row, column), max(row, column)
        cdef double stored = cell(self.data, self.single, self.row_start(row) + column)
        return max(self.floor, self.shift + self.sign * stored)

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        cdef double sign = self.sign, shift = self.shift, floor = self.floor
        cdef Py_ssize_t r, c
        cdef double* row
        for r in range(count):
            row = out[r]
            if self.single:
                self.gather(True, rows[r], columns, n_columns, row)
            else:
                self.gather(False, rows[r], columns, n_columns, row)
            for c in range(n_columns):
                row[c] = max(floor, shift + sign * row[c])
        return 0

    cdef inline void gather(
        self, bint single, Py_ssize_t i, const Py_ssize_t* columns, Py_ssize_t count, double* out
    ) noexcept nogil:
        """Asks for memory early. Ascending columns are the quickest."""
        cdef const char* data = self.data
        cdef Py_ssize_t size = 4 if single else 8, own = self.row_start(i), c = 0, asked = 0
        cdef Py_ssize_t diagonal = i if self.symmetric else -1
        while c < count:
            while c < count and columns[c] < diagonal:
                while asked < min(c + LOOKAHEAD, count) and columns[asked] < diagonal:
                    prefetch(data + (self.row_start(columns[asked]) + i) * size)
                    asked += 1
                out[c] = cell(data, single, self.row_start(columns[c]) + i)
                c += 1
            if c < count and columns[c] == diagonal:
                out[c] = -self.shift * self.sign
                c += 1
            while c < count and columns[c] > diagonal:
                prefetch(data + (own + columns[c] + 8 * LOOKAHEAD) * size)
                out[c] = cell(data, single, own + columns[c])
                c += 1

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        if self.single:
            self.read_block(True, rows, count, start, stop, out)
        else:
            self.read_block(False, rows, count, start, stop, out)
        return 0

    cdef inline void read_block(
        self, bint single, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start,
        Py_ssize_t stop, double** out,
    ) noexcept nogil:
        cdef Py_ssize_t r, j, at, own, first, lowest = rows[0]
        cdef double sign = self.sign, shift = self.shift, floor = self.floor
        cdef const char* data = self.data
        # From a cell to the one below it; a condensed matrix's rows get ever shorter.
        cdef Py_ssize_t drop, shrink = self.condensed
        cdef double* row
        for r in range(count):
            lowest = min(lowest, rows[r])

        # Below the diagonal, rows that lie close together share the cache lines of a column.
        first = max(start, min(lowest, stop)) if self.symmetric else start
        for j in range(start, first):
            at = self.row_start(min(j + 8, lowest))
            for r in range(0, count + 7, 8):
                prefetch(data + (at + rows[min(r, count - 1)]) * (4 if single else 8))
            at = self.row_start(j)
            for r in range(count):
                out[r][j - start] = max(floor, shift + sign * cell(data, single, at + rows[r]))

        for r in range(count):
            row, own, j = out[r], rows[r], first
            if self.symmetric:
                at, drop = self.row_start(j) + own, self.row_start(j + 1) - self.row_start(j)
                while j < min(own, stop):
                    row[j - start] = max(floor, shift + sign * cell(data, single, at))
                    at, drop, j = at + drop, drop - shrink, j + 1
                if j == own < stop:
                    row[j - start] = 0
                    j += 1
            at = self.row_start(own)
            for j in range(j, stop):
                row[j - start] = max(floor, shift + sign * cell(data, single, at + j))


cdef inline double cell(const char* data, bint single, Py_ssize_t at) noexcept nogil:
    return (<const float*>data)[at] if single else (<const double*>data)[at]
