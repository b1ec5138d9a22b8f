/* The compiler's generic 16-byte vectors, for any processor. See simd.h. */
#include <math.h>

#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 16
#define VECTOR_HAS_FMA 0

typedef float vf32 __attribute__((vector_size(VECTOR_BYTES)));
typedef double vf64 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t vbytes __attribute__((vector_size(VECTOR_BYTES)));

AA_INLINE vf32 vf32_zero(void) { return (vf32){0}; }
AA_INLINE vf32 vf32_splat(float x) { return (vf32){x, x, x, x}; }
AA_INLINE vf32 vf32_add(vf32 a, vf32 b) { return a + b; }
AA_INLINE vf32 vf32_sub(vf32 a, vf32 b) { return a - b; }
AA_INLINE vf32 vf32_mul(vf32 a, vf32 b) { return a * b; }
AA_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c) { return a * b + c; }
AA_INLINE float vf32_sum(vf32 v) { return (v[0] + v[2]) + (v[1] + v[3]); }
AA_INLINE void vf32_store(float *p, vf32 v) { memcpy(p, &v, sizeof v); }

AA_INLINE vf32 vf32_load(const float *p) {
    vf32 v;
    memcpy(&v, p, sizeof v);
    return v;
}

AA_INLINE vf32 vf32_load_partial(const float *p, int n) {
    vf32 v = vf32_zero();
    for (int i = 0; i < 4; i++)
        if (i < n) v[i] = p[i];
    return v;
}

AA_INLINE void vf32_store_partial(float *p, vf32 v, int n) {
    for (int i = 0; i < 4; i++)
        if (i < n) p[i] = v[i];
}

AA_INLINE void vf32_transpose(vf32 rows[4]) {
    vf32 a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    for (int i = 0; i < 4; i++) rows[i] = (vf32){a[i], b[i], c[i], d[i]};
}

AA_INLINE vf64 vf64_zero(void) { return (vf64){0}; }
AA_INLINE vf64 vf64_splat(double x) { return (vf64){x, x}; }
AA_INLINE vf64 vf64_add(vf64 a, vf64 b) { return a + b; }
AA_INLINE vf64 vf64_sub(vf64 a, vf64 b) { return a - b; }
AA_INLINE vf64 vf64_mul(vf64 a, vf64 b) { return a * b; }
AA_INLINE vf64 vf64_fma(vf64 a, vf64 b, vf64 c) { return a * b + c; }
AA_INLINE double vf64_sum(vf64 v) { return v[0] + v[1]; }
AA_INLINE void vf64_store(double *p, vf64 v) { memcpy(p, &v, sizeof v); }

AA_INLINE vf64 vf64_load(const double *p) {
    vf64 v;
    memcpy(&v, p, sizeof v);
    return v;
}

AA_INLINE vf64 vf64_load_partial(const double *p, int n) {
    vf64 v = vf64_zero();
    for (int i = 0; i < 2; i++)
        if (i < n) v[i] = p[i];
    return v;
}

AA_INLINE void vf64_store_partial(double *p, vf64 v, int n) {
    for (int i = 0; i < 2; i++)
        if (i < n) p[i] = v[i];
}

AA_INLINE void vf64_transpose(vf64 rows[2]) {
    vf64 a = rows[0], b = rows[1];
    for (int i = 0; i < 2; i++) rows[i] = (vf64){a[i], b[i]};
}

AA_INLINE vf32 vf32_sqrt(vf32 v) {
    return (vf32){sqrtf(v[0]), sqrtf(v[1]), sqrtf(v[2]), sqrtf(v[3])};
}

AA_INLINE vf32 vf32_round(vf32 v) {
    return (vf32){rintf(v[0]), rintf(v[1]), rintf(v[2]), rintf(v[3])};
}

AA_INLINE vf32 vf32_floor(vf32 v) {
    return (vf32){floorf(v[0]), floorf(v[1]), floorf(v[2]), floorf(v[3])};
}

AA_INLINE vf32 vf32_ceil(vf32 v) {
    return (vf32){ceilf(v[0]), ceilf(v[1]), ceilf(v[2]), ceilf(v[3])};
}

AA_INLINE vf32 vf32_trunc(vf32 v) {
    return (vf32){truncf(v[0]), truncf(v[1]), truncf(v[2]), truncf(v[3])};
}

AA_INLINE vf64 vf64_sqrt(vf64 v) { return (vf64){sqrt(v[0]), sqrt(v[1])}; }
AA_INLINE vf64 vf64_round(vf64 v) { return (vf64){rint(v[0]), rint(v[1])}; }
AA_INLINE vf64 vf64_floor(vf64 v) { return (vf64){floor(v[0]), floor(v[1])}; }
AA_INLINE vf64 vf64_ceil(vf64 v) { return (vf64){ceil(v[0]), ceil(v[1])}; }
AA_INLINE vf64 vf64_trunc(vf64 v) { return (vf64){trunc(v[0]), trunc(v[1])}; }

