"""QuantizedScan: a job that runs a tile over pairs, and meets those that it cannot prove far.

Its answers are exact, so they depend neither on the tile nor on the order of the work. That may
therefore follow the number of threads. Built for each instruction set.
"""

import numpy as np

from covey._utils.arrays import aligned_empty

from libc.math cimport INFINITY
from libc.stdint cimport int8_t, uint64_t

from covey._distance.metrics.terms cimport Formula, read_formula
from covey._distance.pairwise cimport Edges, PairwiseDistances
from covey._neighbors.quantized.rows cimport (
    BASE, LEAD, LIGHTNESS, N_TERMS, SCALE, TAIL, QuantizedRows, Fine, cost_above, least_cost,
)
from covey._neighbors.quantized.tile cimport MAX_COLUMNS, Batch, Terms, row_bytes
from covey._utils.simd cimport chunks_of, first_bit, prefetch_bytes
from covey._utils.thread_pool cimport Job, ThreadPool, counter, counter_add, counter_set

cdef enum:
    BLOCK = 576  # the most queries in a scan: whole panels, and whole batches, of any tile
    BATCH = 48  # those that meet a panel before any search radius is read again
    CELLS_PER_POLL = 1 << 24
    CHUNKS_PER_THREAD = 8  # in each turn
    LARGEST_BLOCK = 4 * BLOCK  # the 16-bit rows of two such stay in the last cache
    HITS = 16  # whose fine bounds are taken together, so that their waits overlap


cdef struct Stretch:  # some queries, against the points in some places
    Py_ssize_t worker
    const Py_ssize_t* queries
    Py_ssize_t count
    float* search_radius  # of each query
    Py_ssize_t start  # at a panel
    Py_ssize_t stop
    Py_ssize_t first  # the first query's number in the job
    bint is_diagonal  # the queries are the places from `start`, and each pair is met once


cdef struct Hits:  # whose 16-bit rows are on their way from memory
    Py_ssize_t count
    Py_ssize_t at[HITS]
    Py_ssize_t place[HITS]


cdef inline Terms terms_from(float* terms, Py_ssize_t stride, float* search_radius) noexcept nogil:
    return Terms(
        terms + BASE * stride, terms + SCALE * stride, terms + LEAD * stride,
        terms + TAIL * stride, terms + LIGHTNESS * stride, search_radius,
    )


