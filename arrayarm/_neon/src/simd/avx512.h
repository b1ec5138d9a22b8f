/* AVX-512. See simd.h. */
#include <immintrin.h>

#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#define VECTOR_HAS_FMA 1

typedef __m512 vf32;
typedef __m512d vf64;
typedef uint8_t vbytes __attribute__((vector_size(VECTOR_BYTES)));

AA_INLINE vf32 vf32_zero(void) { return _mm512_setzero_ps(); }
AA_INLINE vf32 vf32_splat(float x) { return _mm512_set1_ps(x); }
AA_INLINE vf32 vf32_load(const float *p) { return _mm512_loadu_ps(p); }
AA_INLINE void vf32_store(float *p, vf32 v) { _mm512_storeu_ps(p, v); }
AA_INLINE vf32 vf32_add(vf32 a, vf32 b) { return _mm512_add_ps(a, b); }
AA_INLINE vf32 vf32_sub(vf32 a, vf32 b) { return _mm512_sub_ps(a, b); }
AA_INLINE vf32 vf32_mul(vf32 a, vf32 b) { return _mm512_mul_ps(a, b); }
AA_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c) { return _mm512_fmadd_ps(a, b, c); }
AA_INLINE float vf32_sum(vf32 v) { return _mm512_reduce_add_ps(v); }

AA_INLINE vf64 vf64_zero(void) { return _mm512_setzero_pd(); }
AA_INLINE vf64 vf64_splat(double x) { return _mm512_set1_pd(x); }
AA_INLINE vf64 vf64_load(const double *p) { return _mm512_loadu_pd(p); }
AA_INLINE void vf64_store(double *p, vf64 v) { _mm512_storeu_pd(p, v); }
AA_INLINE vf64 vf64_add(vf64 a, vf64 b) { return _mm512_add_pd(a, b); }
AA_INLINE vf64 vf64_sub(vf64 a, vf64 b) { return _mm512_sub_pd(a, b); }
AA_INLINE vf64 vf64_mul(vf64 a, vf64 b) { return _mm512_mul_pd(a, b); }
AA_INLINE vf64 vf64_fma(vf64 a, vf64 b, vf64 c) { return _mm512_fmadd_pd(a, b, c); }
AA_INLINE double vf64_sum(vf64 v) { return _mm512_reduce_add_pd(v); }

AA_INLINE unsigned first_lanes(int n) { return (1u << n) - 1; }

AA_INLINE vf32 vf32_load_partial(const float *p, int n) {
    return _mm512_maskz_loadu_ps((__mmask16)first_lanes(n), p);
}

AA_INLINE void vf32_store_partial(float *p, vf32 v, int n) {
    _mm512_mask_storeu_ps(p, (__mmask16)first_lanes(n), v);
}

AA_INLINE vf64 vf64_load_partial(const double *p, int n) {
    return _mm512_maskz_loadu_pd((__mmask8)first_lanes(n), p);
}

AA_INLINE void vf64_store_partial(double *p, vf64 v, int n) {
    _mm512_mask_storeu_pd(p, (__mmask8)first_lanes(n), v);
}

/* Transposes the 4 x 4 matrix of 16-byte quarters in four vectors that lie `step` apart. */
AA_INLINE void transpose_quarters(vf32 *v, int step) {
    vf32 even01 = _mm512_shuffle_f32x4(v[0], v[step], 0x88);
    vf32 odd01 = _mm512_shuffle_f32x4(v[0], v[step], 0xdd);
    vf32 even23 = _mm512_shuffle_f32x4(v[2 * step], v[3 * step], 0x88);
    vf32 odd23 = _mm512_shuffle_f32x4(v[2 * step], v[3 * step], 0xdd);
    v[0] = _mm512_shuffle_f32x4(even01, even23, 0x88);
    v[step] = _mm512_shuffle_f32x4(odd01, odd23, 0x88);
    v[2 * step] = _mm512_shuffle_f32x4(even01, even23, 0xdd);
    v[3 * step] = _mm512_shuffle_f32x4(odd01, odd23, 0xdd);
}

AA_INLINE void vf32_transpose(vf32 rows[16]) {
    vf32 pairs[16];
    for (int i = 0; i < 16; i += 2) {
        pairs[i] = _mm512_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm512_unpackhi_ps(rows[i], rows[i + 1]);
    }
    for (int i = 0; i < 16; i += 4) {
        rows[i] = _mm512_shuffle_ps(pairs[i], pairs[i + 2], 0x44);
        rows[i + 1] = _mm512_shuffle_ps(pairs[i], pairs[i + 2], 0xee);
        rows[i + 2] = _mm512_shuffle_ps(pairs[i + 1], pairs[i + 3], 0x44);
        rows[i + 3] = _mm512_shuffle_ps(pairs[i + 1], pairs[i + 3], 0xee);
    }
    for (int i = 0; i < 4; i++) transpose_quarters(rows + i, 4);
}

