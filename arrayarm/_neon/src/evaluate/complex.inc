/* Operations on the complex numbers whose parts have BITS bits. Cheap ones work on the parts as
 * they lie, by turns in one vector. The others first separate them. */
#include "real.inc"

#define PARTS V(parts)
typedef struct {
    VEC re, im;
} PARTS;

AA_INLINE PARTS V(load_parts)(const T *p) {
    VEC low = V(load)(p), high = V(load)(p + LANES);
    return (PARTS){V(evens)(low, high), V(odds)(low, high)};
}

AA_INLINE void V(store_parts)(T *p, PARTS z) {
    V(store)(p, V(zip_low)(z.re, z.im));
    V(store)(p + LANES, V(zip_high)(z.re, z.im));
}

AA_INLINE VEC V(flip)(VEC z, T re_sign, T im_sign) {
    return (VEC)((WORDS)z ^ (WORDS)V(zip_low)(K(re_sign), K(im_sign)));
}

AA_INLINE VEC V(complex_multiply)(VEC z, VEC w) {
    VEC crossed = V(repeat_odds)(z) * V(swap_pairs)(w);
    return V(fma)(V(repeat_evens)(z), w, V(flip)(crossed, -0.0, 0));
}

/* Smith's method, which gives NumPy's bits. */
AA_INLINE PARTS V(moderate_divide)(PARTS z, PARTS w) {
    MASK wide = V(abs)(w.re) >= V(abs)(w.im);
    VEC major = V(select)(wide, w.re, w.im), minor = V(select)(wide, w.im, w.re);
    VEC ratio = minor / major, share = 1 / (major + minor * ratio);
    VEC along = V(select)(wide, K(1), ratio), across = V(select)(wide, ratio, K(1));
    return (PARTS){(z.re * along + z.im * across) * share, (z.im * along - z.re * across) * share};
}

#define EPSILON K(BY_PRECISION(FLT_EPSILON, DBL_EPSILON))
#define IS_HUGE(size) ((size) > K(BY_PRECISION(FLT_MAX, DBL_MAX)) * EPSILON)
#define IS_TINY(size) ((size) < SMALLEST_NORMAL / EPSILON)

AA_INLINE VEC V(reach)(PARTS z) { return V(abs)(z.re) + V(abs)(z.im); }

/* Scales z so that no step of a division leaves the range, and returns the factor. */
AA_INLINE VEC V(make_moderate)(PARTS *z) {
    VEC size = V(reach)(*z);
    VEC scale = V(select)(IS_HUGE(size), EPSILON, V(select)(IS_TINY(size), 1 / EPSILON, K(1)));
    *z = (PARTS){z->re * scale, z->im * scale};
    return scale;
}

AA_INLINE PARTS V(complex_divide)(PARTS z, PARTS w) {
    VEC above = V(reach)(z), below = V(reach)(w);
    if (!RARELY(IS_HUGE(above) | IS_HUGE(below) | IS_TINY(below) | (IS_TINY(above) & (above != 0))))
        return V(moderate_divide)(z, w);
    PARTS by_zero = {z.re * K(INFINITY), z.im * K(INFINITY)};
    VEC undo = V(make_moderate)(&w) / V(make_moderate)(&z);
    PARTS quotient = V(moderate_divide)(z, w);
    return (PARTS){V(select)(below == 0, by_zero.re, quotient.re * undo),
                   V(select)(below == 0, by_zero.im, quotient.im * undo)};
}

ASIDE PARTS V(mend_exp)(PARTS result, MASK rare, PARTS z) {
    for (int lane = 0; lane < LANES; lane++) {
        if (!rare[lane]) continue;
        T complex value = LIBM(cexp)(__builtin_complex(z.re[lane], z.im[lane]));
        result.re[lane] = LIBM(creal)(value), result.im[lane] = LIBM(cimag)(value);
    }
    return result;
}

AA_INLINE PARTS V(complex_exp)(PARTS z) {
    WORDS quadrant;
    VEC size = V(exp)(z.re), r = V(split_angle)(z.im, &quadrant);
    PARTS result = {size * V(reduced_sin)(r, quadrant + 1),
                    V(select)(z.im == 0, z.im, size * V(reduced_sin)(r, quadrant))};
    MASK rare = ~((z.re < MODERATE) & (V(abs)(z.im) <= LARGE_ANGLE));
    return RARELY(rare) ? V(mend_exp)(result, rare, z) : result;
}

#define RE(number) (((const T *)rest.args[number])[2 * i])
#define IM(number) (((const T *)rest.args[number])[2 * i + 1])
#define PAIRS(number) V(load)(&RE(number))
#define SEPARATE(number) V(load_parts)(&RE(number))

#define EACH_OF_PAIRS(expression)                                                          \
    EACH_GROUP(T[2]) _Pragma("GCC unroll 8") for (int i = 0; i < AA_GROUP; i += LANES / 2) \
        V(store)((T *)rest.out + 2 * i, expression)
#define EACH_OF_PARTS(expression) \
    EACH_GROUP(T[2]) WHILE_NEEDED(LANES) V(store_parts)((T *)rest.out + 2 * i, expression)
#define IS_INFINITE(part) (LIBM(fabs)(part) == (T)INFINITY)

static bool V(operate_on_complex)(int operation, const struct call *call) {
    const PARTS one = {K(1), K(0)};
    switch (operation) {
    case AA_OP_ADD: EACH_OF_PAIRS(PAIRS(0) + PAIRS(1)); break;
    case AA_OP_SUBTRACT: EACH_OF_PAIRS(PAIRS(0) - PAIRS(1)); break;
    case AA_OP_NEGATIVE: EACH_OF_PAIRS(-PAIRS(0)); break;
    case AA_OP_CONJ: EACH_OF_PAIRS(V(flip)(PAIRS(0), 0, -0.0)); break;
    case AA_OP_ROUND: EACH_OF_PAIRS(V(round)(PAIRS(0))); break;
    case AA_OP_MULTIPLY: EACH_OF_PAIRS(V(complex_multiply)(PAIRS(0), PAIRS(1))); break;
    case AA_OP_DIVIDE: EACH_OF_PARTS(V(complex_divide)(SEPARATE(0), SEPARATE(1))); break;
    case AA_OP_RECIPROCAL: EACH_OF_PARTS(V(complex_divide)(one, SEPARATE(0))); break;
    case AA_OP_EXP: EACH_OF_PARTS(V(complex_exp)(SEPARATE(0))); break;
    case AA_OP_ABS: EACH_NEEDED_VECTOR(V(hypot)(SEPARATE(0).re, SEPARATE(0).im)); break;
    case AA_OP_EQUAL: EACH(uint8_t, (RE(0) == RE(1)) & (IM(0) == IM(1))); break;
    case AA_OP_NOT_EQUAL: EACH(uint8_t, (RE(0) != RE(1)) | (IM(0) != IM(1))); break;
    case AA_OP_ISNAN: EACH(uint8_t, (RE(0) != RE(0)) | (IM(0) != IM(0))); break;
    case AA_OP_ISINF: EACH(uint8_t, IS_INFINITE(RE(0)) | IS_INFINITE(IM(0))); break;
    case AA_OP_ISFINITE: EACH(uint8_t, RE(0) * 0 + IM(0) * 0 == 0); break;
    default: return false;
    }
    return true;
}

#undef BITS
