# Long means are compared quantized to 16 bits. Float64 decides what those leave in doubt.
#
# A quantized mean is the mean, less an origin, at length 32,767 and rounded. That moves it by at
# most e = sqrt(dims) / 65,534 of its length. So two quantized means, whose product is exact, give
# x.y to within (2 e + e^2) |x| |y|. Float64's rounding comes to under dims 2^-50 (|x|^2 + |y|^2),
# and 1e-260 covers the means that are too short to be scaled.

from libc.math cimport fabs, sqrt
from libc.stdint cimport int16_t, int32_t

from covey._utils.simd cimport LANES, chunks_of, v_abs, v_fma, v_load, v_splat, v_sum, vec

cdef enum:
    QUANTIZED_LENGTH = 32767
    TOGETHER = 4  # sums that run side by side


cdef struct QuantizedMean:
    double* size  # the mean's distance from the origin
    int16_t* ints


cdef struct Range:
    double low
    double high


cdef inline Py_ssize_t padded_length(Py_ssize_t dims) noexcept nogil:
    return chunks_of(dims, 32) * 32


cdef inline double summed_gaps(
    const double* a, const double* b, Py_ssize_t dims, bint squared
) noexcept nogil:
    cdef vec sums[TOGETHER]
    cdef vec gap
    cdef Py_ssize_t step, v, k
    cdef double last, total
    for v in range(TOGETHER):
        sums[v] = v_splat(0)
    for step in range(dims // (TOGETHER * LANES)):
        for v in range(TOGETHER):
            k = (step * TOGETHER + v) * LANES
            gap = v_load(a + k) - v_load(b + k)
            sums[v] = v_fma(gap, gap, sums[v]) if squared else sums[v] + v_abs(gap)
    total = v_sum((sums[0] + sums[1]) + (sums[2] + sums[3]))
    for k in range(dims - dims % (TOGETHER * LANES), dims):
        last = a[k] - b[k]
        total += last * last if squared else fabs(last)
    return total


cdef inline void quantize(
    const double* mean, const double* origin, Py_ssize_t dims, QuantizedMean quantized
) noexcept nogil:
    cdef double size = sqrt(summed_gaps(mean, origin, dims, True)), big = 1.5 * 2.0 ** 52
    cdef double gain = QUANTIZED_LENGTH / size if size > 1e-140 else 0
    cdef Py_ssize_t k
    quantized.size[0] = size
    for k in range(dims):
        quantized.ints[k] = <int16_t><int32_t>(((mean[k] - origin[k]) * gain + big) - big)
    for k in range(dims, padded_length(dims)):
        quantized.ints[k] = 0


cdef inline void multiply(
    QuantizedMean own, const QuantizedMean* others, Py_ssize_t dims, int32_t* products
) noexcept nogil:
    cdef int32_t sums[TOGETHER]
    cdef Py_ssize_t k, at
    for at in range(TOGETHER):
        sums[at] = 0
    for k in range(padded_length(dims) & -32):  # which it is, but now the compiler knows
        for at in range(TOGETHER):
            sums[at] += own.ints[k] * others[at].ints[k]
    for at in range(TOGETHER):
        products[at] = sums[at]


cdef inline Range square_range(
    QuantizedMean a, QuantizedMean b, int32_t product, Py_ssize_t dims
) noexcept nogil:
    cdef double sizes = a.size[0] * b.size[0], e = sqrt(dims) * (0.5 / QUANTIZED_LENGTH)
    cdef double squares = a.size[0] * a.size[0] + b.size[0] * b.size[0]
    cdef double square = squares - sizes * (product * (2.0 / QUANTIZED_LENGTH / QUANTIZED_LENGTH))
    cdef double error = 2 * e * (2 + e) * sizes + dims * 2.0 ** -50 * squares + 1e-260
    return Range(max(square - error, 0), square + error)
