/* Operations on float32 and float64. */
#include "groups.h"
#include "vector_math.h"

#define BITS 32
#include "floats.inc"
#define BITS 64
#include "floats.inc"

bool AA_NAME(aa_operate_on_floats)(struct aa_instruction step, const struct call *call) {
    if (step.operation == AA_OP_POW) return AA_NAME(aa_power)(step, call);
    return (step.operand_dtype == AA_FLOAT32 ? vf32_operate : vf64_operate)(step.operation, call) ||
           AA_NAME(aa_apply_function)(step, call);
}

void AA_NAME(aa_divide)(int dtype, const struct matrix *x, const void *norms, double eps, char *out,
                        ptrdiff_t out_row_stride) {
    if (dtype == AA_FLOAT32)
        vf32_divide_by_norms(*x, norms, eps, out, out_row_stride);
    else
        vf64_divide_by_norms(*x, norms, eps, out, out_row_stride);
}
