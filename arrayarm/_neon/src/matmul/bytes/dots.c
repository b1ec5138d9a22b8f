/* Products of a matrix of int8 or uint8 and a few vectors, which memory bandwidth bounds. */
#if !defined(__clang__)
/* Or gcc keeps each sum in two vector types, and copies between them at every step. */
#pragma GCC optimize("no-tree-pre")
#endif
#include "quads.h"

enum {
    /* Rows of A that are read side by side, and the most columns of B that meet them at once. */
    ROWS = 4,
    COLUMNS = HAS_QUAD_INSTRUCTION && VECTOR_REGISTERS == 32 ? 4 : 2,
    STAGED_FACTORS = AA_DOTS_SCRATCH_BYTES / 2 / sizeof(factor),
    /* Down the columns of A: the quads of depth that are added to the sums in one pass. */
    DOWN_QUADS = 2,
};

/* A run of B's columns, by vectors of depth and then by columns. */
struct staged_b {
    factor factors[STAGED_FACTORS];
    /* What a flipped row of zeros gives with each column. */
    uint32_t excess[AA_FEW_VECTORS];
};

AA_INLINE uint32_t total(vquads v) { return sum_each((vquads[]){v, v, v, v})[0]; }

/* The last vector ends where the run ends, and has zeros for what comes before its own part. */
static void stage_b(struct staged_b *staged, const struct aa_product *p, const char *b,
                    int64_t length) {
    const bool is_signed = aa_is_int8(p->b_source);
    const factor zeros = a_factor(splat(flip_for(p)));
    for (int64_t col = 0; col < p->n; col++) {
        vquads excess = {0};
        for (int64_t at = 0; at < length; at += VECTOR_BYTES) {
            const char *first = b + col * p->b_col + at * p->b_row;
            const int count = min64(VECTOR_BYTES, length - at);
            char bytes[VECTOR_BYTES] = {0};
            if (count < VECTOR_BYTES || p->b_row != 1) {
                gather_bytes(bytes + VECTOR_BYTES - count, first, p->b_row, count);
                first = bytes;
            }
            const factor x = b_factor(load_quads(first), is_signed);
            staged->factors[at / VECTOR_BYTES * p->n + col] = x;
            excess = add_products(excess, zeros, x, is_signed);
        }
        staged->excess[col] = total(excess);
    }
}

struct run {
    const char *rows[ROWS];
    const factor *b;
    int64_t n, length;
};

AA_INLINE void add_vector(vquads sums[COLUMNS][ROWS], const struct run *run, int64_t at,
                          const int columns, const uint32_t flip, const bool is_signed) {
    UNROLLED for (int i = 0; i < ROWS; i++) {
        const factor a = a_factor(load_quads(run->rows[i] + at) ^ flip);
        UNROLLED for (int j = 0; j < columns; j++)
            sums[j][i] = add_products(sums[j][i], a, run->b[j], is_signed);
    }
}

AA_INLINE void multiply_run_as(square *totals, struct run run, const int columns,
                               const uint32_t flip, const bool is_signed) {
    vquads sums[COLUMNS][ROWS];
    UNROLLED for (int j = 0; j < columns; j++)
        UNROLLED for (int i = 0; i < ROWS; i++) sums[j][i] = splat(0);
    const int64_t last = run.length - VECTOR_BYTES;
    for (int64_t at = 0; at < run.length; at += VECTOR_BYTES, run.b += run.n)
        add_vector(sums, &run, min64(at, last), columns, flip, is_signed);
    UNROLLED for (int j = 0; j < columns; j++) totals[j] = sum_each(sums[j]);
}

AA_INLINE void multiply_run_of(square *totals, const struct run *run, const int columns, bool flips,
                               bool is_signed) {
    if (SIGN_IS_IN_INSTRUCTION && is_signed && flips)
        multiply_run_as(totals, *run, columns, TOP_BITS, true);
    else if (SIGN_IS_IN_INSTRUCTION && is_signed)
        multiply_run_as(totals, *run, columns, 0, true);
    else if (flips)
        multiply_run_as(totals, *run, columns, TOP_BITS, false);
    else
        multiply_run_as(totals, *run, columns, 0, false);
}

