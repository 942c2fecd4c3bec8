from covey._core.team cimport Job
from covey._neighbors.screen.candidates cimport Candidates, Lists
from covey._neighbors.screen.codes cimport Codes
from covey._pairs.pairs cimport Pairs


cdef class Cheapest(Job):
    cdef readonly Codes sources, targets
    cdef readonly Pairs pairs
    cdef readonly object formula, tags
    cdef readonly int depth
    cdef Candidates candidates
    cdef object settling
    # While it measures: by query, the answer, and how that stands.
    cdef Lists answers
    cdef unsigned char* verdicts

    cdef int find(
        self, const Py_ssize_t* queries, Py_ssize_t count, Lists answers, bint is_hopeful
    ) except -1 nogil
    cdef int _measure(self, Py_ssize_t at) except -1 nogil
    cdef int _resolve(self, bint is_hopeful) except -1 with gil
