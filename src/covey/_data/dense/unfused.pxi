"""Euclidean and cosine distances to the last bit as SciPy 1.17 has them on x86-64, so that they
tie where SciPy's do.

Each product is rounded before it is added, which the tile of terms.pxd does not wait for. A dot
product sums its even and its odd features apart, and adds one that is left over last. A cosine is
that over the product of the two lengths. Built for each instruction set.
"""

import numpy as np

from libc.math cimport sqrt
from libc.string cimport memcpy

from covey._distance.metrics.terms cimport PRODUCT, SQUARED, finished
from covey._distance.pairwise cimport BLOCK_ROWS, PairwiseDistances, value_by_block
from covey._utils.simd cimport (
    LANES, PANEL, PANEL_ROWS, VECS, v_load, v_max, v_min, v_splat, v_store, vec,
)


cdef inline void add_features(
    int term, int n_rows, const double** rows, const double* panel, Py_ssize_t k, Py_ssize_t stop,
    vec* sums,
) noexcept nogil:
    """From k on: each one's squared gap, or every second one's product."""
    cdef vec x, y
    cdef int r, v
    while k < stop:
        for r in range(n_rows):
            x = v_splat(rows[r][k])
            for v in range(VECS):
                y = v_load(panel + k * PANEL + v * LANES)
                y = (x - y) * (x - y) if term == SQUARED else x * y
                sums[r * VECS + v] = sums[r * VECS + v] + y
        k += 1 if term == SQUARED else 2


cdef inline void sum_tile(
    int term, int n_rows, const double** rows, const double* panel, Py_ssize_t dims, vec* sums
) noexcept nogil:
    cdef vec odd[PANEL_ROWS * VECS]
    cdef int cell
    for cell in range(n_rows * VECS):
        sums[cell] = odd[cell] = v_splat(0)
    if term == SQUARED:
        add_features(SQUARED, n_rows, rows, panel, 0, dims, sums)
        return
    add_features(PRODUCT, n_rows, rows, panel, 0, dims - 1, sums)
    add_features(PRODUCT, n_rows, rows, panel, 1, dims, odd)
    for cell in range(n_rows * VECS):
        sums[cell] = sums[cell] + odd[cell]
    add_features(PRODUCT, n_rows, rows, panel, dims - dims % 2, dims, sums)


cdef lengths_of(const double[:, ::1] table):
    """With ones after them, up to a whole panel or tile."""
    cdef double[::1] lengths = np.ones(table.shape[0] + PANEL)
    cdef Py_ssize_t row, k, dims = table.shape[1]
    cdef double sums[3]
    for row in range(table.shape[0]):
        sums[0] = sums[1] = sums[2] = 0
        for k in range(dims):
            sums[k % 2 if k < dims - dims % 2 else 2] += table[row, k] * table[row, k]
        lengths[row] = sqrt(sums[0] + sums[1] + sums[2])
    return lengths


cdef class UnfusedDistances(TileDistances):
    """Under the term SQUARED the formula finishes a distance; under PRODUCT it is 1 - cosine."""

    cdef double[::1] row_lengths, column_lengths

    def __init__(self, formula, rows, columns, double magnitude):
        TileDistances.__init__(self, formula, rows, columns, None, magnitude)
        if self.formula.term == PRODUCT:
            self.row_lengths = lengths_of(rows)
            self.column_lengths = self.row_lengths if rows is columns else lengths_of(columns)

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        if self.formula.term == SQUARED and count == 1:
            measure_block(self, SQUARED, 1, rows, count, start, stop, out)
        elif self.formula.term == SQUARED:
            measure_block(self, SQUARED, PANEL_ROWS, rows, count, start, stop, out)
        elif count == 1:
            measure_block(self, PRODUCT, 1, rows, count, start, stop, out)
        else:
            measure_block(self, PRODUCT, PANEL_ROWS, rows, count, start, stop, out)
        return 0

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        return value_by_block(self, row, column)

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        return PairwiseDistances.cells(self, rows, count, columns, n_columns, out)


cdef inline void finish_row(
    UnfusedDistances self, int term, const vec* sums, Py_ssize_t row, Py_ssize_t column,
    double* target,
) noexcept nogil:
    """The distances of a row to one panel, from its sums."""
    cdef vec distance, cosine
    cdef int v
    for v in range(VECS):
        if term == SQUARED:
            distance = finished(&self.formula, sums[v])
        else:
            cosine = sums[v] / (
                v_load(&self.column_lengths[column + v * LANES]) * self.row_lengths[row]
            )
            distance = v_splat(1) - v_max(v_min(cosine, v_splat(1)), v_splat(-1))
        v_store(target + v * LANES, distance)


cdef inline void measure_block(
    UnfusedDistances self, int term, int n_rows, const Py_ssize_t* rows, Py_ssize_t count,
    Py_ssize_t start, Py_ssize_t stop, double** out,
) noexcept nogil:
    cdef const double* points[BLOCK_ROWS]
    cdef vec sums[PANEL_ROWS * VECS]
    cdef double edge[PANEL]
    cdef double* target
    cdef Py_ssize_t first, low, high, column = start - start % PANEL, dims = self.formula.dims
    cdef int r
    point_to(self, rows, count, points)
    while column < stop:
        low, high, first = max(column, start), min(column + PANEL, stop), 0
        while first < count:
            sum_tile(term, n_rows, points + first, self.panels + column * dims, dims, sums)
            for r in range(min(n_rows, count - first)):
                target = out[first + r] + (low - start) if high - low == PANEL else edge
                finish_row(self, term, sums + r * VECS, rows[first + r], column, target)
                if high - low < PANEL:
                    memcpy(
                        out[first + r] + (low - start), edge + (low - column),
                        (high - low) * sizeof(double),
                    )
            first += n_rows
        column += PANEL
