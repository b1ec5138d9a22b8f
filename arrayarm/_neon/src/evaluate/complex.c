/* Operations on complex64 and complex128. */
#include <complex.h>

#include "groups.h"
#include "vector_math.h"

#define BITS 32
#include "complex.inc"
#define BITS 64
#include "complex.inc"

bool AA_NAME(aa_operate_on_complex)(struct aa_instruction step, const struct call *call) {
    bool is_single = step.operand_dtype == AA_COMPLEX64;
    return (is_single ? vf32_operate_on_complex : vf64_operate_on_complex)(step.operation, call);
}
