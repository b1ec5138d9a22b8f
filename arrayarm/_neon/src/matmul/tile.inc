/* The microkernel, which keeps a tile of C in registers, and the two loops around it.
 *
 * A few rows of A stay in the L1 cache while the block of B streams past them from the L2. That
 * walks C along its rows, and lets a row-major A be read where it lies. */

/* How far ahead of the tile B is fetched, in steps of depth. */
#define PREFETCH_B_STEPS 8
/* Cache lines fetched from the start of each of A's next rows; the hardware follows from there. */
#define PREFETCH_A_LINES 4

/* Whether part of a vector is stored as fast as a whole one. */
#if IS_FLOAT && defined(AA_ISA_AVX512)
#define HAS_MASKS 1
#else
#define HAS_MASKS 0
#endif

/* Strides are in scalars. B can be read to the end of each row's last vector. */
struct tile {
    const scalar *a, *b;
    scalar *c;
    int64_t a_row, a_col, b_row, c_row, depth;
    /* From where B is read to where it is fetched. */
    int64_t b_ahead;
    int rows, cols;
    bool accumulate;
};

static __attribute__((noinline)) void store_ragged(const struct tile *t, const scalar *sums) {
    for (int j = 0; j < t->cols; j += LANES) {
        int lanes = min64(LANES, t->cols - j);
        for (int i = 0; i < t->rows; i++) {
            scalar *c = t->c + i * t->c_row + j;
            vector sum = VECTOR(load)(sums + i * TILE_COLS + j);
            if (t->accumulate) sum = VECTOR(add)(sum, VECTOR(load_partial)(c, lanes));
            VECTOR(store_partial)(c, sum, lanes);
        }
    }
}

AA_INLINE void store_tile(const struct tile *t, vector sums[TILE_ROWS][TILE_VECTORS],
                          const int height, const int vectors) {
    const int rows = t->rows, last_lanes = t->cols - (vectors - 1) * LANES;
    if (last_lanes < LANES && !HAS_MASKS) {
        scalar staged[TILE_ROWS * TILE_COLS] __attribute__((aligned(64)));
        UNROLLED for (int i = 0; i < height; i++)
            UNROLLED for (int v = 0; v < vectors; v++)
                VECTOR(store)(staged + i * TILE_COLS + v * LANES, sums[i][v]);
        store_ragged(t, staged);
        return;
    }
    scalar *c = t->c;
    const int64_t c_row = t->c_row;
    const bool accumulate = t->accumulate;
    UNROLLED for (int i = 0; i < height; i++)
        UNROLLED for (int v = 0; v < vectors; v++) {
            if (i >= rows) return;
            scalar *to = c + i * c_row + v * LANES;
            const int lanes = HAS_MASKS && v == vectors - 1 ? last_lanes : LANES;
            vector sum = sums[i][v];
            if (accumulate) sum = VECTOR(add)(sum, VECTOR(load_partial)(to, lanes));
            VECTOR(store_partial)(to, sum, lanes);
        }
}

AA_INLINE void start_tile(const struct tile *t, vector sums[TILE_ROWS][TILE_VECTORS],
                          const int height, const int vectors) {
    UNROLLED for (int i = 0; i < height; i++) {
        UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] = VECTOR(zero)();
        for (int j = 0; j < vectors * LANES; j += LINE_SCALARS) prefetch(t->c, i * t->c_row + j);
        prefetch(t->c, i * t->c_row + vectors * LANES - 1);
    }
}

/* Broadcasts each element of A from memory, so A may have any strides. A tile with fewer rows
 * than `height` repeats its last. Rows known to be `adjacent` need no registers to address. */
AA_INLINE void multiply_broadcasting(const struct tile *t, const int height, const int vectors,
                                     const bool adjacent) {
    vector sums[TILE_ROWS][TILE_VECTORS];
    int64_t row_at[TILE_ROWS];
    start_tile(t, sums, height, vectors);
    UNROLLED for (int i = 0; i < height; i++)
        row_at[i] = adjacent || i == 0 ? i : min64(i, t->rows - 1) * t->a_row;

    const scalar *a = t->a, *b = t->b;
    const int64_t a_col = t->a_col, b_row = t->b_row, b_ahead = t->b_ahead;
    int64_t left = t->depth;
    do {
        vector from_b[TILE_VECTORS];
        UNROLLED for (int v = 0; v < vectors; v++) from_b[v] = VECTOR(load)(b + v * LANES);
        if (vectors == TILE_VECTORS)
            for (int j = 0; j < TILE_COLS; j += LINE_SCALARS) prefetch(b, b_ahead + j);
        UNROLLED for (int i = 0; i < height; i++) {
            vector from_a = VECTOR(splat)(a[row_at[i]]);
            UNROLLED for (int v = 0; v < vectors; v++)
                sums[i][v] = VECTOR(fma)(from_b[v], from_a, sums[i][v]);
        }
        a += a_col;
        b += b_row;
    } while (--left);
    store_tile(t, sums, height, vectors);
}

