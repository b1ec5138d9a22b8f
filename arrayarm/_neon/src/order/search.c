/* Shares out the needles of a search. */
#include <string.h>

#include "order/order.h"
#include "ranges.h"

enum { STEP_COST = 3 }; /* of halving the range of one needle */

struct job {
    int dtype;
    struct aa_line sorted;
    const char *needles;
    bool right;
    int64_t *places;
};

static void search(void *context, struct aa_share share) {
    const struct job *job = context;
    const char *needles = job->needles + share.first * aa_sizes[job->dtype];
    aa_order_kernels(job->dtype)->search(job->sorted, needles, share.end - share.first, job->right,
                                         job->places + share.first);
}

void aa_search(int dtype, struct aa_line sorted, const char *needles, int64_t count, bool right,
               int64_t *places) {
    if (!sorted.length) {
        memset(places, 0, count * sizeof *places);
        return;
    }
    int steps = 65 - __builtin_clzll(sorted.length);
    struct job job = {dtype, sorted, needles, right, places};
    aa_in_shares(count, steps * STEP_COST, search, &job);
}
