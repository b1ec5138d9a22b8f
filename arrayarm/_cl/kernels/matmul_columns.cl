// A product with a single column, whose matrix is contiguous down its columns or its stack.

// Neighbouring work-items read down a column, M0 vectors each, and then go on through the stack.
__kernel void matmul_columns(const __global stored_a *restrict a,
                             const __global stored_b *restrict b, __global stored_c *c,
                             const Product p) {
    __local value shares[SHARES_SUMS ? OUTPUTS * GROUP : 1];
    const uint lanes = SHARES_SUMS ? p.lanes : 1, across = GROUP / lanes;
    const uint lane = get_local_id(0) / across;
    const long per_matrix = blocks(p.m, OUTPUTS);
    long split = get_group_id(0);
    long index = take_digit(&split, blocks(per_matrix * p.count, across)) * across;
    index += get_local_id(0) % across;
    const long row = take_digit(&index, per_matrix) * OUTPUTS, first = split * p.depth;
    const bool has_work = index < p.count;
    const uint depth = has_work ? min(p.depth, p.k - first) : 0;
    const Offsets at = locate(&p, has_work ? index : 0);
    a += at.a + first * p.a.column;
    b += at.b + first * p.b.row;

    // Vectors that would pass the last row move back, and make some outputs a second time.
    long starts[M0];
    Elements totals[M0];
#pragma unroll
    for (int i = 0; i < M0; i++) {
        starts[i] = min(row + i * WIDTH, p.m - WIDTH);
        totals[i].whole = 0;
    }
    const long down = WIDTH > 1 ? 1 : p.a.row;
    for (uint k = lane; k < depth;) {
        const uint end = min(k + RUN * lanes, depth);
        vector sums[M0];
#pragma unroll
        for (int i = 0; i < M0; i++) sums[i] = 0;
        for (; k + (UNROLL - 1) * lanes < end; k += UNROLL * lanes)
#pragma unroll
            for (int u = 0; u < UNROLL; u++) {
                const long here = k + u * lanes;
#pragma unroll
                for (int i = 0; i < M0; i++) {
                    const vector x = read_vector_a(a + starts[i] * down + here * p.a.column);
                    sums[i] = scale_add(widen_b(b[here * p.b.row]), x, sums[i]);
                }
            }
        for (; k < end; k += lanes)
#pragma unroll
            for (int i = 0; i < M0; i++) {
                const vector x = read_vector_a(a + starts[i] * down + k * p.a.column);
                sums[i] = scale_add(widen_b(b[k * p.b.row]), x, sums[i]);
            }
#pragma unroll
        for (int i = 0; i < M0; i++) totals[i].whole += sums[i];
    }

    value outputs[OUTPUTS];
#pragma unroll
    for (int i = 0; i < OUTPUTS; i++) outputs[i] = totals[i / WIDTH].at[i % WIDTH];
    add_lanes(outputs, shares, lane, lanes, across);
    if (lane || !has_work) return;
    c += at.c + split * p.split_stride;
    if (!ALIGNED && p.c.row == 1 && row + OUTPUTS <= p.m) {
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++) totals[i / WIDTH].at[i % WIDTH] = outputs[i];
#pragma unroll
        for (int i = 0; i < M0; i++) update_whole(&p, c + starts[i], totals[i].whole);
        return;
    }
    for (int i = 0; i < OUTPUTS && row + i < p.m; i++) {
        const long own_start = row + i / WIDTH * WIDTH, moved = max(own_start + WIDTH - p.m, 0L);
        update(&p, c + (row + i) * p.c.row, outputs[i + moved]);
    }
}