static __attribute__((noinline)) void run_by_columns(square *totals, const struct run *run,
                                                     bool flips, bool is_signed) {
    multiply_run_of(totals, run, COLUMNS, flips, is_signed);
}

static __attribute__((noinline)) void run_by_column(square *totals, const struct run *run,
                                                    bool flips, bool is_signed) {
    multiply_run_of(totals, run, 1, flips, is_signed);
}

/* Rows that are read together come from the quarters of the band, so that each leads on to its
 * neighbour in one stream for the hardware prefetcher. The last row may be repeated. */
static void multiply_band(const struct aa_product *p, const char *a, char *c,
                          const struct staged_b *staged, int64_t length, bool accumulate) {
    const bool flips = flip_for(p), is_signed = aa_is_int8(p->b_source);
    const int64_t apart = divide_up(p->m, ROWS), n = p->n, c_col = p->c_col;
    struct run run = {.n = n, .length = length};
    for (int64_t row = 0; row < apart; row++) {
        char *results[ROWS];
        UNROLLED for (int i = 0; i < ROWS; i++) {
            const int64_t own = min64(row + i * apart, p->m - 1);
            run.rows[i] = a + own * p->a_row;
            results[i] = c + own * p->c_row;
        }
        square totals[AA_FEW_VECTORS];
        for (int64_t col = 0; col < n;) {
            const bool is_group = col + COLUMNS <= n;
            run.b = staged->factors + col;
            (is_group ? run_by_columns : run_by_column)(totals + col, &run, flips, is_signed);
            col += is_group ? COLUMNS : 1;
        }
        for (int64_t col = 0; col < n; col++)
            UNROLLED for (int i = 0; i < ROWS; i++) {
                uint32_t *result = (uint32_t *)(results[i] + col * c_col);
                if (row + i * apart < p->m)
                    *result = totals[col][i] - staged->excess[col] + (accumulate ? *result : 0);
            }
    }
}

static void multiply_along(const struct aa_product *p, struct aa_workspace *workspace) {
    _Static_assert(sizeof(struct staged_b) <= AA_DOTS_SCRATCH_BYTES, "B is staged in the scratch");
    struct staged_b *staged = (struct staged_b *)workspace->scratch;
    const int64_t run = STAGED_FACTORS / p->n * VECTOR_BYTES;
    for (int64_t i = 0; i < p->count; i++)
        for (int64_t at = 0; at < p->k; at += run) {
            const char *b = p->b + i * p->b_step + at * p->b_row;
            const int64_t length = min64(run, p->k - at);
            if (workspace->packed_b != b || workspace->packed_depth != length) {
                stage_b(staged, p, b, length);
                workspace->packed_b = b;
                workspace->packed_depth = length;
            }
            multiply_band(p, p->a + i * p->a_step + at, p->c + i * p->c_step, staged, length,
                          at > 0);
        }
}

AA_INLINE void multiply_pairs_as(const struct aa_product *product, const bool is_signed) {
    const struct aa_product p = *product;
    const int64_t last = p.k - VECTOR_BYTES, last_bytes = (p.k - 1) % VECTOR_BYTES + 1;
    const vquads flip = splat(flip_for(&p));
    char fresh[VECTOR_BYTES] = {0};
    memset(fresh + VECTOR_BYTES - last_bytes, -1, last_bytes);
    for (int64_t i = 0; i < p.count; i++)
        for (int64_t row = 0; row < p.m; row++) {
            const char *a = p.a + i * p.a_step + row * p.a_row;
            const char *b = p.b + i * p.b_step + row * p.b_col;
            factor x = b_factor(load_quads(b + last) & load_quads(fresh), is_signed);
            vquads sums =
                add_products(splat(0), a_factor(load_quads(a + last) ^ flip), x, is_signed);
            vquads excess = add_products(splat(0), a_factor(flip), x, is_signed);
            for (int64_t at = 0; at < last; at += VECTOR_BYTES) {
                x = b_factor(load_quads(b + at), is_signed);
                sums = add_products(sums, a_factor(load_quads(a + at) ^ flip), x, is_signed);
                excess = add_products(excess, a_factor(flip), x, is_signed);
            }
            ((uint32_t *)(p.c + i * p.c_step))[row] = total(sums - excess);
        }
}

