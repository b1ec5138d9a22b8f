/* VF32_LANES float16 or bfloat16 values in memory, at any alignment, to and from a vf32. */
#pragma once
#include "halves.h"
#include "simd.h"

typedef uint32_t vbits __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vhalves __attribute__((vector_size(VECTOR_BYTES / 2)));

#if defined(AA_ISA_NEON)
AA_INLINE vf32 vf32_load_float16(const uint16_t *p) {
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(p)));
}
AA_INLINE void vf32_store_float16(uint16_t *p, vf32 v) {
    vst1_u16(p, vreinterpret_u16_f16(vcvt_f16_f32(v)));
}
AA_INLINE vf32 vf32_load_bfloat16(const uint16_t *p) { return (vf32)vshll_n_u16(vld1_u16(p), 16); }
#elif defined(AA_ISA_AVX512)
AA_INLINE vf32 vf32_load_float16(const uint16_t *p) {
    return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)p));
}
AA_INLINE void vf32_store_float16(uint16_t *p, vf32 v) {
    _mm256_storeu_si256((__m256i *)p, _mm512_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
}
AA_INLINE vf32 vf32_load_bfloat16(const uint16_t *p) {
    return (vf32)((vbits)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)p)) << 16);
}
#elif defined(AA_ISA_AVX2)
AA_INLINE vf32 vf32_load_float16(const uint16_t *p) {
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)p));
}
AA_INLINE void vf32_store_float16(uint16_t *p, vf32 v) {
    _mm_storeu_si128((__m128i *)p, _mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
}
AA_INLINE vf32 vf32_load_bfloat16(const uint16_t *p) {
    return (vf32)((vbits)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)p)) << 16);
}
#else
AA_INLINE vf32 vf32_load_float16(const uint16_t *p) {
    vf32 v;
    for (int i = 0; i < VF32_LANES; i++) v[i] = aa_from_float16(p[i]);
    return v;
}
AA_INLINE void vf32_store_float16(uint16_t *p, vf32 v) {
    for (int i = 0; i < VF32_LANES; i++) p[i] = aa_to_float16(v[i]);
}
AA_INLINE vf32 vf32_load_bfloat16(const uint16_t *p) {
    vhalves narrow;
    memcpy(&narrow, p, sizeof narrow);
    return (vf32)(__builtin_convertvector(narrow, vbits) << 16);
}
#endif

/* As aa_to_bfloat16. The instructions for this flush subnormals on x86-64, and few Arm cores have one. */
AA_INLINE void vf32_store_bfloat16(uint16_t *p, vf32 v) {
    vbits bits = (vbits)v, is_nan = (vbits)(v != v);
    vbits rounded = (is_nan & (bits | 0x400000)) | (~is_nan & (bits + 0x7FFF + (bits >> 16 & 1)));
    vhalves narrow = __builtin_convertvector(rounded >> 16, vhalves);
    memcpy(p, &narrow, sizeof narrow);
}
