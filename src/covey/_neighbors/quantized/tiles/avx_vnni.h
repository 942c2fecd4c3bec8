/* 6 rows by 16 columns of AVX-VNNI: the dpbusd of vnni.h, on the registers of AVX2. */
#include "x86_tile.h"

#define AVX_VNNI __attribute__((target("avxvnni")))

enum { AVX_VNNI_ROWS = 6 };
typedef int32_t avx_vnni_sums __attribute__((vector_size(32)));

AVX_VNNI OP void avx_vnni_rows(const Batch *batch, ptrdiff_t first, int height) {
    ptrdiff_t width = batch->width, stride = row_bytes(width), k = 0;
    const int8_t *rows = batch->rows + first * stride;
    _Alignas(32) int32_t products[AVX_VNNI_ROWS][16];
    avx_vnni_sums sums[AVX_VNNI_ROWS][2];
    for (int r = 0; r < height; r++)
        sums[r][0] = sums[r][1] = (avx_vnni_sums)_mm256_set1_epi32(four_at(rows + r * stride + width));
    do {
        __m256i left = _mm256_loadu_si256((const __m256i *)(batch->panel + 16 * k));
        __m256i right = _mm256_loadu_si256((const __m256i *)(batch->panel + 16 * k + 32));
        for (int r = 0; r < height; r++) {
            __m256i row = _mm256_set1_epi32(four_at(rows + r * stride + k));
            sums[r][0] = (avx_vnni_sums)_mm256_dpbusd_avx_epi32((__m256i)sums[r][0], left, row);
            sums[r][1] = (avx_vnni_sums)_mm256_dpbusd_avx_epi32((__m256i)sums[r][1], right, row);
        }
    } while ((k += 4) < width);
    for (int r = 0; r < height; r++)
        for (int half = 0; half < 2; half++) memcpy(products[r] + 8 * half, &sums[r][half], 32);
    test_sixteen(batch, first, height, products);
}

AVX_VNNI static void avx_vnni_sift(const Batch *batch) { SIFT_BY(avx_vnni_rows, AVX_VNNI_ROWS, batch); }

static const Tile avx_vnni_tile = {
    "avx_vnni", 220, 16, 4, VNNI_OFFSET, whole_byte_gain, vnni_open, avx_vnni_sift,
};
