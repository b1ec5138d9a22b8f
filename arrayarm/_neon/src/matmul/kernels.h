/* The kernels of one scalar type and instruction set, as the portable drivers see them.
 *
 * Complex products use the real kernels. A and C are read as real matrices of twice the width,
 * and each element of B is packed as the block [re im; -im re], which gives the textbook formula
 * term for term. Signed integers use the unsigned kernels, since wrapping makes them the same. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "schedule.h"
#include "tables.h"

/* Arrays of accumulators stay in registers only if every loop over them is unrolled. */
#define UNROLLED _Pragma("GCC unroll 16")

/* In place of a dtype: the kernels' own scalars, which need no conversion. */
enum { AA_OWN = AA_DTYPES };

struct aa_dots;

/* Adds some dot products to their totals, which are of the kernels' type for long sums. */
typedef void aa_add_runs(void *totals, const struct aa_dots *piece);

/* c[i] = sum over p of a[i, p] x[i, p], with strides in bytes. */
struct aa_dots {
    const char *a, *x;
    const struct aa_source *a_source, *x_source;
    aa_add_runs *add_alike_runs;
    int64_t rows, length, a_row, a_col, x_row, x_col;
    int parts;
};

/* How the kernels read an operand of one dtype. */
struct aa_source {
    int dtype;
    /* Converts `lines` runs of `length` elements to adjacent scalars. Strides are in bytes. */
    void (*stage)(void *to, const char *from, int64_t lines, int64_t line_stride, int64_t length,
                  int64_t stride);
    /* The dot kernel's loops along and down an A that they convert in registers, or NULL. */
    aa_add_runs *add_runs;
    void (*add_columns)(void *sums, const struct aa_dots *piece);
    /* The loop along an A and an x that both have this dtype, or NULL. */
    aa_add_runs *add_alike_runs;
};

/* `count` products C = A B, each a step after the last. Sizes are in elements and strides in
 * bytes. Only the kernels for a few vectors take a C whose rows are not contiguous. */
struct aa_product {
    const char *a, *b;
    char *c;
    const struct aa_source *a_source, *b_source;
    /* Set if the dot kernel is to read both operands where they lie. */
    aa_add_runs *add_alike_runs;
    int64_t m, n, k;
    int64_t a_row, a_col, b_row, b_col, c_row, c_col;
    int64_t count, a_step, b_step, c_step;
    int parts; /* scalars in an element: 2 if complex */
};

/* Multiplies without packing A. The scratch has AA_DOTS_SCRATCH_BYTES. */
typedef void aa_multiply_in_place(const struct aa_product *product, struct aa_workspace *workspace);

/* The rows of A that will be converted next. A few are fetched before each tile, so that the wait
 * for memory passes during the arithmetic. */
struct aa_next_rows {
    uintptr_t first;
    int64_t count, stride, bytes, per_tile;
};

/* A block that fits the caches. A packed operand is read in place of the product's own. */
struct aa_block {
    struct aa_product product;
    const void *packed_a, *packed_b;
    bool accumulate;
    /* Row i needs only the columns from diagonal + i on. */
    int64_t diagonal;
    struct aa_next_rows next_rows;
};

enum {
    /* The small kernel can copy a B of this many scalars, rows by columns. */
    AA_SMALL_DEPTH = 16,
    AA_SMALL_WIDTH = 15,
    /* The most columns of B that the kernels for a few vectors take. */
    AA_FEW_VECTORS = 8,
    /* Those for floats keep this much of each column of B, or of its sums, at a time. */
    AA_FEW_RUN_BYTES = 4096,
    /* Shorter dot products are not worth a vector, and the dot kernel does not convert them. */
    AA_DOTS_SHORT = 8,
    /* The dot kernel takes this many results at a time when it runs down the columns of A. */
    AA_DOTS_STRIP = 4096,
    /* The most of one operand that is converted at a time, which stays in the L1 cache. */
    AA_STAGED_BYTES = 16 << 10,
    AA_DOTS_SCRATCH_BYTES = 4 * AA_DOTS_STRIP * 8,
};

/* A register tile, and the packing that goes with it. */
struct aa_tiles {
    int lanes, rows, cols;
    /* What a panel takes for each scalar, and for each row of A or column of B besides. */
    int packed_bytes, line_bytes;
    /* Whether the tile is faster on a packed A even where A's own layout suits it. */
    bool prefers_packed_a;
    bool reads_only_panels;
    /* For profiles, what multiplies an unsigned and a signed B. Only tiles for bytes have them. */
    const char *instructions[2];

    /* `staged` has AA_STAGED_BYTES if the operand is converted. */
    void (*pack_a)(void *panels, const struct aa_product *block, void *staged);
    void (*pack_b)(void *panels, const struct aa_product *block, void *staged);
    void (*multiply_block)(const struct aa_block *block);
};

struct aa_matmul_kernels {
    int scalar_bytes;
    /* By dtype, with AA_OWN last. */
    const struct aa_source *sources;
    struct aa_tiles tiles;

    /* For n of 2 or more, and no conversion. A complex A has contiguous rows. */
    void (*small)(const struct aa_product *product);
    /* c[i] = A[i, :] . B[:, i], a matrix-vector product where b_col is 0. */
    void (*dots)(const struct aa_product *product, void *scratch);
    /* Contiguous rows of A, of a vector or more, by a few columns of B. Only for real floats, and
     * for an A that has the kernels' own dtype or `add_alike_runs`. */
    aa_multiply_in_place *few_vectors;
    /* The same for contiguous columns of A and no conversion. B is no wider than a tile is tall. */
    aa_multiply_in_place *few_vectors_down;

    /* Adds up, in order, `terms` runs of `length` scalars that lie `step` bytes apart. */
    void (*merge)(void *sums, const void *first, int64_t length, int64_t terms, int64_t step);
    /* Fills rows [first, last) of a square matrix, left of the diagonal, from its upper half. */
    void (*mirror)(void *matrix, int64_t size, int64_t first, int64_t last);
    /* Rounds sums to float16 or bfloat16. Only the float32 kernels have it. */
    void (*round_sums)(int dtype, void *halves, const void *sums, int64_t count);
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

/* The address may lie outside the array, so it is not formed by pointer arithmetic. */
static inline __attribute__((always_inline)) void aa_prefetch(const void *base, int64_t bytes) {
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)bytes));
}

static inline void aa_fetch_next_rows(struct aa_next_rows *rows) {
    for (int64_t left = min64(rows->per_tile, rows->count); left > 0; left--) {
        for (uintptr_t at = rows->first & -64; at < rows->first + rows->bytes; at += 64)
            __builtin_prefetch((const void *)at, 0, 2);
        rows->first += rows->stride;
        rows->count--;
    }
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
