from covey._distance.pairwise cimport PairwiseDistances
from covey._linkage.merging cimport ClusterStore


cdef class Members(ClusterStore):
    cdef PairwiseDistances pairs
    cdef int reduction
    cdef Py_ssize_t[::1] first, last, counts, following
    cdef double[::1] shares
    cdef object batch_job

    cdef int between_many(
        self, Py_ssize_t slot, const Py_ssize_t* others, Py_ssize_t count, double* costs
    ) except -1 nogil
    cdef void _list(self, Py_ssize_t slot, Py_ssize_t* points) noexcept nogil
    cdef void _rescale(self, Py_ssize_t slot, double factor) noexcept nogil
