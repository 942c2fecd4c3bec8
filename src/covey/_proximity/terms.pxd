# The distance tile: a few rows against a panel of points, one pair in each lane.
#
# A panel holds points feature-major: feature k of lane j is panel[k * stride + j]. Coordinates are
# subtracted directly and features are summed in order, so a pair's value is the same to the last
# bit whichever point is the row and whatever the tile's shape. Callers pass `term` and the shape
# as constants, which gives each combination its own unrolled loop.

from libc.float cimport DBL_MIN

from covey._core.simd cimport (
    LANES, VECS, v_abs, v_differ, v_equal, v_fma, v_load, v_max, v_min, v_select, v_splat, v_sqrt,
    vec,
)
from covey._core.vector_math cimport v_atan2, v_power


cdef enum:  # formula.Term
    SQUARED
    ABSOLUTE
    LARGEST
    PRODUCT
    POWER
    WHOLE_POWER
    ANGLE
    UNEQUAL
    JACCARD
    CANBERRA
    BRAY_CURTIS

cdef enum:
    ROWS = 4


cdef struct Formula:
    int term
    bint root
    double factor
    double limit
    double p
    Py_ssize_t dims
    const double* weights  # by feature; read by the terms from UNEQUAL on


cdef inline Formula read_formula(formula, Py_ssize_t dims, const double* weights):
    term, root, factor, limit, p = formula
    return Formula(term, root, factor, limit, p, dims, weights)


cdef inline int rows_in_tile(int term) noexcept nogil:
    """Terms with one cheap accumulator have the registers to share a panel among several rows."""
    return ROWS if term <= PRODUCT else 1


cdef inline vec whole_power(vec x, int p) noexcept nogil:
    cdef vec square = x * x, power = x if p & 1 else v_splat(1)
    if p & 2:
        power = power * square
    if p > 3:
        square = square * square
        if p & 4:
            power = power * square
        if p & 8:
            power = power * (square * square)
    return power


cdef inline vec add_gap(int term, vec total, vec gap) noexcept nogil:
    if term == SQUARED:
        return v_fma(gap, gap, total)
    if term == ABSOLUTE:
        return total + v_abs(gap)
    return v_max(total, v_abs(gap))


cdef inline void add_feature(
    int term, const Formula* formula, Py_ssize_t k, vec x, vec y, vec* top, vec* bottom
) noexcept nogil:
    cdef vec weight, zero = v_splat(0)
    if term <= LARGEST:
        top[0] = add_gap(term, top[0], x - y)
    elif term == PRODUCT:
        top[0] = v_fma(x, y, top[0])
    elif term == POWER:
        top[0] = top[0] + v_power(v_abs(x - y) * bottom[0], formula.p)
    elif term == WHOLE_POWER:
        top[0] = top[0] + whole_power(v_abs(x - y) * bottom[0], <int>formula.p)
    elif term == ANGLE:
        top[0] = add_gap(SQUARED, top[0], x - y)
        bottom[0] = add_gap(SQUARED, bottom[0], x + y)
    else:
        weight = v_splat(formula.weights[k])
        if term == UNEQUAL:
            top[0] = top[0] + v_select(v_differ(x, y), weight, zero)
            bottom[0] = bottom[0] + weight
        elif term == JACCARD:  # on rows of 0 and 1
            top[0] = v_fma(v_abs(x - y), weight, top[0])
            bottom[0] = v_fma(v_max(x, y), weight, bottom[0])
        elif term == CANBERRA:
            top[0] = v_fma(ratio(v_abs(x - y), v_abs(x) + v_abs(y)), weight, top[0])
        else:
            top[0] = v_fma(v_abs(x - y), weight, top[0])
            bottom[0] = v_fma(v_abs(x + y), weight, bottom[0])


cdef inline vec ratio(vec top, vec bottom) noexcept nogil:
    """With 0 / 0 = 0."""
    return v_select(v_equal(top, v_splat(0)), top, top / bottom)


cdef inline vec row_feature(const double* row, Py_ssize_t k, bint row_is_panel) noexcept nogil:
    return v_load(row + k * LANES) if row_is_panel else v_splat(row[k])


cdef inline void tile(
    int term, int n_rows, int n_vecs, const Formula* formula, const double** rows,
    const double* panel, Py_ssize_t stride, vec* values, bint row_is_panel,
) noexcept nogil:
    """values[r * n_vecs + v] = the term of rows[r] and the panel's vector v."""
    cdef vec top[ROWS * VECS]
    cdef vec bottom[ROWS * VECS]
    cdef vec x
    cdef Py_ssize_t k
    cdef int r, v, cell
    cdef bint is_power = term == POWER or term == WHOLE_POWER
    for cell in range(n_rows * n_vecs):
        top[cell] = bottom[cell] = values[cell] = v_splat(0)

    if is_power:  # Divide by the largest gap, so that no p can overflow or underflow the sum.
        for k in range(formula.dims):
            x = row_feature(rows[0], k, row_is_panel)
            for v in range(n_vecs):
                values[v] = add_gap(LARGEST, values[v], x - v_load(panel + k * stride + v * LANES))
        for v in range(n_vecs):
            bottom[v] = v_splat(1) / v_max(values[v], v_splat(DBL_MIN))

    for k in range(formula.dims):
        for r in range(n_rows):
            x = row_feature(rows[r], k, row_is_panel)
            for v in range(n_vecs):
                add_feature(
                    term, formula, k, x, v_load(panel + k * stride + v * LANES),
                    &top[r * n_vecs + v], &bottom[r * n_vecs + v],
                )

    for cell in range(n_rows * n_vecs):
        if is_power:
            values[cell] = values[cell] * v_power(v_max(top[cell], v_splat(1)), 1 / formula.p)
        elif term == ANGLE:
            values[cell] = v_atan2(v_sqrt(top[cell]), v_sqrt(bottom[cell])) * 2.0
        elif term == UNEQUAL or term == JACCARD or term == BRAY_CURTIS:
            values[cell] = ratio(top[cell], bottom[cell])
        else:
            values[cell] = top[cell]


cdef inline vec finish(const Formula* formula, vec value) noexcept nogil:
    if formula.root:
        value = v_sqrt(value)
    return v_min(v_splat(formula.limit), value * formula.factor)
