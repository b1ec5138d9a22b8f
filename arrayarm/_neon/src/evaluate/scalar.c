/* Operations that take one element at a time. */
#include <float.h>
#include <string.h>
#include <tgmath.h>

#include "steps.h"

#define BINARY_LOOP(name, Type)                                                                 \
    static void name##_loop(char **operands, const intptr_t *count, const intptr_t *strides,    \
                            void *data) {                                                       \
        (void)data;                                                                             \
        for (intptr_t i = 0; i < *count; i++)                                                   \
            *(Type *)(operands[2] + i * strides[2]) = name(                                     \
                *(Type *)(operands[0] + i * strides[0]), *(Type *)(operands[1] + i * strides[1])); \
    }

/* Unsigned, so that it wraps. Negative exponents have been refused. NumPy's own loop would call
 * into Python, which a worker thread must not. */
#define POWER(bits)                                                              \
    static uint##bits##_t power_##bits(uint64_t base, uint64_t exponent) {       \
        uint64_t result = 1;                                                     \
        for (; exponent; exponent /= 2, base *= base) result *= exponent % 2 ? base : 1; \
        return result;                                                           \
    }                                                                            \
    BINARY_LOOP(power_##bits, uint##bits##_t)

POWER(8)
POWER(16)
POWER(32)
POWER(64)

/* Smith's method, as in NumPy, on operands that are scaled so that no step leaves the range. */
#define SAFE_SCALE(size, LIMIT)                                                                  \
    ((size) > LIMIT##_MAX * LIMIT##_EPSILON ? LIMIT##_EPSILON                                    \
     : (size) < LIMIT##_MIN / LIMIT##_EPSILON ? 1 / LIMIT##_EPSILON : 1)
#define COMPLEX_DIVIDE(Type, LIMIT)                                                              \
    typedef struct { Type re, im; } Type##_pair;                                                 \
    static Type##_pair divide_##Type(Type##_pair z, Type##_pair w) {                             \
        if (w.re == 0 && w.im == 0) return (Type##_pair){z.re / fabs(w.re), z.im / fabs(w.re)};  \
        Type z_scale = SAFE_SCALE(fabs(z.re) + fabs(z.im), LIMIT);                               \
        Type w_scale = SAFE_SCALE(fabs(w.re) + fabs(w.im), LIMIT), undo = w_scale;               \
        if (z_scale != 1) undo /= z_scale;                                                       \
        Type a = z.re * z_scale, b = z.im * z_scale, c = w.re * w_scale, d = w.im * w_scale;     \
        bool wide = fabs(c) >= fabs(d);                                                          \
        Type ratio = wide ? d / c : c / d, share = 1 / (wide ? c + d * ratio : d + c * ratio);   \
        return (Type##_pair){(wide ? a + b * ratio : a * ratio + b) * share * undo,              \
                             (wide ? b - a * ratio : b * ratio - a) * share * undo};             \
    }                                                                                            \
    BINARY_LOOP(divide_##Type, Type##_pair)                                                      \
    static void invert_##Type(char **at, const intptr_t *count, const intptr_t *by, void *data) {\
        char *operands[] = {(char *)&(Type##_pair){1, 0}, at[0], at[1]};                         \
        divide_##Type##_loop(operands, count, (intptr_t[]){0, by[0], by[1]}, data);              \
    }

COMPLEX_DIVIDE(float, FLT)
COMPLEX_DIVIDE(double, DBL)

/* Removing the exact remainder leaves a quotient within rounding of a whole number. The standard,
 * unlike NumPy, takes the plain quotient where an operand is infinite. */
#define FLOOR_DIVIDE(Type)                                             \
    static Type floor_divide_##Type(Type x, Type y) {                  \
        if (y == 0 || isinf(x) || isinf(y)) return x / y;              \
        Type left = fmod(x, y), quotient = (x - left) / y;             \
        quotient -= left != 0 && (left < 0) != (y < 0);                \
        Type whole = floor(quotient);                                  \
        return copysign(whole + (quotient - whole > (Type)0.5), x / y); \
    }                                                                  \
    BINARY_LOOP(floor_divide_##Type, Type)

FLOOR_DIVIDE(float)
FLOOR_DIVIDE(double)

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
    static aa_inner_loop *const powers[] = {
        [1] = power_8_loop, [2] = power_16_loop, [4] = power_32_loop, [8] = power_64_loop};
    char kind = aa_kinds[dtype];
    if (operation == AA_OP_POW && (kind == 'i' || kind == 'u')) return powers[size_of(dtype)];
    if (operation == AA_OP_SCALE_BITS && dtype == AA_UINT64) return scale_bits_loop;
    if (operation == AA_OP_FLOOR_DIVIDE && kind == 'f')
        return dtype == AA_FLOAT32 ? floor_divide_float_loop : floor_divide_double_loop;
    if (operation == AA_OP_DIVIDE && kind == 'c')
        return dtype == AA_COMPLEX64 ? divide_float_loop : divide_double_loop;
    if (operation == AA_OP_RECIPROCAL && kind == 'c')
        return dtype == AA_COMPLEX64 ? invert_float : invert_double;
    return NULL;
}
