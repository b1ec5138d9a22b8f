/* The elementary functions that build on vector_math.h, whose polynomials are fitted in the same
 * way. They all need a fused multiply-add. */
#include "groups.h"
#include "vector_math.h"

#if VECTOR_HAS_FMA

/* (tan(r) / r - 1) / r^2 in r^2, for |r| <= 0.795 */
static const float vf32_tan_terms[] = {
    0.33333355f, 0.13332485f, 0.054079685f, 0.021181472f, 0.0110948635f, -0.00023742577f,
    0.004537187f,
};
static const double vf64_tan_terms[] = {
    0.3333333333333341, 0.13333333333321243, 0.05396825397505324, 0.021869488342035736,
    0.008863238828748671, 0.0035920915959228995, 0.0014561104140649872, 0.0005885457013144862,
    0.00024487279550999575, 8.072339803648933e-05, 7.232940602964348e-05, -3.2028923659501015e-05,
    5.392394766492499e-05, -2.6869441026970162e-05, 1.0371598376819219e-05,
};

/* (atan(t) / t - 1) / t^2 in t^2, for |t| <= 1 / 2 */
static const float vf32_atan_terms[] = {
    -0.3333323f, 0.19994085f, -0.14173456f, 0.101530984f, -0.051217962f,
};
static const double vf64_atan_terms[] = {
    -0.33333333333332965, 0.19999999999899948, -0.1428571427616201, 0.11111110651424826,
    -0.09090896065646017, 0.07692071418988398, -0.06663787631657701, 0.05858156937432103,
    -0.05121424455084457, 0.041849904597902145, -0.027412249848442764, 0.010101927317969262,
};

/* (asin(t) / t - 1) / t^2 in t^2, likewise */
static const float vf32_asin_terms[] = {
    0.16666754f, 0.07495277f, 0.045471452f, 0.024178796f, 0.0421625f,
};
static const double vf64_asin_terms[] = {
    0.16666666666665406, 0.07500000000335101, 0.04464285683105815, 0.03038195899692208,
    0.0223717618113127, 0.01735964424884176, 0.013885856581683516, 0.01216504090053214,
    0.006546235643823274, 0.019478022070293, -0.016145358394133603, 0.03185833708891584,
};

/* (sinh(r) / r - 1) / r^2 in r^2, for |r| <= log(2) / 2 */
static const float vf32_sinh_terms[] = {0.16666667f, 0.008333192f, 0.00019958471f};
static const double vf64_sinh_terms[] = {
    0.16666666666666677, 0.008333333333321445, 0.00019841269886554226, 2.755724380751889e-06,
    2.5109169541356204e-08,
};

/* (cosh(r) - 1) / r^2 in r^2, likewise */
static const float vf32_cosh_terms[] = {0.5f, 0.041666456f, 0.0013935765f};
static const double vf64_cosh_terms[] = {
    0.5000000000000013, 0.04166666666651148, 0.0013888888947906249, 2.4801489117366738e-05,
    2.763154987184327e-07,
};

#define BITS 32
#include "functions.inc"
#define BITS 64
#include "functions.inc"

bool AA_NAME(aa_apply_function)(struct aa_instruction step, const struct call *call) {
    return (step.dtype == AA_FLOAT32 ? vf32_function : vf64_function)(step.operation, call);
}

#else

bool AA_NAME(aa_apply_function)(struct aa_instruction step, const struct call *call) {
    (void)step, (void)call;
    return false;
}

#endif
