"""Clusters under connectivity, whose costs are those of another store, cached on the edges.

A stamp is the number of merges until the cost was asked for.
"""

import numpy as np

from libc.math cimport INFINITY, fabs, sqrt

from covey._hierarchy.stores.adjacent cimport Adjacent, Edge, Node, is_current, reverse_of
from covey._hierarchy.stores.centres cimport Centres
from covey._hierarchy.stores.clusters cimport Clusters
from covey._hierarchy.stores.links cimport Link
from covey._hierarchy.updates cimport MEDIAN, WEIGHTED, Step

cdef double HEADROOM = 1.25, MOST_OVER_MEAN = 8


cdef class Connected(Adjacent):
    """On any store that has `between`. A merge may change a cost at will, so every search scans."""

    cdef Clusters inner

    def __init__(self, Clusters inner, graph, double ceiling=INFINITY):
        Adjacent.__init__(self, inner.update, np.asarray(inner.sizes), inner.team, graph, ceiling)
        self.inner, self.keeps_queues = inner, False
        np.asarray(self.edge_cells)[:, 1] = -1

    cdef int search_one(self, Py_ssize_t slot) except -1 nogil:
        if not self.n_merges and slot % 256 == 0:
            self.team.poll()
        return Adjacent.search_one(self, slot)

    cdef double cost_of(self, const Node* node, Link link) except? -1 nogil:
        if not is_current(self, node, link):
            self.edges[link.edge] = Edge(
                self.inner.between(node.slot, self.nodes[link.other].slot), self.n_merges
            )
        return self.edges[link.edge].value

    cdef int begin_merge(self, const Step* step, Node* host, Node* guest) except -1 nogil:
        return self.inner.merge(step)

    cdef void join(self, Edge* kept, const Edge* folded, const Node* other) noexcept nogil:
        pass


cdef class ConnectedCentres(Connected):
    """The root of a cost is a distance between centres times a slope, if the root of a spread
    counts as one more coordinate. So it falls by no more than the slope times the path of a hub's
    centre, which is the hub's growth; a hub's rising weight only raises it. Any other cluster that
    moves is queued afresh. There is no floor for another hub, or for a steeper slope.
    """

    cdef Centres centres
    cdef double[::1] steepest  # by node: the slope that its queue allows for

    def __init__(self, Centres centres, graph, double ceiling=INFINITY):
        Connected.__init__(self, centres, graph, ceiling)
        self.centres, self.keeps_queues, self.steepest = centres, True, np.zeros(self.n)

    cdef inline double slope(self, const Node* node, Link link) noexcept nogil:
        cdef Py_ssize_t own = self.centres.place_of[node.slot]
        cdef Py_ssize_t other = self.centres.place_of[self.nodes[link.other].slot]
        return 1 / sqrt(self.centres.lightness[own] + self.centres.lightness[other])

    cdef double floor_of(self, const Node* node, Link link) except? -1 nogil:
        cdef double cost = self.cost_of(node, link)
        if self.nodes[link.other].queue or self.slope(node, link) > self.steepest[node - self.nodes]:
            return -INFINITY if cost < INFINITY else cost
        return cost

    cdef double aged(self, double floor, double then, double now) noexcept nogil:
        cdef double root = max(sqrt(floor) - (now - then), 0)
        return root * root if floor > 0 else floor

    cdef int start_queue(self, Node* node) except -1 nogil:
        """A few heavy neighbours must not set the slope for all."""
        cdef Py_ssize_t at
        cdef double slope, greatest = 0, total = 0
        for at in range(node.links.capacity):
            if node.links.cells[at].edge:
                slope = self.slope(node, node.links.cells[at])
                greatest, total = max(greatest, slope), total + slope
        slope = min(HEADROOM * greatest, MOST_OVER_MEAN * total / node.links.count)
        self.steepest[node - self.nodes], node.growth = slope, 0
        Adjacent.start_queue(self, node)
        return self.tell_hubs(node)

    cdef int tell_hubs(self, const Node* node) except -1 nogil:
        cdef Py_ssize_t at
        cdef Link link
        for at in range(node.links.capacity if self.n_queues else 0):
            link = node.links.cells[at]
            if link.edge:
                self.enqueue(&self.nodes[link.other], reverse_of(self, node, link))
        return 0

    cdef inline double radius(self, Py_ssize_t slot) noexcept nogil:
        return sqrt(self.centres.spread[self.centres.place_of[slot]])

    cdef int begin_merge(self, const Step* step, Node* host, Node* guest) except -1 nogil:
        if host.queue == NULL:
            return self.centres.merge(step)
        cdef double share = self.guest_size / (self.host_size + self.guest_size)
        cdef double path, radius = self.radius(host.slot)
        if self.update == MEDIAN or self.update == WEIGHTED:
            share = 0.5
        self.centres.merge(step)
        path = share * sqrt(self.centres.last_square) + fabs(self.radius(step.a) - radius)
        host.growth += self.steepest[host - self.nodes] * path
        return 0

    cdef int merge(self, const Step* step) except -1 nogil:
        Adjacent.merge(self, step)
        cdef const Node* node = &self.nodes[self.node_of[step.a]]
        return 0 if node.queue else self.tell_hubs(node)
