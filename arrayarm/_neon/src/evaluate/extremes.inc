/* The search for the largest key of type T. S is the signed integer of the same size. */
#define OF(name) AA_JOIN(name, KIND)
#define VEC OF(vector)
#define MASK OF(mask)
#define LANES ((int)(VECTOR_BYTES / sizeof(T)))
#define SIGN_BIT ((S)(1ull << (8 * sizeof(S) - 1)))

typedef T VEC __attribute__((vector_size(VECTOR_BYTES)));
typedef S MASK __attribute__((vector_size(VECTOR_BYTES)));
typedef S OF(bits) __attribute__((may_alias));

struct OF(keying) {
    MASK keep, flip;
};

AA_INLINE struct OF(keying) OF(keying_for)(const struct aa_reduction *r) {
#ifdef FLOAT_MAX
    S flip = r->smallest ? SIGN_BIT : 0;
#else
    S flip = (r->smallest ? -1 : 0) ^ (r->element_dtype >= AA_UINT8 ? SIGN_BIT : 0);
#endif
    S keep = r->by_magnitude ? ~SIGN_BIT : -1;
    return (struct OF(keying)){(MASK){0} + keep, (MASK){0} + flip};
}

AA_INLINE VEC OF(load_keys)(const T *p, struct OF(keying) keying) {
    MASK bits;
    memcpy(&bits, p, sizeof bits);
#if defined(IS_BOOL)
    bits = (bits != 0) & 1;
#elif defined(FLOAT_MAX)
    bits &= keying.keep;
#endif
    return (VEC)(bits ^ keying.flip);
}

/* Fewer keys than lanes, followed by repeats of the first. */
static VEC OF(load_few_keys)(const T *p, int count, struct OF(keying) keying) {
    T padded[LANES];
    for (int i = 0; i < LANES; i++) padded[i] = p[0];
    memcpy(padded, p, count * sizeof(T));
    return OF(load_keys)(padded, keying);
}

AA_INLINE MASK OF(select)(MASK mask, MASK yes, MASK no) { return (mask & yes) | (~mask & no); }

AA_INLINE VEC OF(larger)(VEC a, VEC b) {
#ifdef FLOAT_MAX
    return (VEC)FLOAT_MAX(a, b);
#else
    return OF(select)(a > b, a, b);
#endif
}

#ifdef FLOAT_MAX
AA_INLINE MASK OF(is_nan)(VEC v) { return v != v; }
AA_INLINE bool OF(beats)(T a, T b) { return (!(a <= b)) & (b == b); }
#else
AA_INLINE MASK OF(is_nan)(VEC v) { return (MASK){0} & v; }
AA_INLINE bool OF(beats)(T a, T b) { return a > b; }
#endif

/* The largest lane, in every lane. */
AA_INLINE VEC OF(largest_lane)(VEC v) {
#pragma GCC unroll 4
    for (int distance = VF64_LANES / 2; distance; distance /= 2)
        v = OF(larger)(v, (VEC)swap_quads((quads)v, distance));
#pragma GCC unroll 4
    for (int bits = 32; bits >= 8 * (int)sizeof(T); bits /= 2)
        v = OF(larger)(v, (VEC)((quads)v >> bits | (quads)v << (64 - bits)));
    return v;
}

/* `length` is a multiple of UNROLL vectors. */
AA_INLINE VEC OF(largest_in_block)(const T *p, int length, struct OF(keying) keying) {
    VEC each[UNROLL];
#pragma GCC unroll 4
    for (int k = 0; k < UNROLL; k++) each[k] = OF(load_keys)(p + k * LANES, keying);
    for (int i = UNROLL * LANES; i < length; i += UNROLL * LANES)
#pragma GCC unroll 4
        for (int k = 0; k < UNROLL; k++)
            each[k] = OF(larger)(each[k], OF(load_keys)(p + i + k * LANES, keying));
    return OF(larger)(OF(larger)(each[0], each[1]), OF(larger)(each[2], each[3]));
}

