"""Searching a kd-tree with a packet of nearby queries, one in each lane.

This is the search of Friedman, Bentley and Finkel (1977), for several queries at once.
The packet enters a node if any lane could improve there, and a leaf is the tile of terms.pxd. In
few dimensions this is a tree search with no lane idle; in many, where boxes stop pruning, it
becomes the brute-force tile by itself. A box is measured with the same operations as a point, and
rounding is monotonic, so pruning is exact. Built for each instruction set.
"""

from libc.math cimport INFINITY

from covey._distance.metrics.terms cimport (
    ABSOLUTE, ANGLE, CAPPED, LARGEST, POWER, ROWS, SQUARED, WHOLE_POWER, Formula, finished,
    is_sum_of_gaps, rows_in_tile, tile, with_feature_gap,
)
from covey._neighbors.kd_tree.tree cimport (
    CHEAPEST, K_CHEAPEST, K_NEAREST, MAX_DEPTH, NEAREST, WITHIN, KdSearch, Node, Query,
    fills_lists, is_weighted,
)
from covey._utils.nearest_list cimport replace_farthest, sort_nearest
from covey._utils.simd cimport (
    LANES, PANEL, VECS, count_lanes, first_lane, mask, v_at_most, v_differ, v_equal, v_lanes,
    v_less, v_load, v_max, v_min, v_select, v_splat, v_store, vec,
)

cdef enum:
    NARROW_DIMS = 6  # up to here a packet is one vector, as more queries would spread too far


cdef struct Packet:
    double* panel
    Py_ssize_t count
    Py_ssize_t answer_at[PANEL]
    # A candidate must precede (bound, bound_id).
    double bound[PANEL]
    double bound_id[PANEL]
    double tag[PANEL]
    double lightness[PANEL]
    double spread[PANEL]


cdef struct Lanes:
    vec bound
    vec bound_id
    vec tag
    vec lightness
    vec spread


cdef inline mask precedes(const Lanes* lanes, vec cost, vec id) noexcept nogil:
    return v_less(cost, lanes.bound) | (v_equal(cost, lanes.bound) & v_less(id, lanes.bound_id))


cdef inline vec distance_of(const Formula* formula, vec term) noexcept nogil:
    """The formula's limit is not for a pair that is left out."""
    return v_select(v_less(term, v_splat(INFINITY)), finished(formula, term), term)


cdef inline bint finishes_tied(
    const Formula* formula, const vec* terms, int count, int stride, vec least, vec distance
) noexcept nogil:
    """Whether in some lane a greater term finishes at `distance`, as the least does."""
    cdef vec none = v_splat(INFINITY), second = none
    cdef int r
    for r in range(count):
        second = v_min(second, v_select(v_less(least, terms[r * stride]), terms[r * stride], none))
    return v_lanes(v_equal(distance, distance_of(formula, second))) != 0


cdef inline vec weighted(
    const Lanes* lanes, vec cost, double lightness, double spread
) noexcept nogil:
    return cost / (lanes.lightness + lightness) + (lanes.spread + spread)


cdef inline void measure_box(
    int term, int kind, int n_vecs, const Lanes* lanes, const double* panel, const Node* node,
    const double* box, const Formula* formula, vec* costs,
) noexcept nogil:
    """Terms that are no sums of gaps are no less than the largest gap, up to their rounding."""
    cdef vec totals[VECS]
    cdef vec x
    cdef Py_ssize_t k, dims = formula.dims
    cdef int v, of_box = term if is_sum_of_gaps(term) else LARGEST
    for v in range(n_vecs):
        totals[v] = v_splat(0)
    for k in range(dims):
        for v in range(n_vecs):
            x = v_load(panel + (k * n_vecs + v) * LANES)
            x = x - v_min(v_max(x, v_splat(box[k])), v_splat(box[dims + k]))
            totals[v] = with_feature_gap(of_box, formula, k, totals[v], x)
    for v in range(n_vecs):
        if is_weighted(kind):
            totals[v] = weighted(&lanes[v], totals[v], node.max_lightness, node.min_spread)
        costs[v] = totals[v] if is_sum_of_gaps(term) else totals[v] * (1 - 1e-12)


