"""IndexSearch: what the searches of an index share. They differ only in how they find candidates.

Each query has a search radius, which falls as its list fills. Of equal distances the lower point is
nearer. Built for each instruction set.
"""

import numpy as np

from covey._utils.arrays import index_range, index_zeros

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY

from covey._distance.pairwise cimport Edges
from covey._utils.nearest_list cimport is_nearer, replace_farthest, sort_nearest
from covey._utils.simd cimport chunks_of
from covey._utils.thread_pool cimport Job, ThreadPool


cdef struct QueryState:
    Py_ssize_t query
    Py_ssize_t worker
    Py_ssize_t answer  # where its list starts
    # A point must precede (search_radius, last).
    double search_radius
    Py_ssize_t last


cdef inline bint is_foreign(
    IndexSearch self, const QueryState* state, Py_ssize_t point
) noexcept nogil:
    """Whether the query may find this point."""
    if self.has_labels:
        return self.labels[point] != self.labels[state.query]
    return point != state.query or not self.among_themselves


cdef class IndexSearch(Job):
    """A subclass's `run` serves `grain` queries: it opens each one, offers points, and settles.

    If `once`, it offers each pair to only one of its ends.
    """

    cdef ThreadPool pool
    cdef readonly Py_ssize_t n_queries, n_points
    cdef bint among_themselves
    cdef Py_ssize_t grain
    cdef const Py_ssize_t[::1] labels
    cdef bint has_labels
    # The search in progress. It fills lists of k, or else `edges`.
    cdef const Py_ssize_t* queries
    cdef Py_ssize_t count, k
    cdef Py_ssize_t* neighbors
    cdef double* distances
    cdef Edges edges
    cdef double ceiling
    cdef bint once

    def __init__(self, points, queries, Py_ssize_t grain, ThreadPool pool):
        self.among_themselves = queries is None
        self.n_points, self.n_queries = len(points), len(points if queries is None else queries)
        self.grain, self.pool = grain, pool

    def keep_apart(self, labels):
        self.labels, self.has_labels = labels, labels is not None

    def nearest(self, queries, Py_ssize_t k):
        """For each of these queries, as `NeighborIndex.nearest`."""
        turns = self.in_turn(queries)
        found = index_zeros(len(turns), k), np.empty((len(turns), k))
        cdef Py_ssize_t[:, ::1] neighbors = found[0]
        cdef double[:, ::1] distances = found[1]
        if len(turns):
            self.neighbors, self.distances = &neighbors[0, 0], &distances[0, 0]
            self.k, self.ceiling, self.once = k, INFINITY, False
            self.search(queries[turns])
            for lists in found:
                lists[turns] = lists.copy()
        return found

    def within(self, double radius, Edges edges, bint once):
        """If `once`, each pair is an edge from its lower row alone."""
        self.k, self.ceiling, self.once, self.edges = 0, min(radius, DBL_MAX), once, edges
        if self.n_queries:
            self.search(self.in_turn(index_range(self.n_queries)))

    cdef in_turn(self, queries):
        """The order in which they are best served."""
        return index_range(len(queries))

    cdef search(self, const Py_ssize_t[::1] queries):
        self.queries, self.count = &queries[0], queries.shape[0]
        self.pool.run_stage("neighbors", self, chunks_of(self.count, self.grain))

    cdef QueryState open_query(self, Py_ssize_t turn, Py_ssize_t worker) noexcept nogil:
        cdef Py_ssize_t at
        for at in range(turn * self.k, (turn + 1) * self.k):
            self.distances[at], self.neighbors[at] = self.ceiling, -1
        return QueryState(
            self.queries[turn], worker, turn * self.k, self.ceiling, -1 if self.k else self.n_points
        )

    cdef int offer(self, QueryState* state, Py_ssize_t point, double distance) except -1 nogil:
        if not is_nearer(distance, point, state.search_radius, state.last):
            return 0
        if not self.k:
            if self.once and point < state.query:
                return self.edges.add(state.worker, point, state.query, distance)
            return self.edges.add(state.worker, state.query, point, distance)
        replace_farthest(
            self.distances + state.answer, self.neighbors + state.answer, self.k, distance, point
        )
        state.search_radius, state.last = self.distances[state.answer], self.neighbors[state.answer]
        return 0

    cdef void settle(self, const QueryState* state) noexcept nogil:
        if self.k:
            sort_nearest(self.distances + state.answer, self.neighbors + state.answer, self.k)


include "postings.pxi"
include "inverted.pxi"
include "bits.pxi"
include "paths.pxi"
