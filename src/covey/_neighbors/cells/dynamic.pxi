"""Centres that merge among the neighbors on their lists, by keys. Built for each instruction set.

A union's list is the best of its parts'. Each centre has a bound, which no unlisted centre is
thought to beat, and names no nearest beyond that.
"""

from covey._data.centres cimport CentreTable, Union
from covey._neighbors.dynamic cimport DynamicSearch
from covey._utils.thread_pool cimport ThreadPool

cdef enum:
    MAX_LENGTH = 64
    CENTRES_PER_CHUNK = 64


cdef struct Listed:
    float bound
    int32_t checked  # as the number of merges until then
    int32_t absorbed  # a part whose list is still to be joined to this one, or -1


cdef struct Fate:
    int32_t parent
    int32_t changed
    int32_t slot


cdef class Refresh(Job):
    cdef void* search
    cdef bint encodes

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        return (<ListedSearch>self.search).run(self.encodes, chunk * CENTRES_PER_CHUNK, worker)


cdef class ListedSearch(DynamicSearch):
    """The table's points are the centres in these slots, and read their means."""

    cdef ByteRows table
    cdef KeyedLists lists
    cdef Nearest keys
    cdef CentreTable centres
    cdef ThreadPool pool
    cdef Refresh job
    cdef int32_t[::1] point_in, moved
    cdef Py_ssize_t n_moved
    cdef int32_t n_merges
    cdef tuple arrays  # which own the next two
    cdef Listed* listed
    cdef Fate* fates
    cdef double lightness  # its unit
    cdef double thirds[2]  # the ends of the lightness of a centre that is on no list
    cdef readonly double key_per_cost
    # While it searches.
    cdef const Py_ssize_t* wanted
    cdef Py_ssize_t n_wanted
    cdef Py_ssize_t* neighbors
    cdef double* costs

    def __init__(
        self, ByteRows table, KeyedLists lists, CentreTable centres, slots, double lightness
    ):
        assert lists.length <= MAX_LENGTH
        self.table, self.lists, self.centres = table, lists, centres
        self.pool, self.keys, self.batch = table.pool, Nearest(table, table, lists), 1
        self.lightness, self.key_per_cost = lightness, table.unit * table.unit * lightness
        self.point_in, self.moved = np.empty(centres.n_rows, np.int32), np.empty(table.n, np.int32)
        self.arrays = np.zeros((table.n, 3), np.int32), np.zeros((table.n, 3), np.int32)
        self.arrays[0][:, 2], self.arrays[1][:, 2] = -1, slots
        self.arrays[1][:, 0] = np.asarray(self.point_in)[slots] = np.arange(table.n, dtype=np.int32)
        cdef int32_t[:, ::1] listed = self.arrays[0], fates = self.arrays[1]
        self.listed, self.fates, self.job = <Listed*>&listed[0, 0], <Fate*>&fates[0, 0], Refresh()
        self.job.search = <void*>self

    def begin(self, double slack):
        """Once the lists are filled. A bound is `slack` times its list's last key.

        With no slack, bounds hold for centres of any weight; and else for those of the usual one.
        """
        cdef Py_ssize_t point, at
        self.thirds[0] = self.thirds[1] = 0.5
        if slack == 1:
            self.thirds[0], self.thirds[1] = 0, self.centres.lightness.max() / self.lightness
        for point in range(self.table.n):
            at = self.lists.length
            while at and point_of(&self.lists.cells[point, at]) < 0:
                at -= 1
            self.listed[point].bound = slack * key_of(&self.lists.cells[point, at])

    cdef void foresee(self, Py_ssize_t slot) noexcept nogil:
        fetch_record(self.table, self.point_in[slot])
        self.table.vectors.foresee(self.point_in[slot])

    cdef int update(self, const Union* step) except -1 nogil:
        """The bound is that of the update formula, for a centre at both of its parts' bounds."""
        cdef int32_t kept = self.point_in[step.kept]
        cdef int32_t absorbed = self.point_in[step.absorbed]
        cdef int32_t heavy = self.point_in[step.heavy], light = self.point_in[step.light]
        cdef const About* a = self.table.about(heavy)
        cdef const About* b = self.table.about(light)
        cdef double share = step.share, lightness = step.lightness / self.lightness
        cdef double of_a = self.listed[heavy].bound, of_b = self.listed[light].bound
        cdef double third, joint, square = 0, bound = INFINITY
        cdef int end
        if self.centres.has_lightness:
            square = square_of(self.table, a, b, product_of(self.table, heavy, light))
        for end in range(2):
            third = self.thirds[end]
            joint = (1 - share) * of_a * (a.lightness + third)
            joint += share * of_b * (b.lightness + third)
            bound = min(bound, (joint - share * (1 - share) * square) / (lightness + third))
        self.listed[kept].bound = max(bound, min(of_a, of_b))
        self.n_merges += 1
        self.fates[absorbed].parent = kept
        self.fates[kept].changed = self.fates[absorbed].changed = self.n_merges
        self.listed[kept].absorbed, self.moved[self.n_moved] = absorbed, kept
        self.n_moved += 1
        return 0

    cdef int nearest(
        self, const Py_ssize_t* slots, Py_ssize_t count, Py_ssize_t k, double bound,
        Py_ssize_t* neighbors, double* costs,
    ) except -1 nogil:
        """For a k of 1. A union is searched before it merges again."""
        if self.n_moved:
            self.job.encodes = True
            self.pool.run(self.job, chunks_of(self.n_moved, CENTRES_PER_CHUNK))
        self.n_moved, self.job.encodes = 0, False
        self.wanted, self.n_wanted, self.neighbors, self.costs = slots, count, neighbors, costs
        return self.pool.run(self.job, chunks_of(count, CENTRES_PER_CHUNK))

    cdef int run(self, bint encodes, Py_ssize_t first, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t at, point, slot, count = self.n_moved if encodes else self.n_wanted
        cdef const double* entry
        for at in range(first, min(first + CENTRES_PER_CHUNK, count)):
            if encodes:
                point, slot = self.moved[at], self.fates[self.moved[at]].slot
                self.table.vectors.foresee(self.moved[min(at + 1, count - 1)])
                self.table.encode(
                    point, self.centres.lightness_of[slot] / self.lightness,
                    self.centres.spread_of[slot], worker,
                )
                continue
            self.fetch(self.wanted[min(at + 4, count - 1)], self.wanted[min(at + 2, count - 1)])
            point = self.point_in[self.wanted[at]]
            self.refresh(point, worker)
            entry = &self.lists.cells[point, 1]
            self.neighbors[at], self.costs[at] = -1, self.listed[point].bound / self.key_per_cost
            if point_of(entry) >= 0 and key_of(entry) <= self.listed[point].bound:
                self.neighbors[at] = self.fates[point_of(entry)].slot
                self.costs[at] = key_of(entry) / self.key_per_cost
        return 0

    cdef inline void fetch(self, Py_ssize_t later, Py_ssize_t sooner) noexcept nogil:
        """For two slots that are to be searched: one's list, and what the other's leads to."""
        cdef Py_ssize_t at, point = self.point_in[later]
        fetch_record(self.table, point)
        self.keys.foresee(point)
        prefetch(self.listed + point)
        point = self.point_in[sooner]
        if self.listed[point].absorbed >= 0:
            self.keys.foresee(self.listed[point].absorbed)
        for at in range(self.lists.length):
            prefetch(self.fates + max(point_of(&self.lists.cells[point, 1 + at]), 0))

    cdef inline void refresh(self, int32_t point, Py_ssize_t worker) noexcept nogil:
        """Point each entry at the centre that it is now a part of, and give it its key."""
        cdef int32_t stale[2 * MAX_LENGTH]
        cdef Listed* own = self.listed + point
        cdef double* cells = &self.lists.cells[point, 1]
        cdef Py_ssize_t at, k, n_kept = 0, n_found = 0, n_stale = 0, length = self.lists.length
        cdef int32_t other, is_there
        for at in range(length if own.absorbed < 0 else 2 * length):
            other = point_of(
                cells + at if at < length else &self.lists.cells[own.absorbed, 1 + at - length]
            )
            if other < 0:
                continue
            if own.absorbed < 0 and self.fates[other].changed <= own.checked:
                cells[n_kept] = cells[at]
                n_kept += 1
                continue
            stale[n_found] = other = self.fates[other].parent
            n_found += 1
            prefetch(self.fates + other)
            fetch_record(self.table, other)
        for at in range(n_found):
            other = stale[at]
            while self.fates[other].parent != other:  # read-only, as threads share the forest
                other = self.fates[other].parent
            is_there = other == point
            for k in range(n_stale):
                is_there |= stale[k] == other
            stale[n_stale] = other
            n_stale += not is_there
        for at in range(n_kept, self.lists.cells.shape[1] - 1):
            cells[at] = entry_of(INFINITY, -1)
        cdef const double* values = NULL
        cdef float key
        for at in range(n_stale):
            key = self.keys.key_between(point, stale[at], own.bound, worker, &values)
            if key <= own.bound:
                self.lists.insert(point, v_splat(entry_of(key, stale[at])))
                n_kept += 1
        if n_kept > length:
            own.bound = key_of(cells + length - 1)
        own.checked, own.absorbed = self.n_merges, -1
