"""Lists of dense centres for centroid and median linkage, which only the heap loop can merge.

Under that loop a cluster need know only the older ones. So an entry of its list that has changed is
simply passed over, and each union searches the index once.

In many dimensions a large cluster takes in most of its group one by one, and hardly moves.
It keeps a long list instead, from where it once stood, the anchor. By the triangle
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
    LONG_LIST = 512
    WORTH_A_LONG_LIST = 8  # merges
    MAX_NEWER = 64  # unions that are younger than a long list
    MAX_LONG_LISTS = 16

cdef double ROUNDING = 1e-9


cdef struct LongList:
    Py_ssize_t owner  # -1 if it is free
    Py_ssize_t anchored  # when, as the number of merges until then
    Py_ssize_t n_newer
    double* anchor
    double keys[LONG_LIST]
    Py_ssize_t others[LONG_LIST]
    Py_ssize_t newer[MAX_NEWER]


cdef class HeapLists(CentreStore):
    cdef Vectors means
    cdef Py_ssize_t[:, ::1] others, new_others
    cdef double[:, ::1] keys, new_keys
    cdef Py_ssize_t[::1] cursor
    cdef Py_ssize_t[::1] changed, listed  # by slot, as the number of merges until then
    cdef Py_ssize_t n_merges
    cdef double slow  # the share of the way that a union may move, if it is to keep a long list
    cdef Py_ssize_t slow_union  # the last union, if it moved little; else -1
    cdef double[:, ::1] anchors
    cdef LongList long_lists[MAX_LONG_LISTS]

    def keep_lists(self, others, keys):
        """Those of all the points, from the index."""
        self.means = (<DenseCentres?>self.centres).means
        self.others, self.keys, self.batch = others, keys, BATCH
        self.cursor, self.changed, self.listed = index_zeros(3, self.n)
        self.new_others = index_zeros(BATCH, keys.shape[1])
        self.new_keys = np.empty((BATCH, keys.shape[1]))
        self.anchors = np.empty((MAX_LONG_LISTS, self.means.dims))
        self.slow, self.slow_union = 1.0 / 256, -1
        for at in range(MAX_LONG_LISTS):
            self.long_lists[at].owner, self.long_lists[at].anchored = -1, -WORTH_A_LONG_LIST
            self.long_lists[at].anchor = &self.anchors[at, 0]

    cdef int search(self, const Py_ssize_t* slots, Py_ssize_t count) except -1 nogil:
        """More than a batch come only at first, when their lists are whole."""
        cdef Py_ssize_t lacking[BATCH]
        cdef Py_ssize_t at, slot, n_lacking = 0, k = self.others.shape[1]
        for at in range(count):
            if not (self.answer(slots[at]) or self.answer_by_long_list(slots[at])):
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
        """From the list, if that has not run out. Under a tolerance its last is a runner-up."""
        cdef Py_ssize_t at, other
        for at in range(self.cursor[slot], self.others.shape[1] - (self.tolerance is not None)):
            other = self.others[slot, at]
            if other < 0 or self.changed[other] <= self.listed[slot]:
                self.answer_from(slot, &self.others[slot, at], &self.keys[slot, at])
                self.cursor[slot] = at
                return True
        return False

    cdef LongList* long_list_for(self, Py_ssize_t slot) noexcept nogil:
        """Its own, or else the first that is free, or else the oldest."""
        cdef LongList* long_list = self.long_lists
        cdef Py_ssize_t at
        for at in range(MAX_LONG_LISTS):
            if self.long_lists[at].owner == slot:
                return self.long_lists + at
            if long_list.owner >= 0 and (
                self.long_lists[at].owner < 0 or self.long_lists[at].anchored < long_list.anchored
            ):
                long_list = self.long_lists + at
        return long_list

    cdef bint answer_by_long_list(self, Py_ssize_t slot) except -1 nogil:
        cdef LongList* long_list = self.long_list_for(slot)
        if slot == long_list.owner and self.follow(long_list):
            return True
        if slot != self.slow_union:
            return False
        if self.n_merges < long_list.anchored + WORTH_A_LONG_LIST:
            self.slow *= 0.95
        self.index.nearest(&slot, 1, LONG_LIST, INFINITY, long_list.others, long_list.keys)
        long_list.owner, long_list.anchored, long_list.n_newer = slot, self.n_merges, 0
        memcpy(long_list.anchor, self.means.read(slot, NULL), self.means.dims * sizeof(double))
        self.answer_from(slot, long_list.others, long_list.keys)
        return True

    cdef bint follow(self, const LongList* long_list) except -1 nogil:
        """Returns whether what it found is sure to be the nearest."""
        cdef Py_ssize_t at, slot = long_list.owner
        cdef const double* mean = self.means.read(slot, NULL)
        cdef double drift = sqrt(square_between(mean, long_list.anchor, self.means.dims))
        drift = drift * (1 + ROUNDING) + 1e-150
        self.neighbor[slot], self.cost[slot] = -1, INFINITY
        for at in range(long_list.n_newer):
            self.try_neighbor(slot, long_list.newer[at])
        for at in range(LONG_LIST):
            if long_list.others[at] < 0:
                return True
            if sqrt(long_list.keys[at]) * (1 - ROUNDING) - drift > sqrt(self.cost[slot]):
                return True
            if self.changed[long_list.others[at]] <= long_list.anchored:
                self.try_neighbor(slot, long_list.others[at])
        return False

    cdef int try_neighbor(self, Py_ssize_t slot, Py_ssize_t other) except -1 nogil:
        if other == slot or not self.sizes[other]:
            return 0
        cdef double cost = self.between(slot, other)
        if self.tolerance is not None and other != self.neighbor[slot]:
            self.tolerance.require_lead(min(cost, self.cost[slot]), max(cost, self.cost[slot]))
        if is_nearer(cost, other, self.cost[slot], self.neighbor[slot]):
            self.neighbor[slot], self.cost[slot] = other, cost
        return 0

    cdef int merge(self, const Step* step) except -1 nogil:
        self.n_merges += 1
        self.changed[step.a] = self.changed[step.b] = self.n_merges
        self.cursor[step.a] = self.others.shape[1]
        self.slow_union = step.a if lighter_share(self.update, step) < self.slow else -1
        cdef Py_ssize_t at, heir = self.slow_union
        for at in range(MAX_LONG_LISTS):
            if self.long_lists[at].owner == step.a or self.long_lists[at].owner == step.b:
                self.long_lists[at].owner, heir = heir, -1
            elif self.long_lists[at].owner >= 0:
                add_newer(self.long_lists + at, step.a)
        return CentreStore.merge(self, step)


cdef inline void add_newer(LongList* long_list, Py_ssize_t slot) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(long_list.n_newer):
        if long_list.newer[at] == slot:
            return
    if long_list.n_newer == MAX_NEWER:
        long_list.owner = -1
    else:
        long_list.newer[long_list.n_newer] = slot
        long_list.n_newer += 1
