# The products of 16-bit codes, a patch at a time, and the squares that they give (codes.pyx).

from libc.stdint cimport int16_t, int32_t

from covey._core.simd cimport chunks_of, prefetch_bytes
from covey._neighbors.screen.codes cimport Codes, Rounded
from covey._neighbors.screen.tile cimport WIDTH_STEP
from covey._pairs.pairs cimport BLOCK_ROWS

cdef enum:
    SIDE = 4  # of a tile
    PANEL = 16  # columns, which stay in the first cache
    WIDTH = 512  # of a patch
    PAIRS_A_DOUBT = 16  # so many pairs of a float64 tile take as long as one that is measured alone


cdef inline void multiply(
    const int16_t** rows, const int16_t** columns, Py_ssize_t length, int32_t* products
) noexcept nogil:
    cdef int32_t sums[SIDE * SIDE]
    cdef Py_ssize_t k, r, c
    for r in range(SIDE * SIDE):
        sums[r] = 0
    for k in range(length & -WIDTH_STEP):
        for r in range(SIDE):
            for c in range(SIDE):
                sums[r * SIDE + c] += rows[r][k] * columns[c][k]
    for r in range(SIDE):
        for c in range(SIDE):
            products[r * WIDTH + c] = sums[r * SIDE + c]


cdef inline void multiply_patch(
    const int16_t** rows, Py_ssize_t count, Codes columns, Py_ssize_t start, Py_ssize_t stop,
    int32_t* products,
) noexcept nogil:
    """Spare rows and columns repeat the last."""
    cdef const int16_t* own[BLOCK_ROWS]
    cdef const int16_t* others[PANEL]
    cdef Py_ssize_t r, c, panel, first, length = columns.length
    cdef Py_ssize_t n_tiles = chunks_of(count, SIDE), ahead = chunks_of(PANEL, n_tiles)
    for r in range(n_tiles * SIDE):
        own[r] = rows[min(r, count - 1)]
    for panel in range(chunks_of(stop - start, PANEL)):
        first = start + panel * PANEL
        for c in range(PANEL):
            others[c] = &columns.fine[min(first + c, stop - 1), 0]
        for r in range(n_tiles):
            prefetch_bytes(others[0] + (PANEL + r * ahead) * length, 2 * ahead * length)
            for c in range(PANEL // SIDE):
                multiply(
                    own + r * SIDE, others + c * SIDE, length,
                    products + r * SIDE * WIDTH + panel * PANEL + c * SIDE,
                )


cdef inline void coded_squares(
    Rounded own, const int32_t* products, const double* scales, const double* squares,
    Py_ssize_t count, bint is_folded, double* out,
) noexcept nogil:
    cdef Py_ssize_t c
    cdef int32_t product
    for c in range(count):
        product = -products[c] if is_folded and products[c] < 0 else products[c]
        out[c] = max((own.square + squares[c]) - 2 * (own.scale * scales[c]) * product, 0)
