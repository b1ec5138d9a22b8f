/* The functions of functions.c at one precision. As in vector_math.inc, a result never depends on
 * its neighbours. NaN stays in the vectors, since it marks missing data and need not be rare. */
#include "real.inc"

#define SIGN_OF(x) ((WORDS)(x) & (WORDS)K(-0.0))
#define FLIP(x, sign) ((VEC)((WORDS)(x) ^ (sign)))

AA_INLINE VEC V(tan)(VEC x) {
    VEC size = V(abs)(x), rounded = V(fma)(size, K(M_2_PI), ROUNDER), n = rounded - ROUNDER;
    /* The slope magnifies the rounding of r, so that is kept. */
    VEC rough = V(fma)(n, -HALF_PI_HIGH, size), step = n * HALF_PI_LOW, r = rough - step;
    VEC lost = ((rough - r) - step) + V(fma)(n, -HALF_PI_LOWEST, V(fma)(n, -HALF_PI_LOW, step));
    VEC square = r * r;
    VEC t = r + V(fma)(r * square, LONG_POLYNOMIAL(tan, square), V(fma)(lost, square, lost));
    VEC result = V(select)(((WORDS)rounded & 1) == 0, t, -1 / t);
    return V(unless)(size > LARGE_ANGLE, LIBM(tan), x, FLIP(result, SIGN_OF(x)));
}

/* quarter_turns pi / 2 + t + t square series. The largest term is added last, so it rounds once. */
AA_INLINE VEC V(turned)(VEC quarter_turns, VEC t, VEC square, VEC series) {
    VEC rest = t + V(fma)(t * square, series, quarter_turns * HALF_PI_LOW);
    return V(fma)(quarter_turns, HALF_PI_HIGH, rest);
}

/* Turns a point of the first quadrant to within atan(1 / 2) of the axis, and returns its slope. */
AA_INLINE VEC V(reduced_slope)(VEC y, VEC x, VEC *quarter_turns) {
    MASK flat = y + y <= x, steep = x + x < y;
    *quarter_turns = V(select)(flat, K(0), V(select)(steep, K(1), K(0.5)));
    return V(select)(flat, y, V(select)(steep, -x, y - x)) /
           V(select)(flat, x, V(select)(steep, y, y + x));
}

AA_INLINE VEC V(atan)(VEC x) {
    VEC turns, t = V(reduced_slope)(V(abs)(x), K(1), &turns), square = t * t;
    return FLIP(V(turned)(turns, t, square, LONG_POLYNOMIAL(atan, square)), SIGN_OF(x));
}

AA_INLINE VEC V(atan2)(VEC y, VEC x) {
    VEC height = V(abs)(y), width = V(abs)(x), reach = height + width;
    VEC turns, t = V(reduced_slope)(height, V(select)(reach == 0, K(1), width), &turns);
    VEC square = t * t;
    turns = V(select)((MASK)x < 0, 2 - turns, turns);
    VEC angle = V(turned)(turns, FLIP(t, SIGN_OF(x)), square, LONG_POLYNOMIAL(atan, square));
    VEC result = FLIP(angle, SIGN_OF(y));
    MASK rare = reach == K(INFINITY);
    return RARELY(rare) ? V(mend_binary)(result, rare, LIBM(atan2), y, x) : result;
}

/* Beyond a half, acos(size) is twice the arcsine of the root of (1 - size) / 2. */
AA_INLINE VEC V(arcsine_square)(VEC size) {
    return V(select)(size > (T)0.5, V(fma)(size, K(-0.5), K(0.5)), size * size);
}

AA_INLINE VEC V(asin)(VEC x) {
    VEC size = V(abs)(x), square = V(arcsine_square)(size);
    MASK far = size > (T)0.5;
    /* The quarter turn is added in halves, so that no partial sum has a coarser last place. */
    VEC t = V(select)(far, -2 * V(sqrt)(square), size), turns = V(select)(far, K(0.5), K(0));
    VEC tail = V(fma)(t * square, LONG_POLYNOMIAL(asin, square), turns * (2 * HALF_PI_LOW));
    return FLIP(V(fma)(turns, HALF_PI_HIGH, V(fma)(turns, HALF_PI_HIGH, t) + tail), SIGN_OF(x));
}

