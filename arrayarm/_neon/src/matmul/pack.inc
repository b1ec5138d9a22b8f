/* Packs blocks of A and B, from any strides, into the order in which the tile reads them.
 *
 * A block is `count` lines (rows of A, columns of B) that are `depth` long. It becomes panels of
 * `width` lines, each stored as [depth][width]. The last panel is padded to whole vectors with
 * zeros or neighbours, whose products are never stored. Strides here are in scalars. */

/* Steps of depth that are copied to one panel before the next panel has its turn. */
#define PACK_RUN 8

struct lines {
    const scalar *first;
    int64_t count, depth, line_stride, depth_stride;
    /* That of the panels, which is greater if these lines fill only part of them. */
    int64_t panel_depth;
};

/* Neighbouring lines are adjacent in memory. */
AA_INLINE void pack_by_copying(scalar *restrict panels, struct lines from, const int width) {
    for (int64_t start = 0; start < from.depth; start += PACK_RUN) {
        int64_t stop = min64(start + PACK_RUN, from.depth), line = 0;
        for (; line + width <= from.count; line += width)
            for (int64_t p = start; p < stop; p++) {
                const scalar *source = from.first + p * from.depth_stride + line;
                for (int i = 0; i < width; i += LINE_SCALARS)
                    prefetch(source, PACK_RUN * from.depth_stride + i);
                memcpy(panels + line * from.panel_depth + p * width, source,
                       width * sizeof(scalar));
            }
        int left = from.count - line;
        for (int i = 0; i < left; i += LANES)
            for (int64_t p = start; p < stop; p++) {
                const scalar *source = from.first + p * from.depth_stride + line + i;
                VECTOR(store_partial)(panels + line * from.panel_depth + p * width + i,
                                      VECTOR(load_partial)(source, min64(left - i, LANES)),
                                      width % LANES ? min64(width - i, LANES) : LANES);
            }
    }
}

/* Packs `slots` lines of a panel, at most a vector's worth. `from` may have fewer. */
AA_INLINE void pack_group(scalar *restrict to, struct lines from, const int slots,
                          const int width) {
    int64_t p = 0;
#if IS_FLOAT
    if (from.depth_stride == 1)
        for (; p + LANES <= from.depth; p += LANES) {
            vector square[LANES];
            const scalar *source = from.first + p;
            UNROLLED for (int i = 0; i < LANES; i++) {
                square[i] = i < slots ? VECTOR(load)(source) : VECTOR(zero)();
                if (i + 1 < from.count) source += from.line_stride;
            }
            VECTOR(transpose)(square);
            UNROLLED for (int i = 0; i < LANES; i++)
                VECTOR(store_partial)(to + (p + i) * width, square[i], slots);
        }
#endif
    int lines = min64(slots, from.count);
    for (; p < from.depth; p++) {
        const scalar *source = from.first + p * from.depth_stride;
        memset(to + p * width, 0, slots * sizeof(scalar));
        for (int i = 0; i < lines; i++) to[p * width + i] = source[i * from.line_stride];
    }
}

AA_INLINE void pack_lines(scalar *restrict panels, struct lines from, const int width) {
    if (from.line_stride == 1) {
        pack_by_copying(panels, from, width);
        return;
    }
    for (int64_t line = 0; line < from.count; line += width)
        for (int i = 0; i < width && line + i < from.count; i += LANES) {
            struct lines group = from;
            group.first += (line + i) * from.line_stride;
            group.count -= line + i;
            scalar *to = panels + line * from.panel_depth + i;
            if (i + LANES <= width)
                pack_group(to, group, LANES, width);
            else
                pack_group(to, group, width % LANES, width);
        }
}

static __attribute__((noinline)) void pack_rows(scalar *panels, struct lines from) {
    pack_lines(panels, from, TILE_ROWS);
}

static __attribute__((noinline)) void pack_cols(scalar *panels, struct lines from) {
    pack_lines(panels, from, TILE_COLS);
}

/* Lines of another dtype, with strides in bytes. */
struct source_lines {
    const struct aa_source *source;
    const char *first;
    int64_t count, depth, line_stride, depth_stride;
};

/* Converts pieces that are long in the direction of the source's memory, and packs each. */
static void pack_converting(scalar *panels, struct source_lines from, scalar *staged, int width,
                            void (*pack)(scalar *, struct lines)) {
    const bool across = from.count > 1 && abs64(from.line_stride) < abs64(from.depth_stride);
    const int64_t lines = across ? STAGED_SCALARS / PACK_RUN / width * width : width;
    const int64_t depth = STAGED_SCALARS / min64(lines, from.count) / PACK_RUN * PACK_RUN;
    const int64_t run = across ? depth : depth / LANES * LANES;
    for (int64_t line = 0; line < from.count; line += lines)
        for (int64_t p = 0; p < from.depth; p += run) {
            struct source_lines piece = from;
            piece.first += line * from.line_stride + p * from.depth_stride;
            piece.count = min64(lines, from.count - line);
            piece.depth = min64(run, from.depth - p);
            aa_stage(from.source, staged, SCALAR_BYTES, &piece.first, piece.count,
                     &piece.line_stride, piece.depth, &piece.depth_stride, across);
            pack(panels + line * from.depth + p * width,
                 (struct lines){staged, piece.count, piece.depth, scalars(piece.line_stride),
                                scalars(piece.depth_stride), from.depth});
        }
}

