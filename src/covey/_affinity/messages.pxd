from covey._affinity.updates cimport TopTwo, damped, rank_in
from covey._core.team cimport Job, Team


cdef class Messages(Job):
    cdef readonly Py_ssize_t n
    cdef Team team
    cdef readonly Py_ssize_t n_iter
    cdef Py_ssize_t n_steady  # the iterations that the exemplars have held
    cdef double damping, last_damping  # the second is for the availabilities that a sweep finishes
    cdef const double[::1] preference
    cdef double[::1] own_r, own_a  # the diagonals
    cdef double[::1] support
    cdef Py_ssize_t n_chunks
    cdef double[:, ::1] partial_sums  # of max(0, r) down each column, by chunk
    cdef unsigned char[::1] is_exemplar

    cdef int restart(self) except -1
    cdef int sweep_all(self) except -1 nogil
    cdef int sweep(
        self, Py_ssize_t start, Py_ssize_t stop, double* sums, Py_ssize_t worker
    ) except -1 nogil


cdef inline void include_diagonal(Messages self, Py_ssize_t i, TopTwo* top) noexcept nogil:
    rank_in(top, self.own_a[i] + self.preference[i])


cdef inline void update_diagonal(Messages self, Py_ssize_t i, TopTwo top) noexcept nogil:
    cdef double own = self.preference[i]
    cdef double rival = top.second if self.own_a[i] + own == top.first else top.first
    self.own_r[i] = damped(self.own_r[i], own - rival, self.damping)
