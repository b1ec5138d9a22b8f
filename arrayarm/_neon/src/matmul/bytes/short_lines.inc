/* Products of one vector and a matrix of bytes with short lines, such as pixels by channels. Each
 * 16 bytes of a register take a line of their own. A load runs on into the lines that follow, so
 * the last few are left to scalar code. */

/* The lines of a register are this far apart, and the next register has the lines after them. */
#define LINES_APART 4
#define SHORT_ROW_BYTES 192
#define LINES_AHEAD 64
#define SHORT_COLUMNS_RUN 8192

AA_INLINE uint32_t byte_at(const char *at, bool is_signed) {
    return is_signed ? (uint32_t)*(const int8_t *)at : *(const uint8_t *)at;
}

AA_INLINE struct aa_product product_of_stack(const struct aa_product *p, int64_t i) {
    struct aa_product one = *p;
    one.a += i * p->a_step;
    one.b += i * p->b_step;
    one.c += i * p->c_step;
    return one;
}

/* The terms of one result from `first` on. */
static uint32_t add_singly(const struct aa_product *p, int64_t row, int64_t first) {
    const char *const a = p->a + row * p->a_row, *const b = p->b;
    const bool a_is_signed = aa_is_int8(p->a_source), b_is_signed = aa_is_int8(p->b_source);
    uint32_t sum = 0;
    for (int64_t at = first; at < p->k; at++)
        sum += byte_at(a + at * p->a_col, a_is_signed) * byte_at(b + at * p->b_row, b_is_signed);
    return sum;
}

/* The lines whose loads stay within the last line, or none if they do not fill a register. */
AA_INLINE int64_t loadable_lines(int64_t lines, int64_t length, int64_t stride) {
    const int64_t loadable = lines - divide_up(round_up(length, 16) - length, stride);
    return loadable < LANES ? 0 : loadable;
}

/* Where a register holds several lines, loads hop about too much for the hardware prefetcher. */
AA_INLINE void fetch_lines_ahead(const char *first, int64_t stride) {
    if (LANES == LINES_APART) return;
    const int64_t step = stride > SHORT_ROW_BYTES ? stride : 64;
    for (int64_t at = 0; at < LANES * stride; at += step)
        aa_prefetch(first, LINES_AHEAD * max64(stride, 32) + at);
}

AA_INLINE void load_lines(vquads lines[LINES_APART], const char *first, int64_t stride,
                          vquads flip) {
    UNROLLED for (int i = 0; i < LINES_APART; i++)
        lines[i] = load_squares(first + i * stride, LINES_APART * stride) ^ flip;
}

AA_INLINE void short_rows_as(const struct aa_product *p, const bool is_signed) {
    const char *const a = p->a;
    uint32_t *const c = (uint32_t *)p->c;
    const int64_t a_row = p->a_row, rows = loadable_lines(p->m, p->k, a_row);
    const int squares = divide_up(p->k, 16);
    const vquads flip = splat(flip_for(p));
    char padded[SHORT_ROW_BYTES] = {0};
    gather_bytes(padded, p->b, p->b_row, p->k);
    factor x[SHORT_ROW_BYTES / 16];
    vquads excess = {0};
    for (int j = 0; j < squares; j++) {
        x[j] = b_factor(load_squares(padded + 16 * j, 0), is_signed);
        excess = add_products(excess, a_factor(flip), x[j], is_signed);
    }
    excess = sum_in_squares((vquads[]){excess, excess, excess, excess});
    for (int64_t next = 0; next < rows; next += LANES) {
        const int64_t row = min64(next, rows - LANES);
        vquads lines[LINES_APART], sums[LINES_APART] = {0};
        fetch_lines_ahead(a + row * a_row, a_row);
        for (int j = 0; j < squares; j++) {
            load_lines(lines, a + row * a_row + 16 * j, a_row, flip);
            UNROLLED for (int i = 0; i < LINES_APART; i++)
                sums[i] = add_products(sums[i], a_factor(lines[i]), x[j], is_signed);
        }
        store_quads(c + row, sum_in_squares(sums) - excess);
    }
    for (int64_t row = rows; row < p->m; row++) c[row] = add_singly(p, row, 0);
}

/* Adds to the results of 16 rows from `row` on, or of those that there are. B is contiguous. */
AA_INLINE void short_columns_as(const struct aa_product *p, int64_t row, const bool is_signed) {
    const char *const a = p->a, *const b = p->b;
    const int64_t a_col = p->a_col, depth = loadable_lines(p->k, p->m, a_col) / LANES * LANES;
    const vquads flip = splat(flip_for(p));
    vquads sums[LINES_APART] = {0}, excess = {0};
    for (int64_t at = 0; at < depth; at += LANES) {
        const factor x = b_factor(spread_quads(b + at), is_signed);
        vquads lines[LINES_APART];
        fetch_lines_ahead(a + at * a_col, a_col);
        load_lines(lines, a + row + at * a_col, a_col, flip);
        interleave_quads(lines);
        UNROLLED for (int i = 0; i < LINES_APART; i++)
            sums[i] = add_quads(sums[i], a_factor(lines[i]), x, is_signed);
        excess = add_quads(excess, a_factor(flip), x, is_signed);
    }
    uint32_t parts[LINES_APART][LANES];
    UNROLLED for (int i = 0; i < LINES_APART; i++) store_quads(parts[i], sums[i] - excess);
    for (int i = 0; i < min64(16, p->m - row); i++) {
        uint32_t sum = add_singly(p, row + i, depth);
        for (int lane = i % 4; lane < LANES; lane += 4) sum += parts[i / 4][lane];
        ((uint32_t *)p->c)[row + i] += sum;
    }
}

static void multiply_short_rows(const struct aa_product *p, struct aa_workspace *workspace) {
    (void)workspace;
    for (int64_t i = 0; i < p->count; i++) {
        const struct aa_product one = product_of_stack(p, i);
        if (aa_is_int8(p->b_source))
            short_rows_as(&one, true);
        else
            short_rows_as(&one, false);
    }
}

static __attribute__((noinline)) void add_short_columns(const struct aa_product *p) {
    for (int64_t row = 0; row < p->m; row += 16)
        if (aa_is_int8(p->b_source))
            short_columns_as(p, row, true);
        else
            short_columns_as(p, row, false);
}

static void multiply_short_columns(const struct aa_product *p, struct aa_workspace *workspace) {
    for (int64_t i = 0; i < p->count; i++) {
        const struct aa_product one = product_of_stack(p, i);
        memset(one.c, 0, p->m * sizeof(uint32_t));
        for (int64_t at = 0; at < p->k; at += SHORT_COLUMNS_RUN) {
            struct aa_product run = one;
            run.a += at * p->a_col;
            run.b += at * p->b_row;
            run.k = min64(SHORT_COLUMNS_RUN, p->k - at);
            if (p->b_row != 1) {
                gather_bytes(workspace->scratch, run.b, p->b_row, run.k);
                run.b = workspace->scratch;
                run.b_row = 1;
            }
            add_short_columns(&run);
        }
    }
}
