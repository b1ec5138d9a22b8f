/* Turns random words of BITS bits into floats of that width, in place. */
#include "real.inc"

#if BITS == 32

AA_INLINE VEC V(uniform)(WORDS bits) {
    return __builtin_convertvector((MASK)(bits >> 8), VEC) * 0x1p-24F;
}

/* Neither 0 nor 1. Near 0, which makes the tails, it has all of 30 bits. */
AA_INLINE VEC V(open_uniform)(WORDS bits) {
    VEC rounded = __builtin_convertvector((MASK)(bits >> 1 | 1), VEC) * 0x1p-31F;
    return V(at_most)(rounded, K(0x1.fffffep-1));
}

AA_INLINE void V(transpose_pairs)(VEC rows[2]) {
    vu64 first = (vu64)rows[0], second = (vu64)rows[1];
    rows[0] = (VEC)((first & UINT32_MAX) | second << 32);
    rows[1] = (VEC)(first >> 32 | (second & ~(uint64_t)UINT32_MAX));
}

#else

/* AVX2 cannot convert 64-bit integers. So 52 bits make a number from 1 to 2, and the 53rd chooses
 * whether to take away 1 or the number just below it. */
AA_INLINE VEC V(uniform)(WORDS bits) {
    return (VEC)(bits >> 12 | (WORDS)K(1)) - (VEC)((WORDS)K(1) - (bits >> 11 & 1));
}

AA_INLINE VEC V(open_uniform)(WORDS bits) {
    return (VEC)(bits >> 12 | (WORDS)K(1)) - K(1 - 0x1p-53);
}

#endif

AA_INLINE VEC V(exponential)(WORDS bits) {
    return -V(normal_log)(V(open_uniform)(bits), K(0), K(0));
}

/* Box and Muller's transform: of two neighbours, one gives a radius and the other an angle. The
 * radii have a pass of their own, since one long chain of latencies would stall the processor. */
AA_INLINE void V(normals_from_bits)(char *data, int bytes) {
    VEC rows[2];
    for (char *at = data; at < data + bytes; at += sizeof rows) {
        memcpy(&rows[0], at, VECTOR_BYTES);
        memcpy(&rows[1], at + VECTOR_BYTES, VECTOR_BYTES);
        V(transpose_pairs)(rows);
        V(store)((T *)at, V(exponential)((WORDS)rows[0]));
        V(store)((T *)at + LANES, V(uniform)((WORDS)rows[1]));
    }
    for (T *at = (T *)data; at < (T *)(data + bytes); at += 2 * LANES) {
        VEC radius = V(sqrt)(2 * V(load)(at)), quarter_turns = 4 * V(load)(at + LANES);
        VEC rounded = quarter_turns + ROUNDER;
        VEC angle = (quarter_turns - (rounded - ROUNDER)) * K(M_PI_2);
        rows[0] = radius * V(reduced_sin)(angle, (WORDS)rounded + 1);
        rows[1] = radius * V(reduced_sin)(angle, (WORDS)rounded);
        V(transpose_pairs)(rows);
        V(store)(at, rows[0]);
        V(store)(at + LANES, rows[1]);
    }
}

/* The bytes are whole pairs of vectors. */
static void V(from_bits)(int operation, char *data, int bytes) {
    if (operation == AA_OP_RANDOM_NORMAL) {
        V(normals_from_bits)(data, bytes);
        return;
    }
    for (char *at = data; at < data + bytes; at += VECTOR_BYTES) {
        WORDS bits;
        memcpy(&bits, at, sizeof bits);
        V(store)((T *)at,
                 operation == AA_OP_RANDOM_UNIFORM ? V(uniform)(bits) : V(exponential)(bits));
    }
}

#undef BITS
