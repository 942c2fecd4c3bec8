# The steps of an insertion that leave the tree's shape alone: routing, summing and absorbing.

from libc.math cimport INFINITY

from covey._birch.long_costs cimport long_cost, measure_closest
from covey._birch.nodes cimport Nodes, Turn, merged_spread
from covey._birch.slots cimport (
    D0, MAX_VECS, SQUARES, WEIGHT, Slots, Summary, add_to, costs_to, field, link_of, mean_of,
    requantize, stride_of,
)
from covey._utils.simd cimport (
    LANES, number_in, prefetch_bytes, v_at_most, v_first, v_least, v_load, v_min, v_numbered,
    v_select, v_splat, v_store, vec,
)


cdef struct Form:  # what a descent is compiled for, as far as these are constants
    int kind
    Py_ssize_t dims
    Py_ssize_t width
    bint is_long


cdef inline Slots slots_in(Nodes tree, Form form, Py_ssize_t node) noexcept nogil:
    return Slots(&tree.cells[node, 0], form.width, form.dims, form.is_long, &tree.origin[0])


cdef inline vec lowered(
    vec least, int kind, Slots slots, Py_ssize_t lane, int n_vecs, Summary item, double room,
    Py_ssize_t spare_bits, double* kept,
) noexcept nogil:
    cdef vec costs[MAX_VECS]
    cdef vec cost, weights, far = v_splat(1e308)
    cdef int v
    costs_to(kind, slots, lane, n_vecs, item, costs)
    for v in range(n_vecs):
        v_store(kept + lane + v * LANES, costs[v])
        cost = v_min(costs[v], far)
        if room < INFINITY:
            weights = v_load(field(slots, lane + v * LANES, WEIGHT))
            cost = v_select(v_at_most(weights, v_splat(room)), cost, far)
        least = v_min(v_numbered(cost, lane + v * LANES, spare_bits), least)
    return least


cdef inline Py_ssize_t closest(
    int kind, Slots slots, Py_ssize_t count, Summary item, double room, double* costs
) noexcept nogil:
    """Among the slots of weight at most `room`, or lane 0 if there is none.

    The next level waits for this, so the lane's number rides in the last bits of its cost.
    """
    cdef vec least = v_splat(INFINITY)
    cdef Py_ssize_t lane = 0, spare_bits = 63 if slots.width <= 64 else 8191
    if slots.is_long:
        measure_closest(kind, slots, count, item, room, -1, costs)
        for lane in range(count):
            if costs[lane] < INFINITY:
                least = v_min(least, v_numbered(v_splat(costs[lane]), lane, spare_bits))
        return number_in(v_first(least), spare_bits)
    while count - lane > 3 * LANES:
        least = lowered(least, kind, slots, lane, 4, item, room, spare_bits, costs)
        lane += 4 * LANES
    if count - lane > 2 * LANES:
        least = lowered(least, kind, slots, lane, 3, item, room, spare_bits, costs)
    elif count - lane > LANES:
        least = lowered(least, kind, slots, lane, 2, item, room, spare_bits, costs)
    elif count > lane:
        least = lowered(least, kind, slots, lane, 1, item, room, spare_bits, costs)
    return number_in(v_least(least), spare_bits)


cdef inline double square_gap(Slots slots, Py_ssize_t lane, Summary item) noexcept nogil:
    cdef double squares[LANES]
    cdef vec costs
    if slots.is_long:
        return long_cost(D0, slots, lane, item)
    costs_to(D0, slots, lane & -LANES, 1, item, &costs)
    v_store(squares, costs)
    return squares[lane & (LANES - 1)]


cdef inline double spread_with(
    Nodes tree, Slots slots, Py_ssize_t lane, Summary item, double square
) noexcept nogil:
    """Of the union, or inf if it would be too heavy."""
    cdef double weight = field(slots, lane, WEIGHT)[0], squares = field(slots, lane, SQUARES)[0]
    if weight + item.weight > tree.max_entry_weight:
        return INFINITY
    return merged_spread(tree, square, weight, item.weight, squares + item.squares)


cdef inline void route(Nodes tree, Form form, Summary item, Turn* path) noexcept nogil:
    """Find the way to the item's leaf, and change nothing."""
    cdef Py_ssize_t level, lane, node = tree.root
    cdef Slots slots
    for level in range(tree.height):
        slots = slots_in(tree, form, node)
        lane = closest(form.kind, slots, tree.counts[node], item, INFINITY, &tree.costs[1, 0])
        path[level] = Turn(node, lane)
        node = link_of(slots, lane)
    path[tree.height].node = node


cdef inline void foresee_leaf(Nodes tree, Form form, Py_ssize_t leaf) noexcept nogil:
    cdef Py_ssize_t lane
    if form.is_long:
        for lane in range(tree.counts[leaf]):
            prefetch_bytes(field(slots_in(tree, form, leaf), lane, WEIGHT), 64 + 2 * form.dims)


cdef inline void add_along(Nodes tree, Form form, Summary item, const Turn* path) noexcept nogil:
    cdef Py_ssize_t level
    for level in range(tree.height):
        add_to(slots_in(tree, form, path[level].node), path[level].lane, item)
        requantize(slots_in(tree, form, path[level].node), path[level].lane)


cdef inline bint absorb(
    Nodes tree, Form form, Py_ssize_t leaf, Summary item, const double* deviations
) noexcept nogil:
    """Add the item to the leaf's closest entry, if that can take it."""
    cdef Slots slots = slots_in(tree, form, leaf)
    cdef double* costs = &tree.costs[0, 0]
    cdef Py_ssize_t k, count = tree.counts[leaf]
    cdef Py_ssize_t lane = closest(
        form.kind, slots, count, item, tree.max_entry_weight - item.weight, costs
    )
    if not count:
        return False
    cdef double* own = &tree.deviations[link_of(slots, lane), 0]
    if form.is_long:
        prefetch_bytes(mean_of(slots, lane), form.dims * sizeof(double))
        prefetch_bytes(own, form.dims * sizeof(double))
    cdef bint is_measured = form.kind == D0 and not form.is_long
    cdef double square = costs[lane] if is_measured else square_gap(slots, lane, item)
    if not spread_with(tree, slots, lane, item, square) <= tree.threshold_squared:
        return False
    cdef double* mean = mean_of(slots, lane)
    cdef double gap, weight = field(slots, lane, WEIGHT)[0]
    cdef double share = item.weight / (weight + item.weight)
    for k in range(form.dims):
        gap = item.mean[k] - mean[k * stride_of(slots)]
        own[k] += gap * gap * (weight * share) + deviations[k]
        mean[k * stride_of(slots)] += gap * share
    requantize(slots, lane)
    field(slots, lane, WEIGHT)[0] = weight + item.weight
    field(slots, lane, SQUARES)[0] += item.squares + square * (weight * share)
    return True
