/* The general product, in blocks that fit the caches. */
#pragma once
#include "kernels.h"
#include "schedule.h"

/* Sizes are in elements. Only `depth` affects the result's bits. */
struct aa_blocking {
    const struct aa_tiles *tiles;
    int64_t scalar_bytes;
    int64_t rows, cols, depth;
    bool packs_a, packs_b;
    /* B is packed only where a row's last vector would pass the end of B, not just of the row. */
    bool packs_only_end_of_b;
    /* Tiles wholly below the diagonal are left unwritten. */
    bool upper_only;
    /* The scratch holds a packed B, a packed or converted A, and then room to convert in. */
    size_t packed_b_bytes, packed_bytes, scratch_bytes;
};

struct aa_blocking aa_choose_blocking(const struct aa_tiles *tiles, int64_t scalar_bytes,
                                      const struct aa_product *product, bool upper_only);

/* Adds the block that starts at (row, col), and `at` deep, to its sums, which start at the
 * product's `c`. The block at depth 0 sets them. */
void aa_multiply_block(const struct aa_blocking *blocking, const struct aa_product *product,
                       int64_t row, int64_t col, int64_t at, struct aa_workspace *workspace);

void aa_multiply_all_blocks(const struct aa_blocking *blocking, const struct aa_product *product,
                            struct aa_workspace *workspace);
