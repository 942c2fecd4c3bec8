/* 6 rows by 16 columns, summed in 16 bits, which takes half the multiplications of widening.
 *
 * maddubs adds two products of an unsigned and a signed byte, and saturates. With bytes within 90
 * and an offset of 90, the sum is at most 2 * 180 * 90 < 2^15. Each 16-bit lane then sums a run:
 * every other two of the features in a block of 64. It opens at minus the offset's part, and may
 * wrap, as only its end counts. That is the product of two runs, which `gain` keeps no longer
 * than 181, so by Cauchy-Schwarz it is at most 181^2 < 2^15. */
#include "x86_tile.h"

enum { AVX2_ROWS = 6, AVX2_LIMIT = 90, AVX2_BLOCK = 64 };
typedef uint16_t avx2_runs __attribute__((vector_size(32)));

static double avx2_gain(const double *point, ptrdiff_t width) {
    double rounding = 0.5 * sqrt(AVX2_BLOCK / 2);
    __m256d runs = _mm256_setzero_pd(); /* the longest of each kind, twice */
    for (ptrdiff_t start = 0; start < width; start += AVX2_BLOCK) {
        __m256d squares = _mm256_setzero_pd();
        for (ptrdiff_t k = start; k < start + AVX2_BLOCK && k < width; k += 4) {
            __m256d four = _mm256_loadu_pd(point + k);
            squares = _mm256_fmadd_pd(four, four, squares);
        }
        runs = _mm256_max_pd(runs, _mm256_hadd_pd(squares, squares));
    }
    double longest = sqrt(fmax(runs[0], runs[2]));
    return fmin(AVX2_LIMIT / largest_size(point, width), (181 - rounding) / longest);
}

static void avx2_open(int8_t *row, ptrdiff_t width) {
    for (ptrdiff_t start = 0; start < width; start += AVX2_BLOCK) {
        __m128i runs = _mm_setzero_si128();
        for (ptrdiff_t k = start; k < start + AVX2_BLOCK && k < width; k += WIDTH_STEP) {
            __m128i bytes = _mm_loadu_si128((const __m128i *)(row + k));
            runs = _mm_sub_epi16(runs, _mm_maddubs_epi16(_mm_set1_epi8(AVX2_LIMIT), bytes));
        }
        runs = _mm_add_epi16(runs, _mm_srli_si128(runs, 8));
        runs = _mm_add_epi16(runs, _mm_srli_si128(runs, 4));
        memcpy(row + width + start / 16, &runs, 4);
    }
}

OP void avx2_rows(const Batch *batch, ptrdiff_t first, int height) {
    ptrdiff_t width = batch->width, stride = row_bytes(width);
    const int8_t *rows = batch->rows + first * stride;
    _Alignas(32) int32_t products[AVX2_ROWS][16];
    avx2_runs runs[AVX2_ROWS][2];
    for (ptrdiff_t start = 0; start < width; start += AVX2_BLOCK) {
        ptrdiff_t stop = start + AVX2_BLOCK < width ? start + AVX2_BLOCK : width;
        for (int r = 0; r < height; r++)
            runs[r][0] = runs[r][1] =
                (avx2_runs)_mm256_set1_epi32(four_at(rows + r * stride + width + start / 16));
        ptrdiff_t k = start;
        do {
            __m256i left = _mm256_loadu_si256((const __m256i *)(batch->panel + 16 * k));
            __m256i right = _mm256_loadu_si256((const __m256i *)(batch->panel + 16 * k + 32));
            for (int r = 0; r < height; r++) {
                __m256i row = _mm256_set1_epi32(four_at(rows + r * stride + k));
                runs[r][0] += (avx2_runs)_mm256_maddubs_epi16(left, row);
                runs[r][1] += (avx2_runs)_mm256_maddubs_epi16(right, row);
                /* All 16 registers are in use, and any reordering would spill some. */
                __asm__ volatile("" : "+x"(runs[r][0]), "+x"(runs[r][1]));
            }
        } while ((k += 4) < stop);
        for (int r = 0; r < height; r++)
            for (int half = 0; half < 2; half++) {
                __m256i *total = (__m256i *)products[r] + half;
                __m256i part = _mm256_madd_epi16((__m256i)runs[r][half], _mm256_set1_epi16(1));
                _mm256_store_si256(total, start ? _mm256_add_epi32(*total, part) : part);
            }
    }
    test_sixteen(batch, first, height, products);
}

static void avx2_sift(const Batch *batch) { SIFT_BY(avx2_rows, AVX2_ROWS, batch); }

static const Tile avx2_tile = {"avx2", 120, 16, 4, AVX2_LIMIT, avx2_gain, avx2_open, avx2_sift};
