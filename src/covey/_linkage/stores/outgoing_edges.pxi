"""The least distance from any cluster to a point outside it, with nothing measured.

That is the shortest edge of a minimum spanning tree that leaves the cluster, and any tree with the
same single linkage will do. Each cluster keeps its edges in a skew heap (Sleator and Tarjan, 1986).
"""

import numpy as np

from covey._utils.arrays import index_full, index_range

from covey._utils.union_find cimport find_root

cdef enum:
    NO_EDGE = -1


cdef class OutgoingEdges:
    """`merges` are those of single linkage up to the height `beyond`.

    Edge e has the halves 2e and 2e + 1, each in the heap of one end and leading to the other.
    """

    cdef Py_ssize_t[::1] ends, top, parent
    cdef Py_ssize_t[:, ::1] below
    cdef const double[::1] lengths
    cdef double beyond

    def __init__(self, Py_ssize_t n, merges, double beyond):
        cdef Py_ssize_t half, slot
        self.ends = np.column_stack([merges.first, merges.second]).reshape(-1)
        self.lengths, self.beyond = merges.heights, beyond
        self.top, self.parent = index_full(n, fill=NO_EDGE), index_range(n)
        self.below = index_full(self.ends.shape[0], 2, fill=NO_EDGE)
        for half in range(self.ends.shape[0]):
            slot = self.ends[half ^ 1]
            self.top[slot] = self._meld(self.top[slot], half)

    cdef double least(self, Py_ssize_t slot) noexcept nogil:
        cdef Py_ssize_t half = self.top[slot]
        while half != NO_EDGE and find_root(&self.parent[0], self.ends[half]) == slot:
            self.top[slot] = half = self._meld(self.below[half, 0], self.below[half, 1])
        return self.beyond if half == NO_EDGE else min(self.lengths[half >> 1], self.beyond)

    cdef void merge(self, Py_ssize_t kept, Py_ssize_t absorbed) noexcept nogil:
        self.parent[absorbed], self.top[kept] = kept, self._meld(self.top[kept], self.top[absorbed])

    cdef Py_ssize_t _meld(self, Py_ssize_t one, Py_ssize_t other) noexcept nogil:
        """Down the two right paths, which become the left one."""
        cdef Py_ssize_t root, right
        cdef Py_ssize_t* place = &root
        while one != NO_EDGE and other != NO_EDGE:
            if self.lengths[other >> 1] < self.lengths[one >> 1]:
                one, other = other, one
            right = self.below[one, 1]
            self.below[one, 1] = self.below[one, 0]
            place[0] = one
            place, one = &self.below[one, 0], right
        place[0] = other if one == NO_EDGE else one
        return root
