"""Pairs that each cost a call of the user's function."""

from time import sleep

from covey._data.pair_errors import PAIR, NoDistance, NoNumber
from covey._inputs.rounding import rounding

from cython cimport critical_section

from covey._distance.pairwise cimport PairwiseDistances, condensed_row

cdef double LEAST_DISTANCE = -rounding(0)
# In a memo. It holds a distance d as -d, so that its pages are blank until they are written.
cdef double UNKNOWN = 0, BEING_MEASURED = 1, ZERO = 2


cdef class FunctionDistances(PairwiseDistances):
    """d(i, j) = function(rows[i], columns[j]); among one set of points, symmetric by definition.

    Among one set, `memo` is a condensed array of zeros in which each distance is kept.
    """

    cdef object function, rows, columns, memo
    cdef double[::1] memo_cells
    cdef bint among_themselves, has_memo

    def __init__(self, function, rows, columns=None, memo=None):
        self.among_themselves, self.has_memo = columns is None, memo is not None
        self.function, self.memo, self.memo_cells = function, memo, memo
        self.rows, self.columns = rows, rows if columns is None else columns
        self.describe(len(self.rows), len(self.columns), 1, 1e4)

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        with gil:  # for the whole block: threads that traded it for each pair would crawl
            return PairwiseDistances.block(self, rows, count, start, stop, out)

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        with gil:
            return PairwiseDistances.cells(self, rows, count, columns, n_columns, out)

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        if self.among_themselves:
            if row == column:
                return 0
            row, column = min(row, column), max(row, column)
        with gil:
            return self.remembered(row, column) if self.has_memo else self.called(row, column)

    cdef double remembered(self, Py_ssize_t row, Py_ssize_t column) except? -1:
        """One thread claims a pair, and any other that wants it waits."""
        cdef double* cell = &self.memo_cells[condensed_row(self.n_rows, row) + column]
        cdef double held = self.claim(cell)
        while held == BEING_MEASURED:
            sleep(1e-5)
            held = self.claim(cell)
        if held == UNKNOWN:
            try:
                held = -self.called(row, column) or ZERO
            finally:
                with critical_section(self.memo):
                    cell[0] = held
        return 0 if held == ZERO else -held

    cdef double claim(self, double* cell) noexcept:
        """What the cell held. An unknown one is now the caller's to measure."""
        cdef double held
        with critical_section(self.memo):
            held = cell[0]
            if held == UNKNOWN:
                cell[0] = BEING_MEASURED
        return held

    cdef double called(self, Py_ssize_t row, Py_ssize_t column) except? -1:
        result = self.function(self.rows[row], self.columns[column])
        try:
            distance = float(result)
        except (TypeError, ValueError) as error:
            raise NoNumber(row, column, complaint(repr(result))) from error
        if not distance >= LEAST_DISTANCE:
            raise NoDistance(row, column, complaint(distance))
        return max(distance, 0.0)


cdef str complaint(result):
    return f"metric returned {result} for {PAIR}; it must return a number that is not negative"
