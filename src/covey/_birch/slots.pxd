# A node's slots, feature-major: a row of `width` lanes for each coordinate of the means, then one
# each for the weights, the summed squared deviations and the links. A link is a child's number, or
# in a leaf the entry's number, which counts up with each new entry. A vacant lane is at infinity.

from libc.math cimport INFINITY

from covey._core.simd cimport (
    LANES, mask, v_abs, v_fma, v_lane, v_load, v_select, v_splat, v_store, vec,
)


cdef enum:  # rows after the means
    WEIGHT
    SQUARES
    LINK
    EXTRA_ROWS

cdef enum:
    MOST_VECS = 4

cdef enum:  # settings.DISTANCES
    D0
    D1
    D2
    D3
    D4


cdef struct Slots:
    double* cells
    Py_ssize_t width
    Py_ssize_t dims


cdef struct Summary:
    const double* mean
    Py_ssize_t stride
    double weight
    double squares


cdef inline double* row_of(Slots slots, int extra) noexcept nogil:
    return slots.cells + (slots.dims + extra) * slots.width


cdef inline Summary summary_of(Slots slots, Py_ssize_t lane) noexcept nogil:
    return Summary(
        slots.cells + lane, slots.width, row_of(slots, WEIGHT)[lane], row_of(slots, SQUARES)[lane]
    )


cdef inline void put(Slots slots, Py_ssize_t lane, Summary item, double link) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(slots.dims):
        slots.cells[k * slots.width + lane] = item.mean[k * item.stride]
    row_of(slots, WEIGHT)[lane], row_of(slots, SQUARES)[lane] = item.weight, item.squares
    row_of(slots, LINK)[lane] = link


cdef inline void copy_slot(Slots to, Py_ssize_t lane, Slots source, Py_ssize_t at) noexcept nogil:
    put(to, lane, summary_of(source, at), row_of(source, LINK)[at])


cdef inline void vacate(Slots slots, Py_ssize_t first) noexcept nogil:
    """Every lane from `first` on."""
    cdef Py_ssize_t k, lane
    for k in range(slots.dims + EXTRA_ROWS):
        for lane in range(first, slots.width):
            slots.cells[k * slots.width + lane] = 1 if k else INFINITY


cdef inline double shift_mean(
    Slots slots, Py_ssize_t lane, Summary item, double share
) noexcept nogil:
    """Move a mean by this share of the way to the item's, and return their squared distance.

    Whole vectors are stored, as the next item's loads would stall on a narrower store.
    """
    cdef double* cells = slots.cells + (lane & -LANES)
    cdef double squares[LANES]
    cdef mask is_own = v_lane(lane & (LANES - 1))
    cdef vec mean, gap, even = v_splat(0), odd = even
    cdef Py_ssize_t k
    for k in range(slots.dims):
        mean = v_load(cells + k * slots.width)
        gap = v_splat(item.mean[k * item.stride]) - mean
        v_store(cells + k * slots.width, v_select(is_own, v_fma(gap, v_splat(share), mean), mean))
        even, odd = odd, v_fma(gap, gap, even)
    v_store(squares, even + odd)
    return squares[lane & (LANES - 1)]


cdef inline void add_to(Slots slots, Py_ssize_t lane, Summary item) noexcept nogil:
    cdef double weight = row_of(slots, WEIGHT)[lane], share = item.weight / (weight + item.weight)
    cdef double square = shift_mean(slots, lane, item, share)
    row_of(slots, WEIGHT)[lane] = weight + item.weight
    row_of(slots, SQUARES)[lane] += item.squares + square * (weight * share)


cdef inline vec with_gap(
    int kind, vec total, Slots slots, Py_ssize_t lane, Summary item, Py_ssize_t k
) noexcept nogil:
    cdef vec gap = v_load(slots.cells + k * slots.width + lane) - item.mean[k * item.stride]
    return total + v_abs(gap) if kind == D1 else v_fma(gap, gap, total)


cdef inline void costs_to(
    int kind, Slots slots, Py_ssize_t lane, int n_vecs, Summary item, vec* costs
) noexcept nogil:
    """D1, or the square of any other distance, to a constant number of vectors of slots."""
    cdef vec totals[MOST_VECS]
    cdef vec others[MOST_VECS]  # two sums, as each addition waits for the one before
    cdef vec weight, squares
    cdef Py_ssize_t k, v
    for v in range(n_vecs):
        totals[v] = others[v] = v_splat(0)
    for k in range(slots.dims >> 1):
        for v in range(n_vecs):
            totals[v] = with_gap(kind, totals[v], slots, lane + v * LANES, item, 2 * k)
            others[v] = with_gap(kind, others[v], slots, lane + v * LANES, item, 2 * k + 1)
    for v in range(n_vecs):
        if slots.dims & 1:
            totals[v] = with_gap(kind, totals[v], slots, lane + v * LANES, item, slots.dims - 1)
        totals[v] = totals[v] + others[v]
        costs[v] = totals[v]
        if kind == D0 or kind == D1:
            continue
        weight = v_load(row_of(slots, WEIGHT) + lane + v * LANES)
        squares = v_load(row_of(slots, SQUARES) + lane + v * LANES)
        if kind == D2:
            costs[v] = totals[v] + squares / weight + item.squares / item.weight
            continue
        costs[v] = totals[v] * (weight * item.weight / (weight + item.weight))
        if kind == D3:
            costs[v] = (costs[v] + squares + item.squares) * 2.0 / (weight + (item.weight - 1))
