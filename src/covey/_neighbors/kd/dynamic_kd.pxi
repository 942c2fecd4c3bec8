"""A kd-tree of centres, which is rebuilt as they thin out."""

import numpy as np

from covey._core.arrays import index_range, index_zeros
from covey._core.vectors import widened
from covey._metrics.table import SQUARES
from covey._spaces.space import is_bulky

from covey._core.team cimport Team
from covey._neighbors.dynamic cimport DynamicSearch
from covey._spaces.centres cimport DenseCentres, Union

cdef double REBUILD_SHARE = 0.6  # of the tree's points that are still alive


cdef class DynamicKdSearch(DynamicSearch):
    """The slots become the tree's first places, so that close clusters are close in memory."""

    cdef DenseCentres centres
    cdef KdTree tree
    cdef KdSearch search
    cdef object search_of
    cdef Py_ssize_t n_live
    cdef Py_ssize_t[::1] place_of  # by slot
    cdef Py_ssize_t[::1] places, turns  # of the queries; `turns` has one more than each number

    def __init__(self, DenseCentres centres, Team team, search_of):
        cdef KdTree tree = KdTree(widened(centres.means), team)
        means = None if is_bulky(centres.means.shape) else np.array(tree.points)
        centres.reorder(tree.order, means)
        self.centres, self.n_live, self.batch = centres, tree.n, 1 if tree.dims <= 6 else 64
        self.place_of, (self.places, self.turns) = index_range(tree.n), index_zeros(2, tree.n)
        self.search_of = search_of
        self.adopt(tree, index_range(tree.n))

    cdef adopt(self, KdTree tree, slots):
        tree.set_ids(slots)
        spread = self.centres.spread.take(slots) if self.centres.has_spread else np.zeros(tree.n)
        tree.set_weights(self.centres.lightness.take(slots), spread)
        self.tree, self.search = tree, self.search_of(tree, SQUARES)

    cdef int rebuild(self) except -1 with gil:
        alive = np.flatnonzero(np.asarray(self.tree.points)[:, 0] < np.inf)
        tree = KdTree(self.tree.points, self.tree.team, alive)
        slots = np.take(self.tree.ids, tree.order).astype(np.intp)
        np.asarray(self.place_of)[slots] = index_range(len(slots))
        self.adopt(tree, slots)
        return 0

    cdef int nearest(
        self, const Py_ssize_t* slots, Py_ssize_t count, Py_ssize_t k, double bound,
        Py_ssize_t* neighbours, double* costs,
    ) except -1 nogil:
        cdef Py_ssize_t at, place
        cdef bint is_weighted = self.centres.has_lightness or self.centres.has_spread
        cdef int kind = K_CHEAPEST if k > 1 else CHEAPEST if is_weighted else NEAREST
        if self.n_live < REBUILD_SHARE * self.tree.n and self.tree.n > 64:
            self.rebuild()
        for at in range(count * k):
            costs[at] = bound
        for at in range(count):
            place = self.places[at] = self.place_of[slots[at]]
            self.turns[place] = at + 1
        if count > 64:  # in the tree's order, so that a packet's queries are close together
            at = place = 0
            while at < count:
                self.places[at] = place
                at += self.turns[place] > 0
                place += 1
        self.search.find(
            Query(kind, NULL, &self.places[0], count, k, neighbours, costs, 0, &self.turns[0])
        )
        for at in range(count):
            self.turns[self.places[at]] = 0
        return 0

    cdef int update(self, const Union* step) except -1 nogil:
        """A union takes the place of its heavier part, which moves least."""
        cdef Py_ssize_t k, place = self.place_of[step.heavy]
        cdef double* point = &self.tree.points[place, 0]
        cdef const double* mean = self.centres.means.read(step.kept, point)
        for k in range(self.tree.dims):
            point[k] = mean[k]
        self.tree.lightness[place] = step.lightness
        if self.centres.has_spread:
            self.tree.spread[place] = self.centres.spread_of[step.kept]
        self.tree.remove(self.place_of[step.light])
        self.place_of[step.kept], self.tree.ids[place] = place, step.kept
        self.tree.move(place)
        self.n_live -= 1
        return 0
