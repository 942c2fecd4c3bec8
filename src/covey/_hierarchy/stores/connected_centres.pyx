"""Centres under connectivity, with floors that let a hub merge in about logarithmic time.

The root of a cost is a distance between centres times a slope, if the root of a spread counts as
one more coordinate. So it falls by no more than the slope times the path of a hub's centre, which
is the hub's growth; its rising weight only raises the cost. Any other cluster that moves is queued
afresh. There is no floor for another hub, or for a steeper slope.

No floor can tell twins apart, such as the equal specks of an image. So a queue takes the first, and
each hands on to the next when it merges.
"""

import numpy as np

from covey._core.arrays import index_full

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy

from covey._hierarchy.stores.adjacent cimport HUB_DEGREE, Adjacent, Node, reverse_of
from covey._hierarchy.stores.centres cimport Centres
from covey._hierarchy.stores.connected cimport Connected
from covey._hierarchy.stores.links cimport Link
from covey._hierarchy.updates cimport MEDIAN, WEIGHTED, Step

# A queue allows for its steepest slope and a little more, or for so many times the mean.
cdef double HEADROOM = 1.25, MOST_OVER_MEAN = 8

cdef enum:
    NONE = -1
    HUB = 0
    OTHER = 1
    EDGE = 2


cdef class ConnectedCentres(Connected):
    cdef Centres centres
    cdef double[::1] steepest  # by node: the slope that its queue allows for
    cdef Py_ssize_t[:, ::1] next_twin  # by node: a HUB, and the OTHER and EDGE of its link
    cdef Py_ssize_t[::1] last_twin  # by hash, while a queue is made

    def __init__(self, Centres centres, graph, double ceiling=INFINITY):
        Connected.__init__(self, centres, graph, ceiling)
        self.centres, self.keeps_queues, self.steepest = centres, True, np.zeros(self.n)
        self.next_twin = index_full(self.n, 3, fill=NONE)
        self.last_twin = index_full(self.n, fill=NONE)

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

    cdef uint64_t hash_of(self, Py_ssize_t other) noexcept nogil:
        cdef Py_ssize_t k, place = self.centres.place_of[self.nodes[other].slot]
        cdef double mix = self.centres.lightness[place] + self.centres.spread[place]
        cdef uint64_t bits
        for k in range(self.centres.means.shape[1]):
            mix = 0.618 * mix + self.centres.means[place, k]
        memcpy(&bits, &mix, sizeof(bits))
        return (bits ^ bits >> 32) * <uint64_t>0x9E3779B97F4A7C15ULL >> 32

    cdef bint are_twins(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        cdef size_t size = self.centres.means.shape[1] * sizeof(double)
        a, b = self.centres.place_of[self.nodes[a].slot], self.centres.place_of[self.nodes[b].slot]
        return (
            self.centres.lightness[a] == self.centres.lightness[b]
            and self.centres.spread[a] == self.centres.spread[b]
            and memcmp(&self.centres.means[a, 0], &self.centres.means[b, 0], size) == 0
        )

    cdef bint waits(self, const Node* node, Link link) noexcept nogil:
        cdef Py_ssize_t hub = node - self.nodes, serves = self.next_twin[link.other, HUB]
        if self.nodes[link.other].links.count > HUB_DEGREE:  # which a search may pass over
            return False
        if serves != NONE and serves != hub and self.nodes[serves].queue:
            return False
        cdef Py_ssize_t at = self.hash_of(link.other) % node.links.count, last = self.last_twin[at]
        self.last_twin[at] = link.other
        if last == NONE or not self.are_twins(last, link.other):
            return False
        self.next_twin[last, HUB], self.next_twin[last, OTHER] = hub, link.other
        self.next_twin[last, EDGE] = link.edge
        return True

    cdef int hand_on(self, Py_ssize_t merged) except -1 nogil:
        cdef Py_ssize_t hub = self.next_twin[merged, HUB], twin = self.next_twin[merged, OTHER]
        self.next_twin[merged, HUB] = NONE
        if hub == NONE or self.nodes[twin].slot < 0:
            return 0
        return self.enqueue(&self.nodes[hub], Link(twin, self.next_twin[merged, EDGE]))

    cdef int start_queue(self, Node* node) except -1 nogil:
        cdef Py_ssize_t at
        cdef double slope, greatest = 0, total = 0
        for at in range(node.links.capacity):
            if node.links.cells[at].edge:
                slope = self.slope(node, node.links.cells[at])
                greatest, total = max(greatest, slope), total + slope
        slope = min(HEADROOM * greatest, MOST_OVER_MEAN * total / node.links.count)
        self.steepest[node - self.nodes], node.growth = slope, 0
        self.last_twin[:node.links.count] = NONE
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
        cdef Py_ssize_t a = self.node_of[step.a], b = self.node_of[step.b]
        Adjacent.merge(self, step)
        self.hand_on(a)
        self.hand_on(b)
        cdef const Node* node = &self.nodes[self.node_of[step.a]]
        return 0 if node.queue else self.tell_hubs(node)
