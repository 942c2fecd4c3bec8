from covey._data.centres cimport Union


cdef class DynamicSearch:
    cdef object index
    cdef Py_ssize_t batch

    cdef int nearest(
        self, const Py_ssize_t* slots, Py_ssize_t count, Py_ssize_t k, double bound,
        Py_ssize_t* neighbors, double* costs,
    ) except -1 nogil
    cdef void foresee(self, Py_ssize_t slot) noexcept nogil
    cdef int update(self, const Union* step) except -1 nogil
