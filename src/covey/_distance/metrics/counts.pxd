# The binary metrics. Each is a function of four counts, or summed weights: the columns that are
# true in both rows, in only one, in only the other, and in neither.
#
# None rises as `both` does, or falls as either row gains a column that the other lacks; the
# searches rely on that. One division of whole numbers gives each, so equal fractions tie exactly.

from covey._utils.simd cimport v_equal, v_max, v_select, v_splat, vec

cdef enum:  # the codes in table.py
    JACCARD = 14
    DICE
    MISMATCH
    ROGERS_TANIMOTO
    RUSSELL_RAO
    SOKAL_SNEATH
    YULE


cdef inline bint is_counted(int term) noexcept nogil:
    return term >= JACCARD


cdef inline vec ratio(vec top, vec bottom) noexcept nogil:
    """With 0 / 0 = 0."""
    return v_select(v_equal(top, v_splat(0)), top, top / bottom)


cdef inline vec of_counts(int term, vec both, vec one, vec other, vec neither) noexcept nogil:
    cdef vec differ = one + other
    if term == JACCARD:
        return ratio(differ, differ + both)
    if term == DICE:
        return ratio(differ, differ + both * 2.0)
    if term == MISMATCH:
        return ratio(differ, differ + (both + neither))
    if term == ROGERS_TANIMOTO:
        return ratio(differ * 2.0, differ * 2.0 + (both + neither))
    if term == RUSSELL_RAO:
        return ratio(differ + neither, (differ + neither) + both)
    if term == SOKAL_SNEATH:
        return ratio(differ * 2.0, differ * 2.0 + both)
    return ratio(one * other * 2.0, one * other + both * neither)


cdef inline vec of_totals(int term, vec own, vec other, vec both, double total) noexcept nogil:
    """From the two rows' own counts, their overlap, and the count of all columns."""
    cdef vec neither = v_max(v_splat(0), v_splat(total) - ((own + other) - both))
    return of_counts(term, both, own - both, other - both, neither)
