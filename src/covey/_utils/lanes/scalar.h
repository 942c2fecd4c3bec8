/* One lane, for any other CPU. */
enum { LANES = 1, PANEL_ROWS = 4 };
typedef double vec;
typedef uint64_t vec_bits;
typedef int mask;

OP mask v_less(vec a, vec b) { return a < b; }
OP mask v_equal(vec a, vec b) { return a == b; }
OP mask v_at_most(vec a, vec b) { return a <= b; }
OP mask v_differ(vec a, vec b) { return a != b; }
OP vec v_select(mask m, vec a, vec b) { return m ? a : b; }
OP unsigned v_lanes(mask m) { return m; }
OP void v_zip(vec a, vec b, vec *out) { out[0] = a, out[1] = b; }

OP vec v_min(vec a, vec b) { return a < b ? a : b; }
OP vec v_max(vec a, vec b) { return a > b ? a : b; }
OP vec v_sqrt(vec a) { return sqrt(a); }
OP vec v_fma(vec a, vec b, vec c) { return a * b + c; }
