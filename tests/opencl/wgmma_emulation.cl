// matmul_sliced_wgmma.cl in OpenCL C, with the fragments laid out as in NVIDIA's PTX manual. It
// rounds to nearest, where tensor cores truncate. Lanes exchange A after the kernel's `refusals`.

INLINE uint round_one(float x) { return (as_uint(x) + 0x7fff + (as_uint(x) >> 16 & 1)) >> 16; }

INLINE uint round_pair(float first, float second) {
    return (round_one(first) & 0xffff) | round_one(second) << 16;
}

INLINE void fetch_one(const __global float *source, float *x) { *x = *source; }

INLINE void fetch_two(const __global float *source, float *x, float *y) {
    const float2 pair = *(const __global float2 *)source;
    *x = pair.x;
    *y = pair.y;
}

INLINE void fetch_four(const __global float *source, float *x) {
    vstore4(*(const __global float4 *)source, 0, x);
}

INLINE float widen(uint pair, uint k) { return as_float(k % 2 ? pair & 0xffff0000 : pair << 16); }

INLINE void emulate(float *d, const __local uint *a, const __local uint *b, bool adds) {
    const uint id = get_local_id(0), t = id % 4;
#pragma nounroll
    for (uint i = 0; i < 64; i++) {
        const uint j = i / 4, r = i / 2 % 2, column = 2 * t + i % 2;
        float sum = adds ? d[i] : 0;
#pragma nounroll
        for (uint k = 0; k < 16; k++) {
            const uint h = k / 8, holder = k % 8 / 2;
            sum += widen(a[12 * (id - t + holder) + r + 2 * h], k) *
                   widen(b[64 * j + 32 * h + 4 * column + holder], k);
        }
        d[i] = sum;
    }
}

#define open_products(d, a)                                                                       \
    const uint *const first_slice = a[0];                                                         \
    for (int i = 0; i < 12; i++) refusals[STAGES + 12 * get_local_id(0) + i] = a[i / 4][i % 4];   \
    synchronize_local()
#define start_product(d, a, b, adds) emulate(d, refusals + STAGES + (a - first_slice), b, adds)
#define await_products(first, second, a) synchronize_local()
#define publish_local()
