"""Join: a job that runs a tile on groups of queries and points, and meets the pairs that seem near.

With q the squared distance of two points' bytes and E the sum of their errors, the true square is
taken to be at least

    (1 - t) q - c E.

A join that `is_proved` has the t and c of the coarse bound in quantized/rows.pyx. Any other has
those that allow for a few deviations of a rounding at random. Built for each instruction set.
"""

import numpy as np

from covey._neighbors.quantized.quantizer import fastest_tile
from covey._utils.arrays import aligned_empty

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int8_t, uint64_t, uint8_t
from libc.string cimport memcpy

from covey._distance.metrics.terms cimport Formula, read_formula
from covey._distance.pairwise cimport Edges, PairwiseDistances
from covey._neighbors.quantized.rows cimport (
    BASE, LEAD, LIGHTNESS, N_TERMS, SCALE, TAIL, cost_above, tile_named,
)
from covey._neighbors.quantized.tile cimport (
    MAX_COLUMNS, Batch, Terms, Tile, copy_pieces, row_bytes,
)
from covey._utils.simd cimport chunks_of, first_bit, prefetch, prefetch_bytes
from covey._utils.thread_pool cimport Job

include "byte_rows.pxi"

cdef enum:
    BATCH = 24  # the queries that meet a panel at once
    BLOCK = 512  # the most points in panels at once
    RADIUS = N_TERMS

cdef double SLACK = 2.0 ** -19  # for a tile's float32
cdef double DEVIATIONS = 2.5
cdef double NEAR = 12  # a pair is near within this many times the root of E


cdef struct Side:  # some queries or points, as a tile and a meeting need them
    const int32_t* numbers
    Py_ssize_t count
    About about[BLOCK]
    int32_t tags[BLOCK + MAX_COLUMNS]
    float terms[N_TERMS + 1][BLOCK]


cdef struct Room:  # a worker's
    Py_ssize_t worker
    Side queries
    Side points
    int32_t products[BATCH][MAX_COLUMNS]
    uint64_t hits[BATCH]


cdef inline Terms terms_at(Side* side, Py_ssize_t at) noexcept nogil:
    return Terms(
        &side.terms[BASE][at], &side.terms[SCALE][at], &side.terms[LEAD][at],
        &side.terms[TAIL][at], &side.terms[LIGHTNESS][at], &side.terms[RADIUS][at],
    )


cdef inline float cost_of(float square, const About* a, const About* b) noexcept nogil:
    return (square + (a.spread + b.spread)) / (a.lightness + b.lightness)


