/* The tile for x86-64 without VNNI: 4x16 on AVX2 and 8x32 on AVX-512, over panels widened to 16
 * bits. A quad's even bytes are in one word, and its odd bytes a row of the panel later.
 *
 * Winograd's inner product trades half of the multiplications for additions:
 *
 *     a0 b0 + a1 b1 = (a0 + b1) (a1 + b0) - a0 a1 - b0 b1
 *
 * The last two products belong to one line each, and go into its term. The count of instructions is
 * the same, but Zen 2 multiplies integers in one pipe and adds them in three. See tiles.c. */

#define TILE_ROWS (VECTOR_REGISTERS / 4)
#define TILE_VECTORS 2
#define PACKED_BYTES 2
#define STEP_QUADS 1
#define TILE_INSTRUCTIONS DOT_INSTRUCTIONS

typedef vquads accumulator;

AA_INLINE uint32_t packing_mask(const struct aa_product *block, const bool is_a) {
    return widened_bits(aa_is_int8(is_a ? block->a_source : block->b_source));
}

AA_INLINE void store_lines(uint32_t *to, const int width, square lines, uint32_t kept) {
    store_square(to, (square)_mm_srai_epi16((__m128i)(lines << 8), 8) & kept);
    store_square(to + width, (square)_mm_srai_epi16((__m128i)lines, 8) & kept);
}

AA_INLINE void finish_panel(uint32_t *panel, const int width, int64_t quads,
                            const struct aa_product *block, const bool is_a) {
    (void)block, (void)is_a;
    square terms[TILE_COLS / 4] = {0};
    for (const uint32_t *even = panel + width; quads > 0; quads--, even += 2 * width)
        UNROLLED for (int i = 0; i < width / 4; i++)
            terms[i] -= (square)_mm_madd_epi16((__m128i)load_square(even + 4 * i),
                                               (__m128i)load_square(even + width + 4 * i));
    UNROLLED for (int i = 0; i < width / 4; i++) store_square(panel + 4 * i, terms[i]);
}

AA_INLINE vquads add_pairs(vquads a, vquads b) {
    return (vquads)WIDE(add_epi16)((native)a, (native)b);
}

AA_INLINE void add_step(accumulator sums[TILE_ROWS][TILE_VECTORS], const uint32_t *a,
                        const uint32_t *b, const int vectors, const bool b_is_signed) {
    (void)b_is_signed;
    factor from_b[TILE_VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++)
        from_b[v] = (factor){load_quads(b + v * LANES), load_quads(b + TILE_COLS + v * LANES)};
    UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
        const factor from_a = {splat(a[i]), splat(a[TILE_ROWS + i])};
        UNROLLED for (int v = 0; v < vectors; v++)
            sums[i][v] += multiply_pairs(add_pairs(from_a.even, from_b[v].odd),
                                         add_pairs(from_a.odd, from_b[v].even));
    }
}

AA_INLINE vquads sums_at(accumulator sums[TILE_ROWS][TILE_VECTORS], const int row, const int v) {
    return sums[row][v];
}
