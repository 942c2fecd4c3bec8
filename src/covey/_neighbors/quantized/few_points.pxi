"""Each of many queries' nearest among a few points, such as centres.

A scan's lists would change at every few points. Here the bytes rank all the points at once.
Float64 measures the one that leads, and then any that the two-sided bound (rows.pyx) leaves in
doubt. Of equal values the lower point is nearer. Built for each instruction set.
"""

import numpy as np

from covey._utils.arrays import aligned_empty

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport int32_t, int8_t
from libc.string cimport memcpy

from covey._distance.metrics.terms cimport Formula, read_formula
from covey._distance.pairwise cimport PairwiseDistances
from covey._neighbors.quantized.rows cimport Coarse, QuantizedRows
from covey._neighbors.quantized.tile cimport MAX_COLUMNS, row_bytes
from covey._utils.nearest_list cimport is_nearer
from covey._utils.simd cimport (
    LANES, chunks_of, first_lane, number_in, v_lanes, v_least, v_less, v_load, v_min, v_numbered,
    v_splat, vec,
)
from covey._utils.thread_pool cimport Job
from covey._utils.vectors cimport Vectors, as_vectors

cdef enum:
    HEIGHT = 24  # queries in a chunk: whole batches of any tile
    WIDEST = 1024
    PAIRS_PER_DOUBT = 24  # so many pairs of a float64 tile take as long as one measured alone
    MAX_DOUBTS = HEIGHT * WIDEST // PAIRS_PER_DOUBT

cdef enum:  # the fields of a Coarse
    ITS_SCALE
    ITS_LEAD
    ITS_SQUARE
    ITS_ERROR

MAX_POINTS = WIDEST


cdef struct Chunk:
    Py_ssize_t first  # query
    Py_ssize_t count
    Py_ssize_t worker
    Coarse quantized[HEIGHT]
    double* squares[HEIGHT]
    # The pairs to measure, by their place in the worker's rows.
    Py_ssize_t n_pairs
    Py_ssize_t rows[MAX_DOUBTS + WIDEST + 1]
    Py_ssize_t points[MAX_DOUBTS + WIDEST + 1]
    double values[MAX_DOUBTS]


