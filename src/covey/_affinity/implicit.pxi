"""The implicit engine: the dense engine's iteration, with few of its messages stored.

Until k has been row i's best or r(i,k) has been positive, the entry is implicit: both its messages
follow from one number a row and one a column. With damping L, after t iterations:

    r(i,k) = (1 - L^t) s(i,k) - M(i)    M(i) is the damped maximum of a + s over the row
    a(i,k) = B(k)                       B(k) is the damped min(0, support(k))

A row lists its nearest in order, and stores messages up to the last that needs them. It reads on
only while s and the greatest B could enter its top two. If the list ends first, the row waits for
the end of the iteration, when a search lengthens all such lists. Built for each instruction set.
"""

import numpy as np

from covey._utils.arrays import aligned_empty, index_range

from libc.math cimport INFINITY
from libc.stdlib cimport free
from libc.string cimport memset

from covey._affinity.rows cimport (
    STORED_BYTES, LISTED_BYTES, STEP, ListedRow, stored_part, fetch_row, relist, store_messages,
)
from covey._affinity.updates cimport (
    Row, TopTwo, damped, rank_in, update_availabilities, update_responsibilities,
)
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport LANES, v_lanes, v_less, v_max, v_splat, v_store, vec
from covey._utils.thread_pool cimport ThreadPool, counter, counter_add, counter_get

cdef enum:
    FIRST_LENGTH = 32
    GROWTH = 3
    ENTRIES_PER_SEARCH = 1 << 18
    # Each chunk has a sum for every column, so few entries must not be split into many chunks.
    MIN_CHUNKS = 4
    ENTRIES_PER_SUM = 4
    EARLY = 8  # iterations, in which long lists foretell that half of them will be stored
    ROWS_AHEAD = 4  # which are on their way from memory


