"""The queries that a kd-tree answers. packets.pyx does the work, for each instruction set.

Costs are the formula's term before its finish. Of equal costs the lower id is nearer, so answers
depend neither on the shape of the tree nor on which queries are asked together.
"""

import numpy as np

from covey._utils.arrays import aligned_empty, index_zeros

from covey._distance.metrics.terms cimport read_formula
from covey._utils.simd cimport chunks_of

cdef enum:
    WIDEST_PACKET = 32


cdef class KdSearch(Job):
    def __init__(self, KdTree tree, formula, ThreadPool pool=None):
        """A tree that was kept from another call needs this call's pool."""
        self.tree, self.pool = tree, tree.pool if pool is None else pool
        self.formula, self.given_formula = read_formula(formula, tree.dims, NULL), formula
        self.grain = 512 if tree.dims <= 4 or tree.n <= 256 else WIDEST_PACKET
        self.panels = aligned_empty(self.pool.size, tree.dims * WIDEST_PACKET)
        self.measured = index_zeros(self.pool.size, 16)  # a cache line or two for each worker

    cdef int find(self, Query query) except -1 nogil:
        self.query, self.finishes = query, self.floors != NULL
        return self.pool.run(self, chunks_of(query.count, self.grain))

    def nearest(self, Py_ssize_t k, const double[:, ::1] points=None, rows=None):
        """The k nearest to each of `points`, or to each of the tree's own but itself, by id.

        `rows` is an order that keeps close queries together. Terms that differ can finish equal, so
        they are finished before they are compared. If the tree has weights, those count.
        """
        cdef Py_ssize_t n = self.tree.n if points is None else points.shape[0]
        result = np.empty((n, k), np.intp), np.full((n, k), np.inf)
        kinds = (CHEAPEST, K_CHEAPEST) if self.tree.has_weights else (NEAREST, K_NEAREST)
        self._ask(kinds[k > 1], points, rows, result[0], result[1], 0, True)
        return result

    def within(
        self, double radius, Edges edges, bint once, const double[:, ::1] points=None, rows=None
    ):
        """Add each pair whose cost is at most `radius` to `edges`; `once`, from its lower id."""
        self.edges, self.once = edges, once
        self._ask(WITHIN, points, rows, index_zeros(1, 1), np.zeros((1, 1)), radius)

    def _ask(
        self, int kind, const double[:, ::1] points, const Py_ssize_t[::1] rows,
        Py_ssize_t[:, ::1] neighbors, double[:, ::1] costs, double radius, bint finishes=False,
    ):
        cdef Query query = Query(
            kind, NULL, NULL, self.tree.n, costs.shape[1], &neighbors[0, 0], &costs[0, 0], radius,
            NULL,
        )
        if points is not None:
            query.points, query.count = &points[0, 0], points.shape[0]
        if rows is not None:
            query.rows, query.count = &rows[0], rows.shape[0]
        self.query, self.finishes = query, finishes and self.given_formula.changes_terms
        self.pool.run_stage("neighbors", self, chunks_of(query.count, self.grain))

    def share_measured(self, Py_ssize_t k, places=None):
        """The share of the tree that a search for k measures, sampled on its own points.

        Near 1, the boxes do not prune and a plain scan is quicker.
        """
        places = np.arange(self.tree.n, dtype=np.intp) if places is None else places
        packets = np.linspace(0, max(len(places) - WIDEST_PACKET, 0), 4).astype(np.intp)
        sample = places[np.unique(packets[:, None] + np.arange(min(WIDEST_PACKET, len(places))))]
        costs = np.empty((self.tree.n, k))
        costs[np.asarray(self.tree.ids)[sample].astype(np.intp)] = np.inf
        self.measured[:] = 0
        self._ask(K_NEAREST, None, sample, np.empty(costs.shape, np.intp), costs, 0)
        return np.sum(self.measured) / len(sample) / self.tree.n
