"""Pairs that each cost a call of the user's function."""

from covey._inputs.rounding import rounding

from covey._pairs.pairs cimport Pairs

cdef double LEAST_DISTANCE = -rounding(0)


cdef class FunctionPairs(Pairs):
    """d(i, j) = function(rows[i], columns[j]); among one set of points, symmetric by definition."""

    cdef object function, rows, columns
    cdef bint among_themselves

    def __init__(self, function, rows, columns=None):
        self.among_themselves = columns is None
        self.function = function
        self.rows = read_only(rows)
        self.columns = self.rows if columns is None else read_only(columns)
        self.describe(len(self.rows), len(self.columns), 1, 1e4)

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        with gil:  # for the whole block: threads that traded it for each pair would crawl
            return Pairs.block(self, rows, count, start, stop, out)

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        if self.among_themselves:
            if row == column:
                return 0
            row, column = min(row, column), max(row, column)
        with gil:
            distance = float(self.function(self.rows[row], self.columns[column]))
            if not distance >= LEAST_DISTANCE:
                raise ValueError(
                    f"metric returned {distance} for rows {row} and {column}; "
                    "it must return a number that is not negative"
                )
            return max(distance, 0.0)


cdef read_only(array):
    view = array.view()
    view.flags.writeable = False
    return view
