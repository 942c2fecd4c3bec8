/* The tiles that this build has and this CPU can run. */
#include "portable.h"

#if defined(__AVX2__) && !defined(COVEY_SCALAR)
#define HAS_AVX2_TILE
#include "avx2.h"
#if defined(__AVX512F__)
#define HAS_VNNI_TILE
#include "vnni.h"
#endif
#endif

enum { MOST_TILES = 4 };

/* Slowest first. Returns their number. */
OP int usable_tiles(const Tile **tiles) {
    int count = 0;
    tiles[count++] = &portable_tile;
#ifdef HAS_AVX2_TILE
    tiles[count++] = &avx2_tile;
#endif
#ifdef HAS_VNNI_TILE
    if (__builtin_cpu_supports("avx512vnni")) tiles[count++] = &vnni_tile;
#endif
    return count;
}
