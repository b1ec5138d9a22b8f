// Vector norms in one pass. The parameter is the order.
//
// Powers are summed under a scale that follows the dominant element, so they neither overflow nor
// vanish. It moves only once a limit is passed, which is seldom, whatever the data.

// For a sum of squares: far enough from both ends of the range that nothing which counts is lost.
#define SQUARES_LIMIT 0x1p60f
// For a power, in other orders. It is low because the last root loses more on a larger total.
#define POWER_LIMIT 16

typedef struct {
    Total total;
    REAL scale;
} State;

// Order 2: elements are multiplied by the scale, a power of two, which loses nothing. It starts at
// 1, and can rise only while the total is zero.

INLINE State rescale_squares(State state, REAL scale)
{
    REAL ratio = fmin(scale * inverse_binade(state.scale), 1);
    state.total.value = state.total.value * ratio * ratio;
    state.total.error = state.total.error * ratio * ratio;
    state.scale = scale;
    return state;
}

INLINE REAL greatest_scale(State state)
{
    return state.total.value == 0 ? 1 / REAL_MIN : state.scale;
}

INLINE REAL sum_of_squares(const T *values, REAL scale)
{
    REAL squares[TERMS];
#pragma unroll
    for (int k = 0; k < TERMS; k++)
        squares[k] = inner(values[k] * scale, values[k] * scale);
    ADD_IN_PAIRS(squares);
    return squares[0];
}

INLINE State add_squares(State state, const T *values)
{
    REAL sum = sum_of_squares(values, state.scale);
    if (SELDOM(sum > SQUARES_LIMIT || state.total.value + sum < 1 / SQUARES_LIMIT)) {
        state = rescale_squares(state, inverse_binade(largest_part(values)));
        sum = sum_of_squares(values, state.scale);
    }
    state.total = add_term(state.total, sum);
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
    if (rule.kind == KIND_NORM_P && fabs(rule.parameter) >= 1)
        state.scale = rule.parameter > 0 ? 0 : INFINITY;
    return state;
}

INLINE State add_size(Rule rule, State state, REAL size)
{
    switch (rule.kind) {
    case KIND_NORM_MAX: state.total.value = REAL_FN(maximum)(state.total.value, size); return state;
    case KIND_NORM_MIN: state.total.value = REAL_FN(minimum)(state.total.value, size); return state;
    default: return add_power(state, size, rule.parameter);
    }
}

INLINE State absorb(Rule rule, State state, const T *values, const count_t *positions,
                    const bool *present)
{
    if (rule.kind == KIND_NORM_2)
        return add_squares(state, values);
    REAL sizes[TERMS];
#pragma unroll
    for (int k = 0; k < TERMS; k++)
        sizes[k] = rule.kind == KIND_NORM_0 ? FN(nonzero)(values[k]) : FN(abs)(values[k]);
    if (rule.kind == KIND_NORM_0 || rule.kind == KIND_NORM_1) {
        ADD_IN_PAIRS(sizes);
        state.total = add_term(state.total, sizes[0]);
        return state;
    }
#pragma unroll
    for (int k = 0; k < TERMS; k++)
        if (present[k])
            state = add_size(rule, state, sizes[k]);
    return state;
}

INLINE State merge(Rule rule, State a, State b)
{
    REAL scale;
    switch (rule.kind) {
    case KIND_NORM_MAX:
    case KIND_NORM_MIN: return add_size(rule, a, b.total.value);
    case KIND_NORM_2:
        if (SELDOM(a.scale != b.scale)) {
            scale = fmin(greatest_scale(a), greatest_scale(b));
            a = rescale_squares(a, scale);
            b = rescale_squares(b, scale);
        }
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
