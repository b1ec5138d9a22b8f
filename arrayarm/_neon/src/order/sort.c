/* Gives rows, or the buckets of a long one, to NumPy's sort, and makes the result stable. */
#include <stdatomic.h>
#include <string.h>

#include "order/order.h"
#include "ranges.h"

/* Of an element that is only looked at. */
enum { CENSUS_COST = 2 };

struct job {
    const struct aa_order_kernels *kernels;
    aa_sorter *sorter;
    const char *source;
    char *target;
    int64_t length;
    int size;
    atomic_bool has_failed, needs_ties;
};

static bool has_distinct_ties(const struct job *job, const char *values, int64_t count) {
    const struct aa_order_kernels *kernels = job->kernels;
    return kernels->has_nan_or_minus_zero && kernels->has_nan_or_minus_zero(values, count);
}

struct ties {
    const struct job *job;
    const char *source;
    char *zeros, *nans;
    struct aa_census before[AA_MAX_SHARES + 1]; /* each share */
};

static void count_ties(void *context, struct aa_share share) {
    struct ties *ties = context;
    const char *values = ties->source + share.first * ties->job->size;
    ties->before[share.number + 1] = ties->job->kernels->census(values, share.end - share.first);
}

static void copy_ties(void *context, struct aa_share share) {
    const struct ties *ties = context;
    const struct aa_order_kernels *kernels = ties->job->kernels;
    struct aa_census first = ties->before[share.number], end = ties->before[share.number + 1];
    int size = ties->job->size;
    const char *values = ties->source + share.first * size;
    int64_t count = share.end - share.first;
    char *zeros = ties->zeros + first.zeros * size, *nans = ties->nans + first.nans * size;
    kernels->copy_ties(values, count, false, end.zeros - first.zeros, zeros);
    kernels->copy_ties(values, count, true, end.nans - first.nans, nans);
}

/* Only zeros and NaNs can tell a fast sort from a stable one: this copies them again, in order. */
static void restore_ties(const struct job *job, int64_t row, struct aa_shares shares) {
    struct ties ties;
    ties.job = job;
    ties.source = job->source + row * job->length * job->size;
    aa_run_shares(shares, count_ties, &ties);
    struct aa_census total = ties.before[0] = (struct aa_census){0};
    for (struct aa_census *each = ties.before + 1; each <= ties.before + shares.count; each++) {
        total.negatives += each->negatives;
        total.zeros += each->zeros;
        total.nans += each->nans;
        *each = total;
    }
    ties.zeros = job->target + (row * job->length + total.negatives) * job->size;
    ties.nans = job->target + ((row + 1) * job->length - total.nans) * job->size;
    aa_run_shares(shares, copy_ties, &ties);
}

static void sort_rows(void *context, struct aa_share share) {
    struct job *job = context;
    int64_t length = job->length, bytes = length * job->size;
    int64_t together = length < AA_SPLIT_TILE ? AA_SPLIT_TILE / length : 1;
    for (int64_t first = share.first; first < share.end; first += together) {
        int64_t rows = aa_lesser(together, share.end - first);
        memcpy(job->target + first * bytes, job->source + first * bytes, rows * bytes);
        bool needs_ties = has_distinct_ties(job, job->target + first * bytes, rows * length);
        for (int64_t row = first; row < first + rows; row++) {
            if (job->sorter(job->target + row * bytes, length, NULL)) job->has_failed = true;
            if (needs_ties) restore_ties(job, row, (struct aa_shares){length, length, 1, 1});
        }
    }
}

static const void *read_values(void *context, int64_t first, int64_t count, void *room) {
    (void)count, (void)room;
    const struct job *job = context;
    return job->source + first * job->size;
}

static void sort_bucket(void *context, char *bucket, int64_t count) {
    struct job *job = context;
    if (has_distinct_ties(job, bucket, count)) job->needs_ties = true;
    if (job->sorter(bucket, count, NULL)) job->has_failed = true;
}

int aa_sort(int dtype, aa_sorter *sorter, const char *source, char *target, int64_t rows,
            int64_t length) {
    int size = aa_sizes[dtype];
    struct job job = {aa_order_kernels(dtype), sorter, source, target, length, size, false, false};
    /* Bytes are sorted by counting, which costs no more than a split. */
    for (; rows && size > 1 && aa_is_worth_splitting(rows, length); rows--) {
        struct aa_split split = {dtype, length,      job.target, sorter,
                                 &job,  read_values, NULL,       sort_bucket};
        job.needs_ties = false;
        if (!aa_sort_split(&split)) break;
        if (job.needs_ties) restore_ties(&job, 0, aa_plan_shares(length, CENSUS_COST));
        job.source += length * size;
        job.target += length * size;
    }
    aa_in_shares(rows, (double)length * AA_SORT_COST, sort_rows, &job);
    return job.has_failed ? -1 : 0;
}
