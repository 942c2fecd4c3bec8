"""Pairs of rows of bits: blocks by the popcount tile of slices.pxd, and the rest word by word.

Built for each instruction set.
"""

from covey._utils.arrays import index_range

from libc.stdint cimport int32_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from covey._distance.metrics.counts cimport of_totals
from covey._distance.pairwise cimport PairwiseDistances
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport LANES, chunks_of, v_first, v_load, v_splat, v_store, vec

cdef enum:
    SLICED_ROWS = 64  # fewer are quicker word by word, and would leave a panel nearly empty


cdef class BitDistances(PairwiseDistances):
    cdef int term
    cdef BitTable rows, columns
    cdef Panels panels

    def __init__(self, formula, rows, columns):
        self.term, self.columns = formula.term.code, BitTable(columns)
        self.rows = self.columns if rows is columns else BitTable(rows)
        if len(columns) >= SLICED_ROWS:
            self.panels = Panels(self.columns, index_range(len(columns)))
        self.describe(len(rows), len(columns), 1, 1 + self.columns.bits_set.mean() / 250)
        self.column_step = 2 * PANEL_ROWS

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        cdef vec own = v_splat(self.rows.counts[row]), other = v_splat(self.columns.counts[column])
        cdef vec both = v_splat(overlap_of(self.rows, row, self.columns, column))
        return v_first(of_totals(self.term, own, other, both, self.rows.n_bits))

    cdef void measure_panel(
        self, Query query, Py_ssize_t panel, Py_ssize_t start, Py_ssize_t stop, double* out
    ) noexcept nogil:
        """The columns from `start` to `stop`, counted from the panel's first."""
        cdef Slice planes[MAX_PLANES]
        cdef int32_t overlaps[WORDS]
        cdef double both[WORDS]
        cdef double others[WORDS]
        cdef double distances[PANEL_ROWS]
        cdef const int32_t* counts = self.columns.counts + panel * PANEL_ROWS
        cdef int bit, word, p, v, term = self.term
        cdef int n_planes = count_overlaps(
            query, self.panels.slices + panel * self.panels.n_slices, planes
        )
        cdef vec own = v_splat(query.count), distance
        for bit in range(start // WORDS, chunks_of(stop, WORDS)):
            for word in range(WORDS):
                overlaps[word] = 0
            for p in range(n_planes):
                for word in range(WORDS):
                    overlaps[word] |= (planes[p].words[word] >> bit & 1) << p
            for word in range(WORDS):
                both[word], others[word] = overlaps[word], counts[bit * WORDS + word]
            for v in range(WORDS // LANES):
                distance = of_totals(
                    term, own, v_load(others + v * LANES), v_load(both + v * LANES),
                    self.rows.n_bits,
                )
                v_store(distances + bit * WORDS + v * LANES, distance)
        memcpy(out, distances + start, (stop - start) * sizeof(double))

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        if self.panels is None:
            return PairwiseDistances.block(self, rows, count, start, stop, out)
        cdef int32_t* columns = <int32_t*>allocate(self.rows.n_bits + GROUP, sizeof(int32_t))
        cdef Py_ssize_t r, panel, first, low
        cdef Query query
        for r in range(count):
            query = listed(self.rows, rows[r], columns)
            for panel in range(start // PANEL_ROWS, chunks_of(stop, PANEL_ROWS)):
                first, low = panel * PANEL_ROWS, max(start, panel * PANEL_ROWS)
                self.measure_panel(
                    query, panel, low - first, min(stop - first, PANEL_ROWS), out[r] + (low - start)
                )
        free(columns)
        return 0
