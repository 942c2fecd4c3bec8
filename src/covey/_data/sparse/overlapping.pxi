"""Pairs of sparse rows whose term follows from an overlap (overlaps.pxd).

A block's rows are indexed by column in a small hash table, and each other row looks its own columns
up there. That costs its entries, and one step for each column that a pair shares. Built for each
instruction set.
"""

import numpy as np

from libc.stdint cimport uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from covey._distance.metrics.overlaps cimport (
    Row, Rule, cancels, of_overlap, overlap_of, part_of_overlap, read_rule, subtracted, term_of,
)
from covey._distance.metrics.terms cimport finished
from covey._distance.pairwise cimport BLOCK_ROWS, PairwiseDistances
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport (
    LANES, chunks_of, first_lane, v_first, v_lanes, v_load, v_splat, v_store, vec,
)

cdef enum:
    FEW_PAIRS = 6  # which do not repay a table
    SLOTS_PER_ENTRY = 3


cdef struct Entry:
    double value
    Py_ssize_t row  # in the block
    Entry* following  # in the same column


cdef struct Slot:
    Py_ssize_t column
    Entry* first  # NULL if the slot is free


cdef struct Block:
    Slot* slots
    int shift
    Py_ssize_t count
    const Row* rows[BLOCK_ROWS]
    double masses[BLOCK_ROWS]
    double levels[BLOCK_ROWS]


cdef inline Slot* slot_for(const Block* block, Py_ssize_t column) noexcept nogil:
    """The table has room to run on past its end."""
    cdef Slot* slot = block.slots + (<uint64_t>column * 0x9E3779B97F4A7C15ULL >> block.shift)
    while slot.first and slot.column != column:
        slot += 1
    return slot


cdef int index_block(Block* block) except -1 nogil:
    cdef Py_ssize_t r, at, n_entries = 0, n_slots = 2
    cdef const Row* row
    cdef Slot* slot
    block.shift = 63
    for r in range(block.count):
        n_entries += block.rows[r].length
    while n_slots < SLOTS_PER_ENTRY * n_entries:
        n_slots, block.shift = 2 * n_slots, block.shift - 1
    n_slots += n_entries
    block.slots = <Slot*>allocate(n_slots * sizeof(Slot) + n_entries * sizeof(Entry), 1)
    memset(block.slots, 0, n_slots * sizeof(Slot))
    cdef Entry* entry = <Entry*>(block.slots + n_slots)
    for r in range(chunks_of(block.count, LANES) * LANES):  # spare lanes repeat the last
        row = block.rows[r] = block.rows[min(r, block.count - 1)]
        block.masses[r], block.levels[r] = row.mass, row.level
    for r in range(block.count):
        row = block.rows[r]
        for at in range(row.length):
            slot = slot_for(block, row.columns[at])
            entry[0] = Entry(row.values[at], r, slot.first)
            slot[0] = Slot(row.columns[at], entry)
            entry += 1
    return 0


cdef inline void add_overlaps(
    bint sums_products, const Block* block, const Row* other, double* overlaps
) noexcept nogil:
    cdef const Entry* entry
    cdef Py_ssize_t at
    cdef double value
    for at in range(other.length):
        entry, value = slot_for(block, other.columns[at]).first, other.values[at]
        while entry:
            overlaps[entry.row] += part_of_overlap(sums_products, entry.value, value)
            entry = entry.following


cdef inline void measure_column(
    const Rule* rule, const Block* block, const Row* other, double* distances
) noexcept nogil:
    cdef Py_ssize_t v, r, n_vecs = chunks_of(block.count, LANES)
    cdef vec masses, levels, overlap
    cdef unsigned inexact
    memset(distances, 0, n_vecs * LANES * sizeof(double))
    if rule.sums_products:
        add_overlaps(True, block, other, distances)
    else:
        add_overlaps(False, block, other, distances)
    for v in range(n_vecs):
        masses, levels = v_load(block.masses + v * LANES), v_load(block.levels + v * LANES)
        overlap = v_load(distances + v * LANES) - levels * other.level
        v_store(
            distances + v * LANES,
            finished(&rule.formula, of_overlap(rule, masses, v_splat(other.mass), overlap)),
        )
        inexact = v_lanes(
            cancels(rule, masses + other.mass, levels * levels + other.level * other.level, overlap)
        )
        while inexact:
            r, inexact = v * LANES + first_lane(inexact), inexact & (inexact - 1)
            distances[r] = v_first(
                finished(&rule.formula, v_splat(subtracted(rule, block.rows[r], other)))
            )


cdef class OverlapDistances(PairwiseDistances):
    cdef SparseTable rows, columns
    cdef Rule rule

    def __init__(self, coordinates, double magnitude):
        points, queries = coordinates.points, coordinates.queries
        self.columns, self.rule = SparseTable(points), read_rule(coordinates)
        self.rows = self.columns if queries is None else SparseTable(queries)
        shares = np.bincount(points.entries.columns) / len(points)
        cost = 2 + np.sum(shares / 8 + shares * shares)  # of a row's entries, and of those shared
        self.describe(self.rows.n, self.columns.n, magnitude, cost)
        self.packs_columns = True

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        cdef const Row* a = self.rows.rows + row
        cdef const Row* b = self.columns.rows + column
        cdef double term = term_of(&self.rule, a, b, overlap_of(self.rule.sums_products, a, b))
        return v_first(finished(&self.rule.formula, v_splat(term)))

    cdef int measure_some(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t start, Py_ssize_t stop, double** out,
    ) except -1 nogil:
        """Columns from the list, or else in order."""
        cdef double distances[BLOCK_ROWS]
        cdef Rule rule = self.rule
        cdef Block block
        cdef Py_ssize_t r, c
        block.count = count
        for r in range(count):
            block.rows[r] = self.rows.rows + rows[r]
        index_block(&block)
        for c in range(start, stop):
            measure_column(
                &rule, &block, self.columns.rows + (columns[c] if columns else c), distances
            )
            for r in range(count):
                out[r][c - start] = distances[r]
        free(block.slots)
        return 0

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        return self.measure_some(rows, count, NULL, start, stop, out)

    cdef int cells(
        self, const Py_ssize_t* rows, Py_ssize_t count, const Py_ssize_t* columns,
        Py_ssize_t n_columns, double** out,
    ) except -1 nogil:
        if n_columns == 1 or count * n_columns <= FEW_PAIRS:
            return PairwiseDistances.cells(self, rows, count, columns, n_columns, out)
        return self.measure_some(rows, count, columns, 0, n_columns, out)