cdef class QuantizedScan(Job):
    """`pairs` gives the exact value from a source to a target, which `formula` makes of their cost.

    Without sources of its own it pairs the targets with each other. A subclass defines `meet`.
    """

    cdef QuantizedRows sources, targets
    cdef PairwiseDistances pairs
    cdef ThreadPool pool
    cdef Formula formula
    cdef const Py_ssize_t[::1] tags
    cdef bint is_own, is_tagged
    cdef bint meets_once  # a point that every query of a batch may reach, and with the bound 0
    cdef float[::1] search_radius  # by place; -inf where only the queries look
    cdef int8_t[:, ::1] rows
    cdef float[:, :, ::1] terms
    cdef Py_ssize_t block, n_blocks, turn
    cdef counter scanned
    cdef double to_scan

    def __init__(
        self, QuantizedRows targets, QuantizedRows sources, PairwiseDistances pairs, formula
    ):
        self.is_own = sources is None
        self.targets, self.sources = targets, targets if self.is_own else sources
        self.pairs, self.pool, self.formula = pairs, targets.pool, read_formula(formula, 0, NULL)
        self.search_radius = np.full(targets.terms.shape[1], -np.inf, np.float32)
        self.rows = aligned_empty(self.pool.size, BLOCK * row_bytes(targets.width) // 8).view("i1")
        self.terms = np.empty((self.pool.size, N_TERMS, BLOCK), np.float32)

    def keep_apart(self, tags):
        """From now on, pair no two points with the same tag."""
        self.tags, self.is_tagged = tags, tags is not None

    cdef bint may_pair(self, Py_ssize_t query, Py_ssize_t point) noexcept nogil:
        if self.is_tagged:
            return self.tags[query] != self.tags[point]
        return query != point or not self.is_own

    def costs_above(self, const double[:] values):
        costs = np.empty(values.shape[0])
        cdef double[::1] cells = costs
        for at in range(values.shape[0]):
            cells[at] = cost_above(&self.formula, values[at])
        return costs

    cdef void foresee(
        self, const Stretch* stretch, Py_ssize_t at, Py_ssize_t place, double bound
    ) noexcept nogil:
        """A subclass may start to fetch what `meet` will need."""

    cdef int meet(
        self, const Stretch* stretch, Py_ssize_t at, Py_ssize_t place, double bound
    ) except -1 nogil:
        """The stretch's query number `at` may reach the target in this place, by this bound."""
        with gil:
            raise NotImplementedError

    cdef int scan(self, const Stretch* stretch) except -1 nogil:
        cdef Py_ssize_t at, term, panel, first, part, count, work = 0
        cdef Py_ssize_t width = self.targets.width, stride = row_bytes(width)
        cdef Py_ssize_t columns = self.targets.tile.columns
        cdef int8_t* rows = &self.rows[stretch.worker, 0]
        cdef float* terms = &self.terms[stretch.worker, 0, 0]
        cdef Py_ssize_t places[BLOCK]
        cdef uint64_t hits[BATCH]
        cdef Batch batch
        cdef Hits waiting
        waiting.count = 0
        for at in range(stretch.count):  # in a loop of their own, these reads overlap
            places[at] = self.sources.place_of[stretch.queries[at]]
        for at in range(stretch.count):
            self.sources.unpack(places[at], rows + at * stride)
            for term in range(N_TERMS):
                terms[term * BLOCK + at] = self.sources.terms[term, places[at]]
        batch.width, batch.is_folded, batch.hits = width, self.targets.is_folded, &hits[0]
        batch.products = NULL

        for panel in range(chunks_of(stretch.stop - stretch.start, columns)):
            first = stretch.start + panel * columns
            batch.panel = &self.targets.panels[first * width]
            batch.of_columns = terms_from(
                &self.targets.terms[0, first], self.targets.terms.shape[1],
                &self.search_radius[first],
            )
            prefetch_bytes(&self.targets.points[first], columns * sizeof(Py_ssize_t))
            count = stretch.count
            if stretch.is_diagonal:
                count = min(count, (panel + 1) * columns)
            for part in range(chunks_of(count, BATCH)):
                at = part * BATCH
                batch.rows, batch.n_rows = rows + at * stride, min(BATCH, count - at)
                batch.of_rows = terms_from(terms + at, BLOCK, stretch.search_radius + at)
                self.targets.tile.sift(&batch)
                meet_hits(self, stretch, &batch, at, first, &waiting)
            work += count * columns * width
            if work > CELLS_PER_POLL:
                self.count(stretch.worker, work // width)
                work = 0
        meet_all(self, stretch, &waiting)
        return self.count(stretch.worker, work // width)

    cdef void expect(self, double n_pairs) noexcept nogil:
        counter_set(&self.scanned, 0)
        self.to_scan = n_pairs

    cdef int count(self, Py_ssize_t worker, Py_ssize_t n_pairs) except -1 nogil:
        n_pairs += counter_add(&self.scanned, n_pairs)
        return self.pool.poll() if worker else self.pool.report_share(n_pairs / self.to_scan)

    cdef int scan_all_pairs(self) except -1 nogil:
        """Each pair of targets once, with the radius of both ends, if their places have no gaps.

        `run` is to call `scan_two_blocks`.
        First each block meets itself. In turn t, blocks t + i and t - i meet, modulo their count.
        As that is odd, every two meet once, and no two threads ever have the same block.
        If the targets are split, only pairs across the split are scanned: block i with block t + i.
        """
        cdef Py_ssize_t n = self.targets.n_places, split = self.targets.split
        cdef Py_ssize_t panels = n // (2 * CHUNKS_PER_THREAD * self.terms.shape[0] * MAX_COLUMNS)
        self.block = min(max(panels, 1) * MAX_COLUMNS, LARGEST_BLOCK)
        if split:
            self.n_blocks = chunks_of(max(split, n - split), self.block)
            self.expect(<double>split * (n - split))
            for self.turn in range(self.n_blocks):
                self.pool.run(self, self.n_blocks)
            return 0
        self.n_blocks, self.turn = chunks_of(n, self.block) | 1, -1
        self.expect(0.5 * n * n)
        self.pool.run(self, self.n_blocks)
        while self.turn + 1 < self.n_blocks and self.n_blocks > 1:
            self.turn += 1
            self.pool.run(self, self.n_blocks // 2)
        return 0

    cdef int scan_two_blocks(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t n = self.targets.n_places, split = self.targets.split
        cdef Py_ssize_t first = chunk, start = chunk
        if split:
            start = (self.turn + chunk) % self.n_blocks
        elif self.turn >= 0:
            first = (self.turn + 1 + chunk) % self.n_blocks
            start = (self.turn - 1 - chunk + self.n_blocks) % self.n_blocks
        first, start = split + first * self.block, start * self.block
        cdef Py_ssize_t last = min(first + self.block, n)
        cdef Py_ssize_t stop = min(start + self.block, split or n)
        cdef Stretch stretch
        while first < last and start < stop:
            stretch = Stretch(
                worker, &self.targets.points[first], min(BLOCK, last - first),
                &self.search_radius[first],
                first if self.turn < 0 else start, stop, first, self.turn < 0,
            )
            self.scan(&stretch)
            first += BLOCK
        return 0


cdef inline void fetch(QuantizedRows quantized, Py_ssize_t point) noexcept nogil:
    prefetch_bytes(quantized.about + point, sizeof(Fine))
    prefetch_bytes(&quantized.fine[point, 0], 2 * quantized.length)


cdef int meet_all(QuantizedScan self, const Stretch* stretch, Hits* hits) except -1 nogil:
    cdef double bounds[HITS]
    cdef Py_ssize_t hit
    for hit in range(hits.count):
        bounds[hit] = least_cost(
            self.sources, stretch.queries[hits.at[hit]],
            self.targets, self.targets.points[hits.place[hit]],
        )
    for hit in range(hits.count):
        self.foresee(stretch, hits.at[hit], hits.place[hit], bounds[hit])
    for hit in range(hits.count):
        self.meet(stretch, hits.at[hit], hits.place[hit], bounds[hit])
    hits.count = 0
    return 0


cdef int meet_common(
    QuantizedScan self, const Stretch* stretch, const Batch* batch, Py_ssize_t first_place,
    Hits* waiting,
) except -1 nogil:
    cdef uint64_t common = batch.hits[0] if batch.n_rows > 1 else 0
    cdef Py_ssize_t row
    for row in range(batch.n_rows):
        common &= batch.hits[row]
    if common:
        meet_all(self, stretch, waiting)  # so that places are still met a panel at a time
        for row in range(batch.n_rows):
            batch.hits[row] ^= common
    while common:
        self.meet(stretch, 0, first_place + first_bit(common), 0)
        common &= common - 1
    return 0


cdef inline int meet_hits(
    QuantizedScan self, const Stretch* stretch, const Batch* batch, Py_ssize_t first_row,
    Py_ssize_t first_place, Hits* waiting,
) except -1 nogil:
    cdef Py_ssize_t row, at, place
    cdef uint64_t columns, rows = 0
    if self.meets_once:
        meet_common(self, stretch, batch, first_place, waiting)
    for row in range(batch.n_rows):
        rows |= <uint64_t>(batch.hits[row] != 0) << row
    while rows:
        row = first_bit(rows)
        at, columns, rows = first_row + row, batch.hits[row], rows & (rows - 1)
        while columns:
            place, columns = first_place + first_bit(columns), columns & (columns - 1)
            if place >= stretch.stop or (stretch.is_diagonal and place <= stretch.start + at):
                continue
            if self.may_pair(stretch.queries[at], self.targets.points[place]):
                fetch(self.sources, stretch.queries[at])
                fetch(self.targets, self.targets.points[place])
                waiting.at[waiting.count], waiting.place[waiting.count] = at, place
                waiting.count += 1
                if waiting.count == HITS:
                    meet_all(self, stretch, waiting)
    return 0


cdef class Within(QuantizedScan):
    """All pairs whose value is at most a radius."""

    cdef Edges edges
    cdef double radius, ceiling
    cdef float[::1] own_radius
    cdef Py_ssize_t offset

    def find(self, double radius, Edges edges, Py_ssize_t offset=0):
        """Sources are numbered from `offset`. Pairs among the targets are added both ways."""
        cdef Py_ssize_t n = self.sources.n_places
        self.edges, self.radius, self.offset = edges, radius, offset
        self.ceiling = cost_above(&self.formula, radius)
        self.own_radius = self.search_radius if self.is_own else np.empty(n, np.float32)
        self.own_radius[:] = self.targets.radius_of(self.ceiling)
        self.expect(<double>n * self.targets.n_places)
        with nogil:
            if self.is_own:
                self.scan_all_pairs()
            else:
                self.pool.run(self, chunks_of(n, BLOCK))

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        if self.is_own:
            return self.scan_two_blocks(chunk, worker)
        cdef Py_ssize_t first = chunk * BLOCK
        cdef Stretch stretch = Stretch(
            worker, &self.sources.points[first], min(BLOCK, self.sources.n_places - first),
            &self.own_radius[first], 0, self.targets.n_places, first, False,
        )
        return self.scan(&stretch)

    cdef int meet(
        self, const Stretch* stretch, Py_ssize_t at, Py_ssize_t place, double bound
    ) except -1 nogil:
        cdef Py_ssize_t query = stretch.queries[at], point = self.targets.points[place]
        if bound >= self.ceiling:
            return 0
        cdef double value = self.pairs.value(query, point)
        if value <= self.radius and value < INFINITY:
            self.edges.add(stretch.worker, self.offset + query, point, value)
            if self.is_own:
                self.edges.add(stretch.worker, point, query, value)
        return self.pool.poll()


include "candidates.pxi"
include "exact_scan.pxi"
include "k_nearest.pxi"
include "dynamic.pxi"
include "few_points.pxi"
