/* Shares work among threads with no barrier, so that a slow core adds to the fast ones.
 *
 * The work is regions of equally many steps. A thread takes a region and runs its steps in order,
 * which keeps what it packed in its own cache. Once every region is taken, it takes single steps
 * from the others' regions. A run can pause after any step and be resumed. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { AA_MAX_PERIOD = 256 };

/* What one thread keeps from step to step. */
struct aa_workspace {
    char *scratch;
    /* The block of B that is packed in the scratch, if any. */
    const char *packed_b;
    int64_t packed_depth, packed_cols;
    /* Below `workers`, and the same for every step of a region that has several. No two regions
     * that are under way have the same seat. */
    int seat;
};

struct aa_schedule {
    void (*run)(const void *context, int64_t region, int64_t step, struct aa_workspace *workspace);
    const void *context;
    int64_t regions, steps;
    /* A step starts only once the one `period` before it in its region has ended. */
    int64_t period;
    int workers;
    size_t scratch_bytes;

    /* The rest is the scheduler's own, and starts as zeros. */
    _Atomic int64_t regions_taken;
    struct aa_cursor *cursors;
    double deadline;
    atomic_bool out_of_memory;
};

/* Seconds on a steady clock. */
double aa_matmul_clock(void);

/* Runs until the end or the deadline, which may be infinite. Returns an AA_MATMUL_ status. */
int aa_schedule_run(struct aa_schedule *schedule, double deadline);
void aa_schedule_release(struct aa_schedule *schedule);
