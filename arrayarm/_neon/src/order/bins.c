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
};

struct job {
    int dtype;
    const char *values, *edges;
    int64_t bins;
    int64_t *counts; /* the first worker's */
    int64_t *spare_counts;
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

static void count_share(void *context, struct aa_share share) {
    const struct job *job = context;
    int64_t bins = job->bins, room[TILE];
    int64_t *counts =
        share.worker ? job->spare_counts + (share.worker - 1) * (bins + GAP) : job->counts;
    for (int64_t first = share.first; first < share.end; first += TILE) {
        int count = aa_lesser(TILE, share.end - first);
        const void *values = job->values + first * aa_sizes[job->dtype];
        const int64_t *places = room;
        if (job->dtype == AA_FLOAT64)
            place_doubles(job, values, count, room);
        else if (job->dtype == AA_FLOAT32)
            place_singles(job, values, count, room);
        else
            places = values;
        for (int i = 0; i < count; i++) {
            uint64_t place = places[i];
            if (place < (uint64_t)bins) counts[place]++;
        }
    }
}

void aa_count_bins(int dtype, const char *values, int64_t count, const char *edges, int64_t bins,
                   int64_t *counts) {
    struct aa_shares shares = aa_plan_shares(count, edges ? PLACE_COST : COUNT_COST);
    int spares = aa_lesser(shares.workers - 1, count / (bins * VALUES_PER_BIN));
    int64_t *spare_counts = spares ? calloc(spares * (bins + GAP), sizeof *counts) : NULL;
    shares.workers = spare_counts ? spares + 1 : 1;
    memset(counts, 0, bins * sizeof *counts);
    struct job job = {dtype, values, edges, bins, counts, spare_counts};
    aa_run_shares(shares, count_share, &job);
    for (int k = 0; spare_counts && k < spares; k++)
        for (int64_t bin = 0; bin < bins; bin++)
            counts[bin] += spare_counts[k * (bins + GAP) + bin];
    free(spare_counts);
}
