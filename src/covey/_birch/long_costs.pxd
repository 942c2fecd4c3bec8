# The costs from an item to slots with long means: bounds from 16 bits, and exact values.

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from covey._birch.quantized cimport (
    TOGETHER, Range, QuantizedMean, multiply, square_range, summed_gaps,
)
from covey._birch.slots cimport (
    D1, SQUARES, WEIGHT, Slots, Summary, cost_from, field, mean_of, quantized_of,
)
from covey._utils.simd cimport chunks_of, v_first, v_splat


cdef inline double slot_cost(
    int kind, Slots slots, Py_ssize_t lane, Summary item, double total
) noexcept nogil:
    cdef double weight = field(slots, lane, WEIGHT)[0], squares = field(slots, lane, SQUARES)[0]
    return v_first(cost_from(kind, v_splat(total), v_splat(weight), v_splat(squares), item))


cdef inline double long_cost(int kind, Slots slots, Py_ssize_t lane, Summary item) noexcept nogil:
    cdef double total = summed_gaps(mean_of(slots, lane), item.mean, slots.dims, kind != D1)
    return slot_cost(kind, slots, lane, item, total)


cdef inline void bound_costs(
    int kind, Slots slots, Py_ssize_t count, Summary item, Range* bounds
) noexcept nogil:
    """Those of D1 are left open."""
    cdef QuantizedMean quantized_means[TOGETHER]
    cdef int32_t products[TOGETHER]
    cdef Py_ssize_t part, at, lane
    cdef Range square = Range(0, INFINITY)
    for part in range(chunks_of(count, TOGETHER)):
        for at in range(TOGETHER):
            quantized_means[at] = quantized_of(slots, min(part * TOGETHER + at, count - 1))
        multiply(item.quantized, quantized_means, slots.dims, products)
        for at in range(min(TOGETHER, count - part * TOGETHER)):
            lane = part * TOGETHER + at
            if kind != D1:
                square = square_range(item.quantized, quantized_means[at], products[at], slots.dims)
            bounds[lane].low = slot_cost(kind, slots, lane, item, square.low)
            bounds[lane].high = slot_cost(kind, slots, lane, item, square.high)


cdef inline void measure_closest(
    int kind, Slots slots, Py_ssize_t count, Summary item, double room, Py_ssize_t skipped,
    double* costs,
) noexcept nogil:
    """Write the costs of the slots that may be closest, to 12 digits, and inf for the others. One
    with no other candidate is not measured, and gets 0.

    Slots heavier than `room` do not count, nor does one lane. `costs` needs three numbers a slot.
    """
    cdef Range* bounds = <Range*>(costs + count)
    cdef double ceiling = DBL_MAX
    cdef Py_ssize_t lane, n_candidates = 0
    bound_costs(kind, slots, count, item, bounds)
    for lane in range(count):
        if lane == skipped or field(slots, lane, WEIGHT)[0] > room:
            bounds[lane] = Range(INFINITY, INFINITY)
        ceiling = min(ceiling, bounds[lane].high * (1 + 1e-11))
    for lane in range(count):
        costs[lane] = 0 if bounds[lane].low <= ceiling else INFINITY
        n_candidates += bounds[lane].low <= ceiling
    if n_candidates > 1:
        for lane in range(count):
            if not costs[lane]:
                costs[lane] = long_cost(kind, slots, lane, item)