AA_INLINE VEC V(acos)(VEC x) {
    VEC size = V(abs)(x), square = V(arcsine_square)(size);
    MASK far = size > (T)0.5;
    VEC one = FLIP(K(1), SIGN_OF(x));
    VEC t = V(select)(far, (one + one) * V(sqrt)(square), -x);
    return V(turned)(V(select)(far, 1 - one, K(1)), t, square, LONG_POLYNOMIAL(asin, square));
}

/* By the addition theorem, from k log(2) and a small rest. `sign` is -1 for sinh and 1 for cosh. */
AA_INLINE VEC V(hyperbolic)(VEC size, int sign) {
    VEC rounded = V(fma)(size, K(M_LOG2E), ROUNDER), k = rounded - ROUNDER;
    VEC r = V(fma)(k, -LN2_LOW, V(fma)(k, -LN2_HIGH, size)), square = r * r;
    WORDS exponent = (WORDS)rounded << FRACTION_BITS;
    VEC up = (VEC)((WORDS)K(0.5) + exponent), down = (VEC)((WORDS)K(0.5 * sign) - exponent);
    VEC value = up + down, slope = up - down;
    VEC curve = V(fma)(slope * r, POLYNOMIAL(sinh, square), value * POLYNOMIAL(cosh, square));
    return V(fma)(square, curve, (up - value) + down) + V(fma)(slope, r, value);
}

AA_INLINE VEC V(sinh)(VEC x) {
    VEC result = FLIP(V(hyperbolic)(V(abs)(x), -1), SIGN_OF(x));
    return V(unless)(V(abs)(x) > MODERATE - 1, LIBM(sinh), x, result);
}

AA_INLINE VEC V(cosh)(VEC x) {
    return V(unless)(V(abs)(x) > MODERATE - 1, LIBM(cosh), x, V(hyperbolic)(V(abs)(x), 1));
}

/* The logarithm of x 2^shift to base 2 or 10, for a positive normal x. */
AA_INLINE VEC V(normal_log_to)(int base, VEC x, VEC shift) {
    VEC k, f = V(split_log)(x, shift, &k);
    VEC s = f / (f + 2), square = s * s, half = (T)0.5 * f, half_f_squared = half * f;
    VEC bend = V(fma)(-half, f, s * V(fma)(square, POLYNOMIAL(log, square), half_f_squared));
    if (base == 2) {
        VEC low = f * K(BY_PRECISION(0x1.4ae0cp-26, 0x1.777d0ffda0d24p-56));
        return k + V(fma)(f, K(M_LOG2E), V(fma)(bend, K(M_LOG2E), low));
    }
    VEC low = V(fma)(k, K(BY_PRECISION(-0x1.ec10cp-27, -0x1.9dc1da994fd21p-59)),
                     f * K(BY_PRECISION(-0x1.5b235ep-27, 0x1.95355baaafad3p-57)));
    VEC fraction = V(fma)(f, K(M_LOG10E), V(fma)(bend, K(M_LOG10E), low));
    return V(fma)(k, K(0.30102999566398119521), fraction);
}

AA_INLINE VEC V(log_to)(int base, VEC x) {
    MASK usual = (x >= SMALLEST_NORMAL) & (x < K(INFINITY));
    if (!RARELY(~usual)) return V(normal_log_to)(base, x, K(0));
    VEC scaled = V(select)(usual, x, x * K(0x1p60));
    return V(special_log)(x, V(normal_log_to)(base, scaled, V(select)(usual, K(0), K(-60))));
}

/* Squares of larger numbers might overflow. */
#define LARGE_BASE K(BY_PRECISION(0x1p60, 0x1p500))

