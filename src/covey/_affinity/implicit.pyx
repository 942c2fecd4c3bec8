"""The implicit engine: the dense engine's iteration, with few of its messages stored.

Until k has been row i's best or r(i,k) has been positive, both messages follow from one number a
row and one a column. With damping L, after t iterations:

    r(i,k) = (1 - L^t) s(i,k) - M(i)    M(i) is the damped maximum of a + s over the row
    a(i,k) = B(k)                       B(k) is the damped min(0, support(k))

So a row stores only its entries within some reach. The nearest entry beyond bounds the rest; when
that bound could enter the top two or turn positive, the row is measured again and its reach grows.
An iteration costs the stored entries, 28 bytes each. Built for each instruction set.
"""

import numpy as np

from covey._affinity.messages import TooManyMessages, padded
from covey._core.arrays import aligned_empty
from covey._pairs.fill import fill

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, fabs, nextafter
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from covey._affinity.messages cimport Messages, include_diagonal, update_diagonal
from covey._affinity.updates cimport (
    Row, TopTwo, damped, rank_lanes, update_availabilities, update_responsibilities,
)
from covey._core.scratch cimport allocate
from covey._core.simd cimport (
    LANES, chunks_of, first_lane, mask, prefetch, v_at_most, v_lanes, v_least, v_less, v_load,
    v_max, v_min, v_select, v_splat, vec,
)
from covey._core.team cimport Team, counter, counter_add, counter_get
from covey._pairs.pairs cimport Pairs

cdef enum:
    BATCH = 8  # rows that are measured together
    SAMPLES = 4  # the new reach is this many sampled entries beyond what is needed


cdef struct Stored:
    Row row
    int* columns
    Py_ssize_t size
    double reach  # the distance up to which entries are stored
    double beyond  # the least distance that is not
    double damped_best  # M


