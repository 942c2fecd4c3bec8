# The message updates of Frey and Dueck (2007) along one row, off the diagonal:
#
#   a(i,k) = min(0, support(k) - max(0, r(i,k)))    support(k) = r(k,k) + sum of max(0, r(.,k))
#   r(i,k) = s(i,k) - max over k' != k of a(i,k') + s(i,k')
#
# Rows are padded to whole vectors with s = -inf. Where two entries tie for the maximum, the second
# best equals the best, so no tie needs breaking.

from libc.math cimport INFINITY

from covey._utils.simd cimport (
    LANES, count_lanes, mask, v_equal, v_lanes, v_least, v_less, v_load, v_max, v_min, v_select,
    v_splat, v_store, vec,
)


cdef struct Row:
    double* s
    double* r
    double* a
    Py_ssize_t n_vecs


cdef struct TopTwo:
    double first
    double second


cdef inline void rank_in(TopTwo* top, double value) noexcept nogil:
    top.second = max(top.second, min(top.first, value))
    top.first = max(top.first, value)


cdef inline void rank_lanes(TopTwo* top, vec first, vec second) noexcept nogil:
    """Take in each lane's two greatest."""
    cdef double best = -v_least(-first)
    cdef mask leads = v_equal(first, v_splat(best))
    cdef double runner_up = -v_least(-v_select(leads, second, first))
    rank_in(top, best)
    top.second = max(top.second, best if count_lanes(v_lanes(leads)) > 1 else runner_up)


cdef inline double damped(double old, double new, double damping) noexcept nogil:
    return (damping * old if damping else 0) + (1 - damping) * new


cdef inline vec v_damped(vec old, vec new, double damping) noexcept nogil:
    cdef mask undamped = v_equal(v_splat(damping), v_splat(0))  # 0 * inf must be 0
    return v_select(undamped, new, old * damping + new * (1 - damping))


cdef inline TopTwo update_availabilities(
    Row row, const double* support, double damping
) noexcept nogil:
    """Returns the two greatest a + s."""
    cdef vec a, total, zero = v_splat(0), first = v_splat(-INFINITY), second = first
    cdef TopTwo top = TopTwo(-INFINITY, -INFINITY)
    cdef Py_ssize_t v, at
    for v in range(row.n_vecs):
        at = v * LANES
        a = v_min(v_load(support + at) - v_max(v_load(row.r + at), zero), zero)
        a = v_damped(v_load(row.a + at), a, damping)
        a = v_select(v_less(a, v_splat(-1e-300)), a, zero)  # decay must not end in slow subnormals
        v_store(row.a + at, a)
        total = a + v_load(row.s + at)
        second = v_max(second, v_min(first, total))
        first = v_max(first, total)
    rank_lanes(&top, first, second)
    return top


cdef inline vec update_responsibilities(
    Row row, Py_ssize_t at, TopTwo top, double damping
) noexcept nogil:
    """Updates and returns one vector of the row."""
    cdef vec s = v_load(row.s + at), first = v_splat(top.first)
    cdef vec runner_up = v_select(
        v_equal(v_load(row.a + at) + s, first), v_splat(top.second), first
    )
    cdef vec r = v_damped(v_load(row.r + at), s - runner_up, damping)
    v_store(row.r + at, r)
    return r
