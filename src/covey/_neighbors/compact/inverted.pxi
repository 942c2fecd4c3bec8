"""Searching sparse rows under a term that follows from their overlap (overlaps.pxd).

A query adds up its overlaps a tier of columns at a time, the rarest first, and measures the rows
that stand out, which lowers its search radius. What the commoner columns could still add is bounded
by the two rows' norms there (Turtle and Flood, 1995; Anastasiu and Karypis, 2014). Once that bound
leaves few rows in doubt, those are measured, and the common columns are never read. If it leaves
too many, as under ties, all the overlaps are summed exactly. So a query costs at most a few times
its columns' postings and the rows. Built for each instruction set.
"""

import numpy as np

from covey._utils.arrays import index_full

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t
from libc.stdlib cimport free
from libc.string cimport memset

from covey._data.centres cimport Union
from covey._data.sparse.sparse_table cimport SparseTable
from covey._distance.metrics.counts cimport is_counted
from covey._distance.metrics.overlaps cimport (
    LOPSIDED, Row, Rule, cancels, of_overlap, overlap_of, part_of_overlap, read_rule, term_of,
)
from covey._distance.metrics.terms cimport FOLDED, finished
from covey._neighbors.dynamic cimport DynamicSearch
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport (
    LANES, chunks_of, first_lane, v_abs, v_at_most, v_first, v_lanes, v_less, v_load, v_min,
    v_select, v_splat, vec,
)
from covey._utils.thread_pool cimport ThreadPool

cdef enum:
    GRAIN = 8
    BISECTIONS = 8
    # Work is counted in postings. Measuring a pair is this much, beside its entries.
    PAIR_WORK = 24
    ROWS_PER_POSTING = 3  # in a scan of exact overlaps
    ROWS_PER_VISIT = 16  # a scan of bounds passes over this many while one is reached at random
    BUILDING_WORK = 8  # for each entry

# Far above the rounding of any sum, whatever its order.
cdef double ABOVE = 1 + 1e-9, BELOW = 1 - 1e-9
# A scan is tried if a row would be beyond the radius with this many times the usual bound.
cdef double CLEARANCE = 4


cdef struct Probe:  # one query's search
    QueryState state
    Rule rule
    const Row* row
    double* dense  # the row
    double lightness
    double heads[TIERS]
    Py_ssize_t postings[TIERS + 1]  # by tier
    Py_ssize_t serial
    Py_ssize_t first_place
    Py_ssize_t allowance  # the work that measuring may still take
    # By place: bounds on the overlaps so far, and the serial of the last query to measure it.
    double* sums
    Py_ssize_t* measured_for
    int32_t* touched
    Py_ssize_t n_touched


cdef inline vec cost_of(
    SparseSearch self, const Probe* probe, vec mass, vec lightness, vec overlap
) noexcept nogil:
    cdef vec term = of_overlap(&probe.rule, v_splat(probe.row.mass), mass, overlap)
    term = finished(&probe.rule.formula, term)
    return term / (lightness + probe.lightness) if self.has_lightness else term


cdef inline vec least_cost(
    SparseSearch self, const Probe* probe, vec mass, vec level, vec lightness, vec most
) noexcept nogil:
    """Of rows whose entries overlap the query's by at most that much."""
    cdef vec shift = level * probe.row.level
    most = most * ABOVE
    if is_counted(probe.rule.formula.term):
        most = v_min(most, v_min(mass, v_splat(probe.row.mass)))
    elif probe.rule.formula.term == FOLDED:
        most = v_min(most + v_abs(shift) * ABOVE, (mass + probe.row.mass) * 0.5)
    else:
        most = most - shift + v_abs(shift) * (ABOVE - 1)
    return cost_of(self, probe, mass, lightness, most) * BELOW


cdef inline vec in_head(const Probe* probe, int tier, vec heads) noexcept nogil:
    """The most that the query's overlap can be there. Head -1 is empty."""
    cdef vec own = v_splat(probe.heads[tier] if tier >= 0 else 0)
    return own * heads if probe.rule.sums_products else v_min(own, heads)


cdef inline bint rules_out(
    SparseSearch self, const Probe* probe, const Traits* traits, double most
) noexcept nogil:
    """Whether a row with these traits is beyond the radius, with at most that overlap."""
    cdef double mass = traits.mass
    if not probe.rule.sums_products:  # whose overlap neither mass is below
        most = min(most, probe.row.mass)
        mass = max(mass, min(most * ABOVE, probe.row.mass))
    cdef double level = -traits.level if probe.row.level > 0 else traits.level
    return probe.state.search_radius < v_first(
        least_cost(
            self, probe, v_splat(mass), v_splat(level), v_splat(traits.lightness), v_splat(most)
        )
    )


