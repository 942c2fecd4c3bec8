"""For each column, the rows that have it; and for each row, its norm over the commonest columns.

Building takes time linear in the entries. Rows may then leave or change, but never gain entries in
all; those that change are loose, and searches measure them directly until it is built again.
"""

import numpy as np

from covey._utils.arrays import index_range, index_zeros

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memset

from covey._data.sparse.sparse_table cimport SparseTable
from covey._distance.metrics.overlaps cimport Row

cdef enum:
    PADDING = 8  # the widest vector

cdef enum:
    # A column is in tier t if over 1 / 2^(t + 2) of the rows have it, and is in no earlier one.
    # Head t is the tiers up to t. The rarest columns are in tier TIERS, and in no head.
    TIERS = 8


cdef struct Traits:  # of a row, for a bound
    double mass
    double level
    double lightness
    double heads[TIERS]


def index_bytes(entries):
    """With the scratch of a few threads. Places are 32-bit, so there is a limit to the rows."""
    n, n_columns = entries.shape
    return 12 * len(entries.values) + 9 * n_columns + 240 * n if n < 2**31 else INFINITY


cdef class Postings:
    cdef SparseTable table
    cdef bint sums_products
    cdef double[::1] lightness_of  # by row

    # Rows have places, in their own order. Arrays by place go on with zeros to a whole vector.
    cdef Py_ssize_t n_places
    cdef Py_ssize_t[::1] row_at, place_of  # either is -1 if the row has left its place
    cdef double[::1] masses, levels, lightness
    cdef double[:, ::1] heads  # by tier and place
    cdef Traits nearest, typical  # the extremes that bring a row closest, and the means

    cdef Py_ssize_t[::1] starts
    cdef int32_t[::1] places
    cdef double[::1] values
    cdef unsigned char[::1] tiers

    # The rows that have changed since it was built.
    cdef Py_ssize_t[::1] loose
    cdef Py_ssize_t n_loose

    def __init__(self, SparseTable table, bint sums_products, lightness):
        n, padded = table.n, table.n + PADDING
        self.table, self.sums_products, self.lightness_of = table, sums_products, lightness
        self.row_at, self.place_of, self.loose = index_range(n), index_range(n), index_zeros(n)
        self.masses, self.levels, self.lightness = np.zeros((3, padded))
        self.heads = np.zeros((TIERS, padded))
        self.starts = index_zeros(table.n_columns + 2)
        self.places = np.empty(table.n_entries + 1, np.int32)
        self.values = np.empty(table.n_entries + 1)
        self.tiers, self.n_places = np.empty(table.n_columns, np.uint8), n
        with nogil:
            self.build()

    cdef void heads_of(self, const Row* row, double* heads) noexcept nogil:
        """Its 2-norm over each head if overlaps are products, and else its 1-norm."""
        cdef double sums[TIERS + 1]
        cdef double size, total = 0
        cdef Py_ssize_t at
        memset(sums, 0, sizeof(sums))
        for at in range(row.length):
            size = fabs(row.values[at])
            sums[self.tiers[row.columns[at]]] += size * size if self.sums_products else size
        for at in range(TIERS):
            total += sums[at]
            heads[at] = sqrt(total) if self.sums_products else total

    cdef void build(self) noexcept nogil:
        cdef Py_ssize_t* starts = &self.starts[0]
        cdef Py_ssize_t at, point, place, column, tier
        cdef const Row* row
        cdef Traits own
        for at in range(self.n_loose):
            self.place_of[self.loose[at]] = 0
        self.n_places = self.n_loose = 0
        memset(starts, 0, self.starts.shape[0] * sizeof(Py_ssize_t))
        for point in range(self.table.n):
            if self.place_of[point] >= 0:
                self.place_of[point], self.row_at[self.n_places] = self.n_places, point
                self.n_places += 1
                row = self.table.rows + point
                for at in range(row.length):
                    starts[row.columns[at] + 2] += 1
        for column in range(self.table.n_columns):
            tier = TIERS
            while tier and starts[column + 2] > self.n_places >> (tier + 1):
                tier -= 1
            self.tiers[column] = tier
            starts[column + 2] += starts[column + 1]

        memset(&self.nearest, 0, sizeof(Traits))
        self.typical, self.nearest.mass = self.nearest, INFINITY
        for place in range(self.n_places):
            row = self.table.rows + self.row_at[place]
            for at in range(row.length):
                column = row.columns[at] + 1
                self.places[starts[column]], self.values[starts[column]] = place, row.values[at]
                starts[column] += 1
            own.mass, own.level = row.mass, row.level
            own.lightness = self.lightness_of[self.row_at[place]]
            self.heads_of(row, own.heads)
            enter(self, place, &own)

    cdef void remove(self, Py_ssize_t row) noexcept nogil:
        cdef Py_ssize_t at
        if self.place_of[row] >= 0:
            self.row_at[self.place_of[row]], self.place_of[row] = -1, -1
            return
        for at in range(self.n_loose):
            if self.loose[at] == row:
                self.n_loose -= 1
                self.loose[at] = self.loose[self.n_loose]
                return

    cdef void loosen(self, Py_ssize_t row) noexcept nogil:
        self.remove(row)
        self.loose[self.n_loose] = row
        self.n_loose += 1


cdef inline void enter(Postings self, Py_ssize_t place, const Traits* own) noexcept nogil:
    cdef Traits* nearest = &self.nearest
    cdef Traits* typical = &self.typical
    cdef double share = 1.0 / self.n_places
    cdef int tier
    self.masses[place], self.levels[place] = own.mass, own.level
    self.lightness[place] = own.lightness
    nearest.mass, nearest.level = min(nearest.mass, own.mass), max(nearest.level, fabs(own.level))
    nearest.lightness = max(nearest.lightness, own.lightness)
    typical.mass += share * own.mass
    typical.lightness += share * own.lightness
    for tier in range(TIERS):
        self.heads[tier, place] = own.heads[tier]
        nearest.heads[tier] = max(nearest.heads[tier], own.heads[tier])
        typical.heads[tier] += share * own.heads[tier]
