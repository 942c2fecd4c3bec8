/* A vector of doubles, as wide as the compiler's target allows, and its few operations.
 *
 * vec takes + - * / and mask takes & | as they are. A panel is VECS vectors wide. A header in
 * lanes/ gives those types and what differs by CPU:
 *
 *   PANEL_ROWS     the rows that meet a panel at once, whose sums take half of the registers
 *   v_min, v_max   return their second argument when one is NaN
 *   v_fma          rounds once where HAS_FMA is defined, and else twice
 *   v_lanes        a bit for each lane of a mask
 *   v_zip          two vectors that take their lanes from a and b in turn */
#ifndef COVEY_SIMD_H
#define COVEY_SIMD_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define OP static inline __attribute__((always_inline, unused))
#define prefetch(address) __builtin_prefetch(address)

#if defined(__SSE2__) && !defined(COVEY_SCALAR)
#include "lanes/x86.h"
#elif defined(__aarch64__) && !defined(COVEY_SCALAR)
#include "lanes/neon.h"
#else
#include "lanes/scalar.h"
#endif

enum { VECS = 4, PANEL = LANES * VECS };

OP int count_lanes(unsigned lanes) { return __builtin_popcount(lanes); }
OP int first_lane(unsigned lanes) { return __builtin_ctz(lanes); }
OP int first_bit(uint64_t word) { return __builtin_ctzll(word); } /* of one that is not 0 */

OP vec v_splat(double x) { return x - (vec){0}; }
OP vec v_load(const double *from) { vec v; memcpy(&v, from, sizeof v); return v; }
OP void v_store(double *to, vec v) { memcpy(to, &v, sizeof v); }
OP vec_bits to_bits(vec v) { vec_bits b; memcpy(&b, &v, sizeof b); return b; }
OP vec from_bits(vec_bits b) { vec v; memcpy(&v, &b, sizeof v); return v; }
OP vec_bits load_bits(const void *from) { vec_bits b; memcpy(&b, from, sizeof b); return b; }
OP void store_bits(void *to, vec_bits b) { memcpy(to, &b, sizeof b); }
OP vec_bits no_bits(void) { return to_bits(v_splat(0)); }
/* One instruction on NEON and AVX-512. */
OP vec_bits select_bits(vec_bits where, vec_bits a, vec_bits b) { return b ^ (where & (a ^ b)); }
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

/* How many bits are set in both. */
OP int32_t count_shared(const uint64_t *x, const uint64_t *y, ptrdiff_t n_words) {
    ptrdiff_t at = 0;
    int32_t count = 0;
#if defined(HAS_NEON) /* which counts only in the bytes of a vector */
    uint32x4_t counts = vdupq_n_u32(0);
    for (; at + LANES <= n_words; at += LANES) {
        uint8x16_t shared = vreinterpretq_u8_u64(load_bits(x + at) & load_bits(y + at));
        counts = vpadalq_u16(counts, vpaddlq_u8(vcntq_u8(shared)));
    }
    count = vaddvq_u32(counts);
#endif
    for (; at < n_words; at++) count += __builtin_popcountll(x[at] & y[at]);
    return count;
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
    for (; k + LANES <= dims; k += LANES) {
        vec square[LANES], zipped[LANES];
        for (int lane = 0; lane < LANES; lane++) square[lane] = v_load(points[lane] + k);
        for (int step = 1; step < LANES; step *= 2) { /* so many zips transpose a square */
            for (int v = 0; v < LANES / 2; v++) v_zip(square[v], square[v + LANES / 2], zipped + 2 * v);
            for (int v = 0; v < LANES; v++) square[v] = zipped[v];
        }
        for (int v = 0; v < LANES; v++) v_store(panel + (k + v) * stride, square[v]);
    }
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
