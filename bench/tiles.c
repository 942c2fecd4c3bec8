/* How near each integer tile comes to a loop of its multiplication and addition alone, on one core.
 *
 *     cc -O3 -march=native -Isrc/covey/_utils -Isrc/covey/_neighbors/quantized/tiles \
 *         bench/tiles.c -lm
 *     ./a.out
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tiles.h"

enum { WIDTH = 384, ROWS = 48, SUMS = 12, STEPS = 1 << 20, TURNS = 50 };

/* Independent sums in registers. Each instruction multiplies a vector of bytes. */
#define BARE_LOOP(vector, step)                                   \
    vector sums[SUMS] = {{0}}, bytes = {1};                       \
    for (int s = 0; s < STEPS; s++)                               \
        _Pragma("GCC unroll 12") for (int i = 0; i < SUMS; i++) { \
            __asm__ volatile("" : "+v"(bytes));                   \
            sums[i] = step;                                       \
            __asm__ volatile("" : "+v"(sums[i]));                 \
        }                                                         \
    return (double)STEPS * SUMS * sizeof(vector)

static double bare_avx2(void) {
    BARE_LOOP(avx2_runs, sums[i] + (avx2_runs)_mm256_maddubs_epi16((__m256i)bytes, (__m256i)bytes));
}

#ifdef HAS_AVX_VNNI_TILE
AVX_VNNI static double bare_avx_vnni(void) {
    BARE_LOOP(avx_vnni_sums,
              (avx_vnni_sums)_mm256_dpbusd_avx_epi32((__m256i)sums[i], (__m256i)bytes, (__m256i)bytes));
}
#endif

#ifdef HAS_VNNI_TILE
VNNI static double bare_vnni(void) {
    BARE_LOOP(vnni_sums,
              (vnni_sums)_mm512_dpbusd_epi32((__m512i)sums[i], (__m512i)bytes, (__m512i)bytes));
}
#endif

static const Tile *tile;

static double bare(void) {
#ifdef HAS_AVX_VNNI_TILE
    if (tile == &avx_vnni_tile) return bare_avx_vnni();
#endif
#ifdef HAS_VNNI_TILE
    if (tile == &vnni_tile) return bare_vnni();
#endif
    return bare_avx2();
}

static double sift(void) {
    static _Alignas(64) uint8_t panel[MAX_COLUMNS * WIDTH];
    static _Alignas(64) int8_t rows[ROWS * 2 * WIDTH];
    static float term[MAX_COLUMNS];
    uint64_t hits[ROWS];
    Terms terms = {term, term, term, term, term, term};
    Batch batch = {panel, rows, ROWS, WIDTH, terms, terms, 0, hits};
    int count = STEPS / ROWS / tile->columns;
    for (int s = 0; s < count; s++) tile->sift(&batch);
    return (double)count * ROWS * tile->columns * WIDTH;
}

/* Products in a nanosecond. */
static double rate_of(double (*work)(void)) {
    clock_t start = clock();
    double products = work();
    return products / (clock() - start) * CLOCKS_PER_SEC / 1e9;
}

int main(void) {
    const Tile *tiles[MAX_TILES];
    for (int at = 0, count = usable_tiles(tiles); at < count; at++) {
        double ours = 0, limit = 0;
        tile = tiles[at];
        for (int turn = 0; turn < TURNS; turn++) {
            ours = fmax(ours, rate_of(sift));
            limit = fmax(limit, rate_of(bare));
        }
        printf("%s: %.0f of %.0f G products/s, %.0f%%\n", tile->name, ours, limit, 100 * ours / limit);
    }
}
