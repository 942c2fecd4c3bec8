/* SSE2, AVX2 or AVX-512, whichever the compiler was asked for. */
#include <immintrin.h>

#if defined(__AVX512F__)
enum { LANES = 8, PANEL_ROWS = 4 };
#define X86(name) _mm512_##name##_pd
#elif defined(__AVX2__)
enum { LANES = 4, PANEL_ROWS = 2 };
#define X86(name) _mm256_##name##_pd
#else
enum { LANES = 2, PANEL_ROWS = 2 };
#define X86(name) _mm_##name##_pd
#endif

typedef double vec __attribute__((vector_size(8 * LANES)));
typedef uint64_t vec_bits __attribute__((vector_size(8 * LANES)));

#if defined(__AVX512F__)
typedef __mmask8 mask;
OP mask v_less(vec a, vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ); }
OP mask v_equal(vec a, vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_EQ_OQ); }
OP mask v_at_most(vec a, vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
OP mask v_differ(vec a, vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_NEQ_UQ); }
OP unsigned v_lanes(mask m) { return m; }
#else
typedef vec_bits mask;
OP mask v_less(vec a, vec b) { return (mask)(a < b); }
OP mask v_equal(vec a, vec b) { return (mask)(a == b); }
OP mask v_at_most(vec a, vec b) { return (mask)(a <= b); }
OP mask v_differ(vec a, vec b) { return (mask)(a != b); }
OP unsigned v_lanes(mask m) { return X86(movemask)((vec)m); }
#endif

#if defined(__AVX512F__)
OP vec v_select(mask m, vec a, vec b) { return _mm512_mask_blend_pd(m, b, a); }
OP void v_zip(vec a, vec b, vec *out) {
    out[0] = X86(permutex2var)(a, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11), b);
    out[1] = X86(permutex2var)(a, _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15), b);
}
#elif defined(__AVX2__)
OP vec v_select(mask m, vec a, vec b) { return X86(blendv)(b, a, (vec)m); }
OP void v_zip(vec a, vec b, vec *out) {
    out[0] = X86(permute2f128)(X86(unpacklo)(a, b), X86(unpackhi)(a, b), 0x20);
    out[1] = X86(permute2f128)(X86(unpacklo)(a, b), X86(unpackhi)(a, b), 0x31);
}
#else
OP vec v_select(mask m, vec a, vec b) { return (vec)((m & (mask)a) | (~m & (mask)b)); }
OP void v_zip(vec a, vec b, vec *out) { out[0] = X86(unpacklo)(a, b), out[1] = X86(unpackhi)(a, b); }
#endif

OP vec v_min(vec a, vec b) { return X86(min)(a, b); }
OP vec v_max(vec a, vec b) { return X86(max)(a, b); }
OP vec v_sqrt(vec a) { return X86(sqrt)(a); }

#if defined(__AVX2__)
#define HAS_FMA
OP vec v_fma(vec a, vec b, vec c) { return X86(fmadd)(a, b, c); }
#else
OP vec v_fma(vec a, vec b, vec c) { return a * b + c; }
#endif
