/* AVX2 with FMA. See simd.h. */
#include <immintrin.h>

#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16
#define VECTOR_HAS_FMA 1

typedef __m256 vf32;
typedef __m256d vf64;
typedef uint8_t vbytes __attribute__((vector_size(VECTOR_BYTES)));

AA_INLINE vf32 vf32_zero(void) { return _mm256_setzero_ps(); }
AA_INLINE vf32 vf32_splat(float x) { return _mm256_set1_ps(x); }
AA_INLINE vf32 vf32_load(const float *p) { return _mm256_loadu_ps(p); }
AA_INLINE void vf32_store(float *p, vf32 v) { _mm256_storeu_ps(p, v); }
AA_INLINE vf32 vf32_add(vf32 a, vf32 b) { return _mm256_add_ps(a, b); }
AA_INLINE vf32 vf32_sub(vf32 a, vf32 b) { return _mm256_sub_ps(a, b); }
AA_INLINE vf32 vf32_mul(vf32 a, vf32 b) { return _mm256_mul_ps(a, b); }
AA_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c) { return _mm256_fmadd_ps(a, b, c); }

AA_INLINE vf64 vf64_zero(void) { return _mm256_setzero_pd(); }
AA_INLINE vf64 vf64_splat(double x) { return _mm256_set1_pd(x); }
AA_INLINE vf64 vf64_load(const double *p) { return _mm256_loadu_pd(p); }
AA_INLINE void vf64_store(double *p, vf64 v) { _mm256_storeu_pd(p, v); }
AA_INLINE vf64 vf64_add(vf64 a, vf64 b) { return _mm256_add_pd(a, b); }
AA_INLINE vf64 vf64_sub(vf64 a, vf64 b) { return _mm256_sub_pd(a, b); }
AA_INLINE vf64 vf64_mul(vf64 a, vf64 b) { return _mm256_mul_pd(a, b); }
AA_INLINE vf64 vf64_fma(vf64 a, vf64 b, vf64 c) { return _mm256_fmadd_pd(a, b, c); }

AA_INLINE __m256i first_words(int n) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(n), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

AA_INLINE vf32 vf32_load_partial(const float *p, int n) {
    return _mm256_maskload_ps(p, first_words(n));
}

AA_INLINE vf64 vf64_load_partial(const double *p, int n) {
    return _mm256_maskload_pd(p, first_words(2 * n));
}

/* In pieces, since AMD's processors run masked stores as slow microcode. */
AA_INLINE void vf32_store_partial(float *p, vf32 v, int n) {
    if (n >= 8) {
        _mm256_storeu_ps(p, v);
        return;
    }
    __m128 rest = _mm256_castps256_ps128(v);
    if (n & 4) {
        _mm_storeu_ps(p, rest);
        rest = _mm256_extractf128_ps(v, 1);
        p += 4;
    }
    if (n & 2) {
        _mm_storeu_si64(p, _mm_castps_si128(rest));
        rest = _mm_movehl_ps(rest, rest);
        p += 2;
    }
    if (n & 1) _mm_store_ss(p, rest);
}

AA_INLINE void vf64_store_partial(double *p, vf64 v, int n) {
    if (n >= 4) {
        _mm256_storeu_pd(p, v);
        return;
    }
    __m128d rest = _mm256_castpd256_pd128(v);
    if (n & 2) {
        _mm_storeu_pd(p, rest);
        rest = _mm256_extractf128_pd(v, 1);
        p += 2;
    }
    if (n & 1) _mm_store_sd(p, rest);
}

AA_INLINE float vf32_sum(vf32 v) {
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return two[0] + two[1];
}

AA_INLINE double vf64_sum(vf64 v) {
    __m128d two = _mm_add_pd(_mm256_castpd256_pd128(v), _mm256_extractf128_pd(v, 1));
    return two[0] + two[1];
}

AA_INLINE void vf32_transpose(vf32 rows[8]) {
    vf32 pairs[8], quads[8];
    for (int i = 0; i < 8; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    }
    for (int i = 0; i < 8; i += 4) {
        quads[i] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0x44);
        quads[i + 1] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0xee);
        quads[i + 2] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0x44);
        quads[i + 3] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0xee);
    }
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
}

