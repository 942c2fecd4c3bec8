cdef class Exits:
    cdef Py_ssize_t[::1] ends, top, parent
    cdef Py_ssize_t[:, ::1] below
    cdef const double[::1] lengths
    cdef double beyond

    cdef double least(self, Py_ssize_t slot) noexcept nogil
    cdef void merge(self, Py_ssize_t kept, Py_ssize_t absorbed) noexcept nogil
    cdef Py_ssize_t _meld(self, Py_ssize_t one, Py_ssize_t other) noexcept nogil
