/* Chooses how a stack of products is computed and divided. Whatever affects the result's bits is
 * chosen from the operands alone, never from the number of threads. */
#pragma once
#include "api/matmul.h"
#include "blocked.h"
#include "halves.h"
#include "registry.h"

/* On AA_PATH_FEW_VECTORS each row of A is read once, for all of a few columns of B. */
enum aa_path { AA_PATH_SMALL, AA_PATH_DOTS, AA_PATH_FEW_VECTORS, AA_PATH_BLOCKED };

struct aa_strategy {
    const struct aa_matmul_kernels *kernels;
    const struct aa_tiles *tiles;
    /* If set, it takes the place of the dot kernel. */
    aa_multiply_in_place *multiply_in_place;
    /* Whether the kernel multiplies int8 and uint8 as they are. */
    bool reads_bytes;
    /* For profiles, the instruction for narrow operands that is used, or NULL. */
    const char *instruction;
    enum aa_path path;
    /* An element's size in the sums. Those of a 16-bit float result are float32 until the end. */
    int64_t element_bytes;
    int dtype;
    int workers;

    /* The first product of the stack, as the path's kernel takes it. `c` is not set. */
    struct aa_product first;
    /* The stack's axes, which are the plan's leading ones, and its size. */
    int axes;
    const int64_t *extent, *a_step, *b_step;
    int64_t matrices;

    /* A deep product is split into chunks whose results are added afterwards. A "unit" is one
     * chunk of one matrix. */
    int64_t chunks, chunk_depth;
    /* x.T @ x: the upper triangle is computed and then mirrored. */
    bool symmetric;
    struct aa_blocking blocking;

    /* Either a region is a group of whole units or a band of one's rows, and has one step, or it
     * is a band of one block of columns, and has a step for each block. */
    bool stepped;
    int64_t group, band_rows, bands, column_blocks;
};

void aa_choose_strategy(struct aa_strategy *strategy, const struct aa_matmul_plan *plan,
                        const char *a, const char *b);

/* Whether a stepped product keeps each region's sums, a band by a block of columns, apart from
 * the result. */
static inline bool aa_keeps_region_sums(const struct aa_strategy *s) {
    return aa_is_half(s->dtype) && s->chunks == 1 && s->first.k > s->blocking.depth;
}

/* How many threads repay their waking on a job of this many cycles. */
int aa_workers_for(double cycles);
