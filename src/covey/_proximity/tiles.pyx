"""Pairs of points, measured by the tile of terms.pxd. Built for each instruction set.

The columns are packed once into panels. A block costs its pairs times the dimension, and
d(i, j) equals d(j, i) to the last bit.
"""

import numpy as np

from covey._core.arrays import aligned_empty

from libc.math cimport NAN, isnan, sqrt
from libc.stdlib cimport free
from libc.string cimport memcpy

from covey._core.scratch cimport allocate
from covey._core.simd cimport (
    LANES, PANEL, VECS, chunks_of, first_lane, mask, v_abs, v_equal, v_fma, v_lanes, v_load, v_max,
    v_select, v_splat, v_sqrt, v_store, vec,
)
from covey._core.vector_math cimport v_power
from covey._proximity.pairs cimport BLOCK_ROWS, Pairs, chunk_rows, condensed_row
from covey._proximity.terms cimport (
    ABSOLUTE, ANGLE, BRAY_CURTIS, CANBERRA, JACCARD, LARGEST, POWER, PRODUCT, ROWS, SQUARED,
    UNEQUAL, WHOLE_POWER, Formula, finish, read_formula, rows_in_tile, tile,
)

cdef enum:
    CACHED_DOUBLES = 2048  # the panels that stay in the first-level cache while rows pass by

cdef enum Shape:
    BLOCK  # several rows by a panel
    STRIP  # one row by a panel
    NARROW  # several rows by one vector
    LANEWISE  # one vector by one vector


cdef struct Request:
    const Formula* formula
    const double** rows
    const double* panels
    Py_ssize_t count  # rows; the list is padded to a whole tile
    Py_ssize_t start  # columns, counted from the first panel
    Py_ssize_t stop
    double** out


cdef inline void measure_shape(int term, Shape shape, const Request* request) noexcept nogil:
    cdef int n_rows = rows_in_tile(term) if shape == BLOCK or shape == NARROW else 1
    cdef int n_vecs = VECS if shape == BLOCK or shape == STRIP else 1
    cdef Py_ssize_t width = n_vecs * LANES, start = request.start, stop = request.stop
    cdef Py_ssize_t first_row, column, low, high
    cdef Formula formula = request.formula[0]
    cdef vec values[ROWS * VECS]
    cdef double edge[ROWS * PANEL]
    cdef double* target
    cdef bint inside
    cdef int r, v
    first_row = 0
    while first_row < request.count:
        column = start - start % width
        while column < stop:
            tile(
                term, n_rows, n_vecs, &formula, request.rows + first_row,
                request.panels + column * formula.dims, width, values, shape == LANEWISE,
            )
            low, high = max(column, start), min(column + width, stop)
            inside = high - low == width and first_row + n_rows <= request.count
            for r in range(n_rows):
                target = request.out[first_row + r] + (low - start) if inside else edge + r * width
                for v in range(n_vecs):
                    v_store(target + v * LANES, finish(&formula, values[r * n_vecs + v]))
            if not inside:
                for r in range(min(n_rows, request.count - first_row)):
                    memcpy(
                        request.out[first_row + r] + (low - start),
                        edge + r * width + (low - column), (high - low) * sizeof(double),
                    )
            column += width
        first_row += n_rows


cdef inline void measure_term(int term, Shape shape, const Request* request) noexcept nogil:
    if shape == LANEWISE:
        measure_shape(term, LANEWISE, request)
    elif shape == NARROW:
        measure_shape(term, NARROW, request)
    elif shape == STRIP or rows_in_tile(term) == 1:
        measure_shape(term, STRIP, request)
    else:
        measure_shape(term, BLOCK, request)


cdef void measure(Shape shape, const Request* request) noexcept nogil:
    cdef int term = request.formula.term
    if term == SQUARED:
        measure_term(SQUARED, shape, request)
    elif term == ABSOLUTE:
        measure_term(ABSOLUTE, shape, request)
    elif term == LARGEST:
        measure_term(LARGEST, shape, request)
    elif term == PRODUCT:
        measure_term(PRODUCT, shape, request)
    elif term == POWER:
        measure_term(POWER, shape, request)
    elif term == WHOLE_POWER:
        measure_term(WHOLE_POWER, shape, request)
    elif term == ANGLE:
        measure_term(ANGLE, shape, request)
    elif term == UNEQUAL:
        measure_term(UNEQUAL, shape, request)
    elif term == JACCARD:
        measure_term(JACCARD, shape, request)
    elif term == CANBERRA:
        measure_term(CANBERRA, shape, request)
    else:
        measure_term(BRAY_CURTIS, shape, request)


