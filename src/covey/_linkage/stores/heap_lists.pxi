"""Lists of dense centres for centroid and median linkage, which only the heap loop can merge.

Under that loop a cluster need know only the older ones. So an entry of its list that has changed is
simply passed over, and each union searches the index once.

In many dimensions a large cluster takes in most of its group one by one, and hardly moves.
It keeps a trail instead: a long list from where it once stood, the anchor. By the triangle
inequality, no point has since come nearer by more than the cluster has drifted from there.
"""

import numpy as np

from covey._utils.arrays import index_zeros

from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy

from covey._data.centres cimport DenseCentres
from covey._data.means cimport square_between
from covey._linkage.updates cimport Step, lighter_share
from covey._utils.nearest_list cimport is_nearer
from covey._utils.vectors cimport Vectors

cdef enum:
    BATCH = 16
    TRAIL = 512
    WORTH_AN_ANCHOR = 8  # merges
    MAX_NEWER = 64  # unions that are younger than a trail
    MAX_TRAILS = 16

cdef double ROUNDING = 1e-9


cdef struct Trail:
    Py_ssize_t owner  # -1 if it is free
    Py_ssize_t anchored  # when, as the number of merges until then
    Py_ssize_t n_newer
    double* anchor
    double keys[TRAIL]
    Py_ssize_t others[TRAIL]
    Py_ssize_t newer[MAX_NEWER]


cdef class HeapLists(CentreStore):
    cdef Vectors means
    cdef Py_ssize_t[:, ::1] others, new_others
    cdef double[:, ::1] keys, new_keys
    cdef Py_ssize_t[::1] cursor
    cdef Py_ssize_t[::1] changed, listed  # by slot, as the number of merges until then
    cdef Py_ssize_t n_merges
    cdef double slow  # the share of the way that a union may move, if it is to keep a trail
    cdef Py_ssize_t slow_union  # the last union, if it moved little; else -1
    cdef double[:, ::1] anchors
    cdef Trail trails[MAX_TRAILS]

    def keep_lists(self, others, keys):
        """Those of all the points, from the index."""
        self.means = (<DenseCentres?>self.centres).means
        self.others, self.keys, self.batch = others, keys, BATCH
        self.cursor, self.changed, self.listed = index_zeros(3, self.n)
        self.new_others = index_zeros(BATCH, keys.shape[1])
        self.new_keys = np.empty((BATCH, keys.shape[1]))
        self.anchors = np.empty((MAX_TRAILS, self.means.dims))
        self.slow, self.slow_union = 1.0 / 256, -1
        for at in range(MAX_TRAILS):
            self.trails[at].owner, self.trails[at].anchored = -1, -WORTH_AN_ANCHOR
            self.trails[at].anchor = &self.anchors[at, 0]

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

    cdef Trail* trail_for(self, Py_ssize_t slot) noexcept nogil:
        """Its own, or else the first that is free, or else the oldest."""
        cdef Trail* trail = self.trails
        cdef Py_ssize_t at
        for at in range(MAX_TRAILS):
            if self.trails[at].owner == slot:
                return self.trails + at
            if trail.owner >= 0 and (
                self.trails[at].owner < 0 or self.trails[at].anchored < trail.anchored
            ):
                trail = self.trails + at
        return trail

    cdef bint answer_by_trail(self, Py_ssize_t slot) except -1 nogil:
        cdef Trail* trail = self.trail_for(slot)
        if slot == trail.owner and self.follow(trail):
            return True
        if slot != self.slow_union:
            return False
        if self.n_merges < trail.anchored + WORTH_AN_ANCHOR:
            self.slow *= 0.95
        self.index.nearest(&slot, 1, TRAIL, INFINITY, trail.others, trail.keys)
        trail.owner, trail.anchored, trail.n_newer = slot, self.n_merges, 0
        memcpy(trail.anchor, self.means.read(slot, NULL), self.means.dims * sizeof(double))
        self.answer_from(slot, trail.others, trail.keys)
        return True

    cdef bint follow(self, const Trail* trail) except -1 nogil:
        """Returns whether what it found is sure to be the nearest."""
        cdef Py_ssize_t at, slot = trail.owner
        cdef const double* mean = self.means.read(slot, NULL)
        cdef double drift = sqrt(square_between(mean, trail.anchor, self.means.dims))
        drift = drift * (1 + ROUNDING) + 1e-150
        self.neighbor[slot], self.cost[slot] = -1, INFINITY
        for at in range(trail.n_newer):
            self.try_neighbor(slot, trail.newer[at])
        for at in range(TRAIL):
            if trail.others[at] < 0:
                return True
            if sqrt(trail.keys[at]) * (1 - ROUNDING) - drift > sqrt(self.cost[slot]):
                return True
            if self.changed[trail.others[at]] <= trail.anchored:
                self.try_neighbor(slot, trail.others[at])
        return False

    cdef int try_neighbor(self, Py_ssize_t slot, Py_ssize_t other) except -1 nogil:
        if other == slot or not self.sizes[other]:
            return 0
        cdef double cost = self.between(slot, other)
        if self.margin is not None and other != self.neighbor[slot]:
            self.margin.require_lead(min(cost, self.cost[slot]), max(cost, self.cost[slot]))
        if is_nearer(cost, other, self.cost[slot], self.neighbor[slot]):
            self.neighbor[slot], self.cost[slot] = other, cost
        return 0

    cdef int merge(self, const Step* step) except -1 nogil:
        self.n_merges += 1
        self.changed[step.a] = self.changed[step.b] = self.n_merges
        self.cursor[step.a] = self.others.shape[1]
        self.slow_union = step.a if lighter_share(self.update, step) < self.slow else -1
        cdef Py_ssize_t at, heir = self.slow_union
        for at in range(MAX_TRAILS):
            if self.trails[at].owner == step.a or self.trails[at].owner == step.b:
                self.trails[at].owner, heir = heir, -1
            elif self.trails[at].owner >= 0:
                add_newer(self.trails + at, step.a)
        return CentreStore.merge(self, step)


cdef inline void add_newer(Trail* trail, Py_ssize_t slot) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(trail.n_newer):
        if trail.newer[at] == slot:
            return
    if trail.n_newer == MAX_NEWER:
        trail.owner = -1
    else:
        trail.newer[trail.n_newer] = slot
        trail.n_newer += 1
