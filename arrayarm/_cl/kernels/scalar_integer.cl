// The elementwise operations on bool and the integers.

// Signed overflow is undefined, so arithmetic is unsigned, and too wide to be promoted to int.
#if T_BITS == 64
#define WRAPPING ulong
#else
#define WRAPPING uint
#endif

#if IS_BOOL
INLINE T FN(add)(T x, T y) { return x | y; }
INLINE T FN(bitwise_invert)(T x) { return !x; }
#else
INLINE T FN(add)(T x, T y) { return (T)((WRAPPING)x + (WRAPPING)y); }
INLINE T FN(bitwise_invert)(T x) { return (T)~x; }
#endif

INLINE T FN(subtract)(T x, T y) { return (T)((WRAPPING)x - (WRAPPING)y); }
INLINE T FN(multiply)(T x, T y) { return (T)((WRAPPING)x * (WRAPPING)y); }
INLINE T FN(negative)(T x) { return FN(subtract)(0, x); }
// A plain comparison would become an intrinsic that Oclgrind cannot run.
INLINE T FN(abs)(T x) { return IS_SIGNED ? max(x, FN(negative)(x)) : x; }
INLINE T FN(sign)(T x) { return (T)((x > 0) - (x < 0)); }
INLINE T FN(maximum)(T x, T y) { return x > y ? x : y; }
INLINE T FN(minimum)(T x, T y) { return x < y ? x : y; }

INLINE T FN(ceil)(T x) { return x; }
INLINE T FN(floor)(T x) { return x; }
INLINE T FN(round)(T x) { return x; }
INLINE T FN(trunc)(T x) { return x; }
INLINE uchar FN(isfinite)(T x) { return 1; }
INLINE uchar FN(isinf)(T x) { return 0; }
INLINE uchar FN(isnan)(T x) { return 0; }

INLINE T FN(bitwise_and)(T x, T y) { return x & y; }
INLINE T FN(bitwise_or)(T x, T y) { return x | y; }
INLINE T FN(bitwise_xor)(T x, T y) { return x ^ y; }
INLINE T FN(logical_and)(T x, T y) { return x && y; }
INLINE T FN(logical_or)(T x, T y) { return x || y; }
INLINE T FN(logical_xor)(T x, T y) { return !x != !y; }
INLINE T FN(logical_not)(T x) { return !x; }

// OpenCL takes the count modulo the width. Here a wide or negative count shifts everything out.
INLINE T FN(bitwise_left_shift)(T x, T y)
{
    return (WRAPPING)y < T_BITS ? (T)((WRAPPING)x << y) : 0;
}

INLINE T FN(bitwise_right_shift)(T x, T y)
{
    return (WRAPPING)y < T_BITS ? (T)(x >> y) : (T)(x < 0 ? -1 : 0);
}

// Dividing by 0, or the lowest value by -1, traps on x86.
INLINE T FN(floor_divide)(T x, T y)
{
    if (y == 0)
        return 0;
    if (IS_SIGNED && y == (T)-1)
        return FN(negative)(x);
    return (T)(x / y - (x % y != 0 && (x < 0) != (y < 0)));
}

INLINE T FN(remainder)(T x, T y)
{
    if (y == 0 || (IS_SIGNED && y == (T)-1))
        return 0;
    T rest = x % y;
    return rest != 0 && (rest < 0) != (y < 0) ? (T)(rest + y) : rest;
}

// A kernel cannot raise, so a negative exponent gives the true power, truncated.
static T FN(pow)(T x, T y)
{
    if (y < 0)
        return x == 1 || x == (T)-1 ? (y & 1 ? x : 1) : 0;
    T power = 1;
    for (; y != 0; y >>= 1) {
        if (y & 1)
            power = FN(multiply)(power, x);
        x = FN(multiply)(x, x);
    }
    return power;
}

#if T_BITS == 64 && !IS_SIGNED
INLINE T FN(scale_bits)(T high, T low, T span)
{
    T count = span + 1, carry = mul_hi(low, count);
    return count ? mul_hi(high, count) + (high * count + carry < carry) : high;
}
#endif

#undef WRAPPING
