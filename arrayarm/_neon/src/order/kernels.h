/* The loops of sorts and searches that depend on the dtype. NaN counts as the largest value. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "api/entry_points.h"
#include "isa.h"

/* An element's rank is an unsigned integer that orders it: both zeros have one, and all NaNs. */
struct aa_rank_range {
    uint64_t low, high;
    uint64_t any_bits, all_bits; /* the bits that are set in some rank, and in every one */
};

/* A key holds some bits of a rank above the element's position, so no two keys are equal, and any
 * sort of them is stable. Keys are the bits of positive normal doubles, since AVX2 and NEON have a
 * minimum and a maximum for those but not for 64-bit integers. */
enum { AA_KEY_BITS = 62 };
#define AA_LEAST_KEY (UINT64_C(1) << 52)

struct aa_packing {
    uint64_t flip, base; /* (rank ^ flip) - base rises from 0 in the order that is wanted */
    int shift;           /* how many low bits of that are left out */
    int settled;         /* how many low bits of it are always 0 */
    int position_bits;
};

static inline uint64_t aa_position_mask(const struct aa_packing *packing) {
    return (UINT64_C(1) << packing->position_bits) - 1;
}

/* Zeros and NaNs are the only elements that can tie and yet differ. */
struct aa_census {
    int64_t negatives, zeros, nans;
};

/* So many buckets are told apart by comparing a vector of values with every pivot. */
enum { AA_COARSE_BUCKETS = 8 };

struct aa_order_kernels {
    /* Gives each value the number of pivots that are not above it. There are 2 buckets, or a power
     * of two from AA_COARSE_BUCKETS up, and one pivot fewer. */
    void (*classify)(const void *values, int64_t count, const void *pivots, int buckets,
                     uint8_t *labels);
    struct aa_rank_range (*survey)(const void *values, int64_t count);
    /* Makes the keys of values [first, first + count). */
    void (*pack)(const void *values, int64_t first, int64_t count, struct aa_packing,
                 uint64_t *keys);
    /* Makes each key anew from the value at the position that it holds. */
    void (*repack)(const void *values, int64_t count, struct aa_packing, uint64_t *keys);
    void (*search)(struct aa_line sorted, const void *needles, int64_t count, bool right,
                   int64_t *places);

    /* Only floats have these. */
    bool (*has_nan_or_minus_zero)(const void *values, int64_t count);
    struct aa_census (*census)(const void *values, int64_t count);
    /* Copies the first `wanted` NaNs, or else zeros. */
    void (*copy_ties)(const void *values, int64_t count, bool nans, int64_t wanted, void *target);
};

struct aa_order_table {
    const struct aa_order_kernels *of[AA_DTYPES];
};
AA_DECLARE_TABLE(struct aa_order_table, aa_order_table);

static inline const struct aa_order_kernels *aa_order_kernels(int dtype) {
    return AA_SELECT(aa_order_table)->of[dtype];
}
