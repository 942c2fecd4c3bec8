"""The float64 cost of two coded points, with their lightness and spread (codes.pyx).

Squares are summed in sixteen streams and with no fused step, so a cost is the same to the last bit
on every instruction set. Built for each of those.
"""

from libc.stdlib cimport free

from covey._core.scratch cimport allocate
from covey._core.simd cimport LANES, prefetch_bytes, v_load, v_splat, v_store, vec
from covey._neighbors.screen.codes cimport Codes, Fine, cost_of
from covey._pairs.pairs cimport Pairs, value_by_cells

cdef enum:
    STREAMS = 16
    AHEAD = 2  # the rows that are on their way from memory


cdef inline double square_between(const double* a, const double* b, Py_ssize_t dims) noexcept nogil:
    cdef vec sums[STREAMS]
    cdef double streams[STREAMS]
    cdef vec gap
    cdef Py_ssize_t k, v, step, whole = dims - dims % STREAMS
    for v in range(STREAMS // LANES):
        sums[v] = v_splat(0)
    for step in range(dims // STREAMS):
        for v in range(STREAMS // LANES):
            k = step * STREAMS + v * LANES
            gap = v_load(a + k) - v_load(b + k)
            sums[v] = sums[v] + gap * gap
    for v in range(STREAMS // LANES):
        v_store(streams + v * LANES, sums[v])
    for k in range(whole, dims):
        streams[k - whole] += (a[k] - b[k]) * (a[k] - b[k])
    for k in range(STREAMS - 1, 0, -1):
        streams[k // 2] += streams[k]
    return streams[0]


cdef class CostPairs(Pairs):
    cdef Codes sources, targets

    def __init__(self, Codes sources, Codes targets):
        self.sources, self.targets = sources, targets
        self.describe(sources.vectors.n, targets.vectors.n, 1, 0.2 * targets.vectors.dims)

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        return value_by_cells(self, row, column)

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        cdef Py_ssize_t r, c, dims = self.targets.vectors.dims
        cdef double* scratch = <double*>allocate((count + 1) * dims + count, sizeof(double))
        cdef const double** own = <const double**>(scratch + (count + 1) * dims)
        cdef const double* other
        for c in range(n_columns):
            prefetch_bytes(self.targets.about + columns[c], sizeof(Fine))
        for c in range(min(AHEAD, n_columns)):
            self.targets.vectors.foresee(columns[c])
        for r in range(count):
            own[r] = self.sources.vectors.read(rows[r], scratch + r * dims)
        for c in range(n_columns):
            if c + AHEAD < n_columns:
                self.targets.vectors.foresee(columns[c + AHEAD])
            other = self.targets.vectors.read(columns[c], scratch + count * dims)
            for r in range(count):
                out[r][c] = cost_of(
                    square_between(own[r], other, dims),
                    self.sources.about + rows[r], self.targets.about + columns[c],
                )
        free(scratch)
        return 0