cdef int record(
    KdSearch self, Packet* packet, unsigned hits, Py_ssize_t first, const double* costs, double id,
    Py_ssize_t worker,
) except -1 nogil:
    """Hand a point to the lanes that admit it, for the queries that keep more than one."""
    cdef Py_ssize_t lane, at, k = self.query.k
    while hits:
        lane = first + first_lane(hits)
        hits &= hits - 1
        at = packet.answer_at[lane]
        if self.query.kind == WITHIN:
            if at < id or not self.once:
                self.edges.add(worker, at, <Py_ssize_t>id, costs[lane - first])
            continue
        replace_farthest(
            self.query.costs + at * k, self.query.neighbors + at * k, k, costs[lane - first],
            <Py_ssize_t>id,
        )
        packet.bound[lane] = self.query.costs[at * k]
        packet.bound_id[lane] = self.query.neighbors[at * k]
    return 0


cdef inline int search_leaf(
    int term, int kind, int n_vecs, KdSearch self, const Formula* formula, Packet* packet,
    Lanes* lanes, const Node* leaf, Py_ssize_t worker,
) except -1 nogil:
    cdef int r, v, n_rows = rows_in_tile(term, n_vecs)
    cdef const double* points = &self.tree.points[0, 0]
    cdef const double* ids = &self.tree.ids[0]
    cdef const double* tags = &self.tree.tags[0]
    cdef const double* rows[ROWS]
    cdef vec costs[ROWS * VECS]
    cdef double spilled[LANES]
    cdef vec* cost
    cdef Py_ssize_t places[ROWS]
    cdef Py_ssize_t first = leaf.start, last = leaf.stop - 1
    cdef vec least, least_id, distance
    cdef mask hits
    cdef bint finishes = self.finishes and not is_weighted(kind)
    cdef const double* floors = self.floors if kind == NEAREST else NULL
    while first <= last:
        for r in range(n_rows):
            places[r] = min(first + r, last)  # the nearest may meet a point twice; a list may not
            rows[r] = points + places[r] * formula.dims
        tile(term, n_rows, n_vecs, formula, rows, packet.panel, n_vecs * LANES, costs, False)
        for v in range(n_vecs):
            least = least_id = v_splat(INFINITY)
            for r in range(n_rows):
                cost = &costs[r * n_vecs + v]
                if is_weighted(kind):
                    cost[0] = weighted(
                        &lanes[v], cost[0], self.tree.lightness[places[r]],
                        self.tree.spread[places[r]],
                    )
                hits = v_differ(lanes[v].tag, v_splat(tags[places[r]]))
                cost[0] = v_select(hits, cost[0], v_splat(INFINITY))
                least = v_min(least, cost[0])
            distance = distance_of(formula, least) if finishes else least
            if (fills_lists(kind) or floors) and not v_lanes(v_at_most(distance, lanes[v].bound)):
                continue
            if floors:
                least = v_splat(INFINITY)
                for r in range(n_rows):
                    cost = &costs[r * n_vecs + v]
                    cost[0] = v_max(distance_of(formula, cost[0]), v_splat(floors[places[r]]))
                    least = v_min(least, cost[0])
                distance = least
            elif finishes and (  # roots are slow, and the nearest seldom needs them all
                fills_lists(kind)
                or finishes_tied(formula, costs + v, n_rows, n_vecs, least, distance)
            ):
                least = distance
                for r in range(n_rows):
                    costs[r * n_vecs + v] = distance_of(formula, costs[r * n_vecs + v])
            if fills_lists(kind):
                for r in range(min(n_rows, last + 1 - first)):
                    v_store(spilled, costs[r * n_vecs + v])
                    hits = precedes(&lanes[v], costs[r * n_vecs + v], v_splat(ids[first + r]))
                    record(self, packet, v_lanes(hits), v * LANES, spilled, ids[first + r], worker)
                    lanes[v].bound = v_load(packet.bound + v * LANES)
                    lanes[v].bound_id = v_load(packet.bound_id + v * LANES)
                continue
            # The tile's best is found first, so that only one comparison waits for the bound.
            for r in range(n_rows):
                hits = v_equal(costs[r * n_vecs + v], least)
                least_id = v_select(hits, v_min(least_id, v_splat(ids[places[r]])), least_id)
            hits = precedes(&lanes[v], distance, least_id)
            lanes[v].bound = v_min(distance, lanes[v].bound)
            lanes[v].bound_id = v_select(hits, least_id, lanes[v].bound_id)
        first += n_rows
    return 0


