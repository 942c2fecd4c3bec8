/* What the tiles of Arm share. */
#ifndef COVEY_NEON_TILE_H
#define COVEY_NEON_TILE_H

#include "tile.h"

/* Gives the batch the hits of `height` rows among 16 columns, and the products if it wants them. */
OP void test_sixteen(const Batch *batch, ptrdiff_t first, int height, int32_t (*products)[16]) {
    float margins[16];
    hand_over(batch, first, height, products, 16);
    for (int r = 0; r < height; r++) {
        uint32x4_t hits = vdupq_n_u32(0), bits = {1, 2, 4, 8};
        margins_of(batch, first + r, products[r], 16, margins);
        for (int v = 0; v < 4; v++) hits |= vcltzq_f32(vld1q_f32(margins + 4 * v)) & bits << 4 * v;
        batch->hits[first + r] = vaddvq_u32(hits);
    }
}

#endif
