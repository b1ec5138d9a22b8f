/* floor_divide and remainder, of integers and of floats. */
#include "groups.h"
#include "vector_math.h"

#define BITS 32
#include "float_quotients.inc"
#define BITS 64
#include "float_quotients.inc"

#define WIDTH 8
#include "integer_quotients.inc"
#define WIDTH 16
#include "integer_quotients.inc"
#define WIDTH 32
#include "integer_quotients.inc"
#define WIDTH 64
#include "integer_quotients.inc"

bool AA_NAME(aa_floor_divide)(struct aa_instruction step, const struct call *call) {
    bool wants_remainder = step.operation == AA_OP_REMAINDER;
    bool is_signed = aa_kinds[step.dtype] == 'i';
    if (!call->groups) return step.dtype != AA_BOOL;
    if (step.dtype == AA_FLOAT32) vf32_divide_floats(call, wants_remainder);
    else if (step.dtype == AA_FLOAT64) vf64_divide_floats(call, wants_remainder);
    else if (size_of(step.dtype) == 1) divide_integers_8(call, is_signed, wants_remainder);
    else if (size_of(step.dtype) == 2) divide_integers_16(call, is_signed, wants_remainder);
    else if (size_of(step.dtype) == 4) divide_integers_32(call, is_signed, wants_remainder);
    else divide_integers_64(call, is_signed, wants_remainder);
    return true;
}
