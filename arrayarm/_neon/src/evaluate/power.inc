/* pow at one precision. A result depends on its two operands alone, and not on their neighbours or
 * on whether one is a constant. */
#include "real.inc"

/* Powers of a half differ from square roots only at -0 and minus infinity. */
AA_INLINE VEC V(base_of_root)(VEC x) { return V(select)(x == K(-INFINITY), K(INFINITY), x + 0); }

#if VECTOR_HAS_FMA

/* A number in two parts, of which the second is about the rounding error of the first. */
#define WIDE V(wide)
typedef struct {
    VEC high, low;
} WIDE;

#define LN2 K(M_LN2)
#define LN2_REST K(BY_PRECISION(-0x1.05c61p-29, 0x1.abc9e3b39803fp-56))

AA_INLINE WIDE V(product)(VEC a, VEC b) { return (WIDE){a * b, V(fma)(a, b, -(a * b))}; }

AA_INLINE WIDE V(times)(WIDE a, VEC b) {
    WIDE product = V(product)(a.high, b);
    return (WIDE){product.high, V(fma)(a.low, b, product.low)};
}

/* a b + c, where a b is less than half of c. */
AA_INLINE WIDE V(wide_fma)(VEC a, VEC b, VEC c) {
    VEC high = V(fma)(a, b, c);
    return (WIDE){high, V(fma)(a, b, c - high)};
}

/* For a positive normal x. The exponent magnifies its error, so it has about 11 bits to spare. */
AA_INLINE WIDE V(wide_log)(VEC x) {
    VEC k, f = V(split_log)(x, K(0), &k);
    /* log(1 + f) = 2 atanh(s) + residue / (1 + s), where s is rounded. */
    VEC s = f / (f + 2), residue = V(fma)(-s, f, f - (s + s));
    WIDE square = V(product)(s, s), cube = V(times)(square, s);
    VEC z = square.high;
    residue = V(fma)(-s, residue, residue);
    VEC low = V(fma)(k, LN2_REST, V(fma)(V(fma)(z, z, z), residue, residue));

    WIDE series = V(wide_fma)(z, POLYNOMIAL(log_tail, z), K(2.0 / 3));
    series.low += K(BY_PRECISION(-0x1.555556p-26, 0x1.5555555555555p-55));
    WIDE fraction = V(wide_fma)(cube.high, series.high, s + s);
    low = V(fma)(cube.high, series.low, V(fma)(cube.low, series.high, low)) + fraction.low;
    VEC high = V(fma)(k, LN2, fraction.high);
    return (WIDE){high, (V(fma)(k, LN2, -high) + fraction.high) + low};
}

/* For results that are normal numbers. Only the last addition rounds by much, so that a power which
 * the dtype can hold is exact. */
AA_INLINE VEC V(wide_exp)(WIDE x) {
    VEC rounded = V(fma)(x.high, K(M_LOG2E), ROUNDER), k = rounded - ROUNDER;
    VEC r = V(fma)(k, -LN2, x.high), low = V(fma)(k, -LN2_REST, x.low);
    VEC line = 1 + r, cube = r * r * r, series = LONG_POLYNOMIAL(exp_tail, r);
    WIDE curve = V(wide_fma)((T)0.5 * r, r, line);
    VEC tail = V(fma)(cube, series, ((1 - line) + r) + curve.low);
    return (curve.high + V(fma)(low, curve.high + tail, tail)) * V(power_of_two)(rounded);
}

/* Mends `result`, which is right for the size of x wherever it and the power are normal numbers. */
ASIDE VEC V(unusual_power)(VEC result, VEC x, VEC y, VEC logarithm) {
    VEC size = V(abs)(x), half = (T)0.5 * y;
    MASK is_normal = (size >= SMALLEST_NORMAL) & (size < K(INFINITY));
    MASK vanishes = (is_normal & (logarithm < VANISHING)) | ((x == 0) & (y > 0));
    MASK is_known = vanishes | (is_normal & (V(abs)(logarithm) <= MODERATE));
    MASK is_whole = V(round)(y) == y, is_odd = is_whole & (V(round)(half) != half);
    MASK is_missing = (x != x) & (y != 0);
    result = (VEC)((~vanishes & (MASK)result) | (is_odd & (MASK)x & (MASK)K(-0.0)));
    result = V(select)(is_missing | ((x < 0) & ~is_whole), K(NAN), result);
    MASK rare = ~(is_known | is_missing);
    return RARELY(rare) ? V(mend_binary)(result, rare, LIBM(pow), x, y) : result;
}

/* Logarithms and exponentials take turns by the group, since short loops overlap better. */
static void V(general_power)(const struct call *call) {
    WIDE logarithms[AA_GROUP / LANES];
    EACH_GROUP(T) {
        if (rest.advances[0] || rest.groups == call->groups)
            WHILE_NEEDED(LANES) logarithms[i / LANES] = V(wide_log)(V(abs)(VECTOR_ARG(0)));
        WHILE_NEEDED(LANES) {
            VEC x = VECTOR_ARG(0), y = VECTOR_ARG(1);
            WIDE scaled = V(times)(logarithms[i / LANES], y);
            VEC result = V(wide_exp)(scaled);
            MASK usual = (x >= SMALLEST_NORMAL) & (x < K(INFINITY));
            if (RARELY(~(usual & (V(abs)(scaled.high) <= MODERATE))))
                result = V(unusual_power)(result, x, y, scaled.high);
            V(store)((T *)rest.out + i, result);
        }
    }
}

