"""Clusters under connectivity, whose costs are read from another store, such as a matrix's.

A merge may change a cost at will, so every search is a scan.
"""

import numpy as np

from libc.math cimport INFINITY

from covey._linkage.merging cimport ClusterStore
from covey._linkage.stores.links cimport Link
from covey._linkage.updates cimport Step


cdef class ConnectedStore(GraphStore):
    """A stamp is the number of merges until the cost was read."""

    cdef ClusterStore inner

    def __init__(self, ClusterStore inner, graph, double ceiling=INFINITY):
        GraphStore.__init__(self, inner.update, np.asarray(inner.sizes), inner.pool, graph, ceiling)
        self.inner, self.keeps_queues = inner, False
        np.asarray(self.edge_cells)[:, 1] = -1

    cdef double cost_of(self, const Node* node, Link link) except? -1 nogil:
        if not is_current(self, node, link):
            self.edges[link.edge] = Edge(
                self.inner.between(node.slot, self.nodes[link.other].slot), self.n_merges
            )
        return self.edges[link.edge].value

    cdef int begin_merge(self, const Step* step, Node* larger, Node* smaller) except -1 nogil:
        return self.inner.merge(step)
