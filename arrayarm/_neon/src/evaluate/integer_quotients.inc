/* floor_divide and remainder of the integers of WIDTH bits. A divisor of zero gives zero. */
#if WIDTH <= 16
#define BITS 32
#else
#define BITS 64
#endif
#include "real.inc"

#define S INTEGER(int, WIDTH)
#define U INTEGER(uint, WIDTH)
#define OWN(name) AA_JOIN(name, WIDTH)

/* Division by a constant works on a batch: a vector where there are widening products for one, and
 * otherwise an element, which leaves the vectors to the compiler. */
#define BATCH OWN(batch)
#define SIGNED_BATCH OWN(signed_batch)
#undef ALL_IF
#if WIDTH == 16 || WIDTH == 32 || (WIDTH == 64 && defined(VECTOR_MULTIPLIES_HALVES))
typedef LANES_OF(U) BATCH;
typedef LANES_OF(S) SIGNED_BATCH;
#define ALL_IF(condition) (BATCH)(condition)
#else
typedef U BATCH;
typedef S SIGNED_BATCH;
#define ALL_IF(condition) (U)-(U)(condition)
#endif

#if WIDTH == 8
/* A byte leaves room for a reciprocal of twice its width, which is rounded down. */
struct OWN(reciprocal) { uint16_t factor; };

AA_INLINE struct OWN(reciprocal) OWN(invert)(U divisor) {
    struct OWN(reciprocal) by = {UINT16_MAX / divisor};
    __asm__("" : "+r"(by.factor)); /* or gcc multiplies in wider lanes */
    return by;
}

AA_INLINE U OWN(scale)(U x, struct OWN(reciprocal) by) {
    return (uint16_t)((uint32_t)(uint16_t)(x + 1) * by.factor >> 16);
}
#else
/* Granlund and Montgomery's: it is rounded up to one bit more than an element has, and `factor` is
 * that without its top bit. */
struct OWN(reciprocal) { U factor; int shift; };

/* For a divisor of 2 or more. */
AA_INLINE struct OWN(reciprocal) OWN(invert)(U divisor) {
    int shift = 63 - __builtin_clzll(divisor - 1);
    U excess = ((U)2 << shift) - divisor;
    return (struct OWN(reciprocal)){((unsigned __int128)excess << WIDTH) / divisor + 1, shift};
}

AA_INLINE BATCH OWN(scale)(BATCH x, struct OWN(reciprocal) by) {
#if WIDTH == 64 && defined(VECTOR_MULTIPLIES_HALVES)
#define HALVES(a, b) (BATCH)vbytes_multiply_low_halves((vbytes)(a), (vbytes)((BATCH){0} + (b)))
    BATCH carried = HALVES(x >> 32, by.factor) + (HALVES(x, by.factor) >> 32);
    BATCH middle = HALVES(x, by.factor >> 32) + (carried & UINT32_MAX);
    BATCH high = HALVES(x >> 32, by.factor >> 32) + (carried >> 32) + (middle >> 32);
#elif WIDTH == 64
    BATCH high = (unsigned __int128)x * by.factor >> WIDTH;
#elif WIDTH == 32
    BATCH high = vu32_multiply_high(x, by.factor);
#else
    BATCH high = vu16_multiply_high(x, by.factor);
#endif
    return (high + ((x - high) >> 1)) >> by.shift;
}
#endif

/* A negative number, which `flip` marks, rounds down as its complement does. */
AA_INLINE BATCH OWN(scale_down)(BATCH x, BATCH flip, struct OWN(reciprocal) by) {
    return OWN(scale)(x ^ flip, by) ^ flip;
}

#undef EACH_BATCH
#if WIDTH == 8
#define EACH_BATCH(expression) EACH(U, ({ U x = ARG(U, 0); expression; }))
#else
#define EACH_BATCH(expression) EACH_OF_LANES(BATCH, U, expression)
#endif
#define EACH_QUOTIENT(quotient)                                           \
    if (wants_remainder) { EACH_BATCH(x - (BATCH)(quotient) * divisor); } \
    else { EACH_BATCH(quotient); }

