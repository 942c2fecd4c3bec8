"""Clusters under connectivity, whose costs are measured on their members.

A stamp is the number of merges until an edge's value was last its cost. A merge keeps such edges
so: it measures each part against those neighbors that only the other part knows, all at once. No
pair is measured twice, unless its edge has been dropped for the ceiling.

Single linkage needs far less, given its `OutgoingEdges`. Any value is then a distance between two
members, so a cluster with a value as low as its shortest of those is settled: it knows its nearest,
and its cost is a lower bound under all its others until it merges. Only edges between unsettled
clusters are measured.
"""

import numpy as np

from covey._utils.arrays import index_range, index_zeros

from libc.math cimport INFINITY

from covey._linkage.stores.links cimport Link, cell_for
from covey._linkage.stores.neighbor_lists cimport Members
from covey._linkage.updates cimport Step, blended

cdef enum:
    SETTLED = -1


cdef class ConnectedMembers(GraphStore):
    """The graph's distances are those of its pairs."""

    cdef Members members
    cdef OutgoingEdges outgoing
    cdef Py_ssize_t[::1] unsettled, place_in_list  # of nodes; and by node, or else SETTLED
    cdef Py_ssize_t n_unsettled
    # The links that are to be measured, their slots and their costs.
    cdef long long[::1] link_cells
    cdef Link* links
    cdef Py_ssize_t[::1] slots
    cdef double[::1] measured

    def __init__(
        self, Members members, graph, double ceiling=INFINITY, OutgoingEdges outgoing=None
    ):
        sizes = np.asarray(members.sizes)
        GraphStore.__init__(self, members.update, sizes, members.pool, graph, ceiling)
        self.members, self.outgoing = members, outgoing
        self.values_are_costs, self.keeps_queues = True, outgoing is not None
        self.unsettled, self.place_in_list = index_range(self.n), index_range(self.n)
        self.n_unsettled, self.link_cells = self.n, np.empty(self.n, np.longlong)
        self.links = <Link*>&self.link_cells[0]
        self.slots, self.measured = index_zeros(self.n), np.empty(self.n)

    cdef void mark(self, const Node* node, bint is_settled) noexcept nogil:
        cdef Py_ssize_t own = node - self.nodes, place = self.place_in_list[own], last
        if is_settled and place != SETTLED:
            self.n_unsettled -= 1
            self.unsettled[place] = last = self.unsettled[self.n_unsettled]
            self.place_in_list[last], self.place_in_list[own] = place, SETTLED
        elif not is_settled and place == SETTLED:
            self.unsettled[self.n_unsettled], self.place_in_list[own] = own, self.n_unsettled
            self.n_unsettled += 1

    cdef Py_ssize_t list_unsettled(self, const Node* node) noexcept nogil:
        """The node's links to them, from its table or from their list, whichever is shorter."""
        cdef Py_ssize_t at, count = 0
        cdef bint by_list = self.n_unsettled < node.links.count
        cdef Link link
        for at in range(self.n_unsettled if by_list else node.links.capacity):
            link = cell_for(&node.links, self.unsettled[at])[0] if by_list else node.links.cells[at]
            if link.edge and self.place_in_list[link.other] != SETTLED:
                self.links[count] = link
                count += 1
        return count

    cdef int measure(self, const Node* node, Py_ssize_t count) except -1 nogil:
        """Against the other ends of the first so many links."""
        cdef Py_ssize_t at
        for at in range(count):
            self.slots[at] = self.nodes[self.links[at].other].slot
        return self.members.between_many(node.slot, &self.slots[0], count, &self.measured[0])

    cdef int search_one(self, Py_ssize_t slot) except -1 nogil:
        cdef Node* node = &self.nodes[self.node_of[slot]]
        cdef Py_ssize_t at, count = 0
        GraphStore.search_one(self, slot)
        if self.outgoing is None or self.place_in_list[node - self.nodes] == SETTLED:
            return 0
        if self.cost[slot] <= self.outgoing.least(slot):
            self.mark(node, True)
            return 0
        for at in range(self.list_unsettled(node)):
            self.links[count] = self.links[at]
            count += not is_current(self, node, self.links[at])
        self.measure(node, count)
        for at in range(count):
            self.edges[self.links[at].edge] = Edge(self.measured[at], self.n_merges)
            self.requeue(node, self.links[at])
        return GraphStore.search_one(self, slot) if count else 0

    cdef int extend(self, Node* part, Node* rest) except -1 nogil:
        """Give one part's edges that are known, and their twins, the costs of the coming union."""
        cdef Py_ssize_t at, count = 0
        cdef Link link, twin
        for at in range(self.list_unsettled(part)):
            link = self.links[at]
            if link.other == rest - self.nodes or self.edges[link.edge].stamp > self.n_merges:
                continue
            if is_current(self, part, link):
                twin = cell_for(&rest.links, link.other)[0]
                if twin.edge and is_current(self, rest, twin):
                    self.unite(part, link, rest, self.edges[twin.edge].value)
                else:
                    self.links[count] = link
                    count += 1
        self.measure(rest, count)
        for at in range(count):
            self.unite(part, self.links[at], rest, self.measured[at])
        return 0

    cdef int unite(self, Node* part, Link link, const Node* rest, double to_rest) except -1 nogil:
        cdef Edge* edge = &self.edges[link.edge]
        cdef Py_ssize_t twin = cell_for(&rest.links, link.other).edge
        edge.value = blended(
            self.update, edge.value, self.sizes[part.slot], to_rest, self.sizes[rest.slot]
        )
        edge.stamp = self.n_merges + 1
        if twin:
            self.edges[twin] = edge[0]
        return self.requeue(part, link)

    cdef int begin_merge(self, const Step* step, Node* larger, Node* smaller) except -1 nogil:
        self.extend(larger, smaller)
        self.extend(smaller, larger)
        self.mark(smaller, True)
        self.mark(larger, False)
        if self.outgoing is not None:
            self.outgoing.merge(step.a, step.b)
        return self.members.merge(step)
