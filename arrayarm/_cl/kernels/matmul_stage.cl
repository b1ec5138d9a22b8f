// Moves one operand's tiles from global to local memory, by way of registers. Included once a SIDE.
//
// A tile is EXTENT x TILE_K: x runs down a or across b. In global memory it is lines along k, if
// ALONG_K, or else along x, read in `LOADED` pieces of LOAD elements by ACROSS work-items a line.
// In local memory x is contiguous, and each SKEW_ROWS values of k move SKEW further through the
// banks, which keeps the transposing stores from colliding.
//
// Local memory holds widened elements, or with TERMS = 4 words of four bytes along k. TILE_K and
// the places in a tile then count words, and a piece takes four reads.

#define NAME(x) JOIN(x, SIDE)
#define LINES (ALONG_K ? EXTENT : TILE_K)
#define ROUNDS ((ALONG_K ? TILE_K : EXTENT) / LOAD / ACROSS)
#define DOWN (GROUP / ACROSS)
#define LOADS (ROUNDS * ((LINES + DOWN - 1) / DOWN))
// The values of k between the reads of one piece.
#define READ_STEP (ALONG_K ? LOAD : 1)

enum { NAME(tile_size_) = TILE_K * EXTENT + TILE_K / SKEW_ROWS * SKEW };

typedef struct {
    const __global NAME(stored_) *sources[LOADS];
    LOADED pieces[LOADS][TERMS];
    long advance, between_reads;
} NAME(Stage_);

INLINE uint NAME(place_)(uint x, uint k) { return k * EXTENT + k / SKEW_ROWS * SKEW + x; }

// The x and k of one of this work-item's pieces. Spare work-items get lines past the last.
INLINE uint2 NAME(piece_)(uint load) {
    const uint id = get_local_id(0);
    const uint line = id / ACROSS + load / ROUNDS * DOWN;
    const uint along = (id % ACROSS + load % ROUNDS * ACROSS) * LOAD;
    return ALONG_K ? (uint2)(line, along) : (uint2)(along, line);
}

INLINE void NAME(read_piece_)(NAME(Stage_) *stage, int i, int t) {
    stage->pieces[i][t] = *(const __global LOADED *)(stage->sources[i] + t * stage->between_reads);
}

// Reads the first tile, whose first `missing` values of k are zeros, so that all later ones are
// whole. Pieces beyond the `length` of x repeat the last, and their results are never stored.
INLINE void NAME(begin_)(NAME(Stage_) *stage, const __global NAME(stored_) *corner, long length,
                         long x_stride, long k_stride, int missing) {
    const uint last = min(length, (long)EXTENT) - (ALONG_K ? 1 : LOAD);
    stage->advance = TERMS * (ALONG_K && LOAD > 1 ? TILE_K : TILE_K * k_stride);
    stage->between_reads = ALONG_K && LOAD > 1 ? LOAD : k_stride;
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
        const uint2 at = NAME(piece_)(i);
        const int k = (int)min(at.y, TILE_K - 1u) * TERMS - missing;
        stage->sources[i] = corner + (min(at.x, last) * x_stride + k * k_stride);
#pragma unroll
        for (int t = 0; t < TERMS; t++) {
            stage->pieces[i][t] = 0;
            if (k + t * READ_STEP >= 0) NAME(read_piece_)(stage, i, t);
        }
    }
}

INLINE void NAME(fetch_)(NAME(Stage_) *stage) {
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
        stage->sources[i] += stage->advance;
#pragma unroll
        for (int t = 0; t < TERMS; t++) NAME(read_piece_)(stage, i, t);
    }
}

// A piece as local memory holds it.
INLINE HELD NAME(hold_)(const LOADED *reads) {
#if TERMS == 1 && LOAD == 1
    return NAME(widen_)(reads[0]);
#elif TERMS == 1
    return NAME(widen_vector_)(reads[0]);
#elif LOAD == 1
    return as_uint((uchar4)(reads[0], reads[1], reads[2], reads[3]));
#else
    const uchar16 bytes = (uchar16)(reads[0], reads[1], reads[2], reads[3]);
    return as_uint4(ALONG_K ? bytes : bytes.s048c159d26ae37bf);
#endif
}

INLINE void NAME(stash_)(const NAME(Stage_) *stage, __local value *tile) {
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
        const uint2 at = NAME(piece_)(i);
        if (LINES % DOWN && (ALONG_K ? at.x : at.y) >= LINES) continue;
        __local value *target = tile + NAME(place_)(at.x, at.y);
#if ALONG_K && LOAD > 1
        Elements piece;
        piece.whole = NAME(hold_)(stage->pieces[i]);
#pragma unroll
        for (int k = 0; k < LOAD; k++) target[k * EXTENT] = piece.at[k];
#else
        *(__local HELD *)target = NAME(hold_)(stage->pieces[i]);
#endif
    }
}

#undef NAME
#undef LINES
#undef ROUNDS
#undef DOWN
#undef LOADS
#undef READ_STEP
#undef SIDE
#undef EXTENT
#undef ALONG_K
#undef LOAD
#undef LOADED
#undef HELD
#undef ACROSS
#undef SKEW_ROWS
#undef SKEW
