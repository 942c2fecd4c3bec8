from covey._neighbors.screen.sweep cimport Sweep


cdef struct Lists:  # side by side
    double* keys
    Py_ssize_t* points
    Py_ssize_t length


cdef inline Lists list_at(Lists lists, Py_ssize_t at) noexcept nogil:
    return Lists(lists.keys + at * lists.length, lists.points + at * lists.length, lists.length)


cdef inline bint is_flat(Lists own) noexcept nogil:
    """Whether a list's keys are all about equal, so that many more are likely to be."""
    return own.keys[own.length - 1] * (1 - 2.0 ** -9) <= own.keys[0]


cdef struct Search:  # the state of one list
    double floor
    double crowd  # the cost within which the coarse bound sees nothing
    Py_ssize_t patience  # the pairs that it will meet before it may give up


cdef class Candidates(Sweep):
    cdef const Py_ssize_t* queries
    cdef Py_ssize_t n_queries, n_parts, part_size
    cdef bint is_all_pairs, is_hopeful
    cdef Lists lists
    cdef Search* searches
    cdef float* own_reach
    cdef const double* ceilings  # by point, the cost from which it wants nothing; or NULL

    cdef int gather(
        self, const Py_ssize_t* queries, Py_ssize_t count, Py_ssize_t k, bint is_hopeful
    ) except -1 nogil
    cdef double ceiling_of(self, Py_ssize_t query) noexcept nogil
    cdef Lists list_of(self, Py_ssize_t at, double* floor) noexcept nogil
    cdef void release(self) noexcept nogil