AA_INLINE void vf64_transpose(vf64 rows[4]) {
    vf64 pairs[4];
    for (int i = 0; i < 4; i += 2) {
        pairs[i] = _mm256_unpacklo_pd(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_pd(rows[i], rows[i + 1]);
    }
    for (int i = 0; i < 2; i++) {
        rows[i] = _mm256_permute2f128_pd(pairs[i], pairs[i + 2], 0x20);
        rows[i + 2] = _mm256_permute2f128_pd(pairs[i], pairs[i + 2], 0x31);
    }
}

AA_INLINE vf32 vf32_sqrt(vf32 v) { return _mm256_sqrt_ps(v); }
AA_INLINE vf32 vf32_round(vf32 v) { return _mm256_round_ps(v, _MM_FROUND_TO_NEAREST_INT); }
AA_INLINE vf32 vf32_floor(vf32 v) { return _mm256_round_ps(v, _MM_FROUND_TO_NEG_INF); }
AA_INLINE vf32 vf32_ceil(vf32 v) { return _mm256_round_ps(v, _MM_FROUND_TO_POS_INF); }
AA_INLINE vf32 vf32_trunc(vf32 v) { return _mm256_round_ps(v, _MM_FROUND_TO_ZERO); }

AA_INLINE vf64 vf64_sqrt(vf64 v) { return _mm256_sqrt_pd(v); }
AA_INLINE vf64 vf64_round(vf64 v) { return _mm256_round_pd(v, _MM_FROUND_TO_NEAREST_INT); }
AA_INLINE vf64 vf64_floor(vf64 v) { return _mm256_round_pd(v, _MM_FROUND_TO_NEG_INF); }
AA_INLINE vf64 vf64_ceil(vf64 v) { return _mm256_round_pd(v, _MM_FROUND_TO_POS_INF); }
AA_INLINE vf64 vf64_trunc(vf64 v) { return _mm256_round_pd(v, _MM_FROUND_TO_ZERO); }

/* The instructions give their second operand if either is NaN. */
AA_INLINE vf32 vf32_max(vf32 a, vf32 b) {
    return _mm256_blendv_ps(_mm256_max_ps(a, b), a, _mm256_cmp_ps(a, a, _CMP_UNORD_Q));
}

AA_INLINE vf32 vf32_min(vf32 a, vf32 b) {
    return _mm256_blendv_ps(_mm256_min_ps(a, b), a, _mm256_cmp_ps(a, a, _CMP_UNORD_Q));
}

AA_INLINE vf64 vf64_max(vf64 a, vf64 b) {
    return _mm256_blendv_pd(_mm256_max_pd(a, b), a, _mm256_cmp_pd(a, a, _CMP_UNORD_Q));
}

AA_INLINE vf64 vf64_min(vf64 a, vf64 b) {
    return _mm256_blendv_pd(_mm256_min_pd(a, b), a, _mm256_cmp_pd(a, a, _CMP_UNORD_Q));
}

AA_INLINE vf64 vf64_load_widened(const float *p) { return _mm256_cvtps_pd(_mm_loadu_ps(p)); }
AA_INLINE vf64 vf64_widen(vf32 v) { return _mm256_cvtps_pd(_mm256_castps256_ps128(v)); }

AA_INLINE int vmask_any(vbytes m) { return _mm256_movemask_epi8((__m256i)m) != 0; }
AA_INLINE int vmask_first(vbytes m) { return __builtin_ctz(_mm256_movemask_epi8((__m256i)m)); }

/* The compiler's own narrowing crosses the halves of a register at every stage. */
#define VECTOR_PACKS_FLAGS 1

AA_INLINE void vf32_store_flags(uint8_t *p, const vbytes *m) {
    __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32((__m256i)m[0], (__m256i)m[1]),
                                       _mm256_packs_epi32((__m256i)m[2], (__m256i)m[3]));
    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    _mm256_storeu_si256((__m256i *)p, _mm256_abs_epi8(bytes));
}

AA_INLINE void vf64_store_flags(uint8_t *p, const vbytes *m) {
    __m256i words[4];
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        words[k] = _mm256_packs_epi32((__m256i)m[2 * k], (__m256i)m[2 * k + 1]);
    __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(words[0], words[1]),
                                       _mm256_packs_epi32(words[2], words[3]));
    /* Each half now has every other pair of flags. */
    __m128i even = _mm256_castsi256_si128(bytes), odd = _mm256_extracti128_si256(bytes, 1);
    _mm_storeu_si128((__m128i *)p, _mm_abs_epi8(_mm_unpacklo_epi16(even, odd)));
    _mm_storeu_si128((__m128i *)p + 1, _mm_abs_epi8(_mm_unpackhi_epi16(even, odd)));
}

AA_INLINE void vbytes_stream(void *p, vbytes v) { _mm256_stream_si256(p, (__m256i)v); }
AA_INLINE void vbytes_fence(void) { _mm_sfence(); }

