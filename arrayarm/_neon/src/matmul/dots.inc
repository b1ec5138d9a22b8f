/* Matrix-vector products and stacks of dot products, which memory bandwidth bounds.
 *
 * Registers sum only a short run of terms before it joins a wide total, so the error does not grow
 * with the length. What the loops cannot read in place is staged: copied, a piece at a time, to
 * adjacent scalars in the L1 cache. */

/* Along the rows: scalars in a run. */
#define DOT_RUN (256 * LANES < 2048 ? 256 * LANES : 2048)
/* Longer real rows that are read side by side come from the quarters of a band, so that each leads
 * on to its neighbour in one stream for the hardware prefetcher. */
#define APART_FROM_BYTES 1024
#define HALVES_APART_FROM_BYTES 512
/* Rows that share one staged copy of a run of the vector. */
#define DOT_GROUP 64
/* Down the columns: columns in a run. */
#define DOWN_RUN 256

/* At most `rows` rows and `length` terms, from [row, p] on. */
AA_INLINE struct aa_dots piece_of(const struct aa_dots *d, int64_t row, int64_t rows, int64_t p,
                                  int64_t length) {
    struct aa_dots piece = *d;
    piece.a += row * d->a_row + p * d->a_col;
    piece.x += row * d->x_row + p * d->x_col;
    piece.rows = min64(rows, d->rows - row);
    piece.length = min64(length, d->length - p);
    return piece;
}

/* These stage an operand by rows, or if `down` by columns, and make the piece read the copy. */
AA_INLINE void stage_a(struct aa_dots *d, scalar *to, const bool down) {
    aa_stage(d->a_source, to, SCALAR_BYTES, &d->a, d->rows, &d->a_row, d->length, &d->a_col, down);
    d->a_source = &sources[AA_OWN];
}

AA_INLINE void stage_x(struct aa_dots *d, scalar *to, const bool down) {
    const bool varies = d->x_row != 0;
    aa_stage(d->x_source, to, SCALAR_BYTES, &d->x, varies ? d->rows : 1, &d->x_row, d->length,
             &d->x_col, down && varies);
    if (!varies) d->x_row = 0;
    d->x_source = &sources[AA_OWN];
}

AA_INLINE void dots_of_length(scalar *y, const struct aa_dots d, const int64_t length) {
    for (int64_t i = 0; i < d.rows; i++) {
        const char *a = d.a + i * d.a_row, *x = d.x + i * d.x_row;
        promoted sum = 0;
        for (int64_t p = 0; p < length; p++)
            sum += (promoted)*scalars_at(a, p * d.a_col) * *scalars_at(x, p * d.x_col);
        y[i] = sum;
    }
}

/* With constant strides, the compiler gives each lane a row. */
AA_INLINE void dense_dots_of_length(scalar *restrict y, const struct aa_dots d, const int length) {
    if (d.x_row != 0 || d.a_col != SCALAR_BYTES || d.a_row != length * SCALAR_BYTES) {
        dots_of_length(y, d, length);
        return;
    }
    const scalar *a = scalars_at(d.a, 0);
    scalar x[4];
    for (int p = 0; p < length; p++) x[p] = *scalars_at(d.x, p * d.x_col);
    for (int64_t i = 0; i < d.rows; i++) {
        promoted sum = 0;
        for (int p = 0; p < length; p++) sum += (promoted)a[i * length + p] * x[p];
        y[i] = sum;
    }
}

AA_INLINE void complex_dots_short(scalar *y, const struct aa_dots d) {
    for (int64_t i = 0; i < d.rows; i++) {
        promoted real = 0, imaginary = 0;
        for (int64_t p = 0; p < d.length; p++) {
            const scalar *a = scalars_at(d.a, i * d.a_row + p * d.a_col);
            const scalar *x = scalars_at(d.x, i * d.x_row + p * d.x_col);
            real += a[0] * x[0] - a[1] * x[1];
            imaginary += a[0] * x[1] + a[1] * x[0];
        }
        y[2 * i] = real;
        y[2 * i + 1] = imaginary;
    }
}

