# The three ways to make one distance of many.

from libc.math cimport INFINITY

cdef enum:  # grouping.Reduction
    LEAST
    GREATEST
    MEAN


cdef inline double neutral(int reduction) noexcept nogil:
    return INFINITY if reduction == LEAST else 0


cdef inline double reduced(int reduction, double total, double value, double share) noexcept nogil:
    if reduction == LEAST:
        return min(total, value)
    if reduction == GREATEST:
        return max(total, value)
    return total + share * value