cdef int resize_row(Stored* stored, Py_ssize_t size) except -1 nogil:
    """One block holds s, r, a and the columns. New entries are inert until they are written."""
    cdef Py_ssize_t at, width = chunks_of(size, LANES) * LANES, old = stored.size
    cdef double* block = <double*>allocate(width, 3 * sizeof(double) + sizeof(int))
    cdef Row row = Row(block, block + width, block + 2 * width, width // LANES)
    cdef int* columns = <int*>(block + 3 * width)
    if old:
        memcpy(row.s, stored.row.s, old * sizeof(double))
        memcpy(row.r, stored.row.r, old * sizeof(double))
        memcpy(row.a, stored.row.a, old * sizeof(double))
        memcpy(columns, stored.columns, old * sizeof(int))
    for at in range(old, width):
        row.s[at], row.r[at], row.a[at], columns[at] = -INFINITY, 0, 0, 0
    free(stored.row.s)
    stored.row, stored.columns, stored.size = row, columns, size
    return 0


cdef class ImplicitMessages(Messages):
    """s(i, k) = -weights[i] * d(i, k), from `pairs` or else from `store`. Reaches outlast a run."""

    cdef Pairs pairs
    cdef const double[::1] weights
    cdef Stored* rows
    cdef double[::1] base  # B
    cdef double ceiling, share, last_share  # the greatest B; 1 - L^t now and an iteration ago
    cdef double[:, :, ::1] scratch
    cdef int[:, ::1] found
    cdef counter n_stored
    cdef double most_stored

    def __init__(self, Pairs pairs, weights, double damping, Team team, double most_stored):
        Messages.__init__(self, len(weights), damping, team)
        cdef Stored* rows = <Stored*>allocate(self.n, sizeof(Stored))
        memset(rows, 0, self.n * sizeof(Stored))
        self.rows, self.pairs, self.weights, self.most_stored = rows, pairs, weights, most_stored
        for i in range(self.n):
            rows[i].reach = rows[i].beyond = INFINITY if pairs is None else -INFINITY
        self.scratch = aligned_empty(team.size, 1 if pairs is None else BATCH + 1, padded(self.n))
        self.found = np.empty((team.size, self.n), np.intc)

    def __dealloc__(self):
        cdef Py_ssize_t i
        if self.rows != NULL:
            for i in range(self.n):
                free(self.rows[i].row.s)
        free(self.rows)

    @property
    def stored(self):
        return counter_get(&self.n_stored)

    def store(
        self, const Py_ssize_t[::1] starts, const Py_ssize_t[::1] columns,
        const double[::1] distances,
    ):
        """Take every allowed pair at once, from compressed rows."""
        cdef Py_ssize_t i, at
        for i in range(self.n):
            self.extend(i, starts[i + 1] - starts[i])
            for at in range(starts[i], starts[i + 1]):
                self.rows[i].row.s[at - starts[i]] = -self.weights[i] * distances[at]
                self.rows[i].columns[at - starts[i]] = columns[at]

    cdef int extend(self, Py_ssize_t i, Py_ssize_t more) except -1 nogil:
        if counter_add(&self.n_stored, more) + more > self.most_stored:
            with gil:
                raise TooManyMessages
        return resize_row(&self.rows[i], self.rows[i].size + more)

    cdef int restart(self) except -1:
        cdef Py_ssize_t i, at
        self.base, self.share = np.zeros(padded(self.n)), 0
        for i in range(self.n):
            self.rows[i].damped_best = 0
            for at in range(self.rows[i].row.n_vecs * LANES):
                self.rows[i].row.r[at] = self.rows[i].row.a[at] = 0
        return 0

    cdef void begin_sweep(self) noexcept nogil:
        cdef Py_ssize_t k
        cdef double base, ceiling = -INFINITY
        for k in range(self.n):
            base = damped(self.base[k], min(self.support[k], 0), self.damping)
            self.base[k] = base if base < -1e-300 else 0
            ceiling = max(ceiling, self.base[k])
        self.ceiling, self.last_share = ceiling, self.share
        self.share = damped(self.share, 1, self.damping)

    cdef inline double needed_reach(self, Py_ssize_t i, TopTwo top) noexcept nogil:
        """Any entry that is farther stays out of the top two, and keeps r at or below 0."""
        cdef double best = damped(self.rows[i].damped_best, top.first, self.damping)
        return -min(top.second - self.ceiling, best / self.share) / self.weights[i]

    cdef int sweep(
        self, Py_ssize_t start, Py_ssize_t stop, double* sums, Py_ssize_t worker
    ) except -1 nogil:
        cdef Py_ssize_t waiting[BATCH]
        cdef TopTwo tops[BATCH]
        cdef double* parts[BATCH]
        cdef double* gathered = &self.scratch[worker, 0, 0]
        cdef const double* support = &self.support[0]
        cdef Py_ssize_t i, at, count = 0
        cdef Stored* stored
        for i in range(start, stop):
            stored = &self.rows[min(i + 1, stop - 1)]
            for at in range(min(chunks_of(stored.size, 16) * 7, 128)):  # rows lie apart in memory
                prefetch(stored.row.s + 8 * at)
            stored = &self.rows[i]
            for at in range(stored.row.n_vecs * LANES):
                gathered[at] = support[stored.columns[at]]
            tops[count] = update_availabilities(stored.row, gathered, self.damping)
            include_diagonal(self, i, &tops[count])
            if stored.beyond == INFINITY or stored.beyond > self.needed_reach(i, tops[count]):
                self.finish_row(i, tops[count], sums)
            else:
                waiting[count], parts[count] = i, &self.scratch[worker, count + 1, 0]
                count += 1
            if count == BATCH or (count and i == stop - 1):
                self.pairs.block(waiting, count, 0, self.n, parts)
                for at in range(count):
                    self.grow(waiting[at], &tops[at], parts[at], &self.found[worker, 0])
                    self.finish_row(waiting[at], tops[at], sums)
                count = 0
                self.team.poll()
            elif i % 1024 == 1023:
                self.team.poll()
        return 0

    cdef inline void finish_row(self, Py_ssize_t i, TopTwo top, double* sums) noexcept nogil:
        cdef Row row = self.rows[i].row
        cdef const int* columns = self.rows[i].columns
        cdef double damping = self.damping
        cdef Py_ssize_t v, at
        cdef unsigned positive
        update_diagonal(self, i, top)
        self.rows[i].damped_best = damped(self.rows[i].damped_best, top.first, damping)
        for v in range(row.n_vecs):
            positive = v_lanes(
                v_less(v_splat(0), update_responsibilities(row, v * LANES, top, damping))
            )
            while positive:
                at = v * LANES + first_lane(positive)
                sums[columns[at]] += row.r[at]
                positive &= positive - 1

    cdef int grow(self, Py_ssize_t i, TopTwo* top, double* distances, int* found) except -1 nogil:
        """Complete the top two from the whole row, and store all that they call for, and more."""
        cdef Stored* stored = &self.rows[i]
        cdef Py_ssize_t v, at, count = 0, n_vecs = chunks_of(self.n, LANES), old = stored.size
        cdef const double* base = &self.base[0]
        cdef vec d, total, first = v_splat(-INFINITY), second = first, none = first
        cdef vec reach = v_splat(stored.reach), beyond = v_splat(INFINITY)
        cdef double weight = self.weights[i]
        cdef unsigned hits
        cdef mask inside
        distances[i] = INFINITY
        for at in range(self.n, n_vecs * LANES):
            distances[at] = INFINITY
        for v in range(n_vecs):
            d = v_load(distances + v * LANES)
            total = v_select(v_less(reach, d), v_load(base + v * LANES) - d * weight, none)
            second = v_max(second, v_min(first, total))
            first = v_max(first, total)
        rank_lanes(top, first, second)

        stored.reach = max(stored.reach, self.needed_reach(i, top[0]))
        stored.reach = self.generous(distances, stored.reach, old)
        for v in range(n_vecs):
            d = v_load(distances + v * LANES)
            inside = v_at_most(d, v_splat(stored.reach))
            beyond = v_select(inside, beyond, v_min(beyond, d))
            hits = v_lanes(inside & v_less(reach, d))
            while hits:
                found[count] = v * LANES + first_lane(hits)
                count += 1
                hits &= hits - 1
        stored.beyond = v_least(beyond)
        self.extend(i, count)
        for at in range(count):
            stored.columns[old + at], stored.row.a[old + at] = found[at], base[found[at]]
            stored.row.s[old + at] = -weight * distances[found[at]]
            stored.row.r[old + at] = self.last_share * stored.row.s[old + at] - stored.damped_best
        return 0

    cdef double generous(
        self, const double* distances, double reach, Py_ssize_t size
    ) noexcept nogil:
        """A reach that takes in some more entries, so that a row is measured only a few times."""
        cdef double nearest[SAMPLES]
        cdef Py_ssize_t at, k = 0, more = max(size // 4, min(max(self.n // 128, 16), 128))
        cdef double d
        if reach >= DBL_MAX:
            return DBL_MAX
        reach += 1e-9 * fabs(reach)
        for at in range(SAMPLES):
            nearest[at] = DBL_MAX
        while k < self.n:
            d = distances[k]
            if (d > reach) & (d < nearest[SAMPLES - 1]):
                for at in range(SAMPLES):
                    nearest[at], d = min(nearest[at], d), max(nearest[at], d)
            k += more // SAMPLES | 1
        # Where distances tie, the entries just below the sample are enough.
        return max(reach, nextafter(nearest[SAMPLES - 1], -INFINITY))

    def matrices(self):
        """The responsibilities and availabilities, written out in full."""
        cdef Py_ssize_t i, at, n = self.n
        result = np.full((n, n), np.inf), np.empty((n, n))
        cdef double[:, ::1] r = result[0], a = result[1]
        cdef Stored* stored
        if self.pairs is not None:
            fill(self.pairs, result[0], self.team)
        with nogil:
            for i in range(n):
                stored = &self.rows[i]
                for at in range(n):
                    r[i, at] = self.share * (-self.weights[i] * r[i, at]) - stored.damped_best
                    a[i, at] = self.base[at]
                r[i, i] = 0
                for at in range(stored.size):
                    r[i, stored.columns[at]] = stored.row.r[at]
                    a[i, stored.columns[at]] = stored.row.a[at]
                self.team.poll()
        return self._finished(*result)