#if HAS_FMA_LANE
/* The lane is part of the instruction, so each is spelled out. Unrolling leaves only one. */
AA_INLINE vector fma_lane(vector b, vector a, const int lane, vector sum) {
#if LANES == 4
    if (lane == 3) return VECTOR(fma_lane)(b, a, 3, sum);
    if (lane == 2) return VECTOR(fma_lane)(b, a, 2, sum);
#endif
    return lane == 1 ? VECTOR(fma_lane)(b, a, 1, sum) : VECTOR(fma_lane)(b, a, 0, sum);
}

/* Loads whole vectors from a column of A, and multiplies by their lanes. */
static __attribute__((noinline)) void multiply_full_tile(const struct tile *t) {
    vector sums[TILE_ROWS][TILE_VECTORS];
    start_tile(t, sums, TILE_ROWS, TILE_VECTORS);

    const scalar *a = t->a, *b = t->b;
    const int64_t a_col = t->a_col, b_row = t->b_row;
    int64_t left = t->depth;
    do {
        vector from_a[TILE_ROWS / LANES], from_b[TILE_VECTORS];
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) from_b[v] = VECTOR(load)(b + v * LANES);
        UNROLLED for (int v = 0; v < TILE_ROWS / LANES; v++)
            from_a[v] = VECTOR(load)(a + v * LANES);
        prefetch(b, PREFETCH_B_STEPS * TILE_COLS);
        UNROLLED for (int i = 0; i < TILE_ROWS; i++)
            UNROLLED for (int v = 0; v < TILE_VECTORS; v++)
                sums[i][v] = fma_lane(from_b[v], from_a[i / LANES], i % LANES, sums[i][v]);
        a += a_col;
        b += b_row;
    } while (--left);
    store_tile(t, sums, TILE_ROWS, TILE_VECTORS);
}
#else
static __attribute__((noinline)) void multiply_full_tile(const struct tile *t) {
    multiply_broadcasting(t, TILE_ROWS, TILE_VECTORS, true);
}
#endif

AA_INLINE void multiply_rows(const struct tile *t, const int height) {
    if (t->cols <= LANES)
        multiply_broadcasting(t, height, 1, false);
    else if (TILE_VECTORS > 2 && t->cols <= 2 * LANES)
        multiply_broadcasting(t, height, 2, false);
    else
        multiply_broadcasting(t, height, TILE_VECTORS, false);
}

static __attribute__((noinline)) void multiply_tile(const struct tile *t) {
    if (IS_FLOAT && t->a_row == 1 && t->rows == TILE_ROWS && t->cols > TILE_COLS - LANES)
        multiply_full_tile(t);
    else if (IS_FLOAT && t->rows <= 2)
        multiply_rows(t, 2);
    else if (IS_FLOAT && t->rows <= 4)
        multiply_rows(t, 4);
    else
        multiply_rows(t, TILE_ROWS);
}

static void multiply_block(const struct aa_block *block) {
    const struct aa_product *p = &block->product;
    const int64_t width = p->n * p->parts, depth = p->k * p->parts;
    const scalar *a = block->packed_a ? block->packed_a : (const void *)p->a;
    const scalar *b = block->packed_b ? block->packed_b : (const void *)p->b;
    struct tile t = {
        .a_row = block->packed_a ? 1 : scalars(p->a_row),
        .a_col = block->packed_a ? TILE_ROWS : p->parts == 2 ? 1 : scalars(p->a_col),
        .b_row = block->packed_b ? TILE_COLS : scalars(p->b_row),
        .c_row = scalars(p->c_row),
        .depth = depth,
        .accumulate = block->accumulate,
    };
    t.b_ahead = PREFETCH_B_STEPS * (depth > PREFETCH_B_STEPS ? t.b_row : TILE_COLS);
    const int64_t a_per_row = block->packed_a ? depth : t.a_row;
    const int64_t b_per_col = block->packed_b ? depth : 1;
    const int64_t ahead = t.a_col == 1 ? min64(depth, PREFETCH_A_LINES * LINE_SCALARS) : 0;
    struct aa_next_rows next_rows = block->next_rows;

    for (int64_t row = 0; row < p->m; row += TILE_ROWS) {
        t.rows = min64(TILE_ROWS, p->m - row);
        t.a = a + row * a_per_row;
        for (int64_t at = 0; at < ahead; at += LINE_SCALARS)
            for (int i = TILE_ROWS; i < 2 * TILE_ROWS; i++) prefetch(t.a, i * t.a_row + at);
        int64_t first = max64(0, block->diagonal + row) / TILE_COLS * TILE_COLS;
        for (int64_t col = first; col < width; col += TILE_COLS) {
            t.cols = min64(TILE_COLS, width - col);
            t.b = b + col * b_per_col;
            t.c = (scalar *)p->c + row * t.c_row + col;
            aa_fetch_next_rows(&next_rows);
            multiply_tile(&t);
        }
    }
}
