"""The rows of compact.py as vectors, so that whatever reads a dense table can read them too.

Built for each instruction set.
"""

from libc.string cimport memset


cdef class SparseVectors(Vectors):
    cdef const Py_ssize_t[::1] starts, columns
    cdef const double[::1] values

    def __init__(self, rows):
        self.starts, self.columns, self.values = rows.starts, rows.columns, rows.values
        self.table, (self.n, self.dims) = rows.values, rows.shape

    cdef const double* read(self, Py_ssize_t row, double* scratch) noexcept nogil:
        cdef Py_ssize_t at
        memset(scratch, 0, self.dims * sizeof(double))
        for at in range(self.starts[row], self.starts[row + 1]):
            scratch[self.columns[at]] = self.values[at]
        return scratch


cdef class BitVectors(Vectors):
    cdef const unsigned char[:, ::1] packed

    def __init__(self, rows):
        self.packed = self.table = rows.packed
        self.n, self.dims = rows.shape

    cdef const double* read(self, Py_ssize_t row, double* scratch) noexcept nogil:
        cdef const unsigned char* packed = &self.packed[row, 0]
        cdef Py_ssize_t at
        cdef int bit
        for at in range(self.dims // 8):
            for bit in range(8):
                scratch[8 * at + bit] = packed[at] >> (7 - bit) & 1
        for at in range(self.dims // 8 * 8, self.dims):
            scratch[at] = packed[at // 8] >> (7 - at % 8) & 1
        return scratch
