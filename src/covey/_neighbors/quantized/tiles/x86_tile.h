/* What the tiles of x86-64 share. Their instructions multiply an unsigned byte by a signed one, so
 * a panel's bytes have an offset, and a sum opens at minus the offset's part. */
#ifndef COVEY_X86_TILE_H
#define COVEY_X86_TILE_H

#include "tile.h"

enum { VNNI_OFFSET = 128 };

OP int32_t four_at(const int8_t *bytes) {
    int32_t word;
    memcpy(&word, bytes, 4);
    return word;
}

static inline void vnni_open(int8_t *row, ptrdiff_t width) {
    __m128i sums = _mm_setzero_si128(), offset = _mm_set1_epi8(-VNNI_OFFSET);
    for (ptrdiff_t k = 0; k < width; k += WIDTH_STEP) /* sad adds unsigned bytes */
        sums += _mm_sad_epu8(_mm_loadu_si128((const __m128i *)(row + k)) ^ offset, _mm_setzero_si128());
    int32_t opening = -VNNI_OFFSET * (sums[0] + sums[1] - VNNI_OFFSET * width);
    memcpy(row + width, &opening, 4);
}

/* Gives the batch the hits of `height` rows among 16 columns, and the products if it wants them. */
OP void test_sixteen(const Batch *batch, ptrdiff_t first, int height, int32_t (*products)[16]) {
    _Alignas(32) float margins[16];
    hand_over(batch, first, height, products, 16);
    for (int r = 0; r < height; r++) {
        margins_of(batch, first + r, products[r], 16, margins);
        __m256 left = _mm256_cmp_ps(_mm256_load_ps(margins), _mm256_setzero_ps(), _CMP_LT_OQ);
        __m256 right = _mm256_cmp_ps(_mm256_load_ps(margins + 8), _mm256_setzero_ps(), _CMP_LT_OQ);
        batch->hits[first + r] = _mm256_movemask_ps(left) | _mm256_movemask_ps(right) << 8;
    }
}

#endif
