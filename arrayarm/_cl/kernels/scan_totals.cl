// Running totals of elements of type T, which is REAL or, if COMPLEX, a pair of them. They are
// products if PRODUCT and sums otherwise. Integers are unsigned, so that they wrap.
//
// A Total has a value and an identity. It can be extended by an element, or combined with another.

#pragma OPENCL FP_CONTRACT OFF

#if !FLOATING

typedef T Total;
T value_of(Total a) { return a; }
Total identity(void) { return PRODUCT; }
Total combine(Total a, Total b) { return PRODUCT ? (T)(1u * a * b) : (T)(a + b); }
Total extend(Total a, T x) { return combine(a, x); }

#elif !PRODUCT

// Keeping what each addition rounds away stops a long sum from drifting.
typedef struct { T sum, error; } Total;

T value_of(Total a) { return a.sum; }
Total identity(void) {
    const Total a = {(T)(-0.0f), (T)(0)};
    return a;
}

Total add_parts(Total a, T term, T term_error) {
    const T sum = a.sum + term, share = sum - a.sum;
    T error = (a.sum - (sum - share)) + (term - share) + (a.error + term_error);
    error = fabs(error) < (T)(INFINITY) ? error : (T)(0);
    const T better = error != (T)(0) ? sum + error : sum;  // adding 0 would change -0
    a.sum = better;
    a.error = error - (better - sum);
    return a;
}

Total combine(Total a, Total b) { return add_parts(a, b.sum, b.error); }
Total extend(Total a, T x) { return add_parts(a, x, (T)(0)); }

#else

// With its exponent held apart, the product of a later stretch of an axis cannot overflow or
// vanish where the running product does not, as it would in 0 * (1e30f * 1e30f).
typedef struct { T scaled; long exponent; } Total;

// Brings a number that is far from 1 near to it, and returns the exponent taken.
int rescale(T *x) {
#if COMPLEX
    const REAL size = fmax(fabs((*x).x), fabs((*x).y));
#else
    const REAL size = fabs(*x);
#endif
    int shift = 0;
    if ((size > 0x1p40f || size < 0x1p-40f) && size != 0 && isfinite(size)) {
        shift = ilogb(size);
        *x = ldexp(*x, -shift);
    }
    return shift;
}

T value_of(Total a) {
    return a.exponent ? ldexp(a.scaled, (int)clamp(a.exponent, -4096L, 4096L)) : a.scaled;
}

#if COMPLEX
#define ONE ((T)(1, 0))
T multiply(T a, T b) {
    // The formula would give the product of 1 and an infinity a NaN part.
    if (a.x == 1 && a.y == 0) return b;
    if (b.x == 1 && b.y == 0) return a;
    return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
#else
#define ONE 1
T multiply(T a, T b) { return a * b; }
#endif

Total identity(void) {
    const Total a = {ONE, 0};
    return a;
}

Total multiply_parts(Total a, T scaled, long exponent) {
    T product = multiply(a.scaled, scaled);
    a.exponent += exponent + rescale(&product);
    a.scaled = product;
    return a;
}

Total combine(Total a, Total b) { return multiply_parts(a, b.scaled, b.exponent); }
Total extend(Total a, T x) {
    const int exponent = rescale(&x);
    return multiply_parts(a, x, exponent);
}

#endif
