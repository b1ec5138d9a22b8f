/* Moves the items that a mask selects. Each share of a long mask is counted first, which tells it
 * where its items lie on the dense side.
 *
 * Masks are often random, so the loops have no branch on one element. Another thread may change a
 * mask meanwhile, so every loop keeps within its bounds whatever it reads. */
#include <string.h>

#include "evaluate/machine.h"
#include "ranges.h"
#include "select.h"

enum {
    LARGEST_ELEMENT = sizeof(union aa_element),
    /* Elements of a mask that are passed over at once if none is set. */
    GROUP = 16,
    COUNTED_PER_COST = 8,
};

struct job {
    struct aa_line line;
    const char *mask;
    char *items; /* the dense side */
    size_t size, advance;
    int64_t before[AA_MAX_SHARES + 1]; /* how many are selected before each share */
};

int64_t aa_count_true(const char *mask, int64_t length) {
    return AA_SELECT(aa_tile_kernels)->count_true(mask, length);
}

static void count_share(void *context, struct aa_share share) {
    struct job *job = context;
    job->before[share.number + 1] = aa_count_true(job->mask + share.first, share.end - share.first);
}

static int64_t count_shares(struct job *job, struct aa_shares shares, int64_t limit) {
    shares.workers = aa_threads_for((double)shares.units / COUNTED_PER_COST);
    aa_run_shares(shares, count_share, job);
    job->before[0] = 0;
    for (int k = 1; k <= shares.count; k++)
        job->before[k] = aa_lesser(job->before[k - 1] + job->before[k], limit);
    return job->before[shares.count];
}

int64_t aa_count_mask(const char *mask, int64_t length) {
    struct aa_shares shares = aa_plan_shares(length, 1.0 / COUNTED_PER_COST);
    if (shares.count == 1) return aa_count_true(mask, length);
    return count_shares(&(struct job){.mask = mask}, shares, length);
}

enum move { COMPRESS, EXPAND, LIST };

/* Moves element `i` to or from item `at`, where a later one replaces it if it is not selected. What
 * is not selected is never written to the line, since another thread may be writing it. */
INLINE bool move_one(enum move move, struct aa_line line, const char *mask, int64_t i, char *items,
                     int64_t at, size_t advance, size_t size) {
    bool selected = mask[i];
    if (move == LIST) {
        ((int64_t *)items)[at] = i;
    } else if (size <= LARGEST_ELEMENT || selected) {
        char discarded[LARGEST_ELEMENT];
        char *places[] = {discarded, line.data + i * line.stride};
        if (move == COMPRESS)
            memcpy(items + at * size, places[1], size);
        else
            memcpy(places[selected], items + at * advance, size);
    }
    return selected;
}

INLINE void move_share(enum move move, const struct job *job, struct aa_share share, size_t size) {
    struct aa_line line = job->line;
    const char *mask = job->mask;
    char *items = job->items;
    size_t advance = job->advance;
    int64_t i = share.first, at = job->before[share.number], end = job->before[share.number + 1];
    for (; at < end && i + GROUP <= share.end; i += GROUP) {
        uint64_t flags[GROUP / 8];
        memcpy(flags, mask + i, GROUP);
        if (!(flags[0] | flags[1])) continue;
        if (at + GROUP <= end) {
#pragma GCC unroll 16
            for (int k = 0; k < GROUP; k++)
                at += move_one(move, line, mask, i + k, items, at, advance, size);
        } else {
            for (int k = 0; k < GROUP && at < end; k++)
                at += move_one(move, line, mask, i + k, items, at, advance, size);
        }
    }
    for (; at < end && i < share.end; i++)
        at += move_one(move, line, mask, i, items, at, advance, size);
}

static void compress_share(void *context, struct aa_share share) {
    const struct job *job = context;
    BY_SIZE(job->size, move_share, COMPRESS, job, share);
}

static void expand_share(void *context, struct aa_share share) {
    const struct job *job = context;
    BY_SIZE(job->size, move_share, EXPAND, job, share);
}

static void list_share(void *context, struct aa_share share) {
    move_share(LIST, context, share, sizeof(int64_t));
}

static void run(aa_share_task *task, struct aa_line line, const char *mask, int64_t count,
                size_t size, char *items, size_t advance) {
    struct job job;
    job.line = line, job.mask = mask, job.items = items, job.size = size, job.advance = advance;
    if (!count) return;
    bool is_shared = task != expand_share || aa_items_are_apart(line, size);
    double cost = 2 + (double)count / line.length * size / 8;
    struct aa_shares shares = aa_plan_shares(line.length, is_shared ? cost : 0);
    job.before[0] = 0, job.before[1] = count;
    if (shares.count > 1) count_shares(&job, shares, count);
    aa_run_shares(shares, task, &job);
}

void aa_compress(struct aa_line from, const char *mask, int64_t count, size_t size, char *target) {
    run(compress_share, from, mask, count, size, target, size);
}

void aa_expand(struct aa_line to, const char *mask, int64_t count, size_t size, const char *source,
               bool repeated) {
    run(expand_share, to, mask, count, size, (char *)source, repeated ? 0 : size);
}

void aa_list_true(const char *mask, int64_t length, int64_t count, int64_t *positions) {
    struct aa_line line = {.length = length};
    run(list_share, line, mask, count, sizeof *positions, (char *)positions, sizeof *positions);
}