AA_INLINE void vf64_transpose(vf64 rows[8]) {
    vf32 pairs[8];
    for (int i = 0; i < 8; i += 2) {
        pairs[i] = _mm512_castpd_ps(_mm512_unpacklo_pd(rows[i], rows[i + 1]));
        pairs[i + 1] = _mm512_castpd_ps(_mm512_unpackhi_pd(rows[i], rows[i + 1]));
    }
    for (int i = 0; i < 2; i++) transpose_quarters(pairs + i, 2);
    for (int i = 0; i < 8; i++) rows[i] = _mm512_castps_pd(pairs[i]);
}

AA_INLINE vf32 vf32_sqrt(vf32 v) { return _mm512_sqrt_ps(v); }
AA_INLINE vf32 vf32_round(vf32 v) { return _mm512_roundscale_ps(v, _MM_FROUND_TO_NEAREST_INT); }
AA_INLINE vf32 vf32_floor(vf32 v) { return _mm512_roundscale_ps(v, _MM_FROUND_TO_NEG_INF); }
AA_INLINE vf32 vf32_ceil(vf32 v) { return _mm512_roundscale_ps(v, _MM_FROUND_TO_POS_INF); }
AA_INLINE vf32 vf32_trunc(vf32 v) { return _mm512_roundscale_ps(v, _MM_FROUND_TO_ZERO); }

AA_INLINE vf64 vf64_sqrt(vf64 v) { return _mm512_sqrt_pd(v); }
AA_INLINE vf64 vf64_round(vf64 v) { return _mm512_roundscale_pd(v, _MM_FROUND_TO_NEAREST_INT); }
AA_INLINE vf64 vf64_floor(vf64 v) { return _mm512_roundscale_pd(v, _MM_FROUND_TO_NEG_INF); }
AA_INLINE vf64 vf64_ceil(vf64 v) { return _mm512_roundscale_pd(v, _MM_FROUND_TO_POS_INF); }
AA_INLINE vf64 vf64_trunc(vf64 v) { return _mm512_roundscale_pd(v, _MM_FROUND_TO_ZERO); }

/* The instructions give their second operand if either is NaN. */
AA_INLINE vf32 vf32_max(vf32 a, vf32 b) {
    return _mm512_mask_max_ps(a, _mm512_cmp_ps_mask(a, a, _CMP_ORD_Q), a, b);
}

AA_INLINE vf32 vf32_min(vf32 a, vf32 b) {
    return _mm512_mask_min_ps(a, _mm512_cmp_ps_mask(a, a, _CMP_ORD_Q), a, b);
}

AA_INLINE vf64 vf64_max(vf64 a, vf64 b) {
    return _mm512_mask_max_pd(a, _mm512_cmp_pd_mask(a, a, _CMP_ORD_Q), a, b);
}

AA_INLINE vf64 vf64_min(vf64 a, vf64 b) {
    return _mm512_mask_min_pd(a, _mm512_cmp_pd_mask(a, a, _CMP_ORD_Q), a, b);
}

AA_INLINE vf64 vf64_load_widened(const float *p) { return _mm512_cvtps_pd(_mm256_loadu_ps(p)); }
AA_INLINE vf64 vf64_widen(vf32 v) { return _mm512_cvtps_pd(_mm512_castps512_ps256(v)); }

AA_INLINE int vmask_any(vbytes m) { return _mm512_movepi8_mask((__m512i)m) != 0; }
AA_INLINE int vmask_first(vbytes m) { return __builtin_ctzll(_mm512_movepi8_mask((__m512i)m)); }

AA_INLINE void vbytes_stream(void *p, vbytes v) { _mm512_stream_si512(p, (__m512i)v); }
AA_INLINE void vbytes_fence(void) { _mm_sfence(); }

AA_INLINE vf32 vf32_swap_pairs(vf32 v) { return _mm512_permute_ps(v, 0xb1); }
AA_INLINE vf32 vf32_repeat_evens(vf32 v) { return _mm512_moveldup_ps(v); }
AA_INLINE vf32 vf32_repeat_odds(vf32 v) { return _mm512_movehdup_ps(v); }
AA_INLINE vf64 vf64_swap_pairs(vf64 v) { return _mm512_permute_pd(v, 0x55); }
AA_INLINE vf64 vf64_repeat_evens(vf64 v) { return _mm512_movedup_pd(v); }
AA_INLINE vf64 vf64_repeat_odds(vf64 v) { return _mm512_unpackhi_pd(v, v); }

/* The lanes of two vectors that a pattern numbers, with `shift` added to each number. */
#define PICK_PS(a, b, shift, ...) \
    _mm512_permutex2var_ps(a, (__m512i)((__v16si){__VA_ARGS__} + (shift)), b)
