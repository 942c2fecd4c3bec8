from covey._core.vectors cimport DerivedVectors
from covey._hierarchy.stores.clusters cimport Clusters
from covey._neighbors.screen.cheapest cimport Cheapest
from covey._neighbors.screen.codes cimport Codes
from covey._pairs.pairs cimport Pairs


cdef class Means(DerivedVectors):
    cdef const double[::1] origin
    cdef bint has_origin
    cdef double[:, ::1] pool
    cdef Py_ssize_t[::1] pool_row, spare_rows
    cdef Py_ssize_t n_spare

    cdef void release(self, Py_ssize_t slot) noexcept nogil
    cdef double* unite(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil


cdef class ScreenedCentres(Clusters):
    cdef Means means
    cdef Codes codes
    cdef Pairs pairs
    cdef Cheapest screen
    cdef double[:, ::1] scratch
    cdef Py_ssize_t[::1] moved  # the unions since the last search, which await their codes
    cdef Py_ssize_t n_moved
    cdef unsigned char[::1] has_moved

    cdef int update_codes(self) except -1 nogil
