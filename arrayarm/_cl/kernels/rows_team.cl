// What the work-items of a team compute together, in T. Each of them gets the same result.

#define PAIR FN(Pair)

// A sum, and what rounding has dropped from it.
typedef struct {
    T value, error;
} PAIR;

INLINE PAIR FN(fold)(int kind, PAIR total, T x)
{
    if (kind == ROW_SUM) {
        T sum = total.value + x, taken = sum - total.value;
        total.error += (total.value - (sum - taken)) + (x - taken);
        total.value = sum;
    } else {
        total.value = kind == ROW_MAX ? FN(maximum)(total.value, x) : FN(minimum)(total.value, x);
    }
    return total;
}

INLINE PAIR FN(merge_run)(int kind, __local const PAIR *first, count_t count, count_t gap)
{
    PAIR total = first[0];
    for (count_t k = 1; k < count; k++) {
        total = FN(fold)(kind, total, first[k * gap].value);
        total.error += first[k * gap].error;
    }
    return total;
}

// `kind` is a sum or an extreme. `shared` has room for the group.
INLINE T FN(fold_row)(int kind, const T *terms, const Share *share, __local PAIR *shared)
{
    PAIR total = {kind == ROW_SUM ? 0 : kind == ROW_MAX ? -INFINITY : INFINITY, 0};
    const T neutral = total.value;
#pragma unroll
    for (int k = 0; k < OWNED; k++)
        total = FN(fold)(kind, total, k / PACK < share->items ? terms[k] : neutral);

#if SHARED
    count_t id = get_local_id(0), run = min(share->lanes, (count_t)MERGE_RUN);
    shared[id] = total;
    synchronize_local();
    total = FN(merge_run)(kind, shared + (id & -run), run, 1);
    synchronize_local();
#if SHARED > 1
    shared[id] = total;
    synchronize_local();
    total = FN(merge_run)(kind, shared + id - share->lane, share->lanes / MERGE_RUN, MERGE_RUN);
    synchronize_local();
#endif
#endif
    // An infinite term makes the error NaN, and leaves the value right.
    return kind == ROW_SUM && fabs(total.error) < INFINITY ? total.value + total.error : total.value;
}

// `terms` are overwritten. `divisor` is that of a mean or a variance.
INLINE T FN(reduce_row)(int kind, T *terms, T divisor, T length, const Share *share,
                        __local PAIR *shared)
{
    if (kind == ROW_SUM || kind == ROW_MAX || kind == ROW_MIN)
        return FN(fold_row)(kind, terms, share, shared);
    if (kind == ROW_MEAN)
        return FN(fold_row)(ROW_SUM, terms, share, shared) / divisor;

    // Under a power of two that follows the largest term, squares neither overflow nor vanish.
    T others[OWNED];
#pragma unroll
    for (int k = 0; k < OWNED; k++)
        others[k] = fabs(terms[k]);
    int limit = -ilogb(REAL_MIN);
    int binade = clamp(ilogb(FN(fold_row)(ROW_MAX, others, share, shared)), -limit, limit);
    T scale = ldexp((T)1, -binade), unit = ldexp((T)1, binade);
#pragma unroll
    for (int k = 0; k < OWNED; k++)
        terms[k] *= scale;

    // The second turn takes out the rounding of the first mean, which may exceed the deviations.
#pragma unroll
    for (int turn = 0; turn < (kind == ROW_NORM ? 0 : 2); turn++) {
        T mean = FN(fold_row)(ROW_SUM, terms, share, shared) / length;
#pragma unroll
        for (int k = 0; k < OWNED; k++)
            terms[k] -= mean;
    }
#pragma unroll
    for (int k = 0; k < OWNED; k++)
        terms[k] *= terms[k];
    T squares = FN(fold_row)(ROW_SUM, terms, share, shared) / divisor;
    return kind == ROW_VAR ? squares * unit * unit : sqrt(squares) * unit;
}

#undef PAIR