#define PICK_PD(a, b, shift, ...) _mm512_permutex2var_pd(a, (__m512i){__VA_ARGS__} + (shift), b)
#define ALTERNATE_16 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
#define ALTERNATE_8 0, 2, 4, 6, 8, 10, 12, 14
#define ZIPPED_16 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define ZIPPED_8 0, 8, 1, 9, 2, 10, 3, 11

AA_INLINE vf32 vf32_evens(vf32 a, vf32 b) { return PICK_PS(a, b, 0, ALTERNATE_16); }
AA_INLINE vf32 vf32_odds(vf32 a, vf32 b) { return PICK_PS(a, b, 1, ALTERNATE_16); }
AA_INLINE vf32 vf32_zip_low(vf32 a, vf32 b) { return PICK_PS(a, b, 0, ZIPPED_16); }
AA_INLINE vf32 vf32_zip_high(vf32 a, vf32 b) { return PICK_PS(a, b, 8, ZIPPED_16); }

AA_INLINE vf64 vf64_evens(vf64 a, vf64 b) { return PICK_PD(a, b, 0, ALTERNATE_8); }
AA_INLINE vf64 vf64_odds(vf64 a, vf64 b) { return PICK_PD(a, b, 1, ALTERNATE_8); }
AA_INLINE vf64 vf64_zip_low(vf64 a, vf64 b) { return PICK_PD(a, b, 0, ZIPPED_8); }
AA_INLINE vf64 vf64_zip_high(vf64 a, vf64 b) { return PICK_PD(a, b, 4, ZIPPED_8); }

AA_INLINE void vf64_transpose_pairs(vf64 rows[2]) {
    vf64 first = _mm512_unpacklo_pd(rows[0], rows[1]);
    rows[1] = _mm512_unpackhi_pd(rows[0], rows[1]);
    rows[0] = first;
}

/* A word is the low half of a 64-bit lane, whose high half is ignored. Their order lets the store
   shuffle within quarters of a register. */
typedef __m512i vwords;
#define VWORDS_LANES 8

AA_INLINE vwords vwords_splat(uint32_t x) { return _mm512_set1_epi32((int)x); }

AA_INLINE vwords vwords_load(const uint32_t *p) {
    return _mm512_setr_epi64(p[0], p[4], p[1], p[5], p[2], p[6], p[3], p[7]);
}

AA_INLINE vwords vwords_xor3(vwords late, vwords a, vwords b) {
    return _mm512_ternarylogic_epi64(late, a, b, 0x96);
}

AA_INLINE void vwords_multiply(vwords v, uint32_t factor, vwords *high, vwords *low) {
    *low = _mm512_mul_epu32(v, vwords_splat(factor));
    *high = _mm512_shuffle_epi32(*low, _MM_PERM_CDAB); /* shifts share a port with products */
}

AA_INLINE void vwords_store_interleaved(void *p, const vwords rows[4]) {
    __m512i front = _mm512_mask_shuffle_epi32(rows[0], 0xaaaa, rows[1], _MM_PERM_CDAB);
    __m512i back = _mm512_mask_shuffle_epi32(rows[2], 0xaaaa, rows[3], _MM_PERM_CDAB);
    _mm512_storeu_si512(p, _mm512_unpacklo_epi64(front, back));
    _mm512_storeu_si512((__m512i *)p + 1, _mm512_unpackhi_epi64(front, back));
}

typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));

AA_INLINE vu16 vu16_multiply_high(vu16 v, uint16_t factor) {
    return (vu16)_mm512_mulhi_epu16((vwords)v, _mm512_set1_epi16((short)factor));
}

AA_INLINE vu32 vu32_multiply_high(vu32 v, uint32_t factor) {
    vwords even, odd, unused;
    vwords_multiply((vwords)v, factor, &even, &unused);
    vwords_multiply(_mm512_srli_epi64((vwords)v, 32), factor, &unused, &odd);
    return (vu32)_mm512_mask_blend_epi32(0xaaaa, even, odd);
}

#define VECTOR_MULTIPLIES_HALVES
AA_INLINE vbytes vbytes_multiply_low_halves(vbytes a, vbytes b) {
    return (vbytes)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

AA_INLINE void vf32_store_flags(uint8_t *p, const __mmask16 *m) {
    _mm256_storeu_si256((__m256i *)p, _mm256_maskz_set1_epi8(_mm512_kunpackw(m[1], m[0]), 1));
}

AA_INLINE void vf64_store_flags(uint8_t *p, const __mmask16 *m) {
    vf32_store_flags(p, (__mmask16[]){_mm512_kunpackb(m[1], m[0]), _mm512_kunpackb(m[3], m[2])});
}
