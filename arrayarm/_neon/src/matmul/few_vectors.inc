/* A matrix of real floats times a few vectors. A tile would leave most of its lanes empty, so these
 * loops run along the rows of A, and read each once for several columns of B. */

#define FEW_COLUMNS (VECTOR_REGISTERS / 8)
#define FEW_RUN (AA_FEW_RUN_BYTES / SCALAR_BYTES)

/* Some rows of A, and staged columns of B that lie `x_stride` scalars apart. */
struct few_run {
    const char *rows[DOT_ROWS];
    const scalar *x;
    int64_t x_stride, length;
};

typedef scalar few_totals[DOT_ROWS];

/* Adds one vector of depth, of which only the last `lanes` count. */
AA_INLINE void add_few_terms(const int dtype, vector sums[FEW_COLUMNS][DOT_ROWS],
                             const struct few_run *run, int64_t at, const int columns, int lanes,
                             const bool is_partial) {
    vector x[FEW_COLUMNS];
    UNROLLED for (int j = 0; j < columns; j++) {
        x[j] = VECTOR(load)(run->x + j * run->x_stride + at);
        if (is_partial) x[j] = last_lanes(x[j], lanes);
    }
    UNROLLED for (int i = 0; i < DOT_ROWS; i++) {
        vector a = load_as(dtype, run->rows[i], at);
        if (is_partial) a = last_lanes(a, lanes);
        UNROLLED for (int j = 0; j < columns; j++) sums[j][i] = VECTOR(fma)(a, x[j], sums[j][i]);
    }
}

AA_INLINE void multiply_few_as(const int dtype, few_totals *totals, const struct few_run run,
                               const int columns) {
    vector sums[FEW_COLUMNS][DOT_ROWS];
    UNROLLED for (int j = 0; j < columns; j++)
        UNROLLED for (int i = 0; i < DOT_ROWS; i++) sums[j][i] = VECTOR(zero)();
    int64_t at = 0;
    for (; at + LANES <= run.length; at += LANES)
        add_few_terms(dtype, sums, &run, at, columns, LANES, false);
    if (at < run.length)
        add_few_terms(dtype, sums, &run, run.length - LANES, columns, run.length - at, true);
    UNROLLED for (int j = 0; j < columns; j++)
        UNROLLED for (int i = 0; i < DOT_ROWS; i++) totals[j][i] = VECTOR(sum)(sums[j][i]);
}

AA_INLINE void multiply_few_of(int dtype, few_totals *totals, const struct few_run *run,
                               const int columns) {
    if (LOADS_HALVES && dtype == AA_FLOAT16)
        multiply_few_as(AA_FLOAT16, totals, *run, columns);
    else if (LOADS_HALVES && dtype == AA_BFLOAT16)
        multiply_few_as(AA_BFLOAT16, totals, *run, columns);
    else
        multiply_few_as(AA_OWN, totals, *run, columns);
}

/* Takes some of the `left` columns, and returns how many. It may take one that is not there. */
static __attribute__((noinline)) int multiply_few(int dtype, few_totals *totals,
                                                  const struct few_run *run, int64_t left) {
    if (FEW_COLUMNS > 2 && left <= 2) {
        multiply_few_of(dtype, totals, run, 2);
        return 2;
    }
    multiply_few_of(dtype, totals, run, FEW_COLUMNS);
    return FEW_COLUMNS;
}

/* Rows that are read together come from the quarters of the band, as in dots_apart. */
static void multiply_few_band(const struct aa_product *p, const char *a, char *c,
                              const scalar *staged, struct few_run run, bool accumulate) {
    const int64_t apart = divide_up(p->m, DOT_ROWS), n = p->n, c_col = p->c_col;
    for (int64_t row = 0; row < apart; row++) {
        UNROLLED for (int i = 0; i < DOT_ROWS; i++)
            run.rows[i] = a + min64(row + i * apart, p->m - 1) * p->a_row;
        few_totals totals[AA_FEW_VECTORS];
        for (int64_t col = 0; col < n;) {
            run.x = staged + col * run.x_stride;
            col += multiply_few(p->a_source->dtype, totals + col, &run, n - col);
        }
        for (int i = 0; i < DOT_ROWS && row + i * apart < p->m; i++) {
            char *results = c + (row + i * apart) * p->c_row;
            for (int64_t col = 0; col < n; col++) {
                scalar *result = (scalar *)(results + col * c_col);
                *result = accumulate ? *result + totals[col][i] : totals[col][i];
            }
        }
    }
}

/* Copies a run of B to columns that are `stride` scalars apart. */
static void stage_few(scalar *to, int64_t stride, const struct aa_product *p, const char *b,
                      int64_t length) {
    const int n = p->n;
    const int64_t b_row = p->b_row;
    const bool has_own_rows = !aa_converts(p->b_source) && p->b_col == SCALAR_BYTES;
    int64_t at = 0;
    for (; has_own_rows && n <= LANES && at + LANES <= length; at += LANES) {
        vector square[LANES];
        UNROLLED for (int i = 0; i < LANES; i++)
            square[i] = VECTOR(load_partial)(scalars_at(b, (at + i) * b_row), n);
        VECTOR(transpose)(square);
        UNROLLED for (int col = 0; col < LANES && col < AA_FEW_VECTORS; col++)
            if (col < n) VECTOR(store)(to + col * stride + at, square[col]);
    }
    for (int col = 0; at < length && col < n; col++)
        p->b_source->stage(to + col * stride + at, b + at * b_row + col * p->b_col, 1, 0,
                           length - at, b_row);
}

static void multiply_few_vectors(const struct aa_product *p, struct aa_workspace *workspace) {
    _Static_assert((LANES + AA_FEW_VECTORS * FEW_RUN) * SCALAR_BYTES <= AA_DOTS_SCRATCH_BYTES,
                   "B is staged in the scratch");
    /* The last vector of a short run starts before the run does. */
    scalar *const staged = (scalar *)workspace->scratch + LANES;
    const int64_t run_length = even_part(p->k, FEW_RUN, LANES);
    for (int64_t i = 0; i < p->count; i++)
        for (int64_t at = 0; at < p->k; at += run_length) {
            const char *b = p->b + i * p->b_step + at * p->b_row;
            const int64_t length = min64(run_length, p->k - at), stride = round_up(length, LANES);
            if (workspace->packed_b != b || workspace->packed_depth != length) {
                stage_few(staged, stride, p, b, length);
                /* Stray bits in a column that is not there could be slow subnormal numbers. */
                if (p->n % 2) memset(staged + p->n * stride, 0, stride * SCALAR_BYTES);
                workspace->packed_b = b;
                workspace->packed_depth = length;
            }
            multiply_few_band(p, p->a + i * p->a_step + at * p->a_col, p->c + i * p->c_step, staged,
                              (struct few_run){.x_stride = stride, .length = length}, at > 0);
        }
}
