/* Gathers by several arrays of indices, which may be broadcast and of any signed or narrow dtype.
 *
 * A tile of offsets is summed one array at a time, and then its items are moved. */
#include <stdatomic.h>
#include <string.h>

#include "ranges.h"
#include "select.h"

enum {
    TILE = 256,
    INDEX_COST = 3,
    /* A last loop shorter than this costs more to start than to run, so another goes inside it. */
    SHORT_LOOP = 12,
};

struct job {
    const struct aa_gather_plan *plan;
    int inner;     /* the loop that tiles run along */
    int64_t tiles; /* in that loop */
    atomic_bool is_out_of_range;
};

#define ADD_OFFSETS(Index)                                          \
    for (int i = 0; i < count; i++) {                               \
        int64_t at = (int64_t)*(const Index *)(indices + i * step); \
        if (!aa_locate(&at, length)) return false;                  \
        offsets[i] += at * stride;                                  \
    }                                                               \
    return true

static bool add_offsets(const struct aa_picker *picker, const char *indices, int64_t step,
                        int count, int64_t *restrict offsets) {
    int64_t length = picker->length, stride = picker->stride;
    switch (picker->dtype) {
    case AA_INT8: ADD_OFFSETS(int8_t);
    case AA_INT16: ADD_OFFSETS(int16_t);
    case AA_INT32: ADD_OFFSETS(int32_t);
    case AA_UINT8: ADD_OFFSETS(uint8_t);
    case AA_UINT16: ADD_OFFSETS(uint16_t);
    case AA_UINT32: ADD_OFFSETS(uint32_t);
    default: ADD_OFFSETS(int64_t);
    }
}

INLINE void move(const char *source, const int64_t *offsets, int count, char *target, int64_t step,
                 size_t size) {
    for (int i = 0; i < count; i++) memcpy(target + i * step, source + offsets[i], size);
}

/* One array of int64 indices needs no offsets to be summed. */
INLINE bool move_by(const struct aa_picker *picker, const int64_t *indices, const char *source,
                    int count, char *target, int64_t step, size_t size) {
    int64_t length = picker->length, stride = picker->stride;
    for (int i = 0; i < count; i++) {
        int64_t at = indices[i];
        if (!aa_locate(&at, length)) return false;
        memcpy(target + i * step, source + at * stride, size);
    }
    return true;
}

/* `at` is the tile's first step in each loop. */
static bool gather_tile(const struct aa_gather_plan *plan, const int64_t *at, int inner) {
    const struct aa_gather_loop *along = &plan->loops[inner];
    int count = aa_lesser(TILE, along->length - at[inner]);
    int64_t offsets[TILE], source = 0, target = 0;
    for (int axis = 0; axis < plan->loop_count; axis++) {
        source += at[axis] * plan->loops[axis].source;
        target += at[axis] * plan->loops[axis].target;
    }
    bool is_plain = plan->picker_count == 1 && plan->pickers[0].dtype == AA_INT64 &&
                    along->indices[0] == sizeof(int64_t) && !along->source;
    for (int i = 0; i < count && !is_plain; i++) offsets[i] = i * along->source;
    for (int k = 0; k < plan->picker_count; k++) {
        const struct aa_picker *picker = &plan->pickers[k];
        const char *indices = picker->indices;
        for (int axis = 0; axis < plan->loop_count; axis++)
            indices += at[axis] * plan->loops[axis].indices[k];
        if (is_plain)
            return BY_SIZE(plan->size, move_by, picker, (const int64_t *)indices,
                           plan->source + source, count, plan->target + target, along->target);
        int64_t step = along->indices[k];
        if (!add_offsets(picker, indices, step, step ? count : 1, step ? offsets : &source))
            return false;
    }
    BY_SIZE(plan->size, move, plan->source + source, offsets, count, plan->target + target,
            along->target);
    return true;
}

static void gather_share(void *context, struct aa_share share) {
    struct job *job = context;
    const struct aa_gather_plan *plan = job->plan;
    int64_t at[AA_GATHER_LOOPS], rest = share.first;
    for (int axis = plan->loop_count - 1; axis >= 0; axis--) {
        int64_t steps = axis == job->inner ? job->tiles : plan->loops[axis].length;
        at[axis] = rest % steps * (axis == job->inner ? TILE : 1);
        rest /= steps;
    }
    for (int64_t tile = share.first; tile < share.end; tile++) {
        if (!gather_tile(plan, at, job->inner)) {
            job->is_out_of_range = true;
            return;
        }
        for (int axis = plan->loop_count - 1; axis >= 0; axis--) {
            at[axis] += axis == job->inner ? TILE : 1;
            if (at[axis] < plan->loops[axis].length) break;
            at[axis] = 0;
        }
    }
}

bool aa_gather(const struct aa_gather_plan *plan) {
    const struct aa_gather_loop *loops = plan->loops;
    int inner = plan->loop_count - 1;
    for (int axis = inner - 1; axis >= 0 && loops[inner].length < SHORT_LOOP; axis--)
        if (loops[axis].length > loops[inner].length) inner = axis;
    struct job job = {plan, inner, aa_pieces(loops[inner].length, TILE), false};
    int64_t tiles = job.tiles;
    for (int axis = 0; axis < plan->loop_count; axis++)
        if (axis != inner) tiles *= loops[axis].length;
    double cost = aa_move_cost(plan->size) + plan->picker_count * INDEX_COST;
    aa_in_shares(tiles, cost * loops[inner].length / job.tiles, gather_share, &job);
    return !job.is_out_of_range;
}
