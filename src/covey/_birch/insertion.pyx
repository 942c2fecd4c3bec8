"""Inserting into a CF-tree (Zhang, Ramakrishnan and Livny, 1996). Built for each instruction set.

An item descends to the closest slot of each node, the first among those equal to 12 digits. The
closest entry with room for its weight absorbs it if the union stays within the threshold; else it
becomes an entry, and a node that overflows splits around its farthest pair. Where the splits stop,
the two closest children are merged, or shared out afresh. An insertion is never left half done, and
costs the height times the branching times the dimension.
"""

import numpy as np

from covey._core.arrays import aligned_empty, index_zeros

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int16_t

from covey._birch.descent cimport (
    Form, absorb, add_along, closest, foresee_leaf, route, spread_with, square_gap,
)
from covey._birch.long_costs cimport bound_costs, long_cost, measure_closest
from covey._birch.nodes cimport Nodes, Turn, make_room, path_of, slots_of
from covey._birch.shadows cimport Range, Shadow, cast_shadow, code_length
from covey._birch.slots cimport (
    D0, Slots, Summary, add_to, copy_slot, link_of, put, renew_shadow, slot_cells, summary_of,
    vacate,
)
from covey._core.simd cimport (
    LANES, chunks_of, first_lane, prefetch, prefetch_bytes, v_lanes, v_less, v_load, v_splat,
)
from covey._core.team cimport Team

cdef enum Outcome:
    PLACED
    REFUSED

cdef enum Mode:
    WITHIN_BUDGET
    FREELY
    ABSORB_ONLY


cdef struct Pair:
    Py_ssize_t first
    Py_ssize_t second


cdef inline int place(
    Tree tree, Form form, Summary item, const double* deviations, Mode mode
) except -1 nogil:
    make_room(tree)
    cdef Turn* path = path_of(tree, 0)
    route(tree, form, item, path)
    cdef bint is_absorbed = absorb(tree, form, path[tree.height].node, item, deviations)
    if not is_absorbed and mode != FREELY:
        if mode == ABSORB_ONLY or not tree.has_room(tree.nodes_wanted(path)):
            return REFUSED
    add_along(tree, form, item, path)
    if not is_absorbed:
        tree.add_entry(item, deviations, path)
    return PLACED


cdef inline Py_ssize_t place_rows(
    Tree tree, Form form, const double* rows, const double* weights, Py_ssize_t count
) except -1 nogil:
    """Place rows until the budget refuses one, and return how many that were.

    Each level of a descent waits for the one above. So while no row can be refused, the next is
    routed before this one's leaf is searched. That gives the same tree, as absorbing a row moves
    nothing that a route reads.
    """
    cdef const double* zeros = &tree.zeros[0]
    cdef Turn* path = NULL
    cdef Turn* next_path = NULL
    cdef Py_ssize_t line, row
    cdef Summary item, following = row_summary(tree, form, rows, weights, 0)
    cdef bint is_routed = False
    for row in range(count):
        item, following = following, row_summary(tree, form, rows, weights, min(row + 1, count - 1))
        for line in range(chunks_of(form.dims, 8)):
            prefetch(item.mean + 4 * form.dims + 64 + 8 * line)
        if not is_routed and tree.has_room(tree.height + 2):
            make_room(tree)
            path, next_path, is_routed = path_of(tree, 0), path_of(tree, 1), True
            route(tree, form, item, path)
        if is_routed:
            add_along(tree, form, item, path)
            route(tree, form, following, next_path)
            foresee_leaf(tree, form, next_path[tree.height].node)
            is_routed = absorb(tree, form, path[tree.height].node, item, zeros)
            if not is_routed:
                tree.add_entry(item, zeros, path)
            path, next_path = next_path, path
        elif tree.insert(item, zeros, WITHIN_BUDGET) == REFUSED:
            return row
        tree.n_seen += 1
        tree.total_weight += item.weight
    return count


cdef inline Summary row_summary(
    Tree tree, Form form, const double* rows, const double* weights, Py_ssize_t row
) noexcept nogil:
    """Its shadow lasts until the row after next."""
    cdef Shadow shadow = Shadow(&tree.shadows[row & 1, 0], <int16_t*>&tree.shadows[row & 1, 8])
    if form.is_long:
        cast_shadow(rows + row * form.dims, &tree.origin[0], form.dims, shadow)
    return Summary(rows + row * form.dims, 1, weights[row] if weights else 1, 0, shadow)


