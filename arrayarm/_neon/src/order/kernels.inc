/* The kernels for one dtype. The includer defines NAME, TYPE, BITS (the unsigned type of that
 * size), and for a float INFINITE, which is the bits of infinity. */
#define OWN(function) AA_JOIN(function, NAME)
#define TOP_BIT ((BITS)1 << (8 * sizeof(BITS) - 1))

INLINE BITS OWN(bits_of)(TYPE value) {
    BITS bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE BITS OWN(rank)(TYPE value) {
    BITS bits = OWN(bits_of)(value);
#ifdef INFINITE
    BITS size = bits & ~TOP_BIT, sign = -(bits >> (8 * sizeof bits - 1));
    /* That of NaN ends in zeros, as those of round numbers do. */
    BITS nan = INFINITE | INFINITE >> 1, is_nan = -(BITS)(size > INFINITE);
    return TOP_BIT + ((((size ^ sign) - sign) & ~is_nan) | (nan & is_nan));
#else
    return (TYPE)-1 > 0 ? bits : bits ^ TOP_BIT;
#endif
}

static void OWN(classify)(const void *memory, int64_t count, const void *pivot_memory, int buckets,
                          uint8_t *restrict labels) {
    const TYPE *values = memory, *pivots = pivot_memory;
    if (buckets == 2) {
        for (int64_t i = 0; i < count; i++) labels[i] = !(values[i] < pivots[0]);
        return;
    }
    int step = buckets / AA_COARSE_BUCKETS;
    TYPE coarse[AA_COARSE_BUCKETS - 1];
    for (int k = 0; k < AA_COARSE_BUCKETS - 1; k++) coarse[k] = pivots[(k + 1) * step - 1];
    for (int64_t i = 0; i < count; i++) {
        BITS above = 0;
        for (int k = 0; k < AA_COARSE_BUCKETS - 1; k++) above += values[i] < coarse[k];
        labels[i] = (AA_COARSE_BUCKETS - 1 - (uint8_t)above) * (uint8_t)step;
    }
    while (step /= 2)
        for (int64_t i = 0; i < count; i++)
            labels[i] += step & ((values[i] < pivots[labels[i] + step - 1]) - 1);
}

static struct aa_rank_range OWN(survey)(const void *memory, int64_t count) {
    const TYPE *values = memory;
    BITS low = -1, high = 0, any_bits = 0, all_bits = -1;
    for (int64_t i = 0; i < count; i++) {
        BITS rank = OWN(rank)(values[i]);
        low = rank < low ? rank : low;
        high = rank > high ? rank : high;
        any_bits |= rank;
        all_bits &= rank;
    }
    return (struct aa_rank_range){low, high, any_bits, all_bits};
}

static void OWN(pack)(const void *memory, int64_t first, int64_t count, struct aa_packing packing,
                      uint64_t *restrict keys) {
    const TYPE *values = memory;
    for (int64_t i = 0; i < count; i++)
        keys[i] = key_of(OWN(rank)(values[first + i]), first + i, packing);
}

static void OWN(repack)(const void *memory, int64_t count, struct aa_packing packing,
                        uint64_t *restrict keys) {
    const TYPE *values = memory;
    for (int64_t i = 0; i < count; i++) {
        uint64_t position = keys[i] & aa_position_mask(&packing);
        keys[i] = key_of(OWN(rank)(values[position]), position, packing);
    }
}

INLINE bool OWN(goes_after)(TYPE needle, TYPE value, bool right) {
    return right ? value <= needle : value < needle;
}

/* Every search takes the same steps, so several go side by side, and none has a branch. */
INLINE void OWN(search_together)(const TYPE *sorted, int64_t length, int64_t step,
                                 const TYPE *needles, int count, bool right,
                                 int64_t *restrict places) {
    int64_t at[NEEDLES] = {0};
    for (int64_t half; (half = length / 2); length -= half) {
        const TYPE *middle = sorted + half * step;
#pragma GCC unroll 8
        for (int k = 0; k < count; k++)
            at[k] += half * OWN(goes_after)(needles[k], middle[at[k] * step], right);
    }
    for (int k = 0; k < count; k++)
        places[k] = at[k] + OWN(goes_after)(needles[k], sorted[at[k] * step], right);
}

static void OWN(search)(struct aa_line line, const void *memory, int64_t count, bool right,
                        int64_t *places) {
    const TYPE *needles = memory, *sorted = (const TYPE *)line.data;
    int64_t i = 0, length = line.length, step = line.stride / (int64_t)sizeof(TYPE);
    for (; step == 1 && i + NEEDLES <= count; i += NEEDLES) {
        if (right)
            OWN(search_together)(sorted, length, 1, needles + i, NEEDLES, true, places + i);
        else
            OWN(search_together)(sorted, length, 1, needles + i, NEEDLES, false, places + i);
    }
    for (; i < count; i++)
        OWN(search_together)(sorted, length, step, needles + i, 1, right, places + i);
#ifdef INFINITE
    for (i = 0; i < count; i++) {
        if (!isnan(needles[i])) continue;
        places[i] = length;
        if (!right)
            OWN(search_together)(sorted, length, step, &(TYPE){INFINITY}, 1, true, places + i);
    }
#endif
}

#ifdef INFINITE
static bool OWN(has_nan_or_minus_zero)(const void *memory, int64_t count) {
    const TYPE *values = memory;
    BITS found = 0;
    for (int64_t i = 0; i < count; i++) {
        BITS bits = OWN(bits_of)(values[i]);
        /* Each side sets the top bit without a comparison, which every vector unit can do. */
        found |= (INFINITE - (bits & ~TOP_BIT)) | (bits & ~(bits - 1));
    }
    return found & TOP_BIT;
}

static struct aa_census OWN(census)(const void *memory, int64_t count) {
    const TYPE *values = memory;
    int64_t negatives = 0, zeros = 0, nans = 0;
    for (int64_t i = 0; i < count; i++) {
        TYPE value = values[i];
        negatives += value < 0;
        zeros += value == 0;
        nans += value != value;
    }
    return (struct aa_census){negatives, zeros, nans};
}

static void OWN(copy_ties)(const void *memory, int64_t count, bool nans, int64_t wanted,
                           void *target) {
    const TYPE *values = memory;
    BITS least = nans ? INFINITE + 1 : 0, span = nans ? ~TOP_BIT - least : 0;
    for (int64_t i = 0, copied = 0; copied < wanted && i < count; i++) {
        ((TYPE *)target)[copied] = values[i];
        copied += (BITS)((OWN(bits_of)(values[i]) & ~TOP_BIT) - least) <= span;
    }
}
#endif

static const struct aa_order_kernels OWN(kernels) = {
    .classify = OWN(classify),
    .survey = OWN(survey),
    .pack = OWN(pack),
    .repack = OWN(repack),
    .search = OWN(search),
#ifdef INFINITE
    .has_nan_or_minus_zero = OWN(has_nan_or_minus_zero),
    .census = OWN(census),
    .copy_ties = OWN(copy_ties),
#endif
};

#undef NAME
#undef TYPE
#undef BITS
#undef INFINITE
#undef OWN
#undef TOP_BIT