AA_INLINE vbytes OF(matches)(VEC keys, VEC best) {
    return (vbytes)((keys == best) | OF(is_nan)(keys));
}

/* The first match from `start` on. `last` holds the keys that end the row. */
AA_INLINE int OF(find)(const T *p, int start, int length, VEC last, VEC best,
                       struct OF(keying) keying) {
    for (int i = start; i + LANES < length; i += LANES) {
        vbytes found = OF(matches)(OF(load_keys)(p + i, keying), best);
        if (vmask_any(found)) return i + vmask_first(found) / sizeof(T);
    }
    return (length > LANES ? length - LANES : 0) + vmask_first(OF(matches)(last, best)) / sizeof(T);
}

AA_INLINE bool OF(wins)(T key, int64_t position, T other, int64_t other_position) {
    return OF(beats)(key, other) | (!OF(beats)(other, key) & (position < other_position));
}

/* Each block of a row leaves its largest keys. Only the block with the answer is searched again. */
static void OF(search_rows)(struct matrix m, struct totals *totals, const struct totals *earlier,
                            struct OF(keying) keying, bool locate) {
    T *keys = plane(totals, KEYS);
    int64_t *positions = plane(totals, POSITIONS);
    const int block = BLOCK_VECTORS * LANES * (1 + m.length / (MAX_BLOCKS * BLOCK_VECTORS * LANES));
    const int in_blocks = m.length - m.length % (UNROLL * LANES);
    for (int row = 0; row < m.outputs; row++) {
        const T *p = (const T *)(m.data + row * m.row_stride);
        VEC leaders[MAX_BLOCKS];
        VEC best = m.length < LANES ? OF(load_few_keys)(p, m.length, keying)
                                    : OF(load_keys)(p, keying);
        int blocks = 0;
        for (int i = 0; i < in_blocks; i += block) {
            int length = in_blocks - i < block ? in_blocks - i : block;
            best = OF(larger)(best, leaders[blocks++] = OF(largest_in_block)(p + i, length, keying));
        }
        for (int i = in_blocks; i + LANES < m.length; i += LANES)
            best = OF(larger)(best, OF(load_keys)(p + i, keying));
        VEC last = m.length < LANES ? best : OF(load_keys)(p + m.length - LANES, keying);
        best = OF(largest_lane)(OF(larger)(best, last));
        keys[row] = best[0];
        if (!locate) continue;
        if (earlier && !OF(wins)(best[0], m.position, ((T *)plane(earlier, KEYS))[row],
                                 ((int64_t *)plane(earlier, POSITIONS))[row])) {
            positions[row] = INT64_MAX;
            continue;
        }
        int b = 0;
        while (b < blocks && !vmask_any(OF(matches)(leaders[b], best))) b++;
        int found = OF(find)(p, b < blocks ? b * block : in_blocks, m.length, last, best, keying);
        positions[row] = m.position + found * m.position_step;
    }
}

/* Goes down `vectors` vectors of columns; or down all the columns, if they are `few`. */
AA_INLINE void OF(search_strip)(struct matrix m, T *keys, S *rows, struct OF(keying) keying,
                                bool locate, int column, int vectors, bool few) {
    VEC best[UNROLL];
    MASK best_row[UNROLL] = {0}, this_row = {0};
    const T *first = (const T *)m.data + column;
#pragma GCC unroll 4
    for (int k = 0; k < vectors; k++)
        best[k] = few ? OF(load_few_keys)(first, m.outputs, keying)
                      : OF(load_keys)(first + k * LANES, keying);
    for (int row = 1; row < m.length; row++) {
        const T *p = (const T *)(m.data + row * m.row_stride) + column;
        this_row += 1;
#pragma GCC unroll 4
        for (int k = 0; k < vectors; k++) {
            VEC v = few ? OF(load_few_keys)(p, m.outputs, keying)
                        : OF(load_keys)(p + k * LANES, keying);
            MASK stays = (v <= best[k]) | OF(is_nan)(best[k]);
            best_row[k] = OF(select)(stays, best_row[k], this_row);
            best[k] = OF(larger)(best[k], v);
        }
    }
    size_t bytes = few ? m.outputs * sizeof(T) : VECTOR_BYTES;
#pragma GCC unroll 4
    for (int k = 0; k < vectors; k++) {
        VEC strip_keys = best[k];
        MASK strip_rows = best_row[k];
        memcpy(keys + column + k * LANES, &strip_keys, bytes);
        if (locate) memcpy(rows + column + k * LANES, &strip_rows, bytes);
    }
}

