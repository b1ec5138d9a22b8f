// Takes one operand's tiles to local memory, and from there to tensor cores. Included once a SIDE.
//
// A tile is EXTENT x TILE_K: x runs down a or across b. In both memories it is lines along k, if
// ALONG_K, or else along x, which are copied LOAD elements at a time. In local memory, lines of
// more than 128 bytes are cut into panels of that width.

#define NAME(x) JOIN(x, SIDE)
#define BYTES ((int)sizeof(NAME(stored_)))
#define LINES (ALONG_K ? EXTENT : TILE_K)
#define LINE (ALONG_K ? TILE_K : EXTENT)
#define PITCH (LINE * BYTES < 128 ? LINE * BYTES : 128)
// The group copies DOWN lines by ACROSS elements at once: from one panel, if that is large enough.
#define ACROSS (GROUP * LOAD / LINES > PITCH / BYTES ? GROUP * LOAD / LINES : PITCH / BYTES)
#define DOWN (GROUP * LOAD / ACROSS)

// The instructions transpose bytes only in pairs. Index g + 8r of a patch is then x = 2g + r.
enum { NAME(is_interleaved_) = !ALONG_K && BYTES == 1, NAME(tile_bytes_) = LINES * LINE * BYTES };

typedef struct {
    const __global NAME(stored_) *source;
    long line_stride;
    int x_left, k_left;  // from this work-item's first piece to the ends of the operand
} NAME(Stream_);

// Eight adjacent lines are read together, 16 bytes of each. This parts their banks.
INLINE uint NAME(place_)(uint line, uint byte) {
    const uint turn = line * PITCH / 128 % (PITCH / 16);
    return (byte / PITCH * LINES + line) * PITCH + (byte % PITCH ^ turn * 16);
}

INLINE void NAME(open_)(NAME(Stream_) *stream, const __global NAME(stored_) *corner, long length,
                        int depth, long x_stride, long k_stride) {
    const uint piece = (uint)get_local_id(0) % GROUP * LOAD;
    const int line = piece / ACROSS, along = piece % ACROSS;
    stream->line_stride = ALONG_K ? x_stride : k_stride;
    stream->source = corner + (line * stream->line_stride + along);
    stream->x_left = min(length, (long)EXTENT) - (ALONG_K ? line : along);
    stream->k_left = depth - (ALONG_K ? along : line);
}

// Starts to copy the next tile, with zeros for whatever lies beyond the operand.
INLINE void NAME(copy_)(NAME(Stream_) *stream, __local uchar *tile) {
    const uint piece = (uint)get_local_id(0) % GROUP * LOAD;
    const __global NAME(stored_) *source = stream->source;
#pragma unroll
    for (int down = 0; down < LINES; down += DOWN) {
        uint line = piece / ACROSS + down;
        // Line 4t + 2h + e of each 16 goes to 8h + 2t + e, so that lane t gets four adjacent k.
        if (NAME(is_interleaved_)) line = (line & ~14) | (line & 2) << 2 | (line & 12) >> 1;
#pragma unroll
        for (int along = 0; along < LINE; along += ACROSS) {
            const int x = ALONG_K ? down : along, k = ALONG_K ? along : down;
            start_copy(tile + NAME(place_)(line, (along + piece % ACROSS) * BYTES), source + along,
                       LOAD * BYTES, x < stream->x_left & k < stream->k_left, SKIPS_L1);
        }
        source += DOWN * stream->line_stride;
    }
    stream->source = ALONG_K ? stream->source + TILE_K : source;
    stream->k_left -= TILE_K;
}

#ifdef WGMMA_COLUMNS
// Tells wgmma where the lines from `x` are, at one `step` of 32 bytes along k.
INLINE Description NAME(describe_)(const __local uchar *tile, uint x, int step) {
    tile += ALONG_K ? x * PITCH + 32 * step : (x * BYTES / PITCH * LINES + 16 * step) * PITCH;
    return describe_matrix(tile, PITCH, LINES * PITCH);
}
#else
// Reads the patch of 16 from `x`, as the words of the instruction's A for each half of the depth.
INLINE void NAME(read_)(uint patch[2][4], const __local uchar *tile, uint x) {
    const uint lane = get_local_id(0) % 32;
#pragma unroll
    for (int step = 0; step < 2; step++) {
        uint *const words = patch[step];
        if (ALONG_K) {
            const uint place = NAME(place_)(lane % 16, 32 * step + lane / 16 * 16);
            read_matrices(words, tile + x * PITCH + place, false);
        } else if (BYTES == 2) {
            const uint place = NAME(place_)(lane / 16 * 8 + lane % 8, 2 * x + lane / 8 % 2 * 16);
            read_matrices(words, tile + 16 * step * PITCH + place, true);
        } else {
            uint pairs[4];
            read_matrices(pairs, tile + 32 * step * PITCH + NAME(place_)(lane, x), true);
#pragma unroll
            for (int i = 0; i < 4; i++)
                words[i] = pick_bytes(pairs[i & 2], pairs[i | 1], i % 2 ? 0x7531 : 0x6420);
        }
    }
}
#endif

#undef NAME
#undef BYTES
#undef LINES
#undef LINE
#undef ACROSS
#undef DOWN
#undef PITCH
#undef SIDE
#undef EXTENT
#undef ALONG_K
#undef LOAD
#undef SKIPS_L1
