"""The sums from which phase 4 moves its centres. Linear time, and the same on any threads.

A centre's sums are dims + 2 numbers: its rows' deviations from it by column, their squares, and
their weight. Built for each instruction set.
"""

import numpy as np

from libc.math cimport sqrt

from covey._birch.quantized cimport summed_gaps
from covey._birch.slots cimport LONG_DIMS
from covey._utils.thread_pool cimport Job, ThreadPool
from covey._utils.vectors cimport Vectors, as_vectors

cdef enum:
    MAX_CHUNKS = 16


cdef inline void add_row(
    double* sums, const double* centre, const double* row, double weight, Py_ssize_t dims
) noexcept nogil:
    cdef Py_ssize_t k
    cdef double gap, square = 0
    if dims >= LONG_DIMS:
        square = summed_gaps(row, centre, dims, True)
        for k in range(dims):
            sums[k] += weight * (row[k] - centre[k])
    else:
        for k in range(dims):
            gap = row[k] - centre[k]
            sums[k] += weight * gap
            square += gap * gap
    sums[dims] += weight * square
    sums[dims + 1] += weight


cdef inline void move_centre(
    double* centre, double* radius, const double* sums, Py_ssize_t dims
) noexcept nogil:
    """To the mean of its rows, if it has any."""
    cdef Py_ssize_t k
    cdef double shift, square = 0, weight = sums[dims + 1]
    if not weight:
        return
    for k in range(dims):
        shift = sums[k] / weight
        centre[k] += shift
        square += shift * shift
    radius[0] = sqrt(max(sums[dims] / weight - square, 0))


cdef class Sums(Job):
    cdef Vectors rows
    cdef const double[:, ::1] centres
    cdef double[:, ::1] scratch
    cdef const Py_ssize_t[::1] labels
    cdef const double[::1] weights
    cdef bint is_weighted
    cdef double[:, :, ::1] sums

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t i, label, n = self.rows.n
        for i in range(n * chunk // self.sums.shape[0], n * (chunk + 1) // self.sums.shape[0]):
            label = self.labels[i]
            if self.rows.dims >= LONG_DIMS:
                self.rows.foresee(min(i + 2, n - 1))
            if label >= 0:
                add_row(
                    &self.sums[chunk, label, 0], &self.centres[label, 0],
                    self.rows.read(i, &self.scratch[worker, 0]),
                    self.weights[i] if self.is_weighted else 1, self.rows.dims,
                )
        return 0


def deviation_sums(rows, labels, centres, weights, ThreadPool pool):
    """Each centre's sums. Those of different blocks add. Label -1 is left out."""
    cdef Sums job = Sums()
    n_chunks = min(MAX_CHUNKS, 1 + len(rows) // (8 * len(centres) + 4096))
    job.sums = sums = np.zeros((n_chunks, len(centres), rows.shape[1] + 2))
    job.rows, job.labels, job.centres = as_vectors(rows), labels, centres
    job.scratch = np.empty((pool.size, rows.shape[1] + 8))
    job.weights, job.is_weighted = weights, weights is not None
    pool.run_stage("centres", job, n_chunks)
    return sums.sum(axis=0) if n_chunks > 1 else sums[0]


def moved_centres(const double[:, ::1] sums, means, radii):
    """The new means and radii."""
    result = means.copy(), radii.copy()
    cdef double[:, ::1] new_means = result[0]
    cdef double[::1] new_radii = result[1]
    cdef Py_ssize_t at
    for at in range(sums.shape[0]):
        move_centre(&new_means[at, 0], &new_radii[at], &sums[at, 0], new_means.shape[1])
    return result
