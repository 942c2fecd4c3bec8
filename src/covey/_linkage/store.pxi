"""ClusterStore: what a merge loop needs from a store of clusters.

A cluster lives in a slot, and a union keeps the slot of `step.a`. A search sets, for each slot,
`neighbor` to a nearest other cluster and `cost` to the cost of merging the two. A store that
cannot tell sets the neighbor to -1 and the cost to a lower bound; inf means that there is none.

Given a `tolerance`, a store raises `Tied` rather than choose between two clusters that are about as
near. The stores for graphs cannot, and are never given one.
"""

import numpy as np

from covey._utils.arrays import index_zeros

from covey._utils.simd cimport chunks_of


cdef class ClusterStore(Job):
    """The heap loop searches up to `batch` slots at once; threads take `grain` at a time."""

    def __init__(self, int update, sizes, ThreadPool pool):
        self.n, self.pool, self.update = len(sizes), pool, update
        self.sizes = sizes.copy()
        self.neighbor, self.cost = index_zeros(self.n), np.zeros(self.n)
        self.batch, self.grain = 1, 16

    def live(self, double limit=np.inf):
        """The slots of the clusters that may yet merge at this cost or less."""
        return np.flatnonzero((np.asarray(self.cost) <= limit) & (np.asarray(self.sizes) > 0))

    cdef int search(self, const Py_ssize_t* slots, Py_ssize_t count) except -1 nogil:
        if count == 1:
            return self.search_one(slots[0])
        self.wanted, self.n_wanted = slots, count
        return self.pool.run(self, chunks_of(count, self.grain))

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t at
        for at in range(chunk * self.grain, min((chunk + 1) * self.grain, self.n_wanted)):
            self.search_one(self.wanted[at])
        return 0

    cdef int search_one(self, Py_ssize_t slot) except -1 nogil:
        """A store defines this, or the whole of `search`."""
        with gil:
            raise NotImplementedError

    cdef int answer_from(
        self, Py_ssize_t slot, const Py_ssize_t* nearest, const double* costs
    ) except -1 nogil:
        """The nearest of a list, which under a tie tolerance has a second entry; -1 is none."""
        self.neighbor[slot], self.cost[slot] = nearest[0], costs[0]
        if self.tolerance is not None and nearest[0] >= 0 and nearest[1] >= 0:
            self.tolerance.require_lead(costs[0], costs[1])
        return 0

    cdef void foresee(self, Py_ssize_t slot) noexcept nogil:
        """A store may start to fetch what this cluster's merge will need."""

    cdef int merge(self, const Step* step) except -1 nogil:
        """Unite two clusters. Subclasses do their part and then call this."""
        self.sizes[step.a], self.sizes[step.b] = step.size_a + step.size_b, 0
        return 0

    cdef double between(self, Py_ssize_t a, Py_ssize_t b) except? -1 nogil:
        """The cost of merging any two clusters, for the stores that others build on."""
        with gil:
            raise NotImplementedError
