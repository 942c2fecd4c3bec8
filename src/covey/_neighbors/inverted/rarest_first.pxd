from libc.stdint cimport int32_t

from covey._metrics.sparse_table cimport SparseTable
from covey._neighbors.inverted.postings cimport Postings
from covey._neighbors.wishes cimport IndexSearch


cdef class SparseSearch(IndexSearch):
    cdef SparseTable points, sources
    cdef Postings index
    cdef void* rule
    cdef bint has_lightness
    # By worker and place.
    cdef double[:, ::1] sums
    cdef int32_t[:, ::1] touched
    cdef Py_ssize_t[:, ::1] measured_for
    cdef Py_ssize_t n_served
    cdef double[:, ::1] spread_out  # by worker and column: its query
