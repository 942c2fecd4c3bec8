"""Quantized centres. A union is quantized only when the next search comes. Built for each set."""

import numpy as np

from covey._utils.arrays import index_zeros

from covey._data.centres cimport CentreTable, Union
from covey._neighbors.dynamic cimport DynamicSearch
from covey._neighbors.quantized.rows cimport QuantizedRows

cdef double LIVE_SHARE = 0.95  # of the places, below which their gaps are closed


cdef class DynamicQuantizedSearch(DynamicSearch):
    cdef KNearest search
    cdef QuantizedRows quantized
    cdef CentreTable centres
    cdef Py_ssize_t[::1] moved
    cdef Py_ssize_t n_moved
    cdef unsigned char[::1] has_moved

    def __init__(self, KNearest search, CentreTable centres):
        self.search, self.quantized, self.centres, self.batch = search, search.targets, centres, 16
        self.moved, self.has_moved = index_zeros(centres.n_rows), np.zeros(centres.n_rows, np.uint8)

    def catch_up(self):
        with nogil:
            self.encode_moved()

    cdef int encode_moved(self) except -1 nogil:
        cdef Py_ssize_t at, slot, count = 0
        if self.quantized.n_live < LIVE_SHARE * self.quantized.n_places:
            self.quantized.close_gaps()
        for at in range(self.n_moved):
            self.moved[count] = slot = self.moved[at]
            self.has_moved[slot] = False
            self.quantized.about[slot].lightness = self.centres.lightness_of[slot]
            self.quantized.about[slot].spread = self.centres.spread_of[slot]
            count += self.quantized.place_of[slot] >= 0
        self.n_moved = 0
        return self.quantized.encode(&self.moved[0], count)

    cdef int nearest(
        self, const Py_ssize_t* slots, Py_ssize_t count, Py_ssize_t k, double bound,
        Py_ssize_t* neighbors, double* costs,
    ) except -1 nogil:
        self.encode_moved()
        return self.search.find(slots, count, Lists(costs, neighbors, k), True)

    cdef int update(self, const Union* step) except -1 nogil:
        self.quantized.remove(step.absorbed)
        if not self.has_moved[step.kept]:
            self.has_moved[step.kept], self.moved[self.n_moved] = True, step.kept
            self.n_moved += 1
        return 0
