"""Euclidean linkage of a few points in one call, where setting up an engine would cost the most.

This is the heap loop of merging.pyx on a square matrix that stays in cache, with a vector scan in
place of the heap. Of equal costs the lower slot goes first. Built for each instruction set.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport free

from covey._core.scratch cimport allocate
from covey._core.simd cimport (
    LANES, PANEL, VECS, chunks_of, first_lane, v_equal, v_lanes, v_least, v_load, v_max, v_min,
    v_splat, v_sqrt, v_store, vec,
)
from covey._core.union_find cimport find_root
from covey._hierarchy.updates cimport AVERAGE, WEIGHTED, Step, update_row
from covey._proximity.terms cimport ROWS, SQUARED, Formula, tile

cdef enum:
    MOST = 512

MOST_POINTS = MOST


cdef inline Py_ssize_t first_least(
    const double* values, const double* floors, Py_ssize_t width
) noexcept nogil:
    """Where max(value, floor) is least. The floor of a dead slot is inf."""
    cdef vec low = v_splat(INFINITY)
    cdef Py_ssize_t at
    for at in range(width // LANES):
        low = v_min(low, v_max(v_load(values + at * LANES), v_load(floors + at * LANES)))
    low, at = v_splat(v_least(low)), 0
    while not v_lanes(v_equal(v_max(v_load(values + at), v_load(floors + at)), low)):
        at += LANES
    return at + first_lane(v_lanes(v_equal(v_max(v_load(values + at), v_load(floors + at)), low)))


cdef void measure(
    const double[:, ::1] points, bint root, double* panel, double* costs, Py_ssize_t stride
) noexcept nogil:
    cdef Py_ssize_t n = points.shape[0], dims = points.shape[1], part, band, lane, k, r, v
    cdef Formula formula = Formula(SQUARED, False, 1, INFINITY, 2, dims, NULL)
    cdef const double* rows[ROWS]
    cdef vec values[ROWS * VECS]
    cdef vec value
    for part in range(chunks_of(n, PANEL)):
        for lane in range(PANEL):
            for k in range(dims):
                panel[k * PANEL + lane] = points[min(part * PANEL + lane, n - 1), k]
        for band in range(chunks_of(n, ROWS)):
            for r in range(ROWS):
                rows[r] = &points[min(band * ROWS + r, n - 1), 0]
            tile(SQUARED, ROWS, VECS, &formula, rows, panel, PANEL, values, False)
            for r in range(ROWS):
                for v in range(min(VECS, chunks_of(n - part * PANEL, LANES))):
                    value = v_sqrt(values[r * VECS + v]) if root else values[r * VECS + v]
                    v_store(costs + (band * ROWS + r) * stride + part * PANEL + v * LANES, value)


cdef void merge_all(
    int update, double* costs, Py_ssize_t n, Py_ssize_t stride, double* Z
) noexcept nogil:
    cdef double floors[MOST]
    cdef double sizes[MOST]
    cdef double keys[MOST]
    cdef Py_ssize_t nearest[MOST]
    cdef Py_ssize_t ids[MOST]
    cdef Py_ssize_t parent[MOST]
    cdef Py_ssize_t merge, a, b, k, width = chunks_of(n, LANES) * LANES
    cdef Step step
    for a in range(width):
        floors[a], sizes[a], keys[a], ids[a] = -INFINITY if a < n else INFINITY, 1, 0, a
    for a in range(n):
        costs[a * stride + a], parent[a] = INFINITY, a
        nearest[a] = first_least(costs + a * stride, floors, width)
        keys[a] = costs[a * stride + nearest[a]]

    for merge in range(n - 1):
        while True:
            a = first_least(keys, floors, width)
            b = find_root(parent, nearest[a])
            if costs[a * stride + b] == keys[a]:
                break
            nearest[a] = first_least(costs + a * stride, floors, width)
            keys[a] = costs[a * stride + nearest[a]]
        a, b = min(a, b), max(a, b)
        parent[b] = a
        step = Step(a, b, sizes[a], sizes[b], costs[a * stride + b])
        Z[0], Z[1] = min(ids[a], ids[b]), max(ids[a], ids[b])
        Z[2], Z[3] = max(step.cost, 0), sizes[a] + sizes[b]
        update_row(update, step, 0, costs + a * stride, costs + b * stride, sizes, width)
        ids[a], sizes[a], floors[b], costs[a * stride + a] = n + merge, Z[3], INFINITY, INFINITY
        for k in range(n):
            costs[k * stride + a] = costs[a * stride + k]
        nearest[a] = first_least(costs + a * stride, floors, width)
        keys[a] = costs[a * stride + nearest[a]]
        Z += 4


def small_linkage(const double[:, ::1] points, int update, bint reducible):
    """SciPy's Z for one of the seven methods, and up to MOST_POINTS points of moderate size."""
    cdef Py_ssize_t i, n = points.shape[0], dims = points.shape[1]
    cdef Py_ssize_t stride = chunks_of(n, 16) * 16 + 8
    cdef bint root = update == AVERAGE or update == WEIGHTED
    result = np.empty((n - 1, 4))
    cdef double[:, ::1] Z = result
    cdef void* block = allocate((n + ROWS) * stride + dims * PANEL + 8, sizeof(double))
    cdef double* panel = <double*>((<size_t>block + 63) // 64 * 64)
    with nogil:
        measure(points, root, panel, panel + dims * PANEL, stride)
        merge_all(update, panel + dims * PANEL, n, stride, &Z[0, 0])
        free(block)
        for i in range(n - 1):
            Z[i, 2] = Z[i, 2] if root else sqrt(Z[i, 2])
            if reducible and i:  # rounding may have left it just below the one before
                Z[i, 2] = max(Z[i, 2], Z[i - 1, 2])
    return result
