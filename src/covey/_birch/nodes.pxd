from covey._birch.slots cimport Slots


cdef struct Turn:  # one level of a way down the tree
    Py_ssize_t node
    Py_ssize_t lane


cdef class Nodes:
    cdef readonly object settings
    cdef readonly Py_ssize_t dims, n_entries, height
    cdef readonly double threshold
    cdef public Py_ssize_t n_seen
    cdef public double total_weight
    cdef object _outliers
    cdef Py_ssize_t n_outliers

    cdef int kind
    cdef bint by_diameter, is_long
    cdef Py_ssize_t branching, leaf_capacity, width, root, n_nodes, n_spare
    cdef double max_entries, max_memory, max_entry_weight, threshold_squared
    cdef double[:, ::1] cells, deviations
    cdef const double[::1] origin  # of the quantized means: any point near the others
    cdef Py_ssize_t[::1] counts, spare
    # Scratch, two of each.
    cdef Py_ssize_t[:, ::1] paths
    cdef double[:, ::1] costs

    cdef double bytes_with(self, Py_ssize_t more_nodes, Py_ssize_t more_entries) noexcept nogil
    cdef int _enlarge(self, Py_ssize_t n_nodes, Py_ssize_t n_entries) except -1 with gil
    cdef Py_ssize_t new_node(self) noexcept nogil


cdef inline Slots slots_of(Nodes tree, Py_ssize_t node) noexcept nogil:
    return Slots(&tree.cells[node, 0], tree.width, tree.dims, tree.is_long, &tree.origin[0])


cdef inline Turn* path_of(Nodes tree, Py_ssize_t which) noexcept nogil:
    """Valid until the next `make_room`."""
    return <Turn*>&tree.paths[which, 0]


cdef inline int make_room(Nodes tree) except -1 nogil:
    """For the most that one insertion can need, so that it cannot fail half way."""
    cdef Py_ssize_t n_nodes = tree.n_nodes + tree.height + 2
    if n_nodes > tree.cells.shape[0] or tree.n_entries == tree.deviations.shape[0]:
        tree._enlarge(n_nodes + n_nodes // 2, tree.n_entries + tree.n_entries // 2 + 1)
    return 0


cdef inline double merged_spread(
    Nodes tree, double square_gap, double weight_a, double weight_b, double squares
) noexcept nogil:
    """The squared radius or diameter of a union."""
    cdef double weight = weight_a + weight_b
    squares += square_gap * (weight_a * weight_b / weight)
    return 2 * squares / (weight - 1) if tree.by_diameter else squares / weight
