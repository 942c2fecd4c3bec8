"""Some rows' k nearest, for a k so large that keeping a list in order would cost more than a scan.

A whole row is measured. A sample of it gives a ceiling with about 1.5 k distances under it, and a
merge sort orders those: O(n + k log k) a row. Of equal distances, the lower column is nearer. Built
for each instruction set.
"""

from dataclasses import replace

import numpy as np

from covey._utils.arrays import aligned_empty

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY
from libc.stdlib cimport free

from covey._distance.pairwise cimport PairwiseDistances
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport LANES, chunks_of, first_lane, v_lanes, v_less, v_load, v_splat, vec
from covey._utils.thread_pool cimport Job, ThreadPool

cdef enum:
    HEIGHT = 8  # rows that are measured together
    PACKED_HEIGHT = 32  # where one row takes as long as many
    SAMPLED_UNDER = 16  # the ceiling's rank in the sample
    RUN = 8  # entries that are sorted by counting, before the merges


cdef struct Entry:
    double distance
    Py_ssize_t column


cdef double sampled_ceiling(const double* row, Py_ssize_t n, Py_ssize_t step) noexcept nogil:
    cdef double least[SAMPLED_UNDER]
    cdef double value
    cdef Py_ssize_t at, column = 0
    for at in range(SAMPLED_UNDER):
        least[at] = DBL_MAX
    while column < n:
        value = row[column]
        if value < least[SAMPLED_UNDER - 1]:
            for at in range(SAMPLED_UNDER):
                least[at], value = min(least[at], value), max(least[at], value)
        column += step
    return least[SAMPLED_UNDER - 1]


cdef Py_ssize_t collect(
    const double* row, Py_ssize_t n, double ceiling, Py_ssize_t k, Entry* found
) noexcept nogil:
    """All under the ceiling, and as many at it as bring those up to k."""
    cdef Py_ssize_t v, column, count = 0
    cdef vec bar = v_splat(ceiling)
    cdef unsigned hits
    for v in range(chunks_of(n, LANES)):
        hits = v_lanes(v_less(v_load(row + v * LANES), bar))
        while hits:
            column, hits = v * LANES + first_lane(hits), hits & (hits - 1)
            found[count] = Entry(row[column], column)
            count += 1
    column = 0
    while count < k and column < n:
        if row[column] == ceiling:
            found[count] = Entry(ceiling, column)
            count += 1
        column += 1
    return count


cdef inline void sort_run(const Entry* source, Entry* target) noexcept nogil:
    cdef Py_ssize_t i, j, rank
    for i in range(RUN):
        rank = 0
        for j in range(i):
            rank += source[j].distance <= source[i].distance
        for j in range(i + 1, RUN):
            rank += source[j].distance < source[i].distance
        target[rank] = source[i]


cdef inline void merge_halves(const Entry* source, Py_ssize_t half, Entry* target) noexcept nogil:
    """From both ends at once, so that neither half can run out, and two chains of loads overlap."""
    cdef Py_ssize_t at, left = 0, right = half, left_end = half - 1, right_end = 2 * half - 1
    cdef Py_ssize_t is_right, is_left
    for at in range(half):
        is_right = source[right].distance < source[left].distance
        target[at] = source[left + (right - left) * is_right]
        left, right = left + 1 - is_right, right + is_right
        is_left = source[right_end].distance < source[left_end].distance
        target[2 * half - 1 - at] = source[right_end + (left_end - right_end) * is_left]
        left_end, right_end = left_end - is_left, right_end - 1 + is_left


cdef Entry* sorted_stably(Entry* entries, Py_ssize_t count, Entry* spare) noexcept nogil:
    """In either array. Both need room for twice as many, and a run."""
    cdef Py_ssize_t at, half = RUN, width = RUN
    while width < count:
        width *= 2
    for at in range(count, width):
        entries[at] = spare[at] = Entry(INFINITY, -1)
    for at in range(chunks_of(count, RUN)):
        sort_run(entries + at * RUN, spare + at * RUN)
    while half < width:
        entries, spare = spare, entries
        for at in range(chunks_of(count, 2 * half)):
            merge_halves(entries + 2 * half * at, half, spare + 2 * half * at)
        half *= 2
    return spare


