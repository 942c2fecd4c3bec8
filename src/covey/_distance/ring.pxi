"""A sample of the pairs among one set of points that is as cheap to measure as a block of them.

The points stand in a ring in random order, and each block of them meets those that follow it. Every
point is then in about as many pairs as any other, which makes the sample no worse than as many
independent pairs (Blom, 1976).
"""

import numpy as np

from covey._utils.simd cimport chunks_of
from covey._utils.thread_pool cimport Job, ThreadPool


cdef class Ring(Job):
    cdef PairwiseDistances pairs
    cdef const Py_ssize_t[::1] order  # twice round
    cdef double[:, ::1] sample
    cdef Py_ssize_t height

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef double* parts[BLOCK_ROWS]
        cdef Py_ssize_t r, first = chunk * self.height
        cdef Py_ssize_t count = min(self.height, self.sample.shape[0] - first)
        for r in range(count):
            parts[r] = &self.sample[first + r, 0]
        return self.pairs.cells(
            &self.order[first], count, &self.order[first + count], self.sample.shape[1], parts
        )


def ring_sample(PairwiseDistances pairs, Py_ssize_t width, ThreadPool pool):
    """For each point, the distances to this many others, which is at most half of them."""
    cdef Ring job = Ring()
    sample = np.empty((pairs.n_rows, width))
    job.pairs, job.sample, job.height = pairs, sample, min(width, pairs.row_step)
    job.order = np.tile(np.random.default_rng(0).permutation(pairs.n_rows), 2)
    pool.run_stage("pairs", job, chunks_of(pairs.n_rows, job.height))
    return sample.ravel()
