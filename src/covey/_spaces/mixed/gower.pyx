"""The distance of Gower (1971): the weighted mean of the parts of the columns that count.

Columns come scaled by their weight, so a part is min(|x - y|, cap). They are in three runs, so that
each pays only for what it needs: plain numbers; categories, whose cap is their weight; and those
that do not always count. Built for each instruction set.
"""

from libc.math cimport INFINITY, isnan
from libc.stdlib cimport free

from covey._core.scratch cimport allocate
from covey._core.simd cimport (
    LANES, PANEL, VECS, chunks_of, mask, v_abs, v_equal, v_lanes, v_less, v_load, v_min, v_select,
    v_splat, v_store, vec,
)
from covey._metrics.counts cimport ratio
from covey._metrics.terms cimport ROWS
from covey._spaces.dense.tiles cimport TilePairs, point_to


cdef struct Runs:
    Py_ssize_t numbers  # where each ends
    Py_ssize_t categories
    Py_ssize_t dims
    const double* weights
    const double* caps
    const double* absences  # 0 if two zeros do not count, or else -inf
    double sure_weight  # of the first two


cdef inline bint gower_tile(
    int n_rows, int n_vecs, const Runs* runs, const double** rows, const double* panel, vec* values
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
    for k in range(runs.numbers):
        for r in range(n_rows):
            for v in range(n_vecs):
                gap = v_abs(v_splat(rows[r][k]) - v_load(panel + (k * n_vecs + v) * LANES))
                values[r * n_vecs + v] = values[r * n_vecs + v] + gap
    for k in range(runs.numbers, runs.categories):
        for r in range(n_rows):
            for v in range(n_vecs):
                gap = v_abs(v_splat(rows[r][k]) - v_load(panel + (k * n_vecs + v) * LANES))
                values[r * n_vecs + v] = values[r * n_vecs + v] + v_min(gap, v_splat(runs.caps[k]))
    if runs.categories == runs.dims:
        for cell in range(n_rows * n_vecs):
            values[cell] = values[cell] / v_splat(runs.sure_weight)
        return False

    for cell in range(n_rows * n_vecs):
        counted[cell] = shared[cell] = v_splat(runs.sure_weight)
    for k in range(runs.categories, runs.dims):
        weight = v_splat(runs.weights[k])
        for cell in range(n_rows * n_vecs):
            x = v_splat(rows[cell // n_vecs][k])
            y = v_load(panel + (k * n_vecs + cell % n_vecs) * LANES)
            gap, counts = v_abs(x - y), v_less(v_splat(runs.absences[k]), x + y)
            shared[cell] = shared[cell] + v_select(v_equal(gap, gap), weight, zero)
            counted[cell] = counted[cell] + v_select(counts, weight, zero)
            # A category that has no place in the column's order is inf.
            gap = v_select(v_equal(gap, v_splat(INFINITY)), weight, gap)
            values[cell] = values[cell] + v_select(counts, v_min(gap, v_splat(runs.caps[k])), zero)
    for cell in range(n_rows * n_vecs):
        undefined |= v_lanes(v_equal(shared[cell], zero))
        values[cell] = ratio(values[cell], counted[cell]) + zero / shared[cell]
    return undefined != 0


cdef class GowerPairs(TilePairs):
    cdef object columns_about  # which owns the memory below
    cdef Runs runs

    def __init__(self, formula, rows, columns, scaled):
        TilePairs.__init__(self, formula, rows, columns)
        cdef const double[::1] weights = scaled.weights, caps = scaled.caps
        cdef const double[::1] absences = scaled.absences
        self.columns_about = scaled
        self.runs = Runs(
            scaled.numbers, scaled.categories, self.formula.dims, &weights[0], &caps[0],
            &absences[0], scaled.weights[:scaled.categories].sum(),
        )
        self.cost *= 1 if self.runs.categories == self.runs.dims else 3

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef const double* points[ROWS]
        cdef vec values[ROWS * VECS]
        cdef Runs runs = self.runs
        cdef Py_ssize_t band, r, height, column, low, high
        cdef const double* panel
        cdef bint has_undefined
        cdef int v
        for band in range(chunks_of(count, ROWS)):
            height = min(ROWS, count - band * ROWS)
            point_to(self, rows + band * ROWS, height, points)
            column = start - start % PANEL
            while column < stop:
                panel = self.panels + column * runs.dims
                if height == 1:
                    has_undefined = gower_tile(1, VECS, &runs, points, panel, values)
                else:
                    has_undefined = gower_tile(ROWS, VECS, &runs, points, panel, values)
                low, high = max(column, start), min(column + PANEL, stop)
                for r in range(height):
                    if high - low == PANEL and not has_undefined:
                        for v in range(VECS):
                            v_store(
                                out[band * ROWS + r] + (low - start) + v * LANES,
                                values[r * VECS + v],
                            )
                    else:
                        self.copy_checked(
                            rows[band * ROWS + r], NULL, low, high - low,
                            <double*>&values[r * VECS] + (low - column),
                            out[band * ROWS + r] + (low - start),
                        )
                column += PANEL
        return 0

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        cdef const double* points[ROWS]
        cdef vec values[ROWS]
        cdef Runs runs = self.runs
        cdef Py_ssize_t part, band, r, first, width
        cdef double* panel = <double*>allocate(runs.dims * LANES, sizeof(double))
        try:
            for part in range(chunks_of(n_columns, LANES)):
                first, width = part * LANES, min(LANES, n_columns - part * LANES)
                self.pack(columns + first, width, panel)
                for band in range(chunks_of(count, ROWS)):
                    point_to(self, rows + band * ROWS, min(ROWS, count - band * ROWS), points)
                    gower_tile(ROWS, 1, &runs, points, panel, values)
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
                with gil:
                    raise ValueError(
                        f"rows {row} and {columns[first + at] if columns else first + at} have no "
                        "column in common, so they have no distance; fill in or drop one"
                    )
        return 0
