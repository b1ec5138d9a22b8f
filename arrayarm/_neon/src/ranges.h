/* Cuts a run of like units into shares, which the pool's threads claim. */
#pragma once
#include <stdint.h>

enum { AA_MAX_SHARES = 256 };

struct aa_shares {
    int64_t units, units_each;
    int count, workers;
};

/* Units [first, end). The number is below `aa_shares.count`, and the worker below `workers`. */
struct aa_share {
    int64_t first, end;
    int number, worker;
};

typedef void aa_share_task(void *context, struct aa_share share);

/* How many threads this work repays. A cost of 1 is about a fifth of a nanosecond. */
int aa_threads_for(double cost);

/* `cost` is that of one unit. Work for one thread is one share, even if there are no units. */
struct aa_shares aa_plan_shares(int64_t units, double cost);
void aa_run_shares(struct aa_shares shares, aa_share_task *task, void *context);

static inline void aa_in_shares(int64_t units, double cost, aa_share_task *task, void *context) {
    aa_run_shares(aa_plan_shares(units, cost), task, context);
}

static inline int64_t aa_lesser(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t aa_greater(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t aa_pieces(int64_t units, int64_t each) { return (units + each - 1) / each; }
