"""Each query's nearest, where the points are few, such as centres, or the queries are.

A scan's lists would change at every few points, and it measures too late. Here the two-sided bound
(rows.pyx) gives each query a radius as it goes, and the tile passes the points that may be within
that. Float64 measures those that lead, and then any that are still in doubt. A point's spread is as
the square of one more feature, which has no error. Of equal values the lower point is nearer. Built
for each instruction set.
"""

import numpy as np

from covey._utils.arrays import aligned_empty, no_neighbors

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport int32_t, int8_t, uint64_t
from libc.string cimport memcpy

from covey._distance.metrics.terms cimport Formula, read_formula
from covey._distance.pairwise cimport PairwiseDistances
from covey._neighbors.quantized.rows cimport (
    LIGHTNESS, N_TERMS, Coarse, QuantizedRows, two_sided_terms,
)
from covey._neighbors.quantized.tile cimport MAX_COLUMNS, Batch, row_bytes
from covey._utils.nearest_list cimport is_nearer, replace_farthest, sort_nearest
from covey._utils.simd cimport (
    LANES, chunks_of, first_bit, number_in, v_lanes, v_least, v_less, v_load, v_min, v_numbered,
    v_splat, vec,
)
from covey._utils.thread_pool cimport Job, ThreadPool
from covey._utils.vectors cimport Vectors, as_vectors

cdef enum:
    HEIGHT = 24  # queries in a chunk: whole batches of any tile
    LISTED = 256  # for each query, until some are measured
    PAIRS_PER_DOUBT = 24  # so many pairs of a float64 tile take as long as one measured alone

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
    Py_ssize_t start  # of the points that have been ranked since the last were measured
    Py_ssize_t stop
    # By query.
    Coarse quantized[HEIGHT]
    double radius[HEIGHT]  # within which are its k nearest
    float terms[N_TERMS][HEIGHT]
    Py_ssize_t n_listed[HEIGHT]
    # The pairs to measure, by their place in the worker's rows.
    Py_ssize_t n_pairs
    Py_ssize_t rows[LISTED]
    Py_ssize_t points[LISTED]