/* Rows are numbered in lanes as narrow as the keys, so a plan gives this at most 128. */
AA_INLINE void OF(search_columns)(struct matrix m, struct totals *totals, struct OF(keying) keying,
                                  bool locate) {
    T *keys = plane(totals, KEYS);
    S *restrict rows = plane(totals, ROWS);
    if (m.outputs < LANES) {
        OF(search_strip)(m, keys, rows, keying, locate, 0, 1, true);
    } else {
        int column = 0, last = m.outputs - LANES;
        for (; column + UNROLL * LANES <= m.outputs; column += UNROLL * LANES)
            OF(search_strip)(m, keys, rows, keying, locate, column, UNROLL, false);
        for (; column < m.outputs; column += LANES)
            OF(search_strip)(m, keys, rows, keying, locate, column < last ? column : last, 1,
                             false);
    }
    if (!locate) return;
    int64_t *positions = plane(totals, POSITIONS);
    if (m.position_step == 1) /* spares a multiplication that few vector units have */
        for (int i = 0; i < m.outputs; i++) positions[i] = m.position + rows[i];
    else
        for (int i = 0; i < m.outputs; i++) positions[i] = m.position + rows[i] * m.position_step;
}

static void OF(summarize)(const struct aa_reduction *r, const struct matrix *m,
                          struct totals *totals, const struct totals *earlier) {
    bool locate = r->method == AA_EXTREME_POSITION;
    if (!m->down_columns) OF(search_rows)(*m, totals, earlier, OF(keying_for)(r), locate);
    else if (locate) OF(search_columns)(*m, totals, OF(keying_for)(r), true);
    else OF(search_columns)(*m, totals, OF(keying_for)(r), false);
}

static void OF(merge)(const struct aa_reduction *r, struct totals *into, struct totals *from,
                      int outputs) {
    T *keys = plane(into, KEYS), *new_keys = plane(from, KEYS);
    if (r->method == AA_EXTREME_POSITION) {
        int64_t *positions = plane(into, POSITIONS), *new_positions = plane(from, POSITIONS);
#pragma GCC ivdep
        for (int i = 0; i < outputs; i++) { /* with a mask, since a branch is unpredictable here */
            int64_t take = -(int64_t)OF(wins)(new_keys[i], new_positions[i], keys[i], positions[i]);
            positions[i] ^= (positions[i] ^ new_positions[i]) & take;
        }
    }
    for (int i = 0; i < outputs; i += LANES) {
        VEC a, b;
        memcpy(&a, keys + i, sizeof a);
        memcpy(&b, new_keys + i, sizeof b);
        a = OF(larger)(a, b);
        memcpy(keys + i, &a, sizeof a);
    }
}

static void *OF(finish)(const struct aa_reduction *r, struct totals *totals, int outputs) {
    if (r->method == AA_EXTREME_POSITION) return plane(totals, POSITIONS);
    OF(bits) *keys = plane(totals, KEYS);
    S flip = OF(keying_for)(r).flip[0];
    for (int i = 0; i < outputs; i++) keys[i] ^= flip;
    return keys;
}

static const struct reducer OF(reducer) = {OF(summarize), OF(merge), OF(finish), false};

#undef T
#undef S
#undef KIND
#undef IS_BOOL
#undef FLOAT_MAX
