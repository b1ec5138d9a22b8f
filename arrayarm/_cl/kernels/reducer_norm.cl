// Vector norms in one pass. The parameter is the order.
//
// Powers are summed under a scale that follows the dominant element, so they neither overflow nor
// vanish. It moves only once a limit is passed, which is seldom, whatever the data.

// For a power, in other orders. It is low because the last root loses more on a larger total.
#define POWER_LIMIT 16

typedef struct {
    Total total;
    REAL scale;
} State;

// Order 2: elements are multiplied by the scale, a power of two, which loses nothing.

INLINE State rescale_squares(State state, REAL scale)
{
    REAL ratio = scale * inverse_binade(state.scale);
    state.total.value = state.total.value * ratio * ratio;
    state.total.error = state.total.error * ratio * ratio;
    state.scale = scale;
    return state;
}

INLINE State add_square(State state, REAL x)
{
    REAL scaled = x * state.scale;
    if (SELDOM(fabs(scaled) > SQUARE_LIMIT)) {
        state = rescale_squares(state, inverse_binade(x));
        scaled = x * state.scale;
    }
    state.total = add_term(state.total, scaled * scaled);
    return state;
}

// Other orders: magnitudes are divided by the scale, which is one of them. Between -1 and 1 a
// power is tamer than a quotient, so the scale stays at 1.

static REAL relative_power(REAL size, REAL scale, REAL order)
{
    return size == scale ? 1 : pow(size / scale, order);
}

INLINE State rescale_powers(State state, REAL scale, REAL order)
{
    if (state.scale == scale)
        return state;
    REAL ratio = relative_power(state.scale, scale, order);
    state.total.value *= ratio;
    state.total.error *= ratio;
    state.scale = scale;
    return state;
}

INLINE State add_power(State state, REAL size, REAL order)
{
    REAL term = relative_power(size, state.scale, order);
    if (SELDOM(term > POWER_LIMIT && fabs(order) >= 1)) {
        state = rescale_powers(state, size, order);
        term = 1;
    }
    state.total = add_term(state.total, term);
    return state;
}

INLINE State start(Rule rule)
{
    State state = {total_of(rule.kind == KIND_NORM_MIN ? INFINITY : 0), 1};
    if (rule.kind == KIND_NORM_2)
        state.scale = 1 / REAL_MIN;
    if (rule.kind == KIND_NORM_P && fabs(rule.parameter) >= 1)
        state.scale = rule.parameter > 0 ? 0 : INFINITY;
    return state;
}

INLINE State absorb(Rule rule, State state, T x, count_t position)
{
    switch (rule.kind) {
#if IS_COMPLEX
    case KIND_NORM_2: return add_square(add_square(state, x.x), x.y);
#else
    case KIND_NORM_2: return add_square(state, x);
#endif
    case KIND_NORM_P: return add_power(state, FN(abs)(x), rule.parameter);
    case KIND_NORM_0: state.total = add_term(state.total, FN(nonzero)(x)); break;
    case KIND_NORM_1: state.total = add_term(state.total, FN(abs)(x)); break;
    case KIND_NORM_MAX: state.total.value = REAL_FN(maximum)(state.total.value, FN(abs)(x)); break;
    case KIND_NORM_MIN: state.total.value = REAL_FN(minimum)(state.total.value, FN(abs)(x)); break;
    }
    return state;
}

INLINE State merge(Rule rule, State a, State b)
{
    REAL scale;
    switch (rule.kind) {
    case KIND_NORM_MAX: a.total.value = REAL_FN(maximum)(a.total.value, b.total.value); return a;
    case KIND_NORM_MIN: a.total.value = REAL_FN(minimum)(a.total.value, b.total.value); return a;
    case KIND_NORM_2:
        scale = fmin(a.scale, b.scale);
        a = rescale_squares(a, scale);
        b = rescale_squares(b, scale);
        break;
    case KIND_NORM_P:
        scale = rule.parameter > 0 ? fmax(a.scale, b.scale) : fmin(a.scale, b.scale);
        a = rescale_powers(a, scale, rule.parameter);
        b = rescale_powers(b, scale, rule.parameter);
        break;
    }
    a.total = merge_totals(a.total, b.total);
    return a;
}

INLINE REAL norm_of(Rule rule, State state)
{
    switch (rule.kind) {
    case KIND_NORM_2: return sqrt(sum_of(state.total)) * inverse_binade(state.scale);
    case KIND_NORM_P: return state.scale * pow(sum_of(state.total), 1 / rule.parameter);
    default: return sum_of(state.total);
    }
}

INLINE void finish(Rule rule, State state, __global void *target, offset_t at)
{
    ((__global REAL *)target)[at] = norm_of(rule, state);
}
