/* What an integer tile is, and the test of a pair that all of them share. rows.pyx proves it.
 *
 * A panel holds the bytes of `columns` points, each plus `offset`: `group` features of the first
 * point, as many of the second, and so on. A row holds one point's bytes in order, followed by
 * whatever `open` writes there. Widths are multiples of WIDTH_STEP.
 *
 * A new tile is a file like the others, which ends in a Tile, and a line in tiles.h. */
#ifndef COVEY_TILE_H
#define COVEY_TILE_H

#include "simd.h"

enum { WIDTH_STEP = 16, MAX_COLUMNS = 64 };

typedef struct { float *base, *scale, *lead, *tail, *lightness, *search_radius; } Terms;

typedef struct {
    const uint8_t *panel;
    const int8_t *rows;
    ptrdiff_t n_rows, width;
    Terms of_rows, of_columns;
    int is_folded;
    uint64_t *hits; /* for each row, a bit for each column that may be within the search radius */
    int32_t *products; /* if given, these are wanted, in rows MAX_COLUMNS apart */
} Batch;

typedef struct {
    const char *name;
    int rate;                   /* about how many products a core makes in a nanosecond */
    int columns, group, offset; /* a group of 0 is the whole width */
    /* The most that a point may be multiplied by before it is rounded to bytes. */
    double (*gain)(const double *point, ptrdiff_t width);
    void (*open)(int8_t *row, ptrdiff_t width);
    void (*sift)(const Batch *batch);
} Tile;

OP ptrdiff_t row_bytes(ptrdiff_t width) { return width + (width / 16 + 64) / 64 * 64; }

/* Copies a point's bytes between rows and panels. In a row its pieces are `group` apart, and in a
 * panel `columns` times that. A constant size is one move. */
OP void copy_pieces(void *to, ptrdiff_t to_step, const void *from, ptrdiff_t from_step,
                    ptrdiff_t group, ptrdiff_t width) {
    char *target = to;
    const char *source = from;
    for (ptrdiff_t k = 0; k < width; k += group, target += to_step, source += from_step)
        if (group == 4) memcpy(target, source, 4);
        else if (group == 8) memcpy(target, source, 8);
        else memcpy(target, source, group);
}

/* The `gain` and the `open` of a tile that takes any signed bytes as they are. */
static inline double whole_byte_gain(const double *point, ptrdiff_t width) {
    return 127 / largest_size(point, width);
}

static inline void open_nothing(int8_t *row, ptrdiff_t width) { (void)row, (void)width; }

#if defined(HAS_FMA)
OP float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
#else
OP float multiply_add(float a, float b, float c) { return a * b + c; }
#endif

/* Gives the batch the products of `height` rows, if it wants them. */
OP void hand_over(const Batch *batch, ptrdiff_t first, int height, const void *products, int columns) {
    if (!batch->products) return;
    for (int r = 0; r < height; r++)
        memcpy(batch->products + (first + r) * MAX_COLUMNS, (const char *)products + 4 * r * columns,
               4 * columns);
}

/* Negative for the columns that the products cannot prove beyond the radius of both ends. */
OP void margins_of(const Batch *batch, ptrdiff_t row, const int32_t *products, int columns,
                   float *restrict margins) {
    Terms own = batch->of_rows, others = batch->of_columns;
    float base = own.base[row], scale = own.scale[row], lead = own.lead[row], tail = own.tail[row];
    float lightness = own.lightness[row], search_radius = own.search_radius[row];
    int is_folded = batch->is_folded;
    for (int c = 0; c < columns; c++) {
        float theirs = others.search_radius[c];
        float farther = search_radius > theirs ? search_radius : theirs;
        float head = multiply_add(scale * others.scale[c], (float)products[c], lead * others.lead[c]);
        float least = multiply_add(-tail, others.tail[c], base + others.base[c]);
        least -= is_folded ? fabsf(head) : head;
        margins[c] = multiply_add(-farther, lightness + others.lightness[c], least);
    }
}

/* A tile's `sift`, from a function that takes `height` rows or one, given as a constant. */
#define SIFT_BY(sift_rows, height, batch)                                              \
    do {                                                                               \
        ptrdiff_t row = 0;                                                             \
        for (; row + (height) <= (batch)->n_rows; row += (height)) sift_rows(batch, row, height); \
        for (; row < (batch)->n_rows; row++) sift_rows(batch, row, 1);                 \
    } while (0)

#endif
