// A product with a single column, whose matrix is contiguous along its rows.

#if USES_DOTS
typedef value Sums;

INLINE Sums add_products(stored_vector_a x, stored_vector_b y, Sums sums) {
    union {
        stored_vector_a whole;
        uint at[WIDTH / 4];
    } left, right;
    left.whole = x;
    right.whole = y;
#pragma unroll
    for (int i = 0; i < WIDTH / 4; i++) sums = dot_add(left.at[i], right.at[i], sums);
    return sums;
}

INLINE value add_elements(Sums x) { return x; }
#else
typedef vector Sums;

INLINE Sums add_products(stored_vector_a x, stored_vector_b y, Sums sums) {
    return pairwise_multiply_add(widen_vector_a(x), widen_vector_b(y), sums);
}

INLINE value add_elements(Sums x) {
    Elements terms;
    terms.whole = x;
#pragma unroll
    for (int half_way = WIDTH / 2; half_way > 0; half_way /= 2)
#pragma unroll
        for (int i = 0; i < WIDTH / 2; i++)
            if (i < half_way) terms.at[i] += terms.at[i + half_way];
    return terms.at[0];
}
#endif

// Neighbouring work-items read along a row. Each takes M0 rows, which share its reads of b.
__kernel void matmul_rows(const __global stored_a *restrict a,
                          const __global stored_b *restrict b, __global stored_c *c,
                          const Product p) {
    __local value shares[SHARES_SUMS ? OUTPUTS * GROUP : 1];
    const uint lanes = SHARES_SUMS ? p.lanes : 1, lane = get_local_id(0) & (lanes - 1);
    const uint shift = popcount(lanes - 1);
    long index = get_global_id(0) >> shift;
    const long row = take_digit(&index, blocks(p.m, M0)) * M0;
    const long split = take_digit(&index, p.splits), first = split * p.depth;
    const bool has_work = index < p.count;
    const uint depth = has_work ? min(p.depth, p.k - first) : 0;
    const Offsets at = locate(&p, has_work ? index : 0);
    const long a_stride = WIDTH > 1 ? 1 : p.a.column, b_stride = WIDTH > 1 ? 1 : p.b.row;
    a += at.a + first * a_stride;
    b += at.b + first * b_stride;

    const __global stored_a *rows[M0];
    value totals[M0];
#pragma unroll
    for (int i = 0; i < M0; i++) {
        rows[i] = a + min(row + i, p.m - 1) * p.a.row;
        totals[i] = 0;
    }
    const uint step = lanes * WIDTH, whole = depth - depth % WIDTH;
    for (uint k = lane * WIDTH; k < whole;) {
        const uint end = min(k + RUN * UNROLL * step, whole);
        Sums sums[M0][UNROLL];
#pragma unroll
        for (int i = 0; i < M0 * UNROLL; i++) sums[i / UNROLL][i % UNROLL] = 0;
        for (; k + (UNROLL - 1) * step < end; k += UNROLL * step)
#pragma unroll
            for (int u = 0; u < UNROLL; u++) {
                const long here = k + u * step;
                const stored_vector_b x = read_stored_b(b + here * b_stride);
#pragma unroll
                for (int i = 0; i < M0; i++) {
                    const stored_vector_a terms = read_stored_a(rows[i] + here * a_stride);
                    sums[i][u] = add_products(terms, x, sums[i][u]);
                }
            }
        for (; k < end; k += step) {
            const stored_vector_b x = read_stored_b(b + k * b_stride);
#pragma unroll
            for (int i = 0; i < M0; i++) {
                const stored_vector_a terms = read_stored_a(rows[i] + k * a_stride);
                sums[i][0] = add_products(terms, x, sums[i][0]);
            }
        }
#pragma unroll
        for (int i = 0; i < M0; i++) {
#pragma unroll
            for (int u = 1; u < UNROLL; u++) sums[i][0] += sums[i][u];
            totals[i] += add_elements(sums[i][0]);
        }
    }
    for (uint k = whole + lane; k < depth; k += lanes)
#pragma unroll
        for (int i = 0; i < M0; i++)
            totals[i] = multiply_add(widen_a(rows[i][k]), widen_b(b[k]), totals[i]);

    add_lanes(totals, shares, lane, lanes, 1);
    if (lane || !has_work) return;
    c += at.c + split * p.split_stride;
#pragma unroll
    for (int i = 0; i < M0; i++)
        if (row + i < p.m) update(&p, c + (row + i) * p.c.row, totals[i]);
}
