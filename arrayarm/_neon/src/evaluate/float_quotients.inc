/* floor_divide and remainder of the floats of BITS bits, with NumPy's bits. */
#include "real.inc"

/* Removing the exact remainder leaves a quotient within rounding of a whole number. The standard,
 * unlike NumPy, takes the plain quotient where an operand is infinite. */
static T V(any_quotient)(T x, T y) {
    if (y == 0 || isinf(x) || isinf(y)) return x / y;
    T left = LIBM(fmod)(x, y), quotient = (x - left) / y;
    quotient -= left != 0 && (left < 0) != (y < 0);
    T whole = LIBM(floor)(quotient);
    return LIBM(copysign)(whole + (quotient - whole > (T)0.5), x / y);
}

static T V(any_remainder)(T x, T y) {
    T left = LIBM(fmod)(x, y);
    return LIBM(copysign)(left != 0 && (left < 0) != (y < 0) ? left + y : left, y);
}

AA_INLINE VEC V(floor_divide)(VEC x, VEC y, bool wants_remainder) {
    /* The division may round up to a whole number, and then what is left has the wrong sign. */
    VEC whole = V(floor)(x / y), left = V(fma)(-whole, y, x);
    MASK is_over = (VEC)((WORDS)left ^ ((WORDS)y & (WORDS)K(-0.0))) < 0;
    whole -= (VEC)(is_over & (MASK)K(1));
    VEC result = wants_remainder ? V(copysign)(V(fma)(-whole, y, x), y) : whole;
    /* With larger quotients the scalar functions round on the way. */
    VEC limit = K(VECTOR_HAS_FMA ? BY_PRECISION(0x1p21, 0x1p50) : 0);
    MASK rare = (V(abs)(whole) >= limit) | (V(abs)(y) == K(INFINITY));
    if (!RARELY(rare)) return result;
    return V(mend_binary)(result, rare, wants_remainder ? V(any_remainder) : V(any_quotient), x, y);
}

static void V(divide_floats)(const struct call *call, bool wants_remainder) {
    if (wants_remainder) EACH_NEEDED_VECTOR(V(floor_divide)(VECTOR_ARG(0), VECTOR_ARG(1), true));
    else EACH_NEEDED_VECTOR(V(floor_divide)(VECTOR_ARG(0), VECTOR_ARG(1), false));
}

/* For whole numbers below a quarter of ROUNDER, no quotient rounds up to a whole number and every
 * product is exact. The result is in the low bits of each lane, added to those of ROUNDER. */
AA_INLINE VEC V(divide_whole)(VEC x, VEC y, bool wants_remainder) {
    VEC whole = V(floor)(x / y);
    return (VEC)((y != 0) & (MASK)(wants_remainder ? V(fma)(-whole, y, x) : whole)) + ROUNDER;
}

#undef BITS
