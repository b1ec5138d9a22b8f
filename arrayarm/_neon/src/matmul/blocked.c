#include "blocked.h"

#include "pool.h"

/* A tile's rows of A get this share of the L1 cache, and a block of B this share of the L2. */
#define L1_PERCENT 33
#define L2_PERCENT 50
#define MIN_DEPTH 64
#define MAX_DEPTH 512
/* Tiles for bytes take several scalars a step, so their limit is on a line of a panel. */
#define MAX_NARROW_LINE_BYTES 1024
#define MIN_B_BYTES (64 << 10)
#define MAX_B_BYTES (1 << 20)

/* Vector multiply-adds in a block, the least that one thread takes from another. */
#define BLOCK_OPERATIONS (1 << 16)
/* Storing a tile costs about as much as this many steps of depth. */
#define STORE_STEPS 16
/* A column-major A is packed in blocks at least this tall, so that whole cache lines are used. */
#define PACKED_A_MIN_BYTES 192
#define MAX_BLOCK_ROWS 1024

/* An operand is read in place if steps of depth are at most this far apart... */
#define DIRECT_STRIDE_BYTES 512
/* ...and, for B, if no more rows than this would share the cost of packing it. */
#define DIRECT_B_MAX_ROWS 64
/* If so few tiles read them, steps may be further apart: when they are few enough for the hardware
 * prefetcher, or lie in the cache and do not share its sets. */
#define FAR_STEPS_MAX_TILES 4
#define FAR_STEPS_STREAMS 8
#define FAR_STEPS_CACHED_BYTES (256 << 10)
#define CONFLICTING_STRIDE_BYTES 1024
/* Where the tile prefers a packed A, it is packed for this many tiles across and more. */
#define PACK_A_FROM_TILES 4
/* The matrices of a stack are prefetched whole, up to this size. */
#define FETCHED_MATRIX_BYTES (32 << 10)

/* Whether an operand whose steps of depth lie `stride` apart is best read in place by `tiles`. */
static bool has_near_steps(int64_t stride, int64_t depth, int64_t tiles) {
    stride = abs64(stride);
    if (stride <= DIRECT_STRIDE_BYTES) return true;
    if (tiles > FAR_STEPS_MAX_TILES) return false;
    return depth <= FAR_STEPS_STREAMS ||
           (stride * depth <= FAR_STEPS_CACHED_BYTES && stride % CONFLICTING_STRIDE_BYTES != 0);
}

static bool has_near_rows(const struct aa_tiles *tiles, const struct aa_product *p) {
    return has_near_steps(p->b_row, p->k, divide_up(p->m, tiles->rows));
}

static bool should_pack_a(const struct aa_tiles *tiles, const struct aa_product *p) {
    const int64_t size = tiles->packed_bytes;
    if (tiles->reads_only_panels) return true;
    if (tiles->prefers_packed_a && p->n * p->parts >= PACK_A_FROM_TILES * tiles->cols) return true;
    /* Converted rows serve the tile as they are. */
    if (aa_converts(p->a_source)) return abs64(p->a_row) < abs64(p->a_col);
    if (p->parts == 2) return p->a_col != 2 * size;
    if (abs64(p->a_col) <= 2 * size) return false;
    return abs64(p->a_row) > size || !has_near_steps(p->a_col, p->k, divide_up(p->n, tiles->cols));
}

static bool should_pack_b(const struct aa_tiles *tiles, const struct aa_product *p) {
    if (aa_converts(p->b_source)) return true;
    return p->parts == 2 || p->b_col != tiles->packed_bytes || p->n % tiles->lanes != 0 ||
           !has_near_rows(tiles, p) || p->m > DIRECT_B_MAX_ROWS;
}

static bool can_read_past_rows_of_b(const struct aa_tiles *tiles, const struct aa_product *p) {
    return !aa_converts(p->b_source) && p->parts == 1 && p->b_col == tiles->packed_bytes &&
           p->b_row == p->n * p->b_col && has_near_rows(tiles, p) &&
           p->m <= DIRECT_B_MAX_ROWS / 2;
}

static int64_t clamp(int64_t x, int64_t low, int64_t high) { return max64(low, min64(x, high)); }

struct aa_blocking aa_choose_blocking(const struct aa_tiles *tiles, int64_t scalar_bytes,
                                      const struct aa_product *p, bool upper_only) {
    const struct aa_caches caches = aa_cache_sizes();
    const int64_t size = tiles->packed_bytes;
    const int64_t max_depth = size < scalar_bytes ? MAX_NARROW_LINE_BYTES / size : MAX_DEPTH;
    struct aa_blocking blocking = {
        .tiles = tiles,
        .scalar_bytes = scalar_bytes,
        .packs_a = should_pack_a(tiles, p),
        .packs_b = should_pack_b(tiles, p),
        .packs_only_end_of_b = can_read_past_rows_of_b(tiles, p),
        .upper_only = upper_only,
    };

    /* In scalars, until they are stored. */
    int64_t depth = caches.l1 * L1_PERCENT / 100 / (tiles->rows * size);
    depth = even_part(p->k * p->parts, clamp(depth, MIN_DEPTH, max_depth), 16);
    int64_t b_bytes = clamp(caches.l2 * L2_PERCENT / 100, MIN_B_BYTES, MAX_B_BYTES);
    int64_t cols = even_part(p->n * p->parts, b_bytes / (depth * size), tiles->cols);
    int64_t vectors = divide_up(min64(cols, p->n * p->parts), tiles->lanes);
    int64_t rows = BLOCK_OPERATIONS / (vectors * (depth * size / scalar_bytes + STORE_STEPS));
    if (blocking.packs_a && abs64(p->a_row) < abs64(p->a_col))
        rows = max64(rows, PACKED_A_MIN_BYTES / size);
    rows = round_up(clamp(rows, 1, min64(p->m, MAX_BLOCK_ROWS)), tiles->rows);

    blocking.rows = rows;
    blocking.cols = cols / p->parts;
    blocking.depth = depth / p->parts;
    const int64_t line = depth * size + tiles->line_bytes;
    blocking.packed_b_bytes = blocking.packs_b ? round_up(cols * line, 64) : 0;
    const bool copies_a = blocking.packs_a || aa_converts(p->a_source);
    blocking.packed_bytes = blocking.packed_b_bytes + (copies_a ? round_up(rows * line, 64) : 0);
    blocking.scratch_bytes = blocking.packed_bytes + (converts_either(p) ? AA_STAGED_BYTES : 0);
    return blocking;
}