AA_INLINE void dots_short(scalar *y, const struct aa_dots d) {
    if (IS_FLOAT && d.parts == 2)
        complex_dots_short(y, d);
    else if (IS_FLOAT && d.length == 2)
        dense_dots_of_length(y, d, 2);
    else if (IS_FLOAT && d.length == 3)
        dense_dots_of_length(y, d, 3);
    else if (IS_FLOAT && d.length == 4)
        dense_dots_of_length(y, d, 4);
    else
        dots_of_length(y, d, d.length);
}

/* Whether the loops can read A where it lies, `count` elements that are `stride` apart. */
AA_INLINE bool loads_a(const struct aa_dots *d, int64_t stride, int64_t count) {
    return d->a_source->add_runs && stride == size_of(d->a_source->dtype) &&
           (count >= LANES || !aa_converts(d->a_source));
}

AA_INLINE bool loads_x_along(const struct aa_dots *d) {
    return d->x_col == SCALAR_BYTES && !aa_converts(d->x_source);
}

/* Adds one run of a group of rows to their totals. */
static void add_staged_runs(wide *totals, struct aa_dots d, scalar *scratch) {
    if (!loads_x_along(&d) && d.x_row == 0) stage_x(&d, scratch + DOT_RUN, false);
    const bool stages_a = !loads_a(&d, d.a_col, d.length), stages_x = !loads_x_along(&d);
    const int together = stages_a || stages_x ? DOT_RUN / (int)d.length : d.rows;
    for (int i = 0; i < d.rows; i += together) {
        struct aa_dots piece = piece_of(&d, i, together, 0, d.length);
        if (stages_a) stage_a(&piece, scratch, false);
        if (stages_x) stage_x(&piece, scratch + DOT_RUN, false);
        piece.a_source->add_runs(totals + i, &piece);
    }
}

static const char *stage_complex(scalar *to, const char *from, int64_t stride, int64_t length) {
    if (stride == 2 * SCALAR_BYTES) return from;
    for (int64_t p = 0; p < length; p++) memcpy(to + 2 * p, from + p * stride, 2 * SCALAR_BYTES);
    return (const char *)to;
}

static void add_staged_complex_runs(wide *totals, struct aa_dots d, scalar *scratch) {
    if (d.x_row == 0) d.x = stage_complex(scratch + DOT_RUN, d.x, d.x_col, d.length);
    const int together = d.a_col == 2 * SCALAR_BYTES && d.x_row == 0 ? d.rows : 1;
    for (int i = 0; i < d.rows; i += together) {
        struct aa_dots piece = piece_of(&d, i, together, 0, d.length);
        piece.a = stage_complex(scratch, piece.a, d.a_col, d.length);
        if (d.x_row != 0) piece.x = stage_complex(scratch + DOT_RUN, piece.x, d.x_col, d.length);
        add_complex_runs(totals + 2 * i, &piece);
    }
}

/* Does the first rows, up to a multiple of DOT_ROWS, and returns how many that is. */
static int64_t dots_apart(scalar *y, const struct aa_dots *d, aa_add_runs *add_runs) {
    const int64_t apart = d->rows / DOT_ROWS;
    for (int64_t row = 0; row < apart; row++) {
        wide totals[DOT_ROWS] = {0};
        for (int64_t p = 0; p < d->length; p += DOT_RUN) {
            struct aa_dots piece = piece_of(d, row, DOT_ROWS, p, DOT_RUN);
            piece.a_row *= apart;
            piece.x_row *= apart;
            add_runs(totals, &piece);
        }
        for (int i = 0; i < DOT_ROWS; i++) y[row + i * apart] = totals[i];
    }
    return apart * DOT_ROWS;
}

