/* 4 rows by 16 columns of NEON, whose sdot adds four products of signed bytes to 32 bits, exactly.
 * It takes the row's four from any lane of a register, so a row is loaded once in 16 features. */
#include "neon_tile.h"

enum { DOTPROD_ROWS = 4, DOTPROD_VECS = 4, DOTPROD_COLUMNS = 4 * DOTPROD_VECS };

/* A macro, as the lane must be a literal. */
#define DOTPROD_ADD(lane)                                                                 \
    for (int v = 0; v < DOTPROD_VECS; v++) {                                              \
        int8x16_t columns = vld1q_s8(panel + DOTPROD_COLUMNS * (k + 4 * lane) + 16 * v);  \
        for (int r = 0; r < height; r++)                                                  \
            sums[r][v] = vdotq_laneq_s32(sums[r][v], columns, features[r], lane);         \
    }

OP void dotprod_rows(const Batch *batch, ptrdiff_t first, int height) {
    ptrdiff_t width = batch->width, stride = row_bytes(width), k = 0;
    const int8_t *rows = batch->rows + first * stride, *panel = (const int8_t *)batch->panel;
    int32_t products[DOTPROD_ROWS][DOTPROD_COLUMNS];
    int32x4_t sums[DOTPROD_ROWS][DOTPROD_VECS];
    int8x16_t features[DOTPROD_ROWS];
    for (int r = 0; r < height; r++)
        for (int v = 0; v < DOTPROD_VECS; v++) sums[r][v] = vdupq_n_s32(0);
    do {
        for (int r = 0; r < height; r++) features[r] = vld1q_s8(rows + r * stride + k);
        DOTPROD_ADD(0) DOTPROD_ADD(1) DOTPROD_ADD(2) DOTPROD_ADD(3)
    } while ((k += 16) < width);
    for (int r = 0; r < height; r++)
        for (int v = 0; v < DOTPROD_VECS; v++) vst1q_s32(products[r] + 4 * v, sums[r][v]);
    test_sixteen(batch, first, height, products);
}

static void dotprod_sift(const Batch *batch) { SIFT_BY(dotprod_rows, DOTPROD_ROWS, batch); }

/* The rate is not measured: it is two sdot a cycle at 3 GHz. */
static const Tile dotprod_tile = {
    "dotprod", 96, DOTPROD_COLUMNS, 4, 0, whole_byte_gain, open_nothing, dotprod_sift,
};
