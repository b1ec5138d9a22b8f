// A reducer is a State and four functions: start, absorb some terms, merge two states, and finish,
// which writes a result. Each reducer_*.cl file serves a family of kinds.
//
// Terms come TERMS at a time, so that scaling and compensation are paid for once. The first is
// always `present`. Those that are not come last, and are zero. Of two states that merge, the
// first is empty only if both are.

#define TERMS_IN_PACK (PACK_KEPT ? 1 : PACK)
#define TERMS (UNROLL * TERMS_IN_PACK)

#ifdef __clang__
#define SELDOM(condition) __builtin_expect(condition, 0)
#else
#define SELDOM(condition) (condition)
#endif

typedef struct {
    PARAMETER parameter, eps;
    int kind, dtype; // the dtype is the result's
} Rule;

// Only the general kernels look at the kind and the dtype as they run.
INLINE Rule specialise(Rule rule)
{
#if !GENERAL
    rule.kind = KIND;
    rule.dtype = RESULT_DTYPE;
#endif
    return rule;
}
