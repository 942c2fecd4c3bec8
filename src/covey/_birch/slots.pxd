# A node's slots. Each has its mean, then its weight, its summed squared deviations and its link. A
# link is a child's number, or in a leaf the entry's number, which counts up with each new entry.
#
# Short means lie feature by feature, with a slot in each of `width` lanes, and a vacant lane is at
# infinity. Long means lie slot by slot, each with its quantized mean (quantized.pxd).

from libc.math cimport INFINITY
from libc.stdint cimport int16_t
from libc.string cimport memcpy

from covey._birch.quantized cimport QuantizedMean, quantize, padded_length, summed_gaps
from covey._utils.simd cimport (
    LANES, chunks_of, mask, v_abs, v_fma, v_lane, v_load, v_select, v_splat, v_store, vec,
)

cdef enum:  # after the mean
    WEIGHT
    SQUARES
    LINK
    EXTRA_ROWS

cdef enum:
    MAX_VECS = 4
    LONG_DIMS = 128  # from which that is quicker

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
    bint is_long
    const double* origin


cdef struct Summary:
    const double* mean
    Py_ssize_t stride
    double weight
    double squares
    QuantizedMean quantized  # if it is long


cdef inline Py_ssize_t quantized_place(Py_ssize_t dims) noexcept nogil:
    return chunks_of(dims + EXTRA_ROWS + 1, 8) * 8


cdef inline Py_ssize_t slot_cells(Py_ssize_t dims, bint is_long) noexcept nogil:
    return quantized_place(dims) + padded_length(dims) // 4 if is_long else dims + EXTRA_ROWS


cdef inline double* mean_of(Slots slots, Py_ssize_t lane) noexcept nogil:
    return slots.cells + lane * (slot_cells(slots.dims, True) if slots.is_long else 1)


cdef inline Py_ssize_t stride_of(Slots slots) noexcept nogil:
    return 1 if slots.is_long else slots.width


cdef inline double* field(Slots slots, Py_ssize_t lane, int extra) noexcept nogil:
    return mean_of(slots, lane) + (slots.dims + extra) * stride_of(slots)


cdef inline QuantizedMean quantized_of(Slots slots, Py_ssize_t lane) noexcept nogil:
    cdef double* ints = mean_of(slots, lane) + quantized_place(slots.dims)
    return QuantizedMean(ints - 1, <int16_t*>ints)


cdef inline void requantize(Slots slots, Py_ssize_t lane) noexcept nogil:
    if slots.is_long:
        quantize(mean_of(slots, lane), slots.origin, slots.dims, quantized_of(slots, lane))


cdef inline Summary summary_of(Slots slots, Py_ssize_t lane) noexcept nogil:
    return Summary(
        mean_of(slots, lane), stride_of(slots), field(slots, lane, WEIGHT)[0],
        field(slots, lane, SQUARES)[0], quantized_of(slots, lane),
    )


cdef inline Py_ssize_t link_of(Slots slots, Py_ssize_t lane) noexcept nogil:
    return <Py_ssize_t>field(slots, lane, LINK)[0]


cdef inline void put(Slots slots, Py_ssize_t lane, Summary item, Py_ssize_t link) noexcept nogil:
    cdef double* mean = mean_of(slots, lane)
    cdef Py_ssize_t k
    if slots.is_long:
        memcpy(mean, item.mean, slots.dims * sizeof(double))
    else:
        for k in range(slots.dims):
            mean[k * slots.width] = item.mean[k * item.stride]
    field(slots, lane, WEIGHT)[0], field(slots, lane, SQUARES)[0] = item.weight, item.squares
    field(slots, lane, LINK)[0] = link
    requantize(slots, lane)


cdef inline void copy_slot(Slots to, Py_ssize_t lane, Slots source, Py_ssize_t at) noexcept nogil:
    if to.is_long:
        memcpy(mean_of(to, lane), mean_of(source, at), slot_cells(to.dims, True) * sizeof(double))
    else:
        put(to, lane, summary_of(source, at), link_of(source, at))


cdef inline void vacate(Slots slots, Py_ssize_t first) noexcept nogil:
    """Every lane from `first` on."""
    cdef Py_ssize_t k, lane
    if slots.is_long:
        return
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


cdef inline double shift_long_mean(
    Slots slots, Py_ssize_t lane, Summary item, double share
) noexcept nogil:
    cdef double* mean = mean_of(slots, lane)
    cdef double square = summed_gaps(mean, item.mean, slots.dims, True)
    cdef Py_ssize_t k
    for k in range(slots.dims):
        mean[k] += (item.mean[k] - mean[k]) * share
    return square


cdef inline void add_to(Slots slots, Py_ssize_t lane, Summary item) noexcept nogil:
    """It leaves the quantized mean to be renewed."""
    cdef double weight = field(slots, lane, WEIGHT)[0], share = item.weight / (weight + item.weight)
    cdef double square
    if slots.is_long:
        square = shift_long_mean(slots, lane, item, share)
    else:
        square = shift_mean(slots, lane, item, share)
    field(slots, lane, WEIGHT)[0] = weight + item.weight
    field(slots, lane, SQUARES)[0] += item.squares + square * (weight * share)


cdef inline vec cost_from(
    int kind, vec total, vec weight, vec squares, Summary item
) noexcept nogil:
    """D1, or the square of any other distance, from the sum over the means. It rises with that."""
    if kind == D0 or kind == D1:
        return total
    if kind == D2:
        return total + squares / weight + item.squares / item.weight
    total = total * (weight * item.weight / (weight + item.weight))
    if kind == D3:
        return (total + squares + item.squares) * 2.0 / (weight + (item.weight - 1))
    return total


cdef inline vec with_gap(
    int kind, vec total, Slots slots, Py_ssize_t lane, Summary item, Py_ssize_t k
) noexcept nogil:
    cdef vec gap = v_load(slots.cells + k * slots.width + lane) - item.mean[k * item.stride]
    return total + v_abs(gap) if kind == D1 else v_fma(gap, gap, total)


cdef inline void costs_to(
    int kind, Slots slots, Py_ssize_t lane, int n_vecs, Summary item, vec* costs
) noexcept nogil:
    """To a constant number of vectors of short slots."""
    cdef vec totals[MAX_VECS]
    cdef vec others[MAX_VECS]  # two sums, as each addition waits for the one before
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
        costs[v] = cost_from(
            kind, totals[v] + others[v], v_load(field(slots, lane + v * LANES, WEIGHT)),
            v_load(field(slots, lane + v * LANES, SQUARES)), item,
        )
