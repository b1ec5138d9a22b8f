/* Casts to and from the 16-bit floats, which all pass through float32. */
#include "groups.h"
#include "simd/half_vectors.h"

#define EACH_OF_VECTORS(Result) \
    EACH_GROUP(Result) _Pragma("GCC unroll 8") for (int i = 0; i < AA_GROUP; i += VF32_LANES)

AA_INLINE void widen_as(const int dtype, const struct call *call) {
    EACH_GROUP(float) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside the array */
        __builtin_prefetch((const void *)((uintptr_t)rest.args[0] + rest.lead));
        _Pragma("GCC unroll 8") for (int i = 0; i < AA_GROUP; i += VF32_LANES)
            vf32_store((float *)rest.out + i, dtype == AA_FLOAT16
                                                  ? vf32_load_float16(&ARG(uint16_t, 0))
                                                  : vf32_load_bfloat16(&ARG(uint16_t, 0)));
    }
}

static void widen(int dtype, const struct call *call) {
    if (dtype == AA_FLOAT16)
        widen_as(AA_FLOAT16, call);
    else
        widen_as(AA_BFLOAT16, call);
}

static void narrow(int dtype, const struct call *call) {
    if (dtype == AA_FLOAT16) {
        EACH_OF_VECTORS(uint16_t) vf32_store_float16((uint16_t *)rest.out + i, vf32_load(&ARG(float, 0)));
    } else {
        EACH_OF_VECTORS(uint16_t) vf32_store_bfloat16((uint16_t *)rest.out + i, vf32_load(&ARG(float, 0)));
    }
}

static void cast(int source, int target, const struct call *call) {
    AA_NAME(aa_cast)((struct aa_instruction){AA_OP_CAST, target, source, {0}}, call);
}

/* To floats that round to 16 bits as the values themselves would. */
static void to_singles(int dtype, const struct call *call) {
    switch (dtype) {
    case AA_INT32: EACH(float, aa_round_to_odd(ARG(int32_t, 0))); break;
    case AA_UINT32: EACH(float, aa_round_to_odd(ARG(uint32_t, 0))); break;
    case AA_INT64:
        EACH(float, aa_round_to_odd((double)(int64_t)aa_fit_in_double(ARG(uint64_t, 0), true)));
        break;
    case AA_UINT64:
        EACH(float, aa_round_to_odd((double)aa_fit_in_double(ARG(uint64_t, 0), false)));
        break;
    case AA_FLOAT64: EACH(float, aa_round_to_odd(ARG(double, 0))); break;
    default: cast(dtype, AA_FLOAT32, call);
    }
}

bool AA_NAME(aa_cast_half)(struct aa_instruction step, const struct call *call) {
    const int source = step.operand_dtype, target = step.dtype;
    if (source == target) {
        cast(AA_UINT16, AA_UINT16, call);
    } else if (target == AA_FLOAT32) {
        widen(source, call);
    } else if (source == AA_FLOAT32) {
        narrow(target, call);
    } else {
        _Alignas(64) float singles[AA_GROUP];
        struct call first = {.out = (char *)singles, .groups = 1};
        struct call second = {.args = {first.out, first.out, first.out}, .groups = 1};
        for (struct call rest = *call; rest.groups; next_group(&rest, size_of(target))) {
            for (int i = 0; i < 3; i++) first.args[i] = rest.args[i];
            second.out = rest.out;
            to_singles(source, &first);
            cast(AA_FLOAT32, target, &second);
        }
    }
    return true;
}
