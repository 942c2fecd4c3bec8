"""The two merge loops. Each runs over any store of clusters (store.pxi).

Every live cluster has a cost and a neighbor from its last search. The answer is fresh while
neither has changed since; otherwise the cost is still a lower bound on the cluster's pairs with
older clusters, and each new cluster is searched for its own. So the least cost, if fresh, belongs
to a closest pair: that is the heap loop, the generic algorithm of Müllner (2011, section 3.1),
which suits every method. Under a reducible method (Bruynooghe, 1978) the bound covers newer
clusters too, so reciprocal nearest neighbors may merge in any order (Murtagh, 1983): that is the
loop in rounds. Of equal costs, the lower slot goes first.
"""

import numpy as np

from covey._utils.arrays import index_full, index_range, index_zeros

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY

from covey._linkage.updates cimport Step
from covey._utils.tournament cimport Entry, Tournament, play_all, set_key

include "tolerance.pxi"
include "store.pxi"

cdef extern from "Python.h":
    const Py_ssize_t PY_SSIZE_T_MAX

cdef enum:
    # Rounds stop when one costs more than this many searches a merge, as on hubs and long chains.
    SEARCHES_PER_MERGE = 32
    VISITS_PER_SEARCH = 8
    MERGES_PER_REPORT = 256
    HEAP_MERGES_PER_REPORT = 8
    VISITS_PER_POLL = 1 << 14
    AHEAD = 24  # the clusters that are on their way from memory
    CACHED_CLUSTERS = 1 << 16  # so few need no fetching


