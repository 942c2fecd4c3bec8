"""Each query's k cheapest points, exactly, by a ladder: bytes, 16 bits, float64.

1. A sweep gives each query a few more than k candidates: those with the least fine bounds. The
   greatest of these is a floor under all other points.
2. Float64 measures the candidates. If the k-th value is under the floor, the answer stands.
3. Otherwise the query is in doubt: more points than it has candidates lie within the fine error of
   its k-th. Such queries sweep again in groups of like ones, and a float64 tile measures the group
   against every point that may be within any member's k-th value. At worst that is a plain scan.

Of equal values the lower point is nearer. Built for each instruction set.
"""

import numpy as np

from covey._core.arrays import index_zeros

from libc.math cimport INFINITY
from libc.stdlib cimport free

from covey._core.nearest_list cimport offer, replace_farthest, sort_nearest
from covey._core.scratch cimport allocate
from covey._core.simd cimport chunks_of
from covey._neighbors.screen.codes cimport least_cost
from covey._neighbors.screen.sweep cimport BATCH, BLOCK
from covey._neighbors.screen.tile cimport MOST_COLUMNS

cdef enum:  # the steps
    ALL_PAIRS
    SOME_QUERIES
    MEASURING
    SETTLING

cdef enum:
    GRAIN = 32  # queries measured in a chunk
    GROUP = 24  # queries settled together
    PENDING = 64  # points measured together
    LEAST_PART = 1 << 19  # the products that are worth a thread


cpdef Py_ssize_t candidates_for(Py_ssize_t k) noexcept nogil:
    return k + k // 8 + 2


