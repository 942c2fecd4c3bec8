"""Searching rows of bits under any binary metric, in panels that are sorted by count.

A panel's least count and a query's search radius give the overlap that a row there needs. If no row
can have that much, the panel is skipped (Swamidass and Baldi, 2007). Otherwise the planes are
compared with it, and only the rows that pass are divided. Quadratic time. Built for each
instruction set.
"""

import numpy as np

from libc.stdint cimport int32_t, uint32_t
from libc.stdlib cimport free

from covey._data.bits.slices cimport (
    GROUP, MAX_PLANES, PANEL_ROWS, WORDS, BitTable, Panels, Query, Slice, count_overlaps, listed,
)
from covey._distance.metrics.counts cimport of_totals
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport first_bit, v_first, v_splat
from covey._utils.thread_pool cimport ThreadPool

cdef enum:
    BIT_GRAIN = 256  # queries that share a panel while it is in cache


cdef struct BitQuery:
    QueryState state
    Query query
    Py_ssize_t first_place
    # The overlap that it needs, as of that search radius and that least count.
    int32_t need
    int32_t least
    double search_radius


cdef inline bint at_least(
    const Slice* planes, int n_planes, int32_t need, Slice* out
) noexcept nogil:
    """Mark the rows whose overlap is that much, and return whether there are any."""
    cdef uint32_t is_optional, marks = 0
    cdef int p, word
    for word in range(WORDS):
        out.words[word] = ~(<uint32_t>0)
    for p in range(n_planes):
        is_optional = <uint32_t>(need >> p & 1) - 1
        for word in range(WORDS):
            out.words[word] = (planes[p].words[word] & out.words[word]) | (
                (planes[p].words[word] | out.words[word]) & is_optional
            )
    for word in range(WORDS):
        marks |= out.words[word]
    return marks != 0


cdef class SortedBits:
    """What a search needs of the points, whatever its queries."""

    cdef BitTable table
    cdef Panels panels
    cdef object order, places, counts

    def __init__(self, rows):
        self.table = BitTable(rows)
        self.order = np.argsort(self.table.bits_set, kind="stable")
        self.places, self.counts = np.argsort(self.order), self.table.bits_set[self.order]
        self.panels = Panels(self.table, self.order)


cdef class BitSearch(IndexSearch):
    cdef int term
    cdef BitTable sources
    cdef Panels panels
    cdef const Py_ssize_t[::1] point_at, place_of
    cdef const int32_t[::1] count_at

    def __init__(self, formula, SortedBits points, queries, ThreadPool pool):
        IndexSearch.__init__(self, points.table.bits_set, queries, BIT_GRAIN, pool)
        self.term = formula.term.code
        self.sources = points.table if queries is None else BitTable(queries)
        self.point_at, self.place_of = points.order, points.places
        self.panels, self.count_at = points.panels, points.counts

    cdef in_turn(self, queries):
        return np.argsort(self.sources.bits_set[queries], kind="stable")

    cdef inline double distance(self, int32_t own, int32_t other, int32_t both) noexcept nogil:
        return v_first(
            of_totals(self.term, v_splat(own), v_splat(other), v_splat(both), self.sources.n_bits)
        )

    cdef inline bint suffices(self, const BitQuery* current, int32_t both) noexcept nogil:
        return self.distance(
            current.query.count, max(current.least, both), both
        ) <= current.search_radius

    cdef inline int32_t need_of(self, BitQuery* current, int32_t least) noexcept nogil:
        """More than the query's count, if no overlap would do. It moves little between calls."""
        cdef int32_t forced = max(0, current.query.count + least - self.sources.n_bits)
        if least == current.least and current.state.search_radius == current.search_radius:
            return current.need
        current.least, current.search_radius = least, current.state.search_radius
        current.need = max(current.need, forced)
        while current.need > forced and self.suffices(current, current.need - 1):
            current.need -= 1
        while current.need <= current.query.count and not self.suffices(current, current.need):
            current.need += 1
        return current.need

    cdef int search_panel(self, BitQuery* current, Py_ssize_t panel) except -1 nogil:
        cdef Slice planes[MAX_PLANES]
        cdef Slice hits
        cdef Py_ssize_t place, start = panel * PANEL_ROWS
        cdef Py_ssize_t stop = min(start + PANEL_ROWS, self.n_points)
        cdef int32_t both, own = current.query.count, least = self.count_at[start]
        cdef int p, word, bit, n_planes
        if stop <= current.first_place:
            return 0
        if self.need_of(current, least) > min(own, self.count_at[stop - 1]):
            return 0
        n_planes = count_overlaps(
            current.query, self.panels.slices + panel * self.panels.n_slices, planes
        )
        if not at_least(planes, n_planes, current.need, &hits):
            return 0
        for word in range(WORDS):
            while hits.words[word]:
                bit, both = first_bit(hits.words[word]), 0
                hits.words[word] &= hits.words[word] - 1
                place = start + bit * WORDS + word
                for p in range(n_planes):
                    both |= (planes[p].words[word] >> bit & 1) << p
                if both < self.need_of(current, least) or not current.first_place <= place < stop:
                    continue
                if is_foreign(self, &current.state, self.point_at[place]):
                    self.offer(
                        &current.state, self.point_at[place],
                        self.distance(own, self.count_at[place], both),
                    )
        return 0

    cdef int search_panels(self, BitQuery* bit_queries, Py_ssize_t count) except -1 nogil:
        """Outwards from the queries' own counts, where their nearest are likeliest."""
        cdef Py_ssize_t turn, at, panel, home = 0, n_panels = self.panels.n_panels
        cdef int32_t middle = bit_queries[count // 2].query.count
        while home + 1 < n_panels and self.count_at[(home + 1) * PANEL_ROWS] < middle:
            home += 1
        for turn in range(2 * n_panels):
            panel = home + (turn + 1) // 2 if turn % 2 else home - turn // 2
            if 0 <= panel < n_panels:
                for at in range(count):
                    self.search_panel(&bit_queries[at], panel)
                self.pool.poll()
        return 0

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef BitQuery bit_queries[BIT_GRAIN]
        cdef Py_ssize_t at, room = 0, count = min(BIT_GRAIN, self.count - chunk * BIT_GRAIN)
        cdef QueryState state
        for at in range(count):
            room += self.sources.counts[self.queries[chunk * BIT_GRAIN + at]] + GROUP
        cdef int32_t* columns = <int32_t*>allocate(room, sizeof(int32_t))
        room = 0
        for at in range(count):
            state = self.open_query(chunk * BIT_GRAIN + at, worker)
            bit_queries[at] = BitQuery(
                state, listed(self.sources, state.query, columns + room),
                self.place_of[state.query] + 1 if self.once else 0, 0, -1, 0,
            )
            room += bit_queries[at].query.count + GROUP
        try:
            self.search_panels(bit_queries, count)
        finally:
            free(columns)
        for at in range(count):
            self.settle(&bit_queries[at].state)
        return 0
