"""Clusters as a weight, a mean and a spread, for the methods that need no more: linear memory.

With q the squared distance of two means, the cost of a merge is

    ward               q * 2 w w' / (w + w')
    centroid, median   q                      (median takes the midpoint as the new mean)
    average            q + spread + spread'   (of squared distances; spread = mean square radius)
    weighted           the same               (with the midpoint, and halves of the spreads)

All are q / (lightness + lightness') + spread + spread', with a lightness of 1 / 2w under Ward and
else 1/2. This is the stored data approach of Anderberg (1973); see Müllner (2011), section 6.
"""

import numpy as np

from covey._utils.vectors import widened

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from covey._data.means cimport joined_spread, move_mean, square_between
from covey._data.sparse.sparse_table cimport SparseTable
from covey._distance.metrics.overlaps cimport (
    Row, Rule, Walk, overlap_of, read_rule, term_of, walk_on,
)
from covey._utils.scratch cimport allocate, resize
from covey._utils.simd cimport prefetch_bytes
from covey._utils.vectors cimport DerivedVectors, as_vectors

cdef enum:
    AHEAD = 2  # the rows that are on their way from memory
    BLOCK_CELLS = 1 << 14  # of the unions' rows, which are allocated a block at a time


cdef class CentreTable(PairwiseDistances):
    """The costs among centres, or to them from queries, which are single points.

    A centre lives in a slot. One that a union has absorbed is infinitely far from all.
    """

    def __init__(self, Py_ssize_t n, queries, lightness, spread, double cost):
        self.has_queries = queries is not None
        self.describe(len(queries) if self.has_queries else n, n, 1, cost)
        self.has_lightness, self.has_spread = lightness is not None, spread is not None
        self.lightness_of = self.lightness = np.full(n, lightness if self.has_lightness else 0.5)
        self.spread_of = self.spread = np.full(n, spread) if self.has_spread else np.zeros(n)

    @property
    def live(self):
        return np.flatnonzero(self.spread < np.inf)

    def reorder(self, order):
        """Before any merge, put these centres in the slots. Their means are then to be lodged."""
        self.order = order
        for values in (self.lightness, self.spread):
            if values.min() < values.max():
                values[:] = values.take(order)

    cdef int unite(self, const Union* step) except -1 nogil:
        self.unite_means(step)
        return self.record(step)

    cdef int record(self, const Union* step) except -1 nogil:
        self.lightness_of[step.kept] = step.lightness
        self.spread_of[step.absorbed] = INFINITY
        return 0

    cdef int unite_means(self, const Union* step) except -1 nogil:
        with gil:
            raise NotImplementedError


cdef struct Part:  # how a union was made, of points or of ~(the slots that other unions absorbed)
    int32_t heavy
    int32_t light
    double share


