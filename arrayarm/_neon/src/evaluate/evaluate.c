/* Runs an elementwise program into an array, on the pool. */
#include <stdlib.h>

#include "api/runtime.h"
#include "machine.h"
#include "pool.h"
#include "steps.h"

enum {
    NO_INPUT = -1,
    STRIDED_COST = 4,
    COPY_SHARE = 128, /* of `flat_up_to`: so few elements lie within the L1 cache in any order */
};

struct job {
    struct program program;
    char *buffers;
};

/* A program that is only an input needs no buffer between the two arrays. */
static void copy_input(const struct program *program, const struct aa_step *step,
                       const struct tile *tile) {
    int input = step->code.args[0];
    ptrdiff_t source_strides[AA_TILE_AXES], target_strides[AA_TILE_AXES];
    strides_of(program->plan, input, source_strides);
    strides_of(program->plan, AA_OUTPUT, target_strides);
    program->kernels->copy(program->output + tile->offsets[AA_OUTPUT], target_strides,
                           program->inputs[input] + tile->offsets[input],
                           source_strides, tile->extents, size_of(step->code.dtype));
}

static void evaluate_tile(struct machine *machine, const struct tile *tile) {
    const struct program *program = &machine->program;
    const struct aa_plan *plan = program->plan;
    const struct aa_step *last = &plan->steps[plan->step_count - 1];
    char *target = program->output + tile->offsets[AA_OUTPUT];
    int size = size_of(last->code.dtype);
    if (plan->streams_output)
        program->kernels->stream(target, aa_machine_run(machine, tile, NULL),
                                 (size_t)elements_of(tile) * size);
    else if (last->code.operation == AA_OP_INPUT)
        copy_input(program, last, tile);
    else if (plan->direct_output)
        aa_machine_run(machine, tile, target);
    else
        aa_scatter_tile(program, tile, aa_machine_run(machine, tile, NULL), size, program->output);
}

static void evaluate_item(void *context, int64_t item, int worker) {
    const struct job *job = context;
    const struct aa_plan *plan = job->program.plan;
    struct machine machine;
    struct cursor cursor;
    aa_machine_start(&machine, &job->program, job->buffers + (size_t)worker * plan->buffer_bytes);
    int64_t first = item * plan->tiles_per_item;
    aa_cursor_seek(&cursor, plan, first);
    for (int64_t i = first; i < first + plan->tiles_per_item && i < plan->tiles; i++) {
        evaluate_tile(&machine, &cursor.tile);
        aa_cursor_advance(&cursor, plan);
    }
    if (plan->streams_output) job->program.kernels->fence();
}

static int run(const struct aa_program *code, char *const *inputs, char *output, bool in_place) {
    struct aa_plan plan;
    aa_plan_evaluation(&plan, code, in_place);
    int64_t items = (plan.tiles + plan.tiles_per_item - 1) / plan.tiles_per_item;
    int workers = aa_plan_workers(&plan, items);
    struct job job = {
        .program = {&plan, AA_SELECT(aa_tile_kernels), inputs, code->constants, output},
        .buffers = aa_scratch((size_t)workers * plan.buffer_bytes),
    };
    if (!job.buffers) return -1;
    aa_parallel_shares(items, workers, evaluate_item, &job);
    return 0;
}

static int64_t count_elements(const struct aa_program *code) {
    int64_t count = 1;
    for (int i = 0; i < code->loop_count; i++) count *= code->loops[i].length;
    return count;
}

/* A small copy is one tile, and needs no plan. A source with no `input` is one value. */
static bool copy_unplanned(const struct aa_program *code, int input, int size, const char *source,
                           char *output) {
    int padding = AA_TILE_AXES - code->loop_count;
    if (padding < 0 || count_elements(code) > aa_thresholds.flat_up_to / COPY_SHARE) return false;
    ptrdiff_t source_strides[AA_TILE_AXES] = {0}, target_strides[AA_TILE_AXES] = {0};
    int extents[AA_TILE_AXES];
    for (int i = 0; i < padding; i++) extents[i] = 1;
    for (int i = 0; i < code->loop_count; i++) {
        extents[padding + i] = (int)code->loops[i].length;
        source_strides[padding + i] = input == NO_INPUT ? 0 : code->loops[i].strides[input] * size;
        target_strides[padding + i] = code->loops[i].strides[AA_OUTPUT] * size;
    }
    AA_SELECT(aa_tile_kernels)->copy(output, target_strides, source, source_strides, extents, size);
    return true;
}

/* Nor does one operation along a line, where it is too small to share among threads. */
static bool apply_unplanned(const struct aa_program *code, char *const *inputs, char *output) {
    struct aa_instruction last = code->steps[code->step_count - 1];
    const struct aa_loop *loop = &code->loops[0];
    if (code->loop_count != 1) return false;
    int cost = aa_step_cost(last) + 2;
    for (int k = 0; k <= AA_OUTPUT; k++) cost += llabs(loop->strides[k]) > 1 ? STRIDED_COST : 0;
    if (loop->length * cost >= 2 * aa_thresholds.work_per_thread) return false;
    char *operands[] = {[AA_LINE_OUTPUT] = output};
    int64_t strides[] = {[AA_LINE_OUTPUT] = loop->strides[AA_OUTPUT]};
    for (int k = 0; k < aa_arities[last.operation]; k++) {
        struct aa_instruction operand = code->steps[last.args[k]];
        if (operand.operation == AA_OP_CONSTANT) {
            operands[k] = (char *)code->constants[operand.args[0]].bytes;
        } else if (operand.operation == AA_OP_INPUT) {
            operands[k] = inputs[operand.args[0]];
            strides[k] = loop->strides[operand.args[0]];
        } else {
            return false;
        }
    }
    return aa_apply(last, loop->length, operands, strides);
}

static int fill(const struct aa_program *code, struct aa_instruction constant, char *output) {
    union aa_element value = code->constants[constant.args[0]];
    int size = size_of(constant.dtype);
    if (code->loop_count == 1 && code->loops[0].strides[AA_OUTPUT] == 1) {
        aa_fill(output, code->loops[0].length * size, value.bytes, size);
        return 0;
    }
    if (copy_unplanned(code, NO_INPUT, size, value.bytes, output)) return 0;
    /* Otherwise it is a copy from an input that never moves. */
    struct aa_program copy;
    copy.step_count = copy.input_count = 1;
    copy.steps[0] = (struct aa_instruction){AA_OP_INPUT, constant.dtype, constant.dtype, {0}};
    copy.input_dtypes[0] = constant.dtype;
    copy.loop_count = code->loop_count;
    for (int i = 0; i < code->loop_count; i++) {
        copy.loops[i] = code->loops[i];
        copy.loops[i].strides[0] = 0;
    }
    return run(&copy, (char *[]){value.bytes}, output, false);
}

int aa_evaluate(const struct aa_program *code, char *const *inputs, char *output, bool in_place) {
    struct aa_instruction last = code->steps[code->step_count - 1];
    if (last.operation == AA_OP_CONSTANT) return fill(code, last, output);
    bool is_done = last.operation == AA_OP_INPUT
                       ? copy_unplanned(code, last.args[0], size_of(last.dtype),
                                        inputs[last.args[0]], output)
                       : apply_unplanned(code, inputs, output) ||
                             aa_evaluate_rows(code, inputs, output, in_place);
    return is_done ? 0 : run(code, inputs, output, in_place);
}
