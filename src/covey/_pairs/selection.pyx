"""Selecting pairs by a scan: each row's k nearest, or all within a range. Quadratic time.

Built for each instruction set. Of equal distances, the lower column is nearer.
"""

import numpy as np

from covey._core.arrays import index_full, index_zeros

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from covey._core.simd cimport (
    LANES, chunks_of, count_lanes, first_lane, v_at_most, v_lanes, v_less, v_load, v_splat, vec,
)
from covey._core.team cimport Team
from covey._pairs.edges cimport Edges
from covey._core.nearest_list cimport is_nearer, offer, sort_nearest
from covey._pairs.pairs cimport Pairs
from covey._pairs.scan cimport ABOVE_DIAGONAL, ALL, OFF_DIAGONAL, Part, Scan

cdef double MOST_SPARE_ENTRIES = 4e6  # in the workers' private lists


cdef Part part_of(bint skip_diagonal, bint symmetric) noexcept:
    return ABOVE_DIAGONAL if symmetric else OFF_DIAGONAL if skip_diagonal else ALL


cdef class Nearest(Scan):
    """A pair may be offered to both its ends, in the worker's own lists."""

    cdef double[:, ::1] distances
    cdef Py_ssize_t[:, ::1] neighbours
    cdef double[:, :, ::1] spare_distances  # of each worker but the first
    cdef Py_ssize_t[:, :, ::1] spare_neighbours
    cdef double[:, ::1] farthest  # the top of each list, side by side, but never inf
    cdef bint both_ends
    cdef Py_ssize_t first_column  # its number among the lists

    cdef int visit(
        self, Py_ssize_t chunk, Py_ssize_t worker, Py_ssize_t row, Py_ssize_t start,
        const double* values, Py_ssize_t count,
    ) except -1 nogil:
        cdef bint both_ends = self.both_ends
        cdef Py_ssize_t theirs = self.first_column + start
        cdef Py_ssize_t owner = worker if both_ends else 0, k = self.distances.shape[1], part, j
        cdef double* distances = &self.distances[0, 0]
        cdef Py_ssize_t* neighbours = &self.neighbours[0, 0]
        if owner:
            distances = &self.spare_distances[owner - 1, 0, 0]
            neighbours = &self.spare_neighbours[owner - 1, 0, 0]
        cdef double* farthest = &self.farthest[owner, 0]
        cdef vec value, own = v_splat(farthest[row])
        cdef unsigned hits
        # From the diagonal round: on sorted data, each column before it would displace the last.
        cdef Py_ssize_t turn, n_parts = chunks_of(count, LANES)
        cdef Py_ssize_t first = (row - start) // LANES if start <= row < start + count else 0
        for turn in range(first, first + n_parts):
            part = turn if turn < n_parts else turn - n_parts
            value = v_load(values + part * LANES)
            hits = v_lanes(v_at_most(value, own))
            while hits:
                j = part * LANES + first_lane(hits)
                offer(distances + row * k, neighbours + row * k, k, values[j], start + j)
                own = v_splat(min(distances[row * k], DBL_MAX))
                hits &= (hits - 1) & v_lanes(v_at_most(value, own))
            if both_ends:
                hits = v_lanes(v_at_most(value, v_load(farthest + theirs + part * LANES)))
            while hits:
                j = theirs + part * LANES + first_lane(hits)
                offer(distances + j * k, neighbours + j * k, k, values[j - theirs], row)
                farthest[j] = min(distances[j * k], DBL_MAX)
                hits &= hits - 1
        farthest[row] = min(distances[row * k], DBL_MAX)
        return 0


def scan_nearest(Pairs pairs, Py_ssize_t k, Team team, bint skip_diagonal, bint symmetric=False):
    """Each row's k nearest columns and their distances, nearest first; (-1, inf) fills a lack."""
    cdef Nearest job = Nearest()
    job.both_ends = symmetric and <double>(team.size - 1) * pairs.n_rows * k <= MOST_SPARE_ENTRIES
    job.prepare(pairs, part_of(skip_diagonal, job.both_ends), team)
    return lists_of(job, pairs.n_rows, k)


def scan_both_ways(Pairs pairs, Py_ssize_t k, Team team):
    """The lists of `scan_nearest`, and those of each column's nearest rows, from one reading."""
    cdef Nearest job = Nearest()
    cdef Py_ssize_t n = pairs.n_rows
    job.both_ends, job.first_column = True, n
    job.prepare(pairs, ALL, team)
    neighbours, distances = lists_of(job, n + pairs.n_columns, k)
    return [(neighbours[:n], distances[:n]), (neighbours[n:], distances[n:])]


