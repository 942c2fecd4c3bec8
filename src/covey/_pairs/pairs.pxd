cdef enum:
    BLOCK_ROWS = 64  # the most rows that one call of Pairs.block may ask for


cdef class Pairs:
    cdef readonly Py_ssize_t n_rows, n_columns
    cdef readonly double magnitude
    cdef readonly double cost
    cdef Py_ssize_t row_step, column_step
    cdef bint packs_columns

    cdef void describe(
        self, Py_ssize_t n_rows, Py_ssize_t n_columns, double magnitude, double cost
    ) noexcept
    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil
    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil
    cdef int upper_block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil
    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil
    cdef int values(
        self, const Py_ssize_t* rows, const Py_ssize_t* columns, Py_ssize_t count, double* out
    ) except -1 nogil
    cdef Py_ssize_t rows_in_chunk(self) noexcept nogil


cdef inline double value_by_cells(Pairs pairs, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
    cdef double result
    cdef double* out = &result
    pairs.cells(&row, 1, &column, 1, &out)
    return result


cdef inline double value_by_block(Pairs pairs, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
    cdef double result
    cdef double* out = &result
    pairs.block(&row, 1, column, column + 1, &out)
    return result


cdef inline Py_ssize_t chunk_rows(
    Py_ssize_t chunk, Py_ssize_t step, Py_ssize_t n, Py_ssize_t* rows
) noexcept nogil:
    """List the rows of a chunk and return their number."""
    cdef Py_ssize_t at, count = min(step, n - chunk * step)
    for at in range(count):
        rows[at] = chunk * step + at
    return count


cdef inline Py_ssize_t condensed_row(Py_ssize_t n, Py_ssize_t i) noexcept nogil:
    """Pair (i, j) with i < j sits at condensed_row(n, i) + j."""
    return (i * (2 * n - i - 3) >> 1) - 1
