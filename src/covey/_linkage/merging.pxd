from covey._linkage.updates cimport Step
from covey._utils.thread_pool cimport Job, ThreadPool


cdef class TieTolerance:
    cdef double relative, absolute
    cdef bint squared

    cdef double around(self, double cost) noexcept nogil
    cdef int require_lead(self, double cost, double runner_up) except -1 nogil


cdef class ClusterStore(Job):
    cdef readonly Py_ssize_t n
    cdef ThreadPool pool
    cdef int update
    cdef TieTolerance tolerance
    cdef double[::1] sizes
    cdef Py_ssize_t[::1] neighbor
    cdef double[::1] cost
    cdef Py_ssize_t batch, grain
    cdef const Py_ssize_t* wanted
    cdef Py_ssize_t n_wanted

    cdef int search(self, const Py_ssize_t* slots, Py_ssize_t count) except -1 nogil
    cdef int search_one(self, Py_ssize_t slot) except -1 nogil
    cdef int answer_from(
        self, Py_ssize_t slot, const Py_ssize_t* nearest, const double* costs
    ) except -1 nogil
    cdef void foresee(self, Py_ssize_t slot) noexcept nogil
    cdef int merge(self, const Step* step) except -1 nogil
    cdef double between(self, Py_ssize_t a, Py_ssize_t b) except? -1 nogil
