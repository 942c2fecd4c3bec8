"""Pairs that are read from other pairs: a part of them, or each with a small change."""

from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport free

from covey._utils.scratch cimport allocate


cdef class View(PairwiseDistances):
    cdef PairwiseDistances pairs

    def __init__(self, PairwiseDistances pairs):
        self.pairs = pairs
        self.describe(pairs.n_rows, pairs.n_columns, pairs.magnitude, pairs.cost)


cdef class SubsetDistances(View):
    """Some rows and some columns of other pairs."""

    cdef const Py_ssize_t[::1] rows, columns

    def __init__(self, PairwiseDistances pairs, rows, columns):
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


cdef class WindowDistances(View):
    """Some rows and a stretch of the columns of other pairs, which are read as quickly as those."""

    cdef const Py_ssize_t[::1] rows
    cdef Py_ssize_t start

    def __init__(self, PairwiseDistances pairs, rows, Py_ssize_t start, Py_ssize_t stop):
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


def rectangle(PairwiseDistances pairs, rows, columns):
    """For a scan or a fill. The columns ascend, and there is at least one."""
    start, stop = columns[0], columns[len(columns) - 1] + 1
    if stop - start == len(columns):
        return WindowDistances(pairs, rows, start, stop)
    return SubsetDistances(pairs, rows, columns)


cdef class ApartDistances(View):
    """Among one set of points, of which those with the same label are infinitely far apart."""

    cdef const Py_ssize_t[::1] labels

    def __init__(self, PairwiseDistances pairs, labels):
        View.__init__(self, pairs)
        self.labels = labels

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


cdef class SquaredDistances(View):
    """The squares of other pairs, in units of their magnitude."""

    def __init__(self, PairwiseDistances pairs):
        View.__init__(self, pairs)
        self.magnitude = 1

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


cdef class RootDistances(View):
    """The root of `gain` times each distance. With 2, it is the chord of a cosine distance."""

    cdef double gain

    def __init__(self, PairwiseDistances pairs, double gain):
        View.__init__(self, pairs)
        self.row_step, self.column_step, self.gain = pairs.row_step, pairs.column_step, gain

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        self.pairs.block(rows, count, start, stop, out)
        to_roots(self.gain, out, count, stop - start)
        return 0

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        self.pairs.cells(rows, count, columns, n_columns, out)
        to_roots(self.gain, out, count, n_columns)
        return 0

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        return sqrt(self.gain * self.pairs.value(row, column))


cdef inline void to_roots(
    double gain, double** rows, Py_ssize_t count, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t r, j
    cdef double* row
    for r in range(count):
        row = rows[r]
        for j in range(width):
            row[j] = sqrt(gain * row[j])


cdef class OffsetDistances(View):
    """Other pairs, with a number added to each column."""

    cdef const double[::1] offsets

    def __init__(self, PairwiseDistances pairs, offsets):
        View.__init__(self, pairs)
        self.offsets = offsets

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


cdef class ReachabilityDistances(View):
    """Among one set of points: the greatest of a distance and its two ends' core distances."""

    cdef const double[::1] cores

    def __init__(self, PairwiseDistances pairs, cores):
        View.__init__(self, pairs)
        self.column_step, self.packs_columns = pairs.column_step, pairs.packs_columns
        self.cores = cores

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef const double* cores = &self.cores[start]
        cdef Py_ssize_t r, j
        cdef double* row
        cdef double own
        self.pairs.block(rows, count, start, stop, out)
        for r in range(count):
            row, own = out[r], self.cores[rows[r]]
            for j in range(stop - start):
                row[j] = max(row[j], cores[j], own)
        return 0

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        return max(self.pairs.value(row, column), self.cores[row], self.cores[column])


cdef class ZeroDiagonal(View):
    """Among one set of points, under a metric by which even equal rows are apart."""

    def __init__(self, PairwiseDistances pairs):
        View.__init__(self, pairs)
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
