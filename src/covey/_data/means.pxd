# The arithmetic of a union's centre, for every table that holds centres.

from covey._utils.simd cimport LANES, v_load, v_splat, v_store, vec

cdef enum:
    STREAMS = 16


cdef inline double square_between(const double* a, const double* b, Py_ssize_t dims) noexcept nogil:
    """Summed in a fixed order and with no fused step, so alike on every instruction set."""
    cdef vec sums[STREAMS]
    cdef double streams[STREAMS]
    cdef vec gap
    cdef Py_ssize_t k, v, step, whole = dims - dims % STREAMS
    cdef double square = 0
    if whole:
        for v in range(STREAMS // LANES):
            sums[v] = v_splat(0)
        for step in range(dims // STREAMS):
            for v in range(STREAMS // LANES):
                k = step * STREAMS + v * LANES
                gap = v_load(a + k) - v_load(b + k)
                sums[v] = sums[v] + gap * gap
        for v in range(STREAMS // LANES):
            v_store(streams + v * LANES, sums[v])
        for k in range(STREAMS - 1, 0, -1):
            streams[k // 2] += streams[k]
        square = streams[0]
    for k in range(whole, dims):
        square += (a[k] - b[k]) * (a[k] - b[k])
    return square


cdef inline void move_mean(
    double* mean, const double* heavy, const double* light, double share, Py_ssize_t dims
) noexcept nogil:
    """From the heavier part's, which moves least and so rounds least. `mean` may be either."""
    cdef Py_ssize_t k
    for k in range(dims):
        mean[k] = heavy[k] + (light[k] - heavy[k]) * share


cdef inline double joined_spread(
    double share, double square, double of_heavier, double of_lighter
) noexcept nogil:
    return (1 - share) * (of_heavier + share * square) + share * of_lighter
