/* Plain dot products of signed bytes, which a compiler turns into the vectors that it has. */
#include "tile.h"

enum { PORTABLE_COLUMNS = 4, PORTABLE_ROWS = 2 };

OP void portable_rows(const Batch *batch, ptrdiff_t first, int height) {
    ptrdiff_t width = batch->width, stride = row_bytes(width);
    const int8_t *rows = batch->rows + first * stride, *panel = (const int8_t *)batch->panel;
    int32_t products[PORTABLE_ROWS][PORTABLE_COLUMNS] = {{0}};
    float margins[PORTABLE_COLUMNS];
    for (ptrdiff_t k = 0; k < width; k++)
        for (int r = 0; r < height; r++)
            for (int c = 0; c < PORTABLE_COLUMNS; c++)
                products[r][c] += rows[r * stride + k] * panel[c * width + k];
    hand_over(batch, first, height, products, PORTABLE_COLUMNS);
    for (int r = 0; r < height; r++) {
        margins_of(batch, first + r, products[r], PORTABLE_COLUMNS, margins);
        batch->hits[first + r] = 0;
        for (int c = 0; c < PORTABLE_COLUMNS; c++) batch->hits[first + r] |= (margins[c] < 0) << c;
    }
}

static void portable_sift(const Batch *batch) { SIFT_BY(portable_rows, PORTABLE_ROWS, batch); }

static const Tile portable_tile = {
    "portable", 10, PORTABLE_COLUMNS, 0, 0, whole_byte_gain, open_nothing, portable_sift,
};
