# Elementary functions on vectors, from their series, to a few units in the last place. The even
# and the odd terms are summed apart, which halves the chain of operations that wait for each other.

from libc.float cimport DBL_MIN
from libc.math cimport M_LN2, M_LOG2E, M_PI_2, M_SQRT2

from covey._utils.simd cimport (
    mask, v_exponent, v_fma, v_less, v_mantissa, v_max, v_min, v_select, v_splat, v_sqrt, v_two_to,
    vec,
)


cdef inline vec odd_series(vec x, vec square) noexcept nogil:
    """x (1 + square/3 + square^2/5 + ...): atanh x for square = x^2, atan x for -x^2; |x| < 0.2."""
    cdef vec even = v_splat(1.0 / 21), odd = v_splat(1.0 / 19), fourth = square * square
    cdef int step
    for step in range(4):
        even = v_fma(even, fourth, v_splat(1.0 / (17 - 4 * step)))
        odd = v_fma(odd, fourth, v_splat(1.0 / (15 - 4 * step)))
    return v_fma(v_fma(even, square, odd), x * square, x)


cdef inline vec v_log2(vec x) noexcept nogil:
    """For a positive normal x."""
    cdef vec mantissa = v_mantissa(x), exponent = v_exponent(x), ratio
    cdef mask high = v_less(v_splat(M_SQRT2), mantissa)
    mantissa = v_select(high, mantissa * 0.5, mantissa)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    return v_fma(
        odd_series(ratio, ratio * ratio), v_splat(2 * M_LOG2E),
        v_select(high, exponent + 1.0, exponent),
    )


cdef inline vec v_exp2(vec x) noexcept nogil:
    cdef double rounder = 6755399441055744.0  # 1.5 * 2^52: adding it rounds to a whole number
    cdef double coefficient = 1.0 / 6227020800.0  # 1 / 13!
    cdef vec whole, rest, square, odd = v_splat(coefficient), even = v_splat(13 * coefficient)
    cdef int step
    x = v_min(v_max(x, v_splat(-1023)), v_splat(1024))
    whole = (x + rounder) - rounder
    rest = (x - whole) * M_LN2
    square = rest * rest
    for step in range(5):
        coefficient *= (13 - 2 * step) * (12 - 2 * step)
        odd = v_fma(odd, square, v_splat(coefficient))
        even = v_fma(even, square, v_splat((11 - 2 * step) * coefficient))
    return (v_fma(v_fma(odd, rest, even), square, rest) + 1.0) * v_two_to(whole)


cdef inline vec v_power(vec x, double p) noexcept nogil:
    """For x >= 0 and p > 0."""
    return v_select(v_less(x, v_splat(DBL_MIN)), v_splat(0), v_exp2(v_log2(x) * p))


cdef inline vec v_atan2(vec y, vec x) noexcept nogil:
    """For x, y >= 0, not both 0."""
    cdef vec tangent = v_min(x, y) / v_max(x, y), angle
    cdef int _halving
    for _halving in range(2):
        tangent = tangent / (v_sqrt(v_fma(tangent, tangent, v_splat(1))) + 1.0)
    angle = odd_series(tangent, -(tangent * tangent)) * 4.0
    return v_select(v_less(x, y), v_splat(M_PI_2) - angle, angle)
