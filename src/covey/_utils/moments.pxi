"""Weights, means and squared deviations of groups of rows, summed in row order."""

import numpy as np

from covey._utils.products import column_products

from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memcpy


def group_moments(
    rows, const Py_ssize_t[::1] labels, Py_ssize_t n_groups, const double[::1] weights,
    origin=None,
):
    """Each group's weight, mean and summed squared deviation. Label -1 is left out.

    Sums are taken around the origin, or else the group's first row, so an offset costs no accuracy.
    """
    cdef Vectors vectors = as_vectors(rows)
    cdef Py_ssize_t i, k, group, dims = vectors.dims
    result = np.zeros(n_groups), np.zeros((n_groups, dims)), np.zeros(n_groups)
    cdef double[::1] sizes = result[0], squares = result[2], scratch = np.empty(dims)
    cdef double[:, ::1] means = result[1], first = np.empty((n_groups, dims))
    cdef bint has_origin = origin is not None
    if has_origin:
        np.asarray(first)[:] = origin
    cdef const double* row
    cdef double gap, total
    with nogil:
        for i in range(vectors.n):
            group = labels[i]
            if group >= 0:
                row = vectors.read(i, &scratch[0])
                if not (has_origin or sizes[group]):
                    memcpy(&first[group, 0], row, dims * sizeof(double))
                sizes[group] += weights[i]
                for k in range(dims):
                    means[group, k] += weights[i] * (row[k] - first[group, k])
        for group in range(n_groups):
            if sizes[group]:
                for k in range(dims):
                    means[group, k] = first[group, k] + means[group, k] / sizes[group]
        for i in range(vectors.n):
            group, total = labels[i], 0
            if group >= 0:
                row = vectors.read(i, &scratch[0])
                for k in range(dims):
                    gap = row[k] - means[group, k]
                    total += gap * gap
                squares[group] += weights[i] * total
    return result


def outer_products(const double[:, ::1] rows, const Py_ssize_t[::1] starts):
    """The sum of x x' over each stretch of rows."""
    cdef Py_ssize_t group, i, a, b, dims = rows.shape[1]
    result = np.zeros((starts.shape[0] - 1, dims, dims))
    cdef double[:, :, ::1] sums = result
    for group in range(starts.shape[0] - 1):
        PyErr_CheckSignals()
        if (starts[group + 1] - starts[group]) * dims * dims > 10_000:
            result[group] = column_products(np.asarray(rows[starts[group]:starts[group + 1]]))
            continue
        for i in range(starts[group], starts[group + 1]):
            for a in range(dims):
                for b in range(dims):
                    sums[group, a, b] += rows[i, a] * rows[i, b]
    return result
