/* The tile for ARMv8.0: 8x12 by SMLAL, over panels widened to 16 bits. It needs no terms. A vector
 * of a panel is four lines at one depth, and then the same at the next. See tiles.c. */

#define TILE_ROWS 8
#define TILE_VECTORS 3
#define PACKED_BYTES 2
#define STEP_QUADS 1
#define TILE_INSTRUCTIONS {"smlal", "smlal"}

typedef int32x4_t accumulator;

/* What is kept of two bytes whose signs have been extended. */
AA_INLINE uint32_t packing_mask(const struct aa_product *block, const bool is_a) {
    return aa_is_int8(is_a ? block->a_source : block->b_source) ? 0xFFFFFFFF : 0x00FF00FF;
}

AA_INLINE void store_lines(uint32_t *to, const int width, square lines, uint32_t kept) {
    const uint8x16_t by_depth = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    const int8x16_t bytes = vqtbl1q_s8((int8x16_t)lines, by_depth);
    store_square(to, (square)vmovl_s8(vget_low_s8(bytes)) & kept);
    store_square(to + width, (square)vmovl_high_s8(bytes) & kept);
}

AA_INLINE void finish_panel(uint32_t *panel, const int width, int64_t quads,
                            const struct aa_product *block, const bool is_a) {
    (void)panel, (void)width, (void)quads, (void)block, (void)is_a;
}

#define BY_LANE(lane)                                      \
    (is_second ? vmlal_high_laneq_s16(sum, b, a, lane + 4) \
               : vmlal_laneq_s16(sum, vget_low_s16(b), a, lane))

/* The lane is part of the instruction, so each is spelled out. Unrolling leaves only one. */
AA_INLINE accumulator add_row(accumulator sum, int16x8_t a, const int lane, int16x8_t b,
                              const bool is_second) {
    return lane == 0 ? BY_LANE(0) : lane == 1 ? BY_LANE(1) : lane == 2 ? BY_LANE(2) : BY_LANE(3);
}

AA_INLINE void add_step(accumulator sums[TILE_ROWS][TILE_VECTORS], const uint32_t *a,
                        const uint32_t *b, const int vectors, const bool b_is_signed) {
    (void)b_is_signed;
    UNROLLED for (int depth = 0; depth < 4; depth++)
        UNROLLED for (int i = 0; i < TILE_ROWS; i++)
            UNROLLED for (int v = 0; v < vectors; v++) {
                const vquads from_a = load_quads(a + depth / 2 * TILE_ROWS + i / LANES * LANES);
                const vquads from_b = load_quads(b + depth / 2 * TILE_COLS + v * LANES);
                sums[i][v] =
                    add_row(sums[i][v], (int16x8_t)from_a, i % LANES, (int16x8_t)from_b, depth % 2);
            }
}

AA_INLINE vquads sums_at(accumulator sums[TILE_ROWS][TILE_VECTORS], const int row, const int v) {
    return (vquads)sums[row][v];
}
