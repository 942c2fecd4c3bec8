# vec is declared as a double so that Cython allows arithmetic on it. Make one with v_splat or
# v_load; never assign a plain number to it, or compare two with < or ==. So it is with vec_bits,
# which is as wide, and takes & | ^ ~.

from libc.stdint cimport int32_t, uint64_t

cdef extern from "simd.h" nogil:
    ctypedef double vec
    ctypedef uint64_t vec_bits
    ctypedef int mask

    enum:
        LANES
        VECS
        PANEL
        PANEL_ROWS

    vec v_splat(double x)
    vec v_lane_numbers()
    vec v_load(const double* source)
    void v_store(double* target, vec v)
    double v_first(vec v)

    vec v_abs(vec a)
    vec v_min(vec a, vec b)
    vec v_max(vec a, vec b)
    double v_least(vec v)
    double v_sum(vec v)
    vec v_numbered(vec v, Py_ssize_t first, Py_ssize_t spare_bits)
    Py_ssize_t number_in(double x, Py_ssize_t spare_bits)
    vec v_sqrt(vec a)
    vec v_fma(vec a, vec b, vec c)
    vec v_mantissa(vec x)
    vec v_exponent(vec x)
    vec v_two_to(vec n)

    mask v_lane(int lane)
    mask v_less(vec a, vec b)
    mask v_equal(vec a, vec b)
    mask v_at_most(vec a, vec b)
    mask v_differ(vec a, vec b)
    vec v_select(mask m, vec where_set, vec elsewhere)
    unsigned v_lanes(mask m)
    int first_lane(unsigned lanes)
    int count_lanes(unsigned lanes)

    vec_bits no_bits()
    vec_bits load_bits(const void* source)
    void store_bits(void* target, vec_bits bits)
    vec_bits select_bits(vec_bits where, vec_bits where_set, vec_bits elsewhere)
    int32_t count_shared(const uint64_t* x, const uint64_t* y, Py_ssize_t n_words)
    int first_bit(uint64_t word)

    double largest_size(const double* values, Py_ssize_t count)
    void interleave(const double** points, Py_ssize_t dims, double* panel, Py_ssize_t stride)
    void prefetch(const void* address)


cdef inline Py_ssize_t chunks_of(Py_ssize_t count, Py_ssize_t size) noexcept nogil:
    return (count + size - 1) // size


cdef inline void prefetch_bytes(const void* start, size_t count) noexcept nogil:
    cdef size_t line
    for line in range(<size_t>start // 64, (<size_t>start + count + 63) // 64):
        prefetch(<void*>(64 * line))