/* x to the power of 3, 4, 6 or 8 halves. */
AA_INLINE WIDE V(wide_power)(VEC x, int halves) {
    if (halves == 3) {
        VEC root = V(sqrt)(x);
        WIDE product = V(product)(x, root);
        return (WIDE){product.high, V(fma)((T)0.5 * root, V(fma)(-root, root, x), product.low)};
    }
    WIDE square = V(product)(x, x);
    if (halves != 8) return halves == 4 ? square : V(times)(square, x);
    return V(times)((WIDE){square.high, square.low + square.low}, square.high);
}

/* The most common exponents need only roots and products. */
AA_INLINE VEC V(plain_power)(VEC x, int halves) {
    if (halves % 2) x = V(base_of_root)(x);
    switch (halves) {
    case -2: return 1 / x;
    case -1: return 1 / V(sqrt)(x);
    case 1: return V(sqrt)(x);
    case 2: return x;
    case 4: return x * x;
    }
    WIDE power = V(wide_power)(x, halves < 0 ? -halves : halves);
    VEC size = V(abs)(power.high);
    if (halves > 0) /* at zero and infinity the second part would do harm */
        return V(select)(V(abs)(power.low) < size, power.high + power.low, power.high);
    VEC inverse = 1 / power.high;
    VEC error = V(fma)(-inverse, power.low, V(fma)(-inverse, power.high, K(1)));
    VEC result = V(select)(x == 0, inverse, V(fma)(inverse, error, inverse));
    VEC limit = K(BY_PRECISION(0x1p96, 0x1p960));
    MASK rare = (size > limit) | ((size < 1 / limit) & (x != 0));
    return RARELY(rare) ? V(mend_binary)(result, rare, LIBM(pow), x, K(0.5 * halves)) : result;
}

AA_INLINE MASK V(is_plain)(VEC y) {
    VEC halves = y + y;
    return ((halves == V(round)(halves)) & (V(abs)(y) <= 2) & (y != 0)) | (y == 3) | (y == 4);
}

/* False, with nothing done, unless `exponent` is plain. */
static bool V(raise_plainly)(const struct call *call, T exponent) {
    if (!(LIBM(fabs)(exponent) <= 4) || (int)(2 * exponent) != 2 * exponent) return false;
#define CASE(halves) \
    case halves: EACH_NEEDED_VECTOR(V(plain_power)(VECTOR_ARG(0), halves)); return true;
    switch ((int)(2 * exponent)) {
        CASE(-4) CASE(-3) CASE(-2) CASE(-1) CASE(1) CASE(2) CASE(3) CASE(4) CASE(6) CASE(8)
    default: return false;
    }
#undef CASE
}

/* One group, in which each plain exponent has its turn. */
static void V(mixed_power)(struct call group) {
    T results[AA_GROUP], plain[AA_GROUP];
    char *out = group.out;
    const T *exponents = (const T *)group.args[1];
    int count = AA_GROUP - group.spare;
    /* A bit for each plain exponent that is present, from -2 up by halves, and one for the rest. */
    enum { OTHERS = 15 };
    WORDS present = {0};
    for (int i = 0; i < count; i += LANES) {
        VEC y = V(load)(exponents + i);
        WORDS places = (WORDS)V(fma)(y, K(2), ROUNDER + 4) | (WORDS)~V(is_plain)(y);
        present |= 1 << (places & OTHERS);
    }
    unsigned left = 0;
    for (int lane = 0; lane < LANES; lane++) left |= present[lane];
    memset(results, 0, sizeof results);
    group.out = (char *)results;
    if (left >> OTHERS) V(general_power)(&group);
    group.out = (char *)plain;
    for (left &= ~(1u << OTHERS); left; left &= left - 1) {
        T exponent = (T)(__builtin_ctz(left) - 4) / 2;
        V(raise_plainly)(&group, exponent);
        for (int i = 0; i < count; i += LANES)
            V(store)(results + i, V(select)(V(load)(exponents + i) == exponent, V(load)(plain + i),
                                            V(load)(results + i)));
    }
    memcpy(out, results, sizeof results);
}

/* How many of the first groups have no plain exponent. */
static int V(count_general)(const struct call *call) {
    EACH_GROUP(T) {
        MASK found = {0};
        for (int i = 0; i < AA_GROUP; i += LANES) found |= V(is_plain)(VECTOR_ARG(1));
        if (ANY(found)) return call->groups - rest.groups;
    }
    return call->groups;
}

static void V(power)(const struct call *call) {
    if (!call->advances[1]) {
        if (!V(raise_plainly)(call, *(const T *)call->args[1])) V(general_power)(call);
        return;
    }
    for (struct call rest = *call; rest.groups;) {
        struct call run = rest;
        int general = V(count_general)(&rest);
        run.groups = general ? general : 1;
        if (general) V(general_power)(&run);
        else V(mixed_power)(run);
        for (int done = 0; done < run.groups; done++) next_group(&rest, sizeof(T));
    }
}

#else

/* Without a fused multiply-add nothing else is accurate enough. */
static bool V(raise_plainly)(const struct call *call, T exponent) {
    if (exponent == (T)0.5) EACH_VECTOR(V(sqrt)(V(base_of_root)(VECTOR_ARG(0))));
    return exponent == (T)0.5;
}

#endif

#undef BITS
