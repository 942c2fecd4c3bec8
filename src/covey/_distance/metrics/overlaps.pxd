# The terms of sparse rows that follow from two masses and an overlap, a sum over shared columns.
#
# |x - y|^2 is x.x + y.y - 2 x.y, and the sum of |x - y| is alike. Where that would cancel, the rows
# are subtracted instead, so a value is right to about 1e-14 of itself. Overlaps are summed by
# ascending column, so every way to a pair gives the same bits. No term rises with the overlap, but
# PRODUCT, which is the overlap.

from libc.math cimport fabs

from covey._distance.metrics.counts cimport is_counted, of_totals, ratio
from covey._distance.metrics.terms cimport (
    ABSOLUTE, ANGLE, BRAY_CURTIS, FOLDED, PRODUCT, SQUARED, TANIMOTO, Formula, read_formula,
    tanimoto,
)
from covey._utils.simd cimport (
    mask, v_abs, v_first, v_lanes, v_less, v_max, v_min, v_splat, v_sqrt, vec,
)
from covey._utils.vector_math cimport v_atan2

cdef enum:
    CANCELLING = 16  # the most that the masses may be, over the term that is left of them
    LOPSIDED = 16  # the ratio of two lengths at which the longer row is bisected


cdef struct Row:
    const Py_ssize_t* columns
    const double* values
    Py_ssize_t length
    double mass
    double level
    double spread  # the part of its mass that no entry holds; only a cluster's centre has any


cdef struct Walk:  # over the columns that either of two rows has
    Py_ssize_t i
    Py_ssize_t j
    Py_ssize_t column
    double x
    double y


cdef inline bint walk_on(Walk* walk, const Row* a, const Row* b) noexcept nogil:
    cdef bint in_a = walk.i < a.length, in_b = walk.j < b.length
    if in_a and in_b:
        in_a, in_b = a.columns[walk.i] <= b.columns[walk.j], b.columns[walk.j] <= a.columns[walk.i]
    elif not (in_a or in_b):
        return False
    walk.column = a.columns[walk.i] if in_a else b.columns[walk.j]
    walk.x, walk.y = a.values[walk.i] if in_a else 0, b.values[walk.j] if in_b else 0
    walk.i, walk.j = walk.i + in_a, walk.j + in_b
    return True


cdef struct Rule:
    Formula formula
    bint sums_products  # and not the lesser values
    double total_weight


cdef inline Rule read_rule(coordinates):
    cdef Formula formula = read_formula(coordinates.formula, 0, NULL)
    cdef int term = formula.term
    cdef bint sums_least = term in (ABSOLUTE, BRAY_CURTIS, TANIMOTO) or is_counted(term)
    return Rule(formula, not sums_least, coordinates.total_weight)


cdef inline double part_of_overlap(bint sums_products, double x, double y) noexcept nogil:
    return x * y if sums_products else max(min(x, y), min(-x, -y), 0.0)


cdef inline Py_ssize_t first_from(
    const Row* row, Py_ssize_t low, Py_ssize_t column
) noexcept nogil:
    cdef Py_ssize_t half, count = row.length - low
    while count > 1:
        half = count // 2
        low += half if row.columns[low + half - 1] < column else 0
        count -= half
    return low


cdef inline double overlap_of(bint sums_products, const Row* a, const Row* b) noexcept nogil:
    cdef Py_ssize_t i = 0, j = 0, own, other
    cdef double total = 0
    if a.length > b.length:
        a, b = b, a
    if LOPSIDED * a.length < b.length:
        for i in range(a.length):
            j = first_from(b, j, a.columns[i])
            if b.columns[j] == a.columns[i]:
                total += part_of_overlap(sums_products, a.values[i], b.values[j])
        return total
    while i < a.length and j < b.length:
        own, other = a.columns[i], b.columns[j]
        if own == other:
            total += part_of_overlap(sums_products, a.values[i], b.values[j])
        i, j = i + (own <= other), j + (other <= own)
    return total


cdef inline vec of_gaps(int term, vec apart, vec together) noexcept nogil:
    """From the sizes of x - y and of x + y."""
    apart, together = v_max(v_splat(0), apart), v_max(v_splat(0), together)
    if term == SQUARED or term == ABSOLUTE:
        return apart
    if term == FOLDED:
        return v_min(apart, together)
    if term == ANGLE:
        return v_atan2(v_sqrt(apart), v_sqrt(together)) * 2.0
    return tanimoto(apart, together) if term == TANIMOTO else ratio(apart, together)


cdef inline vec of_overlap(const Rule* rule, vec own, vec other, vec overlap) noexcept nogil:
    """The term of two masses and their overlap, from which any levels have been taken."""
    cdef int term = rule.formula.term
    cdef vec masses = own + other
    if term == PRODUCT:
        return overlap
    if is_counted(term):
        return of_totals(term, own, other, overlap, rule.total_weight)
    return of_gaps(
        term, masses - overlap * 2.0, masses + overlap * 2.0 if rule.sums_products else masses
    )


cdef inline mask cancels(const Rule* rule, vec masses, vec levels, vec overlap) noexcept nogil:
    """`levels` is the sum of the two levels' squares."""
    cdef int term = rule.formula.term
    if term == PRODUCT or is_counted(term):
        return v_less(masses, masses)
    if term == FOLDED or term == ANGLE:
        overlap = v_abs(overlap)
    return v_less((masses - overlap * 2.0) * <double>CANCELLING, masses + levels)


cdef inline double subtracted(const Rule* rule, const Row* a, const Row* b) noexcept nogil:
    cdef Walk walk = Walk(0, 0, 0, 0, 0)
    cdef double gap, total, apart = 0, together = 0
    while walk_on(&walk, a, b):
        gap, total = walk.x - walk.y, walk.x + walk.y
        apart += gap * gap if rule.sums_products else fabs(gap)
        together += total * total if rule.sums_products else fabs(total)
    gap, total = a.level - b.level, a.level + b.level
    apart, together = apart + (a.spread + b.spread) - gap * gap, together - total * total
    return v_first(of_gaps(rule.formula.term, v_splat(apart), v_splat(together)))


cdef inline double term_of(
    const Rule* rule, const Row* a, const Row* b, double of_entries
) noexcept nogil:
    """Given the overlap of their entries."""
    cdef vec overlap = v_splat(of_entries - a.level * b.level)
    cdef vec levels = v_splat(a.level * a.level + b.level * b.level)
    if v_lanes(cancels(rule, v_splat(a.mass + b.mass), levels, overlap)):
        return subtracted(rule, a, b)
    return v_first(of_overlap(rule, v_splat(a.mass), v_splat(b.mass), overlap))
