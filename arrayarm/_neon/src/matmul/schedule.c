#include "schedule.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "api/matmul.h"
#include "pool.h"

/* Looks for a ready step this often before it offers the core to another thread. */
#define LOOKS_BEFORE_YIELD 4096

/* Where one worker is in its region. Steps are numbered through all regions, so that a single
 * word names both. Others take steps here only once no region is left for the owner to move to. */
struct aa_cursor {
    /* The next step to take. The owner takes a region's first, so a multiple of steps is "none". */
    _Atomic int64_t next;
    /* For each place in the period, one more than the last step that ended there. */
    _Atomic int64_t ended[AA_MAX_PERIOD];
    char apart_from_next_cursor[128];
};

double aa_matmul_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static int64_t steps_left(const struct aa_schedule *s, int64_t next) {
    int64_t step = next % s->steps;
    return step ? s->steps - step : 0;
}

static bool is_ready(const struct aa_schedule *s, struct aa_cursor *cursor, int64_t next) {
    int64_t step = next % s->steps;
    return step != 0 && (step < s->period || cursor->ended[step % s->period] > next - s->period);
}

/* Returns the step taken, or -1. A step is never held while it waits for another. */
static int64_t take_step(const struct aa_schedule *s, struct aa_cursor *cursor) {
    int64_t next = cursor->next;
    while (is_ready(s, cursor, next))
        if (atomic_compare_exchange_weak(&cursor->next, &next, next + 1)) return next;
    return -1;
}

static int64_t take_region(struct aa_schedule *s) {
    if (s->regions_taken >= s->regions) return -1;
    int64_t region = s->regions_taken++;
    return region < s->regions ? region : -1;
}

static bool any_steps_left(const struct aa_schedule *s) {
    for (int i = 0; s->cursors && i < s->workers; i++)
        if (steps_left(s, s->cursors[i].next)) return true;
    return false;
}

/* Of the cursors with a step ready, the one with the most to do. */
static struct aa_cursor *furthest_behind(const struct aa_schedule *s) {
    struct aa_cursor *chosen = NULL;
    int64_t most = 0;
    for (int i = 0; i < s->workers; i++) {
        int64_t next = s->cursors[i].next;
        if (steps_left(s, next) > most && is_ready(s, &s->cursors[i], next)) {
            chosen = &s->cursors[i];
            most = steps_left(s, next);
        }
    }
    return chosen;
}

static bool is_late(const struct aa_schedule *s) {
    return isfinite(s->deadline) && aa_matmul_clock() >= s->deadline;
}

/* Runs a step that was taken from a cursor, then those after it. Returns false at the deadline. */
static bool follow(struct aa_schedule *s, struct aa_cursor *cursor, int64_t taken,
                   struct aa_workspace *workspace) {
    workspace->seat = cursor - s->cursors;
    for (; taken >= 0; taken = take_step(s, cursor)) {
        int64_t step = taken % s->steps;
        s->run(s->context, taken / s->steps, step, workspace);
        atomic_store_explicit(&cursor->ended[step % s->period], taken + 1, memory_order_release);
        if (is_late(s)) return false;
    }
    return true;
}

static void run_stepped_regions(struct aa_schedule *s, struct aa_cursor *own,
                                struct aa_workspace *workspace) {
    if (!follow(s, own, take_step(s, own), workspace)) return;
    for (int64_t region; (region = take_region(s)) >= 0;) {
        own->next = region * s->steps + 1;
        if (!follow(s, own, region * s->steps, workspace)) return;
    }
    for (int looks = 0; any_steps_left(s);) {
        struct aa_cursor *other = furthest_behind(s);
        if (other) {
            if (!follow(s, other, take_step(s, other), workspace)) return;
            looks = 0;
        } else if (is_late(s)) {
            return;
        } else if (++looks == LOOKS_BEFORE_YIELD) {
            sched_yield();
            looks = 0;
        }
    }
}

static void work(void *context, int64_t item, int worker) {
    (void)worker;
    struct aa_schedule *s = context;
    struct aa_workspace workspace = {0};
    if (s->scratch_bytes && !(workspace.scratch = aa_scratch(s->scratch_bytes))) {
        s->out_of_memory = true;
    } else if (s->cursors) {
        run_stepped_regions(s, &s->cursors[item], &workspace);
    } else {
        for (int64_t region; (region = take_region(s)) >= 0;) {
            s->run(s->context, region, 0, &workspace);
            if (is_late(s)) return;
        }
    }
}

int aa_schedule_run(struct aa_schedule *s, double deadline) {
    if (s->steps > 1 && !s->cursors && !(s->cursors = calloc(s->workers, sizeof *s->cursors)))
        return AA_MATMUL_NO_MEMORY;
    s->deadline = deadline;
    if (s->workers == 1)
        work(s, 0, 0);
    else
        aa_parallel_for(s->workers, s->workers, work, s);
    if (s->regions_taken >= s->regions && !any_steps_left(s)) return AA_MATMUL_DONE;
    return s->out_of_memory ? AA_MATMUL_NO_MEMORY : AA_MATMUL_PAUSED;
}

void aa_schedule_release(struct aa_schedule *s) {
    free(s->cursors);
    s->cursors = NULL;
}
