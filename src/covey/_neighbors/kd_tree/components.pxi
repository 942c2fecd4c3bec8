"""Each component's nearest foreign point in a kd-tree, round after round of Boruvka's algorithm.

The pruning by components is that of March, Ram and Gray (2010). A point keeps its nearest foreign
point until that joins its component, and from then on keeps the cost as a lower bound; only the
open points, whose bound is below their component's best edge, search again. Points are named by
their place in the tree.

Costs are the formula's terms; or with core distances, mutual reachabilities.
"""

import numpy as np

from covey._utils.arrays import index_full, index_range, index_zeros

from libc.math cimport INFINITY, nextafter

# A search looks this much beyond the best edge, so that its answer lasts for some rounds.
cdef double FORESIGHT = 6
# A larger component with no known edge sends one point ahead, to bound the others' searches.
cdef Py_ssize_t LARGE = 128


cdef class ForeignSearch:
    cdef KdSearch finder
    cdef KdTree tree
    cdef double bound
    cdef Py_ssize_t n_open  # the first of `places`
    cdef Py_ssize_t[::1] component, neighbor, places  # by point
    cdef double[::1] cost, cores
    cdef Py_ssize_t[::1] best_neighbor, counts  # by component
    cdef double[::1] best

    def __init__(self, KdSearch finder, double limit, cores=None, nearest=None):
        """With `cores` come each point's `nearest`, if that is as near as its core distance."""
        self.finder, self.tree, self.bound = finder, finder.tree, nextafter(limit, INFINITY)
        n = self.tree.n
        self.tree.set_ids(index_range(n))
        self.tree.tags = np.arange(n, dtype=np.float64)
        self.component, self.counts = index_range(n), index_full(n, fill=1)
        self.neighbor, self.cost, self.places = index_full(n, fill=-1), np.zeros(n), index_zeros(n)
        self.best, self.best_neighbor = np.full(n, self.bound), index_full(n, fill=-1)
        self.cores = cores
        if cores is not None:
            self.neighbor, self.cost, finder.floors = nearest, cores.copy(), &self.cores[0]
            for place in range(n):
                self.consider(place)
        self.start_round()

    cdef inline void consider(self, Py_ssize_t place) noexcept nogil:
        cdef Py_ssize_t own = self.component[place]
        if self.neighbor[place] >= 0 and self.cost[place] < self.best[own]:
            self.best[own] = self.cost[place]
            self.best_neighbor[own] = self.component[self.neighbor[place]]

    cdef int search(self, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t at, place
        for at in range(count):
            place = self.places[at]
            self.cost[place] = min(FORESIGHT * self.best[self.component[place]], self.bound)
        cdef Query query = Query(
            NEAREST, NULL, &self.places[0], count, 1, &self.neighbor[0], &self.cost[0], 0, NULL
        )
        self.finder.find(query)
        for at in range(count):
            place = self.places[at]
            if self.finder.floors:
                self.cost[place] = max(self.cost[place], self.cores[place])
            self.consider(place)
        return 0

    cdef inline bint is_open(self, Py_ssize_t place) noexcept nogil:
        return self.cost[place] < self.best[self.component[place]]

    cdef int send_scouts(self) except -1:
        lost = (np.asarray(self.counts) > LARGE) & (np.asarray(self.best_neighbor) < 0)
        if not lost.any():
            return 0
        cdef const unsigned char[::1] is_lost = lost
        scouts = index_full(len(lost), fill=-1)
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

    cdef int start_round(self) except -1:
        cdef Py_ssize_t place, count = 0
        self.send_scouts()
        with nogil:
            for place in range(self.tree.n):
                self.places[count] = place
                count += self.is_open(place)
        self.n_open = count
        return 0

    @property
    def open_places(self):
        return np.asarray(self.places)[:self.n_open]

    def nearest(self):
        """For each component, the nearest other and the cost of the edge to it."""
        with nogil:
            self.search(self.n_open)
        return np.asarray(self.best_neighbor), np.asarray(self.best)

    def join(self, const Py_ssize_t[::1] successor):
        self.counts = np.bincount(successor, self.counts).astype(np.intp)
        cdef Py_ssize_t place, other, own, count = self.counts.shape[0]
        self.best, self.best_neighbor = np.full(count, self.bound), index_full(count, fill=-1)
        with nogil:
            for place in range(self.tree.n):
                own = self.component[place] = successor[self.component[place]]
                self.tree.tags[place] = own
            self.tree.summarise_tags()
            for place in range(self.tree.n):
                other = self.neighbor[place]
                if other >= 0 and self.component[other] == self.component[place]:
                    self.neighbor[place] = -1
                self.consider(place)
        self.start_round()
