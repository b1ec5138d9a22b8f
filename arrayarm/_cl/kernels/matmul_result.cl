// Updates a vector of the result, which has `columns` left in its row. WHOLE_RESULT promises that
// those are whole, aligned vectors.
INLINE void update_part(const Product *p, __global stored_c *target, int columns, Elements sums) {
#if WHOLE_RESULT
    if (columns > 0) update_whole(p, target, sums.whole);
#else
#pragma unroll
    for (int j = 0; j < WIDTH; j++)
        if (j < columns) update(p, target + j * p->c.column, sums.at[j]);
#endif
}