cdef void pack_panels(const double[:, ::1] points, double* panels) noexcept nogil:
    """Spare lanes repeat the last point."""
    cdef Py_ssize_t j, k, n = points.shape[0], dims = points.shape[1]
    cdef const double* point
    cdef double* lane
    for j in range(chunks_of(n, PANEL) * PANEL):
        point, lane = &points[min(j, n - 1), 0], panels + (j - j % PANEL) * dims + j % PANEL
        for k in range(dims):
            lane[k * PANEL] = point[k]


def condensed_at_once(const double[:, ::1] points, formula):
    """pdist in one call, for a few points and a formula that takes no weights."""
    cdef Py_ssize_t i, n = points.shape[0], dims = points.shape[1]
    result = np.empty(n * (n - 1) // 2)
    cdef double[::1] condensed = result
    cdef Formula plain = read_formula(formula, dims, NULL)
    cdef double* panels = <double*>allocate(chunks_of(n, PANEL) * PANEL * dims, sizeof(double))
    cdef const double* row
    cdef double* out
    cdef Request request = Request(&plain, &row, panels, 1, 0, n, &out)
    pack_panels(points, panels)
    for i in range(n - 1):
        row, out, request.start = &points[i, 0], &condensed[condensed_row(n, i) + i + 1], i + 1
        measure(STRIP, &request)
    free(panels)
    return result


cdef class PointPairs(Pairs):
    """The points and the formula; subclasses measure."""

    cdef const double[:, ::1] rows, columns
    cdef const double[::1] weights
    cdef Formula formula

    def __init__(self, formula, rows, columns, weights, double magnitude):
        self.rows, self.columns, self.weights = rows, columns, weights
        self.formula = read_formula(formula, rows.shape[1], &self.weights[0])
        cost = rows.shape[1] * (12.0 if formula.term == POWER else 0.2) / LANES
        Pairs.__init__(self, len(rows), len(columns), magnitude, cost + 0.2)

    cdef inline void pack(
        self, const Py_ssize_t* columns, Py_ssize_t count, double* panel
    ) noexcept nogil:
        """One vector of columns; spare lanes repeat the last."""
        cdef Py_ssize_t lane, k
        cdef const double* point
        for lane in range(LANES):
            point = &self.columns[columns[min(lane, count - 1)], 0]
            for k in range(self.formula.dims):
                panel[k * LANES + lane] = point[k]


cdef class TilePairs(PointPairs):
    """The formula's value for each prepared row and column."""

    cdef double[:, :, ::1] panels

    def __init__(self, formula, rows, columns, weights, double magnitude=1):
        PointPairs.__init__(self, formula, rows, columns, weights, magnitude)
        self.panels = aligned_empty(chunks_of(self.n_columns, PANEL), self.formula.dims, PANEL)
        with nogil:
            pack_panels(self.columns, &self.panels[0, 0, 0])

    cdef inline void point_to(
        self, const Py_ssize_t* rows, Py_ssize_t count, const double** points
    ) noexcept nogil:
        cdef Py_ssize_t r
        for r in range(chunks_of(count, ROWS) * ROWS):
            points[r] = &self.rows[rows[min(r, count - 1)], 0]

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef const double* points[BLOCK_ROWS]
        cdef double* parts[BLOCK_ROWS]
        cdef Py_ssize_t r, step = max(1, CACHED_DOUBLES // (PANEL * self.formula.dims)) * PANEL
        cdef Request request = Request(
            &self.formula, &points[0], &self.panels[0, 0, 0], count, start, stop, &parts[0]
        )
        self.point_to(rows, count, points)
        while request.start < stop:
            request.stop = min(stop, request.start - request.start % PANEL + step)
            for r in range(count):
                parts[r] = out[r] + (request.start - start)
            measure(STRIP if count == 1 else BLOCK, &request)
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
        self.point_to(rows, count, points)
        for part in range(chunks_of(n_columns, LANES)):
            request.stop = min(LANES, n_columns - part * LANES)
            self.pack(columns + part * LANES, request.stop, panel)
            for r in range(count):
                parts[r] = out[r] + part * LANES
            measure(NARROW, &request)
        free(panel)
        return 0


cdef class GappedPairs(PointPairs):
    """The same for rows that hold NaN: each pair is measured on the columns that both rows have.

    The other columns are zeroed on both sides, which adds nothing to any term, and the value is
    multiplied by (all weight / shared weight) ^ rescale. Centring and normalising a row depend on
    its partner here, so they are done pair by pair.
    """

    cdef double rescale
    cdef bint centre, normalise

    def __init__(
        self, formula, rows, columns, weights, double magnitude, *, rescale, centre, normalise
    ):
        PointPairs.__init__(self, formula, rows, columns, weights, magnitude)
        self.rescale, self.centre, self.normalise = rescale, centre, normalise
        self.cost *= 20

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef Py_ssize_t columns[LANES]
        cdef double* parts[BLOCK_ROWS]
        cdef Py_ssize_t r, part, width
        for part in range(chunks_of(stop - start, LANES)):
            width = chunk_rows(part, LANES, stop - start, columns)
            for r in range(width):
                columns[r] += start
            for r in range(count):
                parts[r] = out[r] + part * LANES
            self.cells(rows, count, columns, width, parts)
        return 0

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        cdef double* panels = <double*>allocate(3 * self.formula.dims * LANES, sizeof(double))
        cdef Py_ssize_t r, part, width
        cdef unsigned undefined
        for part in range(chunks_of(n_columns, LANES)):
            width = min(LANES, n_columns - part * LANES)
            self.pack(columns + part * LANES, width, panels)
            for r in range(count):
                undefined = self.measure_row(rows[r], panels, width, out[r] + part * LANES)
                if undefined:
                    free(panels)
                    self.refuse(rows[r], columns[part * LANES + first_lane(undefined)])
        free(panels)
        return 0

    cdef unsigned measure_row(
        self, Py_ssize_t row, double* panels, Py_ssize_t width, double* out
    ) noexcept nogil:
        """Measure a row against the first panel, and return the lanes that have no distance."""
        cdef Py_ssize_t k, dims = self.formula.dims
        cdef double* xs = panels + dims * LANES
        cdef double* ys = xs + dims * LANES
        cdef double values[LANES]
        cdef double* target = values
        cdef Request request = Request(&self.formula, <const double**>&xs, ys, 1, 0, LANES, &target)
        cdef vec x, y, zero = v_splat(0), shared = zero, total = zero
        cdef mask both
        cdef unsigned undefined
        for k in range(dims):
            x, y = v_splat(self.rows[row, k]), v_load(panels + k * LANES)
            both = v_equal(x, x) & v_equal(y, y)
            v_store(xs + k * LANES, v_select(both, x, v_splat(NAN)))
            v_store(ys + k * LANES, v_select(both, y, v_splat(NAN)))
            shared = shared + v_select(both, v_splat(self.weights[k]), zero)
            total = total + self.weights[k]
        undefined = v_lanes(v_equal(shared, zero)) | self.close(xs, shared) | self.close(ys, shared)
        measure(LANEWISE, &request)
        x = v_load(values)
        if self.rescale == 1:
            x = x * (total / shared)
        elif self.rescale:
            x = x * v_power(total / shared, self.rescale)
        v_store(values, x)
        memcpy(out, values, width * sizeof(double))
        return undefined

    cdef unsigned close(self, double* panel, vec shared) noexcept nogil:
        """Centre and normalise as asked, with 0 in the gaps; return the lanes that cannot be."""
        cdef Py_ssize_t k, dims = self.formula.dims
        cdef vec x, zero = v_splat(0), origin = zero, mean = zero, largest = zero, norm = zero
        if self.centre:  # around one of the values, so that a constant row becomes exactly 0
            for k in range(dims):
                x = v_load(panel + k * LANES)
                origin = v_select(v_equal(x, x), x, origin)
            for k in range(dims):
                x = v_load(panel + k * LANES)
                mean = mean + v_select(v_equal(x, x), x - origin, zero) * self.weights[k]
            mean = mean / shared
        for k in range(dims):
            x = v_load(panel + k * LANES)
            x = v_select(v_equal(x, x), (x - origin) - mean, zero)
            largest = v_max(largest, v_abs(x))
            v_store(panel + k * LANES, x)
        if not self.normalise:
            return 0
        for k in range(dims):
            x = v_load(panel + k * LANES) / largest * sqrt(self.weights[k])
            norm = v_fma(x, x, norm)
            v_store(panel + k * LANES, x)
        for k in range(dims):
            v_store(panel + k * LANES, v_load(panel + k * LANES) / v_sqrt(norm))
        return v_lanes(v_equal(largest, zero))

    cdef int refuse(self, Py_ssize_t row, Py_ssize_t column) except -1 with gil:
        cause = "have no column in common"
        for k in range(self.formula.dims):
            if not isnan(self.rows[row, k]) and not isnan(self.columns[column, k]):
                flat = "constant" if self.centre else "zero"
                cause = f"share only columns on which one of them is {flat}"
        raise ValueError(
            f"rows {row} and {column} {cause}, so they have no distance; fill in or drop one"
        )
