"""What the engines share: the diagonal, the column sums and the stopping rule.

An iteration is one sweep over the rows. It first finishes the previous iteration's availabilities
from that iteration's column sums, then updates the responsibilities and adds them to the next sums.
The diagonal, which alone decides the exemplars, is brought fully up to date after each sweep.
"""

import numpy as np

from covey._core.arrays import aligned_empty

from covey._core.simd cimport chunks_of


class TooManyMessages(Exception):
    """An engine would store more than it was allowed to."""


def padded(Py_ssize_t n):
    """The length of a row, in whole vectors of any instruction set."""
    return chunks_of(n, 8) * 8


cdef class Messages(Job):
    def __init__(self, Py_ssize_t n, double damping, Team team):
        self.n, self.damping, self.team = n, damping, team
        self.partial_sums = aligned_empty(min(1 << int(n // 256).bit_length(), 32), padded(n))

    cdef int restart(self) except -1:
        """Set every message off the diagonal to 0."""
        return 0

    cdef void begin_sweep(self) noexcept nogil:
        pass

    cdef int sweep(
        self, Py_ssize_t start, Py_ssize_t stop, double* sums, Py_ssize_t worker
    ) except -1 nogil:
        return 0

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t k, n_chunks = self.partial_sums.shape[0]
        cdef double* sums = &self.partial_sums[chunk, 0]
        for k in range(self.partial_sums.shape[1]):
            sums[k] = 0
        cdef Py_ssize_t start = self.n * chunk // n_chunks, stop = self.n * (chunk + 1) // n_chunks
        return self.sweep(start, stop, sums, worker)

    cdef void _close_columns(self) noexcept nogil:
        cdef Py_ssize_t chunk, k, n = self.n
        cdef double* sums = &self.partial_sums[0, 0]
        cdef const double* more
        for chunk in range(1, self.partial_sums.shape[0]):
            more = &self.partial_sums[chunk, 0]
            for k in range(n):
                sums[k] += more[k]
        for k in range(n):
            self.own_a[k] = damped(self.own_a[k], sums[k], self.damping)
            if self.own_a[k] < 1e-300:
                self.own_a[k] = 0
            self.support[k] = self.own_r[k] + sums[k]

    def iterate(self, preference, Py_ssize_t max_iter, Py_ssize_t convergence_iter):
        """Run from zero messages. Returns the iterations made and whether they converged."""
        cdef Py_ssize_t k, n_iter = 0, steady = 0
        cdef unsigned char[::1] is_exemplar = np.zeros(self.n, np.uint8)
        cdef bint now, changed, any_exemplar, converged = False
        self.preference, self.own_r, self.own_a = preference, np.zeros(self.n), np.zeros(self.n)
        self.support = aligned_empty(padded(self.n))
        self.support[:] = 0
        self.restart()
        self.team.stage("iterations", None)
        with nogil:
            while n_iter < max_iter and not converged:
                self.begin_sweep()
                self.team.run(self, self.partial_sums.shape[0])
                self._close_columns()
                changed = any_exemplar = False
                for k in range(self.n):
                    now = self.own_r[k] + self.own_a[k] > 0
                    changed |= now != is_exemplar[k]
                    any_exemplar |= now
                    is_exemplar[k] = now
                n_iter += 1
                steady = 1 if changed else steady + 1
                converged = any_exemplar and steady >= convergence_iter < n_iter
                self.team.report(n_iter)
        return n_iter, converged

    def evidence(self):
        """The criterion's diagonal, positive at the exemplars."""
        return np.add(self.own_r, self.own_a)

    def _finished(self, responsibility, availability):
        """Complete, in place, matrices that stand as the last sweep left them."""
        for start in range(0, self.n, 256):
            rows = slice(start, start + 256)
            new = np.asarray(self.support)[:self.n] - np.maximum(responsibility[rows], 0)
            availability[rows] *= self.damping
            availability[rows] += (1 - self.damping) * np.minimum(new, 0)
            self.team.poll()
        np.fill_diagonal(responsibility, self.own_r)
        np.fill_diagonal(availability, self.own_a)
        return responsibility, availability
