from covey._core.team cimport Job, Team, counter


cdef enum:
    MOST_DEPTH = 128
    MIXED = -2  # the tag of a node whose points have different tags


cdef struct Node:
    Py_ssize_t child  # the first of two; 0 in a leaf
    Py_ssize_t parent
    Py_ssize_t start
    Py_ssize_t stop
    double least_id
    double tag
    double most_lightness
    double least_spread


cdef class KdTree(Job):
    cdef readonly Py_ssize_t n, dims
    cdef Team team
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
