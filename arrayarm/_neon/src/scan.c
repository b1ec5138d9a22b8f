/* Running sums and products. Lines are shared out whole, and each is scanned in order, except that
 * a long one is cut into runs whose lengths depend on nothing but its own. */
#include <math.h>
#include <sched.h>
#include <stdatomic.h>

#include "api/runtime.h"
#include "pool.h"
#include "ranges.h"
#include "select.h"

enum {
    STRIP = 1024, /* the most lines that lie side by side and run together */
    MIN_STRIP = 32, /* and the fewest that are worth a thread, at two cache lines or more a row */
    /* A link of a long line is this many runs, whose additions hide each other's latency. */
    RUNS = 4,
    /* Fewer links would spend most of their time waiting for the first. */
    MIN_LINKS = 8,
    SPINS_BEFORE_YIELDING = 1 << 14,
    SCAN_COST = 3,
};

typedef void scan_lines(const void *source, void *target, int64_t length, int64_t inner, int width);

/* Scans `width` adjacent lines, whose elements are `inner` apart. */
#define LINES(name, Type, Total, OPERATOR)                                                     \
    static void name(const void *from, void *to, int64_t length, int64_t inner, int width) {   \
        const Type *restrict source = from;                                                    \
        Type *restrict target = to;                                                            \
        if (inner == 1) {                                                                      \
            Total total = target[0] = source[0];                                               \
            for (int64_t i = 1; i < length; i++) target[i] = total = total OPERATOR source[i]; \
            return;                                                                            \
        }                                                                                      \
        Total totals[STRIP];                                                                   \
        for (int k = 0; k < width; k++) totals[k] = target[k] = source[k];                     \
        for (int64_t at = inner; at < length * inner; at += inner)                             \
            for (int k = 0; k < width; k++)                                                    \
                target[at + k] = totals[k] = totals[k] OPERATOR source[at + k];                \
    }

LINES(sum_integers, uint64_t, uint64_t, +)
LINES(sum_singles, float, double, +) /* a running sum in single precision would drift */
LINES(sum_doubles, double, double, +)
LINES(multiply_integers, uint64_t, uint64_t, *)
LINES(multiply_singles, float, float, *)
LINES(multiply_doubles, double, double, *)

struct lines {
    scan_lines *scan;
    const char *source;
    char *target;
    int64_t length, inner, strips;
    int width, size;
};

static void scan_strips(void *context, struct aa_share share) {
    struct lines job = *(const struct lines *)context;
    int64_t outer = share.first / job.strips, column = share.first % job.strips * job.width;
    for (int64_t strip = share.first; strip < share.end; strip++) {
        int64_t at = (outer * job.length * job.inner + column) * job.size;
        int width = aa_lesser(job.width, job.inner - column);
        job.scan(job.source + at, job.target + at, job.length, job.inner, width);
        column += job.width;
        if (column >= job.inner) column = 0, outer++;
    }
}

/* The sum of a long line. A link totals its runs, waits to be handed the total before it, hands on
 * its own, and then writes its elements while they are still in its cache. */
struct chain {
    const void *source;
    void *target;
    int64_t length, run;
    _Atomic int64_t turn;
    union {
        uint64_t integer;
        double real;
    } total;
};

/* Links are claimed in order, so the one that is awaited is running. */
static void await_turn(const struct chain *chain, int64_t link) {
    for (int spins = 0; atomic_load_explicit(&chain->turn, memory_order_acquire) != link;) {
        if (spins < SPINS_BEFORE_YIELDING)
            spins++;
        else
            sched_yield();
    }
}

static void pass_turn(struct chain *chain, int64_t link) {
    atomic_store_explicit(&chain->turn, link + 1, memory_order_release);
}

/* An element is the total before its run plus the sum within it, and the next run starts from the
 * last of those, so sums of positive terms never fall. The ragged last link goes in order, as does
 * one that is not finite, which may have overflowed only for being cut. */
