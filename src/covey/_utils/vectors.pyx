"""Vectors: rows of float64 that are worked out when they are read, so that a table of a narrower
type is never copied whole. Built for each instruction set.

A row is the same to the last bit as that of the float64 table under the same steps.
"""

import numpy as np

from covey._utils.arrays import NARROW_TYPES

from libc.stdint cimport int32_t, int8_t, uint16_t, uint8_t
from libc.string cimport memcpy

from covey._utils.buffers cimport floats_of
from covey._utils.simd cimport prefetch_bytes

cdef enum:  # the places in NARROW_TYPES, and one more
    FLOAT32
    FLOAT16
    INT8
    UINT8
    FLOAT64

cdef enum:
    BLOCK_CELLS = 1 << 17  # which stay in cache


cdef class Vectors:
    """It has the few methods of an array that prepared rows need. A subclass defines `read`."""

    cdef const double* read(self, Py_ssize_t row, double* scratch) noexcept nogil:
        """The row, either where it lies or written to `scratch`. Any thread may call this."""
        return NULL

    cdef void foresee(self, Py_ssize_t row) noexcept nogil:
        """Start to fetch a row that will soon be read."""

    def __len__(self):
        return self.n

    @property
    def shape(self):
        return self.n, self.dims

    def take(self, rows, axis=0):
        return ChosenVectors(self, rows)

    def blocks(self, bint overwrites=False):
        """All the rows in order, as small arrays. One that `overwrites` the last takes no page."""
        step = min(BLOCK_CELLS // self.dims + 1, max(self.n, 1))
        out = np.empty((step, self.dims)) if overwrites else None
        for start in range(0, self.n, step):
            yield self.array(start, min(start + step, self.n), out)

    def array(self, Py_ssize_t start, Py_ssize_t stop, out=None):
        result = np.empty((stop - start, self.dims)) if out is None else out[:stop - start]
        cdef double* target = floats_of(result) if stop > start else NULL
        cdef const double* values
        cdef Py_ssize_t row
        with nogil:
            for row in range(start, stop):
                values = self.read(row, target)
                if values != target:
                    memcpy(target, values, self.dims * sizeof(double))
                target += self.dims
        return result


# An array in C order, of float64 or a narrow type, or vectors that are worked out from one.
Rows = np.ndarray | Vectors


cdef inline float from_half(int32_t half) noexcept nogil:
    """With no branch, so that a loop of these is vectorized."""
    cdef int32_t size = half & 0x7FFF, bits = (size << 13) + (112 << 23)
    cdef float value, small = <float>size * <float>(2.0 ** -24)
    bits += (112 << 23) if size >= 0x7C00 else 0
    memcpy(&value, &bits, 4)
    value = small if size < 0x400 else value
    return -value if half & 0x8000 else value


cdef class TableVectors(Vectors):
    cdef const char* cells
    cdef Py_ssize_t row_bytes
    cdef int kind

    def __init__(self, table):
        cdef const double[:, ::1] doubles
        cdef const unsigned char[:, ::1] cells
        if table.dtype in NARROW_TYPES:
            self.kind, cells = NARROW_TYPES.index(table.dtype), table.view(np.uint8)
            self.cells = <char*>&cells[0, 0] if table.size else NULL
        else:
            self.kind, doubles = FLOAT64, table
            self.cells = <char*>&doubles[0, 0] if table.size else NULL
        self.table, (self.n, self.dims) = table, table.shape
        self.row_bytes = self.dims * table.itemsize

    cdef const double* read(self, Py_ssize_t row, double* scratch) noexcept nogil:
        cdef Py_ssize_t k, dims = self.dims, first = row * dims
        cdef const char* cells = self.cells
        if self.kind == FLOAT64:
            return <double*>cells + first
        if self.kind == FLOAT32:
            for k in range(dims):
                scratch[k] = (<float*>cells)[first + k]
        elif self.kind == FLOAT16:
            for k in range(dims):
                scratch[k] = from_half((<uint16_t*>cells)[first + k])
        elif self.kind == INT8:
            for k in range(dims):
                scratch[k] = (<int8_t*>cells)[first + k]
        else:
            for k in range(dims):
                scratch[k] = (<uint8_t*>cells)[first + k]
        return scratch

    cdef void foresee(self, Py_ssize_t row) noexcept nogil:
        prefetch_bytes(self.cells + row * self.row_bytes, self.row_bytes)


cdef class DerivedVectors(Vectors):
    def __init__(self, rows):
        self.source = as_vectors(rows)
        self.n, self.dims, self.table = self.source.n, self.source.dims, self.source.table

    cdef void foresee(self, Py_ssize_t row) noexcept nogil:
        self.source.foresee(row)


cdef class ChosenVectors(DerivedVectors):
    cdef const Py_ssize_t[::1] rows

    def __init__(self, source, rows):
        DerivedVectors.__init__(self, source)
        self.rows = np.array(rows, np.intp)
        if len(rows) and not 0 <= np.min(rows) <= np.max(rows) < self.n:
            raise IndexError(f"a row is not among the {self.n} vectors")
        self.n = len(rows)

    cdef const double* read(self, Py_ssize_t row, double* scratch) noexcept nogil:
        return self.source.read(self.rows[row], scratch)

    cdef void foresee(self, Py_ssize_t row) noexcept nogil:
        self.source.foresee(self.rows[row])


cdef class ShiftedVectors(DerivedVectors):
    """(x - origin) / divisors, by column."""

    cdef const double[::1] origin, divisors

    def __init__(self, rows, origin, divisors):
        DerivedVectors.__init__(self, rows)
        self.origin, self.divisors = origin, divisors

    cdef const double* read(self, Py_ssize_t row, double* scratch) noexcept nogil:
        cdef const double* values = self.source.read(row, scratch)
        cdef const double* origin = &self.origin[0]
        cdef const double* divisors = &self.divisors[0]
        cdef Py_ssize_t k
        for k in range(self.dims):
            scratch[k] = (values[k] - origin[k]) / divisors[k]
        return scratch


cpdef Vectors as_vectors(rows):
    return rows if isinstance(rows, Vectors) else TableVectors(rows)


def widened(rows):
    """A float64 array, which is a copy unless the rows are one."""
    return rows.array(0, len(rows)) if isinstance(rows, Vectors) else np.asarray(rows, np.float64)


def sample_of(rows, Py_ssize_t count):
    """Evenly spaced, as float64."""
    count = min(count, len(rows))
    return widened(rows.take(np.arange(count, dtype=np.intp) * len(rows) // count, axis=0))


def float_blocks(rows):
    """All the rows in order: a float64 array whole, and others a little at a time."""
    is_wide = isinstance(rows, np.ndarray) and rows.dtype == np.float64
    return [rows] if is_wide else as_vectors(rows).blocks()


include "compact_vectors.pxi"
include "unit_rows.pxi"
include "table_rows.pxi"
include "moments.pxi"
