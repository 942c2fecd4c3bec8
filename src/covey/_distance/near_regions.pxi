"""Each row's k nearest, by a scan that goes from region to region and skips the far ones.

A row meets the regions in the order of their lower bounds, until one is above its k-th.
So its list is that of nearest.pxi, ties included, and it takes no longer. Built for each
instruction set.
"""

import numpy as np

from covey._utils.arrays import index_full

from libc.math cimport INFINITY

from covey._distance.pairwise cimport PairwiseDistances
from covey._utils.nearest_list cimport offer, sort_nearest
from covey._utils.simd cimport chunks_of
from covey._utils.thread_pool cimport Job, ThreadPool

cdef enum:
    AT_ONCE = 16  # rows in a chunk


cdef class NearRegions(Job):
    cdef PairwiseDistances pairs
    cdef Py_ssize_t size, chunks_per_region
    cdef const Py_ssize_t[::1] names
    cdef const double[:, ::1] lower_bounds
    cdef const Py_ssize_t[:, ::1] turns
    cdef double[:, :, ::1] values
    cdef double[:, ::1] distances  # by name
    cdef Py_ssize_t[:, ::1] neighbors

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t rows[AT_ONCE]
        cdef double* parts[AT_ONCE]
        cdef Py_ssize_t own = chunk // self.chunks_per_region, n = self.pairs.n_rows
        cdef Py_ssize_t first = own * self.size + chunk % self.chunks_per_region * AT_ONCE
        cdef Py_ssize_t last = min(first + AT_ONCE, (own + 1) * self.size, n)
        cdef Py_ssize_t turn, region, row, count, start, stop, k = self.distances.shape[1]
        for turn in range(self.turns.shape[1]):
            region, count = self.turns[own, turn], 0
            for row in range(first, last):
                rows[count], parts[count] = row, &self.values[worker, count, 0]
                count += self.lower_bounds[own, region] <= self.distances[self.names[row], 0]
            if not count:
                break
            start, stop = region * self.size, min((region + 1) * self.size, n)
            self.pairs.block(rows, count, start, stop, parts)
            for row in range(count):
                self.visit(rows[row], start, stop, parts[row])
        for row in range(first, last):
            sort_nearest(
                &self.distances[self.names[row], 0], &self.neighbors[self.names[row], 0], k
            )
        return 0

    cdef void visit(
        self, Py_ssize_t row, Py_ssize_t start, Py_ssize_t stop, const double* values
    ) noexcept nogil:
        cdef double* distances = &self.distances[self.names[row], 0]
        cdef Py_ssize_t* neighbors = &self.neighbors[self.names[row], 0]
        cdef Py_ssize_t column, k = self.distances.shape[1]
        for column in range(start, stop):
            if values[column - start] <= distances[0] and column != row:
                offer(distances, neighbors, k, values[column - start], self.names[column])


def nearest_in_regions(PairwiseDistances pairs, regions, Py_ssize_t k, ThreadPool pool):
    """The pairs are in the regions' order. The lists are by the items' own numbers, and of them."""
    cdef NearRegions job = NearRegions()
    job.pairs, job.names, job.size = pairs, regions.order, regions.size
    job.lower_bounds, job.turns = regions.lower_bounds, regions.lower_bounds.argsort(axis=1)
    job.chunks_per_region = chunks_of(job.size, AT_ONCE)
    job.values = np.empty((pool.size, AT_ONCE, job.size))
    neighbors = index_full(pairs.n_rows, k, fill=-1)
    distances = np.full((pairs.n_rows, k), INFINITY)
    job.neighbors, job.distances = neighbors, distances
    pool.run_stage("neighbors", job, len(regions.lower_bounds) * job.chunks_per_region)
    return neighbors, distances
