"""Nearest: a join that fills lists, and the float64 measure of those.

A pair's key is its cost by the bytes; or if it is near, by float64, as bytes would not rank it.
Either follows from the pair alone. Built for each instruction set.
"""

from covey._data.means cimport square_between
from covey._utils.nearest_list cimport offer, sort_nearest

cdef enum:
    MEASURED_AT_ONCE = 32
    QUERIES_PER_CHUNK = 32


cdef class Nearest(Join):
    """Query i has list i, and pairs among the points alone then go to both ends. Or else there are
    lists for these `owners` only. Queries of another table are ranked by the bytes alone.

    If it `is_first`, the lists are empty, and each is in one group.
    """

    cdef KeyedLists lists
    cdef int32_t[::1] list_of
    cdef bint has_owners, is_first
    cdef float near
    cdef double[:, :, ::1] scratch

    def __init__(
        self, ByteRows points, ByteRows queries, KeyedLists lists, owners=None, tags=None,
        bint is_proved=False, bint is_first=False,
    ):
        Join.__init__(self, points, queries, tags, is_proved)
        self.lists, self.has_owners, self.is_first = lists, owners is not None, is_first
        self.is_mutual = queries is points and not self.has_owners
        if self.has_owners:
            self.list_of = np.empty(queries.n, np.int32)
            np.asarray(self.list_of)[owners] = np.arange(len(owners), dtype=np.int32)
        self.near = INFINITY if is_proved else NEAR * NEAR
        if queries is not points:
            self.near, self.kept, self.doubt = -INFINITY, 1, 0
        self.scratch = np.empty((points.pool.size, 2, points.width + 8))

    cdef inline Py_ssize_t own_list(self, Py_ssize_t query) noexcept nogil:
        return self.list_of[query] if self.has_owners else query

    cdef float radius_of(self, Py_ssize_t query) noexcept nogil:
        return self.lists.last_key(self.own_list(query)) * <float>(1 + SLACK)

    cdef void foresee(self, Py_ssize_t query) noexcept nogil:
        prefetch_bytes(&self.lists.cells[self.own_list(query), 0], 8 * (self.lists.length + 1))

    cdef inline void offer(self, Py_ssize_t row, float key, int32_t point) noexcept nogil:
        if self.is_first:
            self.lists.insert(row, v_splat(entry_of(key, point)))
        else:
            self.lists.offer(row, key, point)

    cdef inline bint is_near(self, float square, const About* a, const About* b) noexcept nogil:
        return square <= self.near * (a.error + b.error)

    cdef float true_square(
        self, Py_ssize_t query, Py_ssize_t point, Py_ssize_t worker, const double** own
    ) noexcept nogil:
        """`own` is the query's row once that is read, and until then NULL."""
        cdef double* scratch = &self.scratch[worker, 1, 0]
        if not own[0]:
            own[0] = self.points.vectors.read(query, &self.scratch[worker, 0, 0])
        cdef const double* other = self.points.vectors.read(point, scratch)
        cdef Py_ssize_t k, dims = self.points.vectors.dims
        cdef double square = square_between(own[0], other, dims)
        if self.points.is_folded:
            for k in range(dims):
                scratch[k] = -other[k]
            square = min(square, square_between(own[0], scratch, dims))
        return min(square * self.points.unit * self.points.unit, 2.0 ** 90)

    cdef inline float key_between(
        self, Py_ssize_t query, Py_ssize_t point, float radius, Py_ssize_t worker,
        const double** values,
    ) noexcept nogil:
        """Of two points, with no tile. Any key above the radius may stand for another."""
        cdef const About* own = self.points.about(query)
        cdef const About* other = self.points.about(point)
        cdef int32_t product = product_of(self.points, query, point)
        cdef float square = square_of(self.points, own, other, product)
        if self.is_near(square, own, other):
            square = self.least_of(square, own, other)
            if cost_of(square, own, other) <= radius:
                square = max(square, self.true_square(query, point, worker, values))
        return max(cost_of(square, own, other), MIN_KEY)

    cdef int meet(
        self, Room* room, Py_ssize_t row, Py_ssize_t first, uint64_t columns
    ) except -1 nogil:
        cdef int32_t point, query = room.queries.numbers[row]
        cdef Py_ssize_t at, own_list = self.own_list(query)
        cdef const About* own = room.queries.about + row
        cdef const About* other
        cdef const double* values = NULL
        cdef float* radii = room.points.terms[RADIUS]
        cdef float square, key, last = self.lists.last_key(own_list)
        while columns:
            at, columns = first + first_bit(columns), columns & (columns - 1)
            if room.queries.tags[row] == room.points.tags[at]:
                continue
            point, other = room.points.numbers[at], room.points.about + at
            square = square_of(self.points, own, other, room.products[row][at - first])
            key = cost_of(square, own, other)
            if self.is_near(square, own, other):
                square = self.least_of(square, own, other)
                if cost_of(square, own, other) > max(last, radii[at]):
                    continue
                key = self.lists.listed_key(own_list, point)
                if not key:
                    square = max(square, self.true_square(query, point, room.worker, &values))
                    key = cost_of(square, own, other)
            key = max(key, MIN_KEY)
            if key <= last:
                self.offer(own_list, key, point)
                last = self.lists.last_key(own_list)
            if key <= radii[at]:
                self.offer(point, key, query)
                radii[at] = self.lists.last_key(point) * <float>(1 + SLACK)
        room.queries.terms[RADIUS][row] = last * <float>(1 + SLACK)
        return self.points.pool.poll() if values else 0


cdef class Measuring(Job):
    cdef PairwiseDistances pairs
    cdef const int32_t[::1] queries
    cdef const int32_t[:, :] candidates
    cdef Py_ssize_t[:, ::1] neighbors
    cdef double[:, ::1] values

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t at, first = chunk * QUERIES_PER_CHUNK
        for at in range(first, min(first + QUERIES_PER_CHUNK, self.queries.shape[0])):
            self.measure(at, &self.values[at, 0], &self.neighbors[at, 0])
        return 0

    cdef inline int measure(
        self, Py_ssize_t at, double* distances, Py_ssize_t* neighbors
    ) except -1 nogil:
        cdef Py_ssize_t c, count = 0, query = self.queries[at], k = self.values.shape[1]
        cdef Py_ssize_t entry, length = self.candidates.shape[1]
        cdef Py_ssize_t points[MEASURED_AT_ONCE]
        cdef double values[MEASURED_AT_ONCE]
        cdef double* out = &values[0]
        for c in range(k):
            distances[c], neighbors[c] = INFINITY, -1
        for entry in range(length):
            points[count] = self.candidates[at, entry]
            count += points[count] >= 0
            if count == MEASURED_AT_ONCE or (count and entry == length - 1):
                self.pairs.cells(&query, 1, points, count, &out)
                for c in range(count):
                    offer(distances, neighbors, k, values[c], points[c])
                count = 0
        sort_nearest(distances, neighbors, k)
        return 0


def nearest_among(PairwiseDistances pairs, queries, candidates, Py_ssize_t k, ThreadPool pool):
    """Each query's k nearest of its candidates, of which -1 is none, as from an index."""
    cdef Measuring job = Measuring()
    result = np.empty((len(queries), k), np.intp), np.empty((len(queries), k))
    job.pairs, job.queries, job.candidates = pairs, queries, candidates
    job.neighbors, job.values = result
    with nogil:
        pool.run(job, chunks_of(job.queries.shape[0], QUERIES_PER_CHUNK))
    return result