cdef class LongLists(Job):
    cdef PairwiseDistances pairs
    cdef const Py_ssize_t[::1] rows
    cdef Py_ssize_t height
    cdef double[:, :, ::1] measured
    cdef Py_ssize_t[:, ::1] neighbors
    cdef double[:, ::1] distances

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef double* parts[PACKED_HEIGHT]
        cdef Py_ssize_t r, at, n = self.pairs.n_columns, first = chunk * self.height
        cdef Py_ssize_t count = min(self.height, self.rows.shape[0] - first)
        for r in range(count):
            parts[r] = &self.measured[worker, r, 0]
        self.pairs.block(&self.rows[first], count, 0, n, parts)
        cdef Entry* room = <Entry*>allocate(2 * (2 * n + RUN), sizeof(Entry))
        for r in range(count):
            parts[r][self.rows[first + r]] = INFINITY
            for at in range(n, n + LANES):
                parts[r][at] = INFINITY
            self.select(first + r, parts[r], room)
        free(room)
        return 0

    cdef void select(self, Py_ssize_t answer, const double* row, Entry* room) noexcept nogil:
        cdef Py_ssize_t at, count = 0, n = self.pairs.n_columns, k = self.distances.shape[1]
        cdef Py_ssize_t step = 3 * k // (2 * SAMPLED_UNDER) | 1
        cdef double ceiling = 0
        while count < k and ceiling < DBL_MAX:
            ceiling = sampled_ceiling(row, n, step)
            count, step = collect(row, n, ceiling, k, room), 2 * step + 1
        cdef const Entry* nearest = sorted_stably(room, count, room + 2 * n + RUN)
        for at in range(k):
            self.neighbors[answer, at] = nearest[at].column if at < count else -1
            self.distances[answer, at] = nearest[at].distance if at < count else INFINITY


def long_lists(PairwiseDistances pairs, rows, Py_ssize_t k, ThreadPool pool):
    """Among one set of points: as `scan_nearest` off the diagonal, for these rows."""
    cdef LongLists job = LongLists()
    result = np.empty((len(rows), k), np.intp), np.empty((len(rows), k))
    job.pairs, job.rows, (job.neighbors, job.distances) = pairs, rows, result
    job.height = min(PACKED_HEIGHT if pairs.packs_columns else HEIGHT, pairs.rows_in_chunk())
    job.measured = aligned_empty(pool.size, job.height, (pairs.n_columns // 8 + 2) * 8)
    pool.run_stage("neighbors", job, chunks_of(job.rows.shape[0], job.height))
    return result


cdef class SortRows(Job):
    cdef const Py_ssize_t[::1] starts
    cdef Py_ssize_t[::1] columns
    cdef double[::1] distances

    cdef int run(self, Py_ssize_t row, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t at, first = self.starts[row], count = self.starts[row + 1] - first
        cdef Entry* room = <Entry*>allocate(2 * (2 * count + RUN), sizeof(Entry))
        for at in range(count):
            room[at] = Entry(self.distances[first + at], self.columns[first + at])
        cdef const Entry* nearest = sorted_stably(room, count, room + 2 * count + RUN)
        for at in range(count):
            self.distances[first + at] = nearest[at].distance
            self.columns[first + at] = nearest[at].column
        free(room)
        return 0


def nearest_first(graph, ThreadPool pool):
    """The graph with each row's edges in order of distance."""
    cdef SortRows job = SortRows()
    graph = replace(graph, columns=graph.columns.copy(), distances=graph.distances.copy())
    job.starts, job.columns, job.distances = graph.starts, graph.columns, graph.distances
    pool.run_stage("neighbors", job, graph.n_rows)
    return graph
