// Copies one operand's tiles from global to local memory, in the background. Included once a SIDE.
//
// A tile is EXTENT x TILE_K: x runs down a or across b. In both memories it is lines along k, if
// ALONG_K, or else along x, which are copied LOAD elements at a time.

#define NAME(x) JOIN(x, SIDE)
#define LINE (ALONG_K ? TILE_K : EXTENT)
#define PIECES (EXTENT * TILE_K / LOAD)
#define ROUNDS ((PIECES + GROUP - 1) / GROUP)

typedef struct {
    const __global value *sources[ROUNDS];
} NAME(Stream_);

// Lanes read four adjacent values of k, at four or more pairs of x. This parts their banks.
INLINE uint NAME(place_)(uint x, uint k) {
    return ALONG_K ? (x * TILE_K + k) ^ (x & 6) * 2 : (k * EXTENT + x) ^ (k & 3) * 4;
}

// Starts the next tile, or the first, whose `missing` values of k are zeros so that all later ones
// are whole. Pieces beyond the `length` of x repeat the last, and their results are never stored.
INLINE void NAME(copy_)(NAME(Stream_) *stream, __local value *tile, const __global value *corner,
                        long length, long x_stride, long k_stride, int missing, bool is_first) {
    const uint last = min(length, (long)EXTENT) - (ALONG_K ? 1 : LOAD);
#pragma unroll
    for (int i = 0; i < ROUNDS; i++) {
        const uint piece = (uint)get_local_id(0) % GROUP + i * GROUP;
        if (PIECES % GROUP && piece >= PIECES) continue;
        const uint line = piece * LOAD / LINE, along = piece * LOAD % LINE;
        const uint x = ALONG_K ? line : along, k = ALONG_K ? along : line;
        __local value *target = tile + NAME(place_)(x, k);
        if (is_first) {
            const int source_k = (int)k - missing;
            stream->sources[i] = corner + (min(x, last) * x_stride + source_k * k_stride);
            const __global value *source = source_k < 0 ? corner : stream->sources[i];
            start_copy(target, source, 8 * LOAD, source_k >= 0, SKIPS_L1);
        } else {
            stream->sources[i] += ALONG_K && LOAD > 1 ? TILE_K : TILE_K * k_stride;
            start_copy(target, stream->sources[i], 8 * LOAD, true, SKIPS_L1);
        }
    }
}

// The values at x + 16 * patch and the next, where k is 4 * step + t.
INLINE vector NAME(read_)(const __local value *tile, uint x, uint patch, uint t, uint step) {
#if ALONG_K
    tile += patch * 16 * TILE_K;
    return (vector)(tile[NAME(place_)(x, t + 4 * step)], tile[NAME(place_)(x + 1, t + 4 * step)]);
#else
    return *(const __local vector *)(tile + NAME(place_)(x, t) + patch * 16 + 4 * step * EXTENT);
#endif
}

#undef NAME
#undef LINE
#undef PIECES
#undef ROUNDS
#undef SIDE
#undef EXTENT
#undef ALONG_K
#undef LOAD
#undef SKIPS_L1
