"""Lists of dense centres for centroid and median linkage, which only the heap loop can merge.

Under that loop a cluster need know only the older ones. So an entry of its list that has changed is
simply passed over, and each union searches the index once.

In many dimensions one large cluster takes in most points one by one, and hardly moves as it does.
It keeps a trail instead: a long list from where it once stood, the anchor. By the triangle
inequality, no point has since come nearer by more than the cluster has drifted from there.
"""

import numpy as np

from covey._core.arrays import index_zeros

from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy

from covey._core.nearest_list cimport is_nearer
from covey._core.vectors cimport Vectors
from covey._hierarchy.stores.centres cimport CentreStore
from covey._hierarchy.updates cimport Step, lighter_share
from covey._spaces.centres cimport DenseCentres

cdef enum:
    BATCH = 16
    TRAIL = 512
    WORTH_A_TRAIL = 8  # merges
    MOST_NEWER = 64  # unions that are younger than the trail

cdef double ROUNDING = 1e-9


cdef class HeapLists(CentreStore):
    cdef Vectors means
    cdef Py_ssize_t[:, ::1] others, new_others
    cdef double[:, ::1] keys, new_keys
    cdef Py_ssize_t[::1] cursor
    cdef Py_ssize_t[::1] changed, listed  # by slot, as the number of merges until then
    cdef Py_ssize_t n_merges
    cdef double slow  # the share of the way that a union may move, if it is to keep a trail
    cdef Py_ssize_t slow_union  # the last union, if it moved little; else -1
    cdef Py_ssize_t owner, anchored, n_newer  # of the trail; its time is that of `changed`
    cdef double[::1] anchor
    cdef double trail_keys[TRAIL]
    cdef Py_ssize_t trail[TRAIL]
    cdef Py_ssize_t newer[MOST_NEWER]

    def keep_lists(self, others, keys):
        """Those of all the points, from the index."""
        self.means = (<DenseCentres?>self.centres).means
        self.others, self.keys, self.batch = others, keys, BATCH
        self.cursor, self.changed, self.listed = index_zeros(3, self.n)
        self.new_others = index_zeros(BATCH, keys.shape[1])
        self.new_keys = np.empty((BATCH, keys.shape[1]))
        self.anchor, self.owner, self.slow_union = np.empty(self.means.dims), -1, -1
        self.slow, self.anchored = 1.0 / 256, -WORTH_A_TRAIL

    cdef int search(self, const Py_ssize_t* slots, Py_ssize_t count) except -1 nogil:
        """More than a batch come only at first, when their lists are whole."""
        cdef Py_ssize_t lacking[BATCH]
        cdef Py_ssize_t at, slot, n_lacking = 0, k = self.others.shape[1]
        for at in range(count):
            if not (self.answer(slots[at]) or self.answer_by_trail(slots[at])):
                lacking[n_lacking] = slots[at]
                n_lacking += 1
        if n_lacking:
            self.index.nearest(
                lacking, n_lacking, k, INFINITY, &self.new_others[0, 0], &self.new_keys[0, 0]
            )
        for at in range(n_lacking):
            slot = lacking[at]
            memcpy(&self.others[slot, 0], &self.new_others[at, 0], k * sizeof(Py_ssize_t))
            memcpy(&self.keys[slot, 0], &self.new_keys[at, 0], k * sizeof(double))
            self.cursor[slot], self.listed[slot] = 0, self.n_merges
            self.answer(slot)
        return 0

    cdef bint answer(self, Py_ssize_t slot) except -1 nogil:
        """From the list, if that has not run out. Under a margin its last is only a rival."""
        cdef Py_ssize_t at, other
        for at in range(self.cursor[slot], self.others.shape[1] - (self.margin is not None)):
            other = self.others[slot, at]
            if other < 0 or self.changed[other] <= self.listed[slot]:
                self.answer_from(slot, &self.others[slot, at], &self.keys[slot, at])
                self.cursor[slot] = at
                return True
        return False

    cdef bint answer_by_trail(self, Py_ssize_t slot) except -1 nogil:
        if slot == self.owner and self.follow_trail():
            return True
        if slot != self.slow_union:
            return False
        if self.n_merges < self.anchored + WORTH_A_TRAIL:
            self.slow *= 0.95
        self.index.nearest(&slot, 1, TRAIL, INFINITY, self.trail, self.trail_keys)
        self.owner, self.anchored, self.n_newer = slot, self.n_merges, 0
        memcpy(&self.anchor[0], self.means.read(slot, NULL), self.means.dims * sizeof(double))
        self.answer_from(slot, self.trail, self.trail_keys)
        return True

    cdef bint follow_trail(self) except -1 nogil:
        """Returns whether what it found is sure to be the nearest."""
        cdef const double* mean = self.means.read(self.owner, NULL)
        cdef Py_ssize_t k, at
        cdef double drift = 0
        for k in range(self.means.dims):
            drift += (mean[k] - self.anchor[k]) * (mean[k] - self.anchor[k])
        drift = sqrt(drift) * (1 + ROUNDING) + 1e-150
        self.neighbour[self.owner], self.cost[self.owner] = -1, INFINITY
        for at in range(self.n_newer):
            self.try_neighbour(self.newer[at])
        for at in range(TRAIL):
            if self.trail[at] < 0:
                return True
            if sqrt(self.trail_keys[at]) * (1 - ROUNDING) - drift > sqrt(self.cost[self.owner]):
                return True
            if self.changed[self.trail[at]] <= self.anchored:
                self.try_neighbour(self.trail[at])
        return False

    cdef int try_neighbour(self, Py_ssize_t other) except -1 nogil:
        cdef Py_ssize_t slot = self.owner
        if other == slot or not self.sizes[other]:
            return 0
        cdef double cost = self.between(slot, other)
        if self.margin is not None and other != self.neighbour[slot]:
            self.margin.require_lead(min(cost, self.cost[slot]), max(cost, self.cost[slot]))
        if is_nearer(cost, other, self.cost[slot], self.neighbour[slot]):
            self.neighbour[slot], self.cost[slot] = other, cost
        return 0

    cdef int merge(self, const Step* step) except -1 nogil:
        self.n_merges += 1
        self.changed[step.a] = self.changed[step.b] = self.n_merges
        self.cursor[step.a] = self.others.shape[1]
        self.slow_union = step.a if lighter_share(self.update, step) < self.slow else -1
        if self.owner == step.a or self.owner == step.b:
            self.owner = self.slow_union
        elif self.n_newer < MOST_NEWER:
            self.newer[self.n_newer] = step.a
            self.n_newer += 1
        else:
            self.owner = -1
        return CentreStore.merge(self, step)
