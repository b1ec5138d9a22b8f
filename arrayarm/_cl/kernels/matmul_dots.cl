// Adds the four products of two words of bytes to a sum, which wraps. SIGNED_A and SIGNED_B give
// the signs of the bytes, and the extension that has the instruction is named by a USES_ macro.

#if defined(USES_cl_khr_integer_dot_product)
INLINE uint dot_add(uint a, uint b, uint sum) {
#if SIGNED_A && SIGNED_B
    return sum + dot_4x8packed_ss_int(a, b);
#elif SIGNED_A
    return sum + dot_4x8packed_su_int(a, b);
#elif SIGNED_B
    return sum + dot_4x8packed_us_int(a, b);
#else
    return sum + dot_4x8packed_uu_uint(a, b);
#endif
}

#elif defined(USES_cl_arm_integer_dot_product_int8) || \
    defined(USES_cl_arm_integer_dot_product_accumulate_int8)
#ifdef USES_cl_arm_integer_dot_product_int8
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#define ARM_DOT_ADD(a, b, sum) (as_uint(sum) + arm_dot(a, b))
#else
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_accumulate_int8 : enable
#define ARM_DOT_ADD(a, b, sum) as_uint(arm_dot_acc(a, b, sum))
#endif

INLINE uint dot_add(uint a, uint b, uint sum) {
#if SIGNED_A && SIGNED_B
    return ARM_DOT_ADD(as_char4(a), as_char4(b), as_int(sum));
#elif !SIGNED_A && !SIGNED_B
    return ARM_DOT_ADD(as_uchar4(a), as_uchar4(b), sum);
#else
    // Arm has no product of mixed signs. Flipping its top bit makes a signed byte 128 greater.
    const uchar4 raised = as_uchar4((SIGNED_A ? a : b) ^ 0x80808080u);
    const uchar4 other = as_uchar4(SIGNED_A ? b : a);
    return ARM_DOT_ADD(raised, other, sum) - ARM_DOT_ADD((uchar4)128, other, 0u);
#endif
}

#else
INLINE int4 widen_word(uint word, bool is_signed) {
    return is_signed ? convert_int4(as_char4(word)) : convert_int4(as_uchar4(word));
}

INLINE uint dot_add(uint a, uint b, uint sum) {
    const int4 terms = widen_word(a, SIGNED_A) * widen_word(b, SIGNED_B);
    return sum + terms.x + terms.y + terms.z + terms.w;
}
#endif
