"""Rows of bits with their counts, and the panels that slices.pxd reads.

Built for each instruction set.
"""

import numpy as np

from covey._utils.buffers cimport floats_of
from covey._utils.scratch cimport LINE_DOUBLES, first_whole_line
from covey._utils.simd cimport chunks_of


cdef class BitTable:
    def __init__(self, rows):
        cdef const uint64_t[::1] words = rows.packed.reshape(-1).view(np.uint64)
        self.n, self.n_words, self.n_bits = len(rows), rows.packed.shape[1] // 8, rows.n_columns
        self.arrays = words, np.zeros(self.n + PANEL_ROWS, np.int32)  # so that reads may overrun
        cdef int32_t[::1] counts = self.arrays[1]
        cdef Py_ssize_t row
        self.words, self.counts = &words[0] if self.n else NULL, &counts[0]
        with nogil:
            for row in range(self.n):
                counts[row] = overlap_of(self, row, self, row)

    @property
    def bits_set(self):
        return self.arrays[1][:self.n]


cdef class Panels:
    """Of a table's rows, in this order."""

    def __init__(self, BitTable table, const Py_ssize_t[::1] order):
        self.n_panels, self.n_slices = chunks_of(table.n, PANEL_ROWS), 64 * table.n_words + 1
        self.memory = np.zeros(self.n_panels * self.n_slices * sizeof(Slice) // 8 + LINE_DOUBLES)
        self.slices = <Slice*>first_whole_line(floats_of(self.memory))
        cdef int32_t[::1] columns = np.empty(table.n_bits + GROUP, np.int32)
        cdef Py_ssize_t place, at
        cdef Slice* panel
        cdef uint32_t bit
        with nogil:
            for place in range(table.n):
                panel = self.slices + place // PANEL_ROWS * self.n_slices
                bit = <uint32_t>1 << (place % PANEL_ROWS // WORDS)
                for at in range(listed(table, order[place], &columns[0]).count):
                    panel[columns[at]].words[place % WORDS] |= bit


include "counted.pxi"
