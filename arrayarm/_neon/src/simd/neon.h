/* Advanced SIMD of ARMv8.0. See simd.h. */
#include <arm_neon.h>

#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 32
#define VECTOR_HAS_FMA 1

typedef float32x4_t vf32;
typedef float64x2_t vf64;
typedef uint8_t vbytes __attribute__((vector_size(VECTOR_BYTES)));

AA_INLINE vf32 vf32_zero(void) { return vdupq_n_f32(0); }
AA_INLINE vf32 vf32_splat(float x) { return vdupq_n_f32(x); }
AA_INLINE vf32 vf32_load(const float *p) { return vld1q_f32(p); }
AA_INLINE void vf32_store(float *p, vf32 v) { vst1q_f32(p, v); }
AA_INLINE vf32 vf32_add(vf32 a, vf32 b) { return vaddq_f32(a, b); }
AA_INLINE vf32 vf32_sub(vf32 a, vf32 b) { return vsubq_f32(a, b); }
AA_INLINE vf32 vf32_mul(vf32 a, vf32 b) { return vmulq_f32(a, b); }
AA_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c) { return vfmaq_f32(c, a, b); }
AA_INLINE float vf32_sum(vf32 v) { return vaddvq_f32(v); }

AA_INLINE vf64 vf64_zero(void) { return vdupq_n_f64(0); }
AA_INLINE vf64 vf64_splat(double x) { return vdupq_n_f64(x); }
AA_INLINE vf64 vf64_load(const double *p) { return vld1q_f64(p); }
AA_INLINE void vf64_store(double *p, vf64 v) { vst1q_f64(p, v); }
AA_INLINE vf64 vf64_add(vf64 a, vf64 b) { return vaddq_f64(a, b); }
AA_INLINE vf64 vf64_sub(vf64 a, vf64 b) { return vsubq_f64(a, b); }
AA_INLINE vf64 vf64_mul(vf64 a, vf64 b) { return vmulq_f64(a, b); }
AA_INLINE vf64 vf64_fma(vf64 a, vf64 b, vf64 c) { return vfmaq_f64(c, a, b); }
AA_INLINE double vf64_sum(vf64 v) { return vaddvq_f64(v); }

/* Macros, since the lane is encoded in the instruction. */
#define vf32_fma_lane(a, b, lane, c) vfmaq_laneq_f32(c, a, b, lane)
#define vf64_fma_lane(a, b, lane, c) vfmaq_laneq_f64(c, a, b, lane)

AA_INLINE vf32 vf32_load_partial(const float *p, int n) {
    if (n >= 4) return vld1q_f32(p);
    if (n <= 0) return vf32_zero();
    if (n == 1) return vld1q_lane_f32(p, vf32_zero(), 0);
    vf32 pair = vcombine_f32(vld1_f32(p), vdup_n_f32(0));
    return n == 2 ? pair : vld1q_lane_f32(p + 2, pair, 2);
}

AA_INLINE void vf32_store_partial(float *p, vf32 v, int n) {
    if (n >= 4) {
        vst1q_f32(p, v);
        return;
    }
    if (n == 1) vst1q_lane_f32(p, v, 0);
    if (n >= 2) vst1_f32(p, vget_low_f32(v));
    if (n == 3) vst1q_lane_f32(p + 2, v, 2);
}

AA_INLINE vf64 vf64_load_partial(const double *p, int n) {
    if (n >= 2) return vld1q_f64(p);
    return n == 1 ? vld1q_lane_f64(p, vf64_zero(), 0) : vf64_zero();
}

AA_INLINE void vf64_store_partial(double *p, vf64 v, int n) {
    if (n >= 2) vst1q_f64(p, v);
    if (n == 1) vst1q_lane_f64(p, v, 0);
}

AA_INLINE void vf32_transpose(vf32 rows[4]) {
    vf32 low02 = vzip1q_f32(rows[0], rows[2]), high02 = vzip2q_f32(rows[0], rows[2]);
    vf32 low13 = vzip1q_f32(rows[1], rows[3]), high13 = vzip2q_f32(rows[1], rows[3]);
    rows[0] = vzip1q_f32(low02, low13);
    rows[1] = vzip2q_f32(low02, low13);
    rows[2] = vzip1q_f32(high02, high13);
    rows[3] = vzip2q_f32(high02, high13);
}

AA_INLINE void vf64_transpose(vf64 rows[2]) {
    vf64 first = vzip1q_f64(rows[0], rows[1]);
    rows[1] = vzip2q_f64(rows[0], rows[1]);
    rows[0] = first;
}

AA_INLINE vf32 vf32_sqrt(vf32 v) { return vsqrtq_f32(v); }
AA_INLINE vf32 vf32_round(vf32 v) { return vrndnq_f32(v); }
AA_INLINE vf32 vf32_floor(vf32 v) { return vrndmq_f32(v); }
AA_INLINE vf32 vf32_ceil(vf32 v) { return vrndpq_f32(v); }
AA_INLINE vf32 vf32_trunc(vf32 v) { return vrndq_f32(v); }
AA_INLINE vf32 vf32_max(vf32 a, vf32 b) { return vmaxq_f32(a, b); }
AA_INLINE vf32 vf32_min(vf32 a, vf32 b) { return vminq_f32(a, b); }

