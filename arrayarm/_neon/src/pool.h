/* What kernels need of the machine: threads, working memory and the sizes of the caches. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* How many threads a job may use, the caller included. */
int aa_pool_width(void);

/* Runs task(context, item, worker) for each item in [0, items), and returns when all have ended.
 *
 * Items are claimed in order as threads come free. `worker` is below max_workers, and no two
 * items run with the same one at once. With max_workers 1 the items run on the caller. The caller
 * may end up running every item in any case, so a task must never wait for a later item. */
void aa_parallel_for(int64_t items, int max_workers,
                     void (*task)(void *context, int64_t item, int worker), void *context);

/* The same for items that wait for none, where each worker starts on a run of its own. */
void aa_parallel_shares(int64_t items, int max_workers,
                        void (*task)(void *context, int64_t item, int worker), void *context);

/* This thread's working memory, aligned to 64 bytes, or NULL if there is not enough. There is one
 * buffer a thread: its next call, also from a task that it runs, may move or overwrite it. */
void *aa_scratch(size_t bytes);

/* Bytes of data cache: the smallest L1 and L2 that a chosen core has to itself, and the whole of
 * the last level (the L2, where there is no L3). Never zero. */
struct aa_caches {
    size_t l1, l2, l3;
};
struct aa_caches aa_cache_sizes(void);
