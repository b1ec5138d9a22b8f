/* Counts values into bins. Each thread has counts of its own, which are added up at the end. */
#include <stdlib.h>
#include <string.h>

#include "order/order.h"
#include "ranges.h"

enum {
    TILE = 512,
    COUNT_COST = 3,
    PLACE_COST = 10,
    /* Keeps the counts of two threads out of one cache line. */
    GAP = 16,
    /* A thread's own counts repay clearing and adding them with so many values for each. */
    VALUES_PER_BIN = 2,
    /* Weights are added in runs, which the threads have no say in. */
    MAX_RUNS = 16,
    MIN_RUN = 1 << 14,
    RUN_PER_BIN = 16,
};

struct job {
    int dtype;
    const char *values, *edges;
    int64_t bins;
    int64_t *counts; /* the first worker's */
    int64_t *spare_counts;
    const double *weights;
    double *totals, *spare_totals; /* of the first run of values, and of the others */
};

/* Guesses each bin as if they were even, and searches only if the edges say otherwise. A value
 * outside the edges gets a place outside the bins. */
#define PLACE(name, Type)                                                                        \
    static void name(const struct job *job, const Type *values, int count, int64_t *places) {    \
        const Type *edges = (const Type *)job->edges;                                            \
        int64_t bins = job->bins;                                                                \
        double low = edges[0], high = edges[bins], scale = bins / (high - low), last = bins - 1; \
        Type missed[TILE];                                                                       \
        int64_t found[TILE];                                                                     \
        int missed_at[TILE], misses = 0;                                                         \
        for (int i = 0; i < count; i++) {                                                        \
            Type value = values[i];                                                              \
            double guess = (value - low) * scale;                                                \
            if (guess >= 0 && guess <= last + 1) {                                               \
                int64_t bin = places[i] = (int64_t)(guess < last ? guess : last);                \
                if (edges[bin] <= value && value < edges[bin + 1]) continue;                     \
            }                                                                                    \
            places[i] = value == high ? bins - 1 : -1;                                           \
            missed[misses] = value;                                                              \
            missed_at[misses] = i;                                                               \
            if (value >= low && value < high) misses++;                                          \
        }                                                                                        \
        struct aa_line line = {(char *)edges, bins + 1, sizeof(Type)};                           \
        aa_order_kernels(job->dtype)->search(line, missed, misses, true, found);                 \
        for (int i = 0; i < misses; i++) places[missed_at[i]] = found[i] - 1;                    \
    }

PLACE(place_singles, float)
PLACE(place_doubles, double)

/* Returns the bins of up to a tile of values, which are in `room` unless the values are bins. */
static const int64_t *place(const struct job *job, int64_t first, int count, int64_t *room) {
    const void *values = job->values + first * aa_sizes[job->dtype];
    if (job->dtype == AA_FLOAT64)
        place_doubles(job, values, count, room);
    else if (job->dtype == AA_FLOAT32)
        place_singles(job, values, count, room);
    else
        return values;
    return room;
}

static void count_share(void *context, struct aa_share share) {
    const struct job *job = context;
    int64_t bins = job->bins, room[TILE];
    int64_t *counts =
        share.worker ? job->spare_counts + (share.worker - 1) * (bins + GAP) : job->counts;
    for (int64_t first = share.first; first < share.end; first += TILE) {
        int count = aa_lesser(TILE, share.end - first);
        const int64_t *places = place(job, first, count, room);
        for (int i = 0; i < count; i++)
            if ((uint64_t)places[i] < (uint64_t)bins) counts[places[i]]++;
    }
}

void aa_count_bins(int dtype, const char *values, int64_t count, const char *edges, int64_t bins,
                   int64_t *counts) {
    struct aa_shares shares = aa_plan_shares(count, edges ? PLACE_COST : COUNT_COST);
    int spares = aa_lesser(shares.workers - 1, count / (bins * VALUES_PER_BIN));
    int64_t *spare_counts = spares ? calloc(spares * (bins + GAP), sizeof *counts) : NULL;
    shares.workers = spare_counts ? spares + 1 : 1;
    memset(counts, 0, bins * sizeof *counts);
    struct job job = {dtype, values, edges, bins, .counts = counts, .spare_counts = spare_counts};
    aa_run_shares(shares, count_share, &job);
    for (int k = 0; spare_counts && k < spares; k++)
        for (int64_t bin = 0; bin < bins; bin++)
            counts[bin] += spare_counts[k * (bins + GAP) + bin];
    free(spare_counts);
}

static void weigh_run(void *context, struct aa_share run) {
    const struct job *job = context;
    int64_t bins = job->bins, room[TILE];
    double *totals = run.number ? job->spare_totals + (run.number - 1) * (bins + GAP) : job->totals;
    for (int64_t first = run.first; first < run.end; first += TILE) {
        int count = aa_lesser(TILE, run.end - first);
        const int64_t *places = place(job, first, count, room);
        for (int i = 0; i < count; i++)
            if ((uint64_t)places[i] < (uint64_t)bins) totals[places[i]] += job->weights[first + i];
    }
}

bool aa_weigh_bins(int dtype, const char *values, const double *weights, int64_t count,
                   const char *edges, int64_t bins, double *totals) {
    int64_t wanted = aa_lesser(count / aa_greater(MIN_RUN, bins * RUN_PER_BIN), MAX_RUNS);
    int64_t each = aa_greater(aa_pieces(count, aa_greater(wanted, 1)), 1);
    int runs = aa_greater(aa_pieces(count, each), 1);
    struct job job = {dtype, values, edges, bins, .weights = weights, .totals = totals};
    if (runs > 1) {
        job.spare_totals = calloc((runs - 1) * (bins + GAP), sizeof *totals);
        if (!job.spare_totals) return false;
    }
    memset(totals, 0, bins * sizeof *totals);
    int workers = aa_threads_for((double)count * (edges ? PLACE_COST : COUNT_COST));
    aa_run_shares((struct aa_shares){count, each, runs, workers}, weigh_run, &job);
    for (int k = 0; k < runs - 1; k++)
        for (int64_t bin = 0; bin < bins; bin++)
            totals[bin] += job.spare_totals[k * (bins + GAP) + bin];
    free(job.spare_totals);
    return true;
}
