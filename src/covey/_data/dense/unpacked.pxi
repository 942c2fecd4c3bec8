"""Pairs of vectors, which are packed for the tile a panel at a time, so that none is copied whole.

Its values are those of tiles.pyx to the last bit. Built for each instruction set.
"""

from libc.stdlib cimport free
from libc.string cimport memcpy

from covey._distance.metrics.terms cimport (
    BLOCK, LANEWISE, NARROW, ROWS, STRIP, Formula, Request, measure, pair_cost, read_formula,
    rows_in_tile,
)
from covey._distance.pairwise cimport BLOCK_ROWS, PairwiseDistances, value_by_cells
from covey._utils.buffers cimport floats_of
from covey._utils.scratch cimport LINE_DOUBLES, allocate, first_whole_line
from covey._utils.simd cimport LANES, PANEL, VECS, chunks_of, interleave
from covey._utils.vectors cimport Vectors, as_vectors


cdef inline void pack(
    int width, Vectors vectors, const Py_ssize_t* columns, Py_ssize_t first, Py_ssize_t count,
    double* scratch, double* panel,
) noexcept nogil:
    """Columns from the list, or else in order. Spare lanes repeat the last."""
    cdef const double* points[LANES]
    cdef Py_ssize_t at, lane, column, dims = vectors.dims
    if columns:
        for at in range(count):
            vectors.foresee(columns[first + at])
    for at in range(width):
        lane = at % LANES
        if at < count:
            column = columns[first + at] if columns else first + at
            points[lane] = vectors.read(column, scratch + lane * dims)
        else:
            points[lane] = points[(at - 1) % LANES]
        if lane == LANES - 1:
            interleave(points, dims, panel + (at - lane), width)


cdef int measure_panel(
    Vectors columns, Request request, Py_ssize_t upcoming, Py_ssize_t stop
) except -1 nogil:
    """A tile at a time, while the next panel's columns come from memory, a few with each."""
    cdef Py_ssize_t _column, left = request.count, share = chunks_of(PANEL, chunks_of(left, ROWS))
    cdef bint is_strip = left == 1 or rows_in_tile(request.formula.term, VECS) == 1
    while left > 0:
        for _column in range(min(share, stop - upcoming)):
            columns.foresee(upcoming)
            upcoming += 1
        request.count = min(ROWS, left)
        if is_strip:
            measure(STRIP, &request)
        else:
            measure(BLOCK, &request)
        request.rows, request.out, left = request.rows + ROWS, request.out + ROWS, left - ROWS
    return 0


cdef class VectorDistances(PairwiseDistances):
    cdef Vectors rows, columns
    cdef object weights
    cdef Formula formula

    def __init__(self, formula, rows, columns, weights=None, double magnitude=1):
        self.rows, self.columns, self.weights = as_vectors(rows), as_vectors(columns), weights
        self.formula = read_formula(formula, self.columns.dims, floats_of(weights))
        self.describe(self.rows.n, self.columns.n, magnitude, pair_cost(&self.formula))
        self.packs_columns = True

    cdef int measure_some(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t start, Py_ssize_t stop, double** out,
    ) except -1 nogil:
        cdef const double* points[BLOCK_ROWS]
        cdef double* parts[BLOCK_ROWS]
        cdef Py_ssize_t r, dims = self.formula.dims, first = start
        cdef void* memory = allocate((PANEL + LANES + count) * dims + LINE_DOUBLES, sizeof(double))
        cdef double* panel = first_whole_line(memory)
        cdef double* scratch = panel + PANEL * dims
        cdef Request request = Request(&self.formula, &points[0], panel, count, 0, 0, &parts[0])
        for r in range(count):
            points[r] = self.rows.read(rows[r], scratch + (LANES + r) * dims)
        for r in range(count, chunks_of(count, ROWS) * ROWS):
            points[r] = points[count - 1]
        while first < stop:
            request.stop = min(PANEL, stop - first)
            for r in range(count):
                parts[r] = out[r] + (first - start)
            if request.stop <= LANES:
                pack(LANES, self.columns, columns, first, request.stop, scratch, panel)
                measure(NARROW, &request)
            else:
                pack(PANEL, self.columns, columns, first, request.stop, scratch, panel)
                measure_panel(self.columns, request, first + PANEL, 0 if columns else stop)
            first += request.stop
        free(memory)
        return 0

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        return self.measure_some(rows, count, NULL, start, stop, out)

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        return self.measure_some(rows, count, columns, 0, n_columns, out)

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        return value_by_cells(self, row, column)

    cdef int values(
        self, const Py_ssize_t* rows, const Py_ssize_t* columns, Py_ssize_t count, double* out
    ) except -1 nogil:
        cdef Py_ssize_t part, size = LANES * self.formula.dims
        cdef void* memory = allocate(3 * size + LINE_DOUBLES, sizeof(double))
        cdef double* own = first_whole_line(memory)
        cdef double* other = own + size
        cdef Request request = Request(&self.formula, <const double**>&own, other, 1, 0, 0, &out)
        for part in range(chunks_of(count, LANES)):
            request.stop = min(LANES, count - part * LANES)
            pack(LANES, self.rows, rows, part * LANES, request.stop, other + size, own)
            pack(LANES, self.columns, columns, part * LANES, request.stop, other + size, other)
            measure(LANEWISE, &request)
            out += request.stop
        free(memory)
        return 0

    cdef int upper_block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        """A row alone would pack its columns again, so all take the diagonal's stretch together."""
        cdef double* parts[BLOCK_ROWS]
        cdef Py_ssize_t r, first, corner = max(start, min(rows[count - 1] + 1, stop))
        cdef Py_ssize_t width = corner - start
        for r in range(count):
            parts[r] = out[r] + width
        if corner < stop:
            self.block(rows, count, corner, stop, parts)
        if not width:
            return 0
        cdef double* cells = <double*>allocate(count * width, sizeof(double))
        for r in range(count):
            parts[r] = cells + r * width
        try:
            self.block(rows, count, start, corner, parts)
            for r in range(count):
                first = min(max(rows[r] + 1 - start, 0), width)
                memcpy(out[r] + first, parts[r] + first, (width - first) * sizeof(double))
        finally:
            free(cells)
        return 0
