/* The vector loops of dots.inc, over an A of any dtype that load_as reads. x holds scalars, or
 * along the rows may have A's dtype.
 *
 * Other dtypes have no partial loads. Their last vector overlaps the one before it, so they need
 * LANES adjacent elements or more. */

/* Rows that are read together along the rows, and columns down the columns. */
#define DOT_ROWS 4
#define DOWN_COLUMNS 8
/* Vectors of a column of 16-bit floats that are summed side by side. One would wait on itself. */
#define HALF_CHAINS 4

AA_INLINE const scalar *scalars_at(const char *first, int64_t bytes) {
    return (const scalar *)(first + bytes);
}

/* Adds a run of `rows` contiguous dot products to their totals, in `chains` sums each. */
AA_INLINE void add_run_of(const int dtype, const int x_dtype, wide *totals, const char *a,
                          int64_t a_row, const char *x, int64_t x_row, int64_t length,
                          const int rows, const int chains) {
    const bool alternately = dtype == x_dtype && dtype == ALTERNATING_DTYPE;
    vector sums[DOT_ROWS][4];
    UNROLLED for (int i = 0; i < rows; i++)
        UNROLLED for (int c = 0; c < chains; c++) sums[i][c] = VECTOR(zero)();
    int64_t p = 0;
    for (; p + chains * LANES <= length; p += chains * LANES)
        UNROLLED for (int i = 0; i < rows; i++)
            UNROLLED for (int c = 0; c < chains; c++)
                sums[i][c] =
                    VECTOR(fma)(load_chain(dtype, a + i * a_row, p, c, alternately),
                                load_chain(x_dtype, x + i * x_row, p, c, alternately), sums[i][c]);
    for (; p < length; p += LANES) {
        const int lanes = min64(LANES, length - p);
        UNROLLED for (int i = 0; i < rows; i++)
            if (dtype == AA_OWN)
                sums[i][0] = VECTOR(fma)(VECTOR(load_partial)(scalars_at(a, i * a_row) + p, lanes),
                                         VECTOR(load_partial)(scalars_at(x, i * x_row) + p, lanes),
                                         sums[i][0]);
            else
                sums[i][0] += last_lanes(load_as(dtype, a + i * a_row, p + lanes - LANES) *
                                             load_as(x_dtype, x + i * x_row, p + lanes - LANES),
                                         lanes);
    }
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int c = 1; c < chains; c++) sums[i][0] = VECTOR(add)(sums[i][0], sums[i][c]);
        totals[i] += VECTOR(sum)(sums[i][0]);
    }
}

AA_INLINE void add_runs_as(const int dtype, const int x_dtype, wide *totals,
                           const struct aa_dots *d) {
    const char *a = d->a, *x = d->x;
    const int64_t a_row = d->a_row, x_row = d->x_row, length = d->length, rows = d->rows;
    int64_t i = 0;
    for (; IS_FLOAT && x_row == 0 && i + DOT_ROWS <= rows; i += DOT_ROWS)
        add_run_of(dtype, x_dtype, totals + i, a + i * a_row, a_row, x, 0, length, DOT_ROWS, 2);
    for (; IS_FLOAT && dtype == AA_OWN && i + DOT_ROWS <= rows; i += DOT_ROWS)
        add_run_of(AA_OWN, AA_OWN, totals + i, a + i * a_row, a_row, x + i * x_row, x_row, length,
                   DOT_ROWS, 2);
    for (; i < rows; i++)
        add_run_of(dtype, x_dtype, totals + i, a + i * a_row, 0, x + i * x_row, 0, length, 1, 4);
}

/* For a complex dot product, the sums of (re re, im im) and of (re im, im re). */
struct complex_sums {
    vector alike, crossed;
};

AA_INLINE void add_complex_terms(struct complex_sums *sums, vector a, vector x) {
    vector swapped;
    UNROLLED for (int i = 0; i < LANES; i++) swapped[i] = x[i ^ 1];
    sums->alike = VECTOR(fma)(a, x, sums->alike);
    sums->crossed = VECTOR(fma)(a, swapped, sums->crossed);
}

/* As add_run_of, for rows that share x. `length` is in scalars. */
AA_INLINE void add_complex_run_of(wide *totals, const char *a, int64_t a_row, const scalar *x,
                                  int64_t length, const int rows, const int chains) {
    struct complex_sums sums[DOT_ROWS][4];
    vector signs;
    UNROLLED for (int i = 0; i < LANES; i++) signs[i] = i % 2 ? -1 : 1;
    UNROLLED for (int i = 0; i < rows; i++)
        UNROLLED for (int c = 0; c < chains; c++)
            sums[i][c].alike = sums[i][c].crossed = VECTOR(zero)();
    int64_t p = 0;
    for (; p + chains * LANES <= length; p += chains * LANES)
        UNROLLED for (int i = 0; i < rows; i++)
            UNROLLED for (int c = 0; c < chains; c++)
                add_complex_terms(&sums[i][c], load_as(AA_OWN, a + i * a_row, p + c * LANES),
                                  VECTOR(load)(x + p + c * LANES));
    for (; p < length; p += LANES) {
        const int lanes = min64(LANES, length - p);
        UNROLLED for (int i = 0; i < rows; i++)
            add_complex_terms(sums[i], VECTOR(load_partial)(scalars_at(a, i * a_row) + p, lanes),
                              VECTOR(load_partial)(x + p, lanes));
    }
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int c = 1; c < chains; c++) {
            sums[i][0].alike += sums[i][c].alike;
            sums[i][0].crossed += sums[i][c].crossed;
        }
        totals[2 * i] += VECTOR(sum)(sums[i][0].alike * signs);
        totals[2 * i + 1] += VECTOR(sum)(sums[i][0].crossed);
    }
}

