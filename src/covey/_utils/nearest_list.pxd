# The k nearest seen so far, as a max-heap in two parallel arrays. Of equal distances the lower
# index is nearer, so the outcome does not depend on the order of the offers. A list starts as k
# times (inf, -1), which no infinite distance displaces.
#
# Where vectors are wide, a short list is kept in falling order, which is a heap too: rewriting all
# of it without a branch is quicker than sifting.

from covey._utils.simd cimport (
    LANES, chunks_of, count_lanes, v_lane_numbers, v_lanes, v_less, v_load, v_select, v_splat,
    v_store, vec,
)


cdef inline bint is_kept_sorted(Py_ssize_t k) noexcept nogil:
    return 4 <= LANES < k <= 32 * LANES and sizeof(Py_ssize_t) == sizeof(double)


cdef inline bint is_nearer(double a, Py_ssize_t i, double b, Py_ssize_t j) noexcept nogil:
    return (a < b) | ((a == b) & (i < j))


cdef inline vec shifted(const double* cells, Py_ssize_t at, vec gap) noexcept nogil:
    return v_select(
        v_less(v_lane_numbers() + <double>at, gap), v_load(cells + at + 1), v_load(cells + at)
    )


cdef inline void shift_in(
    double* distances, Py_ssize_t* indices, Py_ssize_t k, double distance, Py_ssize_t index
) noexcept nogil:
    """The last vector overlaps the one before it. Indices are moved as the bits of doubles."""
    cdef Py_ssize_t v, last = k - 1 - LANES, n_vecs = chunks_of(last, LANES)
    cdef double* bits = <double*>indices
    cdef vec new = v_splat(distance)
    cdef Py_ssize_t gap = count_lanes(
        v_lanes(v_less(new, v_load(distances + last + 1))) >> (n_vecs * LANES - last)
    )
    for v in range(n_vecs):
        gap += count_lanes(v_lanes(v_less(new, v_load(distances + v * LANES + 1))))
    while gap + 1 < k and distances[gap + 1] == distance and index < indices[gap + 1]:
        gap += 1
    cdef vec stop = v_splat(gap)
    cdef vec last_distances = shifted(distances, last, stop), last_bits = shifted(bits, last, stop)
    for v in range(n_vecs):
        v_store(distances + v * LANES, shifted(distances, v * LANES, stop))
        v_store(bits + v * LANES, shifted(bits, v * LANES, stop))
    v_store(distances + last, last_distances)
    v_store(bits + last, last_bits)
    distances[gap], indices[gap] = distance, index


cdef inline void sift_in(
    double* distances, Py_ssize_t* indices, Py_ssize_t k, double distance, Py_ssize_t index
) noexcept nogil:
    cdef Py_ssize_t at = 0, child = 1
    while child < k:
        if child + 1 < k:
            child += is_nearer(
                distances[child], indices[child], distances[child + 1], indices[child + 1]
            )
        if not is_nearer(distance, index, distances[child], indices[child]):
            break
        distances[at], indices[at] = distances[child], indices[child]
        at, child = child, 2 * child + 1
    distances[at], indices[at] = distance, index


cdef inline void replace_farthest(
    double* distances, Py_ssize_t* indices, Py_ssize_t k, double distance, Py_ssize_t index
) noexcept nogil:
    if is_kept_sorted(k):
        shift_in(distances, indices, k, distance, index)
    else:
        sift_in(distances, indices, k, distance, index)


cdef inline void offer(
    double* distances, Py_ssize_t* indices, Py_ssize_t k, double distance, Py_ssize_t index
) noexcept nogil:
    if is_nearer(distance, index, distances[0], indices[0]):
        replace_farthest(distances, indices, k, distance, index)


cdef inline void sort_nearest(double* distances, Py_ssize_t* indices, Py_ssize_t k) noexcept nogil:
    cdef double distance
    cdef Py_ssize_t at, index
    if is_kept_sorted(k):
        for at in range(k // 2):
            distances[at], distances[k - 1 - at] = distances[k - 1 - at], distances[at]
            indices[at], indices[k - 1 - at] = indices[k - 1 - at], indices[at]
        return
    while k > 1:
        k -= 1
        distance, index = distances[k], indices[k]
        distances[k], indices[k] = distances[0], indices[0]
        sift_in(distances, indices, k, distance, index)
