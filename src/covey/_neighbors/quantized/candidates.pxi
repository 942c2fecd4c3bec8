"""For each query, the few points with the least fine bounds, and a lower bound on the rest.

A list that looked as far as its last entry would take in about k log(n / k) points. But places are
in random order, so of the k nearest only about k f lie in the first share f of them. A hopeful list
looks no farther than the entry a few deviations past that, and takes in a third as many. In about
one case in a hundred it was too hopeful, and its lower bound comes out too low to be of use. It
also gives up, with a lower bound of 0, once its nearest prove to be a tight group that the bytes
cannot see into.

Built for each instruction set.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport free

from covey._neighbors.quantized.rows cimport Fine, cost_of
from covey._neighbors.quantized.tile cimport MAX_COLUMNS
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport chunks_of, prefetch_bytes

cdef enum:
    MIN_PART = 1 << 19  # the products that are worth a thread
    SPARE = 2
    LONG_LIST = 128  # whose insertions take too long to wait for a scan's polls
    # Meeting this many pairs, and one in so many of all, takes about half as long as a scan.
    PATIENCE = 256
    PAIRS_PER_MEETING = 64

cdef double DEVIATIONS = 2.5
cdef double CROWD = 1.0 / 64  # of a point's squared length


cdef struct Lists:  # side by side
    double* keys
    Py_ssize_t* points
    Py_ssize_t length


cdef inline Lists list_at(Lists lists, Py_ssize_t at) noexcept nogil:
    return Lists(lists.keys + at * lists.length, lists.points + at * lists.length, lists.length)


cdef inline bint is_flat(Lists own) noexcept nogil:
    """Whether a list's keys are all about equal, so that many more are likely to be."""
    return own.keys[own.length - 1] * (1 - 2.0 ** -9) <= own.keys[0]


cdef struct Search:  # the state of one list
    double lower_bound
    double crowd  # the cost within which the coarse bound sees nothing
    Py_ssize_t patience  # the pairs that it will meet before it may give up


cpdef Py_ssize_t candidates_for(Py_ssize_t k) noexcept nogil:
    return k + k // 8 + SPARE


cdef inline void insert(Lists own, double key, Py_ssize_t point) noexcept nogil:
    """In rising order, if it beats the last."""
    cdef Py_ssize_t at = own.length - 1
    if key < own.keys[at]:
        while at and key < own.keys[at - 1]:
            own.keys[at], own.points[at] = own.keys[at - 1], own.points[at - 1]
            at -= 1
        own.keys[at], own.points[at] = key, point


cdef inline void consider(
    Candidates self, Py_ssize_t owner, double bound, Py_ssize_t point, Py_ssize_t n_seen,
    float* search_radius,
) noexcept nogil:
    cdef Search* search = self.searches + owner
    cdef Lists own = list_at(self.lists, owner)
    cdef Py_ssize_t rank, last = own.length - 1
    cdef double share, expected, lower_bound
    search.patience -= 1
    if bound < search.lower_bound:
        insert(own, bound, point)
        lower_bound = own.keys[last]
        if self.is_hopeful:
            share = min(<double>n_seen / self.targets.n_places, 1)
            expected = (own.length - SPARE) * share
            rank = <Py_ssize_t>(expected + DEVIATIONS * sqrt(expected * (1 - share))) + SPARE - 1
            lower_bound = min(lower_bound, max(own.keys[min(rank, last)], search.crowd))
        search.lower_bound = min(search.lower_bound, lower_bound)
        search_radius[0] = self.targets.radius_of(search.lower_bound)
    if search.patience < 0 and self.is_hopeful:
        if own.keys[last] <= search.crowd or search.lower_bound < search.crowd or is_flat(own):
            search.lower_bound, search_radius[0] = 0, -INFINITY


cdef inline void fetch_list(Candidates self, Py_ssize_t owner, bint may_change) noexcept nogil:
    cdef Lists own = list_at(self.lists, owner)
    prefetch_bytes(self.searches + owner, sizeof(Search))
    if may_change:
        prefetch_bytes(own.keys, own.length * sizeof(double))
        prefetch_bytes(own.points, own.length * sizeof(Py_ssize_t))


