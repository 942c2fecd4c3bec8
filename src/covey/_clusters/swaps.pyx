"""What it would change to swap a row for a medoid (Schubert and Rousseeuw, 2021).

One reading of a candidate's distances prices its swap with every medoid. Each row has its nearest
medoid at `first`, and the next at `second`; only a row that the candidate brings within `second`
takes any work. Linear time for each candidate, and the same on any threads. Of equal changes the
lower medoid goes. Built for each instruction set.
"""

import numpy as np

from covey._utils.arrays import index_zeros

from libc.math cimport INFINITY

from covey._distance.pairwise cimport PairwiseDistances, chunk_rows
from covey._utils.simd cimport LANES, chunks_of, first_lane, v_at_most, v_lanes, v_load
from covey._utils.thread_pool cimport Job, ThreadPool

cdef enum:
    TOGETHER = 24  # candidates in a chunk
    WIDTH = 1536  # rows at a time: whole panels of any tile


cdef class Pricing(Job):
    """A row that loses its medoid pays up to its `fallback`, which `losses` has counted already."""

    cdef ThreadPool pool
    cdef PairwiseDistances pairs
    cdef const Py_ssize_t[::1] candidates, labels
    cdef const double[::1] first, second, fallback, weights, losses
    cdef double[:, :, ::1] distances, by_medoid
    cdef Py_ssize_t[::1] medoids
    cdef double[::1] changes

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t turns[TOGETHER]
        cdef double* out[TOGETHER]
        cdef double gains[TOGETHER]
        cdef Py_ssize_t r, m, part, start, stop, n = self.labels.shape[0]
        cdef Py_ssize_t count = chunk_rows(chunk, TOGETHER, self.candidates.shape[0], turns)
        cdef double* own
        for r in range(count):
            out[r], gains[r] = &self.distances[worker, r, 0], 0
            for m in range(self.losses.shape[0]):
                self.by_medoid[worker, r, m] = self.losses[m]
        for part in range(chunks_of(n, WIDTH)):
            start, stop = part * WIDTH, min((part + 1) * WIDTH, n)
            self.pairs.block(&self.candidates[turns[0]], count, start, stop, out)
            for r in range(count):
                gains[r] += self.price(out[r], start, stop, &self.by_medoid[worker, r, 0])
            self.pool.poll()
        for r in range(count):
            own, self.changes[turns[r]] = &self.by_medoid[worker, r, 0], INFINITY
            for m in range(self.losses.shape[0]):
                if own[m] - gains[r] < self.changes[turns[r]]:
                    self.changes[turns[r]], self.medoids[turns[r]] = own[m] - gains[r], m
        return 0

    cdef inline double price(
        self, const double* distances, Py_ssize_t start, Py_ssize_t stop, double* by_medoid
    ) noexcept nogil:
        """Returns what these rows gain, whichever medoid goes."""
        cdef Py_ssize_t near[WIDTH]
        cdef Py_ssize_t v, at, row, count = 0
        cdef const double* second = &self.second[start]
        cdef unsigned lanes
        cdef double paid, gain = 0
        for v in range((stop - start) // LANES):
            lanes = v_lanes(v_at_most(v_load(distances + v * LANES), v_load(second + v * LANES)))
            while lanes:
                near[count], lanes = v * LANES + first_lane(lanes), lanes & (lanes - 1)
                count += 1
        for at in range((stop - start) // LANES * LANES, stop - start):
            near[count] = at
            count += distances[at] <= second[at]
        for at in range(count):
            row = start + near[at]
            paid = max(distances[near[at]], self.first[row])
            gain += self.weights[row] * (paid - distances[near[at]])
            by_medoid[self.labels[row]] += self.weights[row] * (paid - self.fallback[row])
        return gain


def best_swaps(
    PairwiseDistances pairs, candidates, labels, first, second, weights, Py_ssize_t n_medoids,
    ThreadPool pool,
):
    """For each candidate, the medoid that it would best replace, and the change in the cost."""
    cdef Pricing job = Pricing()
    result = index_zeros(len(candidates)), np.empty(len(candidates))
    job.pool, job.pairs, job.candidates = pool, pairs, candidates
    job.labels, job.first, job.second, job.weights = labels, first, second, weights
    job.fallback = fallback = np.where(second < np.inf, second, first)
    job.losses = np.bincount(labels, weights * (fallback - first), n_medoids)
    job.distances = np.empty((pool.size, TOGETHER, WIDTH))
    job.by_medoid = np.empty((pool.size, TOGETHER, n_medoids))
    job.medoids, job.changes = result
    with nogil:
        pool.run(job, chunks_of(job.candidates.shape[0], TOGETHER))
    return result
