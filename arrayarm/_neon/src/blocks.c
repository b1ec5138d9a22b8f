/* Memory for arrays.
 *
 * Faulting in fresh pages costs more than most kernels do, and malloc gives mid-sized blocks back
 * to the system. So freed blocks are kept for the next request of about their size, and large ones
 * start on a huge page.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "api/runtime.h"

enum {
    HUGE_PAGE = 2 << 20,
    LARGE_FROM = 1 << 20,
    CACHE_SLOTS = 64,
    /* Smaller blocks come in four sizes for each power of two. */
    CACHE_LINE = 64,
    SIZE_CLASSES = 80,
    MAX_SMALL_BYTES = 32 << 20,
    /* A block serves a request that leaves at most one part in this many unused. */
    WASTE_DIVISOR = 8,
};

/* A rounded or reused block would hide an overrun, or the use of a freed one. */
#ifdef __SANITIZE_ADDRESS__
#define KEEPS_SMALL_BLOCKS 0
#else
#define KEEPS_SMALL_BLOCKS 1
#endif

static struct {
    char *blocks[CACHE_SLOTS]; /* oldest first */
    int count;
    size_t bytes, limit;
} cache;

static struct {
    void *newest[SIZE_CLASSES]; /* each holds the address of the next */
    size_t bytes;
    int victim; /* the class that gives way next */
} small;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t page;

/* A block's size is stored in a page of its own, just before the block. */
static size_t *size_of(char *block)
{
    return (size_t *)(block - page);
}

static size_t round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

static char *map_block(size_t bytes)
{
    /* Filling up the last huge page saves hundreds of faults, where it wastes little. */
    size_t size = round_up(bytes, HUGE_PAGE);
    if (size - bytes > size / WASTE_DIVISOR)
        size = round_up(bytes, page);

    size_t mapped = size + HUGE_PAGE;
    char *start = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;

    char *block = (char *)round_up((uintptr_t)start + page, HUGE_PAGE);
    size_t before = block - page - start, after = start + mapped - (block + size);
    if (before)
        munmap(start, before);
    if (after)
        munmap(block + size, after);
    madvise(block - page, page + size, MADV_HUGEPAGE);
    *size_of(block) = size;
    return block;
}

static void unmap_block(char *block)
{
    munmap(block - page, page + *size_of(block));
}

static char *remove_slot(int slot)
{
    char *block = cache.blocks[slot];
    cache.count--;
    cache.bytes -= *size_of(block);
    memmove(&cache.blocks[slot], &cache.blocks[slot + 1], (cache.count - slot) * sizeof block);
    return block;
}

static void shrink_cache(size_t bytes, int count)
{
    while (cache.bytes > bytes || cache.count > count)
        unmap_block(remove_slot(0));
}

/* Newest first, since that block may still be in the processor's cache. */
static char *take_cached(size_t bytes)
{
    for (int slot = cache.count - 1; slot >= 0; slot--) {
        size_t size = *size_of(cache.blocks[slot]);
        if (size >= bytes && size - bytes <= size / WASTE_DIVISOR)
            return remove_slot(slot);
    }
    return NULL;
}

/* The first eight classes are a cache line apart, and later ones grow by quarters. */
static int class_of(size_t bytes)
{
    size_t lines = bytes ? (bytes - 1) / CACHE_LINE : 0;
    int shift = lines < 8 ? 0 : 61 - __builtin_clzll(lines);
    return 4 * shift + (int)(lines >> shift);
}

static size_t class_bytes(int class)
{
    int shift = class < 8 ? 0 : class / 4 - 1;
    return (size_t)(class - 4 * shift + 1) * CACHE_LINE << shift;
}

static void *take_small(int class)
{
    void **block = small.newest[class];
    small.newest[class] = *block;
    small.bytes -= class_bytes(class);
    return block;
}

static void shrink_small(size_t bytes)
{
    while (small.bytes > bytes) {
        if (small.newest[small.victim])
            free(take_small(small.victim));
        else
            small.victim = (small.victim + 1) % SIZE_CLASSES;
    }
}

static size_t small_limit(void)
{
    size_t share = KEEPS_SMALL_BLOCKS ? cache.limit / 4 : 0;
    return share < MAX_SMALL_BYTES ? share : MAX_SMALL_BYTES;
}

/* Neighbours must not start just past one another within a page: a processor then takes a loop's
 * loads to depend on its stores. */
enum { STAGGERED_FROM = 1 << 14, STAGGER = 17 * CACHE_LINE };

static void *new_block(size_t bytes)
{
    void *block = NULL;
    if (bytes >= LARGE_FROM)
        return map_block(bytes);
    size_t size = KEEPS_SMALL_BLOCKS ? class_bytes(class_of(bytes)) : bytes;
    if (KEEPS_SMALL_BLOCKS && size >= STAGGERED_FROM)
        size += STAGGER;
    return posix_memalign(&block, CACHE_LINE, size) ? NULL : block;
}

void *aa_block_allocate(size_t bytes)
{
    if (bytes < LARGE_FROM && small.newest[class_of(bytes)])
        return take_small(class_of(bytes));
    if (bytes > PTRDIFF_MAX)
        return NULL;
    pthread_mutex_lock(&lock);
    void *block = bytes < LARGE_FROM ? NULL : take_cached(bytes);
    if (!block)
        block = new_block(bytes);
    if (!block) {
        shrink_cache(0, 0);
        shrink_small(0);
        block = new_block(bytes);
    }
    pthread_mutex_unlock(&lock);
    return block;
}

/* Under a limit on the address space, a block that we keep is one that NumPy cannot have. */
static int is_space_limited(void)
{
    struct rlimit space;
    return getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY;
}

static void free_large(char *block)
{
    size_t size = *size_of(block);
    pthread_mutex_lock(&lock);
    if (is_space_limited()) {
        shrink_cache(0, 0);
        unmap_block(block);
    } else if (size > cache.limit) {
        unmap_block(block);
    } else {
        shrink_cache(cache.limit - size, CACHE_SLOTS - 1);
        cache.blocks[cache.count++] = block;
        cache.bytes += size;
    }
    pthread_mutex_unlock(&lock);
}

void aa_block_free(void *block, size_t bytes)
{
    if (bytes >= LARGE_FROM) {
        free_large(block);
        return;
    }
    int class = class_of(bytes);
    size_t size = class_bytes(class);
    if (size > small_limit()) {
        free(block);
        return;
    }
    shrink_small(small_limit() - size);
    *(void **)block = small.newest[class];
    small.newest[class] = block;
    small.bytes += size;
}

void aa_block_set_cache_limit(size_t bytes)
{
    pthread_mutex_lock(&lock);
    cache.limit = bytes;
    shrink_cache(bytes, CACHE_SLOTS);
    shrink_small(small_limit());
    pthread_mutex_unlock(&lock);
}

size_t aa_block_cached_bytes(void)
{
    pthread_mutex_lock(&lock);
    size_t bytes = cache.bytes;
    pthread_mutex_unlock(&lock);
    return bytes;
}

/* After a fork both processes would have to copy a cached block, a small page at a time. */
static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    shrink_cache(0, 0);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void set_up(void)
{
    page = (size_t)sysconf(_SC_PAGESIZE);
    pthread_atfork(before_fork, after_fork, after_fork);
}
