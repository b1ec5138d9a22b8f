/* Quads on x86-64, by VNNI or else by products of 16-bit pairs. See quads.h. */
#include <immintrin.h>

#define NARROW(operation) _mm_##operation
#if defined(AA_ISA_AVX512)
#define WIDE(operation) _mm512_##operation
#define VPDPBUSD _mm512_dpbusd_epi32
typedef __m512i native;
#else
#define WIDE(operation) _mm256_##operation
#define VPDPBUSD _mm256_dpbusd_avx_epi32
typedef __m256i native;
#endif

#if defined(AA_FOR_AVX_VNNI) || defined(AA_FOR_AVX512_VNNI)
#define HAS_QUAD_INSTRUCTION 1
#define SIGN_IS_IN_INSTRUCTION 1
#define DOT_INSTRUCTIONS {"vpdpbusd", "vpdpbusd"}

typedef vquads factor;

AA_INLINE bool wants_signed_a(bool b_is_signed) { return !b_is_signed; }
AA_INLINE factor a_factor(vquads a) { return a; }

AA_INLINE factor b_factor(vquads b, bool is_signed) {
    (void)is_signed;
    return b;
}

/* The instruction's first factor is unsigned, and its second signed. */
AA_INLINE vquads add_quads(vquads sums, factor a, factor b, const bool b_is_signed) {
    return (vquads)VPDPBUSD((native)sums, (native)(b_is_signed ? a : b),
                            (native)(b_is_signed ? b : a));
}
#else
#define HAS_QUAD_INSTRUCTION 0
#define SIGN_IS_IN_INSTRUCTION 0
#define DOT_INSTRUCTIONS {"vpmaddwd", "vpmaddwd"}

/* The even and the odd bytes, each in 16 bits. vpmaddubsw would take bytes, but it saturates. */
typedef struct {
    vquads even, odd;
} factor;

AA_INLINE bool wants_signed_a(bool b_is_signed) {
    (void)b_is_signed;
    return false;
}

/* What is kept of two bytes whose signs have been extended. */
AA_INLINE uint32_t widened_bits(bool is_signed) { return is_signed ? 0xFFFFFFFF : 0x00FF00FF; }

AA_INLINE factor a_factor(vquads a) {
    return (factor){a & widened_bits(false), (vquads)WIDE(srli_epi16)((native)a, 8)};
}

AA_INLINE factor b_factor(vquads b, bool is_signed) {
    return (factor){(vquads)WIDE(srai_epi16)((native)(b << 8), 8) & widened_bits(is_signed),
                    (vquads)WIDE(srai_epi16)((native)b, 8) & widened_bits(is_signed)};
}

AA_INLINE vquads multiply_pairs(vquads a, vquads b) {
    return (vquads)WIDE(madd_epi16)((native)a, (native)b);
}

AA_INLINE vquads add_quads(vquads sums, factor a, factor b, const bool b_is_signed) {
    (void)b_is_signed;
    return sums + (multiply_pairs(a.even, b.even) + multiply_pairs(a.odd, b.odd));
}
#endif

#define add_products add_quads

/* Two rounds of zips within each 16 bytes, of elements of `bits`. */
#define ZIP_FOUR(v, vector, type, OF, bits)                                  \
    const type low02 = OF(unpacklo_epi##bits)((type)v[0], (type)v[2]);       \
    const type high02 = OF(unpackhi_epi##bits)((type)v[0], (type)v[2]);      \
    const type low13 = OF(unpacklo_epi##bits)((type)v[1], (type)v[3]);       \
    const type high13 = OF(unpackhi_epi##bits)((type)v[1], (type)v[3]);      \
    v[0] = (vector)OF(unpacklo_epi##bits)(low02, low13);                     \
    v[1] = (vector)OF(unpackhi_epi##bits)(low02, low13);                     \
    v[2] = (vector)OF(unpacklo_epi##bits)(high02, high13);                   \
    v[3] = (vector)OF(unpackhi_epi##bits)(high02, high13)

AA_INLINE void transpose_squares(square lines[4]) { ZIP_FOUR(lines, square, __m128i, NARROW, 32); }
AA_INLINE void interleave_squares(square steps[4]) { ZIP_FOUR(steps, square, __m128i, NARROW, 8); }
AA_INLINE void interleave_quads(vquads steps[4]) { ZIP_FOUR(steps, vquads, native, WIDE, 8); }

AA_INLINE vquads add_zipped(vquads a, vquads b) {
    return (vquads)WIDE(unpacklo_epi32)((native)a, (native)b) +
           (vquads)WIDE(unpackhi_epi32)((native)a, (native)b);
}

AA_INLINE vquads sum_in_squares(const vquads v[4]) {
    return add_zipped(add_zipped(v[0], v[2]), add_zipped(v[1], v[3]));
}

AA_INLINE square sum_each(const vquads v[4]) {
    const vquads parts = sum_in_squares(v);
    square sums = {0};
    UNROLLED for (int i = 0; i < LANES; i += 4)
        sums += (square){parts[i], parts[i + 1], parts[i + 2], parts[i + 3]};
    return sums;
}

#if defined(AA_ISA_AVX512)
AA_INLINE vquads load_squares(const char *first, int64_t stride) {
    native v = _mm512_broadcast_i32x4((__m128i)load_square(first));
    UNROLLED for (int i = 1; i < 4; i++)
        v = _mm512_mask_broadcast_i32x4(v, 0xF << 4 * i, (__m128i)load_square(first + i * stride));
    return (vquads)v;
}

AA_INLINE vquads spread_quads(const char *first) {
    const vquads order = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};
    return (vquads)_mm512_permutexvar_epi32((native)order, (native)load_squares(first, 0));
}
#else
AA_INLINE vquads load_squares(const char *first, int64_t stride) {
    return (vquads)_mm256_set_m128i((__m128i)load_square(first + stride),
                                    (__m128i)load_square(first));
}

AA_INLINE vquads spread_quads(const char *first) {
    const vquads order = {0, 0, 0, 0, 1, 1, 1, 1};
    int64_t quads;
    memcpy(&quads, first, sizeof quads);
    return (vquads)_mm256_permutevar8x32_epi32(_mm256_set1_epi64x(quads), (native)order);
}
#endif
