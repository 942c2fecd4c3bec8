"""Clusters as a weight, a mean and a spread, for the methods that need no more: linear memory.

With q the squared distance of two means, the cost of a merge is

    ward               q * 2 w w' / (w + w')
    centroid, median   q                      (median takes the midpoint as the new mean)
    average            q + spread + spread'   (of squared distances; spread = mean square radius)
    weighted           the same               (with the midpoint, and halves of the spreads)

All are q / (lightness + lightness') + spread + spread', which a kd-tree can search. This is
the stored data approach of Anderberg (1973); see Müllner (2011), section 6.
"""

import numpy as np

from covey._core.arrays import index_range, index_zeros
from covey._metrics.table import SQUARES
from covey._neighbors.kd.packets import PacketSearch

from libc.math cimport INFINITY, nextafter

from covey._core.team cimport Team
from covey._hierarchy.stores.clusters cimport Clusters
from covey._hierarchy.updates cimport WARD, Step, has_spread, joined_spread, lighter_share
from covey._neighbors.kd.search cimport CHEAPEST, K_CHEAPEST, NEAREST, KdSearch, Query
from covey._neighbors.kd.tree cimport KdTree

cdef double REBUILD_SHARE = 0.6  # of the tree's points that are still alive


cdef class SearchedCentres(Clusters):
    """Centres that live in a kd-tree, which is rebuilt as they thin out. Slots are its first
    places, so that close clusters are close in memory. Nothing above `limit` is looked for.
    """

    cdef double[:, ::1] means
    cdef double[::1] lightness, spread
    cdef Py_ssize_t[::1] place_of
    cdef readonly object order  # the row in each slot
    cdef KdTree tree
    cdef KdSearch finder
    cdef Py_ssize_t[::1] places
    cdef unsigned char[::1] is_wanted
    cdef Py_ssize_t[:, ::1] two_nearest  # by slot, under a margin
    cdef double[:, ::1] two_costs
    cdef Py_ssize_t n_live
    cdef double bound

    def __init__(self, int update, sizes, Team team, means, double limit, spread=None):
        cdef KdTree tree = KdTree(means, team)
        self.order = tree.order
        sizes = sizes.take(tree.order)
        Clusters.__init__(self, update, sizes, team)
        self.place_of = index_range(self.n)
        self.lightness = 0.5 / sizes if update == WARD else np.full(self.n, 0.5)
        self.spread = np.zeros(self.n) if spread is None else spread.take(tree.order)
        self.n_live, self.bound = self.n, nextafter(limit, INFINITY)
        self.places, self.is_wanted = index_zeros(self.n), np.zeros(self.n, np.uint8)
        self.two_nearest, self.two_costs = index_zeros(self.n, 2), np.empty((self.n, 2))
        self.batch = 1 if tree.dims <= 6 else 64
        self.adopt(tree, index_range(self.n))

    cdef adopt(self, KdTree tree, slots):
        tree.set_ids(slots)
        tree.set_weights(self.lightness, self.spread)
        self.tree, self.means = tree, tree.points
        self.finder = PacketSearch(tree, SQUARES)

    cdef int rebuild(self) except -1 with gil:
        alive = np.flatnonzero(np.asarray(self.means)[:, 0] < np.inf)
        tree = KdTree(self.means, self.team, alive)
        slots = np.take(self.tree.ids, tree.order).astype(np.intp)
        self.lightness = np.take(self.lightness, tree.order)
        self.spread = np.take(self.spread, tree.order)
        np.asarray(self.place_of)[slots] = index_range(len(slots))
        self.adopt(tree, slots)
        return 0

    cdef int search(self, const Py_ssize_t* slots, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t at, place
        cdef int kind = CHEAPEST if self.update == WARD or has_spread(self.update) else NEAREST
        if self.n_live < REBUILD_SHARE * self.tree.n and self.tree.n > 64:
            self.rebuild()
        for at in range(count):
            self.cost[slots[at]] = self.bound
            self.places[at] = self.place_of[slots[at]]
        if count > 64:  # in the tree's order, so that a packet's queries are close together
            for at in range(count):
                self.is_wanted[self.places[at]] = True
            at = place = 0
            while at < count:
                self.places[at] = place
                at += self.is_wanted[place]
                self.is_wanted[place] = False
                place += 1
        if self.margin is not None:
            return self.search_for_two(slots, count)
        return self.finder.find(
            Query(kind, NULL, &self.places[0], count, 1, &self.neighbour[0], &self.cost[0], 0)
        )

    cdef int search_for_two(self, const Py_ssize_t* slots, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t* nearest = &self.two_nearest[0, 0]
        cdef double* costs = &self.two_costs[0, 0]
        cdef Py_ssize_t at
        for at in range(count):
            costs[2 * slots[at]] = costs[2 * slots[at] + 1] = self.bound
        self.finder.find(Query(K_CHEAPEST, NULL, &self.places[0], count, 2, nearest, costs, 0))
        for at in range(count):
            self.answer_from(slots[at], nearest + 2 * slots[at], costs + 2 * slots[at])
        return 0

    cdef int merge(self, const Step* step) except -1 nogil:
        """A union takes the place of its heavier part, which moves least."""
        cdef Py_ssize_t k, heavy = self.place_of[step.a], light = self.place_of[step.b]
        cdef double size = step.size_a + step.size_b, gap, square = 0
        cdef double share = lighter_share(self.update, step)
        if step.size_a < step.size_b:
            heavy, light = light, heavy
        for k in range(self.means.shape[1]):
            gap = self.means[light, k] - self.means[heavy, k]
            self.means[heavy, k] += gap * share
            square += gap * gap
        if self.update == WARD:
            self.lightness[heavy] = 0.5 / size
        elif has_spread(self.update):
            self.spread[heavy] = joined_spread(
                share, square, self.spread[heavy], self.spread[light]
            )
        self.place_of[step.a], self.tree.ids[heavy] = heavy, step.a
        self.tree.move(heavy)
        self.tree.remove(light)
        self.n_live -= 1
        return Clusters.merge(self, step)
