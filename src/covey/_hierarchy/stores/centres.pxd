from covey._hierarchy.stores.clusters cimport Clusters


cdef class Centres(Clusters):
    cdef double[:, ::1] means
    cdef double[::1] lightness, spread
    cdef Py_ssize_t[::1] place_of
    cdef double last_square  # of the distance between the means that last merged
