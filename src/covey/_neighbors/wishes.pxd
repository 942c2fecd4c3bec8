from covey._core.team cimport Job, Team
from covey._pairs.edges cimport Edges


cdef struct Wish:  # of one query
    Py_ssize_t query
    Py_ssize_t worker
    Py_ssize_t answer  # where its list starts
    # A point must precede (reach, last).
    double reach
    Py_ssize_t last


cdef class IndexSearch(Job):
    cdef Team team
    cdef readonly Py_ssize_t n_queries, n_points
    cdef bint among_themselves
    cdef Py_ssize_t grain
    cdef const Py_ssize_t[::1] labels
    cdef bint has_labels
    # The search in progress. It fills lists of k, or else `edges`.
    cdef const Py_ssize_t* queries
    cdef Py_ssize_t count, k
    cdef Py_ssize_t* neighbours
    cdef double* distances
    cdef Edges edges
    cdef double ceiling
    cdef bint once

    cdef in_turn(self, queries)
    cdef search(self, const Py_ssize_t[::1] queries)
    cdef Wish wish(self, Py_ssize_t turn, Py_ssize_t worker) noexcept nogil
    cdef int offer(self, Wish* wish, Py_ssize_t point, double distance) except -1 nogil
    cdef void settle(self, const Wish* wish) noexcept nogil


cdef inline bint is_foreign(IndexSearch self, const Wish* wish, Py_ssize_t point) noexcept nogil:
    """Whether the query may find this point."""
    if self.has_labels:
        return self.labels[point] != self.labels[wish.query]
    return point != wish.query or not self.among_themselves