/* Those below a block, of the `rows_left` that A has there. Tiles fetch an unconverted A's. */
static struct aa_next_rows next_rows(const struct aa_tiles *tiles, const struct aa_product *block,
                                     int64_t rows_left) {
    if (!aa_converts(block->a_source) || block->a_col != aa_sizes[block->a_source->dtype])
        return (struct aa_next_rows){0};
    return (struct aa_next_rows){
        .first = (uintptr_t)block->a + block->m * block->a_row,
        .count = min64(block->m, rows_left),
        .stride = block->a_row,
        .bytes = block->k * block->a_col,
        .per_tile = divide_up(tiles->rows * tiles->cols, max64(block->n, tiles->cols)),
    };
}

void aa_multiply_block(const struct aa_blocking *blocking, const struct aa_product *p, int64_t row,
                       int64_t col, int64_t at, struct aa_workspace *workspace) {
    const struct aa_tiles *tiles = blocking->tiles;
    struct aa_block block = {
        .product = *p,
        .accumulate = at > 0,
        .diagonal = blocking->upper_only ? row - col : -blocking->rows,
    };
    struct aa_product *part = &block.product;
    part->m = min64(blocking->rows, p->m - row);
    part->n = min64(blocking->cols, p->n - col);
    part->k = min64(blocking->depth, p->k - at);
    if (part->m <= 0 || part->k <= 0 || block.diagonal >= part->n) return;
    part->a += row * p->a_row + at * p->a_col;
    part->b += at * p->b_row + col * p->b_col;
    block.next_rows = next_rows(tiles, part, p->m - row - part->m);

    if (blocking->packs_a) {
        char *panels = workspace->scratch + blocking->packed_b_bytes;
        tiles->pack_a(panels, part, workspace->scratch + blocking->packed_bytes);
        block.packed_a = panels;
    } else if (aa_converts(p->a_source)) {
        aa_stage(p->a_source, workspace->scratch + blocking->packed_b_bytes, blocking->scalar_bytes,
                 &part->a, part->m, &part->a_row, part->k, &part->a_col, false);
    }

    const bool is_near_end = (p->k - at - part->k) * p->n < tiles->lanes;
    const bool packs_b = blocking->packs_b && (is_near_end || !blocking->packs_only_end_of_b);
    const int64_t in_place = part->n / tiles->cols * tiles->cols;
    if (packs_b && blocking->packs_only_end_of_b && in_place) {
        struct aa_block head = block;
        head.product.n = in_place;
        tiles->multiply_block(&head);
        part->n -= in_place;
        part->b += in_place * p->b_col;
        part->c += in_place * p->c_col;
        block.diagonal -= in_place;
        if (part->n == 0) return;
    }
    if (packs_b) {
        if (workspace->packed_b != part->b || workspace->packed_depth != part->k ||
            workspace->packed_cols != part->n) {
            tiles->pack_b(workspace->scratch, part, workspace->scratch + blocking->packed_bytes);
            workspace->packed_b = part->b;
            workspace->packed_depth = part->k;
            workspace->packed_cols = part->n;
        }
        block.packed_b = workspace->scratch;
    }
    tiles->multiply_block(&block);
}

/* Tiles hop about a small matrix, which the hardware prefetcher cannot follow along a stack. */
static void fetch_matrix(const char *start, int64_t bytes) {
    for (int64_t at = 0; bytes <= FETCHED_MATRIX_BYTES && at < bytes; at += 64)
        __builtin_prefetch((const void *)((uintptr_t)start + at), 0, 2);
}

void aa_multiply_all_blocks(const struct aa_blocking *blocking, const struct aa_product *product,
                            struct aa_workspace *workspace) {
    for (int64_t i = 0; i < product->count; i++) {
        struct aa_product p = *product;
        p.a += i * p.a_step;
        p.b += i * p.b_step;
        char *const c = p.c + i * p.c_step;
        fetch_matrix(p.a, p.a_step);
        fetch_matrix(p.b, p.b_step);
        for (int64_t col = 0; col < p.n; col += blocking->cols)
            for (int64_t at = 0; at < p.k; at += blocking->depth)
                for (int64_t row = 0; row < p.m; row += blocking->rows) {
                    p.c = c + row * p.c_row + col * p.c_col;
                    aa_multiply_block(blocking, &p, row, col, at, workspace);
                }
    }
}
