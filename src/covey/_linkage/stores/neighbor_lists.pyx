"""Reducible linkage from a neighbor list of each cluster's nearest.

A cluster has a bound, and any cluster with no part on its list is at least that far away. Keys on
the list are lower bounds, measured exactly only when they come first. These methods are monotonic
in the parts' costs, so the update formula turns two lists and their bounds into those of the
union. A cluster whose list runs out cannot name its nearest, and waits for a new list. No property
of the metric is used, not even the triangle inequality.
"""

import numpy as np

from covey._utils.arrays import index_full, index_range, index_zeros

from libc.math cimport INFINITY, frexp, ldexp

from covey._linkage.merging cimport ClusterStore
from covey._linkage.updates cimport AVERAGE, WARD, Step, updated
from covey._utils.nearest_list cimport offer

BYTES_PER_ENTRY = 17

cdef double TIE = 1 + 1e-14  # a tie must survive the rounding of a mean


cdef inline Step in_shares(Step step) noexcept nogil:
    """With sizes that add up to under 1, so that no mean overflows, or rounds any differently."""
    cdef int exponent
    frexp(step.size_a + step.size_b, &exponent)
    step.size_a, step.size_b = ldexp(step.size_a, -exponent), ldexp(step.size_b, -exponent)
    return step


cdef class NeighborListStore(ClusterStore):
    """Lists for the clusters of another store, which measures them. None merges above `limit`."""

    cdef ClusterStore inner
    cdef double min_size, limit
    # A row for each cluster that could merge when they were last cleared.
    cdef Py_ssize_t[:, ::1] others
    cdef double[:, ::1] keys
    cdef unsigned char[:, ::1] is_exact
    cdef bint is_clear
    # By slot.
    cdef double[::1] bound
    cdef Py_ssize_t[::1] list_of, length, parent
    cdef Py_ssize_t[::1] changed, checked  # as the number of merges until then
    cdef Py_ssize_t n_merges
    # While two lists are joined: each candidate's keys from either side, by candidate.
    cdef Py_ssize_t[::1] candidates, row_of
    cdef double[:, ::1] side_keys
    cdef unsigned char[:, ::1] side_exact

    def __init__(self, ClusterStore inner, double limit):
        ClusterStore.__init__(self, inner.update, np.asarray(inner.sizes), inner.pool)
        self.inner, self.min_size, self.limit, self.grain = inner, np.min(inner.sizes), limit, 64
        self.list_of, self.length, self.changed, self.checked = index_zeros(4, self.n)
        self.parent, self.row_of = index_range(self.n), index_full(self.n, fill=-1)
        self.bound, self.is_clear = np.empty(self.n), True

    def within_limit(self):
        return self.live(self.limit)

    def waiting(self):
        """Those that may yet merge but whose lists have run out, the nearest to merging first."""
        slots = self.within_limit()
        slots = slots[np.asarray(self.neighbor)[slots] < 0]
        return slots[np.argsort(np.asarray(self.cost)[slots], kind="stable")]

    def clear(self):
        """Free all the lists. The next may have any length, and are for all that may yet merge."""
        self.others, self.keys, self.is_exact, self.is_clear = None, None, None, True

    def refill(self, slots, others, keys):
        """Give these clusters their k nearest and the costs of those, nearest first."""
        count, k = others.shape
        has_all = self.is_clear and k >= count - 1
        np.asarray(self.bound)[slots] = np.inf if has_all else keys[:, k - 1]
        np.asarray(self.length)[slots] = np.count_nonzero(others >= 0, axis=1)
        np.asarray(self.checked)[slots] = self.n_merges
        if self.is_clear:
            self.others, self.keys, self.is_exact = others, keys, np.ones((count, k), np.uint8)
            np.asarray(self.list_of)[slots], self.is_clear = index_range(count), False
            self.candidates, self.side_keys = index_zeros(2 * k), np.empty((2 * k, 2))
            self.side_exact = np.empty((2 * k, 2), np.uint8)
        else:
            rows = np.asarray(self.list_of)[slots]
            np.asarray(self.others)[rows], np.asarray(self.keys)[rows] = others, keys
            np.asarray(self.is_exact)[rows] = True

    cdef inline void drop(self, Py_ssize_t slot, Py_ssize_t at) noexcept nogil:
        cdef Py_ssize_t own = self.list_of[slot], last = self.length[slot] - 1
        self.others[own, at], self.keys[own, at] = self.others[own, last], self.keys[own, last]
        self.is_exact[own, at] = self.is_exact[own, last]
        self.length[slot] = last

    cdef void check(self, Py_ssize_t slot) noexcept nogil:
        """Point each entry at the cluster that it is now a part of."""
        cdef Py_ssize_t at, other, own = self.list_of[slot]
        for at in reversed(range(self.length[slot])):
            other = self.others[own, at]
            while self.parent[other] != other:  # read-only, as threads share the forest
                other = self.parent[other]
            self.others[own, at] = other
            self.is_exact[own, at] &= self.changed[other] <= self.checked[slot]
            if other == slot:
                self.drop(slot, at)
        self.checked[slot] = self.n_merges

    cdef int search_one(self, Py_ssize_t slot) except -1 nogil:
        self.find_nearest(slot)
        return 0 if self.tolerance is None else self.require_lead(slot)

    cdef int require_lead(self, Py_ssize_t slot) except -1 nogil:
        """Near the bound a runner-up may be unlisted. The cluster then waits for a new list, at a
        cost so low that no other takes it for its partner."""
        cdef double cost = self.cost[slot], bound = self.bound[slot]
        cdef double doubtful = cost + self.tolerance.around(cost)
        cdef Py_ssize_t at, own = self.list_of[slot]
        for at in range(self.length[slot]):
            if self.keys[own, at] <= doubtful and self.others[own, at] != self.neighbor[slot]:
                self.tolerance.require_lead(cost, self.inner.between(slot, self.others[own, at]))
        if bound <= doubtful:
            self.neighbor[slot], self.cost[slot] = -1, cost - 2 * self.tolerance.around(cost)
        return 0

    cdef inline int find_nearest(self, Py_ssize_t slot) except -1 nogil:
        cdef Py_ssize_t at, best, other, own = self.list_of[slot]
        cdef const double* keys = &self.keys[own, 0]
        cdef double cost
        self.check(slot)
        while self.length[slot]:
            best = 0
            for at in range(1, self.length[slot]):
                if keys[at] < keys[best] or (keys[at] == keys[best] and self.is_exact[own, at]):
                    best = at
            other = self.others[own, best]
            if self.is_exact[own, best]:
                self.neighbor[slot], self.cost[slot] = other, keys[best]
                return 0
            cost = self.inner.between(slot, other)
            for at in reversed(range(self.length[slot])):
                if self.others[own, at] == other:
                    self.drop(slot, at)
            if cost <= self.bound[slot] * TIE:
                at = self.length[slot]
                self.others[own, at], self.keys[own, at] = other, cost
                self.is_exact[own, at] = True
                self.length[slot] += 1
        self.neighbor[slot], self.cost[slot] = -1, self.bound[slot]
        return 0

    cdef Py_ssize_t collect(self, const Step* step, int side, Py_ssize_t count) noexcept nogil:
        """Enter one side's keys among the candidates, and return how many those now are."""
        cdef Py_ssize_t at, other, row, slot = step.b if side else step.a, own = self.list_of[slot]
        self.check(slot)
        for at in range(self.length[slot]):
            other = self.others[own, at]
            if other == step.a or other == step.b:
                continue
            if self.row_of[other] < 0:
                self.row_of[other], self.candidates[count] = count, other
                self.side_keys[count, 0] = self.bound[step.a]
                self.side_keys[count, 1] = self.bound[step.b]
                self.side_exact[count, 0] = self.side_exact[count, 1] = False
                count += 1
            row = self.row_of[other]
            if self.keys[own, at] <= self.side_keys[row, side]:
                self.side_keys[row, side] = self.keys[own, at]
                self.side_exact[row, side] = self.is_exact[own, at]
        return count

    cdef double joined_bound(self, const Step* step) noexcept nogil:
        """Ward's update runs one way as the third cluster grows, so its least is at an end."""
        cdef double of_a = self.bound[step.a], of_b = self.bound[step.b]
        cdef double bound = updated(self.update, step, 0, of_a, of_b, self.min_size)
        return min(bound, of_a + of_b - step.cost) if self.update == WARD else bound

    cdef int merge(self, const Step* step) except -1 nogil:
        cdef Py_ssize_t count = self.collect(step, 1, self.collect(step, 0, 0))
        cdef Py_ssize_t row, at, a = step.a, k = min(count, self.keys.shape[1]), length = 0
        cdef Py_ssize_t own = self.list_of[a]
        cdef double* keys = &self.keys[own, 0]
        cdef Py_ssize_t* rows = &self.others[own, 0]
        cdef Step scaled = in_shares(step[0]) if self.update == AVERAGE else step[0]
        cdef double key, bound = self.joined_bound(&scaled)
        for at in range(k):
            keys[at], rows[at] = INFINITY, count
        for row in range(count):
            key = updated(
                self.update, &scaled, 0, self.side_keys[row, 0], self.side_keys[row, 1],
                self.sizes[self.candidates[row]],
            )
            offer(keys, rows, k, key, row)
            self.row_of[self.candidates[row]] = -1
        self.bound[a] = min(bound, keys[0]) if count > k else bound
        for at in range(k):
            if keys[at] <= bound * TIE:
                row = rows[at]
                self.is_exact[own, length] = self.side_exact[row, 0] & self.side_exact[row, 1]
                keys[length], rows[length] = keys[at], self.candidates[row]
                length += 1
        self.n_merges += 1
        self.length[a], self.parent[step.b] = length, a
        self.changed[a] = self.checked[a] = self.n_merges
        self.inner.merge(step)
        return ClusterStore.merge(self, step)


include "members.pxi"
