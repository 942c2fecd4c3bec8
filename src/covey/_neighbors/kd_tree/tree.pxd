from covey._distance.metrics.terms cimport Formula
from covey._distance.pairwise cimport Edges
from covey._utils.thread_pool cimport Job, ThreadPool, counter

cdef enum:
    MAX_DEPTH = 128
    MIXED = -2  # the tag of a node whose points have different tags


cdef struct Node:
    Py_ssize_t child  # the first of two; 0 in a leaf
    Py_ssize_t parent
    Py_ssize_t start
    Py_ssize_t stop
    double least_id
    double tag
    double max_lightness
    double min_spread


cdef class KdTree(Job):
    cdef readonly Py_ssize_t n, dims
    cdef ThreadPool pool
    cdef Py_ssize_t leaf_size, n_nodes
    cdef Node* nodes
    cdef double[:, ::1] boxes  # by node: the lows, then the highs

    # By place, the order of the leaves. Ids and tags are doubles, to share the lanes' comparisons.
    cdef double[:, ::1] points
    cdef double[::1] ids, tags, lightness, spread
    cdef Py_ssize_t[::1] rows, leaf_of

    cdef const double[:, ::1] source
    cdef Py_ssize_t[::1] spare, frontier
    cdef counter allocated
    cdef Py_ssize_t depth
    cdef bint finishing, has_weights

    cdef bint _split(self, Py_ssize_t node, Py_ssize_t depth) noexcept nogil
    cdef void _fill_leaf(self, Py_ssize_t node) noexcept nogil
    cdef void summarise_tags(self) noexcept nogil
    cdef void move(self, Py_ssize_t place) noexcept nogil
    cdef void remove(self, Py_ssize_t place) noexcept nogil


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
    # them is found, and a query that finds nothing keeps its bound and has the neighbor -1.
    Py_ssize_t* neighbors
    double* costs
    double radius
    const Py_ssize_t* turns  # or NULL; by place, one more than what stands for the query's id


cdef class KdSearch(Job):
    cdef readonly KdTree tree
    cdef ThreadPool pool
    cdef Formula formula
    cdef object given_formula  # which owns any caps
    cdef Edges edges
    cdef bint once
    cdef bint finishes  # its costs are distances
    cdef const double* floors  # or NULL; by place, the least distance at which NEAREST sees it
    cdef Query query
    cdef Py_ssize_t grain
    cdef double[:, ::1] panels
    cdef Py_ssize_t[:, ::1] measured

    cdef int find(self, Query query) except -1 nogil
