/* The functions of vector_math.h at one precision. Rare arguments take a branch of their own, which
 * gives the other lanes the same bits: a result never depends on its neighbours. */
#include "real.inc"

#define K(x) V(splat)((T)(x))
#define ANY(mask) vmask_any((vbytes)(mask))
#define RARELY(mask) __builtin_expect_with_probability(ANY(mask), 0, 0.99)
#define TERMS(name) V(name##_terms), sizeof V(name##_terms) / sizeof(T)
#define POLYNOMIAL(name, x) V(polynomial)(x, TERMS(name))
#define LONG_POLYNOMIAL(name, x) V(long_polynomial)(x, TERMS(name))
#define LIBM(name) BY_PRECISION(name##f, name)

/* Adding this rounds a small number to an integer, which is left in the low bits of the sum. */
#define ROUNDER K(BY_PRECISION(0x1.8p23, 0x1.8p52))
/* The first part is short enough that its product with any exponent is exact. */
#define LN2_HIGH K(BY_PRECISION(0x1.62ep-1, 0x1.62e42fefap-1))
#define LN2_LOW K(BY_PRECISION(0x1.0bfbe8p-15, 0x1.cf79abc9e3b3ap-40))
#define SMALLEST_NORMAL K(BY_PRECISION(FLT_MIN, DBL_MIN))
/* The exponential of anything smaller in magnitude is a normal number. */
#define MODERATE K(BY_PRECISION(87, 708))
#define VANISHING K(BY_PRECISION(-104, -746))
/* Three parts of pi / 2, which are too few for large angles, and for all without a fused FMA. */
#define HALF_PI_HIGH K(M_PI_2)
#define HALF_PI_LOW K(BY_PRECISION(-0x1.777a5cp-25, 0x1.1a62633145c07p-54))
#define HALF_PI_LOWEST K(BY_PRECISION(-0x1.ee59dap-50, -0x1.f1976b7ed8fbcp-110))
#define LARGE_ANGLE K(VECTOR_HAS_FMA ? BY_PRECISION(0x1p17, 0x1p32) : 0.75)

AA_INLINE VEC V(select)(MASK mask, VEC yes, VEC no) {
    return (VEC)((mask & (MASK)yes) | (~mask & (MASK)no));
}

AA_INLINE VEC V(abs)(VEC x) { return (VEC)((WORDS)x & ~(WORDS)K(-0.0)); }

AA_INLINE VEC V(copysign)(VEC x, VEC sign) {
    return (VEC)((WORDS)V(abs)(x) | ((WORDS)sign & (WORDS)K(-0.0)));
}

AA_INLINE VEC V(sign)(VEC x) {
    return V(select)(x == x, V(select)(x == 0, K(0), V(copysign)(K(1), x)), x);
}

/* These two leave NaN as it is. */
AA_INLINE VEC V(at_most)(VEC x, VEC limit) { return V(select)(x > limit, limit, x); }
AA_INLINE VEC V(at_least)(VEC x, VEC limit) { return V(select)(x < limit, limit, x); }

AA_INLINE VEC V(polynomial)(VEC x, const T *terms, int count) {
    VEC sum = V(splat)(terms[count - 1]);
#pragma GCC unroll 20
    for (int i = count - 2; i >= 0; i--) sum = V(fma)(sum, x, V(splat)(terms[i]));
    return sum;
}

/* The even and the odd terms as two chains, which halves the latency. */
AA_INLINE VEC V(long_polynomial)(VEC x, const T *terms, int count) {
    if (count < 8) return V(polynomial)(x, terms, count);
    VEC square = x * x, sums[2];
    sums[(count - 1) % 2] = V(splat)(terms[count - 1]);
    sums[count % 2] = V(splat)(terms[count - 2]);
#pragma GCC unroll 20
    for (int i = count - 3; i > 0; i--)
        sums[i % 2] = V(fma)(sums[i % 2], square, V(splat)(terms[i]));
    return V(fma)(V(fma)(sums[0], x, sums[1]), x, V(splat)(terms[0]));
}

/* Replaces the `rare` lanes of `result` by a scalar function's values. */
ASIDE VEC V(mend)(VEC result, MASK rare, T function(T), VEC x) {
    for (int lane = 0; lane < LANES; lane++)
        if (rare[lane]) result[lane] = function(x[lane]);
    return result;
}

