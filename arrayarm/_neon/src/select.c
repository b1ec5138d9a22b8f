/* Moves the items that one array of indices selects, and makes such arrays.
 *
 * Another thread may change an index meanwhile, so every loop keeps within its bounds whatever it
 * reads. */
#include "select.h"

#include <stdatomic.h>
#include <string.h>

#include "ranges.h"

enum {
    CHECK_COST = 2,
    POSITION_COST = 4,
    /* Positions that are made at a time, which stay in the L1 cache. */
    REPEAT_TILE = 2048,
};

struct job {
    struct aa_line line;
    const int64_t *indices;
    char *items; /* the dense side */
    size_t size, advance;
    atomic_bool is_out_of_range, may_repeat;
};

INLINE bool take(struct aa_line from, const int64_t *indices, struct aa_share share, char *target,
                 size_t size) {
    for (int64_t i = share.first; i < share.end; i++) {
        int64_t at = indices[i];
        if (!aa_locate(&at, from.length)) return false;
        memcpy(target + i * size, from.data + at * from.stride, size);
    }
    return true;
}

static void take_share(void *context, struct aa_share share) {
    struct job *job = context;
    if (!BY_SIZE(job->size, take, job->line, job->indices, share, job->items))
        job->is_out_of_range = true;
}

bool aa_take(struct aa_line from, const int64_t *indices, int64_t count, size_t size,
             char *target) {
    struct job job = {.line = from, .indices = indices, .items = target, .size = size};
    aa_in_shares(count, aa_move_cost(size), take_share, &job);
    return !job.is_out_of_range;
}

static void check_share(void *context, struct aa_share share) {
    struct job *job = context;
    int64_t length = job->line.length, previous = -1;
    bool rises = true;
    for (int64_t i = aa_greater(share.first - 1, 0); i < share.end; i++) {
        int64_t at = job->indices[i];
        if (!aa_locate(&at, length)) {
            job->is_out_of_range = true;
            return;
        }
        rises &= at > previous;
        previous = at;
    }
    if (!rises) atomic_store_explicit(&job->may_repeat, true, memory_order_relaxed);
}

INLINE void put(struct aa_line to, const int64_t *indices, struct aa_share share,
                const char *source, size_t advance, size_t size) {
    for (int64_t i = share.first; i < share.end; i++) {
        int64_t at = indices[i];
        if (aa_locate(&at, to.length)) memcpy(to.data + at * to.stride, source + i * advance, size);
    }
}

static void put_share(void *context, struct aa_share share) {
    const struct job *job = context;
    BY_SIZE(job->size, put, job->line, job->indices, share, job->items, job->advance);
}

/* The last of repeated indices wins, so the writes are shared only if the indices rise. */
bool aa_put(struct aa_line to, const int64_t *indices, int64_t count, size_t size,
            const char *source, bool repeated) {
    struct job job = {to, indices, (char *)source, size, repeated ? 0 : size, false, false};
    aa_in_shares(count, CHECK_COST, check_share, &job);
    if (job.is_out_of_range) return false;
    bool is_apart = !job.may_repeat && aa_items_are_apart(to, size);
    aa_in_shares(count, is_apart ? aa_move_cost(size) : 0, put_share, &job);
    return true;
}

struct repeats {
    const int64_t *ends;
    int64_t length;
    int64_t *positions;
};

/* Marks where each run ends and sums the marks, since runs are often short and uneven. */
static void repeat_share(void *context, struct aa_share share) {
    const struct repeats *job = context;
    const int64_t *ends = job->ends;
    int64_t *positions = job->positions, run = 0, length = job->length;
    for (int64_t beyond = length; run < beyond;) {
        int64_t middle = (run + beyond) / 2;
        if (ends[middle] <= share.first)
            run = middle + 1;
        else
            beyond = middle;
    }
    for (int64_t first = share.first; first < share.end; first += REPEAT_TILE) {
        int64_t end = aa_lesser(first + REPEAT_TILE, share.end), position = run;
        memset(positions + first, 0, (end - first) * sizeof *positions);
        for (; run < length && ends[run] < end; run++) positions[ends[run]]++;
        for (int64_t i = first; i < end; i++) positions[i] = position += positions[i];
    }
}

void aa_repeat_positions(const int64_t *ends, int64_t length, int64_t count, int64_t *positions) {
    aa_in_shares(count, POSITION_COST, repeat_share, &(struct repeats){ends, length, positions});
}

struct unravelling {
    int64_t *positions, *remainders;
    int64_t length;
};

/* Neighbours mostly lie in one row, which spares them a division. */
static void unravel_share(void *context, struct aa_share share) {
    struct unravelling job = *(const struct unravelling *)context;
    for (int64_t i = share.first, row = 0; i < share.end; i++) {
        int64_t position = job.positions[i];
        if ((uint64_t)(position - row * job.length) >= (uint64_t)job.length)
            row = position / job.length;
        job.positions[i] = row;
        job.remainders[i] = position - row * job.length;
    }
}

void aa_unravel(int64_t *positions, int64_t count, int64_t length, int64_t *remainders) {
    struct unravelling job = {positions, remainders, length};
    aa_in_shares(count, POSITION_COST, unravel_share, &job);
}

static void count_share(void *positions, struct aa_share share) {
    for (int64_t i = share.first; i < share.end; i++) ((int64_t *)positions)[i] = i;
}

void aa_iota(int64_t count, int64_t *positions) { aa_in_shares(count, 2, count_share, positions); }
