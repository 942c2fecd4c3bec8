"""Rows scaled to length 1. Each is done alone, so equal rows stay equal to the last bit."""

import numpy as np

from libc.math cimport fabs, sqrt


def unit_rows(const double[:, ::1] rows, const double[::1] weights, bint centre):
    """Return sqrt(w) * (x - mean) / norm, and the first row with no direction or else -1."""
    cdef Py_ssize_t i, k, dims = rows.shape[1], flat = -1
    result = np.empty((rows.shape[0], dims))
    cdef double[:, ::1] unit = result
    cdef double[::1] roots = np.sqrt(weights)
    cdef double total = np.sum(weights), origin = 0, mean = 0, largest, norm, shrink
    with nogil:
        for i in range(rows.shape[0]):
            largest = norm = mean = 0
            for k in range(dims):
                largest = max(largest, fabs(rows[i, k]))
            shrink = 2.0 ** -200 if largest > 1e200 else 1.0  # room for the sums
            if centre:  # around one of the values, so that a constant row becomes exactly 0
                origin = rows[i, 0] * shrink
                for k in range(dims):
                    mean += weights[k] / total * (rows[i, k] * shrink - origin)
            largest = 0
            for k in range(dims):
                unit[i, k] = (rows[i, k] * shrink - origin - mean) * roots[k]
                largest = max(largest, fabs(unit[i, k]))
            if largest == 0:
                flat = i
                break
            for k in range(dims):
                unit[i, k] /= largest
            for k in range(dims):
                norm += unit[i, k] * unit[i, k]
            norm = 1 / sqrt(norm)
            for k in range(dims):
                unit[i, k] *= norm
    return result, flat
