from covey._core.simd cimport chunks_of
from covey._metrics.terms cimport ROWS, Formula
from covey._pairs.pairs cimport Pairs


cdef class PointPairs(Pairs):
    cdef tuple arrays  # which own the memory below
    cdef const double* rows
    cdef const double* columns
    cdef Formula formula

    cdef int hold(self, formula, rows, columns, weights, double magnitude) except -1
    cdef void pack(self, const Py_ssize_t* columns, Py_ssize_t count, double* panel) noexcept nogil


cdef class TilePairs(PointPairs):
    cdef object panel_array
    cdef double* panels


cdef inline void point_to(
    PointPairs self, const Py_ssize_t* rows, Py_ssize_t count, const double** points
) noexcept nogil:
    """Spare places in the last tile repeat the last row."""
    cdef Py_ssize_t r
    for r in range(chunks_of(count, ROWS) * ROWS):
        points[r] = self.rows + rows[min(r, count - 1)] * self.formula.dims
