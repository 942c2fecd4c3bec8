/* The tiles that this build has and this CPU can run. */
#include "cpu.h"
#include "portable.h"

#if defined(__AVX2__) && !defined(COVEY_SCALAR)
#define HAS_AVX2_TILE
#include "avx2.h"
#if __has_include(<avxvnniintrin.h>)
#define HAS_AVX_VNNI_TILE
#include "avx_vnni.h"
#endif
#if defined(__AVX512F__)
#define HAS_VNNI_TILE
#include "vnni.h"
#endif
#endif

#if defined(HAS_NEON) && defined(__ARM_FEATURE_DOTPROD)
#define HAS_DOTPROD_TILE
#include "dotprod.h"
#if defined(__linux__) && (__GNUC__ >= 10 || __clang_major__ >= 16)
#define HAS_I8MM_TILE
#include "i8mm.h"
#endif
#endif

enum { MAX_TILES = 4 };

/* Slowest first. Returns their number. Asking the CPU can take 0.1 ms in a virtual machine. */
OP int usable_tiles(const Tile **tiles) {
    int count = 0;
    tiles[count++] = &portable_tile;
#ifdef HAS_AVX2_TILE
    tiles[count++] = &avx2_tile;
#endif
#ifdef HAS_AVX_VNNI_TILE
    if (cpu_features() & CPU_AVX_VNNI) tiles[count++] = &avx_vnni_tile;
#endif
#ifdef HAS_VNNI_TILE
    if (cpu_features() & CPU_VNNI) tiles[count++] = &vnni_tile;
#endif
#ifdef HAS_DOTPROD_TILE
    tiles[count++] = &dotprod_tile;
#endif
#ifdef HAS_I8MM_TILE
    if (cpu_features() & CPU_I8MM) tiles[count++] = &i8mm_tile;
#endif
    return count;
}
