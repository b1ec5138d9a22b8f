/* Packs blocks of bytes, from any strides, into panels.
 *
 * Depth is padded with zeros. Lines past the last hold anything, and give no stored result. */

/* Where lines are adjacent, how many steps of depth ahead they are fetched. */
#define PREFETCH_DEPTH 8

/* Rows of A or columns of B, with strides in bytes. */
struct lines {
    const char *first;
    int64_t count, depth, line_stride, depth_stride;
};

AA_INLINE int64_t quads_in(int64_t depth) { return round_up(divide_up(depth, 4), STEP_QUADS); }
AA_INLINE int64_t line_words(int64_t depth) { return 1 + round_up(depth, 16) / 4 * PACKED_BYTES; }

/* Four runs of 16 bytes, with zeros outside the first `runs` and their first `length`. */
static __attribute__((noinline)) void gather_runs(square to[4], const char *first, int64_t runs,
                                                  int64_t run_stride, int64_t length,
                                                  int64_t stride) {
    memset(to, 0, 4 * sizeof *to);
    for (int i = 0; i < min64(runs, 4); i++)
        if (stride == 1 && length >= 16)
            to[i] = load_square(first + i * run_stride);
#if defined(AA_ISA_AVX512)
        else if (stride == 1)
            to[i] = (square)_mm_maskz_loadu_epi8((1 << length) - 1, first + i * run_stride);
#endif
        else
            gather_bytes(&to[i], first + i * run_stride, stride, min64(length, 16));
}

AA_INLINE void load_runs(square to[4], const char *first, int64_t runs, int64_t run_stride,
                         int64_t length, int64_t stride) {
    square gathered[4];
    if (stride != 1 || runs < 4 || length < 16) {
        gather_runs(gathered, first, runs, run_stride, length, stride);
        first = (const char *)gathered;
        run_stride = sizeof(square);
    }
    UNROLLED for (int i = 0; i < 4; i++) to[i] = load_square(first + i * run_stride);
}

/* Where the four lines from `line` on start, in their panel. */
AA_INLINE uint32_t *place_of(uint32_t *panels, uint64_t line, int64_t words, const int width) {
    return panels + line / width * width * words + width + line % width;
}

AA_INLINE void pack_along(uint32_t *panels, struct lines from, uint32_t mask, const int width) {
    for (int64_t line = 0; line < from.count; line += 4) {
        uint32_t *to = place_of(panels, line, line_words(from.depth), width);
        for (int64_t at = 0; at < from.depth; at += 16) {
            const char *first = from.first + line * from.line_stride + at * from.depth_stride;
            square squares[4];
            aa_prefetch(first, (4 + at / 16 % 4) * from.line_stride);
            load_runs(squares, first, from.count - line, from.line_stride, from.depth - at,
                      from.depth_stride);
            transpose_squares(squares);
            UNROLLED for (int i = 0; i < 4; i++, to += PACKED_BYTES * width)
                store_lines(to, width, squares[i], mask);
        }
    }
}

AA_INLINE void pack_across(uint32_t *panels, struct lines from, uint32_t mask, const int width) {
    const int64_t words = line_words(from.depth);
    for (int64_t at = 0; at < 4 * quads_in(from.depth); at += 4)
        for (int64_t line = 0; line < from.count; line += 16) {
            const char *first = from.first + line * from.line_stride +
                                min64(at, from.depth - 1) * from.depth_stride;
            square squares[4];
            aa_prefetch(first, (PREFETCH_DEPTH + line / 16 % 4) * from.depth_stride);
            load_runs(squares, first, from.depth - at, from.depth_stride, from.count - line,
                      from.line_stride);
            interleave_squares(squares);
            uint32_t *step = panels + at / 4 * PACKED_BYTES * width;
            UNROLLED for (int i = 0; i < 4; i++)
                if (line + 4 * i < from.count)
                    store_lines(place_of(step, line + 4 * i, words, width), width, squares[i],
                                mask);
        }
}

AA_INLINE void pack(uint32_t *panels, struct lines from, const struct aa_product *block,
                    const bool is_a) {
    const int width = is_a ? TILE_ROWS : TILE_COLS;
    const uint32_t mask = packing_mask(block, is_a);
    /* A few lines would leave most of each load across them empty. */
    if (from.line_stride == 1 && from.depth_stride != 1 && from.count > 4)
        pack_across(panels, from, mask, width);
    else
        pack_along(panels, from, mask, width);
    for (int64_t line = 0; line < from.count; line += width) {
        uint32_t *panel = panels + line * line_words(from.depth);
        memset(panel, 0, width * sizeof *panel);
        finish_panel(panel, width, quads_in(from.depth), block, is_a);
    }
}

static void pack_a(void *panels, const struct aa_product *p, void *staged) {
    (void)staged;
    pack(panels, (struct lines){p->a, p->m, p->k, p->a_row, p->a_col}, p, true);
}

static void pack_b(void *panels, const struct aa_product *p, void *staged) {
    (void)staged;
    pack(panels, (struct lines){p->b, p->n, p->k, p->b_col, p->b_row}, p, false);
}
