"""Edges: the pairs that a threaded search finds, when their number is not known beforehand."""

import numpy as np

from covey._utils.arrays import index_zeros
from covey._utils.graph import Graph

from libc.stdlib cimport free
from libc.string cimport memset

from covey._utils.scratch cimport allocate, resize
from covey._utils.thread_pool cimport counter_add


cdef class Edges:
    """Each worker fills a bag of its own, so the order within a row is arbitrary."""

    def __cinit__(self, Py_ssize_t n_workers, budget):
        self.bags = <Bag*>allocate(n_workers, sizeof(Bag))
        memset(self.bags, 0, n_workers * sizeof(Bag))
        self.n_bags, self.budget = n_workers, budget

    def __dealloc__(self):
        for worker in range(self.n_bags):
            free(self.bags[worker].edges)
        free(self.bags)

    cdef int add(
        self, Py_ssize_t worker, Py_ssize_t row, Py_ssize_t column, double distance
    ) except -1 nogil:
        cdef Bag* bag = &self.bags[worker]
        cdef Py_ssize_t more = bag.capacity // 4 + 64
        if bag.size == bag.capacity:
            self._reserve(more)
            bag.edges = <Edge*>resize(bag.edges, bag.capacity + more, sizeof(Edge))
            bag.capacity += more
        bag.edges[bag.size] = Edge(row, column, distance)
        bag.size += 1
        return 0

    cdef int _reserve(self, Py_ssize_t more) except -1 with gil:
        count = counter_add(&self.reserved, more) + more
        self.budget.require(
            count * (sizeof(Edge) + 16), f"a list of over {count - more} pairs", "lower the radius"
        )
        return 0

    def graph(self, Py_ssize_t n_rows, Py_ssize_t n_columns):
        cdef Py_ssize_t worker, at, row
        cdef Edge edge
        counts = index_zeros(n_rows + 2)
        cdef Py_ssize_t[::1] cursor = counts
        for worker in range(self.n_bags):
            for at in range(self.bags[worker].size):
                cursor[self.bags[worker].edges[at].row + 2] += 1
        np.cumsum(counts, out=counts)
        result = counts[:n_rows + 1], index_zeros(cursor[n_rows + 1]), np.empty(cursor[n_rows + 1])
        cdef Py_ssize_t[::1] columns = result[1]
        cdef double[::1] distances = result[2]
        with nogil:
            for worker in range(self.n_bags):
                for at in range(self.bags[worker].size):
                    edge = self.bags[worker].edges[at]
                    row = edge.row + 1
                    columns[cursor[row]], distances[cursor[row]] = edge.column, edge.distance
                    cursor[row] += 1
        return Graph(*result, n_columns)
