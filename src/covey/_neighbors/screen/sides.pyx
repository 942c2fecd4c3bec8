"""Pairs that are exact within a range, and elsewhere only on the right side of it.

A quantile needs no more. Too many pairs lie within the bytes' error of a median, so this starts at
the 16 bits, whose bounds run both ways (codes.pyx). Where they leave many pairs, a float64 tile
measures all. Built for each instruction set.
"""

import numpy as np

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int16_t, int32_t

from covey._core.simd cimport (
    LANES, chunks_of, first_lane, mask, prefetch_bytes, v_lanes, v_less, v_load, v_max, v_select,
    v_splat, v_store, vec,
)
from covey._metrics.terms cimport Formula, read_formula
from covey._neighbors.screen.codes cimport Codes, Fine
from covey._neighbors.screen.sweep cimport cost_above, cost_below
from covey._neighbors.screen.tile cimport WIDTH_STEP
from covey._pairs.pairs cimport BLOCK_ROWS, Pairs

cdef enum:
    SIDE = 4  # of a tile
    PANEL = 16  # columns, which stay in the first cache
    WIDTH = 512  # of a patch
    PAIRS_A_DOUBT = 16  # so many pairs of a float64 tile take as long as one that is measured alone


cdef inline void multiply(
    const int16_t** rows, const int16_t** columns, Py_ssize_t length, int32_t* products
) noexcept nogil:
    cdef int32_t sums[SIDE * SIDE]
    cdef Py_ssize_t k, r, c
    for r in range(SIDE * SIDE):
        sums[r] = 0
    for k in range(length & -WIDTH_STEP):
        for r in range(SIDE):
            for c in range(SIDE):
                sums[r * SIDE + c] += rows[r][k] * columns[c][k]
    for r in range(SIDE):
        for c in range(SIDE):
            products[r * WIDTH + c] = sums[r * SIDE + c]


cdef inline void multiply_patch(
    const int16_t** rows, Py_ssize_t count, Codes columns, Py_ssize_t start, Py_ssize_t stop,
    int32_t* products,
) noexcept nogil:
    """Spare rows and columns repeat the last."""
    cdef const int16_t* own[BLOCK_ROWS]
    cdef const int16_t* others[PANEL]
    cdef Py_ssize_t r, c, panel, first, length = columns.length
    cdef Py_ssize_t n_tiles = chunks_of(count, SIDE), ahead = chunks_of(PANEL, n_tiles)
    for r in range(n_tiles * SIDE):
        own[r] = rows[min(r, count - 1)]
    for panel in range(chunks_of(stop - start, PANEL)):
        first = start + panel * PANEL
        for c in range(PANEL):
            others[c] = &columns.fine[min(first + c, stop - 1), 0]
        for r in range(n_tiles):
            prefetch_bytes(others[0] + (PANEL + r * ahead) * length, 2 * ahead * length)
            for c in range(PANEL // SIDE):
                multiply(
                    own + r * SIDE, others + c * SIDE, length,
                    products + r * SIDE * WIDTH + panel * PANEL + c * SIDE,
                )


cdef inline void coded_squares(
    Fine own, const int32_t* products, const double* scales, const double* squares,
    Py_ssize_t count, bint is_folded, double* out,
) noexcept nogil:
    cdef Py_ssize_t c
    cdef int32_t product
    for c in range(count):
        product = -products[c] if is_folded and products[c] < 0 else products[c]
        out[c] = max((own.square + squares[c]) - 2 * (own.scale * scales[c]) * product, 0)


cdef class SidedPairs(Pairs):
    """Among coded points. A distance under `low` may show as -inf, and a finite one over `high` as
    the largest float."""

    cdef Codes codes
    cdef Pairs pairs
    cdef double inner, outer  # the radii, between the points, of the range
    cdef const double[:, ::1] about

    def __init__(self, Codes codes, Pairs pairs, formula, double low, double high):
        cdef Formula own = read_formula(formula, 0, NULL)
        self.codes, self.pairs, self.about = codes, pairs, np.pad(
            [codes.about_array[name] for name in ("scale", "square", "error")], ((0, 0), (0, LANES))
        )
        self.inner, self.outer = sqrt(cost_below(&own, low)), sqrt(cost_above(&own, high))
        if cost_above(&own, DBL_MAX / 2) < 1e290:  # a bounded square might finish as inf
            self.outer = INFINITY
        self.describe(pairs.n_rows, pairs.n_columns, pairs.magnitude, pairs.cost / 4)

    cdef int upper_block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        if start <= rows[count - 1]:
            return self.pairs.upper_block(rows, count, start, stop, out)
        return self.block(rows, count, start, stop, out)

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        """For a scan: up to WIDTH columns, into rows that have a vector to spare."""
        cdef int32_t products[BLOCK_ROWS * WIDTH]
        cdef const int16_t* own[BLOCK_ROWS]
        cdef Py_ssize_t doubted[WIDTH + 1]
        cdef double values[WIDTH]
        cdef double* exact = &values[0]
        cdef Py_ssize_t r, at, n_doubted, allowance = count * (stop - start) // PAIRS_A_DOUBT
        for r in range(count):
            own[r] = &self.codes.fine[rows[r], 0]
        multiply_patch(own, count, self.codes, start, stop, products)
        for r in range(count):
            n_doubted = self.take_sides(rows[r], products + r * WIDTH, start, stop, out[r], doubted)
            allowance -= n_doubted
            if allowance < 0:
                return self.pairs.block(rows + r, count - r, start, stop, out + r)
            if n_doubted:
                self.pairs.cells(rows + r, 1, doubted, n_doubted, &exact)
            for at in range(n_doubted):
                out[r][doubted[at] - start] = values[at]
        return 0

    cdef Py_ssize_t take_sides(
        self, Py_ssize_t row, const int32_t* products, Py_ssize_t start, Py_ssize_t stop,
        double* out, Py_ssize_t* doubted,
    ) noexcept nogil:
        """Returns how many columns it has listed as in doubt."""
        cdef Fine own = self.codes.about[row]
        cdef Py_ssize_t v, at, column, count = 0, n_vecs = chunks_of(stop - start, LANES)
        cdef const double* errors = &self.about[2, start]
        cdef vec square, error, near, far, inner = v_splat(self.inner), outer = v_splat(self.outer)
        cdef mask is_under, is_over
        cdef unsigned lanes
        coded_squares(
            own, products, &self.about[0, start], &self.about[1, start], n_vecs * LANES,
            self.codes.is_folded, out,
        )
        for v in range(n_vecs):
            at = v * LANES
            square, error = v_load(out + at), v_load(errors + at) + own.error
            near, far = v_max(inner - error, v_splat(0)), outer + error
            is_under, is_over = v_less(square, near * near), v_less(far * far, square)
            v_store(out + at, v_select(is_under, v_splat(-INFINITY), v_splat(DBL_MAX)))
            lanes = v_lanes(is_under | is_over) ^ ((1 << LANES) - 1)
            while lanes:
                column, lanes = start + at + first_lane(lanes), lanes & (lanes - 1)
                doubted[count] = column
                count += column < stop
        return count