cdef class Means(DerivedVectors):
    """By slot, less an origin. A point is read from its table, in whatever type that has, and only
    a live union has a float64 row of its own."""

    cdef const double[::1] origin
    cdef bint has_origin, is_lent
    cdef double** unions  # by slot, or NULL
    cdef double* spare  # the first of the free rows, each of which points to the next
    cdef void** blocks
    cdef Py_ssize_t n_blocks
    cdef double[:, ::1] lent
    # If small unions are replayed. By slot: what it holds, its points, and how it was absorbed.
    cdef Py_ssize_t min_stored
    cdef int32_t[::1] held
    cdef unsigned char[::1] counts
    cdef Part* parts

    def __init__(self, rows, origin):
        DerivedVectors.__init__(self, rows)
        self.origin, self.has_origin = origin, origin.any()
        self.unions = <double**>allocate(self.n, sizeof(double*))
        memset(self.unions, 0, self.n * sizeof(double*))

    def __dealloc__(self):
        for at in range(self.n_blocks):
            free(self.blocks[at])
        free(self.blocks)
        free(self.unions)
        free(self.parts)

    def replay_under(self, Py_ssize_t count):
        """Before any merge. A union of fewer points is to have no row. Its merges are made again
        whenever it is read, so it is the same to the last bit."""
        self.held, self.counts = np.arange(self.n, dtype=np.int32), np.ones(self.n, np.uint8)
        self.parts, self.min_stored = <Part*>allocate(self.n, sizeof(Part)), count

    def store(self, const Py_ssize_t[::1] slots):
        """Give these a row each, which is quicker to read. None may merge here afterwards."""
        self.put(slots, self.take(slots).array(0, slots.shape[0]))

    def unions_of(self, const Py_ssize_t[::1] slots):
        """Which of these slots hold a union, and those unions' means."""
        is_union = np.array([self.unions[slot] != NULL for slot in slots], bool)
        rows = np.asarray(slots)[is_union]
        return is_union, self.take(rows).array(0, len(rows))

    def put(self, const Py_ssize_t[::1] slots, const double[:, ::1] unions):
        for at in range(slots.shape[0]):
            memcpy(self.claim(slots[at]), &unions[at, 0], self.dims * sizeof(double))

    def lodge(self, const Py_ssize_t[::1] slots, double[:, ::1] rows):
        """From now on the live slots' means are in these rows, which an index has filled with them.
        A union's overwrites that of its heavier part, and the lighter's is left as it was."""
        cdef Py_ssize_t at
        for at in range(slots.shape[0]):
            self.unions[slots[at]] = &rows[at, 0]
        self.lent, self.is_lent = rows, True

    cdef const double* read(self, Py_ssize_t row, double* scratch) noexcept nogil:
        if self.unions[row]:
            return self.unions[row]
        if not self.parts or self.held[row] >= 0:
            return self.read_point(row, scratch)
        cdef double* levels = <double*>allocate((self.counts[row] - 1) * self.dims, sizeof(double))
        self.replay(self.held[row], scratch, levels)
        free(levels)
        return scratch

    cdef const double* replay(self, int32_t held, double* mean, double* scratch) noexcept nogil:
        if held >= 0:
            return self.read_point(held, mean)
        cdef const Part* part = self.parts + ~held
        cdef const double* heavy = self.replay(part.heavy, mean, scratch)
        cdef const double* light = self.replay(part.light, scratch, scratch + self.dims)
        move_mean(mean, heavy, light, part.share, self.dims)
        return mean

    cdef inline const double* read_point(self, Py_ssize_t row, double* scratch) noexcept nogil:
        cdef const double* values = self.source.read(row, scratch)
        if not self.has_origin:
            return values
        cdef const double* origin = &self.origin[0]
        cdef Py_ssize_t k
        for k in range(self.dims):
            scratch[k] = values[k] - origin[k]
        return scratch

    cdef void foresee(self, Py_ssize_t row) noexcept nogil:
        if self.unions[row]:
            prefetch_bytes(self.unions[row], self.dims * sizeof(double))
        else:
            self.foresee_parts(self.held[row] if self.parts else row)

    cdef void foresee_parts(self, Py_ssize_t held) noexcept nogil:
        while held < 0:
            self.foresee_parts(self.parts[~held].light)
            held = self.parts[~held].heavy
        self.source.foresee(held)

    cdef inline bint is_replayed(self, const Union* step) noexcept nogil:
        if not self.parts:
            return False
        return self.counts[step.heavy] + self.counts[step.light] < self.min_stored

    cdef inline void record(self, const Union* step) noexcept nogil:
        cdef Py_ssize_t absorbed = step.absorbed
        cdef Py_ssize_t count = self.counts[step.heavy] + self.counts[step.light]
        self.parts[absorbed] = Part(self.held[step.heavy], self.held[step.light], step.share)
        self.held[step.kept], self.counts[step.kept] = ~absorbed, min(count, self.min_stored)

    cdef double* claim(self, Py_ssize_t slot) except NULL nogil:
        cdef Py_ssize_t at, count
        cdef double* block
        if self.unions[slot]:
            return self.unions[slot]
        if not self.spare:
            count = min(BLOCK_CELLS // self.dims, self.n // 2) + 1
            self.blocks = <void**>resize(self.blocks, self.n_blocks + 1, sizeof(void*))
            block = <double*>allocate(count * self.dims, sizeof(double))
            self.blocks[self.n_blocks] = block
            self.n_blocks += 1
            for at in reversed(range(count)):
                self.release(block + at * self.dims)
        self.unions[slot] = self.spare
        memcpy(&self.spare, self.unions[slot], sizeof(double*))
        return self.unions[slot]

    cdef inline double* unite(self, const Union* step) except NULL nogil:
        """Give the union its heavier part's row, and the absorbed slot the lighter's, if lent."""
        cdef double* mean = self.claim(step.heavy)
        cdef double* other = self.unions[step.light] if self.is_lent else NULL
        self.unions[step.heavy] = self.unions[step.light] = other
        self.unions[step.kept] = mean
        return mean

    cdef inline void release(self, double* row) noexcept nogil:
        if row and not self.is_lent:
            memcpy(row, &self.spare, sizeof(double*))
            self.spare = row


cdef class DenseCentres(CentreTable):
    def __init__(self, rows, queries, origin, lightness, spread):
        CentreTable.__init__(self, len(rows), queries, lightness, spread, 0.2 * rows.shape[1])
        self.means, self.origin, self.rows = Means(rows, origin), origin, rows
        self.sources = as_vectors(queries) if self.has_queries else self.means
        self.scratch = np.empty((2, self.means.dims))

    def first_means(self):
        """As a float64 array, which may be the points' own."""
        return widened(self.means if self.origin.any() else self.rows)

    cdef int unite_means(self, const Union* step) except -1 nogil:
        cdef Py_ssize_t dims = self.means.dims
        cdef double* spare = (<Means>self.means).unions[step.light]
        cdef bint is_replayed = (<Means>self.means).is_replayed(step)
        cdef const double* heavy = NULL
        cdef const double* light = NULL
        if self.has_spread or not is_replayed:
            heavy = self.means.read(step.heavy, &self.scratch[0, 0])
            light = self.means.read(step.light, &self.scratch[1, 0])
        if self.has_spread:
            self.spread_of[step.kept] = joined_spread(
                step.share, square_between(heavy, light, dims),
                self.spread_of[step.heavy], self.spread_of[step.light],
            )
        if (<Means>self.means).parts:
            (<Means>self.means).record(step)
        if not is_replayed:
            move_mean((<Means>self.means).unite(step), heavy, light, step.share, dims)
            (<Means>self.means).release(spare)
        return 0

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        cdef double cost
        self.values(&row, &column, 1, &cost)
        return cost

    cdef int values(
        self, const Py_ssize_t* rows, const Py_ssize_t* columns, Py_ssize_t count, double* out
    ) except -1 nogil:
        cdef Py_ssize_t at, dims = self.means.dims
        cdef double* scratch = <double*>allocate(2 * dims, sizeof(double))
        cdef const double* own
        cdef const double* other
        for at in range(min(AHEAD, count)):
            self.means.foresee(columns[at])
        for at in range(count):
            if at + AHEAD < count:
                self.means.foresee(columns[at + AHEAD])
            own = self.sources.read(rows[at], scratch)
            other = self.means.read(columns[at], scratch + dims)
            out[at] = merge_cost(self, rows[at], columns[at], square_between(own, other, dims))
        free(scratch)
        return 0

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        cdef Py_ssize_t r, c, dims = self.means.dims
        cdef double* scratch = <double*>allocate((count + 1) * dims + count, sizeof(double))
        cdef const double** own = <const double**>(scratch + (count + 1) * dims)
        cdef const double* other
        for c in range(min(AHEAD, n_columns)):
            self.means.foresee(columns[c])
        for r in range(count):
            own[r] = self.sources.read(rows[r], scratch + r * dims)
        for c in range(n_columns):
            if c + AHEAD < n_columns:
                self.means.foresee(columns[c + AHEAD])
            other = self.means.read(columns[c], scratch + count * dims)
            for r in range(count):
                out[r][c] = merge_cost(
                    self, rows[r], columns[c], square_between(own[r], other, dims)
                )
        free(scratch)
        return 0


cdef inline double merge_cost(
    CentreTable table, Py_ssize_t row, Py_ssize_t column, double square
) noexcept nogil:
    cdef double lightness = 0.5 if table.has_queries else table.lightness_of[row]
    cdef double spread = 0 if table.has_queries else table.spread_of[row]
    return (square + (spread + table.spread_of[column])) / (lightness + table.lightness_of[column])


cdef class SparseCentres(CentreTable):
    """A union has the columns of both its parts, so all the centres never have more entries than
    the points. A column that only one cluster has adds the same to its distance from every other,
    as a spread does. So it joins the spread, which each `Row` holds in its mass."""

    cdef readonly SparseTable table
    cdef SparseTable sources
    cdef Rule rule
    cdef void** memory  # by slot, for a union's entries
    cdef Py_ssize_t[::1] holders  # by column, how many clusters have it

    def __init__(self, coordinates, lightness, bint has_spread):
        points, queries = coordinates.points, coordinates.queries
        CentreTable.__init__(self, len(points), queries, lightness, 0.0 if has_spread else None, 50)
        self.table, self.rule = SparseTable(points), read_rule(coordinates)
        self.sources = SparseTable(queries) if self.has_queries else self.table
        self.memory = <void**>allocate(self.n_columns, sizeof(void*))
        memset(self.memory, 0, self.n_columns * sizeof(void*))
        self.holders = np.bincount(points.entries.columns, minlength=self.table.n_columns)

    def __dealloc__(self):
        if self.memory:
            for slot in range(self.n_columns):
                free(self.memory[slot])
        free(self.memory)

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        cdef const Row* a = self.sources.rows + row
        cdef const Row* b = self.table.rows + column
        return merge_cost(self, row, column, term_of(&self.rule, a, b, overlap_of(True, a, b)))

    cdef Row united(self, Row heavy, Row light, double share, void* memory) noexcept nogil:
        cdef double* values = <double*>memory
        cdef Py_ssize_t* columns = <Py_ssize_t*>(values + heavy.length + light.length)
        cdef Walk walk = Walk(0, 0, 0, 0, 0)
        cdef Py_ssize_t n_walked = 0
        cdef double gap = light.level - heavy.level, mean, square = -gap * gap, kept = 0
        cdef Row joint = Row(columns, values, 0, 0, heavy.level + gap * share, 0)
        while walk_on(&walk, &heavy, &light):
            self.holders[walk.column] -= walk.i + walk.j - n_walked - 1
            gap, n_walked = walk.y - walk.x, walk.i + walk.j
            mean, square = walk.x + gap * share, square + gap * gap
            if self.holders[walk.column] == 1:
                joint.spread += mean * mean
            else:
                columns[joint.length], values[joint.length] = walk.column, mean
                joint.length, kept = joint.length + 1, kept + mean * mean
        if self.has_spread:  # The mass is a mean of the points', which keeps ties exact.
            joint.spread += joined_spread(share, square, heavy.spread, light.spread)
            joint.mass = heavy.mass + (light.mass - heavy.mass) * share
        else:
            joint.spread += (1 - share) * (1 - share) * heavy.spread + share * share * light.spread
            joint.mass = max(kept + joint.spread - joint.level * joint.level, 0.0)
        return joint

    cdef int unite_means(self, const Union* step) except -1 nogil:
        cdef Row* rows = self.table.rows
        cdef Row heavy = rows[step.heavy], light = rows[step.light]
        cdef void* memory = allocate(heavy.length + light.length, sizeof(double) + sizeof(size_t))
        rows[step.heavy].length = rows[step.light].length = 0
        rows[step.kept] = self.united(heavy, light, step.share, memory)
        free(self.memory[step.heavy])
        free(self.memory[step.light])
        self.memory[step.heavy] = self.memory[step.light] = NULL
        self.memory[step.kept] = memory
        return 0


include "sums.pxi"
