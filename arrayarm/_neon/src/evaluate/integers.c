/* Operations on integers and bools, and `where`. */
#include "groups.h"

/* The narrowest lanes that can each be shifted by a count of their own. */
#if defined(AA_ISA_NEON)
#define NARROWEST_SHIFT 8
#elif defined(AA_ISA_AVX512)
#define NARROWEST_SHIFT 16
#else
#define NARROWEST_SHIFT 32
#endif

#define BITS 8
#include "integers.inc"
#define BITS 16
#include "integers.inc"
#define BITS 32
#include "integers.inc"
#define BITS 64
#include "integers.inc"

/* Any byte but zero is true, as in NumPy. */
static bool operate_on_bools(int operation, const struct call *call) {
#define A (ARG(uint8_t, 0) != 0)
#define B (ARG(uint8_t, 1) != 0)
    switch (operation) {
    case AA_OP_LOGICAL_AND:
    case AA_OP_MULTIPLY:
    case AA_OP_MINIMUM:
    case AA_OP_BITWISE_AND: EACH(uint8_t, A & B); break;
    case AA_OP_LOGICAL_OR:
    case AA_OP_ADD:
    case AA_OP_MAXIMUM:
    case AA_OP_BITWISE_OR: EACH(uint8_t, A | B); break;
    case AA_OP_LOGICAL_NOT:
    case AA_OP_BITWISE_INVERT: EACH(uint8_t, !A); break;
    case AA_OP_CLIP: EACH(uint8_t, (A | B) & (ARG(uint8_t, 2) != 0)); break;
    case AA_OP_EQUAL: EACH(uint8_t, A == B); break;
    case AA_OP_LOGICAL_XOR:
    case AA_OP_BITWISE_XOR:
    case AA_OP_NOT_EQUAL: EACH(uint8_t, A != B); break;
    case AA_OP_LESS: EACH(uint8_t, (!A) & B); break;
    case AA_OP_LESS_EQUAL: EACH(uint8_t, (!A) | B); break;
    default: return false;
    }
    return true;
#undef A
#undef B
}

typedef bool integer_kernel(int operation, const struct call *call);

static integer_kernel *const unsigned_by_size[] = {
    [1] = operate_on_unsigned_8,
    [2] = operate_on_unsigned_16,
    [4] = operate_on_unsigned_32,
    [8] = operate_on_unsigned_64,
};

bool AA_NAME(aa_operate_on_integers)(struct aa_instruction step, const struct call *call) {
    static integer_kernel *const signed_by_size[] = {
        [1] = operate_on_signed_8,
        [2] = operate_on_signed_16,
        [4] = operate_on_signed_32,
        [8] = operate_on_signed_64,
    };
    if (step.operand_dtype == AA_BOOL) return operate_on_bools(step.operation, call);
    bool is_signed = aa_kinds[step.operand_dtype] == 'i';
    return (is_signed ? signed_by_size : unsigned_by_size)[size_of(step.operand_dtype)](
        step.operation, call);
}

/* `where` only moves bits, so it goes by the size of the elements. */
bool AA_NAME(aa_choose)(struct aa_instruction step, const struct call *call) {
    if (size_of(step.dtype) <= 8) return unsigned_by_size[size_of(step.dtype)](AA_OP_WHERE, call);
    EACH(union aa_element, ARG(union aa_element, ARG(uint8_t, 0) ? 1 : 2));
    return true;
}