ASIDE VEC V(mend_binary)(VEC result, MASK rare, T function(T, T), VEC x, VEC y) {
    for (int lane = 0; lane < LANES; lane++)
        if (rare[lane]) result[lane] = function(x[lane], y[lane]);
    return result;
}

AA_INLINE VEC V(unless)(MASK rare, T function(T), VEC x, VEC result) {
    return RARELY(rare) ? V(mend)(result, rare, function, x) : result;
}

/* 2^k, given k + ROUNDER. */
AA_INLINE VEC V(power_of_two)(VEC rounded) {
    return (VEC)(((WORDS)rounded + EXPONENT_BIAS) << FRACTION_BITS);
}

/* Splits exp(x) into 2^k (1 + result), and stores k + ROUNDER. */
AA_INLINE VEC V(split_exp)(VEC x, VEC *rounded) {
    *rounded = V(fma)(x, K(M_LOG2E), ROUNDER);
    VEC k = *rounded - ROUNDER;
    VEC r = V(fma)(k, -LN2_LOW, V(fma)(k, -LN2_HIGH, x));
    return V(fma)(r * r, POLYNOMIAL(exp, r), r);
}

/* For results that are normal numbers. */
AA_INLINE VEC V(moderate_exp)(VEC x) {
    VEC rounded, fraction = V(split_exp)(x, &rounded);
    return (fraction + 1) * V(power_of_two)(rounded);
}

AA_INLINE VEC V(exp)(VEC x) {
    if (__builtin_expect(!ANY(V(abs)(x) > MODERATE), 1)) return V(moderate_exp)(x);
    /* An underflow is slow on some processors, so results that vanish are not computed. */
    MASK vanishes = x < VANISHING;
    x = V(select)(vanishes, K(0), V(at_most)(x, K(BY_PRECISION(89, 710))));
    VEC rounded, fraction = V(split_exp)(x, &rounded);
    /* 2^k may be out of range, but its two halves are not. */
    VEC half = V(fma)(rounded - ROUNDER, K(0.5), ROUNDER);
    VEC other_half = rounded - (half - ROUNDER);
    VEC result = (fraction + 1) * V(power_of_two)(half) * V(power_of_two)(other_half);
    return V(select)(vanishes, K(0), result);
}

AA_INLINE VEC V(expm1)(VEC x) {
    VEC bounded = V(at_least)(V(at_most)(x, K(BY_PRECISION(89, 710))), K(-40));
    VEC rounded, fraction = V(split_exp)(bounded, &rounded);
    VEC half_scale = V(power_of_two)(rounded - 1); /* 2^k itself may overflow */
    VEC result = 2 * V(fma)(fraction, half_scale, half_scale - (T)0.5);
    return V(select)(V(abs)(x) < K(0x1p-60), x, result);
}

AA_INLINE VEC V(tanh)(VEC x) {
    VEC rounded, fraction = V(split_exp)(2 * V(at_most)(V(abs)(x), K(20)), &rounded);
    VEC scale = V(power_of_two)(rounded);
    VEC grown = V(fma)(fraction, scale, scale - 1); /* expm1(2 |x|) */
    return V(copysign)(grown / (grown + 2), x);
}

AA_INLINE VEC V(expit)(VEC x) {
    VEC small = V(exp)(-V(abs)(x));
    return V(select)(x < 0, small, K(1)) / (small + 1);
}

/* Splits a positive normal x into 2^k (1 + result), with the second factor within sqrt(2) of 1, and
 * stores k + shift. */
AA_INLINE VEC V(split_log)(VEC x, VEC shift, VEC *k) {
    WORDS biased = ((WORDS)x + ((WORDS)K(1) - (WORDS)K(M_SQRT1_2))) >> FRACTION_BITS;
    *k = (VEC)(biased | (WORDS)ROUNDER) - (ROUNDER + EXPONENT_BIAS - shift);
    return (VEC)((WORDS)x - ((biased - EXPONENT_BIAS) << FRACTION_BITS)) - 1;
}

/* log(x) + shift log(2) + correction, for a positive normal x and a tiny correction. */
AA_INLINE VEC V(normal_log)(VEC x, VEC shift, VEC correction) {
    VEC k, f = V(split_log)(x, shift, &k);
    /* log(1 + f) = 2 atanh(s), arranged so that the exact f is added last. */
    VEC s = f / (f + 2), square = s * s, half_f_squared = (T)0.5 * f * f;
    VEC series = V(fma)(square, POLYNOMIAL(log, square), half_f_squared);
    VEC small = V(fma)(s, series, V(fma)(k, LN2_LOW, correction));
    return V(fma)(k, LN2_HIGH, f - (half_f_squared - small));
}

