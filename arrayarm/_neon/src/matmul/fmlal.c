/* Dot products of float16 by FMLAL, which adds each exact product to a float32 sum. */
#include <arm_neon.h>

#include "registry.h"
#include "simd/simd.h"

enum { HALVES = 8, ROWS = 4, MAX_CHAINS = 4 };

/* Of a vector's first four products, and of its last four. */
struct sums {
    float32x4_t low, high;
};

AA_INLINE uint16x8_t load(const char *row, int64_t at) {
    return vld1q_u16((const uint16_t *)row + at);
}

AA_INLINE void add_products(struct sums *sums, uint16x8_t a, uint16x8_t x) {
    sums->low = vfmlalq_low_f16(sums->low, vreinterpretq_f16_u16(a), vreinterpretq_f16_u16(x));
    sums->high = vfmlalq_high_f16(sums->high, vreinterpretq_f16_u16(a), vreinterpretq_f16_u16(x));
}

/* The rows share x. The last vector overlaps the one before it, as in dot_loops.inc. */
AA_INLINE void add_rows(double *totals, const char *a, int64_t a_row, const char *x, int64_t length,
                        const int rows, const int chains) {
    struct sums sums[ROWS][MAX_CHAINS];
    UNROLLED for (int i = 0; i < rows; i++)
        UNROLLED for (int c = 0; c < chains; c++) sums[i][c].low = sums[i][c].high = vdupq_n_f32(0);
    int64_t p = 0;
    for (; p + chains * HALVES <= length; p += chains * HALVES)
        UNROLLED for (int i = 0; i < rows; i++)
            UNROLLED for (int c = 0; c < chains; c++)
                add_products(&sums[i][c], load(a + i * a_row, p + c * HALVES),
                             load(x, p + c * HALVES));
    for (; p < length; p += HALVES) {
        const int64_t at = min64(p, length - HALVES);
        /* Both factors are cleared, since zero times an infinity is NaN. */
        const uint16x8_t lanes = {0, 1, 2, 3, 4, 5, 6, 7};
        const uint16x8_t fresh = vcgeq_u16(lanes, vdupq_n_u16(p - at));
        UNROLLED for (int i = 0; i < rows; i++)
            add_products(sums[i], load(a + i * a_row, at) & fresh, load(x, at) & fresh);
    }
    UNROLLED for (int i = 0; i < rows; i++) {
        float32x4_t sum = sums[i][0].low + sums[i][0].high;
        UNROLLED for (int c = 1; c < chains; c++) sum += sums[i][c].low + sums[i][c].high;
        totals[i] += vaddvq_f32(sum);
    }
}

static void add_runs(void *to, const struct aa_dots *dots) {
    const struct aa_dots d = *dots;
    double *totals = to;
    int64_t i = 0;
    for (; d.x_row == 0 && i + ROWS <= d.rows; i += ROWS)
        add_rows(totals + i, d.a + i * d.a_row, d.a_row, d.x, d.length, ROWS, 2);
    for (; i < d.rows; i++)
        add_rows(totals + i, d.a + i * d.a_row, 0, d.x + i * d.x_row, d.length, 1, MAX_CHAINS);
}

const struct aa_half_runs aa_half_runs_fmlal = {"fmlal", add_runs};
