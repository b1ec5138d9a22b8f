/* Reads elements of a source dtype as `scalar`, singly or a vector at a time. The readers are
 * inlined with a constant `dtype`, which leaves one case. */

AA_INLINE int64_t size_of(int dtype) { return dtype == AA_OWN ? SCALAR_BYTES : aa_sizes[dtype]; }

AA_INLINE scalar read_as(const int dtype, const char *from, int64_t i) {
    switch (dtype) {
    case AA_BOOL: return ((const uint8_t *)from)[i] != 0;
    case AA_INT8: return ((const int8_t *)from)[i];
    case AA_INT16: return ((const int16_t *)from)[i];
    case AA_INT32: return ((const int32_t *)from)[i];
    case AA_INT64: return ((const int64_t *)from)[i];
    case AA_UINT8: return ((const uint8_t *)from)[i];
    case AA_UINT16: return ((const uint16_t *)from)[i];
    case AA_UINT32: return ((const uint32_t *)from)[i];
    case AA_UINT64: return ((const uint64_t *)from)[i];
    case AA_FLOAT32: return ((const float *)from)[i];
    default: return ((const scalar *)from)[i];
    }
}

/* int8, uint8 or int16. Elsewhere a register takes too few of them to beat a staged copy. */
#define LOADS_INTEGERS 1
#if IS_FLOAT && LANES == 16 && defined(AA_ISA_AVX512)
AA_INLINE vector load_integers(const int dtype, const void *from) {
    __m512i words = dtype == AA_INT8    ? _mm512_cvtepi8_epi32(_mm_loadu_si128(from))
                    : dtype == AA_UINT8 ? _mm512_cvtepu8_epi32(_mm_loadu_si128(from))
                                        : _mm512_cvtepi16_epi32(_mm256_loadu_si256(from));
    return _mm512_cvtepi32_ps(words);
}
#elif IS_FLOAT && LANES == 8 && (defined(AA_ISA_AVX512) || defined(AA_ISA_AVX2))
AA_INLINE vector load_integers(const int dtype, const void *from) {
    __m256i words = dtype == AA_INT8    ? _mm256_cvtepi8_epi32(_mm_loadl_epi64(from))
                    : dtype == AA_UINT8 ? _mm256_cvtepu8_epi32(_mm_loadl_epi64(from))
                                        : _mm256_cvtepi16_epi32(_mm_loadu_si128(from));
#if SCALAR_BYTES == 4
    return _mm256_cvtepi32_ps(words);
#else
    return _mm512_cvtepi32_pd(words);
#endif
}
#elif IS_FLOAT && LANES == 4 && defined(AA_ISA_AVX2)
AA_INLINE vector load_integers(const int dtype, const void *from) {
    if (dtype == AA_INT16) return _mm256_cvtepi32_pd(_mm_cvtepi16_epi32(_mm_loadl_epi64(from)));
    int32_t four;
    memcpy(&four, from, sizeof four);
    __m128i bytes = _mm_cvtsi32_si128(four);
    return _mm256_cvtepi32_pd(dtype == AA_INT8 ? _mm_cvtepi8_epi32(bytes)
                                               : _mm_cvtepu8_epi32(bytes));
}
#elif IS_FLOAT && LANES == 4 && defined(AA_ISA_NEON)
AA_INLINE vector load_integers(const int dtype, const void *from) {
    if (dtype == AA_INT16) return vcvtq_f32_s32(vmovl_s16(vld1_s16(from)));
    /* Each byte becomes the top of a word, which then has 24 bits of fraction. */
    const uint8x16_t to_tops = {16, 16, 16, 0, 16, 16, 16, 1, 16, 16, 16, 2, 16, 16, 16, 3};
    uint32_t four;
    memcpy(&four, from, sizeof four);
    uint8x16_t words = vqtbl1q_u8(vreinterpretq_u8_u32(vdupq_n_u32(four)), to_tops);
    return dtype == AA_INT8 ? vcvtq_n_f32_s32(vreinterpretq_s32_u8(words), 24)
                            : vcvtq_n_f32_u32(vreinterpretq_u32_u8(words), 24);
}
#else
#undef LOADS_INTEGERS
#define LOADS_INTEGERS 0
#endif

AA_INLINE vf32 load_halves(const int dtype, const uint16_t *from) {
    return dtype == AA_FLOAT16 ? vf32_load_float16(from) : vf32_load_bfloat16(from);
}

/* Elements [i, i + LANES), of the dtypes that sources.inc reads in place. */
AA_INLINE vector load_as(const int dtype, const char *from, int64_t i) {
    const void *first = from + i * size_of(dtype);
#if IS_FLOAT && SCALAR_BYTES == 8
    if (dtype == AA_FLOAT32) return vf64_load_widened(first);
#elif IS_FLOAT
    if (aa_is_half(dtype)) return load_halves(dtype, first);
#endif
#if LOADS_INTEGERS
    if (dtype != AA_OWN) return load_integers(dtype, first);
#endif
    return VECTOR(load)(first);
}

/* With AVX, bfloat16 widens fastest by every other element, which takes no shuffle. `interleave`
 * puts a vector of even elements and one of odd ones back in their order. */
#if IS_FLOAT && SCALAR_BYTES == 4 && defined(AA_ISA_AVX512)
#define ALTERNATING_DTYPE AA_BFLOAT16
AA_INLINE void interleave(vector pair[2]) {
    const vector even = pair[0], odd = pair[1];
    const vbits order = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    pair[0] = _mm512_permutex2var_ps(even, (__m512i)order, odd);
    pair[1] = _mm512_permutex2var_ps(even, (__m512i)(order + LANES / 2), odd);
}
#elif IS_FLOAT && SCALAR_BYTES == 4 && defined(AA_ISA_AVX2)
#define ALTERNATING_DTYPE AA_BFLOAT16
AA_INLINE void interleave(vector pair[2]) {
    const vector low = _mm256_unpacklo_ps(pair[0], pair[1]);
    const vector high = _mm256_unpackhi_ps(pair[0], pair[1]);
    pair[0] = _mm256_permute2f128_ps(low, high, 0x20);
    pair[1] = _mm256_permute2f128_ps(low, high, 0x31);
}
#else
#define ALTERNATING_DTYPE (-1)
#define interleave(pair) (void)0
#endif

/* Vector `c` of the elements from `i` on. If `alternately`, each two vectors hold the even and
 * then the odd ones of their elements. */
AA_INLINE vector load_chain(const int dtype, const char *from, int64_t i, const int c,
                            const bool alternately) {
    if (!alternately) return load_as(dtype, from, i + c * LANES);
    vbits pairs;
    memcpy(&pairs, from + (i + c / 2 * 2 * LANES) * size_of(dtype), sizeof pairs);
    return (vector)(c % 2 ? pairs & 0xFFFF0000 : pairs << 16);
}

/* `v` with zeros in all but its last `count` lanes. */
AA_INLINE vector last_lanes(vector v, int count) {
    vector lanes;
    for (int i = 0; i < LANES; i++) lanes[i] = i;
    const __typeof__(v < lanes) kept = lanes >= VECTOR(splat)(LANES - count);
    return (vector)((__typeof__(kept))v & kept);
}
