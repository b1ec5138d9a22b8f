// Variances and standard deviations in one pass, by Welford's update and Chan's merge.
// The parameter is the divisor.
//
// Elements are multiplied by a power of two that follows the largest of them. That loses nothing,
// and their differences and squares neither overflow nor vanish.

// The scale moves when a scaled element passes this.
#define SCALED_LIMIT 0x1p30f

typedef struct {
    T mean, mean_error; // in two parts, since deviations can be smaller than the mean's last bit
    Total squares;      // of the deviations from the mean
    REAL count, scale;
} State;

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

// Measured from the first term, so that it is exact where all are equal.
INLINE T rough_mean(const T *values, const bool *present, REAL scale, REAL share)
{
    T first = values[0] * scale, sum = (T)0;
#pragma unroll
    for (int k = 1; k < TERMS; k++)
        sum += present[k] ? values[k] * scale - first : (T)0;
    return first + sum * share;
}

// Welford's update for several terms. Little cancels in it, since the mean is either that of as
// many earlier terms or more, or nearly that of these.
INLINE State absorb(Rule rule, State state, const T *values, const count_t *positions,
                    const bool *present)
{
    REAL largest = largest_part(values);
    if (SELDOM(largest * state.scale > SCALED_LIMIT))
        state = rescale(state, inverse_binade(largest));
    int count = 0;
#pragma unroll
    for (int k = 0; k < TERMS; k++)
        count = present[k] ? k + 1 : count;
    REAL share = reciprocal(state.count + count);
    if (state.count == 0)
        state.mean += rough_mean(values, present, state.scale, share);
    state.count += count;

    T deviations[TERMS], sums[TERMS];
#pragma unroll
    for (int k = 0; k < TERMS; k++) {
        T deviation = values[k] * state.scale - state.mean - state.mean_error;
        sums[k] = deviations[k] = present[k] ? deviation : (T)0;
    }
    ADD_IN_PAIRS(sums);
    T step = sums[0] * share;
    REAL squares[TERMS];
#pragma unroll
    for (int k = 0; k < TERMS; k++)
        squares[k] = inner(deviations[k], deviations[k] - step);
    ADD_IN_PAIRS(squares);
    state.squares = add_term(state.squares, squares[0]);
    return move_mean(state, step);
}

INLINE State merge(Rule rule, State a, State b)
{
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
