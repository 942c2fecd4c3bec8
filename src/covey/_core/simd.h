/* A vector of doubles, as wide as the compiler's target allows, and its few operations.
 * vec takes + - * / and mask takes & | as they are. A tile is VECS vectors wide, which leaves
 * registers for its operands. v_min and v_max return their second argument when one is NaN. */
#ifndef COVEY_SIMD_H
#define COVEY_SIMD_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__GNUC__)
#define OP static inline __attribute__((always_inline, unused))
#define prefetch(address) __builtin_prefetch(address)
#else
#define OP static inline
#define prefetch(address) ((void)0)
#endif

#if defined(__GNUC__)
OP int count_bits(uint64_t word) { return __builtin_popcountll(word); }
#else
OP int count_bits(uint64_t word) { int n = 0; for (; word; word &= word - 1) n++; return n; }
#endif
OP int first_bit(uint64_t word) { return count_bits(~word & (word - 1)); }

#if defined(COVEY_SCALAR) || !defined(__GNUC__)
enum { LANES = 1, VECS = 4 };
typedef double vec;
typedef uint64_t vec_bits;
typedef int mask;
OP vec v_splat(double x) { return x; }
OP mask v_less(vec a, vec b) { return a < b; }
OP mask v_equal(vec a, vec b) { return a == b; }
OP mask v_at_most(vec a, vec b) { return a <= b; }
OP mask v_differ(vec a, vec b) { return a != b; }
OP vec v_select(mask m, vec a, vec b) { return m ? a : b; }
OP unsigned v_lanes(mask m) { return m; }
OP vec v_min(vec a, vec b) { return a < b ? a : b; }
OP vec v_max(vec a, vec b) { return a > b ? a : b; }
OP vec v_sqrt(vec a) { return sqrt(a); }
OP vec v_fma(vec a, vec b, vec c) { return a * b + c; }
OP int first_lane(unsigned lanes) { (void)lanes; return 0; }
OP int count_lanes(unsigned lanes) { return lanes; }

#else
#if defined(__AVX512F__)
enum { LANES = 8, VECS = 4 };
#define X86(name) _mm512_##name##_pd
#elif defined(__AVX2__)
enum { LANES = 4, VECS = 2 };
#define X86(name) _mm256_##name##_pd
#else
enum { LANES = 2, VECS = 2 };
#if defined(__SSE2__)
#define X86(name) _mm_##name##_pd
#endif
#endif
typedef double vec __attribute__((vector_size(8 * LANES)));
typedef uint64_t vec_bits __attribute__((vector_size(8 * LANES)));
OP vec v_splat(double x) { return x - (vec){0}; }
OP int first_lane(unsigned lanes) { return __builtin_ctz(lanes); }
OP int count_lanes(unsigned lanes) { return __builtin_popcount(lanes); }

#if defined(__AVX2__)
#include <immintrin.h>
OP vec v_fma(vec a, vec b, vec c) { return X86(fmadd)(a, b, c); }
#else
OP vec v_fma(vec a, vec b, vec c) { return a * b + c; }
#endif

#if defined(__AVX512F__)
typedef __mmask8 mask;
OP mask v_less(vec a, vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ); }
OP mask v_equal(vec a, vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_EQ_OQ); }
OP mask v_at_most(vec a, vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
OP mask v_differ(vec a, vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_NEQ_UQ); }
OP vec v_select(mask m, vec a, vec b) { return _mm512_mask_blend_pd(m, b, a); }
OP unsigned v_lanes(mask m) { return m; }
/* Two vectors that take their lanes from a and b in turn. */
OP void v_zip(vec a, vec b, vec *out) {
    out[0] = X86(permutex2var)(a, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11), b);
    out[1] = X86(permutex2var)(a, _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15), b);
}
#else
typedef vec_bits mask;
OP mask v_less(vec a, vec b) { return (mask)(a < b); }
OP mask v_equal(vec a, vec b) { return (mask)(a == b); }
OP mask v_at_most(vec a, vec b) { return (mask)(a <= b); }
OP mask v_differ(vec a, vec b) { return (mask)(a != b); }
#if defined(__AVX2__)
OP vec v_select(mask m, vec a, vec b) { return X86(blendv)(b, a, (vec)m); }
OP void v_zip(vec a, vec b, vec *out) {
    out[0] = X86(permute2f128)(X86(unpacklo)(a, b), X86(unpackhi)(a, b), 0x20);
    out[1] = X86(permute2f128)(X86(unpacklo)(a, b), X86(unpackhi)(a, b), 0x31);
}
#else
OP vec v_select(mask m, vec a, vec b) { return (vec)((m & (mask)a) | (~m & (mask)b)); }
#endif
#if defined(X86)
#include <emmintrin.h>
OP unsigned v_lanes(mask m) { return X86(movemask)((vec)m); }
#else
OP unsigned v_lanes(mask m) { return (m[0] & 1) | (m[1] & 2); }
#endif
#endif

