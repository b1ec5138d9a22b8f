/* Reductions that need no more than one running value: counts, integer sums and products. */
#include "kernels.h"

static void *finish(const struct aa_reduction *r, struct totals *totals, int outputs) {
    (void)r, (void)outputs;
    return plane(totals, 0);
}

#define NAME integer_sum
#define T uint64_t
#define OPERATOR +
#define IDENTITY 0
#include "running.inc"

#define NAME integer_product
#define T uint64_t
#define OPERATOR *
#define IDENTITY 1
#include "running.inc"

#define NAME float_product
#define T double
#define OPERATOR *
#define IDENTITY 1
#include "running.inc"

int64_t AA_NAME(aa_count_true)(const char *mask, int64_t length) {
    /* Counting in bytes fills the vectors, for as long as a byte can hold the count. */
    enum { RUN = 192 };
    int64_t count = 0, at = 0;
    for (; at + RUN <= length; at += RUN) {
        uint8_t in_run = 0;
        for (int i = 0; i < RUN; i++) in_run += mask[at + i] != 0;
        count += in_run;
    }
    uint8_t in_rest = 0;
    for (; at < length; at++) in_rest += mask[at] != 0;
    return count + in_rest;
}

static void summarize_count(const struct aa_reduction *r, const struct matrix *matrix,
                            struct totals *totals, const struct totals *earlier) {
    (void)r;
    struct matrix m = *matrix;
    uint64_t *restrict counts = plane(totals, 0);
    if (!earlier)
        for (int i = 0; i < m.outputs; i++) counts[i] = 0;
    for (int row = 0; row < (m.down_columns ? m.length : m.outputs); row++) {
        const char *restrict mask = m.data + row * m.row_stride;
        if (m.down_columns)
            for (int i = 0; i < m.outputs; i++) counts[i] += mask[i] != 0;
        else
            counts[row] += AA_NAME(aa_count_true)(mask, m.length);
    }
}

const struct reducer *AA_NAME(aa_running_reducer)(const struct aa_reduction *reduction) {
    static const struct reducer count = {summarize_count, merge_integer_sum, finish, true};
    if (reduction->method == AA_COUNT) return &count;
    if (reduction->method == AA_FLOAT_PRODUCT) return &float_product;
    return reduction->method == AA_INTEGER_SUM ? &integer_sum : &integer_product;
}
