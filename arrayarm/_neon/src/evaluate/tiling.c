#include "tiling.h"

#include "api/runtime.h"
#include "isa.h"
#include "pool.h"

enum {
    MIN_TILE = 256,
    MAX_TILE = 16384,
    /* Threads claim items, of which a job has about this many. */
    ITEMS = 64,
    MAX_ITEM = 1 << 19,
    SCATTERED_COST = 8,
    MIN_STREAM_BYTES = 1 << 23,
};

struct aa_thresholds aa_thresholds = {
    .work_per_thread = 1 << 16,
    .min_item = 1 << 14,
    .stream_bytes = 1 << 25,
    .flat_up_to = 1 << 17,
    .reduce_tile_bytes = 24576,
    .min_chunk = 1 << 15,
    .min_chunk_length = 256,
    .scan_run = 2000, /* four fit the L2 cache, and do not share the sets of the L1 */
};

void aa_start_plan(struct aa_plan *plan, const struct aa_program *program) {
    plan->step_count = program->step_count;
    for (int i = 0; i < program->step_count; i++)
        plan->steps[i] = (struct aa_step){.code = program->steps[i]};
    plan->axes[0] = (struct aa_axis){.length = 1, .extent = 1};
    plan->axis_count = 1;
    plan->streams_output = false;
}

struct aa_axis *aa_add_axis(struct aa_plan *plan, const struct aa_program *program,
                            const struct aa_loop *loop, int output_size) {
    struct aa_axis *axis = &plan->axes[plan->axis_count++];
    *axis = (struct aa_axis){.length = loop->length, .extent = 1, .reduced = loop->reduced};
    for (int k = 0; k < program->input_count; k++)
        axis->strides[k] = loop->strides[k] * aa_sizes[program->input_dtypes[k]];
    axis->strides[AA_OUTPUT] = loop->strides[AA_OUTPUT] * output_size;
    axis->strides[AA_POSITION] = loop->strides[AA_POSITION];
    return axis;
}

/* Lets a step take over the buffer of a value that is no longer needed, which keeps a tile within
 * the L1 cache. Inputs keep their buffers, since the next tile may want the same values. */
static void share_buffers(struct aa_plan *plan) {
    struct aa_step *steps = plan->steps;
    uint8_t last_read[AA_MAX_STEPS], spare[AA_MAX_STEPS];
    int spare_count = 0;
    for (int i = 0; i < plan->step_count; i++)
        for (int k = 0; k < aa_arities[steps[i].code.operation]; k++)
            last_read[steps[i].code.args[k]] = i;
    for (int i = 0; i < plan->step_count; i++) {
        steps[i].owner = i;
        if (aa_is_leaf(&steps[i]) || steps[i].access == AA_UNIFORM) continue;
        for (int k = 0; k < aa_arities[steps[i].code.operation]; k++) {
            int arg = steps[i].code.args[k];
            if (last_read[arg] != i || aa_is_leaf(&steps[arg]) || steps[arg].access == AA_UNIFORM)
                continue;
            last_read[arg] = 0; /* once, however many operands it is */
            spare[spare_count++] = steps[arg].owner;
        }
        for (int k = spare_count - 1; k >= 0; k--) {
            if (aa_sizes[steps[spare[k]].code.dtype] != aa_sizes[steps[i].code.dtype]) continue;
            steps[i].owner = spare[k];
            spare[k] = spare[--spare_count];
            break;
        }
    }
}

int64_t aa_tile_limit(struct aa_plan *plan, int64_t cache_bytes) {
    share_buffers(plan);
    unsigned bytes = 0;
    for (int i = 0; i < plan->step_count; i++) {
        struct aa_instruction code = plan->steps[i].code;
        bool has_values = code.operation != AA_OP_CONSTANT && code.operation != AA_OP_POSITION;
        if (plan->steps[i].owner == i && has_values) bytes += aa_sizes[code.dtype];
    }
    int64_t limit = MAX_TILE;
    while (limit > MIN_TILE && limit * bytes > cache_bytes) limit /= 2;
    return limit;
}

int64_t aa_cover(struct axes axes, int64_t limit) {
    int64_t taken = 1;
    for (int i = axes.count - 1; i >= 0; i--) {
        struct aa_axis *axis = axes.at[i];
        if (axis->length > 1 && axis->length * taken > limit) {
            int64_t room = most(limit / taken, 1);
            /* Whole groups need no second run. */
            int64_t multiple = AA_GROUP / least(taken & -taken, AA_GROUP);
            axis->extent = room < multiple ? room : room & -multiple;
            return taken * axis->extent;
        }
        axis->extent = axis->length;
        taken *= axis->length;
    }
    return taken;
}

bool aa_is_dense(struct axes axes, int operand, int64_t size) {
    bool whole = true;
    for (int i = axes.count - 1; i >= 0; i--) {
        const struct aa_axis *axis = axes.at[i];
        if (axis->extent == 1) continue;
        if (!whole || axis->strides[operand] != size) return false;
        size *= axis->extent;
        whole = axis->extent == axis->length;
    }
    return true;
}

