/* The blocked product of int8 and uint8 matrices, over one of three kinds of register tile.
 *
 * A panel of `width` lines is 32-bit words: first a term for each line, which is added to its
 * results, and then PACKED_BYTES times `width` words for each quad of depth. Each tile defines:
 *
 *     TILE_ROWS, TILE_VECTORS, PACKED_BYTES, TILE_INSTRUCTIONS
 *     STEP_QUADS                           the quads of depth in a step of its loop
 *     packing_mask(block, is_a)            what store_lines needs to know of the dtypes
 *     store_lines(to, width, square, mask) puts four lines of one quad in their place
 *     finish_panel(panel, width, quads, block, is_a)       sets the terms, which start as zeros
 *     add_step(sums, a, b, vectors, b_is_signed)
 *     sums_at(sums, row, vector)           a vector of results, once every step is added
 */
#if !defined(__clang__)
/* Or gcc loads all of a step's operands first, and runs out of registers. */
#pragma GCC optimize("no-schedule-insns")
#endif
#include "quads.h"

#define TILE_COLS (TILE_VECTORS * LANES)
/* How far ahead of the tile B is fetched. */
#define PREFETCH_B_BYTES 768

#if HAS_QUAD_INSTRUCTION
#include "tile_quads.inc"
#elif defined(__aarch64__)
#include "tile_smlal.inc"
#else
#include "tile_winograd.inc"
#endif

#include "pack.inc"

struct tile {
    const uint32_t *a, *b;
    char *c;
    int64_t c_row, quads;
    int rows, cols;
    bool accumulate, b_is_signed;
};

typedef uint32_t tile_sums[TILE_ROWS][TILE_COLS];

AA_INLINE void multiply_vectors(tile_sums results, const struct tile *t, const int vectors,
                                const bool b_is_signed) {
    enum { STEP_WORDS = STEP_QUADS * PACKED_BYTES };
    accumulator sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED for (int i = 0; i < TILE_ROWS; i++)
        UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] = (accumulator){0};
    const uint32_t *a = t->a + TILE_ROWS, *b = t->b + TILE_COLS;
    const uint32_t *const end = a + t->quads * PACKED_BYTES * TILE_ROWS;
    do {
        UNROLLED for (int at = 0; at < STEP_WORDS * TILE_COLS * 4; at += 64)
            aa_prefetch(b, PREFETCH_B_BYTES + at);
        add_step(sums, a, b, vectors, b_is_signed);
        a += STEP_WORDS * TILE_ROWS;
        b += STEP_WORDS * TILE_COLS;
    } while (a != end);
    UNROLLED for (int i = 0; i < TILE_ROWS; i++)
        UNROLLED for (int v = 0; v < vectors; v++)
            store_quads(&results[i][v * LANES], sums_at(sums, i, v));
}

AA_INLINE void multiply_as(tile_sums results, const struct tile *t, const bool b_is_signed) {
    if (t->cols <= LANES)
        multiply_vectors(results, t, 1, b_is_signed);
    else if (TILE_VECTORS > 2 && t->cols <= 2 * LANES)
        multiply_vectors(results, t, 2, b_is_signed);
    else
        multiply_vectors(results, t, TILE_VECTORS, b_is_signed);
}

static __attribute__((noinline)) void multiply_tile(tile_sums results, const struct tile *t) {
    if (HAS_QUAD_INSTRUCTION && t->b_is_signed)
        multiply_as(results, t, true);
    else
        multiply_as(results, t, false);
}

AA_INLINE void store_tile(const struct tile t, tile_sums results) {
    const int whole = t.cols / LANES * LANES, left = t.cols - whole;
    for (int i = 0; i < t.rows; i++) {
        uint32_t *c = (uint32_t *)(t.c + i * t.c_row);
        UNROLLED for (int j = 0; j < TILE_COLS; j += LANES) {
            if (j >= whole) break;
            const vquads sums = load_quads(results[i] + j) + load_quads(t.b + j) + t.a[i];
            store_quads(c + j, t.accumulate ? sums + load_quads(c + j) : sums);
        }
    }
    /* Partial moves of floats keep their bits. */
    for (int i = 0; left && i < t.rows; i++) {
        float *c = (float *)(t.c + i * t.c_row) + whole;
        vquads sums = load_quads(results[i] + whole) + load_quads(t.b + whole) + t.a[i];
        if (t.accumulate) sums += (vquads)vf32_load_partial(c, left);
        vf32_store_partial(c, (vf32)sums, left);
    }
}

static void multiply_block(const struct aa_block *block) {
    const struct aa_product *p = &block->product;
    const int64_t words = line_words(p->k);
    struct aa_next_rows next_rows = block->next_rows;
    struct tile t = {
        .c_row = p->c_row,
        .quads = quads_in(p->k),
        .accumulate = block->accumulate,
        .b_is_signed = aa_is_int8(p->b_source),
    };
    for (int64_t row = 0; row < p->m; row += TILE_ROWS) {
        t.rows = min64(TILE_ROWS, p->m - row);
        t.a = (const uint32_t *)block->packed_a + row * words;
        const int64_t first = max64(0, block->diagonal + row) / TILE_COLS * TILE_COLS;
        for (int64_t col = first; col < p->n; col += TILE_COLS) {
            t.cols = min64(TILE_COLS, p->n - col);
            t.b = (const uint32_t *)block->packed_b + col * words;
            t.c = p->c + row * p->c_row + col * p->c_col;
            for (int i = 0; i < t.rows; i++)
                UNROLLED for (int at = 0; at < TILE_COLS * 4 + 64; at += 64)
                    aa_prefetch(t.c, i * t.c_row + at);
            aa_fetch_next_rows(&next_rows);
            tile_sums results __attribute__((aligned(64)));
            multiply_tile(results, &t);
            store_tile(t, results);
        }
    }
}

const struct aa_tiles AA_NAME(aa_byte_tiles) = {
    .lanes = LANES,
    .rows = TILE_ROWS,
    .cols = TILE_COLS,
    .packed_bytes = PACKED_BYTES,
    .line_bytes = sizeof(uint32_t),
    .reads_only_panels = true,
    .instructions = TILE_INSTRUCTIONS,
    .pack_a = pack_a,
    .pack_b = pack_b,
    .multiply_block = multiply_block,
};
