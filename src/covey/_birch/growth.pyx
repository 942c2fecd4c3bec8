"""How a CF-tree takes a new entry (Zhang, Ramakrishnan and Livny, 1996).

A node that overflows splits around its farthest pair. Where the splits stop, the two closest
children are merged, or shared out afresh. Built for each instruction set.
"""

import numpy as np

from covey._utils.arrays import aligned_empty, index_zeros

from libc.math cimport INFINITY

from covey._birch.descent cimport closest, spread_with, square_gap
from covey._birch.long_costs cimport bound_costs, long_cost, measure_closest
from covey._birch.nodes cimport Nodes, Turn, slots_of
from covey._birch.quantized cimport Range
from covey._birch.slots cimport (
    D0, Slots, Summary, add_to, copy_slot, link_of, put, requantize, slot_cells, summary_of,
    vacate,
)
from covey._utils.simd cimport LANES, chunks_of, first_lane, v_lanes, v_less, v_load, v_splat


cdef struct Pair:
    Py_ssize_t first
    Py_ssize_t second


cdef class Growing(Nodes):
    # Two nodes' slots, while they are shared out.
    cdef double[::1] joined
    cdef Py_ssize_t[::1] order

    def __init__(self, settings, Py_ssize_t dims, double threshold):
        Nodes.__init__(self, settings, dims, threshold)
        self.order = index_zeros(2 * self.width)
        self.joined = aligned_empty(slot_cells(dims, self.is_long) * 2 * self.width)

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
                item, other = summary_of(slots, lane), closest_other(self, slots, count, lane)
                square = square_gap(slots, other, item)
                spreads[done + lane] = spread_with(self, slots, other, item, square)
            done += count
        return np.sqrt(result)

    cdef Py_ssize_t nodes_wanted(self, const Turn* path) noexcept nogil:
        """By the splits that a new entry at the end of the path would cause."""
        cdef Py_ssize_t level = self.height
        while level >= 0 and self.counts[path[level].node] == capacity_at(self, level):
            level -= 1
        return self.height - level + (level < 0)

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

        while self.counts[node] > capacity_at(self, level):
            sibling = self.new_node()
            share_out(self, node, sibling, capacity_at(self, level))
            if level == 0:
                self.root = self.new_node()
                self.counts[self.root] = 2
                summarise(self, self.root, 0, node)
                summarise(self, self.root, 1, sibling)
                self.height += 1
                return
            level -= 1
            parent = path[level].node
            halves = Pair(path[level].lane, self.counts[parent])
            self.counts[parent] += 1
            summarise(self, parent, halves.first, node)
            summarise(self, parent, halves.second, sibling)
            node = parent
        if level < self.height:
            refine(self, node, halves, capacity_at(self, level + 1))


cdef inline Py_ssize_t capacity_at(Growing self, Py_ssize_t level) noexcept nogil:
    return self.leaf_capacity if level == self.height else self.branching


cdef void summarise(
    Growing self, Py_ssize_t parent, Py_ssize_t lane, Py_ssize_t child
) noexcept nogil:
    cdef Slots above = slots_of(self, parent), below = slots_of(self, child)
    cdef Py_ssize_t at
    put(above, lane, summary_of(below, 0), child)
    for at in range(1, self.counts[child]):
        add_to(above, lane, summary_of(below, at))
    requantize(above, lane)


cdef void measure(
    Growing self, Slots slots, Py_ssize_t count, Py_ssize_t lane, double* costs
) noexcept nogil:
    cdef Py_ssize_t other
    if slots.is_long:
        for other in range(count):
            costs[other] = long_cost(self.kind, slots, other, summary_of(slots, lane))
    elif self.kind == D0:
        closest(D0, slots, count, summary_of(slots, lane), INFINITY, costs)
    else:
        closest(self.kind, slots, count, summary_of(slots, lane), INFINITY, costs)


