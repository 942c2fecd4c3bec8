"""DynamicSearch: an index of centres as the merge loops call it, without the GIL."""

import numpy as np

from covey._data.centres cimport CentreTable

cdef extern from "Python.h" nogil:
    void* PyTuple_GET_ITEM(void* items, Py_ssize_t at)


cdef class DynamicSearch:
    """This one calls any `NeighborIndex`. The heap loop searches up to `batch` slots at once."""

    def __init__(self, index):
        self.index, self.batch = index, 16

    cdef int nearest(
        self, const Py_ssize_t* slots, Py_ssize_t count, Py_ssize_t k, double bound,
        Py_ssize_t* neighbors, double* costs,
    ) except -1 nogil:
        """The k cheapest for each of the slots, in their order. It may give (-1, bound) in place of
        any that cost as much as that."""
        with gil:
            lists = self.index.nearest(k, np.array(<Py_ssize_t[:count]><Py_ssize_t*>slots))
            np.asarray(<Py_ssize_t[:count, :k]>neighbors)[:] = lists[0]
            np.asarray(<double[:count, :k]>costs)[:] = lists[1]
        return 0

    cdef void foresee(self, Py_ssize_t slot) noexcept nogil:
        """It may start to fetch what this centre's merge will need."""

    cdef int update(self, const Union* step) except -1 nogil:
        """After the table of centres has made the union."""
        with gil:
            self.index.update(step.kept, step.absorbed)
        return 0


cdef class Group:
    cdef DynamicSearch search
    cdef CentreTable centres  # whose means are read from the whole table
    cdef const Py_ssize_t[::1] members

    def __init__(self, search, centres, members):
        self.search, self.centres, self.members = search, centres, members


cdef class GroupedSearch(DynamicSearch):
    """A search for each group of centres, whose answer stands if it costs less than the query's
    `clearance`. A union lies between its parts, so it has the lesser of theirs, until two groups
    meet."""

    cdef DynamicSearch whole
    cdef CentreTable centres
    cdef tuple groups
    cdef const Py_ssize_t[::1] labels, numbers
    cdef double[::1] clearance
    cdef bint have_met

    def __init__(self, whole, centres, parts, members, labels, numbers, clearance):
        self.whole, self.centres, self.batch = whole, centres, (<DynamicSearch>whole).batch
        self.groups = tuple([Group(*part, rows) for part, rows in zip(parts, members)])
        self.labels, self.numbers, self.clearance = labels, numbers, clearance

    cdef inline void* group_of(self, Py_ssize_t slot) noexcept nogil:
        return PyTuple_GET_ITEM(<void*>self.groups, self.labels[slot])

    cdef int nearest(
        self, const Py_ssize_t* slots, Py_ssize_t count, Py_ssize_t k, double bound,
        Py_ssize_t* neighbors, double* costs,
    ) except -1 nogil:
        cdef Py_ssize_t at, entry, slot
        cdef void* group
        if self.have_met:
            return self.whole.nearest(slots, count, k, bound, neighbors, costs)
        for at in range(count):
            slot, group = slots[at], self.group_of(slots[at])
            (<Group>group).search.nearest(&self.numbers[slot], 1, k, bound, neighbors, costs)
            if costs[k - 1] < self.clearance[slot]:
                for entry in range(k):
                    if neighbors[entry] >= 0:
                        neighbors[entry] = (<Group>group).members[neighbors[entry]]
            else:
                self.whole.nearest(&slot, 1, k, bound, neighbors, costs)
            neighbors, costs = neighbors + k, costs + k
        return 0

    cdef int update(self, const Union* step) except -1 nogil:
        cdef void* group = self.group_of(step.kept)
        cdef Union own = step[0]
        self.whole.update(step)
        if self.have_met:
            return 0
        if self.labels[step.heavy] != self.labels[step.light]:
            self.have_met = True
            self.clearance[:] = 0
            return 0
        self.clearance[step.kept] = min(self.clearance[step.heavy], self.clearance[step.light])
        own.kept, own.absorbed = self.numbers[step.kept], self.numbers[step.absorbed]
        own.heavy, own.light = self.numbers[step.heavy], self.numbers[step.light]
        (<Group>group).centres.spread_of[own.kept] = self.centres.spread_of[step.kept]
        (<Group>group).centres.record(&own)
        return (<Group>group).search.update(&own)
