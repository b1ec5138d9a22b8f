/* Elementary functions of vectors, as vf32_exp, vf64_exp and so on.
 *
 * Each polynomial, lowest power first, is a least-squares fit at Chebyshev nodes, weighted by its
 * effect on the result. Each coefficient was rounded before the later ones were fitted. */
#pragma once
#include <float.h>
#include <math.h>

#include "isa.h"
#include "simd/simd.h"

typedef int32_t vi32 __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t vi64 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vu64 __attribute__((vector_size(VECTOR_BYTES)));

/* A function that inner loops call for rare arguments. */
#define ASIDE static __attribute__((noinline, unused))

/* (exp(r) - 1 - r) / r^2 for |r| <= log(2) / 2 */
static const float vf32_exp_terms[] = {
    0.49999997f, 0.16666542f, 0.041667525f, 0.008366687f, 0.0013862503f,
};
static const double vf64_exp_terms[] = {
    0.5, 0.16666666666666677, 0.0416666666666666, 0.008333333333321452, 0.001388888888892827,
    0.0001984126988653253, 2.4801587227869225e-05, 2.7557243827414468e-06, 2.7557361489512034e-07,
    2.510916434515395e-08, 2.0886793996610674e-09,
};

/* (2 atanh(s) / s - 2) / s^2 in s^2, for |s| <= 0.172 */
static const float vf32_log_terms[] = {0.66666776f, 0.39977586f, 0.29870695f};
static const double vf64_log_terms[] = {
    0.6666666666666736, 0.3999999999940539, 0.28571428744097693, 0.22222198421269884,
    0.1818357136433957, 0.15313886675602248, 0.14797464964876322,
};

/* (sin(r) / r - 1) / r^2 in r^2, for |r| <= pi / 4 */
static const float vf32_sin_terms[] = {-0.16666654f, 0.008332109f, -0.0001950837f};
static const double vf64_sin_terms[] = {
    -0.16666666666666627, 0.008333333333321116, -0.00019841269828747575, 2.755731331649385e-06,
    -2.505069818108593e-08, 1.5893258609351785e-10,
};

/* (cos(r) - 1 + r^2 / 2) / r^4 in r^2, likewise */
static const float vf32_cos_terms[] = {0.041666646f, -0.0013887301f, 2.4430665e-05f};
static const double vf64_cos_terms[] = {
    0.04166666666666659, -0.001388888888887214, 2.4801587288235308e-05, -2.755731398867444e-07,
    2.0875673312699215e-09, -1.1357032721750906e-11,
};

/* erf(x) / x - 1 in x^2, for |x| <= 1 */
static const float vf32_erf_terms[] = {
    0.12837917f, -0.3761263f, 0.11283618f, -0.026855124f, 0.005190726f, -0.0008030654f,
    7.919902e-05f,
};
static const double vf64_erf_terms[] = {
    0.12837916709551256, -0.3761263890318347, 0.11283791670943219, -0.026866170643026575,
    0.005223977605729029, -0.000854832591965114, 0.0001205529346521502, -1.4924712509522804e-05,
    1.6447154868122808e-06, -1.6206608356867929e-07, 1.3712628814674872e-08, -7.783072047256754e-10,
};

/* log(erfc(1 + t)), from t = 0 to where erf rounds to 1 */
static const float vf32_erfc_terms[] = {
    -1.8496056f, -2.6389654f, -0.84313035f, -0.041461717f, 0.00983396f, -0.0017888192f,
    0.00017669967f,
};
static const double vf64_erfc_terms[] = {
    -1.8496055099332482, -2.6389675142347904, -0.8431072563586063, -0.04156109804289497,
    0.010033825383799166, -0.001977902618657484, 0.00023732266496094296, 2.627741051863451e-05,
    -2.7158262973798465e-05, 9.607755628773553e-06, -2.058619048549794e-06, 1.4200175830739585e-07,
    9.80453735355186e-08, -5.224989461273121e-08, 1.4977746320680482e-08, -2.8788019227907187e-09,
    3.7046146327855096e-10, -2.9015722184821985e-11, 1.04734172125836e-12,
};

#define BITS 32
#include "vector_math.inc"
#define BITS 64
#include "vector_math.inc"
