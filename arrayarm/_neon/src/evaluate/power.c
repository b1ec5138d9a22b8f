/* Powers of floats. vector_math.h says how polynomials are fitted. */
#include "groups.h"
#include "vector_math.h"

#if VECTOR_HAS_FMA

/* (2 atanh(s) / s - 2 - 2 s^2 / 3) / s^4 in s^2, for |s| <= 0.172 */
static const float vf32_log_tail_terms[] = {0.40000156f, 0.2854684f, 0.23424739f};
static const double vf64_log_tail_terms[] = {
    0.4000000000000238, 0.2857142857004987, 0.22222222527715166, 0.18181783754819345,
    0.15386783067865095, 0.13256264307380905, 0.13201116871913499,
};

/* (exp(r) - 1 - r - r^2 / 2) / r^3 for |r| <= log(2) / 2 */
static const float vf32_exp_tail_terms[] = {
    0.16666664f, 0.04166646f, 0.008333895f, 0.0013935423f, 0.00019570334f,
};
static const double vf64_exp_tail_terms[] = {
    0.16666666666666685, 0.041666666666666526, 0.008333333333315984, 0.0013888888888967928,
    0.00019841269898555615, 2.480158715558646e-05, 2.755723298631511e-06, 2.7557417253146306e-07,
    2.51126155938731e-08, 2.08712520384541e-09,
};

#endif

#define BITS 32
#include "power.inc"
#define BITS 64
#include "power.inc"

bool AA_NAME(aa_plain_power)(struct aa_instruction step, const struct call *call) {
    if (step.dtype == AA_FLOAT32) return vf32_raise_plainly(call, *(const float *)call->args[1]);
    return vf64_raise_plainly(call, *(const double *)call->args[1]);
}

bool AA_NAME(aa_power)(struct aa_instruction step, const struct call *call) {
#if VECTOR_HAS_FMA
    if (call->groups) (step.dtype == AA_FLOAT32 ? vf32_power : vf64_power)(call);
#endif
    (void)step, (void)call;
    return VECTOR_HAS_FMA;
}
