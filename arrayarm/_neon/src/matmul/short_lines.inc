/* Products of one vector and a matrix of real floats whose lines are only a few vectors long, such
 * as a table of samples by features. The general loops would spend most of their time starting and
 * ending lines. */

/* The longest lines, in vectors, that are read along and across. */
#define SHORT_ALONG_VECTORS 8
#define SHORT_ACROSS_VECTORS 2
#define SHORT_CHAINS 8
/* Partial loads do not start the hardware prefetcher on AMD's processors. */
#define SHORT_LEAD_BYTES 2048

/* The sums, lane by lane, of four rows times x. `x_end` is loaded as each row's end is. */
AA_INLINE void sum_short_rows(const int dtype, vector sums[DOT_ROWS], const char *const *rows,
                               const scalar *x, vector x_end, int64_t length) {
    const int64_t whole = (length - 1) / LANES * LANES;
    vector own[DOT_ROWS];
    UNROLLED for (int i = 0; i < DOT_ROWS; i++) {
        aa_prefetch(rows[i], SHORT_LEAD_BYTES + (length - 1) * size_of(dtype));
        const vector end =
            dtype == AA_OWN && length < LANES
                ? VECTOR(load_partial)(scalars_at(rows[i], 0), length)
                : last_lanes(load_as(dtype, rows[i], length - LANES), length - whole);
        own[i] = VECTOR(fma)(end, x_end, VECTOR(zero)());
    }
    for (int64_t p = 0; p < whole; p += LANES)
        UNROLLED for (int i = 0; i < DOT_ROWS; i++) {
            aa_prefetch(rows[i], SHORT_LEAD_BYTES + p * size_of(dtype));
            own[i] = VECTOR(fma)(load_as(dtype, rows[i], p), VECTOR(load)(x + p), own[i]);
        }
    UNROLLED for (int i = 0; i < DOT_ROWS; i++) sums[i] = own[i];
}

/* A square of sums is transposed, so that adding its vectors gives a result in each lane. */
AA_INLINE void short_rows_as(const int dtype, scalar *y, const struct aa_dots d) {
    enum { BLOCK = LANES > DOT_ROWS ? LANES : DOT_ROWS };
    const scalar *x = scalars_at(d.x, 0);
    const vector x_end =
        dtype == AA_OWN && d.length < LANES
            ? VECTOR(load_partial)(x, d.length)
            : last_lanes(VECTOR(load)(x + d.length - LANES), (d.length - 1) % LANES + 1);
    for (int64_t row = 0; row < d.rows; row += BLOCK) {
        vector sums[BLOCK];
        _Pragma("GCC unroll 1") for (int first = 0; first < BLOCK; first += DOT_ROWS) {
            const char *rows[DOT_ROWS];
            UNROLLED for (int i = 0; i < DOT_ROWS; i++)
                rows[i] = d.a + min64(row + first + i, d.rows - 1) * d.a_row;
            sum_short_rows(dtype, sums + first, rows, x, x_end, d.length);
        }
        UNROLLED for (int first = 0; first < BLOCK; first += LANES) {
            vector square[LANES];
            UNROLLED for (int i = 0; i < LANES; i++) square[i] = sums[first + i];
            VECTOR(transpose)(square);
            UNROLLED for (int span = LANES / 2; span > 0; span /= 2)
                UNROLLED for (int i = 0; i < span; i++) square[i] += square[i + span];
            const int64_t left = d.rows - row - first;
            if (left >= LANES)
                VECTOR(store)(y + row + first, square[0]);
            else if (left > 0)
                VECTOR(store_partial)(y + row + first, square[0], left);
        }
    }
}

/* Contiguous rows of A by an x of adjacent scalars. With 16-bit floats, each row and x are read
 * in whole vectors, of which the last may start before them. */
static __attribute__((noinline)) void short_rows(scalar *y, const struct aa_dots *d) {
    if (LOADS_HALVES && d->a_source->dtype == AA_FLOAT16)
        short_rows_as(AA_FLOAT16, y, *d);
    else if (LOADS_HALVES && d->a_source->dtype == AA_BFLOAT16)
        short_rows_as(AA_BFLOAT16, y, *d);
    else
        short_rows_as(AA_OWN, y, *d);
}

/* The sum of some columns times x, in the first `lanes` lanes. The others hold anything. */
AA_INLINE vector sum_short_columns(const struct aa_dots d, int lanes, int64_t whole_loads) {
    vector chains[SHORT_CHAINS];
    UNROLLED for (int c = 0; c < SHORT_CHAINS; c++) chains[c] = VECTOR(zero)();
    int64_t p = 0;
    for (; p + SHORT_CHAINS <= whole_loads; p += SHORT_CHAINS)
        UNROLLED for (int c = 0; c < SHORT_CHAINS; c++)
            chains[c] = VECTOR(fma)(VECTOR(load)(scalars_at(d.a, (p + c) * d.a_col)),
                                    VECTOR(splat)(*scalars_at(d.x, (p + c) * d.x_col)), chains[c]);
    for (; p < d.length; p++) {
        aa_prefetch(d.a, p * d.a_col + SHORT_LEAD_BYTES);
        chains[0] = VECTOR(fma)(VECTOR(load_partial)(scalars_at(d.a, p * d.a_col), lanes),
                                VECTOR(splat)(*scalars_at(d.x, p * d.x_col)), chains[0]);
    }
    UNROLLED for (int c = 1; c < SHORT_CHAINS; c++) chains[0] += chains[c];
    return chains[0];
}

/* Sets the sums of one run of columns that follow one another, a vector of rows at a time. */
static __attribute__((noinline)) void short_columns(scalar *sums, const struct aa_dots *d) {
    for (int64_t row = 0; row < d->rows; row += LANES) {
        struct aa_dots strip = *d;
        const int lanes = min64(LANES, d->rows - row);
        strip.a += row * SCALAR_BYTES;
        /* A whole vector may run on into the next columns, but not past the last. */
        const int64_t whole_loads = d->length - divide_up(LANES - lanes, d->rows);
        VECTOR(store)(sums + row, sum_short_columns(strip, lanes, whole_loads));
    }
}
