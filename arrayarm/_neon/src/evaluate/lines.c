/* Runs one operation along a line of elements, with no plan, as small arrays need. */
#include <string.h>

#include "steps.h"

enum { MAX_GROUPS = 1 << 20 }; /* of one call, which counts them in an int */

static void copy_line(const struct kernels *kernels, int size, int64_t count, char *const *operands,
                      const int64_t *strides) {
    char *source = operands[0], *output = operands[AA_LINE_OUTPUT];
    if (count == 1 || (strides[0] == 1 && strides[AA_LINE_OUTPUT] == 1)) {
        memmove(output, source, count * size);
    } else if (!strides[0] && strides[AA_LINE_OUTPUT] == 1) {
        aa_fill(output, count * size, source, size);
    } else if (source != output) {
        ptrdiff_t from[AA_TILE_AXES] = {[AA_TILE_AXES - 1] = strides[0] * size};
        ptrdiff_t to[AA_TILE_AXES] = {[AA_TILE_AXES - 1] = strides[AA_LINE_OUTPUT] * size};
        kernels->copy(output, to, source, from, (int[]){1, 1, 1, (int)count}, size);
    }
}

/* Each input's elements are adjacent, or all the same one. */
static void apply_in_groups(const struct kernels *kernels, struct aa_instruction step, int64_t count,
                            char *const *operands, const int64_t *strides) {
    int size = size_of(step.dtype), arity = aa_arities[step.operation], sizes[3];
    char *output = operands[AA_LINE_OUTPUT];
    _Alignas(64) char buffers[4][AA_GROUP * sizeof(union aa_element)];
    struct call call = {.args = {buffers[0], buffers[0], buffers[0]}, .out = output};
    for (int k = 0; k < arity; k++) {
        sizes[k] = step.operation == AA_OP_WHERE && k == 0 ? 1 : size_of(step.operand_dtype);
        if (!strides[k]) kernels->spread(buffers[k], operands[k], sizes[k]);
        call.args[k] = strides[k] ? operands[k] : buffers[k];
        call.advances[k] = strides[k] ? AA_GROUP * sizes[k] : 0;
    }
    for (int64_t groups = count / AA_GROUP; groups; groups -= call.groups) {
        call.groups = groups < MAX_GROUPS ? (int)groups : MAX_GROUPS;
        aa_run_step(kernels, step, &call, call.groups * AA_GROUP);
        for (int k = 0; k < arity; k++) call.args[k] += call.groups * call.advances[k];
        call.out += (size_t)call.groups * AA_GROUP * size;
    }
    int rest = count % AA_GROUP;
    if (!rest) return;

    /* A part of a group runs in the buffers, which have room for all of it as arrays do not. */
    for (int k = 0; k < arity; k++) {
        if (!call.advances[k]) continue;
        kernels->spread(buffers[k], call.args[k], sizes[k]); /* stray bits could be slow numbers */
        call.args[k] = memcpy(buffers[k], call.args[k], rest * sizes[k]);
    }
    output = call.out;
    call.out = buffers[3];
    call.groups = 1;
    aa_run_step(kernels, step, &call, rest);
    memcpy(output, buffers[3], rest * size);
}

bool aa_apply(struct aa_instruction step, int64_t count, char *const *operands,
              const int64_t *strides) {
    const struct kernels *kernels = AA_SELECT(aa_tile_kernels);
    if (step.operation == AA_OP_CAST && step.operand_dtype == step.dtype) {
        copy_line(kernels, size_of(step.dtype), count, operands, strides);
        return true;
    }
    if (kernels->operate_on_line(step, count, operands, strides)) return true;
    if (strides[AA_LINE_OUTPUT] != 1) return false;
    for (int k = 0; k < aa_arities[step.operation]; k++)
        if (strides[k] != 0 && strides[k] != 1) return false;
    if (aa_is_draw(step.operation))
        aa_draw_adjacent(step, count, operands, operands[AA_LINE_OUTPUT]);
    else
        apply_in_groups(kernels, step, count, operands, strides);
    return true;
}
