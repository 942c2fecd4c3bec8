"""Centroid and median linkage with SciPy's ties: the generic algorithm of Müllner (2011, section
3.1), on the rows of chain.pyx.

Each cluster has a candidate among the higher slots, the first of the nearest, and a lower bound on
that distance. The least bound merges if it is still true, and is else searched again. Which of
equal bounds is least follows from the whole past of a binary heap. So that is built from its last
parent back, an entry passes only one that is strictly worse, the left child wins a tie, and after a
merge the bounds fall in the order of their slots. Built for each instruction set.
"""

from covey._utils.union_find cimport find_root

cdef enum:
    FIRST_ROWS = 8  # that are searched together


cdef class FirstCandidates(Job):
    cdef Generic owner

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef double cells[FIRST_ROWS][SPAN + LANES]
        cdef double* out[FIRST_ROWS]
        cdef Py_ssize_t rows[FIRST_ROWS]
        cdef Py_ssize_t at, span, start, lowest, n = self.owner.n, first = chunk * FIRST_ROWS
        cdef Py_ssize_t count = min(FIRST_ROWS, n - 1 - first)
        cdef const double* sizes
        cdef double least
        for span in range(first // SPAN, self.owner.n_spans):
            start, lowest = span * SPAN, max(first - span * SPAN, 0)
            sizes = &self.owner.sizes[start]
            for at in range(count):
                rows[at], out[at] = first + at, &cells[at][lowest]
            self.owner.pairs.block(rows, count, start + lowest, min(start + SPAN, n), out)
            for at in range(count):
                lowest = max(first + at + 1 - start, 0)
                least = least_between(cells[at], sizes, lowest, min(SPAN, self.owner.width - start))
                if least * self.owner.scale < self.owner.bounds[first + at]:
                    self.owner.bounds[first + at] = least * self.owner.scale
                    self.owner.candidates[first + at] = start + first_at(
                        cells[at], sizes, lowest, least
                    )
        return 0


cdef class Generic(Rows):
    cdef double[::1] bounds
    cdef Py_ssize_t[::1] candidates, parents  # a dead candidate stands for its union
    cdef Py_ssize_t[::1] heap, place_of
    cdef Py_ssize_t length

    cdef void put(self, Py_ssize_t slot, Py_ssize_t place) noexcept nogil:
        self.heap[place], self.place_of[slot] = slot, place

    cdef void sink(self, Py_ssize_t slot, Py_ssize_t place) noexcept nogil:
        cdef Py_ssize_t child = 2 * place + 1
        while child < self.length:
            if child + 1 < self.length:
                child += self.bounds[self.heap[child + 1]] < self.bounds[self.heap[child]]
            if self.bounds[slot] <= self.bounds[self.heap[child]]:
                break
            self.put(self.heap[child], place)
            place, child = child, 2 * child + 1
        self.put(slot, place)

    cdef void propose(self, Py_ssize_t slot, Py_ssize_t candidate, double bound) noexcept nogil:
        cdef Py_ssize_t place = self.place_of[slot]
        self.candidates[slot], self.bounds[slot] = candidate, bound
        while place and bound < self.bounds[self.heap[(place - 1) // 2]]:
            self.put(self.heap[(place - 1) // 2], place)
            place = (place - 1) // 2
        self.sink(slot, place)

    cdef int search_again(self, Py_ssize_t slot) except -1 nogil:
        self.lowest = slot + 1
        cdef Py_ssize_t nearest = self.nearest_to(slot)
        self.propose(slot, nearest, self.row(slot)[nearest] if nearest >= 0 else INFINITY)
        if not self.born[slot]:
            self.free_row(slot)
        return 0

    cdef void propose_union(self, Py_ssize_t merged) noexcept nogil:
        """To the lower slots. Its row has inf for the dead."""
        cdef const double* row = self.row(merged)
        cdef const double* bounds = &self.bounds[0]
        cdef Py_ssize_t part, slot
        cdef unsigned hits
        for part in range(chunks_of(merged, LANES)):
            hits = v_lanes(v_less(v_load(row + part * LANES), v_load(bounds + part * LANES)))
            while hits:
                slot, hits = part * LANES + first_lane(hits), hits & (hits - 1)
                if slot < merged:
                    self.propose(slot, merged, row[slot])

    cdef int advance(self) except -1 nogil:
        cdef Py_ssize_t a = self.heap[0], b = find_root(&self.parents[0], self.candidates[a])
        cdef Py_ssize_t older = a if self.born[a] < self.born[b] else b
        # Two points are as far apart as when one became the other's candidate.
        if (self.born[a] or self.born[b]) and self.row(a + b - older)[older] != self.bounds[a]:
            return self.search_again(a)
        self.length -= 1
        self.sink(self.heap[self.length], 0)
        self.merge(a, b, self.bounds[a])
        self.parents[a] = b
        self.propose_union(b)
        return self.search_again(b) if b < self.n - 1 else 0


def follow_heap(PairwiseDistances pairs, bint is_stored, int update, double scale, ThreadPool pool):
    """The merges of centroid or median linkage, in order."""
    cdef Generic merger = Generic(pairs, is_stored, update, scale, pool)
    cdef FirstCandidates first = FirstCandidates()
    cdef Py_ssize_t place, n = merger.n
    merger.bounds, merger.candidates = np.full(merger.width, np.inf), index_zeros(n)
    merger.parents, merger.heap, merger.place_of = index_range(n), index_range(n), index_range(n)
    first.owner, merger.length = merger, n - 1
    with nogil:
        pool.run(first, chunks_of(n - 1, FIRST_ROWS))
        for place in range(merger.length // 2 - 1, -1, -1):
            merger.sink(merger.heap[place], place)
        while merger.length and merger.bounds[merger.heap[0]] < INFINITY:
            merger.advance()
    return merger.merges()