AA_INLINE vbytes choose_bytes(vbytes m, vbytes a, vbytes b) { return (m & a) | (~m & b); }

AA_INLINE vf32 vf32_max(vf32 a, vf32 b) {
    return (vf32)choose_bytes((vbytes)((a > b) | (a != a)), (vbytes)a, (vbytes)b);
}

AA_INLINE vf32 vf32_min(vf32 a, vf32 b) {
    return (vf32)choose_bytes((vbytes)((a < b) | (a != a)), (vbytes)a, (vbytes)b);
}

AA_INLINE vf64 vf64_max(vf64 a, vf64 b) {
    return (vf64)choose_bytes((vbytes)((a > b) | (a != a)), (vbytes)a, (vbytes)b);
}

AA_INLINE vf64 vf64_min(vf64 a, vf64 b) {
    return (vf64)choose_bytes((vbytes)((a < b) | (a != a)), (vbytes)a, (vbytes)b);
}

AA_INLINE vf64 vf64_load_widened(const float *p) { return (vf64){p[0], p[1]}; }
AA_INLINE vf64 vf64_widen(vf32 v) { return (vf64){v[0], v[1]}; }

AA_INLINE int vmask_any(vbytes m) {
    uint64_t halves[2];
    memcpy(halves, &m, sizeof m);
    return (halves[0] | halves[1]) != 0;
}

AA_INLINE int vmask_first(vbytes m) {
    int byte = 0;
    while (!m[byte]) byte++;
    return byte;
}

AA_INLINE void vbytes_stream(void *p, vbytes v) { memcpy(p, &v, sizeof v); }
AA_INLINE void vbytes_fence(void) {}

AA_INLINE vf32 vf32_swap_pairs(vf32 v) { return (vf32){v[1], v[0], v[3], v[2]}; }
AA_INLINE vf32 vf32_repeat_evens(vf32 v) { return (vf32){v[0], v[0], v[2], v[2]}; }
AA_INLINE vf32 vf32_repeat_odds(vf32 v) { return (vf32){v[1], v[1], v[3], v[3]}; }
AA_INLINE vf32 vf32_evens(vf32 a, vf32 b) { return (vf32){a[0], a[2], b[0], b[2]}; }
AA_INLINE vf32 vf32_odds(vf32 a, vf32 b) { return (vf32){a[1], a[3], b[1], b[3]}; }
AA_INLINE vf32 vf32_zip_low(vf32 a, vf32 b) { return (vf32){a[0], b[0], a[1], b[1]}; }
AA_INLINE vf32 vf32_zip_high(vf32 a, vf32 b) { return (vf32){a[2], b[2], a[3], b[3]}; }

AA_INLINE vf64 vf64_swap_pairs(vf64 v) { return (vf64){v[1], v[0]}; }
AA_INLINE vf64 vf64_repeat_evens(vf64 v) { return (vf64){v[0], v[0]}; }
AA_INLINE vf64 vf64_repeat_odds(vf64 v) { return (vf64){v[1], v[1]}; }
AA_INLINE vf64 vf64_evens(vf64 a, vf64 b) { return (vf64){a[0], b[0]}; }
AA_INLINE vf64 vf64_odds(vf64 a, vf64 b) { return (vf64){a[1], b[1]}; }
AA_INLINE vf64 vf64_zip_low(vf64 a, vf64 b) { return vf64_evens(a, b); }
AA_INLINE vf64 vf64_zip_high(vf64 a, vf64 b) { return vf64_odds(a, b); }

AA_INLINE void vf64_transpose_pairs(vf64 rows[2]) { vf64_transpose(rows); }

/* Generic vectors have no widening product, and a scalar one beats what stands in for it. */
typedef uint32_t vwords;
#define VWORDS_LANES 1

AA_INLINE vwords vwords_splat(uint32_t x) { return x; }
AA_INLINE vwords vwords_load(const uint32_t *p) { return *p; }
AA_INLINE vwords vwords_xor3(vwords late, vwords a, vwords b) { return late ^ (a ^ b); }

AA_INLINE void vwords_multiply(vwords v, uint32_t factor, vwords *high, vwords *low) {
    uint64_t product = (uint64_t)v * factor;
    *low = (uint32_t)product;
    *high = (uint32_t)(product >> 32);
}

AA_INLINE void vwords_store_interleaved(void *p, const vwords rows[4]) {
    memcpy(p, rows, 4 * sizeof(vwords));
}

typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));

AA_INLINE vu16 vu16_multiply_high(vu16 v, uint16_t factor) {
    for (int i = 0; i < 8; i++) v[i] = (uint32_t)v[i] * factor >> 16;
    return v;
}

AA_INLINE vu32 vu32_multiply_high(vu32 v, uint32_t factor) {
    for (int i = 0; i < 4; i++) v[i] = (uint64_t)v[i] * factor >> 32;
    return v;
}
