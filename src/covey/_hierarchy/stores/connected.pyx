"""Clusters under connectivity, whose costs are those of another store, cached on the edges.

A stamp is the number of merges until the cost was asked for.
"""

import numpy as np

from libc.math cimport INFINITY

from covey._hierarchy.stores.adjacent cimport Adjacent, Edge, Node, is_current
from covey._hierarchy.stores.links cimport Link
from covey._hierarchy.updates cimport Step


cdef class Connected(Adjacent):
    """On any store that has `between`. A merge may change a cost at will, so every search scans."""

    def __init__(self, Clusters inner, graph, double ceiling=INFINITY):
        Adjacent.__init__(self, inner.update, np.asarray(inner.sizes), inner.team, graph, ceiling)
        self.inner, self.keeps_queues = inner, False
        np.asarray(self.edge_cells)[:, 1] = -1

    cdef int search_one(self, Py_ssize_t slot) except -1 nogil:
        if not self.n_merges and slot % 256 == 0:
            self.team.poll()
        return Adjacent.search_one(self, slot)

    cdef double cost_of(self, const Node* node, Link link) except? -1 nogil:
        if not is_current(self, node, link):
            self.edges[link.edge] = Edge(
                self.inner.between(node.slot, self.nodes[link.other].slot), self.n_merges
            )
        return self.edges[link.edge].value

    cdef int begin_merge(self, const Step* step, Node* host, Node* guest) except -1 nogil:
        return self.inner.merge(step)

    cdef void join(self, Edge* kept, const Edge* folded, const Node* other) noexcept nogil:
        pass
