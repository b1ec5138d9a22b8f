/* Operations on the floats of BITS bits. */
#include "real.inc"

#if defined(AA_ISA_AVX512)
/* The compiler would widen each mask to a vector, and then narrow that to bytes. */
#define COMPARE(operator, predicate)                                                          \
    EACH_GROUP(uint8_t) {                                                                     \
        __mmask16 masks[AA_GROUP / LANES];                                                    \
        _Pragma("GCC unroll 8") for (int i = 0; i < AA_GROUP; i += LANES) masks[i / LANES] =  \
            BY_PRECISION(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)(                             \
                V(load)(&ARG(T, 0)), V(load)(&ARG(T, 1)), predicate);                         \
        V(store_flags)((uint8_t *)rest.out, masks);                                           \
    }
#elif defined(VECTOR_PACKS_FLAGS)
#define COMPARE(operator, predicate)                                                           \
    EACH_GROUP(uint8_t) {                                                                      \
        vbytes masks[AA_GROUP / LANES];                                                        \
        _Pragma("GCC unroll 8") for (int i = 0; i < AA_GROUP; i += LANES) masks[i / LANES] =   \
            (vbytes)(V(load)(&ARG(T, 0)) operator V(load)(&ARG(T, 1)));                        \
        V(store_flags)((uint8_t *)rest.out, masks);                                            \
    }
#else
#define COMPARE(operator, predicate) EACH(uint8_t, ARG(T, 0) operator ARG(T, 1))
#endif

static bool V(test)(int operation, const struct call *call);

static bool V(operate)(int operation, const struct call *call) {
#define A V(load)(&ARG(T, 0))
#define B V(load)(&ARG(T, 1))
    switch (operation) {
    case AA_OP_ADD: EACH_VECTOR(A + B); break;
    case AA_OP_SUBTRACT: EACH_VECTOR(A - B); break;
    case AA_OP_MULTIPLY: EACH_VECTOR(A * B); break;
    case AA_OP_DIVIDE: EACH_VECTOR(A / B); break;
    case AA_OP_RECIPROCAL: EACH_VECTOR(1 / A); break;
    case AA_OP_NEGATIVE: EACH_VECTOR(-A); break;
    case AA_OP_ABS: EACH_VECTOR(V(abs)(A)); break;
    case AA_OP_SIGN: EACH_VECTOR(V(sign)(A)); break;
    case AA_OP_COPYSIGN: EACH_VECTOR(V(copysign)(A, B)); break;
    case AA_OP_MAXIMUM: EACH_VECTOR(V(max)(A, B)); break;
    case AA_OP_MINIMUM: EACH_VECTOR(V(min)(A, B)); break;
    case AA_OP_CLIP: EACH_VECTOR(V(min)(V(max)(A, B), V(load)(&ARG(T, 2)))); break;
    case AA_OP_ROUND: EACH_VECTOR(V(round)(A)); break;
    case AA_OP_FLOOR: EACH_VECTOR(V(floor)(A)); break;
    case AA_OP_CEIL: EACH_VECTOR(V(ceil)(A)); break;
    case AA_OP_TRUNC: EACH_VECTOR(V(trunc)(A)); break;
    case AA_OP_SQRT: EACH_VECTOR(V(sqrt)(A)); break;
    case AA_OP_HYPOT: EACH_VECTOR(V(hypot)(A, B)); break;
    case AA_OP_EXP: EACH_VECTOR(V(exp)(A)); break;
    case AA_OP_EXPM1: EACH_VECTOR(V(expm1)(A)); break;
    case AA_OP_LOG: EACH_VECTOR(V(log)(A)); break;
    case AA_OP_LOG1P: EACH_VECTOR(V(log1p)(A)); break;
    case AA_OP_TANH: EACH_VECTOR(V(tanh)(A)); break;
    case AA_OP_SIN: EACH_VECTOR(V(shifted_sin)(A, 0)); break;
    case AA_OP_COS: EACH_VECTOR(V(shifted_sin)(A, 1)); break;
    case AA_OP_EXPIT: EACH_VECTOR(V(expit)(A)); break;
    case AA_OP_ERF: EACH_VECTOR(V(erf)(A)); break;
    default: return V(test)(operation, call);
    }
    return true;
#undef A
#undef B
}

static bool V(test)(int operation, const struct call *call) {
#define A ARG(T, 0)
    switch (operation) {
    case AA_OP_EQUAL: COMPARE(==, _CMP_EQ_OQ); break;
    case AA_OP_NOT_EQUAL: COMPARE(!=, _CMP_NEQ_UQ); break;
    case AA_OP_LESS: COMPARE(<, _CMP_LT_OQ); break;
    case AA_OP_LESS_EQUAL: COMPARE(<=, _CMP_LE_OQ); break;
    case AA_OP_ISNAN: EACH(uint8_t, A != A); break;
    case AA_OP_ISINF: EACH(uint8_t, BY_PRECISION(fabsf, fabs)(A) == (T)INFINITY); break;
    case AA_OP_ISFINITE: EACH(uint8_t, BY_PRECISION(fabsf, fabs)(A) < (T)INFINITY); break;
    case AA_OP_SIGNBIT: EACH(uint8_t, ARG(BY_PRECISION(int32_t, int64_t), 0) < 0); break;
    default: return false;
    }
    return true;
#undef A
}

AA_INLINE void V(divide_row)(const T *row, int count, const T *norms, bool each, VEC eps, T *out) {
    VEC divisor = V(at_least)(V(splat)(norms[0]), eps);
    for (int i = 0; i < count; i += LANES) {
        if (each) divisor = V(at_least)(V(load)(norms + i), eps);
        if (i + LANES <= count)
            V(store)(out + i, V(load)(row + i) / divisor);
        else
            V(store_partial)(out + i, V(load_partial)(row + i, count - i) / divisor, count - i);
    }
}

static void V(divide_by_norms)(struct matrix x, const T *norms, T eps, char *out,
                               ptrdiff_t out_row_stride) {
    for (int row = 0; row < (x.down_columns ? x.length : x.outputs); row++) {
        const T *source = (const T *)(x.data + row * x.row_stride);
        T *target = (T *)(out + row * out_row_stride);
        if (x.down_columns)
            V(divide_row)(source, x.outputs, norms, true, V(splat)(eps), target);
        else
            V(divide_row)(source, x.length, norms + row, false, V(splat)(eps), target);
    }
}

#undef BITS
