/* NEON, which every 64-bit Arm has, with 32 registers. */
#include <arm_neon.h>

#define HAS_NEON
#define HAS_FMA

enum { LANES = 2, PANEL_ROWS = 4 };
typedef float64x2_t vec;
typedef uint64x2_t vec_bits, mask;

OP mask v_less(vec a, vec b) { return vcltq_f64(a, b); }
OP mask v_equal(vec a, vec b) { return vceqq_f64(a, b); }
OP mask v_at_most(vec a, vec b) { return vcleq_f64(a, b); }
OP mask v_differ(vec a, vec b) { return ~vceqq_f64(a, b); }
OP vec v_select(mask m, vec a, vec b) { return vbslq_f64(m, a, b); }
OP unsigned v_lanes(mask m) { return vaddvq_u64(m & (mask){1, 2}); }
OP void v_zip(vec a, vec b, vec *out) { out[0] = vzip1q_f64(a, b), out[1] = vzip2q_f64(a, b); }

/* Neither of NEON's own minima treats NaN as simd.h promises. */
OP vec v_min(vec a, vec b) { return v_select(v_less(a, b), a, b); }
OP vec v_max(vec a, vec b) { return v_select(v_less(b, a), a, b); }
OP vec v_sqrt(vec a) { return vsqrtq_f64(a); }
OP vec v_fma(vec a, vec b, vec c) { return vfmaq_f64(c, a, b); }
