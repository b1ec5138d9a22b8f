// A reducer is a State and four functions: start, absorb an element, merge two states, and finish,
// which writes a result. Each reducer_*.cl file serves a family of kinds.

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
