#include "ranges.h"

#include "api/runtime.h"
#include "pool.h"

/* Enough for a slow or late thread to take fewer, and for the last share to be a short wait. */
enum { SHARES_PER_WORKER = 16 };

int aa_threads_for(double cost) {
    if (cost < 2 * aa_thresholds.work_per_thread) return 1;
    double repaid = cost / aa_thresholds.work_per_thread;
    int width = aa_pool_width();
    return repaid < width ? (int)repaid : width;
}

struct aa_shares aa_plan_shares(int64_t units, double cost) {
    int workers = aa_threads_for(units * cost);
    if (workers == 1) return (struct aa_shares){units, units, 1, 1};
    double worthwhile = units * cost / aa_thresholds.min_item;
    int64_t wanted = aa_lesser(workers * SHARES_PER_WORKER, AA_MAX_SHARES);
    if (worthwhile < wanted) wanted = aa_greater((int64_t)worthwhile / workers, 1) * workers;
    int64_t each = aa_pieces(units, wanted);
    return (struct aa_shares){units, each, (int)aa_pieces(units, each), workers};
}

struct job {
    struct aa_shares shares;
    aa_share_task *task;
    void *context;
};

static void run_share(void *context, int64_t item, int worker) {
    const struct job *job = context;
    int64_t first = item * job->shares.units_each;
    int64_t end = aa_lesser(first + job->shares.units_each, job->shares.units);
    job->task(job->context, (struct aa_share){first, end, (int)item, worker});
}

void aa_run_shares(struct aa_shares shares, aa_share_task *task, void *context) {
    struct job job = {shares, task, context};
    if (shares.count == 1)
        task(context, (struct aa_share){0, shares.units, 0, 0});
    else
        aa_parallel_for(shares.count, shares.workers, run_share, &job);
}
