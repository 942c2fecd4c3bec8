"""Rows scaled to length 1. Each is done alone, so equal rows stay equal to the last bit."""

import numpy as np

from libc.math cimport fabs, sqrt

from covey._core.buffers cimport floats_of


cdef inline double largest_size(const double* row, Py_ssize_t dims) noexcept nogil:
    cdef double largest = 0
    cdef Py_ssize_t k
    for k in range(dims):
        largest = max(largest, fabs(row[k]))
    return largest


def unit_rows(rows, weights, bint centre):
    """Return sqrt(w) * (x - mean) / norm, and the first row with no direction or else -1."""
    cdef Py_ssize_t i, k, n, dims, flat = -1
    n, dims = rows.shape
    result, root_weights = np.empty((n, dims)), None if weights is None else np.sqrt(weights)
    cdef const double* row = floats_of(rows)
    cdef const double* w = floats_of(weights)
    cdef const double* roots = floats_of(root_weights)
    cdef double* unit = floats_of(result)
    cdef double total = dims if weights is None else weights.sum()
    cdef double origin = 0, mean, largest, norm, shrink
    with nogil:
        for i in range(n):
            norm = mean = 0
            shrink = 2.0 ** -200 if largest_size(row, dims) > 1e200 else 1.0  # room for the sums
            if centre:  # around one of the values, so that a constant row becomes exactly 0
                origin = row[0] * shrink
                for k in range(dims):
                    mean += (w[k] if w else 1) / total * (row[k] * shrink - origin)
            for k in range(dims):
                unit[k] = (row[k] * shrink - origin - mean) * (roots[k] if roots else 1)
            largest = largest_size(unit, dims)
            if largest == 0:
                flat = i
                break
            for k in range(dims):
                unit[k] /= largest
            for k in range(dims):
                norm += unit[k] * unit[k]
            norm = 1 / sqrt(norm)
            for k in range(dims):
                unit[k] *= norm
            row, unit = row + dims, unit + dims
    return result, flat
