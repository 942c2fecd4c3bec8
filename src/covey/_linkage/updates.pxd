# The updates of Lance and Williams (1967): the cost from cluster k to the union of a and b.
# A cost is a distance, or its square for centroid, median and Ward.

from libc.math cimport INFINITY, NAN

cdef enum:  # methods.Update
    SINGLE
    COMPLETE
    AVERAGE
    WEIGHTED
    CENTROID
    MEDIAN
    WARD
    FLEXIBLE
    CUSTOM


cdef struct Step:
    Py_ssize_t a
    Py_ssize_t b
    double size_a
    double size_b
    double cost  # between a and b; finite


cdef inline double updated(
    int update, const Step* step, double beta, double to_a, double to_b, double size_k
) noexcept nogil:
    cdef double size = step.size_a + step.size_b
    if update == SINGLE:
        return min(to_a, to_b)
    if update == COMPLETE:
        return max(to_a, to_b)
    if update == AVERAGE:
        return (step.size_a * to_a + step.size_b * to_b) / size
    if update == WEIGHTED:
        return 0.5 * to_a + 0.5 * to_b
    if update == CENTROID:
        return (
            step.size_a * to_a + step.size_b * to_b - step.size_a * step.size_b / size * step.cost
        ) / size
    if update == MEDIAN:
        return 0.5 * (to_a + to_b) - 0.25 * step.cost
    if update == WARD:
        return (
            (step.size_a + size_k) * to_a + (step.size_b + size_k) * to_b - size_k * step.cost
        ) / (size + size_k)
    if update == FLEXIBLE:
        return 0.5 * (1 - beta) * (to_a + to_b) + beta * step.cost
    return NAN  # a custom update has no formula here


cdef inline double blended(
    int update, double to_a, double size_a, double to_b, double size_b
) noexcept nogil:
    """The first four updates, such that a mean lies between its parts and never overflows."""
    cdef double low = min(to_a, to_b), high = max(to_a, to_b)
    if update == SINGLE:
        return low
    if update == COMPLETE or high == INFINITY:
        return high
    if update == WEIGHTED:
        return low + (high - low) * 0.5
    return low + (high - low) * ((size_a if to_a > to_b else size_b) / (size_a + size_b))


cdef inline void update_row_by(
    int update, Step step, double beta, double* to_a, const double* to_b, const double* sizes,
    Py_ssize_t count,
) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(count):
        to_a[at] = updated(update, &step, beta, to_a[at], to_b[at], sizes[at])


cdef inline int update_row(
    int update, Step step, double beta, double* to_a, const double* to_b, const double* sizes,
    Py_ssize_t count,
) except -1 nogil:
    """Overwrite the costs to a with those to the union. A constant update makes a vector loop."""
    if update == SINGLE:
        update_row_by(SINGLE, step, beta, to_a, to_b, sizes, count)
    elif update == COMPLETE:
        update_row_by(COMPLETE, step, beta, to_a, to_b, sizes, count)
    elif update == AVERAGE:
        update_row_by(AVERAGE, step, beta, to_a, to_b, sizes, count)
    elif update == WEIGHTED:
        update_row_by(WEIGHTED, step, beta, to_a, to_b, sizes, count)
    elif update == CENTROID:
        update_row_by(CENTROID, step, beta, to_a, to_b, sizes, count)
    elif update == MEDIAN:
        update_row_by(MEDIAN, step, beta, to_a, to_b, sizes, count)
    elif update == WARD:
        update_row_by(WARD, step, beta, to_a, to_b, sizes, count)
    elif update == FLEXIBLE:
        update_row_by(FLEXIBLE, step, beta, to_a, to_b, sizes, count)
    else:
        with gil:
            raise NotImplementedError(f"no formula for update {update}")
    return 0


cdef inline bint has_spread(int update) noexcept nogil:
    """On centres: whether the cost is a mean of squared distances."""
    return update == AVERAGE or update == WEIGHTED


cdef inline double lighter_share(int update, const Step* step) noexcept nogil:
    """How far the union's centre lies from its heavier part's, towards the other."""
    if update == MEDIAN or update == WEIGHTED:
        return 0.5
    return min(step.size_a, step.size_b) / (step.size_a + step.size_b)


cdef inline double lightness_after(int update, const Step* step) noexcept nogil:
    return 0.5 / (step.size_a + step.size_b) if update == WARD else 0.5
