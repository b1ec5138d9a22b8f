#include "machine.h"

#include <string.h>

#include "pool.h"
#include "steps.h"

/* About a tile, so that the next one arrives while the later steps run on this one. */
enum { INPUT_LEAD_BYTES = 4096 };

static void move_along(struct cursor *cursor, const struct aa_plan *plan, int axis, int64_t by) {
    cursor->starts[axis] += by;
    for (int operand = 0; operand < AA_OPERANDS; operand++)
        cursor->tile.offsets[operand] += by * plan->axes[axis].strides[operand];
}

static void measure_tile(struct cursor *cursor, const struct aa_plan *plan) {
    for (int i = 0; i < AA_TILE_AXES; i++) {
        const struct aa_axis *axis = &plan->axes[plan->tile[i]];
        int64_t left = axis->length - cursor->starts[plan->tile[i]];
        cursor->tile.extents[i] = (int)(left < axis->extent ? left : axis->extent);
    }
}

void aa_cursor_seek(struct cursor *cursor, const struct aa_plan *plan, int64_t tile_number) {
    memset(cursor->tile.offsets, 0, sizeof cursor->tile.offsets);
    for (int axis = plan->axis_count - 1; axis >= 0; axis--) {
        cursor->starts[axis] = 0;
        if (!tile_number) continue;
        int64_t extent = plan->axes[axis].extent;
        int64_t tiles = (plan->axes[axis].length + extent - 1) / extent;
        move_along(cursor, plan, axis, tile_number % tiles * extent);
        tile_number /= tiles;
    }
    measure_tile(cursor, plan);
}

void aa_cursor_advance(struct cursor *cursor, const struct aa_plan *plan) {
    for (int axis = plan->axis_count - 1; axis > 0; axis--) {
        if (cursor->starts[axis] + plan->axes[axis].extent < plan->axes[axis].length) {
            move_along(cursor, plan, axis, plan->axes[axis].extent);
            break;
        }
        if (cursor->starts[axis]) move_along(cursor, plan, axis, -cursor->starts[axis]);
    }
    measure_tile(cursor, plan);
}

int aa_plan_workers(const struct aa_plan *plan, int64_t items) {
    int workers = items < plan->max_workers ? (int)items : plan->max_workers;
    if (workers == 1) return 1;
    int width = aa_pool_width();
    return width < workers ? width : workers;
}

void aa_scatter_tile(const struct program *program, const struct tile *tile, const char *values,
                     int size, char *output) {
    ptrdiff_t strides[AA_TILE_AXES], dense[AA_TILE_AXES];
    strides_of(program->plan, AA_OUTPUT, strides);
    dense_strides(tile->extents, size, dense);
    program->kernels->copy(output + tile->offsets[AA_OUTPUT], strides, values, dense, tile->extents,
                           size);
}

static void spread_over_group(const struct machine *machine, const struct aa_step *step,
                              const char *value) {
    machine->program.kernels->spread(machine->buffers + step->buffer, value,
                                     size_of(step->code.dtype));
}

void aa_machine_start(struct machine *machine, const struct program *program, char *buffers) {
    machine->program = *program;
    machine->buffers = buffers;
    memset(machine->gathered_extents, 0, sizeof machine->gathered_extents);
    if (program->plan->has_formula) {
        aa_place_constants(&machine->row, program->plan->formula.dtype, program->constants);
        memset(machine->row.strides, 0, sizeof machine->row.strides);
        machine->row.count = 1;
        machine->row.streaming = false;
    }
    for (int i = 0; i < program->plan->step_count; i++) {
        const struct aa_step *step = &program->plan->steps[i];
        if (step->code.operation == AA_OP_CONSTANT)
            spread_over_group(machine, step, program->constants[step->code.args[0]].bytes);
    }
}

