#include "steps.h"

enum {
    /* An inner loop seldom uses vectors, and a vector holds few complex numbers. */
    MIN_LOOP_COST = 4,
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
    bool is_complex = aa_kinds[step.operand_dtype] == 'c';
    return (by_loop || is_complex) && cost < MIN_LOOP_COST ? MIN_LOOP_COST : cost;
}

/* These are ours even where other powers are NumPy's, whose loop is wrong at -0 and -inf for a
 * constant exponent of a half. */
static bool raised_plainly(const struct kernels *kernels, struct aa_instruction step,
                           const struct call *call) {
    return step.operation == AA_OP_POW && aa_kinds[step.dtype] == 'f' && !call->advances[1] &&
           kernels->plain_power(step, call);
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
    struct call partial;
    if (count < AA_GROUP) {
        partial = *call;
        partial.spare = AA_GROUP - (int)count;
        call = &partial;
    }
    if (!loop->function) kernels->operate(step, call);
    else if (!raised_plainly(kernels, step, call)) run_loop(loop, step, call, count);
}
