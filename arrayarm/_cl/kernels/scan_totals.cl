// Running totals of elements of type T, which is REAL or, if COMPLEX, a pair of them. They are
// products if PRODUCT and sums otherwise. Integers are unsigned, so that they wrap.
//
// A Total has a value and an identity. It can be extended by an element, or combined with another.
// It must be settled after every few such steps.

#pragma OPENCL FP_CONTRACT OFF

#if !FLOATING

typedef T Total;
T value_of(Total a) { return a; }
Total identity(void) { return PRODUCT; }
Total combine(Total a, Total b) { return PRODUCT ? (T)(1u * a * b) : (T)(a + b); }
Total extend(Total a, T x) { return combine(a, x); }
Total settled(Total a) { return a; }

#elif !PRODUCT

// Keeping what each addition rounds away stops a long sum from drifting. The error is held as an
// excess, since subtracting 0 keeps a sum of -0.
typedef struct { T sum, excess; } Total;

T finite_excess(Total a) { return fabs(a.excess) < (T)(INFINITY) ? a.excess : (T)(0); }
T value_of(Total a) { return a.sum - finite_excess(a); }
Total identity(void) {
    const Total a = {(T)(-0.0f), (T)(0)};
    return a;
}

Total extend(Total a, T x) {
    const T sum = a.sum + x, share = sum - a.sum;
    a.excess += ((sum - share) - a.sum) + (share - x);
    a.sum = sum;
    return a;
}

Total combine(Total a, Total b) {
    a.excess += b.excess;
    return extend(a, b.sum);
}

// Left to grow, the excess would drift in its turn.
Total settled(Total a) {
    const T excess = finite_excess(a), sum = a.sum - excess;
    a.excess = (sum - a.sum) + excess;
    a.sum = sum;
    return a;
}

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

Total multiply_parts(Total a, T factor, long exponent) {
    T scaled = a.scaled, product = multiply(scaled, factor);
#if COMPLEX
    const REAL size = fabs(product.x) + fabs(product.y);
#else
    const REAL size = fabs(product);
#endif
    if (!(size > 0x1p-80f && size < 0x1p80f)) {
        exponent += rescale(&scaled) + rescale(&factor);
        product = multiply(scaled, factor);
    }
    a.exponent += exponent;
    a.scaled = product;
    return a;
}

Total settled(Total a) { return a; }
Total combine(Total a, Total b) { return multiply_parts(a, b.scaled, b.exponent); }
Total extend(Total a, T x) { return multiply_parts(a, x, 0); }

#endif