cdef class FewPointsSearch(Job):
    """A worker reads its queries once, into its part of `rows`, from where `pairs` measures."""

    cdef QuantizedRows quantized
    cdef Vectors queries
    cdef double[:, ::1] rows
    cdef PairwiseDistances pairs
    cdef Formula formula
    cdef const double[:, ::1] about  # by field and point; a spare column is infinitely far
    cdef double[:, :, ::1] squares
    cdef double[:, ::1] scratch
    cdef Py_ssize_t[::1] neighbors
    cdef double[::1] distances

    cdef int run(self, Py_ssize_t number, Py_ssize_t worker) except -1 nogil:
        cdef Chunk chunk
        cdef Py_ssize_t at, r, first = number * HEIGHT, n = self.quantized.n_places
        chunk.first, chunk.count, chunk.worker = first, min(HEIGHT, self.queries.n - first), worker
        self.fill_squares(&chunk, self.read(&chunk))
        for r in range(chunk.count):
            chunk.rows[r], self.neighbors[first + r] = worker * HEIGHT + r, best_point(&chunk, r, n)
        self.pairs.values(chunk.rows, &self.neighbors[first], chunk.count, &self.distances[first])
        if self.list_doubts(&chunk):
            self.pairs.values(chunk.rows, chunk.points, chunk.n_pairs, chunk.values)
            for at in range(chunk.n_pairs):
                self.offer(first + chunk.rows[at] % HEIGHT, chunk.points[at], chunk.values[at])
            return 0
        for r in range(chunk.count):
            chunk.rows[r] = worker * HEIGHT + r
        self.pairs.block(chunk.rows, chunk.count, 0, n, chunk.squares)
        for r in range(chunk.count):
            for at in range(n):
                self.offer(first + r, at, chunk.squares[r][at])
        return 0

    cdef const int8_t* read(self, Chunk* chunk) noexcept nogil:
        """Returns the queries as rows of a tile."""
        cdef double* values = &self.scratch[chunk.worker, 0]
        cdef int8_t* quantized = <int8_t*>(values + self.quantized.width)
        cdef Py_ssize_t r
        cdef double* row
        cdef const double* given
        for r in range(chunk.count):
            self.queries.foresee(min(chunk.first + r + 2, self.queries.n - 1))
            row = &self.rows[chunk.worker * HEIGHT + r, 0]
            given = self.queries.read(chunk.first + r, row)
            if given != row:
                memcpy(row, given, self.queries.dims * sizeof(double))
            chunk.quantized[r] = self.quantized.as_row(
                row, values, quantized + r * row_bytes(self.quantized.width)
            )
            chunk.squares[r] = &self.squares[chunk.worker, r, 0]
        return quantized

    cdef void fill_squares(self, Chunk* chunk, const int8_t* rows) noexcept nogil:
        cdef int32_t products[HEIGHT * MAX_COLUMNS]
        cdef Py_ssize_t part, r, c, start
        cdef const double* scales
        cdef const double* leads
        cdef const double* squares
        cdef double* out
        cdef double product
        cdef bint is_folded = self.quantized.is_folded
        cdef Coarse own
        for part in range(self.about.shape[1] // MAX_COLUMNS):
            start = part * MAX_COLUMNS
            self.quantized.multiply(rows, chunk.count, start, products)
            scales, leads = &self.about[<int>ITS_SCALE, start], &self.about[<int>ITS_LEAD, start]
            squares = &self.about[<int>ITS_SQUARE, start]
            for r in range(chunk.count):
                own, out = chunk.quantized[r], chunk.squares[r] + start
                for c in range(MAX_COLUMNS):
                    product = own.scale * scales[c] * products[r * MAX_COLUMNS + c]
                    product += own.lead * leads[c]
                    product = fabs(product) if is_folded else product
                    out[c] = max((own.square + squares[c]) - 2 * product, 0)

    cdef bint list_doubts(self, Chunk* chunk) noexcept nogil:
        """Returns whether they are few enough to be measured alone."""
        cdef Py_ssize_t r, v, point, leading, count = 0, n = self.quantized.n_places
        cdef const double* errors = &self.about[<int>ITS_ERROR, 0]
        cdef double radius
        cdef vec far
        cdef unsigned lanes
        for r in range(chunk.count):
            radius = sqrt(cost_above(&self.formula, self.distances[chunk.first + r]))
            radius, leading = radius + chunk.quantized[r].error, self.neighbors[chunk.first + r]
            for v in range(chunks_of(n, LANES)):
                far = v_load(errors + v * LANES) + radius
                lanes = v_lanes(v_less(v_load(chunk.squares[r] + v * LANES), far * far))
                while lanes:
                    point, lanes = v * LANES + first_lane(lanes), lanes & (lanes - 1)
                    chunk.rows[count], chunk.points[count] = chunk.worker * HEIGHT + r, point
                    count += point < n and point != leading
            if count * PAIRS_PER_DOUBT > chunk.count * n:
                return False
        chunk.n_pairs = count
        return True

    cdef inline void offer(self, Py_ssize_t query, Py_ssize_t point, double value) noexcept nogil:
        if is_nearer(value, point, self.distances[query], self.neighbors[query]):
            self.distances[query], self.neighbors[query] = value, point


cdef inline Py_ssize_t best_point(const Chunk* chunk, Py_ssize_t r, Py_ssize_t n) noexcept nogil:
    cdef vec squares, least = v_splat(INFINITY)
    cdef Py_ssize_t v
    for v in range(chunks_of(n, LANES)):
        squares = v_load(chunk.squares[r] + v * LANES)
        least = v_min(least, v_numbered(squares, v * LANES, WIDEST - 1))
    return number_in(v_least(least), WIDEST - 1)


def nearest_of_few(QuantizedRows quantized, queries, pairs_of, formula):
    """As `NeighborIndex.nearest` for k = 1, among up to MAX_POINTS points that are `two_sided`."""
    cdef FewPointsSearch job = FewPointsSearch()
    cdef Py_ssize_t n = quantized.n_places, width = chunks_of(n, MAX_COLUMNS) * MAX_COLUMNS
    neighbors, distances = np.empty(len(queries), np.intp), np.empty(len(queries))
    about, workers = np.zeros((4, width)), quantized.pool.size
    about[ITS_SQUARE, n:], about[:, :n] = 1e308, quantized.coarse_array.reshape(n, 4).T
    job.rows = rows = aligned_empty(workers * HEIGHT, queries.shape[1])
    job.quantized, job.queries = quantized, as_vectors(queries)
    job.pairs = pairs_of(rows, quantized.vectors)
    job.formula, job.about = read_formula(formula, 0, NULL), about
    job.squares = aligned_empty(workers, HEIGHT, width)
    job.scratch = aligned_empty(workers, quantized.width + HEIGHT * row_bytes(quantized.width) // 8)
    job.neighbors, job.distances = neighbors, distances
    quantized.pool.run_stage("neighbors", job, chunks_of(len(queries), HEIGHT))
    return np.where(distances < np.inf, neighbors, -1)[:, None], distances[:, None]
