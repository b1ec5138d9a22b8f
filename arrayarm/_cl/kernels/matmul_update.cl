// Writes sums to the result. If ROUNDS_SUMS, ROUND turns one into the bits of a 16-bit float.

#if ROUNDS_SUMS
INLINE stored_c narrow(value x) { return ROUND(x); }

INLINE stored_vector_c narrow_vector(vector x) {
    Elements sums;
    Stored_c rounded;
    sums.whole = x;
#pragma unroll
    for (int i = 0; i < WIDTH; i++) rounded.at[i] = ROUND(sums.at[i]);
    return rounded.whole;
}
#else
#define narrow(x) (x)
#define narrow_vector(x) (x)
#endif

// With beta 0 the target is never read, so it may hold NaN.
INLINE void update(const Product *p, __global stored_c *target, value sum) {
    sum *= p->alpha;
    *target = narrow(p->beta == 0 ? sum : (value)(sum + p->beta * widen_c(*target)));
}

INLINE void update_whole(const Product *p, __global stored_c *target, vector sum) {
    sum *= (COMPONENT)p->alpha;
    if (p->beta != 0) sum += (COMPONENT)p->beta * read_vector_c(target);
#if ALIGNED || WIDTH == 1
    *(__global stored_vector_c *)target = narrow_vector(sum);
#else
    JOIN(vstore, COMPONENTS)(narrow_vector(sum), 0, (__global stored_component_c *)target);
#endif
}
