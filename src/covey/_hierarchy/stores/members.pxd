from covey._hierarchy.stores.clusters cimport Clusters
from covey._pairs.pairs cimport Pairs


cdef class Members(Clusters):
    cdef Pairs pairs
    cdef int reduction
    cdef bint threaded
    cdef Py_ssize_t[::1] first, last, counts, following
    cdef double[::1] shares

    cdef void _list(self, Py_ssize_t slot, Py_ssize_t* points) noexcept nogil
    cdef void _rescale(self, Py_ssize_t slot, double factor) noexcept nogil
