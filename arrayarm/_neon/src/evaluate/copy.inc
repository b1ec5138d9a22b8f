/* Copies of matrices of WORDs, which have SIZE bytes. BITS is set if a float has as many. */
#define SIZED(name) AA_JOIN(name, SIZE)

/* A complex64 is aligned as a float32 is. */
typedef WORD SIZED(word) __attribute__((aligned(1), may_alias));

AA_INLINE void SIZED(fill_group)(char *group, const char *element) {
    WORD value = *(const SIZED(word) *)element;
    for (int i = 0; i < AA_GROUP; i++) ((SIZED(word) *)group)[i] = value;
}

/* Fills each row with one element, in pieces as move_rows_by does. */
AA_INLINE void SIZED(spread_by)(struct transfer t, int width) {
    typedef WORD words __attribute__((vector_size(VECTOR_BYTES)));
    int bytes = t.columns * SIZE;
    for (int row = 0; row < t.rows; row++) {
        char *target = t.target + row * t.target_row;
        words v = (words){0} + *(const SIZED(word) *)(t.source + row * t.source_row);
        if (width < VECTOR_BYTES)
            memcpy(target, &v, width);
        else
            for (int at = 0; at < bytes - width; at += width) memcpy(target + at, &v, width);
        memcpy(target + bytes - width, &v, width);
    }
}

static void SIZED(spread)(struct transfer t) {
    int bytes = t.columns * SIZE;
    if (bytes >= VECTOR_BYTES) SIZED(spread_by)(t, VECTOR_BYTES);
    else if (bytes >= VECTOR_BYTES / 2) SIZED(spread_by)(t, VECTOR_BYTES / 2);
    else if (bytes >= 16) SIZED(spread_by)(t, 16);
    else if (bytes >= 8) SIZED(spread_by)(t, 8);
    else move_elements(t, SIZE);
}

/* With a constant `step` or `count`, the next three compile to permutations or LD3 and its kin. */
AA_INLINE void SIZED(take_every)(struct transfer t, int step) {
    for (int row = 0; row < t.rows; row++) {
        SIZED(word) *target = (SIZED(word) *)(t.target + row * t.target_row);
        const SIZED(word) *source = (const SIZED(word) *)(t.source + row * t.source_row);
#pragma GCC ivdep
        for (ptrdiff_t i = 0; i < t.columns; i++) target[i] = source[i * step];
    }
}

AA_INLINE void SIZED(deinterleave)(struct transfer t, int count) {
    const SIZED(word) *source = (const SIZED(word) *)t.source;
#pragma GCC ivdep
    for (ptrdiff_t i = 0; i < t.columns; i++)
        for (int row = 0; row < count; row++)
            ((SIZED(word) *)(t.target + row * t.target_row))[i] = source[i * count + row];
}

AA_INLINE void SIZED(interleave)(struct transfer t, int count) {
    SIZED(word) *target = (SIZED(word) *)t.target;
#pragma GCC ivdep
    for (ptrdiff_t i = 0; i < t.rows; i++)
        for (int column = 0; column < count; column++)
            target[i * count + column] =
                ((const SIZED(word) *)(t.source + column * t.source_column))[i];
}

#ifdef BITS
#include "real.inc"

/* Transposes up to a square of vectors, with its corner at (row, column). */
AA_INLINE void SIZED(transpose_square)(struct transfer t, int row, int column, int rows,
                                       int columns) {
    const char *source = t.source + row * SIZE + column * t.source_column;
    char *target = t.target + row * t.target_row + column * SIZE;
    VEC v[LANES];
#pragma GCC unroll 16
    for (int i = 0; i < LANES; i++) {
        const T *p = (const T *)(source + (i < columns ? i : 0) * t.source_column);
        v[i] = rows == LANES ? V(load)(p) : V(load_partial)(p, rows);
    }
    V(transpose)(v);
#pragma GCC unroll 16
    for (int i = 0; i < LANES; i++) {
        if (i >= rows) break;
        T *p = (T *)(target + i * t.target_row);
        if (columns == LANES) V(store)(p, v[i]);
        else V(store_partial)(p, v[i], columns);
    }
}

