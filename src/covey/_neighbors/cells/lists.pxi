"""KeyedLists: for each query, the points with the least keys of all that it was offered.

Of equal keys the lower point is first, so a list does not depend on the order of the offers, or on
the threads. Built for each instruction set.
"""

from libc.stdint cimport uint32_t

from covey._utils.simd cimport LANES, v_equal, v_lanes, v_load, v_max, v_min, v_splat, v_store, vec
from covey._utils.thread_pool cimport counter, counter_lock, counter_unlock

cdef enum:
    LIST_STEP = 8  # the most lanes in a vector
    ROWS_PER_POLL = 64  # which may each touch several new pages
    MAX_GROUP = 96  # of a neighborhood

cdef float MIN_KEY = 2.0 ** -120  # so that no entry is subnormal


cdef inline double entry_of(float key, int32_t point) noexcept nogil:
    """The key's bits and then the point's, which rank as a double as they do in turn."""
    cdef uint32_t bits
    cdef double entry
    memcpy(&bits, &key, 4)
    cdef uint64_t both = <uint64_t>bits << 32 | <uint32_t>point
    memcpy(&entry, &both, 8)
    return entry


cdef inline float key_of(const double* entry) noexcept nogil:
    cdef uint64_t both
    cdef float key
    memcpy(&both, entry, 8)
    cdef uint32_t bits = both >> 32
    memcpy(&key, &bits, 4)
    return key


cdef inline int32_t point_of(const double* entry) noexcept nogil:
    cdef uint64_t both
    memcpy(&both, entry, 8)
    return <int32_t>both


cpdef Py_ssize_t list_bytes(Py_ssize_t length) noexcept nogil:
    return 8 * (1 + chunks_of(length, LIST_STEP) * LIST_STEP)