const char *aa_machine_load(struct machine *machine, const struct aa_step *step,
                            const struct tile *tile) {
    int input = step->code.args[0], size = size_of(step->code.dtype);
    const char *source = machine->program.inputs[input] + tile->offsets[input];
    if (step->access == AA_DIRECT) return source;
    if (memcmp(machine->gathered_extents, tile->extents, sizeof tile->extents)) {
        memcpy(machine->gathered_extents, tile->extents, sizeof tile->extents);
        memset(machine->gathered, 0, sizeof machine->gathered);
    }
    char *buffer = machine->buffers + step->buffer;
    if (machine->gathered[input] == source) return buffer;
    machine->gathered[input] = source;
    if (step->access == AA_UNIFORM) {
        spread_over_group(machine, step, source);
    } else {
        ptrdiff_t strides[AA_TILE_AXES], dense[AA_TILE_AXES];
        strides_of(machine->program.plan, input, strides);
        dense_strides(tile->extents, size, dense);
        machine->program.kernels->copy(buffer, dense, source, strides, tile->extents, size);
    }
    return buffer;
}

static void run_steps(const struct machine *machine, char *const *values, int count) {
    const struct aa_plan *plan = machine->program.plan;
    for (int i = 0; i < plan->step_count; i++) {
        const struct aa_step *step = &plan->steps[i];
        if (aa_is_leaf(step)) continue;
        int elements = step->access == AA_UNIFORM ? AA_GROUP : count;
        struct call call = {.out = values[i], .groups = (elements + AA_GROUP - 1) / AA_GROUP};
        for (int arg = 0; arg < 3; arg++) {
            const struct aa_step *operand = &plan->steps[step->code.args[arg]];
            call.args[arg] = values[step->code.args[arg]];
            call.advances[arg] =
                operand->access == AA_UNIFORM ? 0 : AA_GROUP * size_of(operand->code.dtype);
        }
        if (plan->steps[step->code.args[0]].access == AA_DIRECT) call.lead = INPUT_LEAD_BYTES;
        aa_run_step(machine->program.kernels, step->code, &call, elements);
    }
}

static void run_formula(struct machine *machine, char *const *values, int count) {
    const struct aa_plan *plan = machine->program.plan;
    for (int i = 0; i < plan->step_count; i++)
        if (plan->steps[i].code.operation == AA_OP_INPUT)
            machine->row.operands[plan->steps[i].code.args[0]] = values[i];
    machine->row.output = values[plan->step_count - 1];
    machine->row.length = count;
    machine->program.kernels->run_formula(&plan->formula, &machine->row);
}

const char *aa_machine_run(struct machine *machine, const struct tile *tile, char *destination) {
    const struct aa_plan *plan = machine->program.plan;
    int last = plan->step_count - 1;
    if (plan->steps[last].code.operation == AA_OP_INPUT)
        return aa_machine_load(machine, &plan->steps[last], tile);

    char *values[AA_MAX_STEPS];
    char *result = destination ? destination : machine->buffers + plan->steps[last].buffer;
    for (int i = 0; i <= last; i++) {
        const struct aa_step *step = &plan->steps[i];
        values[i] = i == last ? result : machine->buffers + step->buffer;
        if (step->code.operation == AA_OP_INPUT)
            values[i] = (char *)aa_machine_load(machine, step, tile);
        else if (aa_is_draw(step->code.operation))
            aa_draw_tile(&machine->program, step->code, tile, values[i]);
    }
    if (aa_is_leaf(&plan->steps[last])) return result;

    int count = elements_of(tile), rest = count % AA_GROUP, whole = count - rest;
    if (plan->has_formula && whole) {
        run_formula(machine, values, count);
        return result;
    }
    if (rest && !destination && !plan->reads_in_place) { /* then all have room for whole groups */
        run_steps(machine, values, count);
        return result;
    }
    if (whole) run_steps(machine, values, whole);
    if (!rest) return result;

    /* A part of a group runs in the buffers, which have room for all of it as arrays do not. */
    for (int i = 0; i <= last; i++) {
        const struct aa_step *step = &plan->steps[i];
        char *buffer = machine->buffers + step->buffer;
        int size = size_of(step->code.dtype);
        if (step->access == AA_DIRECT) memcpy(buffer, values[i] + whole * size, rest * size);
        values[i] = step->access == AA_BUFFERED ? buffer + whole * size : buffer;
    }
    run_steps(machine, values, rest);
    int size = size_of(plan->steps[last].code.dtype);
    if (destination) memcpy(destination + whole * size, values[last], rest * size);
    return result;
}
