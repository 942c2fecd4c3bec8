/* What this CPU can run, with registers that its operating system saves. */
#ifndef COVEY_CPU_H
#define COVEY_CPU_H

enum { CPU_AVX2 = 1, CPU_AVX512 = 2, CPU_VNNI = 4, CPU_AVX_VNNI = 8, CPU_DOTPROD = 16, CPU_I8MM = 32 };

#if defined(__x86_64__)
/* __builtin_cpu_supports needs a library that clang-cl does not link. */
#define ALL(word, bits) (((word) & (bits)) == (bits))

static inline int cpu_features(void) {
    const unsigned fma = 1 << 12, popcnt = 1 << 23, xgetbv = 1 << 27, avx = 1 << 28; /* leaf 1, c */
    const unsigned avx2 = 1 << 5, f = 1 << 16, dq = 1 << 17, bw = 1 << 30, vl = 1u << 31; /* 7, b */
    const unsigned vnni = 1 << 11;                                                        /* 7, c */
    const unsigned avx_vnni = 1 << 4;                                                     /* 7.1, a */
    const unsigned ymm_state = 0x06, zmm_state = 0xE6;
    unsigned a, b, c, d, saved;
    __asm__ volatile("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(1), "c"(0));
    if (!ALL(c, fma | popcnt | xgetbv | avx)) return 0;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    __asm__ volatile("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(7), "c"(0));
    if (!ALL(saved, ymm_state) || !ALL(b, avx2)) return 0;
    int features = CPU_AVX2;
    if (ALL(saved, zmm_state) && ALL(b, f | dq | bw | vl))
        features |= CPU_AVX512 | (c & vnni ? CPU_VNNI : 0);
    if (!a) return features; /* the last subleaf */
    __asm__ volatile("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(7), "c"(1));
    return features | (a & avx_vnni ? CPU_AVX_VNNI : 0);
}

#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>

static inline int cpu_features(void) {
    const unsigned long i8mm = 1 << 13; /* HWCAP2_I8MM, which older headers lack */
    return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? CPU_DOTPROD : 0) |
           (getauxval(AT_HWCAP2) & i8mm ? CPU_I8MM : 0);
}

#else
static inline int cpu_features(void) { return 0; }
#endif

#endif
