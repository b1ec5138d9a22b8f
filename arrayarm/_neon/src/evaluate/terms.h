/* Adds up one term for each element of a tile, along its rows or down its columns. */
#pragma once

#include "kernels.h"
#include "vector_math.h"

enum {
    WIDTH = VF64_LANES,
    UNROLL = 4, /* independent sums, to cover the latency of an addition */
};

/* The planes of the totals. */
enum {
    SUM,
    ERROR, /* what rounding has left out of SUM */
    SQUARES = ERROR, /* for variances: of deviations from the reference, which SUM adds too */
    REFERENCE, /* a variance's pivot, or the magnitude that leads a p-norm */
    FACTORS,   /* on each element, if `scaled`; the caller has this plane after `finish` */
};

/* What is added for each element. From DEVIATION on, it depends on the reference. */
enum term { VALUE, MAGNITUDE, SQUARE, SCALED_SQUARE, DEVIATION, SCALED_DEVIATION, POWER };

AA_INLINE bool is_scaled(enum term term) {
    return term == SCALED_SQUARE || term == SCALED_DEVIATION;
}

AA_INLINE bool is_deviation(enum term term) {
    return term == DEVIATION || term == SCALED_DEVIATION;
}

struct sums {
    vf64 first, second;
};

/* (|x| / leader)^order, which is at most 1. */
static vf64 relative_power(vf64 x, vf64 leader, double order) {
    x = vf64_abs(x);
    vf64 ratio = x / leader, logarithm = vf64_log(ratio);
    vi64 out_of_range = ((ratio < DBL_MIN) | (ratio > DBL_MAX)) & (x != 0);
    if (vmask_any((vbytes)out_of_range))
        logarithm = vf64_select(out_of_range, vf64_log(x) - vf64_log(leader), logarithm);
    return vf64_select(x == leader, vf64_splat(1), vf64_exp(order * logarithm));
}

AA_INLINE struct sums add_term(struct sums s, enum term term, vf64 x, vf64 factor, vf64 reference,
                               double order) {
    if (is_scaled(term)) x *= factor;
    if (is_deviation(term)) x -= reference;
    if (term == MAGNITUDE) x = vf64_abs(x);
    if (term == POWER) x = relative_power(x, reference, order);
    if (term == SQUARE || term == SCALED_SQUARE) s.first = vf64_fma(x, x, s.first);
    else s.first += x;
    if (is_deviation(term)) s.second = vf64_fma(x, x, s.second);
    return s;
}

/* Loads up to WIDTH elements as float64. */
AA_INLINE vf64 load(const char *row, ptrdiff_t i, int count, bool single) {
    const float *floats = (const float *)row;
    const double *doubles = (const double *)row;
    if (count == WIDTH) return single ? vf64_load_widened(floats + i) : vf64_load(doubles + i);
    return single ? vf64_widen(vf32_load_partial(floats + i, count))
                  : vf64_load_partial(doubles + i, count);
}

AA_INLINE vf64 get(const struct totals *totals, int number, int i) {
    return vf64_load((const double *)plane(totals, number) + i);
}

AA_INLINE void put(struct totals *totals, int number, int i, vf64 v) {
    vf64_store((double *)plane(totals, number) + i, v);
}

AA_INLINE void add_along_rows(struct matrix m, struct totals totals, enum term term, bool single,
                              double order) {
    vi64 in_tail;
    for (int lane = 0; lane < WIDTH; lane++) in_tail[lane] = lane < m.length % WIDTH ? -1 : 0;
    for (int row = 0; row < m.outputs; row++) {
        const char *p = m.data + row * m.row_stride;
        vf64 factor = vf64_zero(), reference = vf64_zero();
        if (is_scaled(term)) factor = vf64_splat(((double *)plane(&totals, FACTORS))[row]);
        if (term >= DEVIATION) reference = vf64_splat(((double *)plane(&totals, REFERENCE))[row]);
        struct sums s[UNROLL] = {0};
        int i = 0;
        for (; i + UNROLL * WIDTH <= m.length; i += UNROLL * WIDTH)
#pragma GCC unroll 4
            for (int k = 0; k < UNROLL; k++) {
                vf64 x = load(p, i + k * WIDTH, WIDTH, single);
                s[k] = add_term(s[k], term, x, factor, reference, order);
            }
        struct sums all = {(s[0].first + s[1].first) + (s[2].first + s[3].first),
                           (s[0].second + s[1].second) + (s[2].second + s[3].second)};
        for (; i + WIDTH <= m.length; i += WIDTH)
            all = add_term(all, term, load(p, i, WIDTH, single), factor, reference, order);
        if (i < m.length) {
            vf64 x = load(p, i, m.length % WIDTH, single);
            struct sums more = add_term(all, term, x, factor, reference, order);
            all.first = vf64_select(in_tail, more.first, all.first);
            all.second = vf64_select(in_tail, more.second, all.second);
        }
        ((double *)plane(&totals, SUM))[row] = vf64_sum(all.first);
        ((double *)plane(&totals, SQUARES))[row] = is_deviation(term) ? vf64_sum(all.second) : 0;
    }
}

/* Adds down `vectors` vectors of `lanes` columns each. */
AA_INLINE void add_strip(struct matrix m, struct totals totals, enum term term, bool single,
                         double order, int column, int vectors, int lanes) {
    struct sums s[UNROLL] = {0};
    vf64 factors[UNROLL] = {0}, references[UNROLL] = {0};
    for (int k = 0; k < vectors && is_scaled(term); k++)
        factors[k] = get(&totals, FACTORS, column + k * WIDTH);
    for (int k = 0; k < vectors && term >= DEVIATION; k++)
        references[k] = get(&totals, REFERENCE, column + k * WIDTH);
    for (int row = 0; row < m.length; row++)
#pragma GCC unroll 4
        for (int k = 0; k < vectors; k++) {
            vf64 x = load(m.data + row * m.row_stride, column + k * WIDTH, lanes, single);
            s[k] = add_term(s[k], term, x, factors[k], references[k], order);
        }
#pragma GCC unroll 4
    for (int k = 0; k < vectors; k++) {
        put(&totals, SUM, column + k * WIDTH, s[k].first);
        put(&totals, SQUARES, column + k * WIDTH, s[k].second);
    }
}

/* Sets the first two planes. */
AA_INLINE void add_up(const struct matrix *matrix, struct totals *totals, enum term term,
                      bool single, double order) {
    struct matrix m = *matrix;
    struct totals t = *totals;
    if (!m.down_columns) {
        add_along_rows(m, t, term, single, order);
        return;
    }
    int column = 0;
    for (; column + UNROLL * WIDTH <= m.outputs; column += UNROLL * WIDTH)
        add_strip(m, t, term, single, order, column, UNROLL, WIDTH);
    for (; column + WIDTH <= m.outputs; column += WIDTH)
        add_strip(m, t, term, single, order, column, 1, WIDTH);
    if (column < m.outputs) add_strip(m, t, term, single, order, column, 1, m.outputs % WIDTH);
}

AA_INLINE void add_up_either(const struct aa_reduction *r, const struct matrix *m,
                             struct totals *totals, enum term term) {
    if (r->element_dtype == AA_FLOAT32)
        add_up(m, totals, term, true, 0);
    else
        add_up(m, totals, term, false, 0);
}
