/* The loop of every operation, over the `call` in scope. Its fixed inner length lets the compiler
 * vectorise it with no remainder. */
#pragma once
#include "kernels.h"
#include "simd/simd.h"

AA_INLINE void next_group(struct call *rest, size_t result_size) {
    rest->args[0] += rest->advances[0];
    rest->args[1] += rest->advances[1];
    rest->args[2] += rest->advances[2];
    rest->out += AA_GROUP * result_size;
    rest->groups--;
}

#define EACH_GROUP(Result) \
    for (struct call rest = *call; rest.groups; next_group(&rest, sizeof(Result)))

#define EACH(Result, expression)                                                \
    EACH_GROUP(Result) _Pragma("GCC ivdep") for (int i = 0; i < AA_GROUP; i++) \
        ((Result *)rest.out)[i] = (expression)

#define PASTE(a, b, c) a##b##c
#define INTEGER(prefix, bits) PASTE(prefix, bits, _t)

#define ARG(Type, number) (((const Type *)rest.args[number])[i])

/* These need real.inc. The second is for operations that cost much more than their loop. */
#define EACH_VECTOR(expression) \
    EACH_GROUP(T) for (int i = 0; i < AA_GROUP; i += LANES) V(store)((T *)rest.out + i, expression)
#define EACH_NEEDED_VECTOR(expression) \
    EACH_GROUP(T) WHILE_NEEDED(LANES) V(store)((T *)rest.out + i, expression)

#define WHILE_NEEDED(step) for (int i = 0; i < AA_GROUP - rest.spare; i += (step))
#define VECTOR_ARG(number) V(load)(&ARG(T, number))

/* The compiler's vectors keep narrow integers in their lanes, where C's arithmetic would widen
 * them. None is longer than a group. The loop gives `expression` the first two operands as x and y. */
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LANES_OF(Type) \
    Type __attribute__((vector_size(SMALLER(VECTOR_BYTES, AA_GROUP * sizeof(Type)))))
#define EACH_OF_LANES(Lanes, Type, expression)                                                  \
    EACH_GROUP(Type) _Pragma("GCC unroll 8")                                                    \
    for (int i = 0; i < AA_GROUP; i += sizeof(Lanes) / sizeof(Type)) {                          \
        Lanes x, y;                                                                             \
        memcpy(&x, &ARG(Type, 0), sizeof x);                                                    \
        memcpy(&y, &ARG(Type, 1), sizeof y);                                                    \
        x = (Lanes)(expression);                                                                \
        memcpy((Type *)rest.out + i, &x, sizeof x);                                             \
    }
