from covey._core.team cimport Job, Team
from covey._pairs.edges cimport Edges
from covey._neighbors.kd.tree cimport KdTree
from covey._metrics.terms cimport Formula


cdef enum:  # what is asked
    NEAREST
    CHEAPEST  # the nearest under the tree's weights
    K_NEAREST
    K_CHEAPEST
    WITHIN


cdef inline bint is_weighted(int kind) noexcept nogil:
    return kind == CHEAPEST or kind == K_CHEAPEST


cdef inline bint fills_lists(int kind) noexcept nogil:
    return kind == K_NEAREST or kind == K_CHEAPEST


cdef struct Query:
    int kind
    const double* points  # NULL for the tree's own, which are then given by place
    const Py_ssize_t* rows  # NULL for all, in order
    Py_ssize_t count
    Py_ssize_t k
    # The answers, at the query's id or row times k. Costs go in as bounds: only what is below
    # them is found, and a query that finds nothing keeps its bound and has the neighbour -1.
    Py_ssize_t* neighbours
    double* costs
    double radius
    const Py_ssize_t* turns  # or NULL; by place, one more than what stands for the query's id


cdef class KdSearch(Job):
    cdef readonly KdTree tree
    cdef Team team
    cdef Formula formula
    cdef object given_formula  # which owns any caps
    cdef Edges edges
    cdef bint once
    cdef bint finishes  # its costs are distances
    cdef Query query
    cdef Py_ssize_t grain
    cdef double[:, ::1] panels
    cdef Py_ssize_t[:, ::1] measured

    cdef int find(self, Query query) except -1 nogil