cdef class Join(Job):
    """The queries may be the points, and none then meets itself. Nor does a pair with equal `tags`,
    which are given for the queries and for the points. A subclass defines `radius_of` and `meet`.
    """

    cdef ByteRows queries, points
    cdef const Tile* tile
    cdef bint is_tagged
    cdef bint is_mutual  # a point wants the queries within its own radius too
    cdef const int32_t[::1] query_tags, point_tags
    cdef float kept, doubt  # 1 - t, and c
    cdef double[:, ::1] rooms
    cdef int8_t[:, ::1] rows
    cdef uint8_t[:, ::1] panels
    # While it runs.
    cdef const int32_t[::1] visitors, members
    cdef const Py_ssize_t[:, ::1] groups
    cdef bint is_square

    def __init__(self, ByteRows points, ByteRows queries, tags, bint is_proved):
        self.points, self.queries, self.is_tagged = points, queries, tags is not None
        self.tile = tile_named(fastest_tile())
        if self.is_tagged:
            self.query_tags, self.point_tags = tags
        cdef double noise = DEVIATIONS / sqrt(points.vectors.dims)
        self.kept = 1 - (1.0 / 32 if is_proved else noise / NEAR)
        self.doubt = 3 * 2 * 32 if is_proved else 1 + noise * NEAR
        n_workers = points.pool.size
        self.rooms = aligned_empty(n_workers, chunks_of(sizeof(Room), 64) * 8)
        self.rows = aligned_empty(n_workers, BATCH * row_bytes(points.width) // 8).view(np.int8)
        self.panels = aligned_empty(n_workers, BLOCK * points.width // 8).view(np.uint8)

    def scan(self, visitors, members, groups, bint is_stage=False):
        """A group is the start and stop of some visitors, which are queries, and of some members.

        If those are one array, so are the group's two stretches, and each pair is met once.
        """
        self.visitors, self.members, self.groups = visitors, members, groups
        self.is_square = visitors is members
        if is_stage:
            self.points.pool.run_stage("neighbors", self, self.groups.shape[0])
        else:
            with nogil:
                self.points.pool.run(self, self.groups.shape[0])
        self.visitors = self.members = self.groups = None

    cdef float radius_of(self, Py_ssize_t query) noexcept nogil:
        """A little more than the greatest cost that it wants."""
        return INFINITY

    cdef void foresee(self, Py_ssize_t query) noexcept nogil:
        """A subclass may start to fetch what it keeps for the query."""

    cdef int meet(
        self, Room* room, Py_ssize_t row, Py_ssize_t first, uint64_t columns
    ) except -1 nogil:
        """The room's query in this row may want the points in these columns of a panel."""
        with gil:
            raise NotImplementedError

    cdef inline float least_of(self, float square, const About* a, const About* b) noexcept nogil:
        return self.kept * square - self.doubt * (a.error + b.error)

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef const Py_ssize_t* group = &self.groups[chunk, 0]
        cdef Room* room = <Room*>&self.rooms[worker, 0]
        cdef Py_ssize_t block, part, first, start, stop
        room.worker = worker
        for block in range(chunks_of(group[3] - group[2], BLOCK)):
            start = group[2] + block * BLOCK
            room.points.numbers = &self.members[start]
            room.points.count = min(BLOCK, group[3] - start)
            pack_points(self, room)
            stop = min(group[1], start + BLOCK) if self.is_square else group[1]
            for part in range(chunks_of(stop - group[0], BATCH)):
                first = group[0] + part * BATCH
                room.queries.numbers = &self.visitors[first]
                room.queries.count = min(BATCH, stop - first)
                pack_queries(self, room, stop - first)
                sift(self, room, first - start if self.is_square else -BLOCK)
            self.points.pool.poll()
        return 0


cdef inline void describe(
    Join self, Side* side, Py_ssize_t at, const About* about, float radius
) noexcept nogil:
    cdef float kept = self.kept * (about.square + about.lead * about.lead) + about.spread
    cdef float lost = self.doubt * about.error, gain = sqrt(2 * self.kept)
    side.about[at] = about[0]
    side.terms[BASE][at] = (kept - lost) - <float>SLACK * (kept + lost)
    side.terms[SCALE][at], side.terms[LEAD][at] = gain * about.scale, gain * about.lead
    side.terms[TAIL][at], side.terms[LIGHTNESS][at] = 0, about.lightness
    side.terms[RADIUS][at] = radius


cdef void pack_points(Join self, Room* room) noexcept nogil:
    cdef Side* side = &room.points
    cdef Py_ssize_t at, k, point, width = self.points.width, columns = self.tile.columns
    cdef Py_ssize_t group = self.tile.group or width, end = chunks_of(side.count, columns) * columns
    cdef uint8_t* panels = &self.panels[room.worker, 0]
    cdef uint8_t* cells
    cdef uint8_t offset = self.tile.offset
    for at in range(min(BATCH, side.count)):
        fetch_record(self.points, side.numbers[at])
    for at in range(side.count):
        if at + BATCH < side.count:
            fetch_record(self.points, side.numbers[at + BATCH])
        point = side.numbers[at]
        if self.is_mutual:
            self.foresee(point)
        cells = panels + (at - at % columns) * width + at % columns * group
        copy_pieces(cells, group * columns, self.points.bytes_of(point), group, group, width)
        side.tags[at] = self.point_tags[point] if self.is_tagged else point
    for k in range(end * width):
        panels[k] += offset
    for at in range(side.count):
        point = side.numbers[at]
        describe(
            self, side, at, self.points.about(point),
            self.radius_of(point) if self.is_mutual else -INFINITY,
        )
    for at in range(side.count, end):
        describe(self, side, at, side.about, -INFINITY)


cdef void pack_queries(Join self, Room* room, Py_ssize_t n_left) noexcept nogil:
    """Meanwhile the next batch comes from memory."""
    cdef Side* side = &room.queries
    cdef Py_ssize_t at, query, width = self.points.width
    cdef int8_t* row
    for at in range(side.count):
        if at + BATCH < n_left:
            fetch_record(self.queries, side.numbers[at + BATCH])
            self.foresee(side.numbers[at + BATCH])
        query, row = side.numbers[at], &self.rows[room.worker, at * row_bytes(width)]
        memcpy(row, self.queries.bytes_of(query), width)
        self.tile.open(row, width)
        describe(self, side, at, self.queries.about(query), self.radius_of(query))
        side.tags[at] = query if self.queries is self.points else -1
        if self.is_tagged:
            side.tags[at] = self.query_tags[query]


cdef inline uint64_t bits_below(Py_ssize_t count) noexcept nogil:
    return ~<uint64_t>0 if count >= 64 else (<uint64_t>1 << max(count, 0)) - 1


cdef inline uint64_t equal_tags(const int32_t* tags, int32_t tag) noexcept nogil:
    cdef uint64_t bits = 0, at
    for at in range(MAX_COLUMNS):
        bits |= <uint64_t>(tags[at] == tag) << at
    return bits


cdef int sift(Join self, Room* room, Py_ssize_t diagonal) except -1 nogil:
    """The query in row r meets only the points in columns above diagonal + r."""
    cdef Py_ssize_t panel, row, first, columns = self.tile.columns
    cdef uint64_t hits, rows
    cdef Batch batch
    batch.rows, batch.n_rows = &self.rows[room.worker, 0], room.queries.count
    batch.width, batch.is_folded = self.points.width, self.points.is_folded
    batch.of_rows = terms_at(&room.queries, 0)
    batch.hits, batch.products = room.hits, room.products[0]
    for panel in range(max(diagonal, 0) // columns, chunks_of(room.points.count, columns)):
        first, rows = panel * columns, 0
        batch.panel = &self.panels[room.worker, first * batch.width]
        batch.of_columns = terms_at(&room.points, first)
        self.tile.sift(&batch)
        for row in range(batch.n_rows):
            rows |= <uint64_t>(room.hits[row] != 0) << row
        while rows:
            row, rows = first_bit(rows), rows & (rows - 1)
            hits = room.hits[row] & bits_below(room.points.count - first)
            if self.is_tagged:  # and so most of a tight group's pairs may have passed
                hits &= ~equal_tags(room.points.tags + first, room.queries.tags[row])
            self.meet(room, row, first, hits & ~bits_below(diagonal + row + 1 - first))
    return 0


cdef class Within(Join):
    """It adds to `edges` the pairs whose value is at most a radius, from the query."""

    cdef PairwiseDistances pairs
    cdef Edges edges
    cdef double radius
    cdef float ceiling

    def __init__(
        self, ByteRows points, PairwiseDistances pairs, formula, double radius, Edges edges,
        tags, bint is_proved,
    ):
        Join.__init__(self, points, points, tags, is_proved)
        cdef Formula read = read_formula(formula, 0, NULL)
        self.pairs, self.radius, self.edges = pairs, radius, edges
        cdef double ceiling = cost_above(&read, radius) * points.unit * points.unit
        self.ceiling = min(max(ceiling, 2.0 ** -100), 2.0 ** 100)

    cdef float radius_of(self, Py_ssize_t query) noexcept nogil:
        return self.ceiling * (1 + SLACK)

    cdef int meet(
        self, Room* room, Py_ssize_t row, Py_ssize_t first, uint64_t columns
    ) except -1 nogil:
        cdef Py_ssize_t at, count = 0, query = room.queries.numbers[row]
        cdef Py_ssize_t points[MAX_COLUMNS]
        cdef double values[MAX_COLUMNS]
        cdef double* out = &values[0]
        cdef const About* own = room.queries.about + row
        cdef const About* other
        cdef float square
        while columns:
            at, columns = first + first_bit(columns), columns & (columns - 1)
            other = room.points.about + at
            square = square_of(self.points, own, other, room.products[row][at - first])
            if self.least_of(square, own, other) <= self.ceiling:
                points[count] = room.points.numbers[at]
                count += room.queries.tags[row] != room.points.tags[at]
        if count:
            self.pairs.cells(&query, 1, points, count, &out)
        for at in range(count):
            if values[at] <= self.radius and values[at] < INFINITY:
                self.edges.add(room.worker, query, points[at], values[at])
        return self.points.pool.poll() if count else 0


include "lists.pxi"
include "nearest.pxi"
include "dynamic.pxi"