/* Returns whether the rows suit the loop for short lines, which has then done them. */
static bool try_short_rows(scalar *y, struct aa_dots d, scalar *scratch) {
#if IS_FLOAT
    if (d.parts != 1 || d.x_row != 0 || d.rows < LANES) return false;
    if (d.length <= 4 || d.length > SHORT_ALONG_VECTORS * LANES) return false;
    if (!loads_a(&d, d.a_col, LANES)) return false;
    if (aa_converts(d.a_source) && !d.a_source->add_alike_runs) return false;
    const bool reads_before_rows = aa_converts(d.a_source) && d.length < LANES;
    if (reads_before_rows && d.a_row <= 0) return false;
    if (reads_before_rows || !loads_x_along(&d)) stage_x(&d, scratch + LANES, false);
    if (reads_before_rows) { /* the first rows have too little before them */
        const int64_t count = divide_up((LANES - d.length) * d.a_col, d.a_row);
        struct aa_dots first = piece_of(&d, 0, count, 0, d.length);
        stage_a(&first, scratch + 2 * LANES, false);
        dots_of_length(y, first, d.length);
        d = piece_of(&d, first.rows, d.rows, 0, d.length);
        y += first.rows;
    }
    short_rows(y, &d);
#else
    (void)y, (void)d, (void)scratch;
#endif
    return IS_FLOAT;
}

static void dots_along(scalar *y, const struct aa_dots *d, scalar *scratch) {
    const bool is_complex = IS_FLOAT && d->parts == 2;
    const bool direct =
        is_complex ? d->a_col == 2 * SCALAR_BYTES && d->x_col == 2 * SCALAR_BYTES
                   : d->add_alike_runs || (loads_a(d, d->a_col, d->length) && loads_x_along(d));
    aa_add_runs *const add_runs = d->add_alike_runs ? d->add_alike_runs : d->a_source->add_runs;
    /* Complex rows have half as many chains, of elements twice the size. */
    const int64_t run = is_complex ? DOT_RUN / 4 : DOT_RUN;
    /* Long contiguous rows are read to their ends, for the hardware prefetcher's sake. */
    const int long_from =
        aa_is_half(d->a_source->dtype) ? HALVES_APART_FROM_BYTES : APART_FROM_BYTES;
    const bool is_long = direct && d->length * d->a_col > long_from;
    const int group = is_long ? DOT_ROWS : DOT_GROUP;
    const int64_t done = is_long && !is_complex ? dots_apart(y, d, add_runs) : 0;
    for (int64_t row = done; row < d->rows; row += group) {
        wide totals[2 * DOT_GROUP];
        const int rows = min64(group, d->rows - row);
        memset(totals, 0, rows * d->parts * sizeof(wide));
        for (int64_t p = 0; p < d->length; p += run) {
            const struct aa_dots piece = piece_of(d, row, rows, p, run);
            if (is_complex && direct)
                add_complex_runs(totals, &piece);
            else if (is_complex)
                add_staged_complex_runs(totals, piece, scratch);
            else if (direct) /* a short last run has the one before it to overlap */
                add_runs(totals, &piece);
            else
                add_staged_runs(totals, piece, scratch);
        }
        for (int i = 0; i < rows * d->parts; i++) y[row * d->parts + i] = totals[i];
    }
}

/* Adds one run of columns to the sums of a strip of rows. */
static void add_real_columns(scalar *sums, struct aa_dots d, scalar *scratch) {
    _Static_assert(DOWN_RUN <= STAGED_SCALARS, "a run of x is staged whole");
    if (aa_converts(d.x_source) && d.x_row == 0) stage_x(&d, scratch + STAGED_SCALARS, true);
    const bool stages_x = aa_converts(d.x_source);
#if IS_FLOAT
    if (d.x_row == 0 && !aa_converts(d.a_source) && d.a_col == d.rows * SCALAR_BYTES &&
        d.rows <= SHORT_ACROSS_VECTORS * LANES) {
        short_columns(sums, &d);
        return;
    }
#endif
    if (!stages_x && loads_a(&d, d.a_row, d.rows)) {
        d.a_source->add_columns(sums, &d);
        return;
    }
    const int rows = min64(d.rows, STAGED_SCALARS / DOWN_COLUMNS);
    const int columns = STAGED_SCALARS / DOWN_COLUMNS / rows * DOWN_COLUMNS;
    for (int64_t p = 0; p < d.length; p += columns)
        for (int64_t row = 0; row < d.rows; row += rows) {
            struct aa_dots piece = piece_of(&d, row, rows, p, columns);
            if (aa_converts(d.a_source)) stage_a(&piece, scratch, true);
            if (stages_x) stage_x(&piece, scratch + STAGED_SCALARS, true);
            add_columns_own(sums + row, &piece);
        }
}

