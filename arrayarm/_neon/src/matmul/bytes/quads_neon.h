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

/* Adds the products of eight bytes, in pairs. Two products of -128 would overflow 16 bits, so each
 * is widened before any is added. */
AA_INLINE vquads add_half(vquads sums, factor a, factor b, const bool b_is_signed, const bool high) {
    if (b_is_signed) {
        const int8x16_t x = (int8x16_t)a, y = (int8x16_t)b;
        return (vquads)vpadalq_s16((int32x4_t)sums, high ? vmull_high_s8(x, y)
                                                         : vmull_s8(vget_low_s8(x), vget_low_s8(y)));
    }
    const uint8x16_t x = (uint8x16_t)a, y = (uint8x16_t)b;
    return (vquads)vpadalq_u16((uint32x4_t)sums, high ? vmull_high_u8(x, y)
                                                      : vmull_u8(vget_low_u8(x), vget_low_u8(y)));
}

AA_INLINE vquads add_products(vquads sums, factor a, factor b, const bool b_is_signed) {
    return add_half(add_half(sums, a, b, b_is_signed, false), a, b, b_is_signed, true);
}

AA_INLINE vquads add_quads(vquads sums, factor a, factor b, const bool b_is_signed) {
    return sums + vpaddq_u32(add_half(splat(0), a, b, b_is_signed, false),
                             add_half(splat(0), a, b, b_is_signed, true));
}
#endif

AA_INLINE square sum_each(const vquads v[4]) {
    return vpaddq_u32(vpaddq_u32(v[0], v[1]), vpaddq_u32(v[2], v[3]));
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
