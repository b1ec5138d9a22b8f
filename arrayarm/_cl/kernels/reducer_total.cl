// A running total of TERMs. A floating one keeps what rounding drops, so it does not drift.

#if IS_INTEGER

typedef struct {
    TERM value;
} Total;

INLINE Total add_term(Total total, TERM x)
{
    total.value = FN(add)(total.value, x);
    return total;
}

INLINE Total merge_totals(Total a, Total b) { return add_term(a, b.value); }
INLINE TERM sum_of(Total total) { return total.value; }

#else

typedef struct {
    TERM value, error;
} Total;

// Knuth's two-sum, which is exact whichever term is the larger.
INLINE Total add_term(Total total, TERM x)
{
    TERM sum = total.value + x, taken = sum - total.value;
    total.error += (total.value - (sum - taken)) + (x - taken);
    total.value = sum;
    return total;
}

// An infinite term makes the error NaN, and leaves the value right.
INLINE TERM finite_or_zero(TERM error) { return fabs(error) < (TERM)INFINITY ? error : (TERM)0; }

// This also moves the error into the value, before it can grow enough to drift itself.
INLINE Total merge_totals(Total a, Total b)
{
    a = add_term(a, b.value);
    TERM error = finite_or_zero(a.error) + finite_or_zero(b.error);
    a.error = (TERM)0;
    return add_term(a, error);
}

INLINE TERM sum_of(Total total) { return total.value + finite_or_zero(total.error); }

// Leaves the sum of TERMS numbers in x[0]. Added in pairs, each is rounded only log2(TERMS) times.
#define ADD_IN_PAIRS(x)                                                                            \
    _Pragma("unroll") for (int k = TERMS - 1; k > 0; k--)                                          \
        x[k - (k >= 8 ? 8 : k >= 4 ? 4 : k >= 2 ? 2 : 1)] += x[k]

INLINE REAL inner(T a, T b)
{
#if IS_COMPLEX
    return a.x * b.x + a.y * b.y;
#else
    return a * b;
#endif
}

// NaN never wins. In 64 bits `fmax` takes twice the instructions of a comparison.
INLINE REAL larger_size(REAL size, REAL x)
{
    return sizeof(REAL) == 4 ? fmax(size, fabs(x)) : fabs(x) > size ? fabs(x) : size;
}

// No less than the least normal number, whose inverse is the greatest scale.
INLINE REAL largest_part(const T *values)
{
    REAL largest = REAL_MIN;
#pragma unroll
    for (int k = 0; k < TERMS; k++) {
#if IS_COMPLEX
        largest = larger_size(larger_size(largest, values[k].x), values[k].y);
#else
        largest = larger_size(largest, values[k]);
#endif
    }
    return largest;
}

// The power of two that takes x into [1, 2), or the nearest normal number to it.
INLINE REAL inverse_binade(REAL x)
{
    union {
        REAL value;
        REAL_BITS bits;
    } number = {x}, unit = {REAL_MIN}, infinity = {INFINITY};
    REAL_BITS exponent = min(number.bits & infinity.bits, infinity.bits - 2 * unit.bits);
    number.bits = infinity.bits - unit.bits - exponent;
    return number.value;
}

#endif

INLINE Total total_of(TERM x)
{
    Total total = {x};
    return total;
}