/* Replaces `result` where x is not positive and finite. */
AA_INLINE VEC V(special_log)(VEC x, VEC result) {
    result = V(select)(x < K(INFINITY), result, x);
    return V(select)(x == 0, K(-INFINITY), V(select)(x < 0, K(NAN), result));
}

AA_INLINE VEC V(log)(VEC x) {
    MASK usual = (x >= SMALLEST_NORMAL) & (x < K(INFINITY));
    if (__builtin_expect(!ANY(~usual), 1)) return V(normal_log)(x, K(0), K(0));
    VEC scaled = V(select)(usual, x, x * K(0x1p60));
    return V(special_log)(x, V(normal_log)(scaled, V(select)(usual, K(0), K(-60)), K(0)));
}

AA_INLINE VEC V(log1p)(VEC x) {
    VEC sum = x + 1;
    VEC result = V(normal_log)(sum, K(0), (x - (sum - 1)) / sum);
    if (ANY(~((sum > 0) & (sum < K(INFINITY))))) result = V(special_log)(sum, result);
    return V(select)(sum == 1, x, result);
}

/* sin(r + n pi / 2), for |r| <= pi / 4. The low bits of `quadrant` are those of n. */
AA_INLINE VEC V(reduced_sin)(VEC r, WORDS quadrant) {
    VEC square = r * r;
    VEC sine = V(fma)(r * square, POLYNOMIAL(sin, square), r);
    VEC cosine = V(fma)(square, V(fma)(square, POLYNOMIAL(cos, square), K(-0.5)), K(1));
    VEC result = V(select)((quadrant & 1) == 0, sine, cosine);
    return (VEC)((WORDS)result ^ ((quadrant & 2) << (BITS - 2)));
}

/* Splits x into n pi / 2 + result, as `reduced_sin` takes them. */
AA_INLINE VEC V(split_angle)(VEC x, WORDS *quadrant) {
    VEC rounded = V(fma)(x, K(M_2_PI), ROUNDER), n = rounded - ROUNDER;
    *quadrant = (WORDS)rounded;
    return V(fma)(n, -HALF_PI_LOWEST, V(fma)(n, -HALF_PI_LOW, V(fma)(n, -HALF_PI_HIGH, x)));
}

/* sin(x + quarter_turns pi / 2), for 0 or 1 quarter turns. */
AA_INLINE VEC V(shifted_sin)(VEC x, unsigned quarter_turns) {
    WORDS quadrant;
    VEC r = V(split_angle)(x, &quadrant), result = V(reduced_sin)(r, quadrant + quarter_turns);
    if (!quarter_turns) result = V(select)(x == 0, x, result);
    return V(unless)(V(abs)(x) > LARGE_ANGLE, quarter_turns ? LIBM(cos) : LIBM(sin), x, result);
}

AA_INLINE VEC V(erf)(VEC x) {
    VEC size = V(at_most)(V(abs)(x), K(BY_PRECISION(4, 6)));
    VEC near = V(fma)(size, POLYNOMIAL(erf, size * size), size);
    VEC far = 1 - V(moderate_exp)(POLYNOMIAL(erfc, size - 1));
    return V(copysign)(V(select)(size >= 1, far, near), x);
}

AA_INLINE VEC V(hypot)(VEC x, VEC y) {
    x = V(abs)(x);
    y = V(abs)(y);
    /* A power of two brings the squares into range. */
    VEC limit = K(BY_PRECISION(0x1p40, 0x1p400)), up = K(BY_PRECISION(0x1p90, 0x1p600));
    MASK large = x + y > limit, small = x + y < 1 / limit;
    VEC scale = V(select)(large, 1 / up, V(select)(small, up, K(1)));
    VEC unscale = V(select)(large, up, V(select)(small, 1 / up, K(1)));
    VEC a = x * scale, b = y * scale;
    VEC result = V(sqrt)(V(fma)(a, a, b * b)) * unscale;
    return V(select)((x == K(INFINITY)) | (y == K(INFINITY)), K(INFINITY), result);
}

#undef BITS
