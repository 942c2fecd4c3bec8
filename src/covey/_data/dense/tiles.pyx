"""Pairs of points, measured by the tile of terms.pxd. Built for each instruction set.

The columns are packed once into panels. A block costs its pairs times the dimension, and
d(i, j) equals d(j, i) to the last bit.
"""

import numpy as np

from libc.stdlib cimport free

from covey._distance.metrics.terms cimport (
    BLOCK, NARROW, ROWS, STRIP, Formula, Request, measure, pair_cost, read_formula, rows_in_tile,
)
from covey._distance.pairwise cimport BLOCK_ROWS, PairwiseDistances, value_by_cells
from covey._utils.buffers cimport Cells, floats_of, packed_cells_of
from covey._utils.scratch cimport LINE_DOUBLES, allocate, first_whole_line
from covey._utils.simd cimport LANES, PANEL, VECS, chunks_of

cdef enum:
    CACHED_DOUBLES = 2048  # the panels that stay in the first-level cache while rows pass by


cdef inline void point_to(
    PointDistances self, const Py_ssize_t* rows, Py_ssize_t count, const double** points
) noexcept nogil:
    """Spare places in the last tile repeat the last row."""
    cdef Py_ssize_t r
    for r in range(chunks_of(count, ROWS) * ROWS):
        points[r] = self.rows + rows[min(r, count - 1)] * self.formula.dims


cdef class PointDistances(PairwiseDistances):
    """The points and the formula; a subclass defines `cells`."""

    cdef tuple arrays  # which own the memory below
    cdef const double* rows
    cdef const double* columns
    cdef Formula formula

    cdef int hold(self, formula, rows, columns, weights, double magnitude) except -1:
        cdef Cells own = packed_cells_of(rows), others = packed_cells_of(columns)
        self.arrays = rows, columns, weights, formula
        self.rows, self.columns = <double*>own.data, <double*>others.data
        self.formula = read_formula(formula, others.size // others.n_rows, floats_of(weights))
        self.describe(own.n_rows, others.n_rows, magnitude, pair_cost(&self.formula))
        return 0

    cdef void pack(self, const Py_ssize_t* columns, Py_ssize_t count, double* panel) noexcept nogil:
        """One vector of columns; spare lanes repeat the last."""
        cdef Py_ssize_t lane, k, dims = self.formula.dims
        cdef const double* point
        for lane in range(LANES):
            point = self.columns + columns[min(lane, count - 1)] * dims
            for k in range(dims):
                panel[k * LANES + lane] = point[k]

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        return value_by_cells(self, row, column)


cdef class TileDistances(PointDistances):
    """The formula's value for each prepared row and column."""

    cdef object panel_array
    cdef double* panels

    def __init__(self, formula, rows, columns, weights=None, double magnitude=1):
        self.hold(formula, rows, columns, weights, magnitude)
        cdef Py_ssize_t j, k, n = self.n_columns, dims = self.formula.dims
        cdef Py_ssize_t padded = chunks_of(n, PANEL) * PANEL
        cdef const double* point
        cdef double* lane
        self.panel_array = np.empty(padded * dims + LINE_DOUBLES)
        self.panels = first_whole_line(floats_of(self.panel_array))
        with nogil:
            for j in range(padded):  # spare lanes repeat the last point
                point = self.columns + min(j, n - 1) * dims
                lane = self.panels + (j - j % PANEL) * dims + j % PANEL
                for k in range(dims):
                    lane[k * PANEL] = point[k]

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef const double* points[BLOCK_ROWS]
        cdef double* parts[BLOCK_ROWS]
        cdef Py_ssize_t r, step = max(1, CACHED_DOUBLES // (PANEL * self.formula.dims)) * PANEL
        cdef Request request = Request(
            &self.formula, &points[0], self.panels, count, start, stop, &parts[0]
        )
        point_to(self, rows, count, points)
        while request.start < stop:
            request.stop = min(stop, request.start - request.start % PANEL + step)
            for r in range(count):
                parts[r] = out[r] + (request.start - start)
            if count == 1 or rows_in_tile(self.formula.term, VECS) == 1:
                measure(STRIP, &request)
            else:
                measure(BLOCK, &request)
            request.start = request.stop
        return 0

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        cdef const double* points[BLOCK_ROWS]
        cdef double* parts[BLOCK_ROWS]
        cdef double* panel = <double*>allocate(self.formula.dims * LANES, sizeof(double))
        cdef Request request = Request(&self.formula, &points[0], panel, count, 0, 0, &parts[0])
        cdef Py_ssize_t r, part
        point_to(self, rows, count, points)
        for part in range(chunks_of(n_columns, LANES)):
            request.stop = min(LANES, n_columns - part * LANES)
            self.pack(columns + part * LANES, request.stop, panel)
            for r in range(count):
                parts[r] = out[r] + part * LANES
            measure(NARROW, &request)
        free(panel)
        return 0


include "unpacked.pxi"
include "gapped.pxi"
include "unfused.pxi"
include "gower.pxi"
