"""Boruvka's minimum spanning tree over a kd-tree, which is single linkage.

In a round every component finds its shortest edge out, so there are at most log2 n rounds. A point
keeps its nearest foreign point until that joins its component, and from then on keeps the cost as a
lower bound; only points whose bound is below their component's best edge search again. Points are
named by their place in the tree, and components by their root (merge_list.link_nearest).
"""

import numpy as np

from covey._core.arrays import identity, indices
from covey._hierarchy.merge_list import link_nearest, trace_slots

from libc.math cimport INFINITY, nextafter

from covey._proximity.kd_search cimport NEAREST, KdSearch, Query
from covey._proximity.kd_tree cimport KdTree

# A search looks this much beyond the best edge, so that its answer lasts for some rounds.
cdef double FORESIGHT = 6
# A larger component with no known edge sends one point ahead, to bound the others' searches.
cdef Py_ssize_t LARGE = 128


cdef class Boruvka:
    cdef KdSearch finder
    cdef KdTree tree
    cdef double bound
    cdef readonly Py_ssize_t n_components
    cdef Py_ssize_t[::1] component, neighbour, places  # by point
    cdef double[::1] cost
    cdef Py_ssize_t[::1] roots, best_neighbour, counts  # by component
    cdef double[::1] best

    def __init__(self, KdSearch finder, double limit):
        self.finder, self.tree, self.bound = finder, finder.tree, nextafter(limit, INFINITY)
        n = self.n_components = self.tree.n
        self.tree.set_ids(identity(n))
        self.tree.tags = np.arange(n, dtype=np.float64)
        self.component, self.roots, self.counts = identity(n), identity(n), indices(n, fill=1)
        self.neighbour, self.cost, self.places = indices(n, fill=-1), np.zeros(n), indices(n)
        self.best, self.best_neighbour = np.full(n, self.bound), indices(n, fill=-1)

    cdef inline void consider(self, Py_ssize_t place) noexcept nogil:
        cdef Py_ssize_t own = self.component[place]
        if self.neighbour[place] >= 0 and self.cost[place] < self.best[own]:
            self.best[own] = self.cost[place]
            self.best_neighbour[own] = self.component[self.neighbour[place]]

    cdef int search(self, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t at, place
        for at in range(count):
            place = self.places[at]
            self.cost[place] = min(FORESIGHT * self.best[self.component[place]], self.bound)
        self.finder.find(
            Query(NEAREST, NULL, &self.places[0], count, 1, &self.neighbour[0], &self.cost[0], 0)
        )
        for at in range(count):
            self.consider(self.places[at])
        return 0

    cdef inline bint is_open(self, Py_ssize_t place) noexcept nogil:
        return self.cost[place] < self.best[self.component[place]]

    cdef int send_scouts(self) except -1:
        lost = (np.asarray(self.counts) > LARGE) & (np.asarray(self.best_neighbour) < 0)
        if not lost.any():
            return 0
        cdef const unsigned char[::1] is_lost = lost
        scouts = indices(self.n_components, fill=-1)
        cdef Py_ssize_t[::1] scout = scouts
        cdef Py_ssize_t place, own, count
        for place in range(self.tree.n):
            own = self.component[place]
            if is_lost[own] and self.is_open(place):
                if scout[own] < 0 or self.cost[place] < self.cost[scout[own]]:
                    scout[own] = place
        scouts = np.sort(scouts[scouts >= 0])
        count = len(scouts)
        np.asarray(self.places)[:count] = scouts
        with nogil:
            return self.search(count)

    def open_places(self):
        """Start a round, and return the points that must search in it."""
        cdef Py_ssize_t place, count = 0
        self.send_scouts()
        with nogil:
            for place in range(self.tree.n):
                self.places[count] = place
                count += self.is_open(place)
        return np.asarray(self.places)[:count]

    def finish_round(self, Py_ssize_t n_open):
        """Returns the round's merges, between roots."""
        with nogil:
            self.search(n_open)
        kept, absorbed, costs = link_nearest(self.best_neighbour, self.best, INFINITY)
        last = trace_slots(self.n_components, kept, absorbed)[0]
        roots, survives = np.asarray(self.roots), last == identity(self.n_components)
        self.roots = roots.compress(survives)
        self.n_components = self.roots.shape[0]
        self.renumber((np.cumsum(survives) - 1).take(last))
        return roots.take(kept), roots.take(absorbed), costs

    cdef renumber(self, const Py_ssize_t[::1] successor):
        cdef Py_ssize_t place, other, own, count = self.n_components
        self.counts = np.bincount(successor, self.counts).astype(np.intp)
        self.best, self.best_neighbour = np.full(count, self.bound), indices(count, fill=-1)
        with nogil:
            for place in range(self.tree.n):
                own = self.component[place] = successor[self.component[place]]
                self.tree.tags[place] = own
            self.tree.summarise_tags()
            for place in range(self.tree.n):
                other = self.neighbour[place]
                if other >= 0 and self.component[other] == self.component[place]:
                    self.neighbour[place] = -1
                self.consider(place)
