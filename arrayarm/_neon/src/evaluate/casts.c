/* Casts between any two dtypes. */
#include <math.h>

#include "groups.h"
#include "halves.h"

/* A float that does not fit saturates at 64 bits and then wraps, and NaN gives 0, as on OpenCL. C
 * leaves these cases undefined, and processors differ. */
AA_INLINE int64_t to_int64(double x) {
    return fabs(x) < 0x1p63 ? (int64_t)x : x > 0 ? INT64_MAX : x < 0 ? INT64_MIN : 0;
}

AA_INLINE uint64_t to_uint64(double x) {
    return x >= 0x1p64 ? UINT64_MAX : x > 0 ? (uint64_t)x : (uint64_t)to_int64(x);
}

#define EACH_COMPLEX(Real, real, imaginary)                                                   \
    EACH_GROUP(Real[2]) _Pragma("GCC ivdep") for (int i = 0; i < AA_GROUP; i++) {             \
        Real parts[] = {real, imaginary};                                                     \
        ((Real *)rest.out)[2 * i] = parts[0], ((Real *)rest.out)[2 * i + 1] = parts[1];       \
    }

#define SOURCE boolean
#define SOURCE_IS_BOOL
#include "casts.inc"
#define SOURCE int8_t
#include "casts.inc"
#define SOURCE int16_t
#include "casts.inc"
#define SOURCE int32_t
#include "casts.inc"
#define SOURCE int64_t
#include "casts.inc"
#define SOURCE uint8_t
#include "casts.inc"
#define SOURCE uint16_t
#include "casts.inc"
#define SOURCE uint32_t
#include "casts.inc"
#define SOURCE uint64_t
#include "casts.inc"
#define SOURCE float
#define SOURCE_MASK int32_t
#include "casts.inc"
#define SOURCE double
#define SOURCE_MASK int64_t
#include "casts.inc"

/* The namespace refuses to cast a complex number to a real one. */
#define PART(Real, number) (((const Real *)rest.args[0])[2 * i + number])
#define CAST_COMPLEX(Real)                                                                  \
    static void cast_complex_##Real(int dtype, const struct call *call) {                   \
        if (dtype == AA_BOOL) EACH(uint8_t, (PART(Real, 0) != 0) | (PART(Real, 1) != 0));   \
        if (dtype == AA_COMPLEX64) EACH_COMPLEX(float, PART(Real, 0), PART(Real, 1))        \
        if (dtype == AA_COMPLEX128) EACH_COMPLEX(double, PART(Real, 0), PART(Real, 1))      \
    }

CAST_COMPLEX(float)
CAST_COMPLEX(double)

bool AA_NAME(aa_cast)(struct aa_instruction step, const struct call *call) {
    static void (*const by_source[AA_DTYPES])(int, const struct call *) = {
        [AA_BOOL] = cast_boolean,
        [AA_INT8] = cast_int8_t,
        [AA_INT16] = cast_int16_t,
        [AA_INT32] = cast_int32_t,
        [AA_INT64] = cast_int64_t,
        [AA_UINT8] = cast_uint8_t,
        [AA_UINT16] = cast_uint16_t,
        [AA_UINT32] = cast_uint32_t,
        [AA_UINT64] = cast_uint64_t,
        [AA_FLOAT32] = cast_float,
        [AA_FLOAT64] = cast_double,
        [AA_COMPLEX64] = cast_complex_float,
        [AA_COMPLEX128] = cast_complex_double,
    };
    if (aa_is_half(step.operand_dtype) || aa_is_half(step.dtype))
        return AA_NAME(aa_cast_half)(step, call);
    by_source[step.operand_dtype](step.dtype, call);
    return true;
}
