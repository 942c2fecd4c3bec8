/* 4 rows by 16 columns of Arm's i8mm, whose smmla multiplies eight signed bytes of two rows by those
 * of two columns, and adds the four products to 32 bits, exactly. A last row pairs with itself. */
#include "neon_tile.h"

#define I8MM __attribute__((target("+i8mm")))

enum { I8MM_ROWS = 4, I8MM_VECS = 8 };

/* The first or the second halves of two vectors. */
#define I8MM_HALVES(zip, a, b) zip((int64x2_t)(a), (int64x2_t)(b))

I8MM OP void i8mm_rows(const Batch *batch, ptrdiff_t first, int height) {
    ptrdiff_t width = batch->width, stride = row_bytes(width), k = 0;
    const int8_t *rows = batch->rows + first * stride, *panel = (const int8_t *)batch->panel;
    const int pairs = (height + 1) / 2;
    int32_t products[I8MM_ROWS][16];
    int32x4_t sums[I8MM_ROWS / 2][I8MM_VECS];
    int8x16_t features[I8MM_ROWS / 2][2];
    for (int p = 0; p < pairs; p++)
        for (int v = 0; v < I8MM_VECS; v++) sums[p][v] = vdupq_n_s32(0);
    do {
        for (int p = 0; p < pairs; p++) {
            int8x16_t upper = vld1q_s8(rows + 2 * p * stride + k);
            int8x16_t lower = height > 1 ? vld1q_s8(rows + (2 * p + 1) * stride + k) : upper;
            features[p][0] = (int8x16_t)I8MM_HALVES(vzip1q_s64, upper, lower);
            features[p][1] = (int8x16_t)I8MM_HALVES(vzip2q_s64, upper, lower);
        }
        for (int half = 0; half < 2; half++)
            for (int v = 0; v < I8MM_VECS; v++) {
                int8x16_t columns = vld1q_s8(panel + 16 * (k + 8 * half + v));
                for (int p = 0; p < pairs; p++)
                    sums[p][v] = vmmlaq_s32(sums[p][v], features[p][half], columns);
            }
    } while ((k += 16) < width);
    for (int p = 0; p < pairs; p++)
        for (int v = 0; v < I8MM_VECS; v += 2) {
            int32x4_t left = sums[p][v], right = sums[p][v + 1];
            vst1q_s32(products[2 * p] + 2 * v, (int32x4_t)I8MM_HALVES(vzip1q_s64, left, right));
            vst1q_s32(products[2 * p + 1] + 2 * v, (int32x4_t)I8MM_HALVES(vzip2q_s64, left, right));
        }
    test_sixteen(batch, first, height, products);
}

I8MM static void i8mm_sift(const Batch *batch) { SIFT_BY(i8mm_rows, I8MM_ROWS, batch); }

/* The rate is not measured: it is two smmla a cycle at 3 GHz. */
static const Tile i8mm_tile = {"i8mm", 192, 16, 8, 0, whole_byte_gain, open_nothing, i8mm_sift};