cdef tuple lists_of(Nearest job, Py_ssize_t n, Py_ssize_t k):
    cdef Team team = job.team
    cdef Py_ssize_t row, owner, at, owners = team.size if job.both_ends else 1
    neighbours, distances = index_full(n, k, fill=-1), np.full((n, k), INFINITY)
    job.neighbours, job.distances = neighbours, distances
    job.spare_neighbours = index_full(owners - 1, n, k, fill=-1)
    job.spare_distances = np.full((owners - 1, n, k), INFINITY)
    job.farthest = np.empty((owners, n + LANES))
    for owner in range(owners):
        for row in range(n + LANES):
            job.farthest[owner, row] = DBL_MAX if row < n else -INFINITY
    team.run_stage("neighbours", job, job.n_chunks)
    with nogil:
        for row in range(n):
            for owner in range(owners - 1):
                for at in range(k):
                    offer(
                        &job.distances[row, 0], &job.neighbours[row, 0], k,
                        job.spare_distances[owner, row, at], job.spare_neighbours[owner, row, at],
                    )
            sort_nearest(&job.distances[row, 0], &job.neighbours[row, 0], k)
            team.poll()
    return neighbours, distances


def add_to_lists(
    Py_ssize_t[:, ::1] neighbours, double[:, ::1] distances, const Py_ssize_t[::1] rows,
    const Py_ssize_t[::1] others, const double[::1] values,
):
    """Offer each of these rows a neighbour that it does not have. The lists stay nearest first."""
    cdef Py_ssize_t edge, row, at, k = neighbours.shape[1]
    with nogil:
        for edge in range(rows.shape[0]):
            row, at = rows[edge], k
            while at and is_nearer(
                values[edge], others[edge], distances[row, at - 1], neighbours[row, at - 1]
            ):
                at -= 1
                if at + 1 < k:
                    distances[row, at + 1] = distances[row, at]
                    neighbours[row, at + 1] = neighbours[row, at]
            if at < k:
                distances[row, at], neighbours[row, at] = values[edge], others[edge]


cdef inline uint64_t scrambled(uint64_t row, uint64_t column) noexcept nogil:
    cdef uint64_t mixed = (row << 32 | column) * 0x9E3779B97F4A7C15ULL
    return (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15ULL >> 16


cdef class Between(Scan):
    cdef double low, high
    cdef Edges edges
    cdef uint64_t one_in
    cdef Py_ssize_t[:, ::1] counts

    cdef int visit(
        self, Py_ssize_t chunk, Py_ssize_t worker, Py_ssize_t row, Py_ssize_t start,
        const double* values, Py_ssize_t count,
    ) except -1 nogil:
        cdef vec value, low = v_splat(self.low), high = v_splat(self.high)
        cdef Py_ssize_t part, j, below = 0, to_low = 0, to_high = 0, finite = 0
        cdef unsigned hits, lanes_to_low, lanes_finite
        for part in range(chunks_of(count, LANES)):
            value = v_load(values + part * LANES)
            lanes_finite = v_lanes(v_less(value, v_splat(INFINITY)))
            lanes_to_low = v_lanes(v_at_most(value, low))
            below += count_lanes(v_lanes(v_less(value, low)))
            to_low += count_lanes(lanes_to_low)
            to_high += count_lanes(v_lanes(v_at_most(value, high)) & lanes_finite)
            finite += count_lanes(lanes_finite)
            hits = v_lanes(v_less(value, high)) & ~lanes_to_low
            while hits:
                j = part * LANES + first_lane(hits)
                if self.one_in == 1 or scrambled(row, start + j) % self.one_in == 0:
                    self.edges.add(worker, row, start + j, values[j])
                hits &= hits - 1
        self.counts[worker, 0] += below
        self.counts[worker, 1] += to_low
        self.counts[worker, 2] += to_high
        self.counts[worker, 3] += finite
        return 0


def scan_between(
    Pairs pairs, double low, double high, Edges edges, Team team, bint skip_diagonal,
    bint symmetric=False, uint64_t one_in=1,
):
    """Add the pairs with low < d < high to `edges`; if `symmetric`, those above the diagonal.

    Only about `one_in` that many are added, as if at random.
    Returns how many finite d there are below low, up to low, up to high, and in all.
    """
    cdef Between job = Between()
    job.prepare(pairs, part_of(skip_diagonal, symmetric), team)
    counts = index_zeros(team.size, 16)  # wide, to keep the workers' cache lines apart
    job.low, job.high, job.edges, job.counts, job.one_in = low, high, edges, counts, one_in
    team.run_stage("pairs", job, job.n_chunks)
    return counts.sum(axis=0)[:4].tolist()