#define LINK(name, Type, Total, field, ZERO, IS_FINITE)                                          \
    static void name(void *context, int64_t link, int worker) {                                  \
        (void)worker;                                                                            \
        struct chain *chain = context;                                                           \
        int64_t run = chain->run, first = link * RUNS * run;                                     \
        int64_t count = aa_lesser(RUNS * run, chain->length - first);                            \
        const Type *restrict source = (const Type *)chain->source + first;                       \
        Type *restrict target = (Type *)chain->target + first;                                   \
        Total sums[RUNS], before[RUNS];                                                          \
        for (int k = 0; k < RUNS; k++) sums[k] = ZERO;                                           \
        if (count == RUNS * run)                                                                 \
            for (int64_t i = 0; i < run; i++)                                                    \
                for (int k = 0; k < RUNS; k++) sums[k] += source[k * run + i];                   \
        await_turn(chain, link);                                                                 \
        Total total = link ? chain->total.field : ZERO;                                          \
        for (int k = 0; k < RUNS; k++) before[k] = total, total += sums[k], sums[k] = ZERO;      \
        bool is_cut = count == RUNS * run && IS_FINITE;                                          \
        if (!is_cut) {                                                                           \
            total = before[0];                                                                   \
            for (int64_t i = 0; i < count; i++) target[i] = total += source[i];                  \
        }                                                                                        \
        chain->total.field = total;                                                              \
        pass_turn(chain, link);                                                                  \
        if (is_cut)                                                                              \
            for (int64_t i = 0; i < run; i++)                                                    \
                for (int k = 0; k < RUNS; k++)                                                   \
                    target[k * run + i] = before[k] + (sums[k] += source[k * run + i]);          \
    }

LINK(link_integers, uint64_t, uint64_t, integer, 0, true)
LINK(link_singles, float, double, real, -0.0, isfinite(total))
LINK(link_doubles, double, double, real, -0.0, isfinite(total))

static void sum_long_lines(int dtype, const char *source, char *target, int64_t outer,
                           int64_t length) {
    int64_t run = aa_thresholds.scan_run, bytes = length * aa_sizes[dtype];
    for (int64_t i = 0; i < outer; i++) {
        struct chain chain = {source + i * bytes, target + i * bytes, length, run, 0, {0}};
        aa_parallel_for(aa_pieces(length, RUNS * run), aa_threads_for((double)length * SCAN_COST),
                        dtype == AA_FLOAT64   ? link_doubles
                        : dtype == AA_FLOAT32 ? link_singles
                                              : link_integers,
                        &chain);
    }
}

static scan_lines *scan_for(int dtype, bool multiply) {
    if (dtype == AA_FLOAT64) return multiply ? multiply_doubles : sum_doubles;
    if (dtype == AA_FLOAT32) return multiply ? multiply_singles : sum_singles;
    if (dtype == AA_INT64 || dtype == AA_UINT64) return multiply ? multiply_integers : sum_integers;
    return NULL;
}

/* Strips are as wide as leaves one for each thread, since wide ones stream best. */
static int strip_width(int64_t outer, int64_t length, int64_t inner) {
    int workers = aa_threads_for((double)outer * length * inner * SCAN_COST);
    int64_t strips = aa_pieces(inner, STRIP);
    if (outer < workers) strips = aa_pieces(strips, workers) * workers;
    return aa_pieces(aa_pieces(inner, strips), MIN_STRIP) * MIN_STRIP;
}

bool aa_scan(int dtype, bool multiply, const char *source, char *target, int64_t outer,
             int64_t length, int64_t inner) {
    scan_lines *scan = scan_for(dtype, multiply);
    if (!scan) return false;
    if (inner == 1 && !multiply && length >= MIN_LINKS * RUNS * aa_thresholds.scan_run) {
        sum_long_lines(dtype, source, target, outer, length);
    } else if (outer == 1 && inner <= MIN_STRIP) {
        scan(source, target, length, inner, inner);
    } else {
        int width = inner == 1 ? 1 : strip_width(outer, length, inner);
        int64_t strips = aa_pieces(inner, width);
        struct lines job = {scan, source, target, length, inner, strips, width, aa_sizes[dtype]};
        double cost = (double)length * inner / strips * SCAN_COST;
        aa_in_shares(outer * strips, cost, scan_strips, &job);
    }
    return true;
}