cdef inline void clear(Lists lists, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(first * lists.length, (first + count) * lists.length):
        lists.keys[at], lists.points[at] = INFINITY, -1


cdef inline Lists list_at(Lists lists, Py_ssize_t at) noexcept nogil:
    return Lists(lists.keys + at * lists.length, lists.points + at * lists.length, lists.length)


cdef class Cheapest(Sweep):
    def nearest(self, const Py_ssize_t[::1] queries, Py_ssize_t k):
        """Their k cheapest and those values, in rising order; (-1, inf) fills a lack.

        The queries must ascend. If they are all the live targets, each pair is swept only once.
        """
        cdef Py_ssize_t count = queries.shape[0]
        result = np.empty((count, k), np.intp), np.empty((count, k))
        cdef Py_ssize_t[:, ::1] points = result[0]
        cdef double[:, ::1] values = result[1]
        if count:
            self.step = ALL_PAIRS if self.is_own and count == self.targets.n_live else SOME_QUERIES
            with nogil:
                search(self, &queries[0], count, Lists(&values[0, 0], &points[0, 0], k))
        return result

    cdef int find(self, const Py_ssize_t* queries, Py_ssize_t count, Lists answers) except -1 nogil:
        """As `nearest`, for queries in any order."""
        self.step = SOME_QUERIES
        return search(self, queries, count, answers)

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t at
        if self.step == ALL_PAIRS:
            return self.sweep_two_blocks(chunk, worker)
        if self.step == SOME_QUERIES:
            return self._sweep_part(chunk, worker)
        if self.step == SETTLING:
            return self._settle(chunk, worker)
        for at in range(chunk * GRAIN, min((chunk + 1) * GRAIN, self.n_queries)):
            self._measure(at)
        return 0

    cdef int meet(self, const Stretch* stretch, Py_ssize_t at, Py_ssize_t place) except -1 nogil:
        cdef Py_ssize_t query = stretch.queries[at], point = self.targets.points[place]
        if self.step == SETTLING:
            return queue(self, stretch, at, place)
        cdef double bound = least_cost(self.sources, query, self.targets, point)
        self._offer(stretch.first + at, bound, point, stretch.reach + at)
        if self.step == ALL_PAIRS:
            self._offer(place, bound, query, &self.reach[place])
        return 0

    cdef void _offer(
        self, Py_ssize_t owner, double bound, Py_ssize_t point, float* reach
    ) noexcept nogil:
        cdef Lists own = list_at(self.candidates, owner)
        if bound < own.keys[0]:
            replace_farthest(own.keys, own.points, own.length, bound, point)
            reach[0] = self.targets.reach_of(own.keys[0])

    cdef int _list_candidates(self) except -1 nogil:
        cdef Py_ssize_t at, count = self.n_queries * self.n_parts
        clear(self.candidates, 0, count)
        for at in range(count):
            self.own_reach[at] = INFINITY
        if self.step == SOME_QUERIES:
            self.expect(<double>self.n_queries * self.targets.n_places)
            return self.team.run(self, chunks_of(self.n_queries, self.block) * self.n_parts)
        self.reach[:] = INFINITY
        try:
            return self.sweep_all_pairs()
        finally:
            self.reach[:] = -INFINITY

    cdef int _sweep_part(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t first = chunk // self.n_parts * self.block, part = chunk % self.n_parts
        cdef Py_ssize_t start = part * self.part_size, owner = part * self.n_queries + first
        cdef Stretch stretch = Stretch(
            worker, self.queries + first, min(self.block, self.n_queries - first),
            self.own_reach + owner, start, min(start + self.part_size, self.targets.n_places),
            owner, False,
        )
        return self.sweep(&stretch)

    cdef int _measure(self, Py_ssize_t at) except -1 nogil:
        """Leaves the answer as a heap if it is in doubt, and marks that by a reach above 0."""
        cdef Lists own = list_at(self.candidates, at), answer = list_at(self.answers, at), more
        cdef Py_ssize_t part, c, count, done = 0
        cdef double values[PENDING]
        cdef double* out = &values[0]
        for part in range(1, self.n_parts):
            more = list_at(self.candidates, part * self.n_queries + at)
            for c in range(own.length):
                offer(own.keys, own.points, own.length, more.keys[c], more.points[c])
        cdef double ceiling = INFINITY, floor = own.keys[0]
        sort_nearest(own.keys, own.points, own.length)
        clear(answer, 0, 1)
        while done < own.length and own.keys[done] < ceiling:
            count = 1
            while done + count < own.length and count < PENDING and done + count != answer.length:
                if own.keys[done + count] >= ceiling:
                    break
                count += 1
            self.pairs.cells(self.queries + at, 1, own.points + done, count, &out)
            for c in range(count):
                offer(answer.keys, answer.points, answer.length, values[c], own.points[done + c])
            done, ceiling = done + count, self.cost_above(answer.keys[0])
        self.own_reach[at] = ceiling > floor
        if ceiling <= floor:
            sort_nearest(answer.keys, answer.points, answer.length)
        return 0

    cdef int _settle_all(self) except -1 with gil:
        """Queries in one clump need the same points. They have about the same length."""
        cdef Py_ssize_t at
        doubtful = [at for at in range(self.n_queries) if self.own_reach[at]]
        squares = [self.sources.about[self.queries[at]].square for at in doubtful]
        self.doubtful = np.array(doubtful, np.intp)[np.argsort(squares)]
        self.pending = index_zeros(self.team.size, PENDING + MOST_COLUMNS + 8)
        self.step, self.n_settled = SETTLING, self.n_settled + len(doubtful)
        self.expect(<double>len(doubtful) * self.targets.n_places)
        with nogil:
            return self.team.run(self, chunks_of(self.doubtful.shape[0], GROUP))

    cdef int _settle(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t queries[GROUP]
        cdef float reach[GROUP]
        cdef Py_ssize_t at, first = chunk * GROUP
        cdef Py_ssize_t count = min(GROUP, self.doubtful.shape[0] - first)
        cdef Lists answer
        for at in range(count):
            answer = list_at(self.answers, self.doubtful[first + at])
            queries[at] = self.queries[self.doubtful[first + at]]
            self.candidates.keys[first + at] = self.cost_above(answer.keys[0])
            reach[at] = self.targets.reach_of(self.candidates.keys[first + at])
            clear(answer, 0, 1)
        self.pending[worker, :] = -1
        self.pending[worker, PENDING + MOST_COLUMNS] = 0
        cdef Stretch stretch = Stretch(
            worker, &queries[0], count, &reach[0], 0, self.targets.n_places, first, False
        )
        self.sweep(&stretch)
        self._measure_pending(&stretch)
        for at in range(count):
            answer = list_at(self.answers, self.doubtful[first + at])
            sort_nearest(answer.keys, answer.points, answer.length)
        return 0

    cdef int _measure_pending(self, const Stretch* stretch) except -1 nogil:
        cdef double values[GROUP * PENDING]
        cdef double* parts[GROUP]
        cdef Py_ssize_t* points = &self.pending[stretch.worker, 0]
        cdef Py_ssize_t at, c, count = points[PENDING + MOST_COLUMNS]
        cdef Lists answer
        for at in range(stretch.count):
            parts[at] = values + at * PENDING
        self.pairs.cells(stretch.queries, stretch.count, points, count, parts)
        for at in range(stretch.count):
            answer = list_at(self.answers, self.doubtful[stretch.first + at])
            for c in range(count):
                if self.may_pair(stretch.queries[at], points[c]):
                    offer(answer.keys, answer.points, answer.length, parts[at][c], points[c])
        points[PENDING + MOST_COLUMNS] = 0
        return self.team.poll()


cdef int queue(
    Cheapest self, const Stretch* stretch, Py_ssize_t at, Py_ssize_t place
) except -1 nogil:
    """List the point once for the whole group, which is one batch and so meets it in one go."""
    cdef Py_ssize_t* points = &self.pending[stretch.worker, 0]
    cdef Py_ssize_t* latest = points + PENDING + place % MOST_COLUMNS
    cdef Py_ssize_t* count = points + PENDING + MOST_COLUMNS
    cdef Py_ssize_t point = self.targets.points[place]
    if latest[0] == place:
        return 0
    if (
        least_cost(self.sources, stretch.queries[at], self.targets, point)
        < self.candidates.keys[stretch.first + at]
    ):
        latest[0], points[count[0]] = place, point
        count[0] += 1
        if count[0] == PENDING:
            self._measure_pending(stretch)
    return 0


cdef int search(
    Cheapest self, const Py_ssize_t* queries, Py_ssize_t count, Lists answers
) except -1 nogil:
    cdef Py_ssize_t at, n = self.targets.n_places, n_threads = self.terms.shape[0]
    cdef Py_ssize_t length = candidates_for(answers.length)
    self.queries, self.n_queries, self.answers = queries, count, answers
    # Few queries leave threads idle, unless those also share out the points.
    self.block = min(chunks_of(count, 4 * n_threads * BATCH) * BATCH, BLOCK)
    self.n_parts = 1
    if self.step == SOME_QUERIES and count < 2 * n_threads * BATCH:
        self.block = min(count, BLOCK)
        self.n_parts = max(1, min(n_threads, count * n * self.targets.width // LEAST_PART))
    self.part_size = chunks_of(n, self.n_parts * MOST_COLUMNS) * MOST_COLUMNS
    cdef Py_ssize_t n_lists = count * self.n_parts
    cdef double* memory = <double*>allocate(n_lists * (2 * length + 1), sizeof(double))
    self.candidates = Lists(memory, <Py_ssize_t*>(memory + n_lists * length), length)
    self.own_reach = <float*>(memory + 2 * n_lists * length)
    try:
        self._list_candidates()
        self.step = MEASURING
        self.team.run(self, chunks_of(count, GRAIN))
        for at in range(count):
            if self.own_reach[at]:
                return self._settle_all()
        return 0
    finally:
        free(memory)
