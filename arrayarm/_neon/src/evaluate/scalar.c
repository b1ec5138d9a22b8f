/* Operations that take one element at a time. */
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

aa_inner_loop *aa_own_loop(int operation, int dtype) {
    static aa_inner_loop *const powers[] = {
        [1] = power_8_loop, [2] = power_16_loop, [4] = power_32_loop, [8] = power_64_loop};
    char kind = aa_kinds[dtype];
    if (operation == AA_OP_POW && (kind == 'i' || kind == 'u')) return powers[size_of(dtype)];
    if (operation == AA_OP_FLOOR_DIVIDE && kind == 'f')
        return dtype == AA_FLOAT32 ? floor_divide_float_loop : floor_divide_double_loop;
    return NULL;
}
