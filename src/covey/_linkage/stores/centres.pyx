"""Clusters as their centres, dense or sparse, which any index searches."""

import numpy as np

from libc.math cimport INFINITY, nextafter

from covey._data.centres cimport CentreTable, Union
from covey._linkage.merging cimport ClusterStore
from covey._linkage.updates cimport Step, lighter_share, lightness_after
from covey._neighbors.dynamic cimport DynamicSearch
from covey._utils.thread_pool cimport ThreadPool

cdef enum:
    ANSWERS_PER_POLL = 1 << 14


cdef class CentreStore(ClusterStore):
    """Nothing above `limit` is looked for. With no index, it only measures and merges."""

    cdef CentreTable centres
    cdef public DynamicSearch index
    cdef double bound
    cdef Py_ssize_t[::1] found
    cdef double[::1] found_costs

    def __init__(
        self, int update, sizes, ThreadPool pool, CentreTable centres, DynamicSearch index=None,
        double limit=INFINITY,
    ):
        ClusterStore.__init__(self, update, sizes, pool)
        self.centres, self.index, self.bound = centres, index, nextafter(limit, INFINITY)
        self.found, self.found_costs = np.empty(2 * self.n, np.intp), np.empty(2 * self.n)
        self.batch = 1 if index is None else index.batch

    cdef int search(self, const Py_ssize_t* slots, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t at, k = 1 if self.tolerance is None else 2
        self.index.nearest(slots, count, k, self.bound, &self.found[0], &self.found_costs[0])
        for at in range(count):
            self.answer_from(slots[at], &self.found[k * at], &self.found_costs[k * at])
            if (at + 1) % ANSWERS_PER_POLL == 0:
                self.pool.poll()
        return 0

    cdef double between(self, Py_ssize_t a, Py_ssize_t b) except? -1 nogil:
        return self.centres.value(a, b)

    cdef void foresee(self, Py_ssize_t slot) noexcept nogil:
        self.index.foresee(slot)

    cdef int merge(self, const Step* step) except -1 nogil:
        cdef Union joint
        joint.kept, joint.absorbed = step.a, step.b
        joint.heavy = step.b if step.size_a < step.size_b else step.a
        joint.light, joint.share = step.a + step.b - joint.heavy, lighter_share(self.update, step)
        joint.lightness = lightness_after(self.update, step)
        self.centres.unite(&joint)
        if self.index is not None:
            self.index.update(&joint)
        return ClusterStore.merge(self, step)


cdef class EstimatedCentres(CentreStore):
    """For an index that only estimates costs. It keeps each merge's true one, by absorbed slot."""

    cdef double[::1] true_costs

    def __init__(self, int update, sizes, ThreadPool pool, CentreTable centres):
        CentreStore.__init__(self, update, sizes, pool, centres)
        self.true_costs = np.empty(self.n)

    def costs_of(self, absorbed):
        return np.asarray(self.true_costs)[absorbed]

    def sizes_of(self, slots):
        return np.asarray(self.sizes)[slots]

    cdef void foresee(self, Py_ssize_t slot) noexcept nogil:
        cdef Py_ssize_t other = self.neighbor[slot]
        if other > slot and self.neighbor[other] == slot:
            self.index.foresee(slot)
            self.index.foresee(other)

    cdef int merge(self, const Step* step) except -1 nogil:
        self.true_costs[step.b] = self.centres.value(step.a, step.b)
        return CentreStore.merge(self, step)


include "heap_lists.pxi"
