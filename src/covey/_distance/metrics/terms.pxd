# The distance tile: a few rows against a panel of points, one pair in each lane.
#
# A panel holds points feature-major: feature k of lane j is panel[k * stride + j]. Coordinates are
# subtracted directly and features are summed in order, so a pair's value is the same to the last
# bit whichever point is the row and whatever the tile's shape. Callers pass `term` and the shape
# as constants, which gives each combination its own unrolled loop.

from libc.float cimport DBL_MIN
from libc.math cimport M_LN2
from libc.string cimport memcpy

from covey._distance.metrics.counts cimport JACCARD, is_counted, of_counts, ratio
from covey._utils.buffers cimport floats_of
from covey._utils.simd cimport (
    LANES, PANEL, PANEL_ROWS, VECS, v_abs, v_differ, v_equal, v_fma, v_less, v_load, v_max, v_min,
    v_select, v_splat, v_sqrt, v_store, vec,
)
from covey._utils.vector_math cimport v_atan2, v_log2, v_power

cdef enum:  # the codes of the terms in table.py; counts.pxd has the rest
    SQUARED
    ABSOLUTE
    LARGEST
    PRODUCT
    POWER
    WHOLE_POWER
    ANGLE
    UNEQUAL
    CANBERRA
    BRAY_CURTIS
    FOLDED
    JENSEN_SHANNON
    CAPPED
    TANIMOTO

cdef enum:
    ROWS = 4  # that meet one vector at once


cdef struct Formula:
    int term
    bint root
    double factor
    double limit
    double p
    double divisor
    const double* caps
    Py_ssize_t dims
    const double* weights  # by feature, for the terms that no scaling can weight; NULL for all 1


cdef inline Formula read_formula(formula, Py_ssize_t dims, const double* weights):
    """Any caps stay those of `formula`, which must outlive the result."""
    term, root, factor, limit, p, divisor, caps = <tuple>formula
    return Formula(term.code, root, factor, limit, p, divisor, floats_of(caps), dims, weights)


cdef inline double pair_cost(const Formula* formula) noexcept nogil:
    """In nanoseconds, roughly."""
    cdef bint has_logarithms = formula.term == POWER or formula.term == JENSEN_SHANNON
    return formula.dims * (12.0 if has_logarithms else 0.2) / LANES + 0.2


cdef inline bint is_sum_of_gaps(int term) noexcept nogil:
    """Whether `with_feature_gap` is all of it."""
    return term == SQUARED or term == ABSOLUTE or term == LARGEST or term == CAPPED


cdef inline int rows_in_tile(int term, int n_vecs) noexcept nogil:
    """Terms with one cheap accumulator have the registers to share a panel among several rows."""
    if is_sum_of_gaps(term) or term == PRODUCT:
        return ROWS if n_vecs == 1 else PANEL_ROWS
    return 1


cdef inline double weight_of(const Formula* formula, Py_ssize_t k) noexcept nogil:
    return formula.weights[k] if formula.weights else 1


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


cdef inline vec with_gap(int term, vec total, vec gap) noexcept nogil:
    if term == SQUARED:
        return v_fma(gap, gap, total)
    if term == ABSOLUTE:
        return total + v_abs(gap)
    return v_max(total, v_abs(gap))


cdef inline vec with_feature_gap(
    int term, const Formula* formula, Py_ssize_t k, vec total, vec gap
) noexcept nogil:
    if term == CAPPED:
        return total + v_min(v_abs(gap), v_splat(formula.caps[k]))
    return with_gap(term, total, gap)


cdef inline vec divergence(vec x, vec y) noexcept nogil:
    """x ln(x / m) + y ln(y / m), with m their mean. Its two parts cancel where x is near y, so
    there it is m times the sum of t^2k / (k (2k - 1)), with t = (x - y) / (x + y)."""
    cdef vec total = x + y, low = ratio(v_min(x, y) * 2.0, total), high = v_splat(2) - low
    cdef vec t = ratio(v_abs(x - y), total), square = t * t, series = v_splat(0)
    cdef vec direct = v_fma(low, v_log2(v_max(low, v_splat(DBL_MIN))), high * v_log2(high)) * M_LN2
    cdef int k
    for k in range(12, 0, -1):
        series = (series + 1.0 / (k * (2 * k - 1))) * square
    return v_select(v_less(t, v_splat(0.25)), series, direct) * (total * 0.5)


