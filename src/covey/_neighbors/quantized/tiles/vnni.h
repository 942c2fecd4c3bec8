/* 6 rows by 64 columns of AVX-512 VNNI, whose dpbusd adds four products of an unsigned and a signed
 * byte to 32 bits, exactly. */
#include "x86_tile.h"

#define VNNI __attribute__((target("avx512vnni")))

enum { VNNI_ROWS = 6, VNNI_VECS = 4 };
/* As __m512i, whose lanes are of 64 bits, GCC would copy and spill them at every step. */
typedef int32_t vnni_sums __attribute__((vector_size(64)));

VNNI OP void vnni_rows(const Batch *batch, ptrdiff_t first, int height) {
    ptrdiff_t width = batch->width, stride = row_bytes(width), k = 0;
    const int8_t *rows = batch->rows + first * stride;
    _Alignas(64) int32_t products[VNNI_ROWS][16 * VNNI_VECS];
    _Alignas(64) float margins[16 * VNNI_VECS];
    vnni_sums sums[VNNI_ROWS][VNNI_VECS];
    __m512i columns[VNNI_VECS];
    for (int r = 0; r < height; r++)
        for (int v = 0; v < VNNI_VECS; v++)
            sums[r][v] = (vnni_sums)_mm512_set1_epi32(four_at(rows + r * stride + width));
    do {
        for (int v = 0; v < VNNI_VECS; v++)
            columns[v] = _mm512_loadu_si512(batch->panel + 16 * VNNI_VECS * k + 64 * v);
        for (int r = 0; r < height; r++) {
            __m512i row = _mm512_set1_epi32(four_at(rows + r * stride + k));
            for (int v = 0; v < VNNI_VECS; v++)
                sums[r][v] = (vnni_sums)_mm512_dpbusd_epi32((__m512i)sums[r][v], columns[v], row);
        }
    } while ((k += 4) < width);
    for (int r = 0; r < height; r++)
        for (int v = 0; v < VNNI_VECS; v++) memcpy(products[r] + 16 * v, &sums[r][v], 64);
    hand_over(batch, first, height, products, 16 * VNNI_VECS);
    for (int r = 0; r < height; r++) {
        uint64_t hits = 0;
        margins_of(batch, first + r, products[r], 16 * VNNI_VECS, margins);
        for (int v = 0; v < VNNI_VECS; v++) {
            __m512 margin = _mm512_load_ps(margins + 16 * v);
            hits |= (uint64_t)_mm512_cmp_ps_mask(margin, _mm512_setzero_ps(), _CMP_LT_OQ) << 16 * v;
        }
        batch->hits[first + r] = hits;
    }
}

VNNI static void vnni_sift(const Batch *batch) { SIFT_BY(vnni_rows, VNNI_ROWS, batch); }

static const Tile vnni_tile = {
    "vnni", 400, 16 * VNNI_VECS, 4, VNNI_OFFSET, whole_byte_gain, vnni_open, vnni_sift,
};