static __attribute__((noinline)) void add_complex_runs(wide *totals, const struct aa_dots *dots) {
    const struct aa_dots d = *dots;
    int64_t i = 0;
    for (; d.x_row == 0 && i + DOT_ROWS <= d.rows; i += DOT_ROWS)
        add_complex_run_of(totals + 2 * i, d.a + i * d.a_row, d.a_row, scalars_at(d.x, 0),
                           2 * d.length, DOT_ROWS, 1);
    for (; i < d.rows; i++)
        add_complex_run_of(totals + 2 * i, d.a + i * d.a_row, 0, scalars_at(d.x, i * d.x_row),
                           2 * d.length, 1, 4);
}

/* sums[i] += a[i, p] x[i, p] over some contiguous columns. x is one row unless `x_varies`. */
AA_INLINE void add_columns_of(const int dtype, scalar *restrict sums, const char *a, int64_t a_col,
                              const char *x, int64_t x_col, int64_t rows, const int columns,
                              const bool x_varies) {
    vector factors[DOWN_COLUMNS];
    UNROLLED for (int p = 0; p < columns; p++)
        factors[p] = VECTOR(splat)(*scalars_at(x, p * x_col));
    int64_t i = 0;
    if (aa_is_half(dtype) && !x_varies && columns > 1)
        for (; i + HALF_CHAINS * LANES <= rows; i += HALF_CHAINS * LANES) {
            const bool alternately = dtype == ALTERNATING_DTYPE;
            vector chains[HALF_CHAINS];
            UNROLLED for (int c = 0; c < HALF_CHAINS; c++)
                chains[c] = load_chain(dtype, a, i, c, alternately) * factors[0];
            UNROLLED for (int p = 1; p < columns; p++)
                UNROLLED for (int c = 0; c < HALF_CHAINS; c++)
                    chains[c] = VECTOR(fma)(load_chain(dtype, a + p * a_col, i, c, alternately),
                                            factors[p], chains[c]);
            UNROLLED for (int c = 0; alternately && c < HALF_CHAINS; c += 2) interleave(chains + c);
            UNROLLED for (int c = 0; c < HALF_CHAINS; c++) {
                scalar *own = sums + i + c * LANES;
                VECTOR(store)(own, VECTOR(add)(VECTOR(load)(own), chains[c]));
            }
        }
    for (; i + LANES <= rows; i += LANES) {
        vector sum = VECTOR(zero)();
        UNROLLED for (int p = 0; p < columns; p++)
            sum = VECTOR(fma)(load_as(dtype, a + p * a_col, i),
                              x_varies ? load_as(AA_OWN, x + p * x_col, i) : factors[p], sum);
        VECTOR(store)(sums + i, VECTOR(add)(VECTOR(load)(sums + i), sum));
    }
    const int left = rows - i;
    if (!left) return;
    if (dtype != AA_OWN) i = rows - LANES;
    vector sum = VECTOR(zero)();
    UNROLLED for (int p = 0; p < columns; p++) {
        const int lanes = dtype == AA_OWN ? left : LANES;
        sum = VECTOR(fma)(
            dtype == AA_OWN ? VECTOR(load_partial)(scalars_at(a, p * a_col) + i, lanes)
                         : load_as(dtype, a + p * a_col, i),
            x_varies ? VECTOR(load_partial)(scalars_at(x, p * x_col) + i, lanes) : factors[p], sum);
    }
    if (dtype != AA_OWN) sum = last_lanes(sum, left);
    VECTOR(store)(sums + i, VECTOR(add)(VECTOR(load)(sums + i), sum));
}

AA_INLINE void add_columns_as(const int dtype, scalar *sums, const struct aa_dots *dots) {
    const struct aa_dots d = *dots;
    int64_t p = 0;
    for (; IS_FLOAT && p + DOWN_COLUMNS <= d.length; p += DOWN_COLUMNS) {
        const char *a = d.a + p * d.a_col, *x = d.x + p * d.x_col;
        if (d.x_row == 0)
            add_columns_of(dtype, sums, a, d.a_col, x, d.x_col, d.rows, DOWN_COLUMNS, false);
        else
            add_columns_of(dtype, sums, a, d.a_col, x, d.x_col, d.rows, DOWN_COLUMNS, true);
    }
    for (; p < d.length; p++)
        add_columns_of(dtype, sums, d.a + p * d.a_col, 0, d.x + p * d.x_col, 0, d.rows, 1,
                       d.x_row != 0);
}