@cython.final
cdef class Tree(Nodes):
    cdef double[::1] pooled, zeros
    cdef double[:, ::1] shadows
    cdef Py_ssize_t[::1] order

    def __init__(self, settings, Py_ssize_t dims, double threshold):
        Nodes.__init__(self, settings, dims, threshold)
        self.order, self.zeros = index_zeros(2 * self.width), np.zeros(dims)
        self.pooled = aligned_empty(slot_cells(dims, self.is_long) * 2 * self.width)
        self.shadows = aligned_empty(2, 8 + code_length(dims) // 4)

    cdef inline Form form(self, int kind, bint is_long) noexcept nogil:
        return Form(kind, self.dims, self.width, is_long)

    cdef int insert(self, Summary item, const double* deviations, Mode mode) except -1 nogil:
        if self.is_long:
            return place(self, self.form(self.kind, True), item, deviations, mode)
        if self.kind != D0:
            return place(self, self.form(self.kind, False), item, deviations, mode)
        return place(self, self.form(D0, False), item, deviations, mode)

    cdef Py_ssize_t insert_run(
        self, const double* rows, const double* weights, Py_ssize_t count
    ) except -1 nogil:
        if self.is_long:
            return place_rows(self, self.form(self.kind, True), rows, weights, count)
        if self.kind != D0:
            return place_rows(self, self.form(self.kind, False), rows, weights, count)
        if self.dims == 2:
            return place_rows(self, Form(D0, 2, self.width, False), rows, weights, count)
        return place_rows(self, self.form(D0, False), rows, weights, count)

    cdef choose_origin(self, const double[:, ::1] rows):
        if self.is_long and rows.shape[0] and not self.n_entries:
            self.origin = np.array(rows[0])

    def insert_rows(
        self, const double[:, ::1] rows, const double[::1] weights, Py_ssize_t row, Team team
    ):
        """Insert from this row on. Returns the first row that the budget has no room for."""
        cdef Py_ssize_t count = 0, placed = 0
        cdef bint is_weighted = weights is not None
        self.choose_origin(rows[row:])
        with nogil:
            while placed == count and row < rows.shape[0]:
                count = min(1 + 4096 // self.dims, rows.shape[0] - row)
                placed = self.insert_run(
                    &rows[row, 0], &weights[row] if is_weighted else NULL, count
                )
                row += placed
                team.report(team.done + placed)
        return row

    def insert_features(self, features, bint absorb_only, Team team):
        """Insert whatever the budget. Returns which features found no place."""
        cdef const double[::1] weights = features.weights, squares = features.deviations.sum(axis=1)
        cdef const double[:, ::1] means = features.centroids, deviations = features.deviations
        result = np.zeros(len(features), bool)
        cdef unsigned char[::1] refused = result
        cdef Py_ssize_t at, most = self.n_entries + len(features)
        cdef Mode mode = ABSORB_ONLY if absorb_only else FREELY
        cdef Summary item
        self.choose_origin(means)
        if not absorb_only:  # at once, as growing by steps copies the nodes again and again
            self._enlarge(2 * most // self.leaf_capacity, most)
        with nogil:
            for at in range(weights.shape[0]):
                prefetch_bytes(&means[min(at + 1, weights.shape[0] - 1), 0], 8 * self.dims)
                prefetch_bytes(&deviations[at, 0], 8 * self.dims)
                item = row_summary(self, self.form(D0, self.is_long), &means[0, 0], &weights[0], at)
                item.squares = squares[at]
                refused[at] = self.insert(item, &deviations[at, 0], mode) == REFUSED
                if at % 64 == 0:
                    team.poll()
        return result

    def merging_thresholds(self):
        """For the entries, the threshold at which each would merge with the closest in its leaf."""
        cdef const Py_ssize_t[::1] leaves = self._levels()[self.height][0]
        result = np.full(self.n_entries, np.inf)
        cdef double[::1] spreads = result
        cdef Py_ssize_t at, lane, other, count, done = 0
        cdef Slots slots
        cdef Summary item
        cdef double square
        for at in range(leaves.shape[0]):
            slots, count = slots_of(self, leaves[at]), self.counts[leaves[at]]
            if count == 1:  # which has none to merge with
                done += 1
                continue
            for lane in range(count):
                item, other = summary_of(slots, lane), self.closest_other(slots, count, lane)
                square = square_gap(slots, other, item)
                spreads[done + lane] = spread_with(self, slots, other, item, square)
            done += count
        return np.sqrt(result)

    cdef Py_ssize_t closest_other(
        self, Slots slots, Py_ssize_t count, Py_ssize_t lane
    ) noexcept nogil:
        cdef double* costs = &self.costs[0, 0]
        cdef Py_ssize_t candidate, other = lane == 0
        cdef double least = INFINITY
        if slots.is_long:
            measure_closest(self.kind, slots, count, summary_of(slots, lane), INFINITY, lane, costs)
        else:
            self.measure(slots, count, lane, costs)
        costs[lane] = INFINITY
        for candidate in range(count):
            other = candidate if costs[candidate] < least else other
            least = min(least, costs[candidate])
        return other

    cdef inline Py_ssize_t capacity(self, Py_ssize_t level) noexcept nogil:
        return self.leaf_capacity if level == self.height else self.branching

    cdef Py_ssize_t nodes_wanted(self, const Turn* path) noexcept nogil:
        """By the splits that a new entry at the end of the path would cause."""
        cdef Py_ssize_t level = self.height
        while level >= 0 and self.counts[path[level].node] == self.capacity(level):
            level -= 1
        return self.height - level + (level < 0)

    cdef inline bint has_room(self, Py_ssize_t more_nodes) noexcept nogil:
        """In the budget, for one more entry."""
        return self.n_entries + self.n_outliers < self.max_entries and (
            self.max_memory == INFINITY or self.bytes_with(more_nodes, 1) <= self.max_memory
        )

    cdef void add_entry(
        self, Summary item, const double* deviations, const Turn* path
    ) noexcept nogil:
        cdef Py_ssize_t k, sibling, parent, level = self.height, node = path[level].node
        cdef Pair halves = Pair(0, 0)
        for k in range(self.dims):
            self.deviations[self.n_entries, k] = deviations[k]
        put(slots_of(self, node), self.counts[node], item, self.n_entries)
        self.counts[node] += 1
        self.n_entries += 1

        while self.counts[node] > self.capacity(level):
            sibling = self.new_node()
            self.share_out(node, sibling, self.capacity(level))
            if level == 0:
                self.root = self.new_node()
                self.counts[self.root] = 2
                self.summarise(self.root, 0, node)
                self.summarise(self.root, 1, sibling)
                self.height += 1
                return
            level -= 1
            parent = path[level].node
            halves = Pair(path[level].lane, self.counts[parent])
            self.counts[parent] += 1
            self.summarise(parent, halves.first, node)
            self.summarise(parent, halves.second, sibling)
            node = parent
        if level < self.height:
            self.refine(node, halves, self.capacity(level + 1))

    cdef void summarise(self, Py_ssize_t parent, Py_ssize_t lane, Py_ssize_t child) noexcept nogil:
        cdef Slots above = slots_of(self, parent), below = slots_of(self, child)
        cdef Py_ssize_t at
        put(above, lane, summary_of(below, 0), child)
        for at in range(1, self.counts[child]):
            add_to(above, lane, summary_of(below, at))
        renew_shadow(above, lane)

    cdef void measure(
        self, Slots slots, Py_ssize_t count, Py_ssize_t lane, double* costs
    ) noexcept nogil:
        cdef Py_ssize_t other
        if slots.is_long:
            for other in range(count):
                costs[other] = long_cost(self.kind, slots, other, summary_of(slots, lane))
        elif self.kind == D0:
            closest(D0, slots, count, summary_of(slots, lane), INFINITY, costs)
        else:
            closest(self.kind, slots, count, summary_of(slots, lane), INFINITY, costs)

    cdef Pair extreme_pair(self, Slots slots, Py_ssize_t count, double sign) noexcept nogil:
        """The closest two slots, or with sign -1 the farthest."""
        cdef Pair best = Pair(0, 1)
        cdef double* costs = &self.costs[0, 0]
        cdef double least = INFINITY
        cdef Py_ssize_t first, second, v
        cdef unsigned hits
        if slots.is_long:
            return self.extreme_long_pair(slots, count, sign)
        for second in range(1, count):
            self.measure(slots, second, second, costs)
            for v in range(chunks_of(second, LANES)):
                hits = v_lanes(v_less(v_load(costs + v * LANES) * sign, v_splat(least)))
                while hits:
                    first, hits = v * LANES + first_lane(hits), hits & (hits - 1)
                    if first < second and sign * costs[first] < least:
                        least, best = sign * costs[first], Pair(first, second)
        return best

    cdef Pair extreme_long_pair(self, Slots slots, Py_ssize_t count, double sign) noexcept nogil:
        cdef Pair best = Pair(0, 1)
        cdef Range* bounds = <Range*>&self.costs[0, 0]
        cdef double cost, least = INFINITY
        cdef Py_ssize_t first, second
        for second in range(1, count):
            bound_costs(self.kind, slots, second, summary_of(slots, second), bounds)
            for first in range(second):
                if min(sign * bounds[first].low, sign * bounds[first].high) < least:
                    cost = sign * long_cost(self.kind, slots, first, summary_of(slots, second))
                    if cost < least:
                        least, best = cost, Pair(first, second)
        return best

    cdef void share_out(self, Py_ssize_t a, Py_ssize_t b, Py_ssize_t capacity) noexcept nogil:
        """Put two nodes' slots in the first if they fit, and else each with the closer of the
        farthest pair. A side gets two slots or more where it can, which bounds the height."""
        cdef Slots pool = slots_of(self, a)
        pool.cells, pool.width = &self.pooled[0], 2 * self.width
        cdef Py_ssize_t at, other, node, in_a = self.counts[a], count = in_a + self.counts[b]
        cdef Py_ssize_t cut = count, least = max(count - capacity, 1 + (capacity > 2))
        cdef Py_ssize_t* order = &self.order[0]
        cdef double* leaning = &self.costs[0, 0]
        cdef Pair seeds
        vacate(pool, count)
        for at in range(count):
            order[at], node = at, a if at < in_a else b
            copy_slot(pool, at, slots_of(self, node), at if at < in_a else at - in_a)
        if count > capacity:
            seeds, cut = self.extreme_pair(pool, count, -1), 0
            self.measure(pool, count, seeds.first, leaning)
            self.measure(pool, count, seeds.second, &self.costs[1, 0])
            for at in range(count):
                leaning[at] -= self.costs[1, at]
                cut += leaning[at] < 0 or (leaning[at] == 0 and at % 2 == 1)
                other = at
                while other and leaning[order[other - 1]] > leaning[at]:
                    order[other], other = order[other - 1], other - 1
                order[other] = at
            cut = min(max(cut, least), count - least)
        self.counts[a], self.counts[b] = cut, count - cut
        for at in range(count):
            node = a if at < cut else b
            copy_slot(slots_of(self, node), at if at < cut else at - cut, pool, order[at])
        vacate(slots_of(self, a), cut)
        vacate(slots_of(self, b), count - cut)

    cdef void refine(self, Py_ssize_t node, Pair halves, Py_ssize_t capacity) noexcept nogil:
        """The merging refinement, unless the closest two children are the halves of the split."""
        cdef Slots slots = slots_of(self, node)
        cdef Py_ssize_t last = self.counts[node] - 1
        cdef Pair pair = self.extreme_pair(slots, last + 1, 1)
        if pair.first == halves.first and pair.second == halves.second:
            return
        cdef Py_ssize_t a = link_of(slots, pair.first)
        cdef Py_ssize_t b = link_of(slots, pair.second)
        self.share_out(a, b, capacity)
        self.summarise(node, pair.first, a)
        if self.counts[b]:
            self.summarise(node, pair.second, b)
            return
        copy_slot(slots, pair.second, slots, last)
        vacate(slots, last)
        self.counts[node], self.spare[self.n_spare] = last, b
        self.n_spare += 1