cdef inline int descend(
    int term, int kind, int n_vecs, Py_ssize_t dims, KdSearch self, Packet* packet,
    Py_ssize_t worker,
) except -1 nogil:
    cdef const Node* nodes = self.tree.nodes
    cdef const double* boxes = &self.tree.boxes[0, 0]
    cdef Formula formula = self.formula
    cdef Lanes lanes[VECS]
    cdef Py_ssize_t waiting[MAX_DEPTH]
    cdef vec waiting_costs[MAX_DEPTH * VECS]
    cdef vec left[VECS]
    cdef vec right[VECS]
    cdef Py_ssize_t node = 0, child, size = 0, measured = 0
    cdef unsigned to_left, to_right, any_left, any_right, nearer_left, admitted
    cdef int v, votes
    formula.dims = dims
    for v in range(n_vecs):
        lanes[v].bound = v_load(packet.bound + v * LANES)
        lanes[v].bound_id = v_load(packet.bound_id + v * LANES)
        lanes[v].tag = v_load(packet.tag + v * LANES)
        lanes[v].lightness = v_load(packet.lightness + v * LANES)
        lanes[v].spread = v_load(packet.spread + v * LANES)

    while True:
        child = nodes[node].child
        if child:
            measure_box(
                term, kind, n_vecs, lanes, packet.panel, nodes + child, boxes + 2 * dims * child,
                &formula, left,
            )
            measure_box(
                term, kind, n_vecs, lanes, packet.panel, nodes + child + 1,
                boxes + 2 * dims * (child + 1), &formula, right,
            )
            any_left = any_right = votes = 0
            for v in range(n_vecs):
                if self.finishes and not is_weighted(kind):
                    left[v], right[v] = finished(&formula, left[v]), finished(&formula, right[v])
                to_left = entering(&lanes[v], left[v], nodes + child)
                to_right = entering(&lanes[v], right[v], nodes + child + 1)
                nearer_left = v_lanes(v_at_most(left[v], right[v]))
                votes += count_lanes(to_left & nearer_left) - count_lanes(to_right & ~nearer_left)
                any_left, any_right = any_left | to_left, any_right | to_right
            if any_left and any_right:
                node, waiting[size] = child + (votes < 0), child + (votes >= 0)
                for v in range(n_vecs):
                    waiting_costs[size * n_vecs + v] = left[v] if votes < 0 else right[v]
                size += 1
                continue
            if any_left or any_right:
                node = child + (any_right != 0)
                continue
        else:
            search_leaf(term, kind, n_vecs, self, &formula, packet, lanes, nodes + node, worker)
            measured += nodes[node].stop - nodes[node].start

        admitted = 0
        while size and not admitted:
            size -= 1
            node = waiting[size]
            for v in range(n_vecs):
                admitted |= entering(&lanes[v], waiting_costs[size * n_vecs + v], nodes + node)
        if not admitted:
            break

    for v in range(n_vecs):
        v_store(packet.bound + v * LANES, lanes[v].bound)
        v_store(packet.bound_id + v * LANES, lanes[v].bound_id)
    self.measured[worker, 0] += measured * packet.count
    return 0


cdef inline unsigned entering(const Lanes* lanes, vec cost, const Node* node) noexcept nogil:
    """The lanes that could improve in a node whose box is at this cost."""
    cdef mask foreign = v_differ(lanes.tag, v_splat(node.tag))
    return v_lanes(precedes(lanes, cost, v_splat(node.least_id)) & foreign)


cdef inline int descend_as(
    int term, int kind, KdSearch self, Packet* packet, int n_vecs, Py_ssize_t worker
) except -1 nogil:
    cdef Py_ssize_t dims = self.formula.dims
    if not is_sum_of_gaps(term):
        return descend(term, kind, 1, dims, self, packet, worker)
    if n_vecs > 1:
        return descend(term, kind, VECS, dims, self, packet, worker)
    if term == SQUARED and dims == 2:
        return descend(term, kind, 1, 2, self, packet, worker)
    return descend(term, kind, 1, dims, self, packet, worker)


