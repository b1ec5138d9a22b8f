/* Drives the pool, scratch memory and block cache from several threads, for ThreadSanitizer.
 *
 * Tasks touch plain memory, so a missing happens-before edge in the pool shows as a race.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "api/runtime.h"
#include "pool.h"

enum { CALLERS = 3, ROUNDS = 3000, MAX_ITEMS = 40, MAX_WORKERS = 6, NESTED_ITEMS = 3 };

struct job {
    int round, max_workers;
    int results[MAX_ITEMS];
    int items_by_worker[MAX_WORKERS];
};

static void require(int condition, const char *fault)
{
    if (!condition) {
        fprintf(stderr, "pool_stress: %s\n", fault);
        exit(1);
    }
}

static void mark(void *context, int64_t item, int worker)
{
    (void)worker;
    ((int *)context)[item] = 1;
}

static void task(void *context, int64_t item, int worker)
{
    struct job *job = context;
    require(worker >= 0 && worker < job->max_workers, "a worker's number is out of range");
    job->items_by_worker[worker]++;
    job->results[item] += job->round;

    size_t bytes = 64 * (size_t)(item + 1);
    void *scratch = aa_scratch(bytes);
    require(scratch && (uintptr_t)scratch % 64 == 0, "scratch memory is missing or unaligned");
    memset(scratch, worker, bytes);

    if (item == 7) {
        int marks[NESTED_ITEMS] = {0};
        aa_parallel_for(NESTED_ITEMS, MAX_WORKERS, mark, marks);
        require(marks[0] && marks[1] && marks[2], "a nested job lost an item");
    }
    if (item == 1)
        sched_yield(); /* lets the others in, even on one core */
}

static void run_job(int round, int items, int max_workers)
{
    struct job job = {.round = round, .max_workers = max_workers};
    aa_parallel_for(items, max_workers, task, &job);
    for (int item = 0; item < MAX_ITEMS; item++)
        require(job.results[item] == (item < items ? round : 0), "an item did not run just once");
    for (int worker = 0; worker < MAX_WORKERS; worker++)
        items -= job.items_by_worker[worker];
    require(items == 0, "two threads ran as one worker");
}

static void use_block(int round, size_t bytes)
{
    char *block = aa_block_allocate(bytes);
    require(block != NULL, "no block");
    block[0] = block[bytes - 1] = (char)round;
    aa_block_free(block, bytes);
}

static void *call(void *argument)
{
    unsigned seed = (unsigned)(uintptr_t)argument;
    for (int round = 1; round <= ROUNDS; round++) {
        run_job(round, rand_r(&seed) % (MAX_ITEMS + 1), 1 + rand_r(&seed) % MAX_WORKERS);
        if (round % 20 == 0)
            use_block(round, (size_t)(1 + rand_r(&seed) % 3) << 20);
        if (round % 50 == 0) { /* long enough for the workers to fall asleep */
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
            aa_pool_set_width(2 + rand_r(&seed) % (MAX_WORKERS - 1));
        }
    }
    return NULL;
}

static void run_callers(int count)
{
    pthread_t callers[CALLERS];
    for (int i = 0; i < count; i++)
        require(!pthread_create(&callers[i], NULL, call, (void *)(uintptr_t)i), "no thread");
    for (int i = 0; i < count; i++)
        pthread_join(callers[i], NULL);
}

int main(void)
{
    aa_block_set_cache_limit(4 << 20);
    aa_pool_set_width(MAX_WORKERS);
    run_callers(1);
    run_callers(CALLERS);

    /* With one core chosen, callers that are elsewhere leave all the work to the pool. */
    int core = sched_getcpu();
    aa_pool_set_cores(&core, 1);
    run_callers(CALLERS);

    require(aa_pool_items_helped() > 0, "the pool's threads never ran");
    printf("The pool's threads ran %lld items.\n", aa_pool_items_helped());
    return 0;
}
