"""Each of many queries' nearest among a few points, such as centres.

A sweep's lists would change at every few points. Here the 16-bit codes rank all the points at once;
float64 measures the one that leads, and then any that the fine bound (codes.pyx) leaves in doubt.
Of equal values the lower point is nearer. Built for each instruction set.
"""

import numpy as np

from covey._core.arrays import aligned_empty

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int16_t, int32_t
from libc.string cimport memcpy

from covey._core.nearest_list cimport is_nearer
from covey._core.simd cimport (
    LANES, chunks_of, first_lane, number_in, v_lanes, v_least, v_less, v_load, v_min, v_numbered,
    v_splat, vec,
)
from covey._core.team cimport Job
from covey._core.vectors cimport Vectors, as_vectors
from covey._metrics.terms cimport Formula, read_formula
from covey._neighbors.screen.codes cimport Codes, Rounded
from covey._neighbors.screen.fine_tile cimport PAIRS_A_DOUBT, WIDTH, coded_squares, multiply_patch
from covey._neighbors.screen.sweep cimport cost_above
from covey._pairs.pairs cimport Pairs

MOST_POINTS = WIDTH

cdef enum:
    HEIGHT = 32


cdef class Leaders(Job):
    """A worker reads its queries once, into its part of `rows`, from where `pairs` measures."""

    cdef Codes codes
    cdef Vectors queries
    cdef double[:, ::1] rows
    cdef Pairs pairs
    cdef Formula formula
    cdef const double[:, ::1] about
    cdef double[:, :, ::1] squares
    cdef double[:, ::1] scratch
    cdef Py_ssize_t[::1] neighbours
    cdef double[::1] distances

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t rows[HEIGHT]
        cdef double errors[HEIGHT]
        cdef double* squares[HEIGHT]
        cdef Py_ssize_t doubted[WIDTH + 1]
        cdef Py_ssize_t r, c, n_doubted, n = self.codes.n_places, first = chunk * HEIGHT
        cdef Py_ssize_t count = min(HEIGHT, self.queries.n - first)
        cdef Py_ssize_t allowance = count * n // PAIRS_A_DOUBT
        for r in range(HEIGHT):
            rows[r], squares[r] = worker * HEIGHT + r, &self.squares[worker, r, 0]
        self.rank(first, count, worker, errors)
        self.pairs.values(rows, &self.neighbours[first], count, &self.distances[first])
        for r in range(count):
            n_doubted = self.list_doubts(first + r, squares[r], errors[r], doubted)
            allowance -= n_doubted
            if allowance < 0:
                self.pairs.block(rows + r, count - r, 0, n, squares + r)
                for c in range((count - r) * n):
                    self.offer(first + r + c // n, c % n, squares[r + c // n][c % n])
                break
            if n_doubted:
                self.pairs.cells(rows + r, 1, doubted, n_doubted, squares + r)
            for c in range(n_doubted):
                self.offer(first + r, doubted[c], squares[r][c])
        return 0

    cdef void rank(
        self, Py_ssize_t first, Py_ssize_t count, Py_ssize_t worker, double* errors
    ) noexcept nogil:
        """Write the coded squares, and name each query's leader as its neighbour."""
        cdef int32_t products[HEIGHT * WIDTH]
        cdef Rounded own[HEIGHT]
        cdef int16_t* codes[HEIGHT]
        cdef Py_ssize_t r, v, n = self.codes.n_places, length = self.codes.length
        cdef double* values = &self.scratch[worker, 0]
        cdef double* row
        cdef const double* given
        cdef vec least
        for r in range(count):
            self.queries.foresee(min(first + r + 2, self.queries.n - 1))
            codes[r] = <int16_t*>(values + length) + r * length
            row = &self.rows[worker * HEIGHT + r, 0]
            given = self.queries.read(first + r, row)
            if given != row:
                memcpy(row, given, self.queries.dims * sizeof(double))
            own[r] = self.codes.fine_code(row, values, codes[r])
        multiply_patch(<const int16_t**>&codes[0], count, self.codes, 0, n, products)
        for r in range(count):
            values, errors[r], least = &self.squares[worker, r, 0], own[r].error, v_splat(INFINITY)
            coded_squares(
                own[r], products + r * WIDTH, &self.about[0, 0], &self.about[1, 0], n,
                self.codes.is_folded, values,
            )
            for v in range(n, n + LANES):
                values[v] = 1e308
            for v in range(chunks_of(n, LANES)):
                least = v_min(least, v_numbered(v_load(values + v * LANES), v * LANES, WIDTH - 1))
            self.neighbours[first + r] = number_in(v_least(least), WIDTH - 1)

    cdef Py_ssize_t list_doubts(
        self, Py_ssize_t row, const double* squares, double error, Py_ssize_t* doubted
    ) noexcept nogil:
        cdef double radius = sqrt(cost_above(&self.formula, self.distances[row])) + error
        cdef Py_ssize_t v, column, count = 0, n = self.codes.n_places
        cdef const double* errors = &self.about[2, 0]
        cdef vec far
        cdef unsigned lanes
        for v in range(chunks_of(n, LANES)):
            far = v_load(errors + v * LANES) + radius
            lanes = v_lanes(v_less(v_load(squares + v * LANES), far * far))
            while lanes:
                column, lanes = v * LANES + first_lane(lanes), lanes & (lanes - 1)
                doubted[count] = column
                count += column < n and column != self.neighbours[row]
        return count

    cdef inline void offer(self, Py_ssize_t row, Py_ssize_t point, double value) noexcept nogil:
        if is_nearer(value, point, self.distances[row], self.neighbours[row]):
            self.distances[row], self.neighbours[row] = value, point


def nearest_of_few(Codes codes, queries, pairs_of, formula):
    """As `Finder.nearest` for k = 1, among up to MOST_POINTS coded points."""
    cdef Leaders job = Leaders()
    neighbours, distances = np.empty(len(queries), np.intp), np.empty(len(queries))
    job.rows = rows = aligned_empty(codes.team.size * HEIGHT, queries.shape[1])
    job.codes, job.queries, job.pairs = codes, as_vectors(queries), pairs_of(rows, codes.vectors)
    job.formula, job.about = read_formula(formula, 0, NULL), codes.fine_terms()
    job.squares = aligned_empty(codes.team.size, HEIGHT, WIDTH + 8)
    job.scratch = aligned_empty(codes.team.size, codes.length * (1 + HEIGHT // 4))
    job.neighbours, job.distances = neighbours, distances
    codes.team.run_stage("neighbours", job, chunks_of(len(queries), HEIGHT))
    return np.where(distances < np.inf, neighbours, -1)[:, None], distances[:, None]