static void multiply_row_pairs(const struct aa_product *p, struct aa_workspace *workspace) {
    (void)workspace;
    if (aa_is_int8(p->b_source))
        multiply_pairs_as(p, true);
    else
        multiply_pairs_as(p, false);
}

/* Some steps of depth over a strip of A's rows. Steps past the end repeat the last, with zeros. */
struct pass {
    const char *steps[DOWN_QUADS][4];
    factor x[DOWN_QUADS];
    vquads flip;
    int64_t rows;
};

/* Each VECTOR_BYTES rows have four vectors of sums, in the order that interleave_quads gives. */
AA_INLINE void add_pass_as(vquads *restrict sums, const struct pass pass, const bool is_signed) {
    for (int64_t row = 0; row < pass.rows; row += VECTOR_BYTES, sums += 4) {
        const int64_t first = min64(row, pass.rows - VECTOR_BYTES);
        vquads own[4] = {sums[0], sums[1], sums[2], sums[3]};
        UNROLLED for (int q = 0; q < DOWN_QUADS; q++) {
            vquads a[4];
            UNROLLED for (int i = 0; i < 4; i++)
                a[i] = load_quads(pass.steps[q][i] + first) ^ pass.flip;
            interleave_quads(a);
            UNROLLED for (int i = 0; i < 4; i++)
                own[i] = add_quads(own[i], a_factor(a[i]), pass.x[q], is_signed);
        }
        UNROLLED for (int i = 0; i < 4; i++) sums[i] = own[i];
    }
}

static __attribute__((noinline)) void add_pass(vquads *sums, const struct pass *pass,
                                               bool is_signed) {
    if (SIGN_IS_IN_INSTRUCTION && is_signed)
        add_pass_as(sums, *pass, true);
    else
        add_pass_as(sums, *pass, false);
}

static void multiply_strip(const struct aa_product *p, vquads *sums) {
    const bool is_signed = aa_is_int8(p->b_source);
    struct pass pass = {.flip = splat(flip_for(p)), .rows = p->m};
    vquads excess = {0};
    memset(sums, 0, round_up(p->m, VECTOR_BYTES) * sizeof(uint32_t));
    for (int64_t at = 0; at < p->k;) {
        for (int q = 0; q < DOWN_QUADS; q++) {
            uint32_t quad = 0;
            for (int i = 0; i < 4; i++, at++) {
                pass.steps[q][i] = p->a + min64(at, p->k - 1) * p->a_col;
                if (at < p->k) quad |= (uint32_t)(uint8_t)p->b[at * p->b_row] << 8 * i;
            }
            pass.x[q] = b_factor(splat(quad), is_signed);
            excess = add_quads(excess, a_factor(pass.flip), pass.x[q], is_signed);
        }
        add_pass(sums, &pass, is_signed);
    }
    for (int64_t row = 0; row < p->m; row += VECTOR_BYTES, sums += 4) {
        uint32_t ordered[VECTOR_BYTES];
        for (int i = 0; i < LANES; i++)
            store_square(ordered + 4 * i, load_square((square *)&sums[i % 4] + i / 4) - excess[0]);
        const int64_t count = min64(VECTOR_BYTES, p->m - row);
        memcpy((uint32_t *)p->c + row, ordered + VECTOR_BYTES - count, count * sizeof *ordered);
    }
}

static void multiply_down(const struct aa_product *p, struct aa_workspace *workspace) {
    for (int64_t i = 0; i < p->count; i++)
        for (int64_t row = 0; row < p->m; row += AA_DOTS_STRIP) {
            struct aa_product strip = *p;
            strip.a += i * p->a_step + row;
            strip.b += i * p->b_step;
            strip.c += i * p->c_step + row * p->c_row;
            strip.m = min64(AA_DOTS_STRIP, p->m - row);
            multiply_strip(&strip, (vquads *)workspace->scratch);
        }
}

#include "short_lines.inc"

const struct aa_byte_dots AA_NAME(aa_byte_dots) = {
    .vector_bytes = VECTOR_BYTES,
    .short_row_bytes = SHORT_ROW_BYTES,
    .instructions = DOT_INSTRUCTIONS,
    .along = multiply_along,
    .pairs = multiply_row_pairs,
    .down = multiply_down,
    .short_rows = multiply_short_rows,
    .short_columns = multiply_short_columns,
};
