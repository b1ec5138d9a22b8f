/* A stable argsort by NumPy's sort of values, which is several times quicker than its argsort.
 *
 * Each element becomes a key that holds its position. Where the whole of its rank does not fit
 * beside that, the runs that tie in the high bits are sorted again by the next ones. */
#include "order/order.h"
#include "ranges.h"

enum {
    /* Up to this many keys, a sort by insertion is the quickest. */
    FEW = 8,
    SURVEY_COST = 2,
};

struct job {
    const struct aa_order_kernels *kernels;
    aa_sorter *sorter;
    const char *source;
    uint64_t *target;
    int64_t length;
    int size;
    bool descending;
    struct aa_packing packing;
};

static int bit_length(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }

struct survey {
    const struct job *job;
    struct aa_rank_range of[AA_MAX_SHARES];
};

static void survey_share(void *context, struct aa_share share) {
    struct survey *survey = context;
    const struct job *job = survey->job;
    const char *values = job->source + share.first * job->size;
    survey->of[share.number] = job->kernels->survey(values, share.end - share.first);
}

static struct aa_rank_range rank_range(const struct job *job, bool is_shared) {
    if (!is_shared) return job->kernels->survey(job->source, job->length);
    struct survey survey;
    survey.job = job;
    struct aa_shares shares = aa_plan_shares(job->length, SURVEY_COST);
    aa_run_shares(shares, survey_share, &survey);
    struct aa_rank_range all = survey.of[0];
    for (int k = 1; k < shares.count; k++) {
        const struct aa_rank_range *each = &survey.of[k];
        all.low = each->low < all.low ? each->low : all.low;
        all.high = each->high > all.high ? each->high : all.high;
        all.any_bits |= each->any_bits;
        all.all_bits &= each->all_bits;
    }
    return all;
}

static void choose_packing(struct job *job, bool is_shared) {
    int position_bits = bit_length(job->length - 1), room = AA_KEY_BITS - position_bits;
    struct aa_rank_range range = {.high = UINT64_MAX >> (64 - 8 * job->size), .any_bits = 1};
    if (8 * job->size > room) range = rank_range(job, is_shared);
    uint64_t varying = range.any_bits ^ range.all_bits;
    job->packing = (struct aa_packing){
        .flip = job->descending ? UINT64_MAX : 0,
        .base = job->descending ? ~range.high : range.low,
        .shift = aa_greater(bit_length(range.high - range.low) - room, 0),
        .settled = varying ? __builtin_ctzll(varying) : 0,
        .position_bits = position_bits,
    };
}

static bool is_ascending(const uint64_t *keys, int64_t count) {
    for (int64_t i = 1; i < count; i++)
        if (keys[i] < keys[i - 1]) return false;
    return true;
}

static void insert_keys(uint64_t *keys, int64_t count) {
    for (int64_t i = 1, k; i < count; i++) {
        uint64_t moved = keys[i];
        for (k = i; k && keys[k - 1] > moved; k--) keys[k] = keys[k - 1];
        keys[k] = moved;
    }
}

static void sort_keys(const struct job *job, struct aa_packing packing, uint64_t *keys,
                      int64_t count) {
    if (count <= FEW)
        insert_keys(keys, count);
    else if (!is_ascending(keys, count))
        job->sorter(keys, count, NULL); /* which works in place, and cannot fail */
    if (packing.shift <= packing.settled) return;

    uint64_t positions = aa_position_mask(&packing);
    packing.shift = aa_greater(packing.shift - (AA_KEY_BITS - packing.position_bits), 0);
    for (int64_t i = 1; i < count; i++) {
        if ((keys[i] ^ keys[i - 1]) > positions) continue;
        int64_t first = i - 1;
        while (i < count && (keys[i] ^ keys[first]) <= positions) i++;
        job->kernels->repack(job->source, i - first, packing, keys + first);
        sort_keys(job, packing, keys + first, i - first);
    }
}

static void keys_to_order(void *context, char *memory, int64_t count) {
    const struct job *job = context;
    uint64_t *keys = (uint64_t *)memory, positions = aa_position_mask(&job->packing);
    sort_keys(job, job->packing, keys, count);
    for (int64_t i = 0; i < count; i++) keys[i] &= positions;
}

static void skip_rows(struct job *job, int64_t rows) {
    job->source += rows * job->length * job->size;
    job->target += rows * job->length;
}

static void order_rows(void *context, struct aa_share share) {
    struct job job = *(const struct job *)context;
    skip_rows(&job, share.first);
    for (int64_t row = share.first; row < share.end; row++, skip_rows(&job, 1)) {
        choose_packing(&job, false);
        job.kernels->pack(job.source, 0, job.length, job.packing, job.target);
        keys_to_order(&job, (char *)job.target, job.length);
    }
}

static const void *read_keys(void *context, int64_t first, int64_t count, void *room) {
    const struct job *job = context;
    job->kernels->pack(job->source, first, count, job->packing, room);
    return room;
}

/* A run that may be sorted again has to lie in one bucket. */
static void keep_runs_whole(void *context, void *pivot) {
    const struct aa_packing *packing = &((const struct job *)context)->packing;
    if (packing->shift > packing->settled) *(uint64_t *)pivot &= ~aa_position_mask(packing);
}

void aa_argsort(int dtype, aa_sorter *sort_doubles, const char *source, int64_t *target,
                int64_t rows, int64_t length, bool descending) {
    struct job job = {
        .kernels = aa_order_kernels(dtype),
        .sorter = sort_doubles,
        .source = source,
        .target = (uint64_t *)target,
        .length = length,
        .size = aa_sizes[dtype],
        .descending = descending,
    };
    for (; rows && aa_is_worth_splitting(rows, length); rows--, skip_rows(&job, 1)) {
        choose_packing(&job, true);
        struct aa_split split = {AA_INT64, length,    (char *)job.target, sort_doubles,
                                 &job,     read_keys, keep_runs_whole,    keys_to_order};
        if (!aa_sort_split(&split)) break;
    }
    aa_in_shares(rows, (double)length * AA_SORT_COST, order_rows, &job);
}
