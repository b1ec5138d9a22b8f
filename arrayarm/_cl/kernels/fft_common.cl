// Fourier transforms by Stockham's algorithm, used at two levels. Follows floating.cl.
//
// A transform is one or more passes over global memory, each of which transforms short "lines" in
// local memory. A line is transformed in stages, each of which does butterflies in registers.
// fft.cl is a pass for any line, and fft_fixed.cl one that is compiled for its line.
// Defined by the host: the flags and forms of fft/passes.py.

#define HALF_PI LITERAL(1.57079632679489661923)
#define TAYLOR_TERMS (SINGLE ? 5 : 9)

INLINE scalar times_minus_i(scalar z) { return (scalar)(z.y, -z.x); }

// exp(-2 pi i k / n), for 0 <= k < n. Whole quarter turns are taken out in integers, so the angle
// that is rounded is at most pi / 4 however large k and n are.
INLINE scalar root_of_unity(long k, long n)
{
    const int quarters = (int)((float)k * (4.0f / (float)n) + 0.5f);
    const real angle = (real)(4 * k - quarters * n) * (HALF_PI / (real)n);
    const real square = angle * angle;
    real cosine = 1, sinc = 1;
#pragma unroll
    for (int term = TAYLOR_TERMS; term > 0; term--) {
        cosine = 1 - square * ((real)1 / (2 * term * (2 * term - 1))) * cosine;
        sinc = 1 - square * ((real)1 / (2 * term * (2 * term + 1))) * sinc;
    }
    scalar root = (scalar)(cosine, -angle * sinc);
    if (quarters & 1)
        root = times_minus_i(root);
    return quarters & 2 ? -root : root;
}

// The source is (outer, source_length, inner), and reads as zero from there up to the length of the
// transform. The target is (outer, target_length, inner) and row-major.
typedef struct {
    long start, start_unit;                  // the source begins at their product
    long outer_stride, stride, inner_stride; // these all count reals
    long source_length, target_length, inner;
    long lines; // in all
    long gap;   // between the elements of a line, along the transform
    long span;  // the product of the line lengths of earlier passes
    int flags, source_form, target_form, unused;
} pass;

// Where a line lies: it has elements start, start + gap and so on of the transform (outer, inner).
typedef struct {
    long outer, start, inner;
} place;

INLINE place find_place(pass p, ulong line, ulong starts)
{
    const ulong row = line / (ulong)p.inner;
    place at;
    at.outer = row / starts;
    at.start = row - at.outer * starts;
    at.inner = line - row * p.inner;
    return at;
}

INLINE global const real *source_of(pass p, place at, global const real *source)
{
    return source + p.start * p.start_unit + at.outer * p.outer_stride + at.inner * p.inner_stride;
}

// Element k of the transform that begins at `x`. TANGLED needs root_of_unity(k, 2 * source_length).
INLINE scalar fetch(pass p, int form, global const real *x, long k, scalar root)
{
    if (form == COMPLEXES)
        return *(global const scalar *)(x + k * p.stride);
    if (form == REALS)
        return from_real(x[k * p.stride]);
    if (form == PAIRS)
        return (scalar)(x[k * p.stride], x[k * p.stride + p.stride / 2]);
    // Terms that are their own mirror images are real, whatever is stored.
    const long image = p.source_length - k;
    const long stored = form == MIRRORED ? min(k, image) : k;
    const scalar a = *(global const scalar *)(x + stored * p.stride);
    if (form == MIRRORED)
        return (scalar)(a.x, k == 0 ? 0 : k < image ? a.y : -a.y);
    const scalar b = *(global const scalar *)(x + image * p.stride);
    const scalar sum = (scalar)(a.x + b.x, k ? a.y - b.y : 0);
    const scalar difference = (scalar)(a.x - b.x, k ? a.y + b.y : 0);
    return sum - times_minus_i(multiply(difference, conjugate(root)));
}

INLINE global real *target_of(pass p, int form, place at, global real *target)
{
    const long before = at.outer * p.target_length * p.inner;
    if (form == PAIRS)
        return target + 2 * before + at.inner;
    return target + (form == REALS ? 1 : 2) * (before + at.inner);
}

// Stores the element whose index in the transform, times `inner`, is `position`.
INLINE void deliver(pass p, int form, global real *y, long position, scalar value)
{
    if (form == REALS) {
        y[position] = value.x;
    } else if (form == PAIRS) {
        y[2 * position] = value.x;
        y[2 * position + p.inner] = value.y;
    } else {
        ((global scalar *)y)[position] = value;
    }
}

// Stores terms k and n - k of a real transform of 2 n points, from those of its n PAIRS.
INLINE void untangle(global real *y, long inner, long k, long n, scalar a, scalar b, real scale)
{
    a *= scale / 2;
    b = conjugate(b) * (scale / 2);
    const scalar even = a + b, odd = times_minus_i(multiply(a - b, root_of_unity(k, 2 * n)));
    ((global scalar *)y)[(n - k) * inner] = (scalar)(even.x - odd.x, odd.y - even.y);
    ((global scalar *)y)[k * inner] = even + odd;
}