cdef Pair extreme_pair(Growing self, Slots slots, Py_ssize_t count, double sign) noexcept nogil:
    """The closest two slots, or with sign -1 the farthest."""
    cdef Pair best = Pair(0, 1)
    cdef double* costs = &self.costs[0, 0]
    cdef double least = INFINITY
    cdef Py_ssize_t first, second, v
    cdef unsigned hits
    if slots.is_long:
        return extreme_long_pair(self, slots, count, sign)
    for second in range(1, count):
        measure(self, slots, second, second, costs)
        for v in range(chunks_of(second, LANES)):
            hits = v_lanes(v_less(v_load(costs + v * LANES) * sign, v_splat(least)))
            while hits:
                first, hits = v * LANES + first_lane(hits), hits & (hits - 1)
                if first < second and sign * costs[first] < least:
                    least, best = sign * costs[first], Pair(first, second)
    return best


cdef Pair extreme_long_pair(
    Growing self, Slots slots, Py_ssize_t count, double sign
) noexcept nogil:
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


cdef void share_out(Growing self, Py_ssize_t a, Py_ssize_t b, Py_ssize_t capacity) noexcept nogil:
    """Put two nodes' slots in the first if they fit, and else each with the closer of the
    farthest pair. A side gets two slots or more where it can, which bounds the height."""
    cdef Slots both = slots_of(self, a)
    both.cells, both.width = &self.joined[0], 2 * self.width
    cdef Py_ssize_t at, other, node, in_a = self.counts[a], count = in_a + self.counts[b]
    cdef Py_ssize_t cut = count, least = max(count - capacity, 1 + (capacity > 2))
    cdef Py_ssize_t* order = &self.order[0]
    cdef double* leaning = &self.costs[0, 0]
    cdef Pair seeds
    vacate(both, count)
    for at in range(count):
        order[at], node = at, a if at < in_a else b
        copy_slot(both, at, slots_of(self, node), at if at < in_a else at - in_a)
    if count > capacity:
        seeds, cut = extreme_pair(self, both, count, -1), 0
        measure(self, both, count, seeds.first, leaning)
        measure(self, both, count, seeds.second, &self.costs[1, 0])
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
        copy_slot(slots_of(self, node), at if at < cut else at - cut, both, order[at])
    vacate(slots_of(self, a), cut)
    vacate(slots_of(self, b), count - cut)


cdef void refine(Growing self, Py_ssize_t node, Pair halves, Py_ssize_t capacity) noexcept nogil:
    """The merging refinement, unless the closest two children are the halves of the split."""
    cdef Slots slots = slots_of(self, node)
    cdef Py_ssize_t last = self.counts[node] - 1
    cdef Pair pair = extreme_pair(self, slots, last + 1, 1)
    if pair.first == halves.first and pair.second == halves.second:
        return
    cdef Py_ssize_t a = link_of(slots, pair.first)
    cdef Py_ssize_t b = link_of(slots, pair.second)
    share_out(self, a, b, capacity)
    summarise(self, node, pair.first, a)
    if self.counts[b]:
        summarise(self, node, pair.second, b)
        return
    copy_slot(slots, pair.second, slots, last)
    vacate(slots, last)
    self.counts[node], self.spare[self.n_spare] = last, b
    self.n_spare += 1


cdef Py_ssize_t closest_other(
    Growing self, Slots slots, Py_ssize_t count, Py_ssize_t lane
) noexcept nogil:
    cdef double* costs = &self.costs[0, 0]
    cdef Py_ssize_t candidate, other = lane == 0
    cdef double least = INFINITY
    if slots.is_long:
        measure_closest(self.kind, slots, count, summary_of(slots, lane), INFINITY, lane, costs)
    else:
        measure(self, slots, count, lane, costs)
    costs[lane] = INFINITY
    for candidate in range(count):
        other = candidate if costs[candidate] < least else other
        least = min(least, costs[candidate])
    return other


include "insertion.pxi"