static void OWN(divide_by_constant)(const struct call *call, bool is_signed, bool wants_remainder) {
    U divisor = *(const U *)call->args[1];
    bool is_negative = is_signed && (S)divisor < 0;
    U size = is_negative ? -divisor : divisor;
    if (size <= 1) {
        U factor = wants_remainder ? 0 : divisor;
        EACH(U, 1u * ARG(U, 0) * factor);
        return;
    }
    struct OWN(reciprocal) by = OWN(invert)(size);
    if (is_negative) {
        EACH_QUOTIENT(OWN(scale_down)(-x, ALL_IF((SIGNED_BATCH)x > 0), by))
    } else if (is_signed) {
        EACH_QUOTIENT(OWN(scale_down)(x, ALL_IF((SIGNED_BATCH)x < 0), by))
    } else {
        EACH_QUOTIENT(OWN(scale)(x, by))
    }
}

#if WIDTH < 64
static void OWN(divide_each)(const struct call *call, bool is_signed, bool wants_remainder) {
    EACH_GROUP(U) {
        T x[AA_GROUP], y[AA_GROUP];
        INTEGER(uint, BITS) results[AA_GROUP];
        if (is_signed)
            for (int i = 0; i < AA_GROUP; i++) x[i] = ARG(S, 0), y[i] = ARG(S, 1);
        else
            for (int i = 0; i < AA_GROUP; i++) x[i] = ARG(U, 0), y[i] = ARG(U, 1);
        for (int i = 0; i < AA_GROUP; i += LANES) {
            VEC result = V(divide_whole)(V(load)(x + i), V(load)(y + i), wants_remainder);
            memcpy(results + i, &result, sizeof result);
        }
        for (int i = 0; i < AA_GROUP; i++) ((U *)rest.out)[i] = (U)results[i];
    }
}
#else
AA_INLINE U divide_large(U x, U y, bool is_signed, bool wants_remainder) {
    if (!y) return 0;
    if (!is_signed) return wants_remainder ? x % y : x / y;
    if ((S)y == -1) return wants_remainder ? 0 : -x; /* the least number would trap */
    S quotient = (S)x / (S)y, left = (S)x % (S)y;
    bool is_over = (left != 0) & ((left ^ (S)y) < 0);
    return wants_remainder ? left + (y & -(U)is_over) : (U)quotient - is_over;
}

static void OWN(divide_each)(const struct call *call, bool is_signed, bool wants_remainder) {
    const U offset = is_signed ? (U)1 << 49 : 0;
    const WORDS rounder = (WORDS)ROUNDER;
    EACH_GROUP(U) WHILE_NEEDED(LANES) {
        WORDS x, y;
        memcpy(&x, &ARG(U, 0), sizeof x);
        memcpy(&y, &ARG(U, 1), sizeof y);
        U *out = (U *)rest.out + i;
        if (ANY(((x + offset) | (y + offset)) >> 50 != 0)) {
            for (int lane = 0; lane < LANES; lane++)
                out[lane] = divide_large((&ARG(U, 0))[lane], (&ARG(U, 1))[lane], is_signed,
                                         wants_remainder);
            continue;
        }
        VEC above = (VEC)(x + rounder) - ROUNDER, below = (VEC)(y + rounder) - ROUNDER;
        WORDS result = (WORDS)V(divide_whole)(above, below, wants_remainder) - rounder;
        memcpy(out, &result, sizeof result);
    }
}
#endif

static void OWN(divide_integers)(const struct call *call, bool is_signed, bool wants_remainder) {
    bool is_constant = !call->advances[1] && !call->spare; /* a few elements repay no reciprocal */
    (is_constant ? OWN(divide_by_constant) : OWN(divide_each))(call, is_signed, wants_remainder);
}

#undef BITS
#undef WIDTH