#if LOADS_HALVES
/* As pack_by_copying, for adjacent columns of 16-bit floats. A row's last vector may run on towards
 * the next row, which must be a vector or more ahead. */
AA_INLINE void pack_half_cols_as(const int dtype, scalar *restrict panels,
                                 const struct source_lines from) {
    for (int64_t start = 0; start < from.depth; start += PACK_RUN)
        for (int64_t line = 0; line < from.count; line += TILE_COLS) {
            const int64_t left = from.count - line;
            for (int64_t p = start; p < min64(start + PACK_RUN, from.depth); p++) {
                const char *source = from.first + p * from.depth_stride + line * size_of(dtype);
                scalar *to = panels + line * from.depth + p * TILE_COLS;
                for (int i = 0; i < TILE_COLS * size_of(dtype); i += 64)
                    aa_prefetch(source, PACK_RUN * from.depth_stride + i);
                if (left >= TILE_COLS) {
                    UNROLLED for (int i = 0; i < TILE_COLS; i += LANES)
                        VECTOR(store)(to + i, load_as(dtype, source, i));
                } else if (p + 1 < from.depth) {
                    for (int i = 0; i < left; i += LANES)
                        VECTOR(store)(to + i, load_as(dtype, source, i));
                } else {
                    memset(to, 0, TILE_COLS * sizeof *to);
                    widen_run(dtype, to, (const void *)source, left);
                }
            }
        }
}

static __attribute__((noinline)) void pack_half_cols(scalar *panels, struct source_lines from) {
    if (from.source->dtype == AA_FLOAT16)
        pack_half_cols_as(AA_FLOAT16, panels, from);
    else
        pack_half_cols_as(AA_BFLOAT16, panels, from);
}
#endif

static void pack_complex_a(scalar *restrict panels, struct lines from) {
    for (int64_t row = 0; row < from.count; row += TILE_ROWS) {
        int rows = min64(TILE_ROWS, from.count - row);
        scalar *to = panels + row * 2 * from.depth;
        for (int64_t p = 0; p < from.depth; p++, to += 2 * TILE_ROWS)
            for (int i = 0; i < rows; i++) {
                const scalar *z = from.first + (row + i) * from.line_stride + p * from.depth_stride;
                to[i] = z[0];
                to[TILE_ROWS + i] = z[1];
            }
    }
}

/* Writes what a row of complex B becomes: the factors of A's real and of its imaginary parts. */
AA_INLINE void expand_complex(scalar *restrict by_real, scalar *restrict by_imaginary,
                              const scalar *from, int64_t stride, int count) {
    for (int j = 0; j < count; j++) {
        scalar real = from[j * stride], imaginary = from[j * stride + 1];
        by_real[2 * j] = real;
        by_real[2 * j + 1] = imaginary;
        by_imaginary[2 * j] = -imaginary;
        by_imaginary[2 * j + 1] = real;
    }
}

static void pack_complex_b(scalar *restrict panels, struct lines from) {
    const int width = TILE_COLS / 2;
    for (int64_t col = 0; col < from.count; col += width) {
        int cols = min64(width, from.count - col);
        scalar *to = panels + col * 4 * from.depth;
        if (cols < width) memset(to, 0, 2 * from.depth * TILE_COLS * sizeof(scalar));
        for (int64_t p = 0; p < from.depth; p++, to += 2 * TILE_COLS) {
            const scalar *row = from.first + col * from.line_stride + p * from.depth_stride;
            if (cols == width && from.line_stride == 2)
                expand_complex(to, to + TILE_COLS, row, 2, width);
            else
                expand_complex(to, to + TILE_COLS, row, from.line_stride, cols);
        }
    }
}

static void pack_a(void *panels, const struct aa_product *block, void *staged) {
    if (aa_converts(block->a_source)) {
        const struct source_lines rows = {block->a_source, block->a,     block->m,
                                          block->k,        block->a_row, block->a_col};
        pack_converting(panels, rows, staged, TILE_ROWS, pack_rows);
        return;
    }
    struct lines rows = {(const scalar *)block->a, block->m, block->k, scalars(block->a_row),
                         scalars(block->a_col), block->k * block->parts};
    if (IS_FLOAT && block->parts == 2) {
        if (rows.depth_stride != 2) {
            pack_complex_a(panels, rows);
            return;
        }
        rows.depth *= 2;
        rows.depth_stride = 1;
    }
    pack_rows(panels, rows);
}

static void pack_b(void *panels, const struct aa_product *block, void *staged) {
    if (aa_converts(block->b_source)) {
        const struct source_lines cols = {block->b_source, block->b,     block->n,
                                          block->k,        block->b_col, block->b_row};
#if LOADS_HALVES
        if (aa_is_half(cols.source->dtype) && block->b_col == 2 && block->b_row >= 2 * LANES) {
            pack_half_cols(panels, cols);
            return;
        }
#endif
        pack_converting(panels, cols, staged, TILE_COLS, pack_cols);
        return;
    }
    struct lines cols = {(const scalar *)block->b, block->n, block->k, scalars(block->b_col),
                         scalars(block->b_row), block->k};
    if (IS_FLOAT && block->parts == 2)
        pack_complex_b(panels, cols);
    else
        pack_cols(panels, cols);
}
