from covey._core.team cimport counter


cdef struct Edge:
    Py_ssize_t row
    Py_ssize_t column
    double distance


cdef struct Bag:
    Edge* edges
    Py_ssize_t size
    Py_ssize_t capacity
    char own_cache_line[104]


cdef class Edges:
    cdef Bag* bags
    cdef Py_ssize_t n_bags
    cdef counter reserved
    cdef object budget

    cdef int add(
        self, Py_ssize_t worker, Py_ssize_t row, Py_ssize_t column, double distance
    ) except -1 nogil
    cdef int _reserve(self, Py_ssize_t more) except -1 with gil