cdef class ImplicitMessages(Messages):
    """s(i, k) = -weights[i] * d(i, k). Lists come from the index, or all at once from `store`, and
    outlast a run. It may hold this many bytes beside each row's first step, and store this many
    entries."""

    cdef object index
    cdef const double[::1] weights
    cdef ListedRow* rows
    cdef unsigned char[::1] is_waiting
    cdef bint is_resuming
    cdef double[::1] base  # B
    cdef double ceiling, share, last_share  # the greatest B; 1 - L^t now and an iteration ago
    cdef double[:, ::1] gathered
    cdef counter n_listed, n_stored, n_waiting
    cdef double max_bytes, max_stored

    def __init__(self, index, weights, ThreadPool pool, double max_bytes, double max_stored):
        Messages.__init__(self, len(weights), pool)
        cdef ListedRow* rows = <ListedRow*>allocate(self.n, sizeof(ListedRow))
        memset(rows, 0, self.n * sizeof(ListedRow))
        self.rows, self.index, self.weights = rows, index, weights
        self.max_bytes, self.max_stored = max_bytes, max_stored
        self.is_waiting = np.zeros(self.n, np.uint8)
        self.gathered = aligned_empty(pool.size, padded(self.n))
        if index is not None:
            self.search(index_range(self.n), FIRST_LENGTH)

    def __dealloc__(self):
        cdef Py_ssize_t i
        if self.rows != NULL:
            for i in range(self.n):
                free(self.rows[i].s)
                free(self.rows[i].r)
        free(self.rows)

    cdef int reserve(self, Py_ssize_t listed, Py_ssize_t stored) except -1 nogil:
        listed += counter_add(&self.n_listed, listed)
        stored += counter_add(&self.n_stored, stored)
        cdef double size = LISTED_BYTES * listed + STORED_BYTES * max(stored - STEP * self.n, 0)
        if self.n_iter < EARLY:
            stored = max(stored, listed // 2)
        if stored > self.max_stored or size > self.max_bytes:
            with gil:
                raise TooManyMessages
        return 0

    def store(self, graph):
        """Take every allowed pair, with each row's in order."""
        cdef const Py_ssize_t[::1] starts = graph.starts, columns = np.append(graph.columns, 0)
        cdef const double[::1] distances = np.append(graph.distances, 0)
        cdef Py_ssize_t i, at
        self.reserve(starts[self.n], 0)
        for i in range(self.n):
            at, self.rows[i].beyond = starts[i], -INFINITY
            relist(self.rows + i, &columns[at], &distances[at], starts[i + 1] - at, self.weights[i])

    def search(self, rows, Py_ssize_t k):
        """Give these rows, whose lists are equally long, lists of k."""
        cdef const Py_ssize_t[:, ::1] columns
        cdef const double[:, ::1] distances
        cdef ListedRow* row
        cdef Py_ssize_t at, i
        k = max(min(k, self.n - 1), 1)
        self.reserve(len(rows) * (k - self.rows[<Py_ssize_t>rows[0]].n_listed), 0)
        columns, distances = self.index.nearest(k, rows)
        for at, i in enumerate(rows.tolist()):
            row = self.rows + i
            relist(row, &columns[at, 0], &distances[at, 0], k, self.weights[i])
            row.beyond = row.s[k - 1] if k < self.n - 1 else -INFINITY

    cdef int lengthen(self) except -1 with gil:
        cdef Py_ssize_t i
        by_length = {}
        for i in np.flatnonzero(self.is_waiting).tolist():
            by_length.setdefault(self.rows[i].n_listed, []).append(i)
        for length, rows in by_length.items():
            # Near its share of the budget, a list grows by small steps.
            affordable = self.max_bytes / self.n / (LISTED_BYTES + STORED_BYTES / 2)
            k = int(max(min(GROWTH * length, affordable), length + length // 8 + STEP))
            step = ENTRIES_PER_SEARCH // k + 1
            for start in range(0, len(rows), step):
                self.pool.unseen(self.search, np.array(rows[start:start + step], np.intp), k)
        return 0

    cdef int restart(self) except -1:
        cdef Py_ssize_t i
        self.base, self.share = np.zeros(padded(self.n)), 0
        for i in range(self.n):
            free(self.rows[i].r)
            counter_add(&self.n_stored, -self.rows[i].n_stored)
            self.rows[i].r, self.rows[i].n_stored, self.rows[i].damped_best = NULL, 0, 0
        return 0

    cdef int update_all_rows(self) except -1 nogil:
        cdef Py_ssize_t k
        cdef double base, ceiling = -INFINITY
        for k in range(self.n):
            base = damped(self.base[k], min(self.support[k], 0), self.last_damping)
            self.base[k] = base if base < -1e-300 else 0
            ceiling = max(ceiling, self.base[k])
        self.ceiling, self.last_share = ceiling, self.share
        self.share, self.is_resuming = damped(self.share, 1, self.damping), False
        self.n_chunks = min(MIN_CHUNKS, self.partial_sums.shape[0])
        while self.n_chunks < self.partial_sums.shape[0] and (
            ENTRIES_PER_SUM * self.n_chunks * self.n < counter_get(&self.n_stored)
        ):
            self.n_chunks *= 2
        Messages.update_all_rows(self)
        while counter_get(&self.n_waiting):
            self.lengthen()
            self.is_resuming = True
            Messages.update_all_rows(self)
        return 0

    cdef int update_rows(
        self, Py_ssize_t start, Py_ssize_t stop, double* sums, Py_ssize_t worker
    ) except -1 nogil:
        cdef Py_ssize_t i
        if self.is_resuming:
            for i in range(start, stop):
                if self.is_waiting[i]:
                    self.is_waiting[i] = False
                    counter_add(&self.n_waiting, -1)
                    finish_row(self, i, sums)
            return 0
        memset(sums, 0, self.n * sizeof(double))
        for i in range(start, stop):
            fetch_row(self.rows + min(i + ROWS_AHEAD, stop - 1))
            open_row(self, i, &self.gathered[worker, 0])
            finish_row(self, i, sums)
            if i % 1024 == 1023:
                self.pool.poll()
        return 0

    def matrices(self, distances):
        """The responsibilities and availabilities in full, which use up the distances."""
        cdef Py_ssize_t i, at
        result = distances, np.empty_like(distances)
        cdef double[:, ::1] r = result[0], a = result[1]
        cdef ListedRow* row
        with nogil:
            for i in range(self.n):
                row = self.rows + i
                for at in range(self.n):
                    r[i, at] = self.share * (-self.weights[i] * r[i, at]) - row.damped_best
                    a[i, at] = self.base[at]
                r[i, i] = 0
                for at in range(row.n_stored):
                    if row.s[at] > -INFINITY:
                        r[i, row.columns[at]] = row.r[at]
                        a[i, row.columns[at]] = row.r[row.n_stored + at]
                self.pool.poll()
        return self._finished(*result)


cdef inline void open_row(ImplicitMessages self, Py_ssize_t i, double* gathered) noexcept nogil:
    """The availabilities of the entries that are stored."""
    cdef ListedRow* row = self.rows + i
    cdef const double* support = &self.support[0]
    cdef Py_ssize_t at
    for at in range(row.n_stored & -STEP):  # which it is, but now the compiler knows
        gathered[at] = support[row.columns[at]]
    row.top = update_availabilities(stored_part(row), gathered, self.last_damping)
    include_diagonal(self, i, &row.top)


cdef inline int finish_row(ImplicitMessages self, Py_ssize_t i, double* sums) except -1 nogil:
    """Complete the top two, store what they call for, and update the responsibilities; or wait."""
    cdef ListedRow* row = self.rows + i
    cdef const double* base = &self.base[0]
    cdef TopTwo top = row.top
    cdef Py_ssize_t v, at, read = row.n_stored, wanted = row.n_stored
    cdef double first, damping = self.damping
    while row.s[read] + self.ceiling > top.second:
        first = top.first
        for at in range(STEP):
            rank_in(&top, base[row.columns[read + at]] + row.s[read + at])
        read += STEP
        wanted = read if top.first > first else wanted
    cdef double best = damped(row.damped_best, top.first, damping)
    if row.beyond + self.ceiling > top.second or self.share * row.beyond > best:
        self.is_waiting[i] = True
        counter_add(&self.n_waiting, 1)
        return 0
    while self.share * row.s[wanted] > best:
        wanted += STEP
    if wanted > row.n_stored:
        self.reserve(0, wanted - row.n_stored)
        store_messages(row, wanted, base, self.last_share)

    cdef Row stored = stored_part(row)
    cdef vec r
    cdef double positive[STEP]
    update_diagonal(self, i, top)
    row.damped_best = best
    for v in range(stored.n_vecs):
        r = update_responsibilities(stored, v * LANES, top, damping)
        if v_lanes(v_less(v_splat(0), r)):
            v_store(positive, v_max(r, v_splat(0)))
            for at in range(LANES):
                sums[row.columns[v * LANES + at]] += positive[at]
    return 0
