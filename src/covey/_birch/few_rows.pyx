"""The rest of BIRCH for a few distinct rows in one call, where setting up would cost the most.

Each such row is an entry of its own, so phase 3 is a cut of the rows' own Ward tree. The steps and
the ties are those of the general phase 4. Built for each instruction set.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from covey._birch.sums cimport add_row, move_centre
from covey._core.scratch cimport allocate
from covey._core.simd cimport (
    LANES, chunks_of, first_lane, v_equal, v_lanes, v_least, v_splat, vec,
)
from covey._proximity.terms cimport SQUARED, Formula, tile


cdef struct Work:
    const double* rows
    Py_ssize_t n
    Py_ssize_t dims
    Py_ssize_t count
    double* means
    double* radii
    double* sums
    double* panel


cdef void cut(Work work, const double* Z, Py_ssize_t* top, Py_ssize_t* labels) noexcept nogil:
    """Number the clusters by their first rows, and start each centre there."""
    cdef Py_ssize_t at, n = work.n, count = 0
    cdef Py_ssize_t* number = top + 2 * n
    for at in range(2 * n):
        top[at], number[at] = at, -1
    for at in reversed(range(n - work.count)):
        top[<Py_ssize_t>Z[4 * at]] = top[<Py_ssize_t>Z[4 * at + 1]] = top[n + at]
    for at in range(n):
        if number[top[at]] < 0:
            memcpy(work.means + count * work.dims, work.rows + at * work.dims, 8 * work.dims)
            number[top[at]], count = count, count + 1
        labels[at] = number[top[at]]


cdef void sum_up(Work work, const Py_ssize_t* labels) noexcept nogil:
    cdef Py_ssize_t at, dims = work.dims
    memset(work.sums, 0, 8 * work.count * (dims + 2))
    for at in range(work.n):
        add_row(
            work.sums + labels[at] * (dims + 2), work.means + labels[at] * dims,
            work.rows + at * dims, 1, dims,
        )


cdef bint move(Work work, const Py_ssize_t* labels) noexcept nogil:
    cdef Py_ssize_t at, dims = work.dims
    cdef bint has_moved = False
    sum_up(work, labels)
    for at in range(work.count):
        has_moved |= move_centre(
            work.means + at * dims, work.radii + at, work.sums + at * (dims + 2), dims
        )
    return has_moved


cdef void label(Work work, Py_ssize_t* labels) noexcept nogil:
    cdef Py_ssize_t at, k, v, dims = work.dims, width = chunks_of(work.count, LANES) * LANES
    cdef Formula formula = Formula(SQUARED, False, 1, INFINITY, 2, dims, NULL)
    cdef const double* row
    cdef double least, best
    cdef vec squares
    for at in range(width):  # spare lanes repeat the last centre
        for k in range(dims):
            work.panel[k * width + at] = work.means[min(at, work.count - 1) * dims + k]
    for at in range(work.n):
        row, best = work.rows + at * dims, INFINITY
        for v in range(width // LANES):
            tile(SQUARED, 1, 1, &formula, &row, work.panel + v * LANES, width, &squares, False)
            least = v_least(squares)
            if least < best:
                best = least
                labels[at] = v * LANES + first_lane(v_lanes(v_equal(squares, v_splat(least))))


def cut_and_refine(
    const double[:, ::1] rows, const double[:, ::1] Z, Py_ssize_t count, Py_ssize_t passes
):
    """The centres' means, radii and weights, and the labels after phases 3 and 4."""
    cdef Py_ssize_t at, _turn, n = rows.shape[0], dims = rows.shape[1]
    means, radii, sums = np.empty((count, dims)), np.empty(count), np.empty((count, dims + 2))
    both = np.empty((2, n), np.intp)
    cdef double[:, ::1] mean_cells = means, sum_cells = sums
    cdef double[::1] radius_cells = radii
    cdef Py_ssize_t[:, ::1] labels = both
    cdef double* scratch = <double*>allocate(max(4 * n, (count + LANES) * dims), 8)
    cdef Work work = Work(
        &rows[0, 0], n, dims, count, &mean_cells[0, 0], &radius_cells[0], &sum_cells[0, 0], scratch
    )
    with nogil:
        cut(work, &Z[0, 0], <Py_ssize_t*>scratch, &labels[0, 0])
        move(work, &labels[0, 0])
        sum_up(work, &labels[0, 0])  # around the means, for accurate radii
        for at in range(count):
            work.radii[at] = sqrt(sum_cells[at, dims] / sum_cells[at, dims + 1])
        label(work, &labels[1, 0])
        for _turn in range(passes):
            if not move(work, &labels[1, 0]):
                break
            label(work, &labels[1, 0])
        free(scratch)
    return means, radii, sums[:, dims + 1].copy(), both[0], both[1]