cdef double too_little(SparseSearch self, const Probe* probe, double known) noexcept nogil:
    """Nearly the greatest overlap from `known` up with which no row is within reach, or -inf."""
    cdef double step = probe.row.mass
    cdef int _bisection
    if not rules_out(self, probe, &self.index.nearest, known):
        return -INFINITY
    for _bisection in range(BISECTIONS):
        step *= 0.5
        if rules_out(self, probe, &self.index.nearest, known + step):
            known += step
    return known


cdef inline bint may_be_near(
    SparseSearch self, const Probe* probe, Py_ssize_t place, double most
) noexcept nogil:
    return probe.state.search_radius >= v_first(
        least_cost(
            self, probe, v_splat(self.index.masses[place]), v_splat(self.index.levels[place]),
            v_splat(self.index.lightness[place]), v_splat(most),
        )
    )


cdef inline double exact_cost(
    SparseSearch self, const Row* row, double lightness, Py_ssize_t point, double overlap
) noexcept nogil:
    cdef const Rule* rule = <Rule*>self.rule
    cdef double term = term_of(rule, row, self.points.rows + point, overlap)
    term = v_first(finished(&rule.formula, v_splat(term)))
    return term / (self.index.lightness_of[point] + lightness) if self.has_lightness else term


cdef int measure_point(SparseSearch self, Probe* probe, Py_ssize_t point) except -1 nogil:
    cdef const Row* other = self.points.rows + point
    cdef bint sums_products = probe.rule.sums_products
    cdef double overlap = 0
    cdef Py_ssize_t at
    if other.length > LOPSIDED * probe.row.length:
        overlap = overlap_of(sums_products, probe.row, other)
    else:
        for at in range(other.length):
            overlap += part_of_overlap(
                sums_products, probe.dense[other.columns[at]], other.values[at]
            )
    probe.allowance -= PAIR_WORK + min(other.length, LOPSIDED * probe.row.length)
    return self.offer(
        &probe.state, point, exact_cost(self, probe.row, probe.lightness, point, overlap)
    )


cdef int measure(SparseSearch self, Probe* probe, Py_ssize_t place) except -1 nogil:
    cdef Py_ssize_t point = self.index.row_at[place]
    if point < 0 or probe.measured_for[place] == probe.serial or place < probe.first_place:
        return 0
    probe.measured_for[place] = probe.serial
    return measure_point(self, probe, point) if is_foreign(self, &probe.state, point) else 0


cdef inline int add_tier_as(
    bint sums_products, SparseSearch self, Probe* probe, int tier
) except -1 nogil:
    """While a list is to be filled, each sum that is the highest yet to fail is tried."""
    cdef const int32_t* places = &self.index.places[0]
    cdef const double* values = &self.index.values[0]
    cdef double* sums = probe.sums
    cdef int32_t* touched = probe.touched
    cdef Py_ssize_t entry, at, column, place, n_touched = probe.n_touched
    cdef double own, total, trigger = 0 if self.k else INFINITY
    for entry in range(probe.row.length):
        column, own = probe.row.columns[entry], fabs(probe.row.values[entry])
        if self.index.tiers[column] != tier:
            continue
        for at in range(first_posting(self, probe, column), self.index.starts[column + 1]):
            place = touched[n_touched] = places[at]
            n_touched += sums[place] == 0
            total = own * fabs(values[at]) if sums_products else min(own, fabs(values[at]))
            total = sums[place] = sums[place] + max(total, DBL_MIN)
            if total > trigger:
                if probe.allowance > 0 and may_be_near(self, probe, place, total):
                    measure(self, probe, place)
                else:
                    trigger = total
    probe.n_touched = n_touched
    return 0


cdef inline Py_ssize_t first_posting(
    SparseSearch self, const Probe* probe, Py_ssize_t column
) noexcept nogil:
    cdef Py_ssize_t middle, low = self.index.starts[column], high = self.index.starts[column + 1]
    while probe.first_place and low < high:
        middle = (low + high) // 2
        if self.index.places[middle] < probe.first_place:
            low = middle + 1
        else:
            high = middle
    return low


cdef int measure_touched(SparseSearch self, Probe* probe, int tier, double rest) except -1 nogil:
    """With that head left, in which no overlap is above `rest`. Returns whether it got through."""
    cdef double total, needed = too_little(self, probe, rest)
    cdef const double* heads = &self.index.heads[max(tier, 0), 0]
    cdef Py_ssize_t at, place
    for at in range(probe.n_touched):
        place = probe.touched[at]
        total = probe.sums[place] + v_first(in_head(probe, tier, v_splat(heads[place])))
        if total > needed and may_be_near(self, probe, place, total):
            if probe.allowance < 0:
                return False
            measure(self, probe, place)
    return True


