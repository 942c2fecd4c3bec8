from libc.math cimport INFINITY, M_PI, M_SQRT2, sin, sqrt
from libc.stdint cimport int16_t, int32_t, int8_t, uint8_t

from covey._distance.metrics.terms cimport ANGLE, Formula
from covey._neighbors.quantized.tile cimport WIDTH_STEP, Tile
from covey._utils.thread_pool cimport Job, ThreadPool
from covey._utils.vectors cimport Vectors

cdef enum:
    BASE
    SCALE
    LEAD
    TAIL
    LIGHTNESS
    N_TERMS


cdef struct Fine:  # what goes with a point's 16-bit row
    double scale
    double square
    double error
    double lightness
    double spread


cdef struct Coarse:  # what goes with its bytes, in float64 and in the points' own unit
    double scale
    double lead
    double square
    double error


cdef const Tile* tile_named(name) except NULL


cdef class QuantizedRows(Job):
    cdef readonly Vectors vectors
    cdef ThreadPool pool
    cdef readonly object quantizer
    cdef const Tile* tile
    cdef const double[::1] origin
    cdef const int16_t[:, ::1] axes
    cdef double unit, stretch
    cdef Py_ssize_t lead
    cdef bint is_projected, is_folded, is_uneven
    cdef Py_ssize_t length, width, group  # of a 16-bit row, of a coarse one, and of its pieces
    # By point.
    cdef int16_t[:, ::1] fine  # if two-sided, only the scratch of each worker
    cdef object about_array  # as records
    cdef Fine* about
    cdef object coarse_array
    cdef Coarse* coarse  # only if two-sided
    cdef Py_ssize_t[::1] place_of
    # By place: the live points in a random order, with gaps where some have been removed.
    cdef readonly Py_ssize_t n_live
    cdef Py_ssize_t n_places
    cdef Py_ssize_t split  # where the points that are `beyond` begin, or 0
    cdef Py_ssize_t[::1] points
    cdef uint8_t[::1] panels
    cdef float[:, ::1] terms  # a row for each of a tile's terms but the search radius
    # While a job runs.
    cdef const Py_ssize_t* wanted
    cdef Py_ssize_t n_wanted
    cdef double[:, ::1] scratch

    cdef int encode(self, const Py_ssize_t* points, Py_ssize_t count) except -1 nogil
    cdef void _encode_fine(self, Py_ssize_t point, int16_t* ints, double* values) noexcept nogil
    cdef void _encode_coarse(
        self, Py_ssize_t point, const int16_t* ints, double* values
    ) noexcept nogil
    cdef Coarse as_row(self, const double* point, double* values, int8_t* row) noexcept nogil
    cdef void remove(self, Py_ssize_t point) noexcept nogil
    cdef void _clear(self, Py_ssize_t place) noexcept nogil
    cdef void close_gaps(self) noexcept nogil
    cdef uint8_t* _bytes_at(self, Py_ssize_t place) noexcept nogil
    cdef void unpack(self, Py_ssize_t place, int8_t* row) noexcept nogil
    cdef float radius_of(self, double cost) noexcept nogil


cdef inline void two_sided_terms(
    Coarse own, double unit, float* terms, Py_ssize_t stride
) noexcept nogil:
    """A point's terms for a tile. Its lightness is 0, which also serves as a search radius."""
    cdef double square = own.square * unit * unit, error = own.error * unit, gain = M_SQRT2 * unit
    cdef double size = square + error * error
    cdef bint fits = size < 2.0 ** 100
    cdef double base = (square - error * error) - 2.0 ** -19 * size - 2.0 ** -90
    terms[BASE * stride], terms[LIGHTNESS * stride] = base if fits else -INFINITY, 0
    terms[SCALE * stride] = gain * own.scale if fits else 0
    terms[LEAD * stride] = gain * own.lead if fits else 0
    terms[TAIL * stride] = gain * own.error if fits else 0


cdef inline int32_t product_of(
    const int16_t* a, const int16_t* b, Py_ssize_t length
) noexcept nogil:
    cdef int32_t total = 0
    cdef Py_ssize_t k
    for k in range(length & -WIDTH_STEP):  # which it is, but now the compiler knows
        total += a[k] * b[k]
    return total


cdef inline double cost_of(double square, const Fine* a, const Fine* b) noexcept nogil:
    return (square + (a.spread + b.spread)) / (a.lightness + b.lightness)


cdef inline double cost_above(const Formula* formula, double value) noexcept nogil:
    """A little more than the cost of any pair with this value or less."""
    if value >= formula.limit or (formula.term == ANGLE and value >= M_PI):
        return INFINITY
    value = value / formula.factor * (1 + 1e-9)
    if formula.term == ANGLE:
        value = 2 * sin(value / 2) * (1 + 1e-9)
    if formula.root or formula.term == ANGLE:
        value *= value
    return value + 1e-300


cdef inline double quantized_distance(
    QuantizedRows own, Py_ssize_t i, QuantizedRows other, Py_ssize_t j
) noexcept nogil:
    cdef const Fine* a = own.about + i
    cdef const Fine* b = other.about + j
    cdef int32_t product = product_of(&own.fine[i, 0], &other.fine[j, 0], own.length)
    if own.is_folded and product < 0:
        product = -product
    return sqrt(max((a.square + b.square) - 2 * (a.scale * b.scale) * product, 0))


cdef inline double least_cost(
    QuantizedRows own, Py_ssize_t i, QuantizedRows other, Py_ssize_t j
) noexcept nogil:
    """The fine bound."""
    cdef const Fine* a = own.about + i
    cdef const Fine* b = other.about + j
    cdef double gap = max(quantized_distance(own, i, other, j) - (a.error + b.error), 0)
    return cost_of(gap * gap, a, b)
