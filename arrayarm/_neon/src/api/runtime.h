/* What Python calls to set up the instruction set, the thread pool and the memory cache. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* The address of the `struct aa_entry_points`. */
uintptr_t aa_entry_points(void);

/* The sizes at which kernels change their ways. Tests lower them to reach every path. */
struct aa_thresholds {
    int64_t work_per_thread;  /* elements, times their cost, that repay waking a thread */
    int64_t min_item;         /* the least work that a thread claims at a time */
    int64_t stream_bytes;     /* an output this large is written around the caches */
    int64_t flat_up_to;       /* adjacent elements that are reduced or copied without a plan */
    int64_t reduce_tile_bytes;
    int64_t min_chunk;        /* elements in a chunk of a reduction, */
    int64_t min_chunk_length; /* and for each of its outputs */
    int64_t scan_run;         /* elements of a long running sum that are added in order */
};
extern struct aa_thresholds aa_thresholds;

/* Instruction sets that this processor runs, best first. NULL past the last. */
const char *aa_isa_available(int rank);
/* Returns 0, and changes nothing, if the set is not available. The best is in use until then. */
int aa_isa_select(const char *name);
const char *aa_isa_name(void);

enum { AA_MAX_THREADS = 256 };

void aa_pool_set_width(int threads);
/* How many threads a job may use, the caller included. */
int aa_pool_width(void);
/* Keeps wide jobs on these cores, as far as the caller's own affinity allows. */
void aa_pool_set_cores(const int *cores, int count);
/* How many items the pool's own threads, as opposed to its callers, have run. */
long long aa_pool_items_helped(void);
/* A size of 0 leaves that level at its default. */
void aa_set_cache_sizes(size_t l1, size_t l2, size_t l3);

/* Memory with arbitrary contents, aligned to a cache line, or NULL. Freed blocks are kept for
 * reuse. For blocks under 1 MiB the caller must hold a lock, as the core holds Python's. */
void *aa_block_allocate(size_t bytes);
void aa_block_free(void *block, size_t bytes);
/* Caps the bytes kept in freed blocks, and releases what is over the cap. */
void aa_block_set_cache_limit(size_t bytes);
size_t aa_block_cached_bytes(void);