cdef inline int scan(SparseSearch self, Probe* probe, int tier, bint is_exact) except -1 nogil:
    """Every row, with that head left or with exact overlaps. Returns whether it got through."""
    cdef const double* heads = &self.index.heads[max(tier, 0), 0]
    cdef const double* masses = &self.index.masses[0]
    cdef const double* levels = &self.index.levels[0]
    cdef const double* lightness = &self.index.lightness[0]
    cdef Py_ssize_t part, at, place, n = self.index.n_places
    cdef Probe own = probe[0]  # which the compiler may keep in registers
    cdef vec sums, mass, level, cost, search_radius = v_splat(own.state.search_radius)
    cdef bint ties_count = True
    cdef unsigned hits
    cdef vec needed = v_splat(too_little(self, probe, 0))
    for part in range(own.first_place // LANES, chunks_of(n, LANES)):
        at = part * LANES
        sums = v_load(own.sums + at)
        if not is_exact:
            sums = sums + in_head(&own, tier, v_load(heads + at))
        if not v_lanes(v_less(needed, v_abs(sums))):
            continue
        mass, level = v_load(masses + at), v_load(levels + at)
        if is_exact:
            sums = unless_cancelling(&own, mass, level, sums - level * own.row.level)
            cost = cost_of(self, &own, mass, v_load(lightness + at), sums)
        else:
            cost = least_cost(self, &own, mass, level, v_load(lightness + at), sums)
        hits = v_lanes(
            v_at_most(cost, search_radius) if ties_count else v_less(cost, search_radius)
        )
        while hits:
            place, hits = at + first_lane(hits), hits & (hits - 1)
            if probe.allowance < 0 and not is_exact:
                return False
            if place < n:
                measure(self, probe, place)
                search_radius = v_splat(probe.state.search_radius)
                ties_count = self.index.row_at[place] < probe.state.last or probe.state.last < 0
    return True


cdef inline vec unless_cancelling(
    const Probe* probe, vec mass, vec level, vec overlap
) noexcept nogil:
    """The overlap, or a little more where the rows would be subtracted instead."""
    cdef vec masses = mass + probe.row.mass
    cdef vec levels = level * level + probe.row.level * probe.row.level
    if probe.rule.formula.term == FOLDED:
        overlap = v_abs(overlap)
    return v_select(
        cancels(&probe.rule, masses, levels, overlap), overlap + (masses + levels) * (ABOVE - 1),
        overlap,
    )


cdef int search_by_bounds(SparseSearch self, Probe* probe) except -1 nogil:
    """Returns whether that settled it."""
    cdef int tier
    cdef double rest, usual
    cdef Py_ssize_t at, column, length, exact_work = self.index.n_places // ROWS_PER_POSTING
    self.index.heads_of(probe.row, probe.heads)
    for at in range(probe.row.length):
        column = probe.row.columns[at]
        length = self.index.starts[column + 1] - self.index.starts[column]
        probe.postings[self.index.tiers[column]] += length
        exact_work += length
    probe.allowance = exact_work // 2
    for tier in range(TIERS, -2, -1):
        if tier >= 0 and not probe.postings[tier]:
            continue
        if tier < TIERS:
            rest = v_first(in_head(probe, tier, v_splat(self.index.nearest.heads[max(tier, 0)])))
            if rules_out(self, probe, &self.index.nearest, rest):
                if ROWS_PER_VISIT * probe.n_touched > self.index.n_places:
                    return scan(self, probe, tier, False)
                return measure_touched(self, probe, tier, rest)
            if tier < 0:
                return False
            usual = v_first(in_head(probe, tier, v_splat(self.index.typical.heads[tier])))
            if ROWS_PER_VISIT * probe.postings[tier] > self.index.n_places:
                if rules_out(self, probe, &self.index.typical, CLEARANCE * usual):
                    return scan(self, probe, tier, False)
        if probe.rule.sums_products:
            add_tier_as(True, self, probe, tier)
        else:
            add_tier_as(False, self, probe, tier)
    return False


cdef int search_exactly(SparseSearch self, Probe* probe) except -1 nogil:
    cdef const int32_t* places = &self.index.places[0]
    cdef const double* values = &self.index.values[0]
    cdef bint sums_products = probe.rule.sums_products
    cdef double* sums = probe.sums
    cdef Py_ssize_t entry, at, column
    cdef double own
    for entry in range(probe.row.length):
        column, own = probe.row.columns[entry], probe.row.values[entry]
        for at in range(first_posting(self, probe, column), self.index.starts[column + 1]):
            sums[places[at]] += part_of_overlap(sums_products, own, values[at])
    try:
        return scan(self, probe, -1, True)
    finally:
        memset(sums, 0, self.index.n_places * sizeof(double))


cdef int search_one(SparseSearch self, Py_ssize_t turn, Py_ssize_t worker) except -1 nogil:
    cdef Probe probe
    cdef Py_ssize_t at, point
    cdef bint is_settled
    memset(&probe, 0, sizeof(Probe))
    probe.state, probe.rule = self.open_query(turn, worker), (<Rule*>self.rule)[0]
    probe.row, probe.serial = self.sources.rows + probe.state.query, self.n_served + turn
    probe.lightness = self.index.lightness_of[probe.state.query] if self.among_themselves else 0.5
    probe.first_place = probe.state.query + 1 if self.once else 0
    probe.sums, probe.touched = &self.sums[worker, 0], &self.touched[worker, 0]
    probe.measured_for = &self.measured_for[worker, 0]
    probe.dense = &self.spread_out[worker, 0]
    for at in range(probe.row.length):
        probe.dense[probe.row.columns[at]] = probe.row.values[at]

    for at in range(self.index.n_loose):
        point = self.index.loose[at]
        if point != probe.state.query:
            measure_point(self, &probe, point)
    # Bounds take a pass over the query for each tier.
    is_settled = TIERS * probe.row.length < self.index.n_places and search_by_bounds(self, &probe)
    for at in range(probe.n_touched):
        probe.sums[probe.touched[at]] = 0
    if not is_settled:
        search_exactly(self, &probe)
    for at in range(probe.row.length):
        probe.dense[probe.row.columns[at]] = 0
    self.settle(&probe.state)
    return 0


cdef class SparseSearch(IndexSearch):
    """Given `centres`, it searches their rows, and a cost is that of a merge."""

    cdef SparseTable points, sources
    cdef Postings index
    cdef void* rule
    cdef bint has_lightness
    # By worker and place.
    cdef double[:, ::1] sums
    cdef int32_t[:, ::1] touched
    cdef Py_ssize_t[:, ::1] measured_for
    cdef Py_ssize_t n_served
    cdef double[:, ::1] spread_out  # by worker and column: its query

    def __init__(self, coordinates, ThreadPool pool, centres=None):
        points, queries = coordinates.points, coordinates.queries
        n = len(points)
        IndexSearch.__init__(self, points, queries, GRAIN, pool)
        self.rule = allocate(1, sizeof(Rule))
        (<Rule*>self.rule)[0] = read_rule(coordinates)
        self.points = SparseTable(points) if centres is None else centres.table
        self.has_lightness = centres is not None and centres.has_lightness
        self.sources = self.points if queries is None else SparseTable(queries)
        self.index = Postings(
            self.points, (<Rule*>self.rule).sums_products,
            np.full(n, 0.5) if centres is None else centres.lightness,
        )
        shape = pool.size, n + 64  # which keeps the workers' cache lines apart
        self.sums, self.touched = np.zeros(shape), np.empty(shape, np.int32)
        self.measured_for = index_full(*shape, fill=-1)
        self.spread_out = np.zeros((pool.size, self.points.n_columns + 64))

    def __dealloc__(self):
        free(self.rule)

    cdef search(self, const Py_ssize_t[::1] queries):
        IndexSearch.search(self, queries)
        self.n_served += self.count

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t turn
        for turn in range(chunk * self.grain, min((chunk + 1) * self.grain, self.count)):
            search_one(self, turn, worker)
        return 0


cdef class DynamicSparseSearch(DynamicSearch):
    """A union is loose, and the index is built again once the loose rows have cost as much."""

    cdef SparseSearch search
    cdef double loose_work

    def __init__(self, SparseSearch search):
        self.search, self.batch = search, 16

    cdef int nearest(
        self, const Py_ssize_t* slots, Py_ssize_t count, Py_ssize_t k, double bound,
        Py_ssize_t* neighbors, double* costs,
    ) except -1 nogil:
        cdef Py_ssize_t at, each = 0, n_columns = self.search.points.n_columns
        cdef Py_ssize_t n_entries = self.search.index.starts[n_columns]
        for at in range(self.search.index.n_loose):
            each += PAIR_WORK + self.search.points.rows[self.search.index.loose[at]].length
        self.loose_work += <double>count * each
        if self.loose_work > BUILDING_WORK * n_entries + self.search.n_points + n_columns:
            self.search.index.build()
            self.loose_work = 0
        self.search.queries, self.search.count, self.search.k = slots, count, k
        self.search.neighbors, self.search.distances = neighbors, costs
        self.search.ceiling, self.search.once = bound, False
        self.search.grain = GRAIN if count > GRAIN * GRAIN else 1
        self.search.pool.run(self.search, chunks_of(count, self.search.grain))
        self.search.n_served += count
        return 0

    cdef int update(self, const Union* step) except -1 nogil:
        self.search.index.remove(step.absorbed)
        self.search.index.loosen(step.kept)
        return 0
