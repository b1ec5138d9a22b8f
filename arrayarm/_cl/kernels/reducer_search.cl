// The position of the first NaN, or else of the first minimum or maximum.

typedef struct {
    T value;
    count_t position;
} State;

// The start wins only if every element equals it, and then the first of them is at 0.
INLINE State start(Rule rule)
{
    State state = {rule.kind == KIND_ARGMAX ? LOWEST : HIGHEST, 0};
    return state;
}

INLINE bool beats(Rule rule, T x, T best)
{
    return !(rule.kind == KIND_ARGMAX ? x <= best : x >= best) & (best == best);
}

INLINE State replace_if(bool wins, State state, T x, count_t position)
{
#ifdef __NV_CL_C_VERSION // a padded State that is changed in place runs at half the speed
    State next = {wins ? x : state.value, wins ? position : state.position};
    return next;
#else
    state.value = wins ? x : state.value;
    state.position = wins ? position : state.position;
    return state;
#endif
}

INLINE State absorb_in_any_order(Rule rule, State state, T x, count_t position)
{
    bool wins = state.position <= position ? beats(rule, x, state.value)
                                           : !beats(rule, state.value, x);
    return replace_if(wins, state, x, position);
}

INLINE State merge(Rule rule, State a, State b)
{
    return absorb_in_any_order(rule, a, b.value, b.position);
}

INLINE State absorb(Rule rule, State state, const T *values, const count_t *positions,
                    const bool *present)
{
#pragma unroll
    for (int k = 0; k < TERMS; k++) {
        if (!present[k])
            continue;
#if REDUCED_RANK == 1 // positions come in order
        state = replace_if(beats(rule, values[k], state.value), state, values[k], positions[k]);
#else
        state = absorb_in_any_order(rule, state, values[k], positions[k]);
#endif
    }
    return state;
}

INLINE void finish(Rule rule, State state, __global void *target, offset_t at)
{
    ((__global long *)target)[at] = state.position;
}
