/* The kernels of one scalar type and instruction set, as the portable drivers see them.
 *
 * Complex products use the real kernels. A and C are read as real matrices of twice the width,
 * and each element of B is packed as the block [re im; -im re], which gives the textbook formula
 * term for term. Signed integers use the unsigned kernels, since wrapping makes them the same. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tables.h"

/* In place of a dtype: the kernels' own scalars, which need no conversion. */
enum { AA_OWN = AA_DTYPES };

struct aa_dots;

/* How the kernels read an operand of one dtype. */
struct aa_source {
    int dtype;
    /* Converts `lines` runs of `length` elements to adjacent scalars. Strides are in bytes. */
    void (*stage)(void *to, const char *from, int64_t lines, int64_t line_stride, int64_t length,
                  int64_t stride);
    /* The dot kernel's loops along and down an A that they convert in registers, or NULL. */
    void (*add_runs)(void *totals, const struct aa_dots *piece);
    void (*add_columns)(void *sums, const struct aa_dots *piece);
};

/* `count` products C = A B, each a step after the last. Sizes are in elements and strides in
 * bytes. The rows of C are contiguous. */
struct aa_product {
    const char *a, *b;
    char *c;
    const struct aa_source *a_source, *b_source;
    int64_t m, n, k;
    int64_t a_row, a_col, b_row, b_col, c_row;
    int64_t count, a_step, b_step, c_step;
    int parts; /* scalars in an element: 2 if complex */
};

/* A block that fits the caches. A packed operand is read in place of the product's own. */
struct aa_block {
    struct aa_product product;
    const void *packed_a, *packed_b;
    bool accumulate;
    /* Row i needs only the columns from diagonal + i on. */
    int64_t diagonal;
};

enum {
    /* The most scalars in a row of A and of B that the small kernel takes. */
    AA_SMALL_DEPTH = 16,
    AA_SMALL_WIDTH = 15,
    /* Shorter dot products are not worth a vector, and the dot kernel does not convert them. */
    AA_DOTS_SHORT = 8,
    /* The dot kernel takes this many results at a time when it runs down the columns of A. */
    AA_DOTS_STRIP = 4096,
    /* The most of one operand that is converted at a time, which stays in the L1 cache. */
    AA_STAGED_BYTES = 16 << 10,
    AA_DOTS_SCRATCH_BYTES = 4 * AA_DOTS_STRIP * 8,
};

struct aa_matmul_kernels {
    int scalar_bytes, lanes, tile_rows, tile_cols;
    /* Whether the tile is faster on a packed A even where A's own layout suits it. */
    bool prefers_packed_a;
    /* By dtype, with AA_OWN last. */
    const struct aa_source *sources;

    /* `staged` has AA_STAGED_BYTES if the operand is converted. */
    void (*pack_a)(void *panels, const struct aa_product *block, void *staged);
    void (*pack_b)(void *panels, const struct aa_product *block, void *staged);
    void (*multiply_block)(const struct aa_block *block);

    /* For n of 2 or more, and no conversion. A complex A has contiguous rows. */
    void (*small)(const struct aa_product *product);
    /* c[i] = A[i, :] . B[:, i], a matrix-vector product where b_col is 0. */
    void (*dots)(const struct aa_product *product, void *scratch);

    /* Adds up, in order, `terms` runs of `length` scalars that lie `step` bytes apart. */
    void (*merge)(void *sums, const void *first, int64_t length, int64_t terms, int64_t step);
    /* Fills rows [first, last) of a square matrix, left of the diagonal, from its upper half. */
    void (*mirror)(void *matrix, int64_t size, int64_t first, int64_t last);
};

static inline int64_t min64(int64_t x, int64_t y) { return x < y ? x : y; }
static inline int64_t max64(int64_t x, int64_t y) { return x > y ? x : y; }
static inline int64_t abs64(int64_t x) { return x < 0 ? -x : x; }
static inline int64_t divide_up(int64_t x, int64_t y) { return (x + y - 1) / y; }
static inline int64_t round_up(int64_t x, int64_t unit) { return divide_up(x, unit) * unit; }

/* The size, a multiple of `unit`, of the fewest equal parts of `total` that are about `limit`. */
static inline int64_t even_part(int64_t total, int64_t limit, int64_t unit) {
    if (total <= limit) return round_up(total, unit);
    return round_up(divide_up(total, divide_up(total, max64(limit, unit))), unit);
}

static inline bool aa_converts(const struct aa_source *source) { return source->dtype != AA_OWN; }

static inline bool converts_either(const struct aa_product *p) {
    return aa_converts(p->a_source) || aa_converts(p->b_source);
}

/* Copies a matrix to adjacent scalars of `size` bytes, and makes its description the copy's. */
static inline void aa_stage(const struct aa_source *source, void *to, int64_t size,
                            const char **first, int64_t rows, int64_t *row, int64_t cols,
                            int64_t *col, bool by_columns) {
    const int64_t lines = by_columns ? cols : rows, length = by_columns ? rows : cols;
    int64_t *line_stride = by_columns ? col : row, *stride = by_columns ? row : col;
    if (*line_stride == length * *stride)
        source->stage(to, *first, 1, 0, lines * length, *stride);
    else
        source->stage(to, *first, lines, *line_stride, length, *stride);
    *first = to;
    *line_stride = length * size;
    *stride = size;
}

/* Whether the dot kernel runs its vectors down the columns of A, not along the rows. */
static inline bool dots_run_down(const struct aa_product *p, int64_t element_bytes) {
    const int64_t a_bytes = aa_converts(p->a_source) ? aa_sizes[p->a_source->dtype] : element_bytes;
    const int64_t b_bytes = aa_converts(p->b_source) ? aa_sizes[p->b_source->dtype] : element_bytes;
    /* Sliding windows are adjacent both ways, and the longer way is the quicker. */
    return p->m > 1 && p->a_row == a_bytes && (p->a_col != a_bytes || p->m > p->k) &&
           (p->b_col == 0 || (p->b_col == b_bytes && p->parts == 1));
}
