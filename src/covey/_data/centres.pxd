from covey._distance.pairwise cimport PairwiseDistances
from covey._utils.vectors cimport Vectors


cdef struct Union:
    Py_ssize_t kept
    Py_ssize_t absorbed
    Py_ssize_t heavy  # the same two, by weight
    Py_ssize_t light
    double share  # how far its centre lies from the heavier part's, towards the other
    double lightness


cdef class CentreTable(PairwiseDistances):
    cdef readonly object lightness, spread, order
    cdef double[::1] lightness_of, spread_of
    cdef readonly bint has_lightness, has_spread
    cdef bint has_queries

    cdef int unite(self, const Union* step) except -1 nogil
    cdef int record(self, const Union* step) except -1 nogil
    cdef int unite_means(self, const Union* step) except -1 nogil


cdef class DenseCentres(CentreTable):
    cdef readonly Vectors means
    cdef readonly object origin
    cdef object rows
    cdef Vectors sources
    cdef double[:, ::1] scratch
