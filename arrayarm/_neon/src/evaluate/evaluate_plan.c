/* Plans how a program runs into an array. */
#include "pool.h"
#include "tiling.h"

enum {
    /* With an input that is transposed, tiles take this much of each row of the output. */
    TRANSPOSED_ROW = 64,
    /* Rows up to this long are taken whole even so, which spares the other operands a copy. */
    WHOLE_ROW = 128,
    /* Copying a shorter row costs less than starting every step afresh for it. */
    LONG_ROW_BYTES = 8 * LONG_ROW,
};

/* An outer axis along which some input is contiguous, while it is scattered along the last. */
static struct aa_axis *transposed_axis(struct aa_plan *plan, const struct aa_program *program) {
    const struct aa_axis *inner = &plan->axes[plan->axis_count - 1];
    for (int k = 0; k < program->input_count; k++) {
        int size = aa_sizes[program->input_dtypes[k]];
        if (magnitude(inner->strides[k]) <= size) continue;
        for (struct aa_axis *axis = &plan->axes[1]; axis < inner; axis++)
            if (magnitude(axis->strides[k]) == size) return axis;
    }
    return NULL;
}

static struct axes transposing_tile(struct aa_plan *plan, struct aa_axis *across, int64_t limit) {
    struct aa_axis *inner = &plan->axes[plan->axis_count - 1];
    struct aa_axis *other = inner - 1 == across ? inner - 2 : inner - 1;
    int64_t columns =
        aa_cover((struct axes){1, {inner}}, most(TRANSPOSED_ROW, limit / across->length));
    int64_t rows = aa_cover((struct axes){1, {across}}, limit / columns);
    aa_cover((struct axes){1, {other}}, limit / (rows * columns));
    return (struct axes){3, {other, across, inner}};
}

static bool has_long_rows(const struct aa_program *program, const struct aa_axis *inner) {
    int widest = 1;
    for (int k = 0; k < program->input_count; k++)
        widest = (int)most(widest, aa_sizes[program->input_dtypes[k]]);
    return inner->length * widest >= LONG_ROW_BYTES;
}

static struct axes choose_tile(struct aa_plan *plan, const struct aa_program *program) {
    /* The values of a tile take up to three quarters of the L1 cache. */
    int64_t limit = aa_tile_limit(plan, aa_cache_sizes().l1 / 4 * 3);
    struct aa_axis *inner = &plan->axes[plan->axis_count - 1];
    struct aa_axis *across = transposed_axis(plan, program);
    if (across && (inner->length > WHOLE_ROW || across != inner - 1))
        return transposing_tile(plan, across, limit);
    struct axes tile = {0};
    int count = has_long_rows(program, inner) ? 1 : least(plan->axis_count - 1, AA_TILE_AXES);
    for (int i = count - 1; i >= 0; i--) append(&tile, inner - i);
    aa_cover(tile, limit);
    return tile;
}

void aa_plan_evaluation(struct aa_plan *plan, const struct aa_program *program, bool in_place) {
    int size = aa_sizes[program->steps[program->step_count - 1].dtype];
    int64_t bytes = size;
    aa_start_plan(plan, program);
    for (int i = 0; i < program->loop_count; i++)
        bytes *= aa_add_axis(plan, program, &program->loops[i], size)->length;
    struct axes tile = taken_axes(choose_tile(plan, program));
    aa_place_steps(plan, program, tile, tile_elements(tile), false);
    aa_finish_plan(plan, tile, 1);
    plan->direct_output = aa_is_dense(tile, AA_OUTPUT, size);
    plan->streams_output = plan->direct_output && aa_is_worth_streaming(bytes, in_place);
}
