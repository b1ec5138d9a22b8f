/* The tile for instructions that multiply bytes as they are: 8x12 by SDOT or SMMLA, 8x48 by AVX-512
 * VNNI and 4x24 by AVX-VNNI. B's terms undo the flipping of A. See tiles.c. */

#define TILE_ROWS (VECTOR_REGISTERS / 4)
#define TILE_VECTORS 3
#define PACKED_BYTES 1

#if defined(AA_FOR_I8MM)
#define STEP_QUADS 2
#define TILE_INSTRUCTIONS {"ummla", "smmla"}
#else
#define STEP_QUADS 1
#define TILE_INSTRUCTIONS DOT_INSTRUCTIONS
#endif

typedef vquads accumulator;

AA_INLINE uint32_t packing_mask(const struct aa_product *block, const bool is_a) {
    return is_a ? flip_for(block) : 0;
}

AA_INLINE void store_lines(uint32_t *to, const int width, square lines, uint32_t flip) {
    (void)width;
    store_square(to, lines ^ flip);
}

AA_INLINE void finish_panel(uint32_t *panel, const int width, int64_t quads,
                            const struct aa_product *block, const bool is_a) {
    if (!is_a && flip_for(block)) {
        const bool is_signed = aa_is_int8(block->b_source);
        vquads excess[TILE_VECTORS] = {0};
        for (int64_t q = 1; q <= quads; q++)
            UNROLLED for (int v = 0; v < TILE_VECTORS; v++)
                excess[v] = add_quads(excess[v], splat(TOP_BITS),
                                      load_quads(panel + q * width + v * LANES), is_signed);
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) store_quads(panel + v * LANES, -excess[v]);
    }
#if defined(AA_FOR_I8MM)
    /* A vector becomes two quads of two lines: of the first two, and a row later of the others. */
    for (int64_t q = 1; q <= quads; q += 2)
        UNROLLED for (int i = 0; i < width; i += LANES) {
            uint32_t *first = panel + q * width + i, *second = first + width;
            const vquads earlier = load_quads(first), later = load_quads(second);
            store_quads(first, vzip1q_u32(earlier, later));
            store_quads(second, vzip2q_u32(earlier, later));
        }
#endif
}

#if defined(AA_FOR_I8MM)
/* For an even i, sums[i + half][v] is the 2x2 block of rows i and i + 1 in that half of v. */
AA_INLINE void add_step(accumulator sums[TILE_ROWS][TILE_VECTORS], const uint32_t *a,
                        const uint32_t *b, const int vectors, const bool b_is_signed) {
    vquads from_a[TILE_ROWS / 2];
    UNROLLED for (int i = 0; i < TILE_ROWS / 2; i++)
        from_a[i] = load_quads(a + i % 2 * TILE_ROWS + i / 2 * LANES);
    UNROLLED for (int half = 0; half < 2; half++)
        UNROLLED for (int v = 0; v < vectors; v++) {
            const vquads from_b = load_quads(b + half * TILE_COLS + v * LANES);
            UNROLLED for (int i = 0; i < TILE_ROWS / 2; i++) {
                accumulator *sum = &sums[2 * i + half][v];
                *sum = b_is_signed ? (vquads)vmmlaq_s32((int32x4_t)*sum, (int8x16_t)from_a[i],
                                                        (int8x16_t)from_b)
                                   : (vquads)vmmlaq_u32(*sum, (uint8x16_t)from_a[i],
                                                        (uint8x16_t)from_b);
            }
        }
}

AA_INLINE vquads sums_at(accumulator sums[TILE_ROWS][TILE_VECTORS], const int row, const int v) {
    const uint64x2_t left = (uint64x2_t)sums[row & ~1][v], right = (uint64x2_t)sums[row | 1][v];
    return (vquads)(row % 2 ? vzip2q_u64(left, right) : vzip1q_u64(left, right));
}
#else
#if defined(__aarch64__)
#define BY_LANE(lane)                                                                           \
    (b_is_signed ? (vquads)vdotq_laneq_s32((int32x4_t)sum, (int8x16_t)b, (int8x16_t)rows, lane) \
                 : (vquads)vdotq_laneq_u32(sum, (uint8x16_t)b, (uint8x16_t)rows, lane))

/* The lane is part of the instruction, so each is spelled out. Unrolling leaves only one. */
AA_INLINE vquads add_row(vquads sum, const uint32_t *a, const int row, vquads b,
                         const bool b_is_signed) {
    const vquads rows = load_quads(a + row / LANES * LANES);
    const int lane = row % LANES;
    return lane == 0 ? BY_LANE(0) : lane == 1 ? BY_LANE(1) : lane == 2 ? BY_LANE(2) : BY_LANE(3);
}
#else
AA_INLINE vquads add_row(vquads sum, const uint32_t *a, const int row, vquads b,
                         const bool b_is_signed) {
    return add_quads(sum, splat(a[row]), b, b_is_signed);
}
#endif

AA_INLINE void add_step(accumulator sums[TILE_ROWS][TILE_VECTORS], const uint32_t *a,
                        const uint32_t *b, const int vectors, const bool b_is_signed) {
    UNROLLED for (int i = 0; i < TILE_ROWS; i++)
        UNROLLED for (int v = 0; v < vectors; v++)
            sums[i][v] = add_row(sums[i][v], a, i, load_quads(b + v * LANES), b_is_signed);
}

AA_INLINE vquads sums_at(accumulator sums[TILE_ROWS][TILE_VECTORS], const int row, const int v) {
    return sums[row][v];
}
#endif
