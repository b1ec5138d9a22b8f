/* Quads on Arm, by SDOT and UDOT or else by the widening products of ARMv8.0. See quads.h. */
#include <arm_neon.h>

#define SIGN_IS_IN_INSTRUCTION 1

typedef vquads factor;

AA_INLINE bool wants_signed_a(bool b_is_signed) { return b_is_signed; }
AA_INLINE factor a_factor(vquads a) { return a; }

AA_INLINE factor b_factor(vquads b, bool is_signed) {
    (void)is_signed;
    return b;
}

#if defined(AA_FOR_DOTPROD) || defined(AA_FOR_I8MM)
#define HAS_QUAD_INSTRUCTION 1
#define DOT_INSTRUCTIONS {"udot", "sdot"}

AA_INLINE vquads add_quads(vquads sums, factor a, factor b, const bool b_is_signed) {
    return b_is_signed ? (vquads)vdotq_s32((int32x4_t)sums, (int8x16_t)a, (int8x16_t)b)
                       : (vquads)vdotq_u32((uint32x4_t)sums, (uint8x16_t)a, (uint8x16_t)b);
}

#define add_products add_quads
#else
#define HAS_QUAD_INSTRUCTION 0
#define DOT_INSTRUCTIONS {"umull", "smull"}

AA_INLINE uint16x8_t multiply_low(factor a, factor b, const bool is_signed) {
    return is_signed ? (uint16x8_t)vmull_s8(vget_low_s8((int8x16_t)a), vget_low_s8((int8x16_t)b))
                     : vmull_u8(vget_low_u8((uint8x16_t)a), vget_low_u8((uint8x16_t)b));
}

AA_INLINE uint16x8_t multiply_high(factor a, factor b, const bool is_signed) {
    return is_signed ? (uint16x8_t)vmull_high_s8((int8x16_t)a, (int8x16_t)b)
                     : vmull_high_u8((uint8x16_t)a, (uint8x16_t)b);
}

/* Two products of -128 would overflow 16 bits, so each is widened before it is added. */
AA_INLINE vquads add_pairs(vquads sums, uint16x8_t products, const bool is_signed) {
    return is_signed ? (vquads)vpadalq_s16((int32x4_t)sums, (int16x8_t)products)
                     : (vquads)vpadalq_u16(sums, products);
}

AA_INLINE vquads add_products(vquads sums, factor a, factor b, const bool b_is_signed) {
    sums = add_pairs(sums, multiply_low(a, b, b_is_signed), b_is_signed);
    return add_pairs(sums, multiply_high(a, b, b_is_signed), b_is_signed);
}

AA_INLINE vquads add_quads(vquads sums, factor a, factor b, const bool b_is_signed) {
    const uint16x8_t low = multiply_low(a, b, b_is_signed), high = multiply_high(a, b, b_is_signed);
    sums = add_pairs(sums, vuzp1q_u16(low, high), b_is_signed);
    return add_pairs(sums, vuzp2q_u16(low, high), b_is_signed);
}
#endif

AA_INLINE square sum_each(const vquads v[4]) {
    return vpaddq_u32(vpaddq_u32(v[0], v[1]), vpaddq_u32(v[2], v[3]));
}

#define sum_in_squares sum_each

AA_INLINE vquads load_squares(const char *first, int64_t stride) {
    (void)stride;
    return load_quads(first);
}

AA_INLINE vquads spread_quads(const char *first) {
    uint32_t quad;
    memcpy(&quad, first, sizeof quad);
    return splat(quad);
}

/* Two rounds of zips, of elements of `bits`. */
#define ZIP_FOUR(v, type, bits)                                                             \
    const type low02 = vzip1q_u##bits((type)v[0], (type)v[2]);                              \
    const type high02 = vzip2q_u##bits((type)v[0], (type)v[2]);                             \
    const type low13 = vzip1q_u##bits((type)v[1], (type)v[3]);                              \
    const type high13 = vzip2q_u##bits((type)v[1], (type)v[3]);                             \
    v[0] = (square)vzip1q_u##bits(low02, low13);                                            \
    v[1] = (square)vzip2q_u##bits(low02, low13);                                            \
    v[2] = (square)vzip1q_u##bits(high02, high13);                                          \
    v[3] = (square)vzip2q_u##bits(high02, high13)

AA_INLINE void transpose_squares(square lines[4]) { ZIP_FOUR(lines, uint32x4_t, 32); }
AA_INLINE void interleave_squares(square steps[4]) { ZIP_FOUR(steps, uint8x16_t, 8); }
AA_INLINE void interleave_quads(vquads steps[4]) { interleave_squares(steps); }
