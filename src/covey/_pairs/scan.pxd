from covey._core.team cimport Job, Team
from covey._pairs.pairs cimport Pairs


cdef enum Part:
    ALL
    OFF_DIAGONAL
    ABOVE_DIAGONAL


cdef class Scan(Job):
    cdef Pairs pairs
    cdef Team team
    cdef Part part
    cdef Py_ssize_t step, n_blocks, n_chunks
    cdef double[:, :, ::1] buffer

    cdef int prepare(self, Pairs pairs, Part part, Team team, Py_ssize_t most_chunks=*) except -1
    cdef int _scan_block(
        self, Py_ssize_t block, Py_ssize_t chunk, Py_ssize_t worker
    ) except -1 nogil
    cdef int visit(
        self, Py_ssize_t chunk, Py_ssize_t worker, Py_ssize_t row, Py_ssize_t start,
        const double* values, Py_ssize_t count,
    ) except -1 nogil


cdef inline Part part_of(bint skip_diagonal, bint symmetric) noexcept:
    return ABOVE_DIAGONAL if symmetric else OFF_DIAGONAL if skip_diagonal else ALL