cdef inline vec tanimoto(vec apart, vec together) noexcept nogil:
    """From the sums of |x - y| and of x + y, whose mean is the sum of max(x, y)."""
    return ratio(apart, apart * 0.5 + together * 0.5)


cdef inline void add_feature(
    int term, const Formula* formula, Py_ssize_t k, vec x, vec y, vec* top, vec* bottom
) noexcept nogil:
    cdef vec weight, zero = v_splat(0)
    if is_sum_of_gaps(term):
        top[0] = with_feature_gap(term, formula, k, top[0], x - y)
    elif term == PRODUCT:
        top[0] = v_fma(x, y, top[0])
    elif term == POWER:
        top[0] = top[0] + v_power(v_abs(x - y) * bottom[0], formula.p)
    elif term == WHOLE_POWER:
        top[0] = top[0] + whole_power(v_abs(x - y) * bottom[0], <int>formula.p)
    elif term == ANGLE or term == FOLDED:
        top[0] = with_gap(SQUARED, top[0], x - y)
        bottom[0] = with_gap(SQUARED, bottom[0], x + y)
    elif term == JENSEN_SHANNON:
        top[0] = v_fma(divergence(x, y), v_splat(0.5), top[0])
    else:
        weight = v_splat(weight_of(formula, k))
        if term == UNEQUAL:
            top[0] = top[0] + v_select(v_differ(x, y), weight, zero)
            bottom[0] = bottom[0] + weight
        elif term == CANBERRA:
            top[0] = v_fma(ratio(v_abs(x - y), v_abs(x) + v_abs(y)), weight, top[0])
        elif term == BRAY_CURTIS:
            top[0] = v_fma(v_abs(x - y), weight, top[0])
            bottom[0] = v_fma(v_abs(x + y), weight, bottom[0])


cdef inline vec row_feature(const double* row, Py_ssize_t k, bint row_is_panel) noexcept nogil:
    return v_load(row + k * LANES) if row_is_panel else v_splat(row[k])


cdef inline vec is_value(vec x, double value, bint may_be_nan) noexcept nogil:
    """1 or 0, for x and a value that are each 1 or 0."""
    if may_be_nan:
        return v_select(v_equal(x, v_splat(value)), v_splat(1), v_splat(0))
    return x if value else v_splat(1) - x


cdef inline void count_tile(
    int n_vecs, const Formula* formula, const double* row, const double* panel, Py_ssize_t stride,
    vec* values, bint row_is_panel,
) noexcept nogil:
    """A binary metric of rows of 0 and 1. Only a row that is a panel comes with gaps, and those
    are in none of the four counts."""
    cdef vec counts[VECS][4]
    cdef vec x, y
    cdef Py_ssize_t k
    cdef int v, at
    for v in range(n_vecs):
        for at in range(4):
            counts[v][at] = v_splat(0)
    for k in range(formula.dims):
        for at in range(4):
            x = is_value(row_feature(row, k, row_is_panel), at >> 1, row_is_panel)
            for v in range(n_vecs):
                y = is_value(v_load(panel + k * stride + v * LANES), at & 1, row_is_panel)
                counts[v][at] = v_fma(x * weight_of(formula, k), y, counts[v][at])
    for v in range(n_vecs):
        values[v] = of_counts(formula.term, counts[v][3], counts[v][2], counts[v][1], counts[v][0])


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
    if is_counted(term):
        count_tile(n_vecs, formula, rows[0], panel, stride, values, row_is_panel)
        return
    for cell in range(n_rows * n_vecs):
        top[cell] = bottom[cell] = values[cell] = v_splat(0)

    if is_power:  # Divide by the largest gap, so that no p can overflow or underflow the sum.
        for k in range(formula.dims):
            x = row_feature(rows[0], k, row_is_panel)
            for v in range(n_vecs):
                values[v] = with_gap(LARGEST, values[v], x - v_load(panel + k * stride + v * LANES))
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
        elif term == FOLDED:
            values[cell] = v_min(top[cell], bottom[cell])
        elif term == BRAY_CURTIS and formula.term == TANIMOTO:
            values[cell] = tanimoto(top[cell], bottom[cell])
        elif term == UNEQUAL or term == BRAY_CURTIS:
            values[cell] = ratio(top[cell], bottom[cell])
        else:
            values[cell] = top[cell]


