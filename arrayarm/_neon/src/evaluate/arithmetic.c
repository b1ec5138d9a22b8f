/* Floating-point arithmetic that needs no tile: formulas, and single operations along any line. */
#include "kernels.h"
#include "simd/simd.h"

#define BITS 32
#include "arithmetic.inc"
#define BITS 64
#include "arithmetic.inc"

void AA_NAME(aa_run_formula)(const struct aa_formula *formula, struct aa_rows *rows) {
    (formula->dtype == AA_FLOAT32 ? vf32_run_formula : vf64_run_formula)(formula, rows);
}

bool AA_NAME(aa_operate_on_line)(struct aa_instruction step, int64_t count, char *const *operands,
                                 const int64_t *strides) {
    if (step.dtype == AA_FLOAT64) return vf64_on_line(step.operation, count, operands, strides);
    return step.dtype == AA_FLOAT32 && vf32_on_line(step.operation, count, operands, strides);
}

void AA_NAME(aa_dot)(int dtype, int64_t count, const char *a, int64_t a_stride, const char *b,
                     int64_t b_stride, char *result) {
    if (dtype == AA_FLOAT32)
        *(float *)result = vf32_dot(count, (const float *)a, a_stride, (const float *)b, b_stride);
    else
        *(double *)result = vf64_dot(count, (const double *)a, a_stride, (const double *)b, b_stride);
}
