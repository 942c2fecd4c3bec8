"""Rows scaled to length 1. Each is done alone, so equal rows stay equal to the last bit.

A row with no direction, a flat one, can be given that of one more column, which no other has.
Built for each instruction set.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport sqrt

from covey._utils.buffers cimport floats_of
from covey._utils.simd cimport largest_size

cdef enum:
    SCALED_CELLS_PER_CHECK = 1 << 20  # between two looks for Ctrl-C


cdef struct Recipe:
    Py_ssize_t dims
    const double* each  # NULL for all 1
    const double* roots
    double total
    bint centre
    bint by_sum  # the length is the sum
    bint has_spare_column


cdef struct Steps:  # unit = (x * shrink - origin - mean) * root of weight / largest * gain
    double shrink
    double origin
    double mean
    double largest
    double gain


cdef inline void shift(Recipe w, Steps steps, const double* row, double* unit) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(w.dims):
        unit[k] = row[k] * steps.shrink - steps.origin - steps.mean
    if w.roots:
        for k in range(w.dims):
            unit[k] *= w.roots[k]


cdef inline Steps fit(Recipe w, const double* row, double* unit) noexcept nogil:
    """Also writes the unit row. `largest` is 0 if it is flat. `unit` may be the row itself."""
    cdef Py_ssize_t k
    cdef double square = 0
    cdef Steps steps = Steps(1, 0, 0, 0, 0)
    if largest_size(row, w.dims) > 1e200:  # room for the sums
        steps.shrink = 2.0 ** -200
    if w.centre:  # around one of the values, so that a constant row becomes exactly 0
        steps.origin = row[0] * steps.shrink
        for k in range(w.dims):
            steps.mean += (
                (w.each[k] if w.each else 1) / w.total * (row[k] * steps.shrink - steps.origin)
            )
    shift(w, steps, row, unit)
    steps.largest = largest_size(unit, w.dims)
    if steps.largest:
        for k in range(w.dims):
            unit[k] /= steps.largest
        for k in range(w.dims):
            square += unit[k] if w.by_sum else unit[k] * unit[k]
        steps.gain = 1 / (square if w.by_sum else sqrt(square))
        for k in range(w.dims):
            unit[k] *= steps.gain
    if w.has_spare_column:
        unit[w.dims] = not steps.largest
    return steps


cdef Recipe recipe_of(Py_ssize_t dims, weights, roots, definition, bint keeps_flat) except *:
    total = dims if weights is None else weights.sum()
    return Recipe(
        dims, floats_of(weights), floats_of(roots), total, definition.centre,
        definition.is_distribution, keeps_flat,
    )


def unit_rows(rows, weights, definition, bint keeps_flat):
    """Return sqrt(w) * (x - mean) / norm, and the first flat row that it does not keep, or -1.

    An array of float64 gives an array, and vectors give vectors.
    """
    if not isinstance(rows, np.ndarray):
        units = UnitVectors(rows, weights, definition, keeps_flat)
        return units, units.flat
    cdef Py_ssize_t i, n, dims, flat = -1
    n, dims = rows.shape
    result, roots = np.empty((n, dims + keeps_flat)), None if weights is None else np.sqrt(weights)
    cdef Recipe w = recipe_of(dims, weights, roots, definition, keeps_flat)
    cdef const double* row = floats_of(rows)
    cdef double* unit = floats_of(result)
    with nogil:
        for i in range(n):
            if not (fit(w, row + i * dims, unit + i * (dims + keeps_flat)).largest or keeps_flat):
                flat = i
                break
    return result, flat


cdef class UnitVectors(DerivedVectors):
    cdef readonly Py_ssize_t flat
    cdef tuple arrays  # which own the memory below
    cdef Recipe w
    cdef Steps* steps

    def __init__(self, rows, weights, definition, bint keeps_flat):
        DerivedVectors.__init__(self, rows)
        self.dims += keeps_flat
        cdef Py_ssize_t i
        cdef double[::1] scratch = np.empty(self.dims)
        roots = None if weights is None else np.sqrt(weights)
        self.arrays = weights, roots, np.empty(self.n * sizeof(Steps) // sizeof(double))
        self.w, self.flat = recipe_of(self.source.dims, weights, roots, definition, keeps_flat), -1
        self.steps = <Steps*>floats_of(self.arrays[2])
        for i in range(self.n):
            self.steps[i] = fit(self.w, self.source.read(i, &scratch[0]), &scratch[0])
            if not (self.steps[i].largest or keeps_flat):
                self.flat = i
                break
            if i * self.dims % SCALED_CELLS_PER_CHECK < self.dims:
                PyErr_CheckSignals()

    cdef const double* read(self, Py_ssize_t row, double* scratch) noexcept nogil:
        cdef Steps steps = self.steps[row]
        cdef Py_ssize_t k
        cdef const double* values = self.source.read(row, scratch)
        if self.w.centre or self.w.roots or steps.shrink != 1 or not steps.largest:
            shift(self.w, steps, values, scratch)
            values = scratch
        if steps.largest:
            for k in range(self.w.dims):
                scratch[k] = values[k] / steps.largest * steps.gain
        if self.w.has_spare_column:
            scratch[self.w.dims] = not steps.largest
        return scratch