/* A complex A is read as a real one of twice the rows, once for each part of x. */
static void add_complex_columns(scalar *by_real, scalar *by_imaginary, const struct aa_dots *d) {
    for (int64_t p = 0; p < d->length; p += DOWN_COLUMNS) {
        struct aa_dots real = piece_of(d, 0, d->rows, p, DOWN_COLUMNS);
        real.rows *= 2;
        add_columns_own(by_real, &real);
        real.x += SCALAR_BYTES;
        add_columns_own(by_imaginary, &real);
    }
}

static void dots_down(scalar *y, const struct aa_dots *d, void *scratch) {
    wide *totals = scratch;
    scalar *sums = (scalar *)(totals + AA_DOTS_STRIP), *by_imaginary = sums + AA_DOTS_STRIP;
    const bool is_complex = IS_FLOAT && d->parts == 2;
    const int64_t strip = is_complex ? AA_DOTS_STRIP / 2 : AA_DOTS_STRIP;
    for (int64_t row = 0; row < d->rows; row += strip) {
        const int64_t count = min64(strip, d->rows - row) * d->parts;
        if (!is_complex && d->length <= DOWN_RUN) { /* one run needs no totals */
            memset(sums, 0, round_up(count, LANES) * sizeof(scalar));
            add_real_columns(sums, piece_of(d, row, strip, 0, DOWN_RUN), sums + AA_DOTS_STRIP);
            memcpy(y + row, sums, count * sizeof(scalar));
            continue;
        }
        memset(totals, 0, count * sizeof(wide));
        for (int64_t p = 0; p < d->length; p += DOWN_RUN) {
            const struct aa_dots piece = piece_of(d, row, strip, p, DOWN_RUN);
            for (int part = 0; part < d->parts; part++)
                memset(sums + part * AA_DOTS_STRIP, 0, round_up(count, LANES) * sizeof(scalar));
            if (is_complex)
                add_complex_columns(sums, by_imaginary, &piece);
            else
                add_real_columns(sums, piece, sums + AA_DOTS_STRIP);
            for (int64_t i = 0; i < count; i++) totals[i] += sums[i];
            for (int64_t i = 0; is_complex && i < count; i += 2) {
                totals[i] -= by_imaginary[i + 1];
                totals[i + 1] += by_imaginary[i];
            }
        }
        for (int64_t i = 0; i < count; i++) y[row * d->parts + i] = totals[i];
    }
}

static void multiply_dots(const struct aa_product *p, void *scratch) {
    struct aa_dots d = {
        .a_source = p->a_source,
        .x_source = p->b_source,
        .add_alike_runs = p->add_alike_runs,
        .rows = p->m,
        .length = p->k,
        .a_row = p->a_row,
        .a_col = p->a_col,
        .x_row = p->b_col,
        .x_col = p->b_row,
        .parts = IS_FLOAT ? p->parts : 1,
    };
    const bool down = dots_run_down(p, p->parts * SCALAR_BYTES);
    for (int64_t i = 0; i < p->count; i++) {
        scalar *y = (scalar *)(p->c + i * p->c_step);
        d.a = p->a + i * p->a_step;
        d.x = p->b + i * p->b_step;
        if (down && (d.length >= AA_DOTS_SHORT || d.rows >= 4 * LANES))
            dots_down(y, &d, scratch);
        else if (try_short_rows(y, d, scratch))
            continue;
        else if (d.length < AA_DOTS_SHORT)
            dots_short(y, d);
        else
            dots_along(y, &d, scratch);
    }
}
