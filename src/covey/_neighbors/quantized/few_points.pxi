"""Each query's nearest, where the points are few, such as centres, or the queries are.

A scan's lists would change at every few points. Here the bytes rank a thousand points at once.
Float64 measures those that lead, and then any that the two-sided bound (rows.pyx) leaves in doubt.
A point's spread is as the square of one more feature, which has no error. Of equal values the lower
point is nearer. Built for each instruction set.
"""

import numpy as np

from covey._utils.arrays import aligned_empty, no_neighbors

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport int32_t, int8_t
from libc.string cimport memcpy

from covey._distance.metrics.terms cimport Formula, read_formula
from covey._distance.pairwise cimport PairwiseDistances
from covey._neighbors.quantized.rows cimport Coarse, QuantizedRows
from covey._neighbors.quantized.tile cimport MAX_COLUMNS, row_bytes
from covey._utils.nearest_list cimport is_nearer, replace_farthest, sort_nearest
from covey._utils.simd cimport (
    LANES, chunks_of, first_lane, number_in, v_lanes, v_least, v_less, v_load, v_min, v_numbered,
    v_splat, vec,
)
from covey._utils.thread_pool cimport Job, ThreadPool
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

cdef double FAR = 1e308


cdef struct Chunk:
    Py_ssize_t first  # query
    Py_ssize_t count
    Py_ssize_t worker
    Py_ssize_t start  # of the points that are being ranked
    Py_ssize_t width
    Coarse quantized[HEIGHT]
    double* squares[HEIGHT]
    # The pairs to measure, by their place in the worker's rows.
    Py_ssize_t n_pairs
    Py_ssize_t rows[MAX_DOUBTS + WIDEST + 1]
    Py_ssize_t points[MAX_DOUBTS + WIDEST + 1]
    double values[MAX_DOUBTS]


cdef class FewPointsSearch(Job):
    """A worker reads its queries once, into its part of `rows`, from where `pairs` measures."""

    cdef ThreadPool pool
    cdef QuantizedRows quantized
    cdef Vectors queries
    cdef double[:, ::1] rows
    cdef PairwiseDistances pairs
    cdef Formula formula
    cdef const double[:, ::1] about  # by field and point
    cdef double[:, :, ::1] squares
    cdef double[:, ::1] scratch
    cdef Py_ssize_t k
    cdef Py_ssize_t[:, ::1] neighbors
    cdef double[:, ::1] distances

    cdef int run(self, Py_ssize_t number, Py_ssize_t worker) except -1 nogil:
        cdef Chunk chunk
        cdef Py_ssize_t part, r, first = number * HEIGHT, n = self.quantized.n_places
        chunk.first, chunk.count, chunk.worker = first, min(HEIGHT, self.queries.n - first), worker
        cdef const int8_t* rows = self.read(&chunk)
        for part in range(chunks_of(n, WIDEST)):
            chunk.start, chunk.width = part * WIDEST, min(WIDEST, n - part * WIDEST)
            self.fill_squares(&chunk, rows)
            for r in range(self.k):
                self.list_leaders(&chunk)
                self.measure_listed(&chunk)
            if self.list_doubts(&chunk):
                self.measure_listed(&chunk)
            else:
                self.measure_all(&chunk)
        for r in range(first, first + chunk.count):
            sort_nearest(&self.distances[r, 0], &self.neighbors[r, 0], self.k)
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
        for part in range(chunks_of(chunk.width, MAX_COLUMNS)):
            start = chunk.start + part * MAX_COLUMNS
            self.quantized.multiply(rows, chunk.count, start, products)
            scales, leads = &self.about[<int>ITS_SCALE, start], &self.about[<int>ITS_LEAD, start]
            squares = &self.about[<int>ITS_SQUARE, start]
            for r in range(chunk.count):
                own, out = chunk.quantized[r], chunk.squares[r] + part * MAX_COLUMNS
                for c in range(MAX_COLUMNS):
                    product = own.scale * scales[c] * products[r * MAX_COLUMNS + c]
                    product += own.lead * leads[c]
                    product = fabs(product) if is_folded else product
                    out[c] = max((own.square + squares[c]) - 2 * product, 0)

    cdef void list_leaders(self, Chunk* chunk) noexcept nogil:
        """Each query's least square, if it looks nearer than its list. It is then struck out."""
        cdef Py_ssize_t r, at
        chunk.n_pairs = 0
        for r in range(chunk.count):
            at = best_point(chunk, r)
            if at < chunk.width and chunk.squares[r][at] < self.radius_of(chunk.first + r):
                chunk.rows[chunk.n_pairs] = chunk.worker * HEIGHT + r
                chunk.points[chunk.n_pairs], chunk.squares[r][at] = chunk.start + at, FAR
                chunk.n_pairs += 1

    cdef bint list_doubts(self, Chunk* chunk) noexcept nogil:
        """Returns whether they are few enough to be measured alone."""
        cdef Py_ssize_t r, v, at, count = 0
        cdef const double* errors = &self.about[<int>ITS_ERROR, chunk.start]
        cdef double radius
        cdef vec far
        cdef unsigned lanes
        for r in range(chunk.count):
            radius = sqrt(self.radius_of(chunk.first + r)) + chunk.quantized[r].error
            for v in range(chunks_of(chunk.width, LANES)):
                far = v_load(errors + v * LANES) + radius
                lanes = v_lanes(v_less(v_load(chunk.squares[r] + v * LANES), far * far))
                while lanes:
                    at, lanes = v * LANES + first_lane(lanes), lanes & (lanes - 1)
                    chunk.rows[count] = chunk.worker * HEIGHT + r
                    chunk.points[count] = chunk.start + at
                    count += at < chunk.width
            if count * PAIRS_PER_DOUBT > HEIGHT * chunk.width:
                return False
        chunk.n_pairs = count
        return True

    cdef int measure_listed(self, Chunk* chunk) except -1 nogil:
        cdef Py_ssize_t at
        if chunk.n_pairs:
            self.pairs.values(chunk.rows, chunk.points, chunk.n_pairs, chunk.values)
        for at in range(chunk.n_pairs):
            self.offer(chunk.first + chunk.rows[at] % HEIGHT, chunk.points[at], chunk.values[at])
        return 0

    cdef int measure_all(self, Chunk* chunk) except -1 nogil:
        cdef Py_ssize_t r, at
        for r in range(chunk.count):
            chunk.rows[r] = chunk.worker * HEIGHT + r
        self.pairs.block(
            chunk.rows, chunk.count, chunk.start, chunk.start + chunk.width, chunk.squares
        )
        for r in range(chunk.count):
            for at in range(chunk.width):
                self.offer(chunk.first + r, chunk.start + at, chunk.squares[r][at])
        return self.pool.poll()

    cdef inline double radius_of(self, Py_ssize_t query) noexcept nogil:
        return cost_above(&self.formula, self.distances[query, 0])

    cdef inline void offer(self, Py_ssize_t query, Py_ssize_t point, double value) noexcept nogil:
        """A leader may be offered again."""
        cdef Py_ssize_t at
        if not is_nearer(value, point, self.distances[query, 0], self.neighbors[query, 0]):
            return
        for at in range(self.k):
            if self.neighbors[query, at] == point:
                return
        replace_farthest(&self.distances[query, 0], &self.neighbors[query, 0], self.k, value, point)