cdef class Merger:
    """Merges while the cost is at most `limit`. With a tolerance, a tie raises `Tied`, unless it is
    between two merges that are both made."""

    cdef ClusterStore clusters
    cdef double limit
    cdef Py_ssize_t count, n_live, n_visits
    cdef Py_ssize_t[::1] live, wanted, kept, absorbed
    cdef Py_ssize_t[::1] changed, searched  # by slot, as the number of merges until then
    cdef double[::1] costs
    cdef readonly bint blocked

    def __init__(self, ClusterStore clusters, double limit, TieTolerance tolerance=None):
        n, clusters.tolerance = clusters.n, tolerance
        self.clusters, self.limit = clusters, min(limit, DBL_MAX)
        self.live, self.n_live, self.wanted = index_range(n), n, index_zeros(n)
        self.kept, self.absorbed, self.costs = index_zeros(n), index_zeros(n), np.empty(n)
        self.changed, self.searched = index_zeros(n), index_full(n, fill=-1)
        clusters.pool.stage("merging", n - 1)

    def merges(self):
        """The slot kept, the slot absorbed and the cost of each merge, in the order made."""
        arrays = np.asarray(self.kept), np.asarray(self.absorbed), np.asarray(self.costs)
        return tuple([array[:self.count] for array in arrays])

    def reopen(self, slots):
        """The store has learnt more about these clusters, so they are to be searched again."""
        np.asarray(self.searched)[slots], self.blocked = -1, False

    cdef inline bint is_fresh(self, Py_ssize_t slot) noexcept nogil:
        cdef Py_ssize_t other = self.clusters.neighbor[slot], when = self.searched[slot]
        return self.changed[slot] <= when and (other < 0 or self.changed[other] <= when)

    cdef inline int visit(self) except -1 nogil:
        """Millions of clusters may go by with no search or merge, which would poll."""
        self.n_visits += 1
        return 0 if self.n_visits % VISITS_PER_POLL else self.clusters.pool.poll()

    cdef int search(self, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t at
        self.clusters.search(&self.wanted[0], count)
        for at in range(count):
            self.searched[self.wanted[at]] = self.count
        return 0

    cdef Py_ssize_t refresh(self) except -1 nogil:
        """Drop the dead from the live list, search the stale, and return how many those were."""
        cdef Py_ssize_t at, slot, n_live = 0, n_stale = 0
        for at in range(self.n_live):
            self.visit()
            slot = self.live[at]
            if self.changed[slot] != PY_SSIZE_T_MAX and self.clusters.cost[slot] <= self.limit:
                self.live[n_live] = self.wanted[n_stale] = slot
                n_live += 1
                n_stale += not self.is_fresh(slot)
        self.n_live = n_live
        if n_stale:
            self.search(n_stale)
        return n_stale

    cdef Py_ssize_t merge(self, Py_ssize_t slot) except -1 nogil:
        """Merge a cluster with its neighbor, into the lower slot, which is returned."""
        cdef Py_ssize_t other = self.clusters.neighbor[slot]
        cdef Py_ssize_t a = min(slot, other), b = max(slot, other)
        cdef Step step  # by its fields, as the copy of a whole one would stall
        step.a, step.b, step.cost = a, b, self.clusters.cost[slot]
        step.size_a, step.size_b = self.clusters.sizes[a], self.clusters.sizes[b]
        self.clusters.cost[a] = step.cost
        self.clusters.merge(&step)
        self.kept[self.count], self.absorbed[self.count], self.costs[self.count] = a, b, step.cost
        self.count += 1
        self.changed[a], self.changed[b] = self.count, PY_SSIZE_T_MAX
        return a

    def run_rounds(self):
        """For reducible methods. Stops when rounds no longer pay; the heap loop does the rest."""
        cdef Py_ssize_t at, slot, other, before, effort
        cdef double* cost = &self.clusters.cost[0]
        with nogil:
            while self.n_live > 1:
                before = self.count
                effort = self.refresh() + self.n_live // VISITS_PER_SEARCH
                for at in range(self.n_live):
                    self.visit()
                    if at + AHEAD < self.n_live > CACHED_CLUSTERS:
                        self.clusters.foresee(self.live[at + AHEAD])
                    slot = self.live[at]
                    other = self.clusters.neighbor[slot]
                    if other >= 0 and cost[slot] <= min(cost[other], self.limit):
                        if self.is_fresh(slot):
                            self.merge(slot)
                            if self.count % MERGES_PER_REPORT == 0:
                                self.clusters.pool.report(self.count)
                self.clusters.pool.report(self.count)
                if (self.count - before) * SEARCHES_PER_MERGE <= effort:
                    break

    def run_heap(self, bint passes_over=False):
        """Ends with `blocked` set if the store could not name the closest pair.

        Under a reducible method it may pass over those clusters, and any that wait for them.
        """
        cdef Py_ssize_t at, slot, n = self.clusters.n, width = 1 << int(n).bit_length()
        cdef unsigned char[::1] entries = np.empty(2 * width * sizeof(Entry), np.uint8)
        cdef Py_ssize_t[::1] front = index_zeros(self.clusters.batch)
        cdef Tournament heap = Tournament(<Entry*>&entries[0], width)
        with nogil:
            self.refresh()
            for slot in range(width):  # both halves, as new pages are slow and this loop polls
                self.visit()
                heap.entries[slot] = heap.entries[width + slot] = Entry(INFINITY, slot)
            for at in range(self.n_live):
                heap.entries[width + self.live[at]].key = self.clusters.cost[self.live[at]]
            play_all(heap)
            while self.count < n - 1 and heap.entries[1].key <= self.limit:
                self.visit()
                slot = heap.entries[1].item
                if not self.is_fresh(slot):
                    self.search_front(heap, &front[0])
                elif passes_over and self.waits(slot):
                    set_key(heap, slot, INFINITY)
                elif self.clusters.neighbor[slot] < 0:
                    self.blocked = True
                    break
                else:
                    set_key(heap, max(slot, self.clusters.neighbor[slot]), INFINITY)
                    if self.clusters.tolerance is not None:
                        self.require_lead(heap, slot)
                    self.wanted[0] = slot = self.merge(slot)
                    self.search(1)
                    set_key(heap, slot, self.clusters.cost[slot])
                    if self.count % HEAP_MERGES_PER_REPORT == 0:
                        self.clusters.pool.report(self.count)
            self.clusters.pool.report(self.count)

    cdef inline bint waits(self, Py_ssize_t slot) noexcept nogil:
        cdef Py_ssize_t other = self.clusters.neighbor[slot]
        return other < 0 or self.clusters.cost[other] < self.clusters.cost[slot]

    cdef int require_lead(self, Tournament heap, Py_ssize_t slot) except -1 nogil:
        """Over the pairs of the other clusters' searches, which an inversion could undo."""
        cdef Py_ssize_t other = self.clusters.neighbor[slot]
        set_key(heap, min(slot, other), INFINITY)
        cdef double runner_up = heap.entries[1].key
        if self.is_fresh(other) and self.clusters.neighbor[other] != slot:
            runner_up = min(runner_up, self.clusters.cost[other])
        return self.clusters.tolerance.require_lead(self.clusters.cost[slot], runner_up)

    cdef int search_front(self, Tournament heap, Py_ssize_t* front) except -1 nogil:
        """Search the top of the heap, and with it whatever is stale among the next in line."""
        cdef Py_ssize_t at, n_stale = 0, size = 0
        while size < self.clusters.batch and heap.entries[1].key <= self.limit:
            front[size] = self.wanted[n_stale] = heap.entries[1].item
            n_stale += not self.is_fresh(front[size])
            size += 1
            if size < self.clusters.batch:
                set_key(heap, front[size - 1], INFINITY)
        self.search(n_stale)
        for at in range(size):
            set_key(heap, front[at], self.clusters.cost[front[at]])
        return 0


include "merge_list.pxi"
