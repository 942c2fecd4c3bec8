"""Single passes over the rows of a table: magnitudes and duplicates.

Built for each instruction set.
"""

from numpy import dtype, empty, ndarray

from covey._utils.arrays import index_zeros

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from covey._utils.buffers cimport Cells, cells_of, packed_cells_of
from covey._utils.simd cimport (
    LANES, prefetch, v_abs, v_differ, v_least, v_load, v_max, v_min, v_select, v_splat, vec,
)

cdef enum:
    STREAMS = 4
    LOOKAHEAD = 16
    CELLS_PER_CHECK = 1 << 22  # between two looks for Ctrl-C

cdef object FLOAT64_TYPE = dtype(float)


def is_ready(table):
    """Whether it is a plain array that kernels can read as it is, which most input is."""
    if type(table) is not ndarray or table.dtype is not FLOAT64_TYPE or not table.ndim:
        return False
    cdef Cells cells = cells_of(table)
    return cells.is_packed and <size_t>cells.data % sizeof(double) == 0


def magnitudes(rows):
    """The least non-zero and the greatest absolute value, and whether any value is NaN."""
    if is_ready(rows):
        return magnitudes_of(rows)
    least, greatest, has_gaps = INFINITY, 0.0, False
    for block in as_vectors(rows).blocks(overwrites=True):
        PyErr_CheckSignals()
        low, high, is_gapped = magnitudes_of(block)
        least, greatest, has_gaps = min(least, low), max(greatest, high), has_gaps or is_gapped
    return least, greatest, has_gaps


cdef tuple magnitudes_of(array):
    cdef Cells cells = packed_cells_of(array)
    cdef const double* values = <double*>cells.data
    cdef Py_ssize_t at, stream, n = cells.size, step = STREAMS * LANES
    cdef vec least[STREAMS]
    cdef vec greatest[STREAMS]
    cdef vec size, gaps = v_splat(0)
    cdef double tail[STREAMS * LANES]
    cdef const double* block
    with nogil:
        for stream in range(STREAMS):
            least[stream], greatest[stream] = v_splat(INFINITY), v_splat(0)
        for at in range(step):
            tail[at] = values[n - 1 - at] if at < n else 0
        for at in range(n // step + 1):
            block = &values[at * step] if at < n // step else &tail[0]
            prefetch(block + 512)
            for stream in range(STREAMS):
                size = v_abs(v_load(block + stream * LANES))
                gaps = v_select(v_differ(size, size), v_splat(-1), gaps)
                greatest[stream] = v_max(size, greatest[stream])
                size = v_select(v_differ(size, v_splat(0)), size, v_splat(INFINITY))
                least[stream] = v_min(size, least[stream])
        for stream in range(1, STREAMS):
            least[0] = v_min(least[0], least[stream])
            greatest[0] = v_max(greatest[0], greatest[stream])
    return v_least(least[0]), -v_least(-greatest[0]), v_least(gaps) < 0


cdef inline uint64_t mixed_in(uint64_t mixed, uint64_t bits) noexcept nogil:
    mixed = (mixed ^ bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15ULL
    return mixed ^ (mixed >> 29)


cdef inline uint64_t bits_of(double value) noexcept nogil:
    cdef uint64_t bits
    value += 0.0  # -0 becomes +0
    memcpy(&bits, &value, 8)
    return bits


cdef inline uint64_t row_hash(const double* row, Py_ssize_t dims) noexcept nogil:
    """A long row goes in four streams, as each step waits for the one before."""
    cdef uint64_t streams[STREAMS]
    cdef uint64_t mixed = 0
    cdef Py_ssize_t k, stream, n_steps = dims // STREAMS if dims >= 32 else 0
    if n_steps:
        for stream in range(STREAMS):
            streams[stream] = 0
        for k in range(n_steps):
            for stream in range(STREAMS):
                streams[stream] = mixed_in(streams[stream], bits_of(row[k * STREAMS + stream]))
        for stream in range(STREAMS):
            mixed = mixed_in(mixed, streams[stream])
    for k in range(n_steps * STREAMS, dims):
        mixed = mixed_in(mixed, bits_of(row[k]))
    return mixed


cdef inline bint is_same_row(const double* a, const double* b, Py_ssize_t dims) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(dims):
        if a[k] != b[k]:
            return False
    return True


def first_copies(rows):
    """For each row, the first row equal to it. Linear time, by open addressing."""
    cdef Vectors vectors = as_vectors(rows)
    cdef Py_ssize_t n = vectors.n, dims = vectors.dims, i, slot, step = CELLS_PER_CHECK // dims + 1
    cdef Py_ssize_t part, n_parts = n // step + 1
    cdef double[:, ::1] scratch = empty((2, dims))
    cdef uint64_t wrap = (1 << int(2 * n).bit_length()) - 1, code
    result = index_zeros(n)
    cdef Py_ssize_t[::1] first = result
    # An entry is a row number plus one in the low bits, under the high bits of the row's hash.
    cdef Py_ssize_t[::1] table = index_zeros(wrap + 1)
    for part in range(n_parts):
        PyErr_CheckSignals()
        with nogil:
            for i in range(part * step, min((part + 1) * step, n)):
                first[i] = row_hash(vectors.read(i, &scratch[0, 0]), dims)
                table[4 * i & wrap] = 0  # or the first few probes would wait for all its pages
    for part in range(n_parts):
        PyErr_CheckSignals()
        with nogil:
            for i in range(part * step, min((part + 1) * step, n)):
                if i + LOOKAHEAD < n:
                    prefetch(&table[first[i + LOOKAHEAD] & wrap])
                code = first[i] & ~wrap
                slot = first[i] & wrap
                while table[slot] and not (
                    table[slot] & ~wrap == code
                    and is_same_row(
                        vectors.read(i, &scratch[0, 0]),
                        vectors.read((table[slot] & wrap) - 1, &scratch[1, 0]),
                        dims,
                    )
                ):
                    slot = (slot + 1) & wrap
                if not table[slot]:
                    table[slot] = code | (i + 1)
                first[i] = (table[slot] & wrap) - 1
    return result
