cdef class Margin:
    cdef double relative, absolute
    cdef bint squared

    cdef double around(self, double cost) noexcept nogil
    cdef int require_lead(self, double cost, double rival) except -1 nogil
