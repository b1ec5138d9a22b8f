/* Shares one long sort among threads: pivots from a sample cut the values into buckets, which are
 * dealt straight into their places in the result, so that nothing is left to merge. */
#include <stdlib.h>
#include <string.h>

#include "order/order.h"
#include "pool.h"
#include "ranges.h"
#include "select.h"

enum {
    MAX_BUCKETS = 64,
    /* Less than a sort's, since a split wakes the threads three times. */
    SPLIT_COST = 8,
    /* One thread sorts the sample. Both that and the unevenness of buckets then cost about 2%. */
    ELEMENTS_PER_SAMPLE = 128,
    MIN_SAMPLES_PER_BUCKET = 16,
    MAX_SAMPLES = 8192,
};

struct job {
    const struct aa_split *split;
    int buckets, size;
    uint64_t *pivots;
    /* For each share and bucket, first a count and then a place in the target. One more row holds
     * the ends of the buckets. */
    int64_t *places;
    const int64_t *ends;
    /* Each element's bucket is decided once, so that the counts hold even if another thread
     * changes the source. */
    uint8_t *labels;
};

bool aa_is_worth_splitting(int64_t rows, int64_t length) {
    return aa_threads_for((double)length * SPLIT_COST) > rows;
}

/* Two buckets are the cheapest to deal. More threads get spare ones, as their cores may differ. */
static int buckets_for(int workers) {
    if (workers <= 2) return 2;
    int buckets = AA_COARSE_BUCKETS;
    while (buckets < 2 * workers && buckets < MAX_BUCKETS) buckets *= 2;
    return buckets;
}

/* The sample is scattered, since an even stride could fall in step with a pattern in the data. */
static void choose_pivots(const struct job *job, int64_t samples) {
    const struct aa_split *split = job->split;
    char *sample = (char *)job->pivots;
    uint64_t state = 0, room;
    for (int64_t i = 0; i < samples; i++) {
        state += UINT64_C(0x9e3779b97f4a7c15); /* the golden ratio's fraction */
        int64_t at = (int64_t)((unsigned __int128)state * split->length >> 64);
        memcpy(sample + i * job->size, split->read(split->context, at, 1, &room), job->size);
    }
    split->sorter(sample, samples, NULL);
    for (int k = 1; k < job->buckets; k++) {
        char *pivot = sample + (k - 1) * job->size;
        memcpy(pivot, sample + k * samples / job->buckets * job->size, job->size);
        if (split->adjust) split->adjust(split->context, pivot);
    }
}

static void tally(const uint8_t *labels, int64_t count, int buckets, int64_t *counts) {
    if (buckets == 2) {
        int64_t high = aa_count_true((const char *)labels, count);
        counts[0] += count - high;
        counts[1] += high;
    } else {
        for (int64_t i = 0; i < count; i++) counts[labels[i]]++;
    }
}

static void label(void *context, struct aa_share share) {
    const struct job *job = context;
    const struct aa_split *split = job->split;
    uint64_t room[AA_SPLIT_TILE];
    int64_t counts[MAX_BUCKETS] = {0};
    for (int64_t first = share.first; first < share.end; first += AA_SPLIT_TILE) {
        int64_t count = aa_lesser(AA_SPLIT_TILE, share.end - first);
        const void *values = split->read(split->context, first, count, room);
        uint8_t *labels = job->labels + first;
        aa_order_kernels(split->dtype)->classify(values, count, job->pivots, job->buckets, labels);
        tally(labels, count, job->buckets, counts);
    }
    memcpy(job->places + share.number * job->buckets, counts, job->buckets * sizeof *counts);
}

/* With two buckets, each value is written to both, and only its own moves on. That needs room in
 * both, so the last of a share go the general way. */
static inline __attribute__((always_inline)) void deal_tile(
    const struct job *job, const char *values, const uint8_t *labels, int64_t count,
    int64_t *restrict places, const int64_t *ends, size_t size) {
    char *target = job->split->target;
    int64_t i = 0;
    if (job->buckets == 2) {
        int64_t low = places[0], high = places[1], room;
        while ((room = aa_lesser(count - i, aa_lesser(ends[0] - low, ends[1] - high)))) {
            int64_t end = i + room;
#pragma GCC unroll 4
            for (; i < end; i++) {
                uint64_t value, is_high = labels[i];
                memcpy(&value, values + i * size, size);
                memcpy(target + low * size, &value, size);
                memcpy(target + high * size, &value, size);
                low += 1 - is_high;
                high += is_high;
            }
        }
        places[0] = low;
        places[1] = high;
    }
    for (; i < count; i++) memcpy(target + places[labels[i]]++ * size, values + i * size, size);
}

static void deal(void *context, struct aa_share share) {
    const struct job *job = context;
    const struct aa_split *split = job->split;
    const int64_t *starts = job->places + share.number * job->buckets;
    const int64_t *ends = starts + job->buckets;
    uint64_t room[AA_SPLIT_TILE];
    int64_t places[MAX_BUCKETS];
    memcpy(places, starts, job->buckets * sizeof *places);
    for (int64_t first = share.first; first < share.end; first += AA_SPLIT_TILE) {
        int64_t count = aa_lesser(AA_SPLIT_TILE, share.end - first);
        const char *values = split->read(split->context, first, count, room);
        if (job->size == 8)
            deal_tile(job, values, job->labels + first, count, places, ends, 8);
        else if (job->size == 4)
            deal_tile(job, values, job->labels + first, count, places, ends, 4);
        else
            deal_tile(job, values, job->labels + first, count, places, ends, 2);
    }
}

static void counts_to_places(int64_t *places, int shares, int buckets) {
    int64_t total = 0;
    for (int bucket = 0; bucket < buckets; bucket++) {
        for (int share = 0; share < shares; share++) {
            int64_t count = places[share * buckets + bucket];
            places[share * buckets + bucket] = total;
            total += count;
        }
        places[shares * buckets + bucket] = total;
    }
}

static void sort_bucket(void *context, int64_t bucket, int worker) {
    (void)worker;
    const struct job *job = context;
    int64_t first = job->places[bucket], count = job->ends[bucket] - first;
    if (count)
        job->split->sort_bucket(job->split->context, job->split->target + first * job->size, count);
}

bool aa_sort_split(const struct aa_split *split) {
    struct aa_shares shares = aa_plan_shares(split->length, SPLIT_COST);
    int buckets = buckets_for(shares.workers);
    int64_t samples = aa_greater(aa_lesser(split->length / ELEMENTS_PER_SAMPLE, MAX_SAMPLES),
                                 buckets * MIN_SAMPLES_PER_BUCKET);
    int64_t places = (shares.count + 1) * buckets;
    int64_t *memory = malloc((places + samples) * sizeof *memory + split->length);
    if (!memory) return false;
    struct job job = {
        .split = split,
        .buckets = buckets,
        .size = aa_sizes[split->dtype],
        .places = memory,
        .ends = memory + places - buckets,
        .pivots = (uint64_t *)(memory + places),
        .labels = (uint8_t *)(memory + places + samples),
    };
    choose_pivots(&job, samples);
    aa_run_shares(shares, label, &job);
    counts_to_places(job.places, shares.count, buckets);
    aa_run_shares(shares, deal, &job);
    aa_parallel_for(buckets, shares.workers, sort_bucket, &job);
    free(memory);
    return true;
}
