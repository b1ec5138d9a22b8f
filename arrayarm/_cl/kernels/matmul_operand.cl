// Reads one operand of the register-tiled kernel, and packs it if PACKED. Included once a SIDE.
//
// A block is EXTENT x K0, where x runs down a or across b. It is read as lines along k, if ALONG_K,
// or else along x, in `LOADED` pieces of LOAD elements. Packed, SHARERS blocks of neighbouring x
// share a row of the scratch matrix: one after another, or a line of each in turn if INTERLEAVE.
// Elements stay as they are stored, in blocks and in the scratch.

#define NAME(x) JOIN(x, SIDE)
#define ELEMENT NAME(stored_)
#define LINES (ALONG_K ? EXTENT : K0)
#define LINE (ALONG_K ? K0 : EXTENT)
#define LINE_STEP (INTERLEAVE ? SHARERS * LINE : LINE)
#define BLOCK_STEP (SHARERS * EXTENT * K0)

typedef struct {
    const __global ELEMENT *corner;
    long x_stride, k_stride;
    int last;  // the last x of the block that exists, which those beyond it repeat
} NAME(Reader_);

// Reads element by element, with zeros from k = `depth` on.
INLINE void NAME(gather_)(const NAME(Reader_) *from, ELEMENT block[K0][EXTENT], int depth) {
#pragma unroll
    for (int k = 0; k < K0; k++)
#pragma unroll
        for (int x = 0; x < EXTENT; x++) {
            const long offset = min(x, from->last) * from->x_stride + k * from->k_stride;
            block[k][x] = k < depth ? from->corner[offset] : (ELEMENT)0;
        }
}

INLINE LOADED NAME(read_unaligned_)(const __global ELEMENT *source) {
#if LOAD == 1
    return *source;
#else
    return JOIN(vload, LOAD_COMPONENTS)(0, (const __global NAME(stored_component_) *)source);
#endif
}

INLINE void NAME(read_line_)(const __global ELEMENT *source, ELEMENT block[K0][EXTENT], int line) {
#pragma unroll
    for (int start = 0; start < LINE; start += LOAD) {
        union {
            LOADED whole;
            ELEMENT at[LOAD];
        } piece;
        piece.whole = PACKED ? *(const __global LOADED *)(source + start)
                             : NAME(read_unaligned_)(source + start);
#pragma unroll
        for (int i = 0; i < LOAD; i++)
            block[ALONG_K ? start + i : line][ALONG_K ? line : start + i] = piece.at[i];
    }
}

#if PACKED
INLINE long NAME(packed_offset_)(long x, long k, long row_stride) {
    const long block = x / EXTENT;
    const int sharer = block % SHARERS * (INTERLEAVE ? LINE : EXTENT * K0);
    return block / SHARERS * row_stride + k / K0 * BLOCK_STEP + sharer;
}

// Packs the m x k matrices of `source`, p.depth values of k a work-item. Blocks are padded with
// zeros along k, so that padding adds nothing even beside an infinity.
__kernel void NAME(matmul_pack_)(const __global ELEMENT *restrict source,
                                 const __global ELEMENT *unused, __global ELEMENT *restrict packed,
                                 const Product p) {
    long index = get_global_id(0);
    const long x = take_digit(&index, blocks(p.m, EXTENT)) * EXTENT;
    const long first = take_digit(&index, p.splits) * p.depth;
    if (index >= p.count) return;
    const Offsets at = locate(&p, index);
    NAME(Reader_) from = {source + at.a + x * p.a.row + first * p.a.column, p.a.row, p.a.column,
                          (int)min(p.m - x, (long)EXTENT) - 1};
    packed += at.c + NAME(packed_offset_)(x, first, p.c.row);
    const bool has_whole_lines = from.last == EXTENT - 1 && (ALONG_K ? p.a.column : p.a.row) == 1;
    for (int left = min(p.depth, p.k - first); left > 0; left -= K0) {
        if (has_whole_lines && left >= K0) {
#pragma unroll
            for (int i = 0; i < LINES * LINE; i += LOAD) {
                const long offset = i / LINE * (ALONG_K ? p.a.row : p.a.column) + i % LINE;
                *(__global LOADED *)(packed + i / LINE * LINE_STEP + i % LINE) =
                    NAME(read_unaligned_)(from.corner + offset);
            }
        } else {
            ELEMENT block[K0][EXTENT];
            NAME(gather_)(&from, block, left);
#pragma unroll
            for (int i = 0; i < LINES * LINE; i++)
                packed[i / LINE * LINE_STEP + i % LINE] =
                    ALONG_K ? block[i % LINE][i / LINE] : block[i / LINE][i % LINE];
        }
        from.corner += K0 * p.a.column;
        packed += BLOCK_STEP;
    }
}
#endif

// Where the block for `x` begins. One that is read in vectors along x moves back from the edge.
INLINE long NAME(block_start_)(long x, long length) {
    return !PACKED && !ALONG_K && LOAD > 1 ? min(x, length - EXTENT) : x;
}

INLINE NAME(Reader_) NAME(open_)(const __global ELEMENT *matrix, long x, long k, long length,
                                 long x_stride, long k_stride) {
#if PACKED
    matrix += NAME(packed_offset_)(x, k, x_stride);
#else
    matrix += x * x_stride + k * k_stride;
#endif
    NAME(Reader_) reader = {matrix, x_stride, k_stride, (int)min(length - x, (long)EXTENT) - 1};
    return reader;
}

// Reads the next block, of which `depth` values of k exist.
INLINE void NAME(read_)(NAME(Reader_) *from, ELEMENT block[K0][EXTENT], int depth) {
    if (!PACKED && (LOAD == 1 || depth < K0)) {
        NAME(gather_)(from, block, depth);
    } else {
#pragma unroll
        for (int line = 0; line < LINES; line++) {
            const long in_place = ALONG_K ? min(line, from->last) * from->x_stride
                                          : line * from->k_stride;
            NAME(read_line_)(from->corner + (PACKED ? line * LINE_STEP : in_place), block, line);
        }
    }
    from->corner += PACKED ? BLOCK_STEP : K0 * from->k_stride;
}

#undef NAME
#undef ELEMENT
#undef LINES
#undef LINE
#undef LINE_STEP
#undef BLOCK_STEP
#undef SIDE
#undef EXTENT
#undef PACKED
#undef ALONG_K
#undef LOAD
#undef LOAD_COMPONENTS
#undef LOADED
#undef SHARERS
#undef INTERLEAVE
