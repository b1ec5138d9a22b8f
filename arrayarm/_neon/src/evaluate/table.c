/* The table of one instruction set's kernels. */
#include "kernels.h"
#include "simd/simd.h"

static bool is_identity(int operation, char kind) {
    switch (operation) {
    case AA_OP_CAST:
    case AA_OP_POSITIVE: return true;
    case AA_OP_CONJ: return kind != 'c';
    case AA_OP_ABS: return kind == 'b' || kind == 'u';
    case AA_OP_ROUND:
    case AA_OP_FLOOR:
    case AA_OP_CEIL:
    case AA_OP_TRUNC: return kind != 'f' && kind != 'c';
    default: return false;
    }
}

/* `call` with its first two operands replaced by those of these numbers. */
static struct call rearranged(const struct call *call, int first, int second) {
    struct call other = *call;
    other.args[0] = call->args[first], other.advances[0] = call->advances[first];
    other.args[1] = call->args[second], other.advances[1] = call->advances[second];
    return other;
}

static bool operate(struct aa_instruction step, const struct call *call) {
    char kind = aa_kinds[step.operand_dtype];
    struct call other;
    if (is_identity(step.operation, kind)) return AA_NAME(aa_cast)(step, call);
    if (step.operation == AA_OP_GREATER || step.operation == AA_OP_GREATER_EQUAL) {
        step.operation = step.operation == AA_OP_GREATER ? AA_OP_LESS : AA_OP_LESS_EQUAL;
        other = rearranged(call, 1, 0), call = &other;
    } else if (step.operation == AA_OP_SQUARE) {
        step.operation = AA_OP_MULTIPLY;
        other = rearranged(call, 0, 0), call = &other;
    }
    if (step.operation == AA_OP_WHERE) return AA_NAME(aa_choose)(step, call);
    if (kind == 'c') return AA_NAME(aa_operate_on_complex)(step, call);
    if (step.operation == AA_OP_FLOOR_DIVIDE || step.operation == AA_OP_REMAINDER)
        return AA_NAME(aa_floor_divide)(step, call);
    return (kind == 'f' ? AA_NAME(aa_operate_on_floats) : AA_NAME(aa_operate_on_integers))(step, call);
}

static const struct reducer *reducer(const struct aa_reduction *reduction) {
    switch (reduction->method) {
    case AA_EXTREME:
    case AA_EXTREME_POSITION: return AA_NAME(aa_extreme_reducer)(reduction);
    case AA_COUNT:
    case AA_FLOAT_PRODUCT:
    case AA_INTEGER_SUM:
    case AA_INTEGER_PRODUCT: return AA_NAME(aa_running_reducer)(reduction);
    default: return AA_NAME(aa_sum_reducer)(reduction);
    }
}

static void fence(void) { vbytes_fence(); }

const struct kernels AA_NAME(aa_tile_kernels) = {
    .vector_bytes = VECTOR_BYTES,
    .run_formula = AA_NAME(aa_run_formula),
    .operate_on_line = AA_NAME(aa_operate_on_line),
    .dot = AA_NAME(aa_dot),
    .operate = operate,
    .plain_power = AA_NAME(aa_plain_power),
    .copy = AA_NAME(aa_copy_tile),
    .spread = AA_NAME(aa_spread),
    .divide = AA_NAME(aa_divide),
    .fill = AA_NAME(aa_repeat),
    .stream = AA_NAME(aa_stream),
    .fence = fence,
    .count_true = AA_NAME(aa_count_true),
    .reducer = reducer,
    .draw_run = AA_NAME(aa_draw_run),
    .draw_listed = AA_NAME(aa_draw_listed),
};