cdef inline vec finished(const Formula* formula, vec value) noexcept nogil:
    if formula.root:
        value = v_sqrt(value)
    if formula.divisor != 1:
        value = value / v_splat(formula.divisor)
    return v_min(v_splat(formula.limit), value * formula.factor)


cdef enum Shape:
    BLOCK  # several rows by a panel
    STRIP  # one row by a panel
    NARROW  # several rows by one vector
    LANEWISE  # one vector by one vector


cdef struct Request:
    const Formula* formula
    const double** rows
    const double* panels
    Py_ssize_t count  # rows; the list is padded to a whole tile
    Py_ssize_t start  # columns, counted from the first panel
    Py_ssize_t stop
    double** out


cdef inline void measure_term(int term, Shape shape, const Request* request) noexcept nogil:
    cdef int n_vecs = VECS if shape == BLOCK or shape == STRIP else 1
    cdef int n_rows = rows_in_tile(term, n_vecs) if shape == BLOCK or shape == NARROW else 1
    cdef Py_ssize_t width = n_vecs * LANES, start = request.start, stop = request.stop
    cdef Py_ssize_t first_row, column, low, high
    cdef Formula formula = request.formula[0]
    cdef vec values[ROWS * VECS]
    cdef double edge[ROWS * PANEL]
    cdef double* target
    cdef bint inside
    cdef int r, v
    first_row = 0
    while first_row < request.count:
        column = start - start % width
        while column < stop:
            tile(
                term, n_rows, n_vecs, &formula, request.rows + first_row,
                request.panels + column * formula.dims, width, values, shape == LANEWISE,
            )
            low, high = max(column, start), min(column + width, stop)
            inside = high - low == width and first_row + n_rows <= request.count
            for r in range(n_rows):
                target = request.out[first_row + r] + (low - start) if inside else edge + r * width
                for v in range(n_vecs):
                    if inside or low - LANES < column + v * LANES < high:  # a root is slow
                        v_store(target + v * LANES, finished(&formula, values[r * n_vecs + v]))
            if not inside:
                for r in range(min(n_rows, request.count - first_row)):
                    memcpy(
                        request.out[first_row + r] + (low - start),
                        edge + r * width + (low - column), (high - low) * sizeof(double),
                    )
            column += width
        first_row += n_rows


cdef inline int measure(Shape shape, const Request* request) except -1 nogil:
    """Write out the request's distances. Each branch compiles the tile for its own term."""
    cdef int term = request.formula.term
    if term == SQUARED:
        measure_term(SQUARED, shape, request)
    elif term == ABSOLUTE:
        measure_term(ABSOLUTE, shape, request)
    elif term == LARGEST:
        measure_term(LARGEST, shape, request)
    elif term == PRODUCT:
        measure_term(PRODUCT, shape, request)
    elif term == POWER:
        measure_term(POWER, shape, request)
    elif term == WHOLE_POWER:
        measure_term(WHOLE_POWER, shape, request)
    elif term == ANGLE:
        measure_term(ANGLE, shape, request)
    elif term == UNEQUAL:
        measure_term(UNEQUAL, shape, request)
    elif term == CANBERRA:
        measure_term(CANBERRA, shape, request)
    elif term == BRAY_CURTIS or term == TANIMOTO:  # which have the same sums
        measure_term(BRAY_CURTIS, shape, request)
    elif term == FOLDED:
        measure_term(FOLDED, shape, request)
    elif term == JENSEN_SHANNON:
        measure_term(JENSEN_SHANNON, shape, request)
    elif term == CAPPED:
        measure_term(CAPPED, shape, request)
    elif is_counted(term):  # one tile serves them all
        measure_term(JACCARD, shape, request)
    else:
        with gil:
            raise NotImplementedError(f"no tile for term {term}")
    return 0
