// The elementwise operations on real floats. OpenCL's functions have C99's special cases, which
// are the standard's too.

INLINE T FN(add)(T x, T y) { return x + y; }
INLINE T FN(subtract)(T x, T y) { return x - y; }
INLINE T FN(multiply)(T x, T y) { return x * y; }
INLINE T FN(divide)(T x, T y) { return x / y; }
INLINE T FN(reciprocal)(T x) { return 1 / x; }
INLINE T FN(negative)(T x) { return -x; }
INLINE T FN(abs)(T x) { return fabs(x); }
INLINE T FN(round)(T x) { return rint(x); }
INLINE T FN(sign)(T x) { return x != x ? x : (T)((x > 0) - (x < 0)); }
INLINE T FN(maximum)(T x, T y) { return x > y || x != x ? x : y; }
INLINE T FN(minimum)(T x, T y) { return x < y || x != x ? x : y; }

INLINE uchar FN(isfinite)(T x) { return fabs(x) < INFINITY; }
INLINE uchar FN(isinf)(T x) { return fabs(x) == INFINITY; }
INLINE uchar FN(isnan)(T x) { return x != x; }
INLINE uchar FN(signbit)(T x) { return signbit(x) != 0; }

INLINE T FN(acos)(T x) { return acos(x); }
INLINE T FN(acosh)(T x) { return acosh(x); }
INLINE T FN(asin)(T x) { return asin(x); }
INLINE T FN(asinh)(T x) { return asinh(x); }
INLINE T FN(atan)(T x) { return atan(x); }
INLINE T FN(atanh)(T x) { return atanh(x); }
INLINE T FN(ceil)(T x) { return ceil(x); }
INLINE T FN(cos)(T x) { return cos(x); }
INLINE T FN(cosh)(T x) { return cosh(x); }
INLINE T FN(exp)(T x) { return exp(x); }
INLINE T FN(expm1)(T x) { return expm1(x); }
INLINE T FN(floor)(T x) { return floor(x); }
INLINE T FN(log)(T x) { return log(x); }
INLINE T FN(log10)(T x) { return log10(x); }
INLINE T FN(log1p)(T x) { return log1p(x); }
INLINE T FN(log2)(T x) { return log2(x); }
INLINE T FN(sin)(T x) { return sin(x); }
INLINE T FN(sinh)(T x) { return sinh(x); }
INLINE T FN(sqrt)(T x) { return sqrt(x); }
INLINE T FN(tan)(T x) { return tan(x); }
INLINE T FN(trunc)(T x) { return trunc(x); }
INLINE T FN(atan2)(T x, T y) { return atan2(x, y); }
INLINE T FN(copysign)(T x, T y) { return copysign(x, y); }
INLINE T FN(hypot)(T x, T y) { return hypot(x, y); }

// PoCL's stops one ulp short of 1, even at infinity.
INLINE T FN(tanh)(T x) { return fabs(x) > 20 ? copysign((T)1, x) : tanh(x); }

// Between zeros, rusticl's keeps the sign of x.
INLINE T FN(nextafter)(T x, T y) { return x == y ? y : nextafter(x, y); }

// The exponent is seldom known at compile time, and squares are common. A driver's power may be
// 16 ulp out, but that of whole numbers is whole, so a small one is rounded to it.
INLINE T FN(pow)(T x, T y)
{
    if (y == 2)
        return x * x;
    T power = pow(x, y);
    bool is_whole = x == rint(x) && y == rint(y) && y > 0;
    return is_whole && fabs(power) < 0x1p-6f / REAL_EPSILON ? rint(power) : power;
}

static T FN(logaddexp)(T x, T y)
{
    if (x == y) // infinities of one sign have no difference
        return x + REAL_LN2;
    return FN(maximum)(x, y) + FN(log1p)(exp(-fabs(x - y)));
}

static T FN(remainder)(T x, T y)
{
    T rest = fmod(x, y);
    if (rest == 0)
        return copysign((T)0, y);
    return (rest < 0) != (y < 0) ? rest + y : rest;
}

// Agrees with the remainder, as floor(x / y) would not where the quotient rounds up to an integer.
static T FN(floor_divide)(T x, T y)
{
    if (y == 0 || !FN(isfinite)(x) || !FN(isfinite)(y))
        return x / y;
    T rest = fmod(x, y);
    T quotient = (x - rest) / y;
    if (rest != 0 && (rest < 0) != (y < 0))
        quotient -= 1;
    if (quotient == 0)
        return copysign((T)0, x / y);
    T whole = floor(quotient);
    return quotient - whole > 0.5f ? whole + 1 : whole;
}
