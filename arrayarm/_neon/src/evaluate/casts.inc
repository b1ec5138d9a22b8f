/* Casts from SOURCE. If it is a float, SOURCE_MASK is the integer of the same size. */
#ifdef SOURCE_IS_BOOL
#define A (ARG(uint8_t, 0) != 0)
#else
#define A ARG(SOURCE, 0)
#endif

#ifdef SOURCE_MASK
/* Vector units convert to 32 bits, which is enough for most groups. */
AA_INLINE bool AA_JOIN(fits_32_bits, SOURCE)(const SOURCE *group) {
    LANES_OF(SOURCE_MASK) misses = {0}, bits;
    /* Magnitudes are in the order of their bits, and NaN comes last. */
    const union { SOURCE value; SOURCE_MASK bits; } limit = {0x1p31}, sign = {-0.0};
#pragma GCC unroll 16
    for (int i = 0; i < AA_GROUP; i += sizeof bits / sizeof(SOURCE)) {
        memcpy(&bits, group + i, sizeof bits);
        misses |= limit.bits - 1 - (bits & ~sign.bits);
    }
    return !vmask_any((vbytes)(misses < 0));
}

#define EACH_INTEGER(Result, widen)                                                       \
    EACH_GROUP(Result) {                                                                  \
        if (AA_JOIN(fits_32_bits, SOURCE)((const SOURCE *)rest.args[0])) {                \
            _Pragma("GCC ivdep") for (int i = 0; i < AA_GROUP; i++)                       \
                ((Result *)rest.out)[i] = (int32_t)A;                                     \
        } else {                                                                          \
            for (int i = 0; i < AA_GROUP; i++) ((Result *)rest.out)[i] = widen(A);        \
        }                                                                                 \
    }
#else
#define EACH_INTEGER(Result, widen) EACH(Result, A)
#endif

static void AA_JOIN(cast, SOURCE)(int dtype, const struct call *call) {
    switch (dtype) {
    case AA_BOOL: EACH(uint8_t, A != 0); break;
    case AA_INT8:
    case AA_UINT8: EACH_INTEGER(uint8_t, to_int64); break;
    case AA_INT16:
    case AA_UINT16: EACH_INTEGER(uint16_t, to_int64); break;
    case AA_INT32:
    case AA_UINT32: EACH_INTEGER(uint32_t, to_int64); break;
    case AA_UINT64:
#ifdef SOURCE_MASK
        EACH_INTEGER(uint64_t, to_uint64);
        break;
#endif
    case AA_INT64: EACH_INTEGER(uint64_t, to_int64); break;
    case AA_FLOAT32: EACH(float, A); break;
    case AA_FLOAT64: EACH(double, A); break;
    case AA_COMPLEX64: EACH_COMPLEX(float, A, 0); break;
    case AA_COMPLEX128: EACH_COMPLEX(double, A, 0); break;
    }
}

#undef A
#undef EACH_INTEGER
#undef SOURCE
#undef SOURCE_IS_BOOL
#undef SOURCE_MASK
