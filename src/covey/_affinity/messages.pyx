"""What the engines share: the diagonal, the column sums and the stopping rule.

An iteration is one pass over the rows. It first finishes the previous iteration's
availabilities from that iteration's column sums, then updates the responsibilities and adds them to
the next sums. The diagonal, which alone decides the exemplars, is brought fully up to date after
each iteration.
"""

import numpy as np

from covey._utils.arrays import aligned_empty, index_zeros

from libc.string cimport memset

from covey._affinity.updates cimport TopTwo, damped, rank_in
from covey._utils.simd cimport chunks_of
from covey._utils.thread_pool cimport (
    Job, ThreadPool, counter, counter_add, counter_get, counter_set,
)

cdef enum:
    STRIPE = 1024


cdef inline void include_diagonal(Messages self, Py_ssize_t i, TopTwo* top) noexcept nogil:
    rank_in(top, self.own_a[i] + self.preference[i])


cdef inline void update_diagonal(Messages self, Py_ssize_t i, TopTwo top) noexcept nogil:
    cdef double own = self.preference[i]
    cdef double runner_up = top.second if self.own_a[i] + own == top.first else top.first
    self.own_r[i] = damped(self.own_r[i], own - runner_up, self.damping)


class TooManyMessages(Exception):
    """An engine would store more than it was allowed to."""


cdef inline Py_ssize_t padded(Py_ssize_t n) noexcept:
    """The length of a row, in whole vectors of any instruction set."""
    return chunks_of(n, 8) * 8


cdef class Columns(Job):
    """Ends an iteration, for a stripe of the columns at a time."""

    cdef Messages messages
    cdef counter n_changed, n_exemplars, n_swinging
    # By point, how often it has become or ceased to be an exemplar; counted if there is a limit.
    cdef Py_ssize_t[::1] changes
    cdef Py_ssize_t max_changes

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef double sums[STRIPE]
        cdef const double* more
        cdef Py_ssize_t part, at, k, n_changed = 0, n_exemplars = 0, first = chunk * STRIPE
        cdef Py_ssize_t count = min(STRIPE, self.messages.n - first)
        cdef double own_a
        cdef bint is_exemplar
        memset(sums, 0, count * sizeof(double))
        for part in range(self.messages.n_chunks):
            more = &self.messages.partial_sums[part, first]
            for at in range(count):
                sums[at] += more[at]
        for at in range(count):
            k = first + at
            own_a = damped(self.messages.own_a[k], sums[at], self.messages.damping)
            self.messages.own_a[k] = own_a = own_a if own_a >= 1e-300 else 0
            self.messages.support[k] = self.messages.own_r[k] + sums[at]
            is_exemplar = self.messages.own_r[k] + own_a > 0
            if is_exemplar != self.messages.is_exemplar[k]:
                n_changed += 1
                self.changes[k] += self.max_changes > 0
                if self.changes[k] > self.max_changes:
                    counter_add(&self.n_swinging, 1)
            n_exemplars += is_exemplar
            self.messages.is_exemplar[k] = is_exemplar
        counter_add(&self.n_changed, n_changed)
        counter_add(&self.n_exemplars, n_exemplars)
        return 0


cdef class Messages(Job):
    cdef readonly Py_ssize_t n
    cdef ThreadPool pool
    cdef readonly Py_ssize_t n_iter
    cdef Py_ssize_t n_steady  # the iterations that the exemplars have held
    cdef double damping, last_damping  # the second is for the availabilities of the last pass
    cdef const double[::1] preference
    cdef double[::1] own_r, own_a  # the diagonals
    cdef double[::1] support
    cdef Py_ssize_t n_chunks
    cdef double[:, ::1] partial_sums  # of max(0, r) down each column, by chunk
    cdef unsigned char[::1] is_exemplar

    def __init__(self, Py_ssize_t n, ThreadPool pool):
        self.n, self.pool = n, pool
        self.n_chunks = min(1 << int(n // 256).bit_length(), 32)
        self.partial_sums = aligned_empty(self.n_chunks, padded(n))

    cdef int restart(self) except -1:
        """Set every message off the diagonal to 0."""
        raise NotImplementedError

    cdef int update_rows(
        self, Py_ssize_t start, Py_ssize_t stop, double* sums, Py_ssize_t worker
    ) except -1 nogil:
        """Update these rows, and write the sums of their max(0, r) down each column."""
        with gil:
            raise NotImplementedError

    cdef int update_all_rows(self) except -1 nogil:
        return self.pool.run(self, self.n_chunks)

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t start = self.n * chunk // self.n_chunks
        cdef Py_ssize_t stop = self.n * (chunk + 1) // self.n_chunks
        return self.update_rows(start, stop, &self.partial_sums[chunk, 0], worker)

    def start(self, preference):
        """From zero messages."""
        self.preference, self.own_r, self.own_a = preference, np.zeros(self.n), np.zeros(self.n)
        self.support, self.is_exemplar = aligned_empty(padded(self.n)), np.zeros(self.n, np.uint8)
        self.support[:], self.n_iter, self.n_steady = 0, 0, 0
        self.restart()

    def iterate(
        self, double damping, Py_ssize_t max_iter, Py_ssize_t convergence_iter,
        Py_ssize_t max_changes=0, list exemplars=None,
    ):
        """Go on for up to this many more iterations. Returns whether they converged.

        It gives up once a point has changed more than `max_changes` times, unless that is 0. The
        first `convergence_iter` iterations of a run, in which many do, are not counted. Each
        iteration adds its own to the `exemplars`.
        """
        cdef Columns columns = Columns()
        cdef Py_ssize_t turn = 0
        cdef bint converged = False
        columns.messages, columns.changes, self.damping = self, index_zeros(self.n), damping
        self.pool.stage("iterations", self.n_iter + max_iter)
        with nogil:
            while turn < max_iter and not (converged or counter_get(&columns.n_swinging)):
                columns.max_changes = max_changes if self.n_iter >= convergence_iter else 0
                self.update_all_rows()
                counter_set(&columns.n_changed, 0)
                counter_set(&columns.n_exemplars, 0)
                self.pool.run(columns, chunks_of(self.n, STRIPE))
                turn, self.n_iter, self.last_damping = turn + 1, self.n_iter + 1, damping
                self.n_steady = 1 if counter_get(&columns.n_changed) else self.n_steady + 1
                converged = self.n_steady >= convergence_iter < self.n_iter
                converged &= counter_get(&columns.n_exemplars) > 0
                self.pool.report(self.n_iter)
                if exemplars is not None:
                    with gil:
                        exemplars.append(np.flatnonzero(self.is_exemplar))
        return converged

    def evidence(self):
        """The criterion's diagonal, positive at the exemplars."""
        return np.add(self.own_r, self.own_a)

    def _finished(self, responsibility, availability):
        """Complete, in place, matrices that stand as the last iteration left them."""
        for start in range(0, self.n, 256):
            rows = slice(start, start + 256)
            new = np.asarray(self.support)[:self.n] - np.maximum(responsibility[rows], 0)
            availability[rows] *= self.damping
            availability[rows] += (1 - self.damping) * np.minimum(new, 0)
            self.pool.poll()
        np.fill_diagonal(responsibility, self.own_r)
        np.fill_diagonal(availability, self.own_a)
        return responsibility, availability


include "dense.pxi"
include "implicit.pxi"
include "clipped.pxi"
