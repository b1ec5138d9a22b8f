/* Fills adjacent elements, on the pool. */
#include <string.h>

#include "pool.h"
#include "steps.h"

enum {
    PARALLEL_FROM_BYTES = 1 << 20,
    SMALL_ITEM_BYTES = 1 << 18,
    LARGE_ITEM_BYTES = 1 << 21, /* a huge page, so that threads seldom wait on the same fault */
    LARGE_FROM_BYTES = 1 << 25,
    /* Stores go around the caches from this size, or from that of the last level if it is less. */
    STREAM_FROM_BYTES = 1 << 25,
};

struct job {
    char *output;
    size_t bytes, item_bytes;
    uint64_t pattern[2];
    bool streaming;
};

static void fill_item(void *context, int64_t item, int worker) {
    (void)worker;
    const struct job *job = context;
    size_t start = item * job->item_bytes, left = job->bytes - start;
    AA_SELECT(aa_tile_kernels)
        ->fill(job->output + start, left < job->item_bytes ? left : job->item_bytes,
               (const char *)job->pattern, job->streaming);
}

static uint64_t repeated_word(const char *value, size_t bytes) {
    uint64_t word = 0;
    if (bytes >= sizeof word) {
        memcpy(&word, value, sizeof word);
        return word;
    }
    for (size_t i = 0; i < sizeof word; i++)
        word |= (uint64_t)(uint8_t)value[i & (bytes - 1)] << 8 * i;
    return word;
}

void aa_fill(char *output, size_t bytes, const char *value, size_t value_bytes) {
    struct job job = {.output = output, .bytes = bytes, .item_bytes = bytes};
    uint64_t low = repeated_word(value, value_bytes);
    uint64_t high = value_bytes == sizeof job.pattern ? repeated_word(value + 8, 8) : low;
    job.pattern[0] = low;
    job.pattern[1] = high;
    if (bytes < PARALLEL_FROM_BYTES) {
        if (low | high) fill_item(&job, 0, 0);
        else memset(output, 0, bytes);
        return;
    }
    job.item_bytes = bytes < LARGE_FROM_BYTES ? SMALL_ITEM_BYTES : LARGE_ITEM_BYTES;
    job.streaming = bytes >= STREAM_FROM_BYTES || bytes >= aa_cache_sizes().l3;
    int64_t items = (bytes + job.item_bytes - 1) / job.item_bytes;
    aa_parallel_for(items, aa_pool_width(), fill_item, &job);
}
