"""Clusters under connectivity as a weight, a mean and a spread, costed as in _data/centres.pyx.

Lower bounds let a hub merge in about logarithmic time. The root of a cost is a distance between
centres times a slope, if the root of a spread counts as one more coordinate. So it falls by no more
than the slope times the path of a hub's centre, which is the hub's growth; its rising weight only
raises the cost. Any other cluster that moves is queued afresh. There is no lower bound for another
hub, or for a steeper slope.

No lower bound can tell twins apart, such as the equal specks of an image. So a queue takes the
first, and each hands on to the next when it merges.
"""

import numpy as np

from covey._utils.arrays import index_full

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy

from covey._data.means cimport joined_spread, move_mean, square_between
from covey._linkage.stores.links cimport Link
from covey._linkage.updates cimport (
    MEDIAN, WEIGHTED, Step, has_spread, lighter_share, lightness_after,
)
from covey._utils.simd cimport prefetch
from covey._utils.thread_pool cimport ThreadPool

# A queue allows for its steepest slope and a little more, or for so many times the mean.
cdef double HEADROOM = 1.25, MAX_OVER_MEAN = 8

cdef enum:  # a centre's cells
    LIGHTNESS
    SPREAD
    MEAN

cdef enum:  # those of the twin that a node hands on to: whose queue it is for, and its link
    HUB
    OTHER
    EDGE

cdef enum:
    NONE = -1


cdef class ConnectedCentres(GraphStore):
    """A stamp is the number of merges until the cost was measured."""

    cdef double[:, ::1] centres  # by node
    cdef Py_ssize_t dims
    cdef double[::1] steepest  # by node: the slope that its queue allows for
    cdef Py_ssize_t[:, ::1] next_twin  # by node
    cdef Py_ssize_t[::1] last_twin  # by hash, while a queue is made

    def __init__(self, int update, sizes, ThreadPool pool, table, graph, double ceiling=INFINITY):
        GraphStore.__init__(self, update, sizes, pool, graph, ceiling)
        np.asarray(self.edge_cells)[:, 1] = -1
        self.keeps_queues = update != MEDIAN and update != WEIGHTED  # whose hubs move halfway
        self.dims, self.steepest = table.means.dims, np.zeros(self.n)
        self.centres = centres = np.zeros((self.n, MEAN + self.dims))
        centres[:, LIGHTNESS], centres[:, MEAN:] = table.lightness, table.first_means()
        self.next_twin = index_full(self.n, EDGE + 1, fill=NONE)
        self.last_twin = index_full(self.n, fill=NONE)

    cdef inline double* centre(self, const Node* node) noexcept nogil:
        return &self.centres[node - self.nodes, 0]

    cdef void foresee_costs(self, const Link* links, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t at
        for at in range(count):
            prefetch(&self.nodes[links[at].other].born)
            prefetch(&self.centres[links[at].other, 0])

    cdef double cost_of(self, const Node* node, Link link) except? -1 nogil:
        cdef const double* a = self.centre(node)
        cdef const double* b = &self.centres[link.other, 0]
        if not is_current(self, node, link):
            self.edges[link.edge] = Edge(
                square_between(a + MEAN, b + MEAN, self.dims) / (a[LIGHTNESS] + b[LIGHTNESS])
                + (a[SPREAD] + b[SPREAD]),
                self.n_merges,
            )
        return self.edges[link.edge].value

    cdef int begin_merge(self, const Step* step, Node* larger, Node* smaller) except -1 nogil:
        cdef double* own = self.centre(larger)
        cdef const double* heavy = &self.centres[self.node_of[step.a], 0]
        cdef const double* light = &self.centres[self.node_of[step.b], 0]
        cdef double square = square_between(heavy + MEAN, light + MEAN, self.dims)
        cdef double share = lighter_share(self.update, step), radius = sqrt(own[SPREAD])
        if step.size_a < step.size_b:
            heavy, light = light, heavy
        move_mean(own + MEAN, heavy + MEAN, light + MEAN, share, self.dims)
        own[LIGHTNESS] = lightness_after(self.update, step)
        if has_spread(self.update):
            own[SPREAD] = joined_spread(share, square, heavy[SPREAD], light[SPREAD])
        if larger.queue:
            larger.growth += self.steepest[larger - self.nodes] * (
                (share if own == heavy else 1 - share) * sqrt(square)
                + fabs(sqrt(own[SPREAD]) - radius)
            )
        return 0

    cdef int merge(self, const Step* step) except -1 nogil:
        cdef Py_ssize_t a = self.node_of[step.a], b = self.node_of[step.b]
        GraphStore.merge(self, step)
        if not self.n_queues:
            return 0
        self.hand_on(a)
        self.hand_on(b)
        cdef const Node* node = &self.nodes[self.node_of[step.a]]
        return 0 if node.queue else self.tell_hubs(node)

    # The lower bounds.

    cdef inline double slope(self, const Node* node, Link link) noexcept nogil:
        return 1 / sqrt(self.centre(node)[LIGHTNESS] + self.centres[link.other, LIGHTNESS])

    cdef double bound_of(self, const Node* node, Link link) except? -1 nogil:
        cdef double cost = self.cost_of(node, link), steepest = self.steepest[node - self.nodes]
        if cost < INFINITY and (self.nodes[link.other].queue or self.slope(node, link) > steepest):
            return -INFINITY
        return cost

    cdef double aged(self, double lower_bound, double then, double now) noexcept nogil:
        if lower_bound <= 0:
            return lower_bound
        cdef double root = max(sqrt(lower_bound) - (now - then), 0)
        return root * root

    cdef int start_queue(self, Node* node) except -1 nogil:
        cdef Py_ssize_t at
        cdef double slope, greatest = 0, total = 0
        for at in range(node.links.capacity):
            if node.links.cells[at].edge:
                slope = self.slope(node, node.links.cells[at])
                greatest, total = max(greatest, slope), total + slope
        slope = min(HEADROOM * greatest, MAX_OVER_MEAN * total / node.links.count)
        self.steepest[node - self.nodes], node.growth = slope, 0
        self.last_twin[:node.links.count] = NONE
        GraphStore.start_queue(self, node)
        return self.tell_hubs(node)

    cdef int tell_hubs(self, const Node* node) except -1 nogil:
        cdef Py_ssize_t at
        cdef Link link
        for at in range(node.links.capacity):
            link = node.links.cells[at]
            if link.edge:
                self.enqueue(&self.nodes[link.other], reverse_of(self, node, link))
        return 0

    # The twins.

    cdef uint64_t hash_of(self, Py_ssize_t other) noexcept nogil:
        cdef Py_ssize_t k
        cdef double mix = 0
        cdef uint64_t bits
        for k in range(MEAN + self.dims):
            mix = 0.618 * mix + self.centres[other, k]
        memcpy(&bits, &mix, sizeof(bits))
        return (bits ^ bits >> 32) * <uint64_t>0x9E3779B97F4A7C15ULL >> 32

    cdef bint waits(self, const Node* node, Link link) noexcept nogil:
        cdef Py_ssize_t hub = node - self.nodes, serves = self.next_twin[link.other, HUB]
        cdef size_t size = (MEAN + self.dims) * sizeof(double)
        if self.nodes[link.other].links.count > HUB_DEGREE:  # which a search may pass over
            return False
        if serves != NONE and serves != hub and self.nodes[serves].queue:
            return False
        cdef Py_ssize_t at = self.hash_of(link.other) % node.links.count, last = self.last_twin[at]
        self.last_twin[at] = link.other
        if last == NONE or memcmp(&self.centres[last, 0], &self.centres[link.other, 0], size):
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
