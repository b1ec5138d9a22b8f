// Variances and standard deviations in one pass, by Welford's update and Chan's merge.
// The parameter is the divisor.
//
// Elements are multiplied by a power of two that follows the largest of them. That loses nothing,
// and their differences and squares neither overflow nor vanish.

typedef struct {
    T mean, mean_error; // in two parts, since deviations can be smaller than the mean's last bit
    Total squares;      // of the deviations from the mean
    REAL count, scale;
} State;

INLINE REAL inner(T a, T b)
{
#if IS_COMPLEX
    return a.x * b.x + a.y * b.y;
#else
    return a * b;
#endif
}

INLINE REAL reciprocal(REAL count)
{
#if NATIVE_RECIPROCAL // within one ulp, and exact for 1, at a tenth of the instructions
    return native_recip(count);
#else
    return 1 / count;
#endif
}

INLINE State move_mean(State state, T step)
{
    step += state.mean_error;
    T mean = state.mean + step;
    state.mean_error = step - (mean - state.mean);
    state.mean = mean;
    return state;
}

INLINE REAL largest_part(T x)
{
#if IS_COMPLEX
    return fmax(fabs(x.x), fabs(x.y));
#else
    return fabs(x);
#endif
}

INLINE State rescale(State state, REAL scale)
{
    REAL ratio = scale * inverse_binade(state.scale);
    state.mean *= ratio;
    state.mean_error *= ratio;
    state.squares.value = state.squares.value * ratio * ratio;
    state.squares.error = state.squares.error * ratio * ratio;
    state.scale = scale;
    return state;
}

INLINE State start(Rule rule)
{
    State state = {(T)0, (T)0, total_of(0), 0, 1 / REAL_MIN};
    return state;
}

INLINE State absorb(Rule rule, State state, T x, count_t position)
{
    if (SELDOM(largest_part(x * state.scale) > SQUARE_LIMIT))
        state = rescale(state, inverse_binade(largest_part(x)));
    x *= state.scale;
    state.count += 1;
    T deviation = x - state.mean - state.mean_error, step = deviation * reciprocal(state.count);
    state.squares = add_term(state.squares, inner(deviation, deviation - step));
    return move_mean(state, step);
}

INLINE State merge(Rule rule, State a, State b)
{
    if (a.count == 0)
        return b;
    if (b.count == 0)
        return a;
    REAL scale = fmin(a.scale, b.scale);
    a = rescale(a, scale);
    b = rescale(b, scale);
    T gap = (b.mean - a.mean) + (b.mean_error - a.mean_error);
    T step = gap * (b.count / (a.count + b.count));
    a.squares = add_term(merge_totals(a.squares, b.squares), inner(gap, step) * a.count);
    a.count += b.count;
    return move_mean(a, step);
}

INLINE void finish(Rule rule, State state, __global void *target, offset_t at)
{
    REAL variance = sum_of(state.squares) / rule.parameter, unit = inverse_binade(state.scale);
    REAL scaled = rule.kind == KIND_STD ? sqrt(variance) : variance * unit;
    ((__global REAL *)target)[at] = scaled * unit;
}
