"""The dense engine: similarities, responsibilities and availabilities as three matrices.

An iteration reads each once and writes two, so it is bound by memory: 24 n^2 bytes. Built for each
instruction set.
"""

import numpy as np

from covey._distance.pairwise import fill
from covey._utils.arrays import aligned_empty

from libc.math cimport INFINITY
from libc.string cimport memset

from covey._affinity.updates cimport Row, TopTwo, update_availabilities, update_responsibilities
from covey._distance.pairwise cimport PairwiseDistances
from covey._utils.simd cimport LANES, v_load, v_max, v_splat, v_store, vec
from covey._utils.thread_pool cimport ThreadPool


cdef class DenseMessages(Messages):
    """s(i, k) = -weights[i] * d(i, k). The diagonal holds -inf, which makes it inert."""

    cdef double[:, ::1] s, r, a

    def __init__(self, PairwiseDistances pairs, const double[::1] weights, ThreadPool pool):
        Messages.__init__(self, pairs.n_rows, pool)
        cdef Py_ssize_t i, k, n = self.n, width = padded(n)
        s = aligned_empty(n, width)
        fill(pairs, s[:, :n], pool)
        self.s, self.r, self.a = s, aligned_empty(n, width), aligned_empty(n, width)
        with nogil:
            for i in range(n):
                for k in range(n):
                    self.s[i, k] *= -weights[i]
                for k in range(n, width):
                    self.s[i, k] = -INFINITY
                self.s[i, i] = -INFINITY
                pool.poll()

    cdef int restart(self) except -1:
        """The first iteration does that, with all its threads."""

    cdef int update_rows(
        self, Py_ssize_t start, Py_ssize_t stop, double* sums, Py_ssize_t worker
    ) except -1 nogil:
        cdef Py_ssize_t i, v, width = self.s.shape[1]
        cdef double damping = self.damping
        cdef Row row
        cdef TopTwo top
        cdef vec r
        memset(sums, 0, width * sizeof(double))
        for i in range(start, stop):
            row = Row(&self.s[i, 0], &self.r[i, 0], &self.a[i, 0], width // LANES)
            if not self.n_iter:
                for v in range(width):
                    row.r[v] = row.a[v] = 0
            top = update_availabilities(row, &self.support[0], self.last_damping)
            include_diagonal(self, i, &top)
            update_diagonal(self, i, top)
            for v in range(row.n_vecs):
                r = update_responsibilities(row, v * LANES, top, damping)
                v_store(sums + v * LANES, v_load(sums + v * LANES) + v_max(r, v_splat(0)))
            if i % 64 == 63:
                self.pool.poll()
        return 0

    def matrices(self):
        """The responsibilities and availabilities. They use up this engine's own."""
        return self._finished(np.asarray(self.r)[:, :self.n], np.asarray(self.a)[:, :self.n])
