from libc.math cimport INFINITY, M_PI, sin
from libc.stdint cimport int8_t

from covey._core.team cimport Job, Team, counter
from covey._metrics.terms cimport ANGLE, Formula
from covey._neighbors.screen.codes cimport Codes
from covey._pairs.pairs cimport Pairs

cdef enum:
    BLOCK = 576  # the most queries in a sweep: whole panels, and whole batches, of any tile
    BATCH = 48  # those that meet a panel before any reach is read again


cdef struct Stretch:  # some queries, against the points in some places
    Py_ssize_t worker
    const Py_ssize_t* queries
    Py_ssize_t count
    float* reach  # of each query
    Py_ssize_t start  # at a panel
    Py_ssize_t stop
    Py_ssize_t first  # the first query's number in the job
    bint is_diagonal  # the queries are the places from `start`, and each pair is met once


cdef class Sweep(Job):
    cdef Codes sources, targets
    cdef Pairs pairs
    cdef Team team
    cdef Formula formula
    cdef const Py_ssize_t[::1] tags
    cdef bint is_own, is_tagged
    cdef bint meets_once  # a point that every query of a batch may reach, and with the bound 0
    cdef float[::1] reach  # by place; -inf where only the queries look
    cdef int8_t[:, ::1] rows
    cdef float[:, :, ::1] terms
    cdef Py_ssize_t block, n_blocks, turn
    cdef counter swept
    cdef double to_sweep

    cdef bint may_pair(self, Py_ssize_t query, Py_ssize_t point) noexcept nogil
    cdef void foresee(
        self, const Stretch* stretch, Py_ssize_t at, Py_ssize_t place, double bound
    ) noexcept nogil
    cdef int meet(
        self, const Stretch* stretch, Py_ssize_t at, Py_ssize_t place, double bound
    ) except -1 nogil
    cdef int sweep(self, const Stretch* stretch) except -1 nogil
    cdef int sweep_all_pairs(self) except -1 nogil
    cdef int sweep_two_blocks(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil
    cdef void expect(self, double n_pairs) noexcept nogil
    cdef int count(self, Py_ssize_t worker, Py_ssize_t n_pairs) except -1 nogil


cdef inline double cost_above(const Formula* formula, double value) noexcept nogil:
    """A little more than the cost of any pair with this value or less."""
    if value >= formula.limit or (formula.term == ANGLE and value >= M_PI):
        return INFINITY
    value = value / formula.factor * (1 + 1e-9)
    if formula.term == ANGLE:
        value = 2 * sin(value / 2) * (1 + 1e-9)
    if formula.root or formula.term == ANGLE:
        value *= value
    return value + 1e-300