cdef inline int descend_by(
    int term, KdSearch self, Packet* packet, int n_vecs, Py_ssize_t worker
) except -1 nogil:
    if term == SQUARED and self.query.kind == CHEAPEST:
        return descend_as(SQUARED, CHEAPEST, self, packet, n_vecs, worker)
    if term == SQUARED and self.query.kind == K_CHEAPEST:
        return descend_as(SQUARED, K_CHEAPEST, self, packet, n_vecs, worker)
    if self.query.kind == NEAREST:
        return descend_as(term, NEAREST, self, packet, n_vecs, worker)
    return descend_as(term, K_NEAREST, self, packet, n_vecs, worker)  # WITHIN differs in `record`


cdef class PacketSearch(KdSearch):
    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t first = chunk * self.grain, stop = min(first + self.grain, self.query.count)
        cdef int term = self.formula.term, n_vecs
        cdef bint wide = is_sum_of_gaps(term) and (
            self.formula.dims > NARROW_DIMS or self.tree.n_nodes == 1
        )
        cdef Packet packet
        packet.panel = &self.panels[worker, 0]
        while first < stop:
            n_vecs = VECS if wide and stop - first > LANES else 1
            packet.count = min(n_vecs * LANES, stop - first)
            self.load(&packet, first, n_vecs * LANES)
            if term == SQUARED:
                descend_by(SQUARED, self, &packet, n_vecs, worker)
            elif term == ABSOLUTE:
                descend_by(ABSOLUTE, self, &packet, n_vecs, worker)
            elif term == LARGEST:
                descend_by(LARGEST, self, &packet, n_vecs, worker)
            elif term == CAPPED:
                descend_by(CAPPED, self, &packet, n_vecs, worker)
            elif term == ANGLE:
                descend_by(ANGLE, self, &packet, n_vecs, worker)
            elif term == POWER:
                descend_by(POWER, self, &packet, n_vecs, worker)
            elif term == WHOLE_POWER:
                descend_by(WHOLE_POWER, self, &packet, n_vecs, worker)
            else:
                with gil:
                    raise NotImplementedError(f"no boxes for term {term}")
            self.unload(&packet)
            first += packet.count
            if self.query.k > 1 or self.query.kind == WITHIN:
                self.pool.poll()
        return 0

    cdef void load(self, Packet* packet, Py_ssize_t first, Py_ssize_t width) noexcept nogil:
        """Spare lanes repeat the last query, with a bound that admits nothing."""
        cdef Query query = self.query
        cdef Py_ssize_t lane, row, k, at, dims = self.formula.dims
        cdef bint own = query.points == NULL, has_weights = own and is_weighted(query.kind)
        cdef const double* points = query.points
        if own:
            points = &self.tree.points[0, 0]
        for lane in range(width):
            row = first + min(lane, packet.count - 1)
            row = row if query.rows == NULL else query.rows[row]
            for k in range(dims):
                packet.panel[k * width + lane] = points[row * dims + k]
            at = <Py_ssize_t>self.tree.ids[row] if own else row
            at = packet.answer_at[lane] = query.turns[row] - 1 if query.turns else at
            packet.tag[lane] = self.tree.tags[row] if own else -1
            packet.lightness[lane] = self.tree.lightness[row] if has_weights else 0.5
            packet.spread[lane] = self.tree.spread[row] if has_weights else 0
            packet.bound[lane], packet.bound_id[lane] = -1, -1
            if lane >= packet.count:
                continue
            if query.kind == WITHIN:
                packet.bound[lane] = query.radius
                packet.bound_id[lane] = INFINITY if query.radius < INFINITY else -1
                continue
            packet.bound[lane] = query.costs[at * query.k]
            if fills_lists(query.kind):
                for k in range(query.k):
                    query.neighbors[at * query.k + k] = -1

    cdef void unload(self, const Packet* packet) noexcept nogil:
        cdef Py_ssize_t lane, at, k = self.query.k
        for lane in range(packet.count):
            at = packet.answer_at[lane]
            if fills_lists(self.query.kind):
                sort_nearest(self.query.costs + at * k, self.query.neighbors + at * k, k)
            elif self.query.kind != WITHIN:
                self.query.costs[at] = packet.bound[lane]
                self.query.neighbors[at] = <Py_ssize_t>packet.bound_id[lane]
