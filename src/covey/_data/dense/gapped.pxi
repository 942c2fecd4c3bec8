"""Pairs of rows that hold NaN, each measured on the columns that both rows have (Dixon, 1979).

The other columns are zeroed on both sides, which adds nothing to any term, and the value is
multiplied by (all weight / shared weight) ^ rescale. Ranking, centring and normalising a row depend
on its partner here, so they are done pair by pair. Built for each instruction set.
"""

from covey._data.pair_errors import PAIR, NoDistance

from libc.math cimport NAN, isnan, sqrt
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from covey._distance.metrics.counts cimport is_counted
from covey._distance.metrics.terms cimport LANEWISE, Request, measure, weight_of
from covey._distance.pairwise cimport BLOCK_ROWS, chunk_rows
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport (
    LANES, chunks_of, first_lane, mask, v_abs, v_equal, v_fma, v_lanes, v_load, v_max, v_select,
    v_splat, v_sqrt, v_store, vec,
)
from covey._utils.vector_math cimport v_power


cdef void rank_again(double* lane, Py_ssize_t dims, double* below) noexcept nogil:
    """Close up the ranks that are left. Each is a multiple of 1/2, so they can be counted.

    `below` has room for 2 * dims counts.
    """
    cdef Py_ssize_t k, doubled
    memset(below, 0, 2 * dims * sizeof(double))
    for k in range(dims):
        if not isnan(lane[k * LANES]):
            below[<Py_ssize_t>(2 * lane[k * LANES]) + 1] += 1
    for doubled in range(1, 2 * dims):
        below[doubled] += below[doubled - 1]
    for k in range(dims):
        if not isnan(lane[k * LANES]):
            doubled = <Py_ssize_t>(2 * lane[k * LANES])
            lane[k * LANES] = (below[doubled] + below[doubled + 1] - 1) / 2


cdef class GappedDistances(PointDistances):
    """`far` is the distance from a row with no direction to one with, or NaN to refuse those."""

    cdef double rescale, far
    cdef bint is_ranked, centre, normalise, by_sum

    def __init__(
        self, formula, rows, columns, weights, double magnitude, definition, double rescale,
        double far,
    ):
        self.hold(formula, rows, columns, weights, magnitude)
        self.rescale, self.is_ranked = rescale, definition.is_ranked
        self.centre, self.normalise = definition.centre, definition.normalise
        self.by_sum, self.far = definition.is_distribution, far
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
        # The columns, a copy of each side, and the counts of ranks.
        cdef double* panels = <double*>allocate((3 * LANES + 2) * self.formula.dims, sizeof(double))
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

    cdef int measure_row(
        self, Py_ssize_t row, double* panels, Py_ssize_t width, double* out
    ) except -1 nogil:
        """Measure a row against the first panel, and return the lanes that have no distance."""
        cdef Py_ssize_t k, lane, dims = self.formula.dims
        cdef double* xs = panels + dims * LANES
        cdef double* ys = xs + dims * LANES
        cdef double values[LANES]
        cdef double* target = values
        cdef Request request = Request(&self.formula, <const double**>&xs, ys, 1, 0, LANES, &target)
        cdef vec x, y, zero = v_splat(0), shared = zero, total = zero
        cdef mask both
        cdef unsigned flat_x = 0, flat_y = 0
        for k in range(dims):
            x, y = v_splat(self.rows[row * dims + k]), v_load(panels + k * LANES)
            both = v_equal(x, x) & v_equal(y, y)
            v_store(xs + k * LANES, v_select(both, x, v_splat(NAN)))
            v_store(ys + k * LANES, v_select(both, y, v_splat(NAN)))
            shared = shared + v_select(both, v_splat(weight_of(&self.formula, k)), zero)
            total = total + weight_of(&self.formula, k)
        if self.is_ranked:
            for lane in range(LANES):
                rank_again(xs + lane, dims, ys + dims * LANES)
                rank_again(ys + lane, dims, ys + dims * LANES)
        if not is_counted(self.formula.term):  # whose tile skips the gaps itself
            flat_x, flat_y = self.close(xs, shared), self.close(ys, shared)
        measure(LANEWISE, &request)
        x = v_load(values)
        if self.rescale == 1:
            x = x * (total / shared)
        elif self.rescale:
            x = x * v_power(total / shared, self.rescale)
        v_store(values, x)
        if flat_x | flat_y:
            for lane in range(width):
                if (flat_x | flat_y) >> lane & 1:
                    values[lane] = 0 if (flat_x & flat_y) >> lane & 1 else self.far
        memcpy(out, values, width * sizeof(double))
        return v_lanes(v_equal(shared, zero)) | (flat_x | flat_y if isnan(self.far) else 0)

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
                x = v_select(v_equal(x, x), x - origin, zero)
                mean = mean + x * weight_of(&self.formula, k)
            mean = mean / shared
        for k in range(dims):
            x = v_load(panel + k * LANES)
            x = v_select(v_equal(x, x), (x - origin) - mean, zero)
            largest = v_max(largest, v_abs(x))
            v_store(panel + k * LANES, x)
        if not self.normalise:
            return 0
        for k in range(dims):
            x = v_load(panel + k * LANES) / largest * sqrt(weight_of(&self.formula, k))
            norm = norm + x if self.by_sum else v_fma(x, x, norm)
            v_store(panel + k * LANES, x)
        norm = norm if self.by_sum else v_sqrt(norm)
        for k in range(dims):
            v_store(panel + k * LANES, v_load(panel + k * LANES) / norm)
        return v_lanes(v_equal(largest, zero))

    cdef int refuse(self, Py_ssize_t row, Py_ssize_t column) except -1 with gil:
        cause = "have no column in common"
        cdef Py_ssize_t k, dims = self.formula.dims
        for k in range(dims):
            if not isnan(self.rows[row * dims + k]) and not isnan(self.columns[column * dims + k]):
                flat = "constant" if self.centre else "zero"
                cause = f"share only columns on which one of them is {flat}"
        raise NoDistance(
            row, column, f"{PAIR} {cause}, so they have no distance; fill in or drop one"
        )
