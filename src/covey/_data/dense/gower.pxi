"""The distance of Gower (1971) where some columns do not always count.

It is the weighted mean of the parts of those that do. Columns come scaled by their weight, so a
part is min(|x - y|, cap). Those that always count come first, and cost less. Built for each
instruction set.
"""

from covey._data.pair_errors import OF_TWO_TABLES, PAIR, NoDistance

from libc.math cimport INFINITY, isnan
from libc.stdlib cimport free

from covey._distance.metrics.counts cimport ratio
from covey._distance.metrics.terms cimport ROWS
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport (
    LANES, PANEL, PANEL_ROWS, VECS, chunks_of, mask, v_abs, v_equal, v_lanes, v_less, v_load, v_min,
    v_select, v_splat, v_store, vec,
)


cdef struct Columns:
    Py_ssize_t n_sure
    Py_ssize_t dims
    const double* weights
    const double* caps
    const double* absences  # 0 if two zeros do not count, or else -inf
    double sure_weight


cdef inline bint gower_tile(
    int n_rows, int n_vecs, const Columns* about, const double** rows, const double* panel,
    vec* values,
) noexcept nogil:
    """values[r * n_vecs + v], which is NaN if two rows have no column in common; and if any is."""
    cdef vec counted[ROWS * VECS]
    cdef vec shared[ROWS * VECS]
    cdef vec x, y, gap, weight, zero = v_splat(0)
    cdef mask counts
    cdef Py_ssize_t k
    cdef int r, v, cell
    cdef unsigned undefined = 0
    for cell in range(n_rows * n_vecs):
        values[cell] = zero
    for k in range(about.n_sure):
        for r in range(n_rows):
            for v in range(n_vecs):
                gap = v_abs(v_splat(rows[r][k]) - v_load(panel + (k * n_vecs + v) * LANES))
                values[r * n_vecs + v] = values[r * n_vecs + v] + v_min(gap, v_splat(about.caps[k]))

    for cell in range(n_rows * n_vecs):
        counted[cell] = shared[cell] = v_splat(about.sure_weight)
    for k in range(about.n_sure, about.dims):
        weight = v_splat(about.weights[k])
        for cell in range(n_rows * n_vecs):
            x = v_splat(rows[cell // n_vecs][k])
            y = v_load(panel + (k * n_vecs + cell % n_vecs) * LANES)
            gap, counts = v_abs(x - y), v_less(v_splat(about.absences[k]), x + y)
            shared[cell] = shared[cell] + v_select(v_equal(gap, gap), weight, zero)
            counted[cell] = counted[cell] + v_select(counts, weight, zero)
            # A category that has no place in the column's order is inf.
            gap = v_select(v_equal(gap, v_splat(INFINITY)), weight, gap)
            values[cell] = values[cell] + v_select(counts, v_min(gap, v_splat(about.caps[k])), zero)
    for cell in range(n_rows * n_vecs):
        undefined |= v_lanes(v_equal(shared[cell], zero))
        values[cell] = ratio(values[cell], counted[cell]) + zero / shared[cell]
    return undefined != 0


cdef class GowerDistances(TileDistances):
    cdef object scaled  # which owns the memory below
    cdef Columns about

    def __init__(self, formula, rows, columns, scaled):
        TileDistances.__init__(self, formula, rows, columns)
        cdef const double[::1] weights = scaled.weights, absences = scaled.absences
        self.scaled = scaled
        self.about = Columns(
            scaled.n_sure, self.formula.dims, &weights[0], self.formula.caps, &absences[0],
            scaled.weights[:scaled.n_sure].sum(),
        )
        self.cost *= 3

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef const double* points[ROWS]
        cdef vec values[ROWS * VECS]
        cdef Columns about = self.about
        cdef Py_ssize_t band, first, r, height, column, low, high
        cdef const double* panel
        cdef bint has_undefined
        cdef int v
        for band in range(chunks_of(count, PANEL_ROWS)):
            first = band * PANEL_ROWS
            height = min(PANEL_ROWS, count - first)
            point_to(self, rows + first, height, points)
            column = start - start % PANEL
            while column < stop:
                panel = self.panels + column * about.dims
                if height == 1:
                    has_undefined = gower_tile(1, VECS, &about, points, panel, values)
                else:
                    has_undefined = gower_tile(PANEL_ROWS, VECS, &about, points, panel, values)
                low, high = max(column, start), min(column + PANEL, stop)
                for r in range(height):
                    if high - low == PANEL and not has_undefined:
                        for v in range(VECS):
                            v_store(
                                out[first + r] + (low - start) + v * LANES, values[r * VECS + v]
                            )
                    else:
                        self.copy_checked(
                            rows[first + r], NULL, low, high - low,
                            <double*>&values[r * VECS] + (low - column),
                            out[first + r] + (low - start),
                        )
                column += PANEL
        return 0

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        cdef const double* points[ROWS]
        cdef vec values[ROWS]
        cdef Columns about = self.about
        cdef Py_ssize_t part, band, r, first, width
        cdef double* panel = <double*>allocate(about.dims * LANES, sizeof(double))
        try:
            for part in range(chunks_of(n_columns, LANES)):
                first, width = part * LANES, min(LANES, n_columns - part * LANES)
                self.pack(columns + first, width, panel)
                for band in range(chunks_of(count, ROWS)):
                    point_to(self, rows + band * ROWS, min(ROWS, count - band * ROWS), points)
                    gower_tile(ROWS, 1, &about, points, panel, values)
                    for r in range(band * ROWS, min((band + 1) * ROWS, count)):
                        self.copy_checked(
                            rows[r], columns, first, width, <double*>&values[r % ROWS],
                            out[r] + first,
                        )
        finally:
            free(panel)
        return 0

    cdef inline int copy_checked(
        self, Py_ssize_t row, const Py_ssize_t* columns, Py_ssize_t first, Py_ssize_t count,
        const double* values, double* out,
    ) except -1 nogil:
        """For the columns from `first` in the list, or else in order."""
        cdef Py_ssize_t at
        for at in range(count):
            out[at] = values[at]
            if isnan(values[at]):
                self.refuse(row, columns[first + at] if columns else first + at)
        return 0

    cdef int refuse(self, Py_ssize_t row, Py_ssize_t column) except -1 with gil:
        """Another table's rows may have been put in any order."""
        pair = PAIR if self.rows == self.columns else OF_TWO_TABLES
        raise NoDistance(
            row, column,
            f"{pair} have no column in common, so they have no distance; fill in or drop one",
        )