cdef class Candidates(QuantizedScan):
    cdef const Py_ssize_t* queries
    cdef Py_ssize_t n_queries, n_parts, part_size
    cdef bint is_all_pairs, is_hopeful
    cdef Lists lists
    cdef Search* searches
    cdef float* own_radius
    cdef const double* ceilings  # by point, the cost from which it wants nothing; or NULL

    def __dealloc__(self):
        free(self.searches)

    cdef int gather(
        self, const Py_ssize_t* queries, Py_ssize_t count, Py_ssize_t k, bint is_hopeful
    ) except -1 nogil:
        """If the queries are all the live targets, each pair is scanned only once."""
        cdef Py_ssize_t place
        self.queries, self.n_queries, self.is_hopeful = queries, count, is_hopeful
        self.is_all_pairs = self.is_own and count == self.targets.n_live
        if self.targets.split and not self.ceilings:  # a second look, which is at every point
            self.is_all_pairs = False
        if self.is_all_pairs:
            self.targets.close_gaps()
        share_out(self)
        open_lists(self, candidates_for(k))
        if not self.is_all_pairs:
            self.expect(<double>count * self.targets.n_places)
            return self.pool.run(self, chunks_of(count, self.block) * self.n_parts)
        for place in range(count):
            self.search_radius[place] = self.targets.radius_of(self.searches[place].lower_bound)
        self.scan_all_pairs()
        self.search_radius[:] = -INFINITY
        return 0

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        if self.is_all_pairs:
            return self.scan_two_blocks(chunk, worker)
        cdef Py_ssize_t first = chunk // self.n_parts * self.block, part = chunk % self.n_parts
        cdef Py_ssize_t start = part * self.part_size, owner = part * self.n_queries + first
        cdef Stretch stretch = Stretch(
            worker, self.queries + first, min(self.block, self.n_queries - first),
            self.own_radius + owner, start, min(start + self.part_size, self.targets.n_places),
            owner, False,
        )
        return self.scan(&stretch)

    cdef void foresee(
        self, const Stretch* stretch, Py_ssize_t at, Py_ssize_t place, double bound
    ) noexcept nogil:
        cdef float search_radius = self.targets.radius_of(bound)
        if self.is_all_pairs:
            fetch_list(self, place, search_radius <= self.search_radius[place])
        fetch_list(self, stretch.first + at, search_radius <= stretch.search_radius[at])

    cdef int meet(
        self, const Stretch* stretch, Py_ssize_t at, Py_ssize_t place, double bound
    ) except -1 nogil:
        cdef Py_ssize_t n_seen = place - stretch.start + 1
        if self.is_all_pairs:
            # Ceilings do what hope would.
            n_seen = self.targets.n_places if self.targets.split else (self.turn + 2) * self.block
            consider(self, place, bound, stretch.queries[at], n_seen, &self.search_radius[place])
        consider(
            self, stretch.first + at, bound, self.targets.points[place], n_seen,
            stretch.search_radius + at,
        )
        return self.pool.poll() if self.lists.length > LONG_LIST else 0

    cdef double ceiling_of(self, Py_ssize_t query) noexcept nogil:
        return self.ceilings[query] if self.ceilings else INFINITY

    cdef Lists list_of(self, Py_ssize_t at, double* lower_bound) noexcept nogil:
        """That of the query with this number, which may be asked for once."""
        cdef Py_ssize_t part, entry
        if self.is_all_pairs:
            at = self.targets.place_of[self.queries[at]]
        cdef Lists more, own = list_at(self.lists, at)
        lower_bound[0] = self.searches[at].lower_bound
        for part in range(1, self.n_parts):
            more = list_at(self.lists, part * self.n_queries + at)
            for entry in range(more.length):
                insert(own, more.keys[entry], more.points[entry])
            lower_bound[0] = min(
                lower_bound[0], self.searches[part * self.n_queries + at].lower_bound
            )
        lower_bound[0] = min(lower_bound[0], own.keys[own.length - 1])
        return own

    cdef void release(self) noexcept nogil:
        free(self.searches)
        self.searches = NULL


cdef void share_out(Candidates self) noexcept nogil:
    """Few queries would leave threads idle, unless those also share out the points."""
    cdef Py_ssize_t count = self.n_queries, n = self.targets.n_places, threads = self.rows.shape[0]
    self.block, self.n_parts = min(chunks_of(count, 4 * threads * BATCH) * BATCH, BLOCK), 1
    if not self.is_all_pairs and count < 2 * threads * BATCH:
        self.block = min(count, BLOCK)
        self.n_parts = max(1, min(threads, count * n * self.targets.width // MIN_PART))
    self.part_size = chunks_of(n, self.n_parts * MAX_COLUMNS) * MAX_COLUMNS


cdef int open_lists(Candidates self, Py_ssize_t length) except -1 nogil:
    cdef Py_ssize_t at, owner, entry, count = self.n_queries * self.n_parts
    cdef Py_ssize_t patience = PATIENCE + self.targets.n_places // PAIRS_PER_MEETING
    cdef const Py_ssize_t* owners = self.queries
    cdef const Fine* own
    if self.is_all_pairs:
        owners = &self.targets.points[0]
    self.release()
    self.searches = <Search*>allocate(count, sizeof(Search) + 16 * length + sizeof(float))
    cdef double* keys = <double*>(self.searches + count)
    self.lists = Lists(keys, <Py_ssize_t*>(keys + count * length), length)
    self.own_radius = <float*>(keys + 2 * count * length)
    for at in range(count):
        owner = owners[at % self.n_queries]
        own = self.sources.about + owner
        self.searches[at] = Search(
            self.ceiling_of(owner), cost_of(CROWD * own.square, own, own), patience
        )
        self.own_radius[at] = INFINITY
        for entry in range(at * length, (at + 1) * length):
            keys[entry], self.lists.points[entry] = INFINITY, -1
        if at % 4096 == 4095:
            self.pool.poll()
    return 0
