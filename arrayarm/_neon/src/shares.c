/* Gives each thread the same part of every job, so that a loop finds its data in that core's cache. */
#include <stdalign.h>
#include <stdatomic.h>

#include "pool.h"

enum { MAX_SHARES = 64, CACHE_LINE = 128 };

struct shares {
    void (*task)(void *context, int64_t item, int worker);
    void *context;
    int count;
    struct {
        alignas(CACHE_LINE) _Atomic int64_t next;
        int64_t end;
    } of[MAX_SHARES];
};

static void work_through(void *context, int64_t unused, int worker) {
    (void)unused;
    struct shares *shares = context;
    for (int i = 0; i < shares->count; i++) {
        int share = (worker + i) % shares->count;
        int64_t end = shares->of[share].end;
        while (atomic_load_explicit(&shares->of[share].next, memory_order_relaxed) < end) {
            int64_t item = shares->of[share].next++;
            if (item < end) shares->task(shares->context, item, worker);
        }
    }
}

void aa_parallel_shares(int64_t items, int max_workers,
                        void (*task)(void *context, int64_t item, int worker), void *context) {
    int workers = max_workers == 1 ? 1 : aa_pool_width();
    if (workers > max_workers) workers = max_workers;
    if (workers == 1 || workers >= items) {
        aa_parallel_for(items, workers, task, context);
        return;
    }
    struct shares shares;
    shares.task = task;
    shares.context = context;
    shares.count = workers < MAX_SHARES ? workers : MAX_SHARES;
    for (int i = 0; i < shares.count; i++) {
        atomic_init(&shares.of[i].next, items * i / shares.count);
        shares.of[i].end = items * (i + 1) / shares.count;
    }
    aa_parallel_for(workers, workers, work_through, &shares);
}
