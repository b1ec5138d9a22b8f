/* Operations on the integers of BITS bits. Arithmetic is unsigned, so that it wraps. */
#define PASTE(a, b, c) a##b##c
#define INTEGER(prefix, bits) PASTE(prefix, bits, _t)
#define S INTEGER(int, BITS)
#define U INTEGER(uint, BITS)
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define ALL_IF(condition) ((U)-(U)(condition))

static bool AA_JOIN(operate_on_unsigned, BITS)(int operation, const struct call *call) {
#define A ARG(U, 0)
#define B ARG(U, 1)
    switch (operation) {
    case AA_OP_ADD: EACH(U, A + B); break;
    case AA_OP_SUBTRACT: EACH(U, A - B); break;
    case AA_OP_MULTIPLY: EACH(U, 1u * A * B); break; /* or 16 bits would multiply as int */
    case AA_OP_NEGATIVE: EACH(U, -A); break;
    case AA_OP_SIGN: EACH(U, A != 0); break;
    case AA_OP_MAXIMUM: EACH(U, A > B ? A : B); break;
    case AA_OP_MINIMUM: EACH(U, A < B ? A : B); break;
    case AA_OP_CLIP: EACH(U, SMALLER(A > B ? A : B, ARG(U, 2))); break;
    case AA_OP_EQUAL: EACH(uint8_t, A == B); break;
    case AA_OP_NOT_EQUAL: EACH(uint8_t, A != B); break;
    case AA_OP_LESS: EACH(uint8_t, A < B); break;
    case AA_OP_LESS_EQUAL: EACH(uint8_t, A <= B); break;
    case AA_OP_BITWISE_AND: EACH(U, A & B); break;
    case AA_OP_BITWISE_OR: EACH(U, A | B); break;
    case AA_OP_BITWISE_XOR: EACH(U, A ^ B); break;
    case AA_OP_BITWISE_INVERT: EACH(U, ~A); break;
    case AA_OP_BITWISE_LEFT_SHIFT: EACH(U, (A << (B % BITS)) & ALL_IF(B < BITS)); break;
    case AA_OP_BITWISE_RIGHT_SHIFT: EACH(U, (A >> (B % BITS)) & ALL_IF(B < BITS)); break;
    case AA_OP_WHERE: /* a mask made as a byte and then widened vectorises at every width */
        EACH(U, B ^ ((B ^ ARG(U, 2)) & (U)(int8_t)-!ARG(uint8_t, 0)));
        break;
    default: return false;
    }
    return true;
#undef A
#undef B
}

static bool AA_JOIN(operate_on_signed, BITS)(int operation, const struct call *call) {
#define A ARG(S, 0)
#define B ARG(S, 1)
    switch (operation) {
    case AA_OP_ABS: EACH(U, ((U)A ^ ALL_IF(A < 0)) + (A < 0)); break;
    case AA_OP_SIGN: EACH(S, (A > 0) - (A < 0)); break;
    case AA_OP_MAXIMUM: EACH(S, A > B ? A : B); break;
    case AA_OP_MINIMUM: EACH(S, A < B ? A : B); break;
    case AA_OP_CLIP: EACH(S, SMALLER(A > B ? A : B, ARG(S, 2))); break;
    case AA_OP_LESS: EACH(uint8_t, A < B); break;
    case AA_OP_LESS_EQUAL: EACH(uint8_t, A <= B); break;
    case AA_OP_BITWISE_RIGHT_SHIFT: EACH(S, A >> ((U)B < BITS - 1 ? (U)B : BITS - 1)); break;
    default: return AA_JOIN(operate_on_unsigned, BITS)(operation, call);
    }
    return true;
#undef A
#undef B
}

#undef BITS
