"""Clusters that may merge only along the edges of a graph.

Costs are the true ones of another store, cached on the edges. A merge joins two edge lists in time
proportional to their lengths. Of equal costs the lower slot is nearer.
"""

import numpy as np

from covey._core.arrays import index_full, index_zeros

from libc.math cimport INFINITY

from covey._hierarchy.stores.clusters cimport Clusters
from covey._hierarchy.stores.members cimport Members
from covey._hierarchy.updates cimport Step, updated
from covey._core.nearest_list cimport is_nearer

cdef enum:
    NONE = -1


cdef class Connected(Clusters):
    """`graph` has each pair once. Edge e has the halves 2e and 2e + 1, one on the
    list of each end and pointing at the other; a half that points at NONE awaits unlinking.
    """

    cdef Clusters inner
    cdef bint reuses_costs
    cdef Py_ssize_t[::1] target, following, first, half_to
    cdef double[::1] edge_cost, cost_from_b

    def __init__(self, Clusters inner, graph):
        Clusters.__init__(self, inner.update, np.asarray(inner.sizes), inner.team)
        cdef Py_ssize_t half, n_edges = len(graph.columns)
        # Members are costly to measure, so a union's cost is made from its parts' where known.
        self.inner, self.reuses_costs = inner, isinstance(inner, Members)
        self.target = np.column_stack([graph.rows, graph.columns]).reshape(-1)
        self.following = index_zeros(2 * n_edges)
        self.first, self.half_to = index_full(self.n, fill=NONE), index_full(self.n, fill=NONE)
        self.edge_cost, self.cost_from_b = np.empty(n_edges), np.empty(self.n)
        self.grain = 4096
        with nogil:
            for half in range(2 * n_edges):
                self.link(self.target[half ^ 1], half)
                if half & 1:
                    self.edge_cost[half >> 1] = inner.between(
                        self.target[half - 1], self.target[half]
                    )
                if half % 256 == 0:
                    self.team.poll()

    cdef inline void link(self, Py_ssize_t slot, Py_ssize_t half) noexcept nogil:
        self.following[half], self.first[slot] = self.first[slot], half

    cdef int search_one(self, Py_ssize_t slot) except -1 nogil:
        cdef Py_ssize_t other, nearest = NONE, half = self.first[slot]
        cdef double least = INFINITY
        while half != NONE:
            other = self.target[half]
            if other != NONE and is_nearer(self.edge_cost[half >> 1], other, least, nearest):
                least, nearest = self.edge_cost[half >> 1], other
            half = self.following[half]
        self.neighbour[slot], self.cost[slot] = nearest, least
        return 0

    cdef int merge(self, const Step* step) except -1 nogil:
        cdef Py_ssize_t a = step.a, half, other
        cdef Py_ssize_t from_a = self.first[a], from_b = self.first[step.b]
        cdef double to_a, to_b
        self.first[a] = NONE
        self.take_over(step, from_a, False)
        self.take_over(step, from_b, True)
        if not self.reuses_costs:
            self.inner.merge(step)
        half = self.first[a]
        while half != NONE:
            other = self.target[half]
            if self.reuses_costs:
                to_a, to_b = self.edge_cost[half >> 1], self.cost_from_b[other]
                to_a = self.inner.between(a, other) if to_a < 0 else to_a
                to_b = self.inner.between(step.b, other) if to_b < 0 else to_b
                self.edge_cost[half >> 1] = updated(self.update, step, 0, to_a, to_b, 0)
            else:
                self.edge_cost[half >> 1] = self.inner.between(a, other)
            self.half_to[other], half = NONE, self.following[half]
        if self.reuses_costs:
            self.inner.merge(step)
        return Clusters.merge(self, step)

    cdef void take_over(self, const Step* step, Py_ssize_t half, bint is_b) noexcept nogil:
        """Move a list to the union, one edge a neighbour. A side with no edge gets the cost -1."""
        cdef Py_ssize_t other, following
        while half != NONE:
            other, following = self.target[half], self.following[half]
            if other != NONE and other != step.a and other != step.b:
                self.cost_from_b[other] = self.edge_cost[half >> 1] if is_b else -1
                if self.half_to[other] == NONE:
                    self.half_to[other], self.target[half ^ 1] = half, step.a
                    self.link(step.a, half)
                    if is_b:
                        self.edge_cost[half >> 1] = -1
                else:
                    self.target[half ^ 1] = NONE
            half = following
