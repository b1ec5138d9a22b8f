/* Single float16 and bfloat16 values, held as their bits. Every rounding is to nearest, ties to even. */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "tables.h"

static inline bool aa_is_half(int dtype) { return dtype == AA_FLOAT16 || dtype == AA_BFLOAT16; }

union aa_single {
    uint32_t bits;
    float value;
};

static inline uint32_t aa_bits_of(float value) { return (union aa_single){.value = value}.bits; }
static inline float aa_float_of(uint32_t bits) { return (union aa_single){.bits = bits}.value; }

static inline float aa_from_bfloat16(uint16_t bits) { return aa_float_of((uint32_t)bits << 16); }

static inline uint16_t aa_to_bfloat16(float value) {
    uint32_t bits = aa_bits_of(value);
    /* Rounding could carry a NaN's payload into infinity. */
    return (isnan(value) ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

static inline float aa_from_float16(uint16_t bits) {
    uint32_t magnitude = bits & 0x7FFF, exponent = magnitude >> 10;
    /* The exponents' biases are 112 apart, and their largest values twice that. */
    uint32_t wide = (magnitude << 13) + (exponent == 31 ? 224U << 23 : 112U << 23);
    if (!exponent) wide = aa_bits_of((float)(int32_t)magnitude * 0x1p-24F);
    return aa_float_of(wide | (uint32_t)(bits & 0x8000) << 16);
}

static inline uint16_t aa_to_float16(float value) {
    float magnitude = fabsf(value);
    uint32_t bits = aa_bits_of(magnitude);
    uint32_t narrow = (bits - (112U << 23) + 0xFFF + (bits >> 13 & 1)) >> 13;
    /* Next to a half, float32's spacing is that of the subnormals, so the sum rounds to them. */
    if (magnitude < 0x1p-14F) narrow = aa_bits_of(magnitude + 0.5F) - aa_bits_of(0.5F);
    if (magnitude >= 0x1p16F) narrow = 0x7C00;
    if (isnan(value)) narrow = 0x7E00 | (bits >> 13 & 0x1FF);
    return narrow | (aa_bits_of(value) >> 16 & 0x8000);
}

static inline float aa_from_half(int dtype, uint16_t bits) {
    return dtype == AA_FLOAT16 ? aa_from_float16(bits) : aa_from_bfloat16(bits);
}

static inline uint16_t aa_to_half(int dtype, float value) {
    return dtype == AA_FLOAT16 ? aa_to_float16(value) : aa_to_bfloat16(value);
}

/* Rounding twice to nearest can be wrong. These two keep any lost bits as a set last bit, after
 * which one rounding to 16 bits gives the nearest to the original. */

static inline float aa_round_to_odd(double value) {
    float nearest = (float)value;
    uint32_t toward_zero = aa_bits_of(nearest) - (fabsf(nearest) > fabs(value));
    return aa_float_of(toward_zero | (nearest != value));
}

/* A 64-bit integer, of either sign, that a double holds exactly. */
static inline uint64_t aa_fit_in_double(uint64_t bits, bool is_signed) {
    const uint64_t lost = 0x7FF, magnitude = is_signed && bits >> 63 ? -bits : bits;
    return magnitude >> 53 ? (bits | ((bits & lost) + lost)) & ~lost : bits;
}
