// mma.sync.aligned.m16n8k4.row.col.f64, as NVIDIA's PTX manual lays out its fragments:
// lane 4g + t holds A[g][t] and A[g + 8][t], B[t][g], and C[g or g + 8][2t or 2t + 1].

INLINE void mma(__local value *lanes, value *c0, value *c1, value *c2, value *c3, value a0,
                value a1, value b) {
    const uint id = get_local_id(0), g = id % 32 / 4, t = id % 4;
    const __local value *warp = lanes + 3 * (id - id % 32);
    lanes[3 * id] = a0;
    lanes[3 * id + 1] = a1;
    lanes[3 * id + 2] = b;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint k = 0; k < 4; k++) {
        const value upper = warp[3 * (4 * g + k)], lower = warp[3 * (4 * g + k) + 1];
        const value left = warp[3 * (4 * 2 * t + k) + 2];
        const value right = warp[3 * (4 * (2 * t + 1) + k) + 2];
        *c0 += upper * left;
        *c1 += upper * right;
        *c2 += lower * left;
        *c3 += lower * right;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}
