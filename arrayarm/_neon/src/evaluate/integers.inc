/* Operations on the integers of BITS bits. Arithmetic is unsigned, so that it wraps. */
#define S INTEGER(int, BITS)
#define U INTEGER(uint, BITS)
#define ALL_IF(condition) ((U)-(U)(condition))

/* By squaring. Negative exponents have been refused. */
static void AA_JOIN(power, BITS)(const struct call *call) {
    EACH_GROUP(U) {
        U results[AA_GROUP], bits = *(const U *)rest.args[1];
        if (rest.advances[1])
            WHILE_NEEDED(1) bits |= ARG(U, 1);
        U bit = (U)1 << (63 - __builtin_clzll(bits | 1));
#define FACTOR (U)(1 + ((ARG(U, 0) - 1) & ALL_IF((U)(ARG(U, 1) & bit) != 0)))
        for (int i = 0; i < AA_GROUP; i++) results[i] = FACTOR;
        while (bit >>= 1) {
            if (!(bits & bit))
                for (int i = 0; i < AA_GROUP; i++) results[i] *= 1u * results[i];
            else if (!rest.advances[1])
                for (int i = 0; i < AA_GROUP; i++) results[i] *= 1u * results[i] * ARG(U, 0);
            else
                for (int i = 0; i < AA_GROUP; i++) results[i] *= 1u * results[i] * FACTOR;
        }
#undef FACTOR
        memcpy(rest.out, results, sizeof results);
    }
}

#define UNSIGNED AA_JOIN(unsigned_lanes, BITS)
#define SIGNED AA_JOIN(signed_lanes, BITS)
typedef LANES_OF(U) UNSIGNED;
typedef LANES_OF(S) SIGNED;

/* A count beyond the width leaves only the sign, or nothing. Where the processor cannot shift by
 * varying counts, each bit of the count has a turn. */
#define DEFINE_SHIFT(name, Lanes, operator, keeps_sign)                                     \
    AA_INLINE Lanes AA_JOIN(name##_lanes, BITS)(Lanes x, UNSIGNED counts) {                 \
        Lanes beyond = (Lanes)(counts >= BITS);                                             \
        if (keeps_sign) counts |= (UNSIGNED)beyond;                                         \
        else x &= ~beyond;                                                                  \
        if (BITS >= NARROWEST_SHIFT) return x operator (Lanes)(counts & (BITS - 1));        \
        _Pragma("GCC unroll 4") for (int turn = 1; turn < BITS; turn *= 2)                  \
            x ^= (x ^ (x operator turn)) & (Lanes)((counts & (U)turn) == (U)turn);          \
        return x;                                                                           \
    }                                                                                       \
    static void AA_JOIN(name, BITS)(const struct call *call) {                              \
        U count = call->groups && !call->advances[1] ? *(const U *)call->args[1] : BITS;    \
        if (count < BITS) EACH_OF_LANES(Lanes, U, x operator (int)count)                    \
        else EACH_OF_LANES(Lanes, U, AA_JOIN(name##_lanes, BITS)(x, (UNSIGNED)y))           \
    }

DEFINE_SHIFT(shift_left, UNSIGNED, <<, false)
DEFINE_SHIFT(shift_right, UNSIGNED, >>, false)
DEFINE_SHIFT(shift_signed, SIGNED, >>, true)

static bool AA_JOIN(operate_on_unsigned, BITS)(int operation, const struct call *call) {
#define A ARG(U, 0)
#define B ARG(U, 1)
    switch (operation) {
    case AA_OP_ADD: EACH(U, A + B); break;
    case AA_OP_SUBTRACT: EACH(U, A - B); break;
    case AA_OP_MULTIPLY: EACH(U, 1u * A * B); break; /* or 16 bits would multiply as int */
    case AA_OP_POW: AA_JOIN(power, BITS)(call); break;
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
    case AA_OP_BITWISE_LEFT_SHIFT: AA_JOIN(shift_left, BITS)(call); break;
    case AA_OP_BITWISE_RIGHT_SHIFT: AA_JOIN(shift_right, BITS)(call); break;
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
    case AA_OP_BITWISE_RIGHT_SHIFT: AA_JOIN(shift_signed, BITS)(call); break;
    default: return AA_JOIN(operate_on_unsigned, BITS)(operation, call);
    }
    return true;
#undef A
#undef B
}

#undef BITS