cdef class FewPointsSearch(Job):
    """A worker reads its queries once, into its part of `rows`, from where `pairs` measures."""

    cdef ThreadPool pool
    cdef QuantizedRows quantized
    cdef Vectors queries
    cdef double[:, ::1] rows
    cdef PairwiseDistances pairs
    cdef Formula formula
    cdef const double[:, ::1] about  # by field and point
    cdef double[:, :, ::1] squares  # by worker and query, of the points that it has `listed`
    cdef Py_ssize_t[:, :, ::1] listed
    cdef double[:, ::1] scratch
    cdef Py_ssize_t k
    cdef Py_ssize_t[:, ::1] neighbors
    cdef double[:, ::1] distances

    cdef int run(self, Py_ssize_t number, Py_ssize_t worker) except -1 nogil:
        cdef Chunk chunk
        cdef Py_ssize_t r, first = number * HEIGHT, n = self.quantized.n_places
        chunk.first, chunk.count, chunk.worker = first, min(HEIGHT, self.queries.n - first), worker
        chunk.start = chunk.stop = chunk.n_pairs = 0
        cdef const int8_t* rows = self.read(&chunk)
        while chunk.stop < n:
            if self.rank_more(&chunk, rows) > LISTED - MAX_COLUMNS or chunk.stop == n:
                self.measure_lists(&chunk)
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
            chunk.n_listed[r] = 0
            self.set_radius(chunk, r, INFINITY)
        return quantized

    cdef inline void set_radius(self, Chunk* chunk, Py_ssize_t r, double radius) noexcept nogil:
        cdef Coarse own = chunk.quantized[r]
        chunk.radius[r], own.error = radius, own.error + radius
        two_sided_terms(own, self.quantized.unit, &chunk.terms[0][r], HEIGHT)

    cdef Py_ssize_t rank_more(self, Chunk* chunk, const int8_t* rows) noexcept nogil:
        """The next MAX_COLUMNS points. Returns the length of the longest list that grew."""
        cdef int32_t products[HEIGHT * MAX_COLUMNS]
        cdef uint64_t hits[HEIGHT]
        cdef uint64_t passed = 0
        cdef Py_ssize_t r, panel, longest = 0, start = chunk.stop
        cdef Py_ssize_t columns = self.quantized.tile.columns
        cdef Py_ssize_t stride = self.quantized.terms.shape[1]
        cdef float* terms
        cdef Batch batch
        chunk.stop = min(start + MAX_COLUMNS, self.quantized.n_places)
        batch.rows, batch.n_rows, batch.width = rows, chunk.count, self.quantized.width
        batch.is_folded, batch.hits = self.quantized.is_folded, hits
        batch.of_rows = terms_from(chunk.terms[0], HEIGHT, chunk.terms[LIGHTNESS])
        for panel in range(chunks_of(chunk.stop - start, columns)):
            terms = &self.quantized.terms[0, start + panel * columns]
            batch.of_columns = terms_from(terms, stride, terms + LIGHTNESS * stride)
            batch.panel = &self.quantized.panels[(start + panel * columns) * batch.width]
            batch.products = products + panel * columns
            self.quantized.tile.sift(&batch)
            for r in range(chunk.count):
                passed |= <uint64_t>(hits[r] != 0) << r
        while passed:
            r, passed = first_bit(passed), passed & (passed - 1)
            self.list_near(chunk, r, start, products + r * MAX_COLUMNS)
            longest = max(longest, chunk.n_listed[r])
        return longest

    cdef inline void list_near(
        self, Chunk* chunk, Py_ssize_t r, Py_ssize_t start, const int32_t* products
    ) noexcept nogil:
        cdef const double* scales = &self.about[<int>ITS_SCALE, start]
        cdef const double* leads = &self.about[<int>ITS_LEAD, start]
        cdef const double* masses = &self.about[<int>ITS_SQUARE, start]
        cdef const double* errors = &self.about[<int>ITS_ERROR, start]
        cdef double* listed_squares = &self.squares[chunk.worker, r, 0]
        cdef Py_ssize_t* listed = &self.listed[chunk.worker, r, 0]
        cdef double squares[MAX_COLUMNS]
        cdef Coarse own = chunk.quantized[r]
        cdef Py_ssize_t at, v, count = chunk.n_listed[r]
        cdef bint is_folded = self.quantized.is_folded
        cdef double product, radius
        cdef uint64_t near = 0
        cdef vec far
        for at in range(MAX_COLUMNS):
            product = own.scale * scales[at] * products[at] + own.lead * leads[at]
            product = fabs(product) if is_folded else product
            squares[at] = max((own.square + masses[at]) - 2 * product, 0)
        if self.k == 1:
            at = least_at(squares)
            radius = (sqrt(squares[at]) + (own.error + errors[at])) * (1 + 1e-9)
            if radius < chunk.radius[r] and start + at < chunk.stop:
                self.set_radius(chunk, r, radius)
        radius = chunk.radius[r] + own.error
        for v in range(MAX_COLUMNS // LANES):
            far = v_load(errors + v * LANES) + radius
            near |= <uint64_t>v_lanes(v_less(v_load(squares + v * LANES), far * far)) << v * LANES
        while near:
            at, near = first_bit(near), near & (near - 1)
            listed_squares[count], listed[count] = squares[at], start + at
            count += start + at < chunk.stop
        chunk.n_listed[r] = count

    cdef int measure_lists(self, Chunk* chunk) except -1 nogil:
        cdef Py_ssize_t r, at, n_doubts = 0
        for at in range(min(self.k, LISTED)):
            for r in range(chunk.count):
                self.take_leader(chunk, r)
            if not chunk.n_pairs:
                break
            self.measure_pairs(chunk)
        for r in range(chunk.count):
            n_doubts += self.keep_doubts(chunk, r)
        if n_doubts * PAIRS_PER_DOUBT > HEIGHT * (chunk.stop - chunk.start):
            self.measure_all(chunk)
        else:
            for r in range(chunk.count):
                for at in range(chunk.n_listed[r]):
                    self.add_pair(chunk, r, self.listed[chunk.worker, r, at])
            self.measure_pairs(chunk)
        for r in range(chunk.count):
            self.set_radius(chunk, r, min(chunk.radius[r], sqrt(self.radius_of(chunk.first + r))))
            chunk.n_listed[r] = 0
        chunk.start = chunk.stop
        return 0

    cdef inline int take_leader(self, Chunk* chunk, Py_ssize_t r) except -1 nogil:
        """The least square of a list, if it looks nearer than the answer so far."""
        cdef double* squares = &self.squares[chunk.worker, r, 0]
        cdef Py_ssize_t* listed = &self.listed[chunk.worker, r, 0]
        cdef Py_ssize_t at, best = 0, last = chunk.n_listed[r] - 1
        for at in range(1, last + 1):
            best = at if squares[at] < squares[best] else best
        if last >= 0 and squares[best] < self.radius_of(chunk.first + r):
            self.add_pair(chunk, r, listed[best])
            squares[best], listed[best], chunk.n_listed[r] = squares[last], listed[last], last
        return 0

    cdef inline Py_ssize_t keep_doubts(self, Chunk* chunk, Py_ssize_t r) noexcept nogil:
        """Only those stay listed. Returns their number."""
        cdef const double* squares = &self.squares[chunk.worker, r, 0]
        cdef Py_ssize_t* listed = &self.listed[chunk.worker, r, 0]
        cdef Py_ssize_t at, count = 0
        cdef double far, radius = sqrt(self.radius_of(chunk.first + r)) + chunk.quantized[r].error
        for at in range(chunk.n_listed[r]):
            listed[count], far = listed[at], radius + self.about[<int>ITS_ERROR, listed[at]]
            count += squares[at] < far * far
        chunk.n_listed[r] = count
        return count

    cdef inline int add_pair(self, Chunk* chunk, Py_ssize_t r, Py_ssize_t point) except -1 nogil:
        chunk.rows[chunk.n_pairs], chunk.points[chunk.n_pairs] = chunk.worker * HEIGHT + r, point
        chunk.n_pairs += 1
        return self.measure_pairs(chunk) if chunk.n_pairs == LISTED else 0

    cdef int measure_pairs(self, Chunk* chunk) except -1 nogil:
        cdef double values[LISTED]
        cdef Py_ssize_t at
        if chunk.n_pairs:
            self.pairs.values(chunk.rows, chunk.points, chunk.n_pairs, values)
        for at in range(chunk.n_pairs):
            self.offer(chunk.first + chunk.rows[at] % HEIGHT, chunk.points[at], values[at])
        chunk.n_pairs = 0
        return 0

    cdef int measure_all(self, Chunk* chunk) except -1 nogil:
        cdef double* values[HEIGHT]
        cdef Py_ssize_t r, at, stop, start = chunk.start
        for r in range(chunk.count):
            chunk.rows[r], values[r] = chunk.worker * HEIGHT + r, &self.squares[chunk.worker, r, 0]
        while start < chunk.stop:
            stop = min(start + LISTED, chunk.stop)
            self.pairs.block(chunk.rows, chunk.count, start, stop, values)
            for r in range(chunk.count):
                for at in range(stop - start):
                    self.offer(chunk.first + r, start + at, values[r][at])
            start = stop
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


cdef inline Py_ssize_t least_at(const double* squares) noexcept nogil:
    """About the least of MAX_COLUMNS."""
    cdef vec least = v_splat(INFINITY)
    cdef Py_ssize_t v
    for v in range(MAX_COLUMNS // LANES):
        least = v_min(least, v_numbered(v_load(squares + v * LANES), v * LANES, MAX_COLUMNS - 1))
    return number_in(v_least(least), MAX_COLUMNS - 1)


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
    job.squares = np.empty((pool.size, HEIGHT, LISTED + 1))
    job.listed = np.empty((pool.size, HEIGHT, LISTED + 1), np.intp)
    job.scratch = aligned_empty(
        pool.size, quantized.width + HEIGHT * row_bytes(quantized.width) // 8
    )
    job.neighbors, job.distances = result
    pool.run_stage("neighbors", job, chunks_of(len(queries), HEIGHT))
    return result
