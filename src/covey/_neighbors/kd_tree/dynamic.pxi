"""A kd-tree of centres, which is rebuilt as they thin out."""

import numpy as np

from covey._distance.metrics.table import SQUARES
from covey._utils.arrays import index_range, index_zeros

from covey._data.centres cimport DenseCentres, Union
from covey._neighbors.dynamic cimport DynamicSearch
from covey._utils.simd cimport prefetch
from covey._utils.thread_pool cimport ThreadPool

cdef double REBUILD_SHARE = 0.6  # of the tree's points that are still alive


cdef class DynamicKdSearch(DynamicSearch):
    """The means live in the tree. The slots become its first places, so that close clusters are
    close in memory."""

    cdef DenseCentres centres
    cdef KdTree tree
    cdef KdSearch search
    cdef object search_of
    cdef Py_ssize_t n_live
    cdef double rows_per_cell  # which spares a division
    cdef Py_ssize_t[::1] places, turns  # of the queries; `turns` has one more than each number

    def __init__(self, DenseCentres centres, ThreadPool pool, search_of):
        cdef KdTree tree = KdTree(centres.first_means(), pool)
        centres.reorder(tree.order)
        self.centres, self.n_live, self.batch = centres, tree.n, 1 if tree.dims <= 6 else 64
        self.places, self.turns = index_zeros(2, tree.n)
        self.search_of, self.rows_per_cell = search_of, 1.0 / tree.dims
        self.adopt(tree, index_range(tree.n))

    cdef adopt(self, KdTree tree, slots):
        tree.set_ids(slots)
        self.centres.means.lodge(slots, tree.points)
        spread = self.centres.spread.take(slots) if self.centres.has_spread else np.zeros(tree.n)
        tree.set_weights(self.centres.lightness.take(slots), spread)
        self.tree, self.search = tree, self.search_of(tree, SQUARES)

    cdef inline Py_ssize_t place_of(self, Py_ssize_t slot) noexcept nogil:
        cdef Py_ssize_t cell = self.centres.means.read(slot, NULL) - &self.tree.points[0, 0]
        return <Py_ssize_t>((cell + 0.5) * self.rows_per_cell)

    cdef int rebuild(self) except -1 with gil:
        alive = np.flatnonzero(np.asarray(self.tree.points)[:, 0] < np.inf)
        tree = KdTree(self.tree.points, self.tree.pool, alive)
        slots = np.take(self.tree.ids, tree.order).astype(np.intp)
        self.adopt(tree, slots)
        return 0

    cdef int nearest(
        self, const Py_ssize_t* slots, Py_ssize_t count, Py_ssize_t k, double bound,
        Py_ssize_t* neighbors, double* costs,
    ) except -1 nogil:
        cdef Py_ssize_t at, place
        cdef bint is_weighted = self.centres.has_lightness or self.centres.has_spread
        cdef int kind = K_CHEAPEST if k > 1 else CHEAPEST if is_weighted else NEAREST
        if self.n_live < REBUILD_SHARE * self.tree.n and self.tree.n > 64:
            self.rebuild()
        for at in range(count * k):
            costs[at] = bound
        for at in range(count):
            place = self.places[at] = self.place_of(slots[at])
            self.turns[place] = at + 1
        if count > 64:  # in the tree's order, so that a packet's queries are close together
            at = place = 0
            while at < count:
                self.places[at] = place
                at += self.turns[place] > 0
                place += 1
        self.search.find(
            Query(kind, NULL, &self.places[0], count, k, neighbors, costs, 0, &self.turns[0])
        )
        for at in range(count):
            self.turns[self.places[at]] = 0
        return 0

    cdef void foresee(self, Py_ssize_t slot) noexcept nogil:
        cdef Py_ssize_t place = self.place_of(slot)
        prefetch(&self.tree.points[place, 0])
        prefetch(&self.tree.leaf_of[place])
        prefetch(&self.tree.ids[place])
        prefetch(&self.tree.lightness[place])
        prefetch(&self.tree.spread[place])

    cdef int update(self, const Union* step) except -1 nogil:
        """A union takes the place of its heavier part, which moves least."""
        cdef Py_ssize_t place = self.place_of(step.kept)
        self.tree.lightness[place] = step.lightness
        if self.centres.has_spread:
            self.tree.spread[place] = self.centres.spread_of[step.kept]
        self.tree.remove(self.place_of(step.absorbed))
        self.tree.ids[place] = step.kept
        self.tree.move(place)
        self.n_live -= 1
        return 0
