"""Which of the instruction sets that meson.build compiles for can run here."""

cdef extern from *:
    """
    #ifdef COVEY_X86_DISPATCH
    #define HAS(feature) (__builtin_cpu_supports(feature) != 0)
    #else
    #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma") && HAS("popcnt"))
    #define HAS_AVX512_PARTS (HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl"))
    #define HAS_AVX512 (HAS_AVX2 && HAS("avx512f") && HAS_AVX512_PARTS)
    """
    const bint HAS_AVX2
    const bint HAS_AVX512


def supported_instruction_sets():
    """Their names, slowest first."""
    return ["baseline"] + ["avx2"] * HAS_AVX2 + ["avx512"] * HAS_AVX512
