from covey._birch.nodes cimport Nodes, Turn
from covey._birch.slots cimport Summary


cdef class Growing(Nodes):
    # Two nodes' slots, while they are shared out.
    cdef double[::1] pooled
    cdef Py_ssize_t[::1] order

    cdef Py_ssize_t nodes_wanted(self, const Turn* path) noexcept nogil
    cdef void add_entry(
        self, Summary item, const double* deviations, const Turn* path
    ) noexcept nogil
