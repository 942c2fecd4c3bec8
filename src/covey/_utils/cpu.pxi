"""Which of the instruction sets that meson.build compiled for can run here."""

cdef extern from "cpu.h":
    enum:
        CPU_AVX2
        CPU_AVX512
        CPU_DOTPROD
        COVEY_DISPATCH

    int cpu_features()


def supported_instruction_sets():
    """Their names, slowest first."""
    features = cpu_features() if COVEY_DISPATCH else 0
    needs = {"avx2": CPU_AVX2, "avx512": CPU_AVX512, "dotprod": CPU_DOTPROD}
    return ["baseline"] + [name for name, need in needs.items() if features & need]