/* log(larger + smaller), where one of the two is `root`, whose square falls short by `residue`. */
AA_INLINE VEC V(log_with_root)(VEC larger, VEC smaller, VEC root, VEC residue) {
    VEC sum = larger + smaller, lost = (larger - sum) + smaller;
    VEC twice = V(fma)(root, K(2), SMALLEST_NORMAL); /* never zero */
    return V(normal_log)(sum, K(0), V(fma)(twice, lost, residue) / (twice * sum));
}

AA_INLINE VEC V(asinh)(VEC x) {
    VEC size = V(abs)(x), root = V(sqrt)(V(fma)(x, x, K(1)));
    VEC result = V(log_with_root)(root, size, root, V(fma)(x, x, V(fma)(-root, root, K(1))));
    result = V(select)(size < K(BY_PRECISION(0x1p-12, 0x1p-26)), x, FLIP(result, SIGN_OF(x)));
    return V(unless)(size > LARGE_BASE, LIBM(asinh), x, result);
}

AA_INLINE VEC V(acosh)(VEC x) {
    VEC square = V(fma)(x, x, K(-1)), root = V(sqrt)(square);
    VEC result = V(log_with_root)(x, root, root, V(fma)(-root, root, square));
    return V(unless)(x > LARGE_BASE, LIBM(acosh), x, V(select)(x < 1, K(NAN), result));
}

AA_INLINE VEC V(atanh)(VEC x) {
    VEC size = V(abs)(x), above = 1 + size, below = 1 - size, ratio = above / below;
    VEC residue = V(fma)(-ratio, below, above) + ((1 - above) + size);
    residue = V(fma)(ratio, size - (1 - below), residue);
    /* That is to be divided by `above`, which needs care only near 1. */
    VEC share = V(fma)(size, V(fma)(size, K(0.5), K(-1)), K(1));
    VEC result = V(normal_log)(ratio, K(0), residue * share) * V(copysign)(K(0.5), x);
    if (RARELY(size >= 1))
        result = V(select)(size > 1, K(NAN), V(select)(size == 1, x * K(INFINITY), result));
    return V(select)(size < K(BY_PRECISION(0x1p-12, 0x1p-27)), x, result);
}

AA_INLINE VEC V(logaddexp)(VEC x, VEC y) {
    VEC gap = V(select)(x == y, K(0), V(abs)(x - y)); /* equal infinities have none */
    VEC small = V(exp)(-gap), sum = 1 + small;
    return V(select)(x > y, x, y) + V(normal_log)(sum, K(0), (small - (sum - 1)) / sum);
}

static bool V(function)(int operation, const struct call *call) {
#define A VECTOR_ARG(0)
#define B VECTOR_ARG(1)
    switch (operation) {
    case AA_OP_TAN: EACH_NEEDED_VECTOR(V(tan)(A)); break;
    case AA_OP_ASIN: EACH_NEEDED_VECTOR(V(asin)(A)); break;
    case AA_OP_ACOS: EACH_NEEDED_VECTOR(V(acos)(A)); break;
    case AA_OP_ATAN: EACH_NEEDED_VECTOR(V(atan)(A)); break;
    case AA_OP_ATAN2: EACH_NEEDED_VECTOR(V(atan2)(A, B)); break;
    case AA_OP_SINH: EACH_NEEDED_VECTOR(V(sinh)(A)); break;
    case AA_OP_COSH: EACH_NEEDED_VECTOR(V(cosh)(A)); break;
    case AA_OP_ASINH: EACH_NEEDED_VECTOR(V(asinh)(A)); break;
    case AA_OP_ACOSH: EACH_NEEDED_VECTOR(V(acosh)(A)); break;
    case AA_OP_ATANH: EACH_NEEDED_VECTOR(V(atanh)(A)); break;
    case AA_OP_LOG2: EACH_NEEDED_VECTOR(V(log_to)(2, A)); break;
    case AA_OP_LOG10: EACH_NEEDED_VECTOR(V(log_to)(10, A)); break;
    case AA_OP_LOGADDEXP: EACH_NEEDED_VECTOR(V(logaddexp)(A, B)); break;
    default: return false;
    }
    return true;
#undef A
#undef B
}

#undef BITS