/* A last square overlaps the one before, so only a matrix narrower than a vector has part ones. */
AA_INLINE void SIZED(transpose_by)(struct transfer t, int rows, int columns) {
    for (int j = 0; j < t.columns; j += LANES)
        for (int i = 0; i < t.rows; i += LANES)
            SIZED(transpose_square)(t, i < t.rows - rows ? i : t.rows - rows,
                                    j < t.columns - columns ? j : t.columns - columns, rows,
                                    columns);
}

static void SIZED(transpose)(struct transfer t) {
    if ((uintptr_t)t.source % SIZE || (uintptr_t)t.target % SIZE || t.source_column % SIZE ||
        t.target_row % SIZE || (t.rows < LANES && t.columns < LANES))
        move_elements(t, SIZE);
    else if (t.rows < LANES) SIZED(transpose_by)(t, t.rows, LANES);
    else if (t.columns < LANES) SIZED(transpose_by)(t, LANES, t.columns);
    else SIZED(transpose_by)(t, LANES, LANES);
}
#else
/* Narrower words are transposed in squares of 16 bytes a side, which every processor can zip. */
#define SIDE (16 / SIZE)
#define FOUR_PAIRS(i) a[i], b[i], a[i + 1], b[i + 1], a[i + 2], b[i + 2], a[i + 3], b[i + 3]
#if SIZE == 2
#define ZIPPED(i) {FOUR_PAIRS(i)}
#else
#define ZIPPED(i) {FOUR_PAIRS(i), FOUR_PAIRS(i + 4)}
#endif

AA_INLINE void SIZED(transpose_square)(struct transfer t, int row, int column) {
    typedef WORD line __attribute__((vector_size(16)));
    const char *source = t.source + row * SIZE + column * t.source_column;
    char *target = t.target + row * t.target_row + column * SIZE;
    line v[2][SIDE];
    int from = 0;
#pragma GCC unroll 16
    for (int i = 0; i < SIDE; i++) memcpy(&v[0][i], source + i * t.source_column, 16);
#pragma GCC unroll 4
    for (int span = 1; span < SIDE; span *= 2) {
#pragma GCC unroll 8
        for (int i = 0; i < SIDE / 2; i++) {
            const line a = v[from][i], b = v[from][i + SIDE / 2];
            v[!from][2 * i] = (line)ZIPPED(0);
            v[!from][2 * i + 1] = (line)ZIPPED(SIDE / 2);
        }
        from = !from;
    }
#pragma GCC unroll 16
    for (int i = 0; i < SIDE; i++) memcpy(target + i * t.target_row, &v[from][i], 16);
}

/* A last square overlaps the one before. */
static void SIZED(transpose)(struct transfer t) {
    if (t.rows < SIDE || t.columns < SIDE) {
        move_elements(t, SIZE);
        return;
    }
    for (int j = 0; j < t.columns; j += SIDE)
        for (int i = 0; i < t.rows; i += SIDE)
            SIZED(transpose_square)(t, i < t.rows - SIDE ? i : t.rows - SIDE,
                                    j < t.columns - SIDE ? j : t.columns - SIDE);
}

#undef SIDE
#undef FOUR_PAIRS
#undef ZIPPED
#endif

static void SIZED(move_matrix)(struct transfer t) {
    bool transposed = t.source_row == SIZE && t.rows > 1;
    int source_ways = transposed && t.source_column == t.rows * SIZE ? t.rows : 0;
    int target_ways = transposed && t.target_row == t.columns * SIZE ? t.columns : 0;
    if (t.target_column != SIZE) move_elements(t, SIZE);
    else if (t.source_column == 0) SIZED(spread)(t);
    else if (t.source_column == -SIZE) SIZED(take_every)(t, -1);
    else if (source_ways == 2) SIZED(deinterleave)(t, 2);
    else if (source_ways == 3) SIZED(deinterleave)(t, 3);
    else if (source_ways == 4) SIZED(deinterleave)(t, 4);
    else if (target_ways == 2) SIZED(interleave)(t, 2);
    else if (target_ways == 3) SIZED(interleave)(t, 3);
    else if (target_ways == 4) SIZED(interleave)(t, 4);
    else if (transposed) SIZED(transpose)(t);
    else if (t.source_column == 2 * SIZE) SIZED(take_every)(t, 2);
    else move_elements(t, SIZE);
}

#undef SIZE
#undef WORD
#undef BITS
