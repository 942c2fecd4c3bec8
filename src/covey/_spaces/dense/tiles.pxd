from covey._metrics.terms cimport Formula
from covey._pairs.pairs cimport Pairs


cdef class PointPairs(Pairs):
    cdef tuple arrays  # which own the memory below
    cdef const double* rows
    cdef const double* columns
    cdef Formula formula

    cdef int hold(self, formula, rows, columns, weights, double magnitude) except -1
    cdef void pack(self, const Py_ssize_t* columns, Py_ssize_t count, double* panel) noexcept nogil
