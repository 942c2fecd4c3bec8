"""Each row's k nearest, by a scan. Quadratic time.

Of equal distances, the lower column is nearer. Built for each instruction set.
"""

import numpy as np

from covey._distance.pairwise import SubsetDistances
from covey._utils.arrays import index_full, no_neighbors

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY

from covey._distance.pairwise cimport ALL, PairwiseDistances, Scan, part_of
from covey._utils.nearest_list cimport is_nearer, offer, sort_nearest
from covey._utils.simd cimport (
    LANES, chunks_of, first_lane, v_at_most, v_lanes, v_load, v_splat, vec,
)
from covey._utils.thread_pool cimport ThreadPool

cdef double MAX_SPARE_ENTRIES = 4e6  # in the workers' private lists


cdef class Nearest(Scan):
    """A pair may be offered to both its ends, in the worker's own lists."""

    cdef double[:, ::1] distances
    cdef Py_ssize_t[:, ::1] neighbors
    cdef double[:, :, ::1] spare_distances  # of each worker but the first
    cdef Py_ssize_t[:, :, ::1] spare_neighbors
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
        cdef Py_ssize_t* neighbors = &self.neighbors[0, 0]
        if owner:
            distances = &self.spare_distances[owner - 1, 0, 0]
            neighbors = &self.spare_neighbors[owner - 1, 0, 0]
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
                offer(distances + row * k, neighbors + row * k, k, values[j], start + j)
                own = v_splat(min(distances[row * k], DBL_MAX))
                hits &= (hits - 1) & v_lanes(v_at_most(value, own))
            if both_ends:
                hits = v_lanes(v_at_most(value, v_load(farthest + theirs + part * LANES)))
            while hits:
                j = theirs + part * LANES + first_lane(hits)
                offer(distances + j * k, neighbors + j * k, k, values[j - theirs], row)
                farthest[j] = min(distances[j * k], DBL_MAX)
                hits &= hits - 1
        farthest[row] = min(distances[row * k], DBL_MAX)
        return 0


def scan_nearest(
    PairwiseDistances pairs, Py_ssize_t k, ThreadPool pool, bint skip_diagonal, bint symmetric=False
):
    """Each row's k nearest columns and their distances, nearest first; (-1, inf) fills a lack."""
    cdef Nearest job = Nearest()
    job.both_ends = symmetric and <double>(pool.size - 1) * pairs.n_rows * k <= MAX_SPARE_ENTRIES
    job.prepare(pairs, part_of(skip_diagonal, job.both_ends), pool)
    return lists_of(job, pairs.n_rows, k)


def nearest_column(PairwiseDistances pairs, rows, columns, ThreadPool pool):
    """For each of these rows, the nearest of these columns by its place, and their distance."""
    places, distances = scan_nearest(SubsetDistances(pairs, rows, columns), 1, pool, False)
    return places[:, 0], distances[:, 0]


def scan_both_ways(PairwiseDistances pairs, Py_ssize_t k, ThreadPool pool):
    """The lists of `scan_nearest`, and those of each column's nearest rows, from one reading."""
    cdef Nearest job = Nearest()
    cdef Py_ssize_t n = pairs.n_rows
    job.both_ends, job.first_column = True, n
    job.prepare(pairs, ALL, pool)
    neighbors, distances = lists_of(job, n + pairs.n_columns, k)
    return [(neighbors[:n], distances[:n]), (neighbors[n:], distances[n:])]


cdef tuple lists_of(Nearest job, Py_ssize_t n, Py_ssize_t k):
    cdef ThreadPool pool = job.pool
    cdef Py_ssize_t row, owner, at, owners = pool.size if job.both_ends else 1
    neighbors, distances = no_neighbors(n, k)
    job.neighbors, job.distances = neighbors, distances
    job.spare_neighbors = index_full(owners - 1, n, k, fill=-1)
    job.spare_distances = np.full((owners - 1, n, k), INFINITY)
    job.farthest = np.empty((owners, n + LANES))
    for owner in range(owners):
        for row in range(n + LANES):
            job.farthest[owner, row] = DBL_MAX if row < n else -INFINITY
    pool.run_stage("neighbors", job, job.n_chunks)
    with nogil:
        for row in range(n):
            for owner in range(owners - 1):
                for at in range(k):
                    offer(
                        &job.distances[row, 0], &job.neighbors[row, 0], k,
                        job.spare_distances[owner, row, at], job.spare_neighbors[owner, row, at],
                    )
            sort_nearest(&job.distances[row, 0], &job.neighbors[row, 0], k)
            pool.poll()
    return neighbors, distances


cdef inline bint insert(
    Py_ssize_t* neighbors, double* distances, Py_ssize_t k, Py_ssize_t other, double value
) noexcept nogil:
    """Into a list that is nearest first. Returns whether it was near enough."""
    cdef Py_ssize_t at = k
    while at and is_nearer(value, other, distances[at - 1], neighbors[at - 1]):
        at -= 1
        if at + 1 < k:
            distances[at + 1], neighbors[at + 1] = distances[at], neighbors[at]
    if at < k:
        distances[at], neighbors[at] = value, other
    return at < k


def add_to_lists(
    Py_ssize_t[:, ::1] neighbors, double[:, ::1] distances, const Py_ssize_t[::1] rows,
    const Py_ssize_t[::1] others, const double[::1] values,
):
    """Offer each of these rows a neighbor that it does not have. The lists stay nearest first."""
    cdef Py_ssize_t edge, k = neighbors.shape[1]
    with nogil:
        for edge in range(rows.shape[0]):
            insert(
                &neighbors[rows[edge], 0], &distances[rows[edge], 0], k, others[edge], values[edge]
            )


def with_copies(
    const Py_ssize_t[:, ::1] found, const double[:, ::1] values, const Py_ssize_t[::1] copies,
    const Py_ssize_t[::1] starts, const Py_ssize_t[::1] own,
):
    """All the points' lists, from those of the distinct ones, whose `copies` ascend from `starts`.

    Among the points alone, `own` gives each point's distinct one; it is None for other queries.
    """
    cdef Py_ssize_t k = found.shape[1], n = found.shape[0] if own is None else own.shape[0]
    result = no_neighbors(n, k)
    cdef Py_ssize_t[:, ::1] neighbors = result[0]
    cdef double[:, ::1] distances = result[1]
    cdef Py_ssize_t query, row, entry, point, at, other
    cdef double value
    with nogil:
        for query in range(n):
            row = query if own is None else own[query]
            for entry in range(0 if own is None else -1, k):
                point = row if entry < 0 else found[row, entry]
                value = 0 if entry < 0 else values[row, entry]
                if point < 0:
                    break
                for at in range(starts[point], starts[point + 1]):
                    if entry < 0 and copies[at] == query:
                        continue
                    other = copies[at]
                    if not insert(&neighbors[query, 0], &distances[query, 0], k, other, value):
                        break
    return result
