from covey._neighbors.screen.sweep cimport Stretch, Sweep


cdef struct Lists:  # heaps, as nearest_list.pxd keeps them
    double* keys
    Py_ssize_t* points
    Py_ssize_t length


cdef class Cheapest(Sweep):
    cdef int step
    cdef const Py_ssize_t* queries
    cdef Py_ssize_t n_queries, n_parts, part_size
    cdef Lists candidates, answers
    cdef float* own_reach
    cdef Py_ssize_t[::1] doubtful
    cdef Py_ssize_t[:, ::1] pending
    cdef readonly Py_ssize_t n_settled

    cdef int find(self, const Py_ssize_t* queries, Py_ssize_t count, Lists answers) except -1 nogil
    cdef int _list_candidates(self) except -1 nogil
    cdef int _sweep_part(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil
    cdef void _offer(
        self, Py_ssize_t owner, double bound, Py_ssize_t point, float* reach
    ) noexcept nogil
    cdef int _measure(self, Py_ssize_t at) except -1 nogil
    cdef int _settle_all(self) except -1 with gil
    cdef int _settle(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil
    cdef int _measure_pending(self, const Stretch* stretch) except -1 nogil
