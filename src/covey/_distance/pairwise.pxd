from covey._utils.buffers cimport Cells
from covey._utils.thread_pool cimport Job, ThreadPool, counter

cdef enum:
    BLOCK_ROWS = 64  # the most rows that one call of PairwiseDistances.block may ask for


cdef class PairwiseDistances:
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


cdef inline double value_by_cells(
    PairwiseDistances pairs, Py_ssize_t row, Py_ssize_t column
) except? -1 nogil:
    cdef double result
    cdef double* out = &result
    pairs.cells(&row, 1, &column, 1, &out)
    return result


cdef inline double value_by_block(
    PairwiseDistances pairs, Py_ssize_t row, Py_ssize_t column
) except? -1 nogil:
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


cdef struct Edge:
    Py_ssize_t row
    Py_ssize_t column
    double distance


cdef struct Bag:
    Edge* edges
    Py_ssize_t size
    Py_ssize_t capacity
    char own_cache_line[104]


cdef class Edges:
    cdef Bag* bags
    cdef Py_ssize_t n_bags
    cdef counter reserved
    cdef object budget

    cdef int add(
        self, Py_ssize_t worker, Py_ssize_t row, Py_ssize_t column, double distance
    ) except -1 nogil
    cdef int _reserve(self, Py_ssize_t more) except -1 with gil


cdef int fill_cells(PairwiseDistances pairs, Cells out, ThreadPool pool, bint symmetric) except -1


cdef enum Part:
    ALL
    OFF_DIAGONAL
    ABOVE_DIAGONAL


cdef class Scan(Job):
    cdef PairwiseDistances pairs
    cdef ThreadPool pool
    cdef Part part
    cdef Py_ssize_t step, n_chunks
    cdef double[:, :, ::1] buffer

    cdef int prepare(self, PairwiseDistances pairs, Part part, ThreadPool pool) except -1
    cdef int visit(
        self, Py_ssize_t chunk, Py_ssize_t worker, Py_ssize_t row, Py_ssize_t start,
        const double* values, Py_ssize_t count,
    ) except -1 nogil


cdef inline Part part_of(bint skip_diagonal, bint symmetric) noexcept:
    return ABOVE_DIAGONAL if symmetric else OFF_DIAGONAL if skip_diagonal else ALL
