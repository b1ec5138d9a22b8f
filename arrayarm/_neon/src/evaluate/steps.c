#include "steps.h"

#include <string.h>

enum {
    /* An inner loop seldom uses vectors. */
    MIN_LOOP_COST = 4,
    MAX_GROUPS = 1 << 20, /* of one call, which counts them in an int */
};

static struct loop {
    aa_inner_loop *function;
    void *data;
} loops[AA_OPERATIONS][AA_DTYPES];

void aa_use_loop(int operation, int dtype, aa_inner_loop *loop, void *data) {
    loops[operation][dtype] = (struct loop){loop, data};
}

bool aa_has_kernel(int operation, int dtype) {
    aa_inner_loop *own = aa_own_loop(operation, dtype);
    if (own) aa_use_loop(operation, dtype, own, NULL);
    struct aa_instruction step = {operation, dtype, dtype, {0}};
    return own || AA_SELECT(aa_tile_kernels)->operate(step, &(struct call){.groups = 0});
}

int aa_step_cost(struct aa_instruction step) {
    int cost = aa_costs[step.operation];
    bool by_loop = loops[step.operation][step.operand_dtype].function;
    return by_loop && cost < MIN_LOOP_COST ? MIN_LOOP_COST : cost;
}

/* NumPy takes a square root for a constant exponent of a half, and is then wrong at -0 and -inf. */
static bool is_square_root(struct aa_instruction step, const struct call *call) {
    if (step.operation != AA_OP_POW || call->advances[1]) return false;
    if (step.dtype == AA_FLOAT32) return *(const float *)call->args[1] == 0.5f;
    return step.dtype == AA_FLOAT64 && *(const double *)call->args[1] == 0.5;
}

static void run_loop(const struct loop *loop, struct aa_instruction step, const struct call *call,
                     intptr_t count) {
    int arity = aa_arities[step.operation];
    char *operands[4];
    intptr_t strides[4];
    for (int k = 0; k < arity; k++) {
        operands[k] = (char *)call->args[k];
        strides[k] = call->advances[k] / AA_GROUP;
    }
    operands[arity] = call->out;
    strides[arity] = size_of(step.dtype);
    loop->function(operands, &count, strides, loop->data);
}

void aa_run_step(const struct kernels *kernels, struct aa_instruction step, const struct call *call,
                 intptr_t count) {
    const struct loop *loop = &loops[step.operation][step.operand_dtype];
    if (!loop->function) kernels->operate(step, call);
    else if (is_square_root(step, call)) kernels->half_power(step, call);
    else run_loop(loop, step, call, count);
}

static void copy_or_fill(int size, int64_t count, const char *source, bool repeated, char *output) {
    if (repeated && count > 1) aa_fill(output, count * size, source, size);
    else memmove(output, source, count * size);
}

void aa_apply(struct aa_instruction step, int64_t count, char *const *operands, int repeated,
              char *output) {
    int size = size_of(step.dtype), arity = aa_arities[step.operation], sizes[3];
    if (step.operation == AA_OP_CAST && step.operand_dtype == step.dtype) {
        copy_or_fill(size, count, operands[0], repeated, output);
        return;
    }
    if (aa_is_draw(step.operation)) {
        aa_draw_adjacent(step, count, operands, output);
        return;
    }

    const struct kernels *kernels = AA_SELECT(aa_tile_kernels);
    _Alignas(64) char buffers[4][AA_GROUP * sizeof(union aa_element)];
    struct call call = {.args = {buffers[0], buffers[0], buffers[0]}, .out = output};
    for (int k = 0; k < arity; k++) {
        sizes[k] = step.operation == AA_OP_WHERE && k == 0 ? 1 : size_of(step.operand_dtype);
        if (repeated >> k & 1) kernels->spread(buffers[k], operands[k], sizes[k]);
        call.args[k] = repeated >> k & 1 ? buffers[k] : operands[k];
        call.advances[k] = repeated >> k & 1 ? 0 : AA_GROUP * sizes[k];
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
