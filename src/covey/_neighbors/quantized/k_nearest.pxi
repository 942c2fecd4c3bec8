"""Each query's k nearest points, exactly: by bytes, then 16 bits, then float64.

A scan gives each query a few more than k candidates, and a lower bound on all other points
(candidates.pxi). Float64 measures them, and if the k-th is under the bound, the answer stands.
Otherwise the first of these that suits the query decides:

1. In a large tight group, it is scanned again around the group's own centre (tight_groups.py).
2. If its list stopped short, it is scanned again with a list that does not.
3. Float64 measures all that the bounds leave (exact_scan.pxi).

Of equal values the lower point is nearer. Built for each instruction set.
"""

import numpy as np

from covey._neighbors.quantized.tight_groups import nearest_in_tight_groups
from covey._utils.arrays import index_range

from libc.math cimport INFINITY
from libc.stdlib cimport free

from covey._distance.pairwise cimport PairwiseDistances
from covey._neighbors.quantized.rows cimport QuantizedRows
from covey._utils.buffers cimport floats_of
from covey._utils.nearest_list cimport offer, sort_nearest
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport chunks_of
from covey._utils.thread_pool cimport Job

cdef enum:  # the verdicts
    CERTAIN
    STOPPED_SHORT
    TOO_CLOSE

cdef enum:
    GRAIN = 32  # queries in a chunk
    MAX_AT_ONCE = 64


cdef class KNearest(Job):
    """The arguments are a QuantizedScan's. `depth` counts the tight groups that it is inside."""

    cdef readonly QuantizedRows sources, targets
    cdef readonly PairwiseDistances pairs
    cdef readonly object formula, tags
    cdef readonly int depth
    cdef Candidates candidates
    cdef object exact_scan
    # While it measures: by query, the answer, and how that stands.
    cdef Lists answers
    cdef unsigned char* verdicts

    def __init__(
        self, QuantizedRows targets, QuantizedRows sources, PairwiseDistances pairs, formula,
        int depth=0,
    ):
        self.targets, self.sources = targets, targets if sources is None else sources
        self.pairs, self.formula, self.depth = pairs, formula, depth
        self.candidates = Candidates(targets, sources, pairs, formula)
        self.exact_scan = ExactScan(targets, sources, pairs, formula)

    def keep_apart(self, tags):
        """From now on, pair no two points with the same tag."""
        self.tags = tags
        self.candidates.keep_apart(tags)
        self.exact_scan.keep_apart(tags)

    def nearest(self, const Py_ssize_t[::1] queries, Py_ssize_t k, bint is_hopeful=True):
        """For distinct queries, the k cheapest and their values, rising; (-1, inf) fills a lack."""
        cdef Py_ssize_t count = queries.shape[0]
        result = np.empty((count, k), np.intp), np.empty((count, k))
        cdef Py_ssize_t[:, ::1] points = result[0]
        cdef double[:, ::1] values = result[1]
        if count:
            with nogil:
                self.find(&queries[0], count, Lists(&values[0, 0], &points[0, 0], k), is_hopeful)
        return result

    def nearest_across(self, Py_ssize_t k, radii):
        """As an index's, if the targets of the second block were given as `beyond`."""
        ceilings = np.where(radii < 0, 0, self.candidates.costs_above(radii))
        self.candidates.ceilings = floats_of(ceilings)
        try:
            return self.nearest(index_range(len(ceilings)), k)
        finally:
            self.candidates.ceilings = NULL

    cdef int find(
        self, const Py_ssize_t* queries, Py_ssize_t count, Lists answers, bint is_hopeful
    ) except -1 nogil:
        cdef Py_ssize_t at
        cdef unsigned char* verdicts = <unsigned char*>allocate(count, 1)
        self.answers, self.verdicts = answers, verdicts
        try:
            self.candidates.gather(queries, count, answers.length, is_hopeful)
            self.targets.pool.run(self, chunks_of(count, GRAIN))
            self.candidates.release()
            for at in range(count):
                if verdicts[at] != CERTAIN:
                    return self._resolve(is_hopeful)
            return 0
        finally:
            free(verdicts)

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t at
        for at in range(chunk * GRAIN, min((chunk + 1) * GRAIN, self.candidates.n_queries)):
            self._measure(at)
        return 0

    cdef int _measure(self, Py_ssize_t at) except -1 nogil:
        """The first k candidates, and then those that might still beat the k-th."""
        cdef double lower_bound, ceiling = self.candidates.ceiling_of(self.candidates.queries[at])
        cdef Lists own = self.candidates.list_of(at, &lower_bound)
        cdef Lists answer = list_at(self.answers, at)
        cdef Py_ssize_t c, stop, done = 0, k = answer.length
        cdef double values[MAX_AT_ONCE]
        cdef double* out = &values[0]
        for c in range(k):
            answer.keys[c], answer.points[c] = INFINITY, -1
        while done < own.length and own.keys[done] < ceiling:
            stop = min(k if done < k else own.length, done + MAX_AT_ONCE)
            while own.keys[stop - 1] >= ceiling:
                stop -= 1
            self.pairs.cells(self.candidates.queries + at, 1, own.points + done, stop - done, &out)
            for c in range(done, stop):
                offer(answer.keys, answer.points, k, values[c - done], own.points[c])
            done, ceiling = stop, min(ceiling, cost_above(&self.candidates.formula, answer.keys[0]))
        sort_nearest(answer.keys, answer.points, k)
        self.verdicts[at] = CERTAIN
        if ceiling > lower_bound:
            self.verdicts[at] = TOO_CLOSE
            if lower_bound < own.keys[own.length - 1] and not is_flat(own):
                self.verdicts[at] = STOPPED_SHORT
        return 0

    cdef int _resolve(self, bint is_hopeful) except -1 with gil:
        cdef Py_ssize_t count = self.candidates.n_queries, k = self.answers.length
        queries = np.asarray(<Py_ssize_t[:count]><Py_ssize_t*>self.candidates.queries)
        verdicts = np.asarray(<unsigned char[:count]>self.verdicts)
        points = np.asarray(<Py_ssize_t[:count, :k]>self.answers.points)
        values = np.asarray(<double[:count, :k]>self.answers.keys)
        ceilings = self.candidates.costs_above(values[:, k - 1])
        if self.candidates.ceilings:
            ceilings = np.minimum(ceilings, <double[:count]><double*>self.candidates.ceilings)
            self.candidates.ceilings = NULL
        if is_hopeful:
            rows = np.flatnonzero(verdicts)
            for done, lists in nearest_in_tight_groups(self, queries[rows], ceilings[rows], k):
                points[rows[done]], values[rows[done]] = lists
                verdicts[rows[done]] = CERTAIN
        if len(rows := np.flatnonzero(verdicts == STOPPED_SHORT)):
            points[rows], values[rows] = self.nearest(queries[rows], k, False)
        if len(rows := np.flatnonzero(verdicts == TOO_CLOSE)):
            points[rows], values[rows] = self.exact_scan.nearest(queries[rows], ceilings[rows], k)
        return 0