#if defined(X86)
OP vec v_min(vec a, vec b) { return X86(min)(a, b); }
OP vec v_max(vec a, vec b) { return X86(max)(a, b); }
OP vec v_sqrt(vec a) { return X86(sqrt)(a); }
#else
OP vec v_min(vec a, vec b) { return v_select(v_less(a, b), a, b); }
OP vec v_max(vec a, vec b) { return v_select(v_less(b, a), a, b); }
OP vec v_sqrt(vec a) { return (vec){sqrt(a[0]), sqrt(a[1])}; }
#endif
#endif

enum { PANEL = LANES * VECS };

OP vec v_load(const double *from) { vec v; memcpy(&v, from, sizeof v); return v; }
OP void v_store(double *to, vec v) { memcpy(to, &v, sizeof v); }
OP vec_bits to_bits(vec v) { vec_bits b; memcpy(&b, &v, sizeof b); return b; }
OP vec from_bits(vec_bits b) { vec v; memcpy(&v, &b, sizeof v); return v; }
OP vec_bits load_bits(const void *from) { vec_bits b; memcpy(&b, from, sizeof b); return b; }
OP void store_bits(void *to, vec_bits b) { memcpy(to, &b, sizeof b); }
OP vec_bits no_bits(void) { return to_bits(v_splat(0)); }
OP double v_first(vec v) { double x; memcpy(&x, &v, sizeof x); return x; }
OP vec v_abs(vec a) { return from_bits(to_bits(a) & (UINT64_MAX >> 1)); }

#if defined(__AVX512F__) && !defined(COVEY_SCALAR)
OP double v_least(vec v) { return _mm512_reduce_min_pd(v); }
#else
OP double v_least(vec v) {
    double lanes[LANES];
    v_store(lanes, v);
    for (int half = LANES / 2; half; half /= 2)
        for (int lane = 0; lane < half; lane++)
            lanes[lane] = lanes[lane] < lanes[lane + half] ? lanes[lane] : lanes[lane + half];
    return lanes[0];
}
#endif

OP double v_sum(vec v) {
    double lanes[LANES], total = 0;
    v_store(lanes, v);
    for (int lane = 0; lane < LANES; lane++) total += lanes[lane];
    return total;
}

OP double largest_size(const double *values, ptrdiff_t count) {
    vec sizes = v_splat(0);
    ptrdiff_t at = 0;
    for (; at + LANES <= count; at += LANES) sizes = v_max(sizes, v_abs(v_load(values + at)));
    double largest = -v_least(-sizes);
    for (; at < count; at++) largest = fabs(values[at]) > largest ? fabs(values[at]) : largest;
    return largest;
}

/* panel[k * stride + lane] = points[lane][k], for one vector of points. */
OP void interleave(const double **points, ptrdiff_t dims, double *panel, ptrdiff_t stride) {
    ptrdiff_t k = 0;
#if defined(__AVX2__) && !defined(COVEY_SCALAR)
    for (; k + LANES <= dims; k += LANES) {
        vec square[LANES], zipped[LANES];
        for (int lane = 0; lane < LANES; lane++) square[lane] = v_load(points[lane] + k);
        for (int step = 1; step < LANES; step *= 2) { /* so many zips transpose a square */
            for (int v = 0; v < LANES / 2; v++) v_zip(square[v], square[v + LANES / 2], zipped + 2 * v);
            for (int v = 0; v < LANES; v++) square[v] = zipped[v];
        }
        for (int v = 0; v < LANES; v++) v_store(panel + (k + v) * stride, square[v]);
    }
#endif
    for (; k < dims; k++)
        for (int lane = 0; lane < LANES; lane++) panel[k * stride + lane] = points[lane][k];
}

static const double lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
OP vec v_lane_numbers(void) { return v_load(lane_numbers); }
OP mask v_lane(int lane) { return v_equal(v_lane_numbers(), v_splat(lane_numbers[lane])); }

/* Write first, first + 1, ... into the lanes' lowest bits, so that a minimum tells where it was. */
OP vec v_numbered(vec v, uint64_t first, uint64_t spare_bits) {
    static const uint64_t steps[] = {0, 1, 2, 3, 4, 5, 6, 7};
    vec_bits numbers;
    memcpy(&numbers, steps, sizeof numbers);
    return from_bits((to_bits(v) & ~spare_bits) | (numbers + first));
}
OP uint64_t number_in(double x, uint64_t spare_bits) { uint64_t b; memcpy(&b, &x, 8); return b & spare_bits; }

/* For a positive normal x: x = v_mantissa(x) * 2^v_exponent(x), with the mantissa in [1, 2). */
OP vec v_mantissa(vec x) { return from_bits((to_bits(x) & (UINT64_MAX >> 12)) | (1023ULL << 52)); }
OP vec v_exponent(vec x) { return from_bits(to_bits(x) >> 52 | (1075ULL << 52)) - (0x1p52 + 1023); }
/* 2^n for a whole n in [-1022, 1023]; 0 for -1023 and inf for 1024. */
OP vec v_two_to(vec n) { return from_bits(to_bits(n + (0x1p52 + 1023)) << 52); }

#endif