cdef class KeyedLists:
    """A list is a lock, which is below any entry, and then its entries in rising order. It takes no
    key above its ceiling.

    Threads read a list without the lock. They may miss an entry, or see a last one that has since
    fallen, and then only offer what is not needed.
    """

    cdef double[:, ::1] cells
    cdef readonly Py_ssize_t length
    cdef Py_ssize_t n_vecs

    def __init__(self, Py_ssize_t n, Py_ssize_t length, ceilings=np.inf):
        cdef const float[:] keys = np.broadcast_to(np.asarray(ceilings, np.float32), n)
        cdef Py_ssize_t row, at
        self.length, self.n_vecs = length, chunks_of(length, LANES)
        self.cells = np.empty((n, list_bytes(length) // 8))
        for row in range(n):
            self.cells[row, 0] = 0
            for at in range(1, self.cells.shape[1]):
                self.cells[row, at] = entry_of(keys[row], -1)
            if row % (1 << 16) == 0:
                PyErr_CheckSignals()

    @property
    def points(self):
        """A view, in which -1 fills a lack."""
        return np.asarray(self.cells).view(np.int32)[:, 3 - np.little_endian::2][:, :self.length]

    @property
    def keys(self):
        return np.asarray(self.cells).view(np.float32)[:, 2 + np.little_endian::2][:, :self.length]

    cdef inline float last_key(self, Py_ssize_t row) noexcept nogil:
        return key_of(&self.cells[row, self.length])

    cdef inline bint holds(self, Py_ssize_t row, vec entry) noexcept nogil:
        cdef const double* cells = &self.cells[row, 1]
        cdef unsigned lanes = 0
        cdef Py_ssize_t v
        for v in range(self.n_vecs):
            lanes |= v_lanes(v_equal(v_load(cells + v * LANES), entry))
        return lanes != 0

    cdef inline float listed_key(self, Py_ssize_t row, int32_t point) noexcept nogil:
        """Or 0, if it is not found."""
        cdef Py_ssize_t at
        cdef double entry
        for at in range(self.length):
            entry = self.cells[row, 1 + at]
            if point_of(&entry) == point:
                return key_of(&entry)
        return 0

    cdef inline void insert(self, Py_ssize_t row, vec entry) noexcept nogil:
        cdef double* cells = &self.cells[row, 1]
        cdef Py_ssize_t v
        for v in reversed(range(self.n_vecs)):
            v_store(
                cells + v * LANES,
                v_min(v_max(v_load(cells + v * LANES - 1), entry), v_load(cells + v * LANES)),
            )

    cdef inline void offer(self, Py_ssize_t row, float key, int32_t point) noexcept nogil:
        cdef double* cells = &self.cells[row, 0]
        cdef vec new = v_splat(entry_of(key, point))
        if self.holds(row, new):
            return
        counter_lock(<counter*>cells)
        if not self.holds(row, new):
            self.insert(row, new)
        counter_unlock(<counter*>cells)

    def add(self, const int32_t[::1] rows, const float[::1] keys, const int32_t[::1] points):
        """Entries of other lists."""
        cdef Py_ssize_t at
        with nogil:
            for at in range(rows.shape[0]):
                self.offer(rows[at], max(keys[at], MIN_KEY), points[at])

    def neighborhoods(self, const int32_t[::1] order, Py_ssize_t count, ThreadPool pool):
        """Among the points alone, for each in this order: the first few on its list, and some of
        those that have it among theirs. Returns those points, and where each group starts and ends.
        """
        cdef Py_ssize_t row, at, place, n = self.cells.shape[0]
        cdef int32_t other
        cdef uint8_t[::1] sizes = np.full(n, count, np.uint8)
        with nogil:
            for row in range(n):
                for at in range(count):
                    other = point_of(&self.cells[row, 1 + at])
                    if other >= 0:
                        sizes[other] += sizes[other] < MAX_GROUP
                if row % ROWS_PER_POLL == 0:
                    pool.poll()
        cdef Neighborhoods job = Neighborhoods()
        starts = np.append(0, np.cumsum(np.asarray(sizes)[order], dtype=np.intp))
        job.lists, job.pool, job.count, job.n_parts = self, pool, count, pool.size
        job.order, job.starts, job.points = order, starts, np.empty(starts[n], np.int32)
        job.cursors, job.sizes, job.stops = np.empty(n, np.intp), sizes, np.empty(n, np.intp)
        np.asarray(job.cursors)[order] = starts[1:]
        with nogil:
            pool.run(job, job.n_parts)
            job.n_parts = 0
            pool.run(job, chunks_of(n, GRAIN))
        return np.asarray(job.points), starts[:n], np.asarray(job.stops)


cdef class Neighborhoods(Job):
    """First each thread lists the reverse neighbors of a part of the points. Then all are joined to
    the points' own."""

    cdef KeyedLists lists
    cdef ThreadPool pool
    cdef Py_ssize_t count, n_parts
    cdef const int32_t[::1] order
    cdef const Py_ssize_t[::1] starts
    cdef Py_ssize_t[::1] cursors, stops
    cdef uint8_t[::1] sizes
    cdef int32_t[::1] points

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t place, n = self.order.shape[0]
        if self.n_parts:
            return self.list_reverse(chunk * n // self.n_parts, (chunk + 1) * n // self.n_parts)
        for place in range(chunk * GRAIN, min((chunk + 1) * GRAIN, n)):
            prefetch_bytes(&self.lists.cells[self.order[min(place + 4, n - 1)], 1], 8 * self.count)
            self.join(place)
        return 0

    cdef int list_reverse(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef Py_ssize_t row, at, other, n = self.order.shape[0]
        for row in range(n):
            for at in range(self.count):
                other = point_of(&self.lists.cells[row, 1 + at])
                if start <= other < stop and self.sizes[other] > self.count:
                    self.sizes[other] -= 1
                    self.cursors[other] -= 1
                    self.points[self.cursors[other]] = row
            if row % ROWS_PER_POLL == 0:
                self.pool.poll()
        return 0

    cdef inline void join(self, Py_ssize_t place) noexcept nogil:
        cdef int32_t* points = &self.points[self.starts[place]]
        cdef Py_ssize_t at, k, size = 0
        cdef int32_t other, is_there
        for at in range(self.count):
            points[at] = point_of(&self.lists.cells[self.order[place], 1 + at])
            size += points[at] >= 0
        cdef Py_ssize_t n_own = size
        for at in range(self.count, self.starts[place + 1] - self.starts[place]):
            other, is_there = points[at], 0
            for k in range(n_own):
                is_there |= points[k] == other
            points[size] = other
            size += not is_there
        self.stops[place] = self.starts[place] + size


def by_cell(const int32_t[:, :] cells, Py_ssize_t n_cells, ThreadPool pool):
    """The rows that name each cell, ascending, and where those of each start. -1 names none."""
    counts = np.zeros(n_cells + 2, np.intp)
    cdef Py_ssize_t[::1] cursors = counts
    cdef Py_ssize_t row, at
    cdef int32_t cell
    with nogil:
        for row in range(cells.shape[0]):
            for at in range(cells.shape[1]):
                cursors[cells[row, at] + 2] += cells[row, at] >= 0
            if row % ROWS_PER_POLL == 0:
                pool.poll()
    np.cumsum(counts, out=counts)
    cdef int32_t[::1] rows = np.empty(cursors[n_cells + 1], np.int32)
    with nogil:
        for row in range(cells.shape[0]):
            for at in range(cells.shape[1]):
                cell = cells[row, at]
                if cell >= 0:
                    rows[cursors[cell + 1]] = row
                    cursors[cell + 1] += 1
            if row % ROWS_PER_POLL == 0:
                pool.poll()
    return np.asarray(rows), counts[:n_cells + 1]