static enum aa_access access_of(const struct aa_plan *plan, const struct aa_step *step,
                                struct axes run, bool whole_inputs) {
    const uint8_t *args = step->code.args;
    if (aa_is_draw(step->code.operation)) return AA_BUFFERED;
    if (step->code.operation == AA_OP_INPUT) {
        if (aa_is_dense(run, args[0], aa_sizes[step->code.dtype])) return AA_DIRECT;
        for (int i = 0; i < run.count; i++)
            if (run.at[i]->strides[args[0]]) return AA_BUFFERED;
        return whole_inputs ? AA_BUFFERED : AA_UNIFORM;
    }
    for (int k = 0; k < aa_arities[step->code.operation]; k++)
        if (plan->steps[args[k]].access != AA_UNIFORM) return AA_BUFFERED;
    return AA_UNIFORM;
}

void aa_place_steps(struct aa_plan *plan, const struct aa_program *program, struct axes run,
                    int64_t elements, bool whole_inputs) {
    struct aa_step *steps = plan->steps, *last = &steps[plan->step_count - 1];
    plan->reads_in_place = false;
    for (struct aa_step *step = steps; step <= last; step++) {
        step->access = access_of(plan, step, run, whole_inputs);
        plan->reads_in_place |= step->access == AA_DIRECT;
    }
    if (last->access == AA_UNIFORM) last->access = AA_BUFFERED;
    unsigned repeated = 0;
    for (struct aa_step *step = steps; step < last; step++)
        if (step->code.operation == AA_OP_INPUT && step->access == AA_UNIFORM)
            repeated |= 1u << step->code.args[0];
    plan->has_formula = aa_compile_formula(&plan->formula, program, repeated);
    share_buffers(plan);
    plan->buffer_bytes = 0;
    for (int i = 0; i < plan->step_count; i++) {
        if (steps[i].owner != i) {
            steps[i].buffer = steps[steps[i].owner].buffer;
            continue;
        }
        int64_t count = steps[i].access == AA_BUFFERED ? round_up_to(elements, AA_GROUP) : AA_GROUP;
        steps[i].buffer = plan->buffer_bytes;
        plan->buffer_bytes += round_up_to(count * aa_sizes[steps[i].code.dtype], CACHE_LINE);
    }
}

/* Whether each of its elements in a tile has a cache line to itself. */
static bool is_scattered(struct axes tile, int operand) {
    bool moves = false;
    for (int i = 0; i < tile.count; i++) {
        int64_t stride = magnitude(tile.at[i]->strides[operand]);
        if (stride && stride < CACHE_LINE) return false;
        moves |= stride != 0;
    }
    return moves;
}

void aa_finish_plan(struct aa_plan *plan, struct axes tile, int64_t together) {
    for (int i = 0, padding = AA_TILE_AXES - tile.count; i < AA_TILE_AXES; i++)
        plan->tile[i] = i < padding ? 0 : (int)(tile.at[i - padding] - plan->axes);
    double size = 1, cost = 1; /* for storing or reducing the value */
    plan->tiles = 1;
    for (int i = 1; i < plan->axis_count; i++) {
        plan->tiles *= tiles_along(&plan->axes[i]);
        size *= plan->axes[i].length;
    }
    for (int i = 0; i < plan->step_count; i++)
        if (plan->steps[i].access != AA_UNIFORM) cost += aa_step_cost(plan->steps[i].code);
    for (int operand = 0; operand <= AA_OUTPUT; operand++)
        if (is_scattered(tile, operand)) cost += SCATTERED_COST;

    struct aa_sharing sharing = aa_share_out(size, cost);
    plan->max_workers = sharing.workers;
    plan->tiles_per_item = plan->tiles;
    if (sharing.workers == 1) return;
    double tiles = (double)sharing.item_elements * plan->tiles / size;
    plan->tiles_per_item = most(tiles / together, 1) * together;
}

struct aa_sharing aa_share_out(double size, double cost) {
    if (size * cost < 2 * aa_thresholds.work_per_thread) return (struct aa_sharing){1, size};
    double workers = size * cost / aa_thresholds.work_per_thread;
    int64_t item = most(least(size / ITEMS, MAX_ITEM), aa_thresholds.min_item / cost);
    return (struct aa_sharing){workers < AA_MAX_THREADS ? workers : AA_MAX_THREADS, most(item, 1)};
}

bool aa_is_worth_streaming(int64_t bytes, bool in_place) {
    /* From here it would not stay in the cache beside an input of its own size. */
    int64_t too_large = most((int64_t)aa_cache_sizes().l3 / 2, MIN_STREAM_BYTES);
    /* Only x86 processors must be told to. */
    bool can_stream = aa_selected_isa == AA_AVX2 || aa_selected_isa == AA_AVX512;
    return can_stream && !in_place && bytes >= least(aa_thresholds.stream_bytes, too_large);
}