AA_INLINE vf32 vf32_swap_pairs(vf32 v) { return _mm256_permute_ps(v, 0xb1); }
AA_INLINE vf32 vf32_repeat_evens(vf32 v) { return _mm256_moveldup_ps(v); }
AA_INLINE vf32 vf32_repeat_odds(vf32 v) { return _mm256_movehdup_ps(v); }
AA_INLINE vf64 vf64_swap_pairs(vf64 v) { return _mm256_permute_pd(v, 0x5); }
AA_INLINE vf64 vf64_repeat_evens(vf64 v) { return _mm256_movedup_pd(v); }
AA_INLINE vf64 vf64_repeat_odds(vf64 v) { return _mm256_unpackhi_pd(v, v); }

/* Shuffles work within halves of a register, so its middle quarters change places. */
AA_INLINE vf64 cross_pd(vf64 v) { return _mm256_permute4x64_pd(v, 0xd8); }
AA_INLINE vf32 cross_ps(vf32 v) { return (vf32)cross_pd((vf64)v); }

AA_INLINE vf32 vf32_evens(vf32 a, vf32 b) { return cross_ps(_mm256_shuffle_ps(a, b, 0x88)); }
AA_INLINE vf32 vf32_odds(vf32 a, vf32 b) { return cross_ps(_mm256_shuffle_ps(a, b, 0xdd)); }

AA_INLINE vf32 vf32_zip_low(vf32 a, vf32 b) {
    return _mm256_unpacklo_ps(cross_ps(a), cross_ps(b));
}

AA_INLINE vf32 vf32_zip_high(vf32 a, vf32 b) {
    return _mm256_unpackhi_ps(cross_ps(a), cross_ps(b));
}

AA_INLINE vf64 vf64_evens(vf64 a, vf64 b) { return cross_pd(_mm256_unpacklo_pd(a, b)); }
AA_INLINE vf64 vf64_odds(vf64 a, vf64 b) { return cross_pd(_mm256_unpackhi_pd(a, b)); }

AA_INLINE vf64 vf64_zip_low(vf64 a, vf64 b) {
    return _mm256_unpacklo_pd(cross_pd(a), cross_pd(b));
}

AA_INLINE vf64 vf64_zip_high(vf64 a, vf64 b) {
    return _mm256_unpackhi_pd(cross_pd(a), cross_pd(b));
}

AA_INLINE void vf64_transpose_pairs(vf64 rows[2]) {
    vf64 first = _mm256_unpacklo_pd(rows[0], rows[1]);
    rows[1] = _mm256_unpackhi_pd(rows[0], rows[1]);
    rows[0] = first;
}

/* A word is the low half of a 64-bit lane, whose high half is ignored. The order 0, 2, 1, 3 lets
   the store shuffle within halves of a register. */
typedef __m256i vwords;
#define VWORDS_LANES 4

AA_INLINE vwords vwords_splat(uint32_t x) { return _mm256_set1_epi32((int)x); }

AA_INLINE vwords vwords_load(const uint32_t *p) {
    return _mm256_setr_epi64x(p[0], p[2], p[1], p[3]);
}

AA_INLINE vwords vwords_xor3(vwords late, vwords a, vwords b) {
    vwords early = a ^ b;
    __asm__("" : "+x"(early)); /* or gcc regroups them, and both wait for `late` */
    return late ^ early;
}

AA_INLINE void vwords_multiply(vwords v, uint32_t factor, vwords *high, vwords *low) {
    *low = _mm256_mul_epu32(v, vwords_splat(factor));
    *high = _mm256_srli_epi64(*low, 32);
}

AA_INLINE void vwords_store_interleaved(void *p, const vwords rows[4]) {
    __m256i front = _mm256_blend_epi32(rows[0], _mm256_slli_epi64(rows[1], 32), 0xaa);
    __m256i back = _mm256_blend_epi32(rows[2], _mm256_slli_epi64(rows[3], 32), 0xaa);
    _mm256_storeu_si256(p, _mm256_unpacklo_epi64(front, back));
    _mm256_storeu_si256((__m256i *)p + 1, _mm256_unpackhi_epi64(front, back));
}

typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));

AA_INLINE vu16 vu16_multiply_high(vu16 v, uint16_t factor) {
    return (vu16)_mm256_mulhi_epu16((vwords)v, _mm256_set1_epi16((short)factor));
}

AA_INLINE vu32 vu32_multiply_high(vu32 v, uint32_t factor) {
    vwords even, odd, unused;
    vwords_multiply((vwords)v, factor, &even, &unused);
    vwords_multiply(_mm256_srli_epi64((vwords)v, 32), factor, &unused, &odd);
    return (vu32)_mm256_blend_epi32(even, odd, 0xaa);
}

#define VECTOR_MULTIPLIES_HALVES
AA_INLINE vbytes vbytes_multiply_low_halves(vbytes a, vbytes b) {
    return (vbytes)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}
