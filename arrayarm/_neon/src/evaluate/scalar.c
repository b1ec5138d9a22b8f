/* Operations that take one element at a time. */
#include <complex.h>
#include <math.h>

#include "steps.h"

/* The C library's own is hidden from clang. */
#undef CMPLX
#define CMPLX(real, imaginary) __builtin_complex((double)(real), (double)(imaginary))

/* NumPy's loops for these four lose digits, or depart from the standard's special cases. */

static double complex complex_expm1(double x, double y) {
    double half_sine = sin(y / 2);
    double real = expm1(x) * cos(y) - 2 * half_sine * half_sine, imaginary = exp(x) * sin(y);
    if (!isfinite(x) || !isfinite(real) || !isfinite(imaginary)) return cexp(CMPLX(x, y)) - 1;
    return CMPLX(real + 0.0, imaginary); /* the real part of expm1(-0 + 0j) is +0 */
}

static double complex complex_log1p(double x, double y) {
    /* Near zero, adding 1 would round the real part away. */
    if (x * x + y * y < 0.25) return CMPLX(log1p(x * (2 + x) + y * y) / 2, atan2(y, 1 + x));
    return clog(CMPLX(1 + x, y));
}

static double complex complex_tanh(double x, double y) {
    double complex result = ctanh(CMPLX(x, y));
    return CMPLX(x == 0 ? x : creal(result), isinf(x) ? copysign(0, y) : cimag(result));
}

static double complex complex_sign(double x, double y) {
    if (isnan(x) || isnan(y) || (isinf(x) && isinf(y))) return CMPLX(NAN, NAN);
    if (isinf(x)) return CMPLX(copysign(1, x), 0);
    if (isinf(y)) return CMPLX(0, copysign(1, y));
    if (x == 0 && y == 0) return 0;
    /* A power of two brings the squares into range. */
    double reach = fabs(x) + fabs(y);
    double scale = reach > 0x1p400 ? 0x1p-600 : reach < 0x1p-400 ? 0x1p600 : 1;
    x *= scale, y *= scale;
    double size = sqrt(x * x + y * y);
    return CMPLX(x / size, y / size);
}

#define COMPLEX_LOOP(name, Real)                                                               \
    static void name##_##Real(char **operands, const intptr_t *count, const intptr_t *strides, \
                              void *data) {                                                    \
        (void)data;                                                                            \
        for (intptr_t i = 0; i < *count; i++) {                                                \
            const Real *parts = (const Real *)(operands[0] + i * strides[0]);                  \
            *(Real complex *)(operands[1] + i * strides[1]) =                                  \
                (Real complex)complex_##name(parts[0], parts[1]);                              \
        }                                                                                      \
    }
#define COMPLEX_LOOPS(name) COMPLEX_LOOP(name, float) COMPLEX_LOOP(name, double)

COMPLEX_LOOPS(expm1)
COMPLEX_LOOPS(log1p)
COMPLEX_LOOPS(sign)
COMPLEX_LOOPS(tanh)

static uint64_t scale_bits(uint64_t high, uint64_t low, uint64_t span) {
    uint64_t carry = ((unsigned __int128)low * span + low) >> 64;
    return ((unsigned __int128)high * span + high + carry) >> 64;
}

static void scale_bits_loop(char **operands, const intptr_t *count, const intptr_t *strides,
                            void *data) {
    (void)data;
    const char *high = operands[0], *low = operands[1], *span = operands[2];
    const intptr_t high_step = strides[0], low_step = strides[1], span_step = strides[2];
    uint64_t *out = (uint64_t *)operands[3];
    for (intptr_t i = 0, end = *count; i < end; i++)
        out[i] = scale_bits(*(const uint64_t *)(high + i * high_step),
                            *(const uint64_t *)(low + i * low_step),
                            *(const uint64_t *)(span + i * span_step));
}

aa_inner_loop *aa_own_loop(int operation, int dtype) {
    if (operation == AA_OP_SCALE_BITS && dtype == AA_UINT64) return scale_bits_loop;
    if (aa_kinds[dtype] != 'c') return NULL;
    bool is_single = dtype == AA_COMPLEX64;
    switch (operation) {
    case AA_OP_EXPM1: return is_single ? expm1_float : expm1_double;
    case AA_OP_LOG1P: return is_single ? log1p_float : log1p_double;
    case AA_OP_SIGN: return is_single ? sign_float : sign_double;
    case AA_OP_TANH: return is_single ? tanh_float : tanh_double;
    default: return NULL;
    }
}
