/* Defines MULTIPLY_SPANS, a small product in vectors of SPAN scalars, for n of SPAN or more.
 *
 * The last vector of a row overlaps the one before it, and the last row is repeated, so nothing
 * outside the matrices is touched and no masks are needed. */

AA_INLINE void MULTIPLY_SPANS(scalar *restrict c, const scalar *a, const scalar *b,
                              const struct small_shape s) {
    typedef scalar span __attribute__((vector_size(SPAN * SCALAR_BYTES)));
    for (int64_t row = 0; row < s.m; row += SMALL_ROWS) {
        int64_t rows[SMALL_ROWS];
        UNROLLED for (int i = 0; i < SMALL_ROWS; i++) rows[i] = min64(row + i, s.m - 1);
        for (int64_t next = 0; next < s.n; next += SPAN) {
            int64_t col = min64(next, s.n - SPAN);
            span sums[SMALL_ROWS] = {0};
            for (int64_t p = 0; p < s.k; p++) {
                span from_b;
                memcpy(&from_b, b + p * s.b_row + col, sizeof from_b);
                UNROLLED for (int i = 0; i < SMALL_ROWS; i++)
                    sums[i] += from_b * a[rows[i] * s.a_row + p * s.a_col];
            }
            UNROLLED for (int i = 0; i < SMALL_ROWS; i++) {
                span sum = sums[i];
                memcpy(c + rows[i] * s.c_row + col, &sum, sizeof sum);
            }
        }
    }
}

#undef SPAN
#undef MULTIPLY_SPANS