cdef inline Py_ssize_t best_point(const Chunk* chunk, Py_ssize_t r) noexcept nogil:
    cdef vec squares, least = v_splat(INFINITY)
    cdef Py_ssize_t v
    for v in range(chunks_of(chunk.width, LANES)):
        squares = v_load(chunk.squares[r] + v * LANES)
        least = v_min(least, v_numbered(squares, v * LANES, WIDEST - 1))
    return number_in(v_least(least), WIDEST - 1)


def terms_by_field(QuantizedRows quantized):
    """Of points that are `two_sided`, for `nearest_by_ranks`. A spare column is infinitely far."""
    cdef Py_ssize_t n = quantized.n_places
    about = np.zeros((4, chunks_of(n, MAX_COLUMNS) * MAX_COLUMNS))
    about[ITS_SQUARE, n:], about[:, :n] = FAR, quantized.coarse_array.reshape(n, 4).T
    about[ITS_SQUARE, :n] += quantized.about_array["spread"]
    return about


def nearest_by_ranks(
    QuantizedRows quantized, terms, queries, Py_ssize_t k, pairs_of, formula, ThreadPool pool
):
    """As `NeighborIndex.nearest`, for a small k. It changes nothing of the points."""
    cdef FewPointsSearch job = FewPointsSearch()
    result = no_neighbors(len(queries), k)
    job.rows = rows = aligned_empty(pool.size * HEIGHT, queries.shape[1])
    job.quantized, job.about, job.queries, job.k = quantized, terms, as_vectors(queries), k
    job.pool, job.pairs, job.formula = pool, pairs_of(rows), read_formula(formula, 0, NULL)
    job.squares = aligned_empty(pool.size, HEIGHT, min(terms.shape[1], WIDEST))
    job.scratch = aligned_empty(
        pool.size, quantized.width + HEIGHT * row_bytes(quantized.width) // 8
    )
    job.neighbors, job.distances = result
    pool.run_stage("neighbors", job, chunks_of(len(queries), HEIGHT))
    return result