AA_INLINE vf64 vf64_sqrt(vf64 v) { return vsqrtq_f64(v); }
AA_INLINE vf64 vf64_round(vf64 v) { return vrndnq_f64(v); }
AA_INLINE vf64 vf64_floor(vf64 v) { return vrndmq_f64(v); }
AA_INLINE vf64 vf64_ceil(vf64 v) { return vrndpq_f64(v); }
AA_INLINE vf64 vf64_trunc(vf64 v) { return vrndq_f64(v); }
AA_INLINE vf64 vf64_max(vf64 a, vf64 b) { return vmaxq_f64(a, b); }
AA_INLINE vf64 vf64_min(vf64 a, vf64 b) { return vminq_f64(a, b); }

AA_INLINE vf64 vf64_load_widened(const float *p) { return vcvt_f64_f32(vld1_f32(p)); }
AA_INLINE vf64 vf64_widen(vf32 v) { return vcvt_f64_f32(vget_low_f32(v)); }

/* Four bits for each byte. */
AA_INLINE uint64_t mask_nibbles(vbytes m) {
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16((uint16x8_t)m, 4)), 0);
}

AA_INLINE int vmask_any(vbytes m) { return mask_nibbles(m) != 0; }
AA_INLINE int vmask_first(vbytes m) { return __builtin_ctzll(mask_nibbles(m)) / 4; }

/* Arm cores notice a run of whole-line stores by themselves. */
AA_INLINE void vbytes_stream(void *p, vbytes v) { vst1q_u8(p, (uint8x16_t)v); }
AA_INLINE void vbytes_fence(void) {}

AA_INLINE vf32 vf32_swap_pairs(vf32 v) { return vrev64q_f32(v); }
AA_INLINE vf32 vf32_repeat_evens(vf32 v) { return vtrn1q_f32(v, v); }
AA_INLINE vf32 vf32_repeat_odds(vf32 v) { return vtrn2q_f32(v, v); }
AA_INLINE vf32 vf32_evens(vf32 a, vf32 b) { return vuzp1q_f32(a, b); }
AA_INLINE vf32 vf32_odds(vf32 a, vf32 b) { return vuzp2q_f32(a, b); }
AA_INLINE vf32 vf32_zip_low(vf32 a, vf32 b) { return vzip1q_f32(a, b); }
AA_INLINE vf32 vf32_zip_high(vf32 a, vf32 b) { return vzip2q_f32(a, b); }

AA_INLINE vf64 vf64_swap_pairs(vf64 v) { return vextq_f64(v, v, 1); }
AA_INLINE vf64 vf64_repeat_evens(vf64 v) { return vtrn1q_f64(v, v); }
AA_INLINE vf64 vf64_repeat_odds(vf64 v) { return vtrn2q_f64(v, v); }
AA_INLINE vf64 vf64_evens(vf64 a, vf64 b) { return vuzp1q_f64(a, b); }
AA_INLINE vf64 vf64_odds(vf64 a, vf64 b) { return vuzp2q_f64(a, b); }
AA_INLINE vf64 vf64_zip_low(vf64 a, vf64 b) { return vzip1q_f64(a, b); }
AA_INLINE vf64 vf64_zip_high(vf64 a, vf64 b) { return vzip2q_f64(a, b); }

AA_INLINE void vf64_transpose_pairs(vf64 rows[2]) { vf64_transpose(rows); }

typedef uint32x4_t vwords;
#define VWORDS_LANES 4

AA_INLINE vwords vwords_splat(uint32_t x) { return vdupq_n_u32(x); }
AA_INLINE vwords vwords_load(const uint32_t *p) { return vld1q_u32(p); }
AA_INLINE vwords vwords_xor3(vwords late, vwords a, vwords b) { return late ^ (a ^ b); }

AA_INLINE void vwords_multiply(vwords v, uint32_t factor, vwords *high, vwords *low) {
    vwords front = vreinterpretq_u32_u64(vmull_n_u32(vget_low_u32(v), factor));
    vwords back = vreinterpretq_u32_u64(vmull_high_n_u32(v, factor));
    *low = vuzp1q_u32(front, back);
    *high = vuzp2q_u32(front, back);
}

AA_INLINE void vwords_store_interleaved(void *p, const vwords rows[4]) {
    vst4q_u32(p, ((uint32x4x4_t){{rows[0], rows[1], rows[2], rows[3]}}));
}

typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));

AA_INLINE vu16 vu16_multiply_high(vu16 v, uint16_t factor) {
    uint32x4_t front = vmull_n_u16(vget_low_u16(v), factor), back = vmull_high_n_u16(v, factor);
    return vuzp2q_u16(vreinterpretq_u16_u32(front), vreinterpretq_u16_u32(back));
}

AA_INLINE vu32 vu32_multiply_high(vu32 v, uint32_t factor) {
    vwords high, low;
    vwords_multiply(v, factor, &high, &low);
    return high;
}
