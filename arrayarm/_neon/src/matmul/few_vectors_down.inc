/* A matrix of real floats with contiguous columns, times a few vectors. The tile works out the
 * transposed product, so that its lanes run down the columns of A, where they lie. */

/* Columns of A that are read side by side. Each is a stream for the hardware prefetcher, unless A
 * is small enough to be in the cache. */
#define FEW_DOWN_RUN 32
#define FEW_DOWN_CACHED_RUN 256
#define FEW_DOWN_CACHED_BYTES (512 << 10)
/* A last vector that overlaps the one before has its own place among the sums. That also keeps the
 * columns of sums from lying whole pages apart. */
#define FEW_DOWN_SUMS (FEW_RUN + LANES)

/* Sets the sums of a strip of rows, by columns of B. */
static void sum_few_down(scalar *sums, const struct aa_product *p, const scalar *a, const char *b,
                         int64_t rows) {
    const int64_t whole = rows / LANES * LANES;
    const bool is_cached = abs64(p->a_col) * p->k <= FEW_DOWN_CACHED_BYTES;
    const int64_t run = is_cached ? FEW_DOWN_CACHED_RUN : FEW_DOWN_RUN;
    struct tile t = {.a_row = scalars(p->b_col), .a_col = scalars(p->b_row),
                     .b_row = scalars(p->a_col), .c_row = FEW_DOWN_SUMS, .rows = p->n};
    t.b_ahead = PREFETCH_B_STEPS * (is_cached && p->k > FEW_DOWN_RUN ? t.b_row : TILE_COLS);
    for (int64_t at = 0; at < p->k; at += run) {
        t.depth = min64(run, p->k - at);
        t.accumulate = at > 0;
        t.a = scalars_at(b, at * p->b_row);
        for (int64_t row = 0; row < rows; row += t.cols) {
            t.cols = row < whole ? min64(TILE_COLS, whole - row) : LANES;
            t.b = a + at * t.b_row + min64(row, rows - LANES);
            t.c = sums + row;
            multiply_tile(&t);
        }
    }
    for (int64_t col = 0; whole < rows && col < p->n; col++) {
        scalar *last = sums + col * FEW_DOWN_SUMS + whole;
        memmove(last, last + LANES - (rows - whole), (rows - whole) * SCALAR_BYTES);
    }
}

static void multiply_few_vectors_down(const struct aa_product *p, struct aa_workspace *workspace) {
    _Static_assert(TILE_ROWS * FEW_DOWN_SUMS * SCALAR_BYTES <= AA_DOTS_SCRATCH_BYTES,
                   "the sums are kept in the scratch");
    scalar *const sums = (scalar *)workspace->scratch;
    for (int64_t i = 0; i < p->count; i++)
        for (int64_t row = 0; row < p->m; row += FEW_RUN) {
            const int64_t rows = min64(FEW_RUN, p->m - row), step = scalars(p->c_row);
            const scalar *a = scalars_at(p->a, i * p->a_step) + row;
            sum_few_down(sums, p, a, p->b + i * p->b_step, rows);
            for (int64_t col = 0; col < p->n; col++) {
                scalar *c = (scalar *)(p->c + i * p->c_step + row * p->c_row + col * p->c_col);
                const scalar *from = sums + col * FEW_DOWN_SUMS;
                if (step == 1)
                    memcpy(c, from, rows * SCALAR_BYTES);
                else
                    for (int64_t r = 0; r < rows; r++) c[r * step] = from[r];
            }
        }
}
