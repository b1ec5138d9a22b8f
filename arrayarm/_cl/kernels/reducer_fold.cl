// Sums, means, products, minima and maxima. The parameter of a mean is the number of elements.

typedef Total State;

#if IS_INTEGER

INLINE State multiply_by(State state, T x)
{
    state.value = FN(multiply)(state.value, x);
    return state;
}

INLINE State merge_products(State a, State b) { return multiply_by(a, b.value); }
INLINE T product_of(State state) { return state.value; }

#else

// A work-item multiplies only some of the elements, whose product may overflow or vanish where the
// whole does not, as in 0 * (1e30f * 1e30f). So a product is its `value` times a power of two, and
// `error` counts that exponent, in steps. The count is exact wherever it could still cancel.
#define EXPONENT_STEP 32
// The product of two numbers within this factor of 1 is far from both ends of the range.
#define PRODUCT_LIMIT 0x1p40f

#if IS_COMPLEX
INLINE REAL size_of(T x) { return REAL_FN(maximum)(fabs(x.x), fabs(x.y)); }
INLINE REAL steps_of(State state) { return state.error.x; }
#else
INLINE REAL size_of(T x) { return fabs(x); }
INLINE REAL steps_of(State state) { return state.error; }
#endif

// Zero for zero, an infinity or NaN.
INLINE int steps_in(T x)
{
    return size_of(x) > 0 && size_of(x) < INFINITY ? ilogb(size_of(x)) / EXPONENT_STEP : 0;
}

static State multiply_with_care(State state, T x)
{
    int own = steps_in(x);
    T product = FN(multiply)(state.value, ldexp(x, -own * EXPONENT_STEP));
    int excess = steps_in(product);
    state.value = ldexp(product, -excess * EXPONENT_STEP);
    state.error += (REAL)(own + excess);
    return state;
}

INLINE State multiply_by(State state, T x)
{
    T product = FN(multiply)(state.value, x);
    if (SELDOM(!(size_of(product) < PRODUCT_LIMIT && size_of(product) > 1 / PRODUCT_LIMIT)))
        return multiply_with_care(state, x);
    state.value = product;
    return state;
}

INLINE State merge_products(State a, State b)
{
    a.error += b.error;
    return multiply_by(a, b.value);
}

INLINE T product_of(State state)
{
    // Beyond this many steps any product is infinite or zero.
    const REAL most = 4096 / EXPONENT_STEP;
    return ldexp(state.value, (int)clamp(steps_of(state), -most, most) * EXPONENT_STEP);
}

#endif

INLINE State start(Rule rule)
{
    switch (rule.kind) {
    case KIND_PROD: return total_of(FN(from_int64)(1));
#if !IS_COMPLEX
    case KIND_MIN: return total_of(HIGHEST);
    case KIND_MAX: return total_of(LOWEST);
#endif
    default: return total_of((T)0);
    }
}

INLINE State fold(Rule rule, State state, T x)
{
    switch (rule.kind) {
    case KIND_PROD: return multiply_by(state, x);
#if !IS_COMPLEX
    case KIND_MIN: state.value = FN(minimum)(state.value, x); return state;
    case KIND_MAX: state.value = FN(maximum)(state.value, x); return state;
#endif
    default: return add_term(state, x);
    }
}

INLINE bool is_sum(Rule rule) { return rule.kind == KIND_SUM || rule.kind == KIND_MEAN; }

INLINE State absorb(Rule rule, State state, const T *values, const count_t *positions,
                    const bool *present)
{
    // Terms of one sign cannot cancel, so adding them two by two first costs half an eps at most.
    const int together = ONE_SIGN && TERMS > 1 && is_sum(rule) ? 2 : 1;
#pragma unroll
    for (int k = 0; k < TERMS; k += together)
        if (present[k])
            state = fold(rule, state, together == 2 ? values[k] + values[k + 1] : values[k]);
    return state;
}

INLINE State merge(Rule rule, State a, State b)
{
    if (rule.kind == KIND_PROD)
        return merge_products(a, b);
    return is_sum(rule) ? merge_totals(a, b) : fold(rule, a, b.value);
}

INLINE void finish(Rule rule, State state, __global void *target, offset_t at)
{
    T value = is_sum(rule) ? sum_of(state) : state.value;
    if (rule.kind == KIND_PROD)
        value = product_of(state);
#if !IS_INTEGER
    if (rule.kind == KIND_MEAN)
        value /= rule.parameter;
#endif
    FN(store)(target, rule.dtype, at, value);
}
