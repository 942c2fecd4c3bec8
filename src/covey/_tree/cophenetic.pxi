"""Cophenetic distances, the height at which two leaves first share a cluster, on demand.

Between neighboring leaves lies one merge, and two leaves meet at the latest merge between them.
A table of maxima over spans of 2^k answers that in constant time, from n log n memory.
"""

import numpy as np

from covey._distance.pairwise cimport ABOVE_DIAGONAL, PairwiseDistances, Scan
from covey._utils.thread_pool cimport ThreadPool


cdef class TreeDistances(PairwiseDistances):
    cdef const Py_ssize_t[::1] places
    cdef const double[::1] heights
    cdef int[:, ::1] latest
    cdef unsigned char[::1] level_of

    def __init__(self, shape):
        n = shape.n
        self.describe(n, n, shape.stand_in_height, 3)
        self.places, self.heights = shape.starts[:n], shape.heights
        self.level_of = (np.frexp(np.arange(n))[1] - 1).astype(np.uint8)
        latest = np.zeros((int(n).bit_length(), n), np.intc)
        latest[0, shape.starts[shape.children[:, 1]] - 1] = np.arange(n - 1)
        for level in range(1, len(latest)):
            half = 1 << (level - 1)
            below = latest[level - 1]
            np.maximum(below[:n - half], below[half:], out=latest[level, :n - half])
        self.latest = latest

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        return meeting_height(self, row, column) if row != column else 0


cdef inline double meeting_height(TreeDistances tree, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    a, b = min(tree.places[a], tree.places[b]), max(tree.places[a], tree.places[b])
    cdef Py_ssize_t level = tree.level_of[b - a]
    return tree.heights[max(tree.latest[level, a], tree.latest[level, b - (1 << level)])]


cdef class Moments(Scan):
    """Of x, the distance, and y, the height: each shifted by a typical value and scaled."""

    cdef TreeDistances tree
    cdef double x_shift, y_shift, x_scale, y_scale
    cdef double[:, ::1] sums

    cdef int visit(
        self, Py_ssize_t chunk, Py_ssize_t worker, Py_ssize_t row, Py_ssize_t start,
        const double* values, Py_ssize_t count,
    ) except -1 nogil:
        cdef double x, y, sum_x = 0, sum_y = 0, xx = 0, yy = 0, xy = 0
        cdef Py_ssize_t j
        for j in range(max(start, row + 1), start + count):
            x = (values[j - start] - self.x_shift) * self.x_scale
            y = (meeting_height(self.tree, row, j) - self.y_shift) * self.y_scale
            sum_x, sum_y, xx, yy, xy = sum_x + x, sum_y + y, xx + x * x, yy + y * y, xy + x * y
        self.sums[chunk, 0] += sum_x
        self.sums[chunk, 1] += sum_y
        self.sums[chunk, 2] += xx
        self.sums[chunk, 3] += yy
        self.sums[chunk, 4] += xy
        return 0


def correlation(TreeDistances tree, PairwiseDistances pairs, ThreadPool pool):
    """Pearson's, over all pairs; NaN if either side is constant or infinite."""
    cdef Moments job = Moments()
    cdef Py_ssize_t n = pairs.n_rows
    if n < 3:
        return np.nan
    job.prepare(pairs, ABOVE_DIAGONAL, pool)
    job.tree, job.x_shift, job.y_shift = tree, pairs.value(0, n - 1), tree.value(0, n - 1)
    job.x_scale, job.y_scale = 1 / max(pairs.magnitude, 1e-300), 1 / max(tree.magnitude, 1e-300)
    job.sums = sums = np.zeros((job.n_chunks, 8))
    pool.run_stage("pairs", job, job.n_chunks)
    with np.errstate(all="ignore"):
        x, y, xx, yy, xy = sums.sum(axis=0)[:5] / (n * (n - 1) / 2.0)
        return float(np.clip((xy - x * y) / np.sqrt(xx - x * x) / np.sqrt(yy - y * y), -1, 1))
