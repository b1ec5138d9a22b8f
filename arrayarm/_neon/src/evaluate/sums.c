/* Reductions that add up floats: sums, means, variances and norms.
 *
 * All add in float64, so squares of float32 can neither overflow nor vanish. One tile is added
 * plainly, and tiles are merged with compensation, so the error does not grow with the length. */
#include "kernels.h"
#include "vector_math.h"

enum {
    WIDTH = VF64_LANES,
    UNROLL = 4, /* independent sums, to cover the latency of an addition */
};

/* Sums of squares outside these bounds are taken again, with a factor on each element. */
static const double SAFE_LOW = 0x1p-900, SAFE_HIGH = 0x1p900, FACTOR = 0x1p600;

/* The planes of the totals. */
enum {
    SUM,
    ERROR, /* what rounding has left out of SUM */
    SQUARES = ERROR, /* for variances: of deviations from the reference, which SUM adds too */
    REFERENCE, /* a variance's pivot, a 2-norm's factor, or the magnitude that leads a p-norm */
};

/* What is added for each element. From SCALED_SQUARE on, it depends on the reference. */
enum term { VALUE, MAGNITUDE, SQUARE, SCALED_SQUARE, DEVIATION, POWER };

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

AA_INLINE struct sums add_term(struct sums s, enum term term, vf64 x, vf64 reference,
                               double order) {
    if (term == SCALED_SQUARE) x *= reference;
    if (term == DEVIATION) x -= reference;
    if (term == MAGNITUDE) x = vf64_abs(x);
    if (term == POWER) x = relative_power(x, reference, order);
    if (term == SQUARE || term == SCALED_SQUARE) s.first = vf64_fma(x, x, s.first);
    else s.first += x;
    if (term == DEVIATION) s.second = vf64_fma(x, x, s.second);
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
        vf64 reference = vf64_zero();
        if (term >= SCALED_SQUARE)
            reference = vf64_splat(((double *)plane(&totals, REFERENCE))[row]);
        struct sums s[UNROLL] = {0};
        int i = 0;
        for (; i + UNROLL * WIDTH <= m.length; i += UNROLL * WIDTH)
#pragma GCC unroll 4
            for (int k = 0; k < UNROLL; k++) {
                vf64 x = load(p, i + k * WIDTH, WIDTH, single);
                s[k] = add_term(s[k], term, x, reference, order);
            }
        struct sums all = {(s[0].first + s[1].first) + (s[2].first + s[3].first),
                           (s[0].second + s[1].second) + (s[2].second + s[3].second)};
        for (; i + WIDTH <= m.length; i += WIDTH)
            all = add_term(all, term, load(p, i, WIDTH, single), reference, order);
        if (i < m.length) {
            vf64 x = load(p, i, m.length % WIDTH, single);
            struct sums more = add_term(all, term, x, reference, order);
            all.first = vf64_select(in_tail, more.first, all.first);
            all.second = vf64_select(in_tail, more.second, all.second);
        }
        ((double *)plane(&totals, SUM))[row] = vf64_sum(all.first);
        ((double *)plane(&totals, SQUARES))[row] = term == DEVIATION ? vf64_sum(all.second) : 0;
    }
}

/* Adds down `vectors` vectors of `lanes` columns each. */
AA_INLINE void add_strip(struct matrix m, struct totals totals, enum term term, bool single,
                         double order, int column, int vectors, int lanes) {
    struct sums s[UNROLL] = {0};
    vf64 references[UNROLL] = {0};
    for (int k = 0; k < vectors && term >= SCALED_SQUARE; k++)
        references[k] = get(&totals, REFERENCE, column + k * WIDTH);
    for (int row = 0; row < m.length; row++)
#pragma GCC unroll 4
        for (int k = 0; k < vectors; k++) {
            vf64 x = load(m.data + row * m.row_stride, column + k * WIDTH, lanes, single);
            s[k] = add_term(s[k], term, x, references[k], order);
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

/* Sums, means and 1-norms */

static void summarize_sum(const struct aa_reduction *r, const struct matrix *m,
                          struct totals *totals, const struct totals *earlier) {
    (void)earlier;
    if (r->method == AA_NORM_1)
        add_up_either(r, m, totals, MAGNITUDE);
    else
        add_up_either(r, m, totals, VALUE);
}

static void merge_sums(const struct aa_reduction *r, struct totals *into, struct totals *from,
                       int outputs) {
    (void)r;
    struct totals a = *into, b = *from;
    for (int i = 0; i < outputs; i += WIDTH) {
        vf64 x = get(&a, SUM, i), y = get(&b, SUM, i), sum = x + y, y_part = sum - x;
        vf64 lost = (x - (sum - y_part)) + (y - y_part); /* Knuth's two-sum */
        put(&a, SUM, i, sum);
        put(&a, ERROR, i, get(&a, ERROR, i) + (get(&b, ERROR, i) + lost));
    }
}

AA_INLINE vf64 corrected_sum(const struct totals *totals, int i) {
    vf64 sum = get(totals, SUM, i), error = get(totals, ERROR, i);
    return vf64_select(error == error, sum + error, sum); /* an infinity leaves NaN in the error */
}

static void *finish_sum(const struct aa_reduction *r, struct totals *totals, int outputs) {
    struct totals t = *totals;
    bool mean = r->method == AA_MEAN;
    double most = r->result_dtype == AA_FLOAT32 ? FLT_MAX : DBL_MAX;
    for (int i = 0; i < outputs; i += WIDTH) {
        vf64 sum = corrected_sum(&t, i);
        /* As in NumPy and on OpenCL, a mean overflows where the sum does. */
        if (mean) sum = vf64_select(vf64_abs(sum) > most, sum * INFINITY, sum / (double)t.count);
        put(&t, SUM, i, sum);
    }
    return plane(totals, SUM);
}

/* 2-norms */

static void summarize_squares(const struct aa_reduction *r, const struct matrix *m,
                              struct totals *totals, const struct totals *earlier) {
    (void)earlier;
    add_up_either(r, m, totals, SQUARE);
    totals->scaled = false;
    if (r->element_dtype == AA_FLOAT32) return;
    const double *sums = plane(totals, SUM);
    int64_t unsafe = 0;
    for (int i = 0; i < m->outputs; i++) unsafe |= (sums[i] < SAFE_LOW) | (sums[i] > SAFE_HIGH);
    if (!unsafe) return;
    for (int i = 0; i < m->outputs; i += WIDTH) {
        vf64 sum = get(totals, SUM, i);
        vf64 factor = vf64_select(sum < SAFE_LOW, vf64_splat(FACTOR), vf64_splat(1));
        put(totals, REFERENCE, i, vf64_select(sum > SAFE_HIGH, vf64_splat(1 / FACTOR), factor));
    }
    add_up(m, totals, SCALED_SQUARE, false, 0);
    totals->scaled = true;
}

AA_INLINE vf64 factor_of(const struct totals *totals, int i) {
    return totals->scaled ? get(totals, REFERENCE, i) : vf64_splat(1);
}

AA_INLINE void rescale(struct totals *totals, int i, vf64 factor) {
    vf64 change = factor / factor_of(totals, i);
    put(totals, SUM, i, get(totals, SUM, i) * change * change);
    put(totals, ERROR, i, get(totals, ERROR, i) * change * change);
}

static void merge_squares(const struct aa_reduction *r, struct totals *into, struct totals *from,
                          int outputs) {
    if (into->scaled || from->scaled) {
        for (int i = 0; i < outputs; i += WIDTH) {
            vf64 factor = vf64_min(factor_of(into, i), factor_of(from, i));
            rescale(into, i, factor);
            rescale(from, i, factor);
            put(into, REFERENCE, i, factor);
        }
        into->scaled = true;
    }
    merge_sums(r, into, from, outputs);
}

static void *finish_squares(const struct aa_reduction *r, struct totals *totals, int outputs) {
    (void)r;
    struct totals t = *totals;
    for (int i = 0; i < outputs; i += WIDTH) {
        vf64 root = vf64_sqrt(corrected_sum(&t, i));
        if (t.scaled) root /= get(&t, REFERENCE, i);
        put(&t, SUM, i, root);
    }
    return plane(totals, SUM);
}

/* Other norms, relative to the magnitude that gives the largest term */

static void summarize_powers(const struct aa_reduction *r, const struct matrix *m,
                             struct totals *totals, const struct totals *earlier) {
    (void)earlier;
    struct aa_reduction extreme = {
        .method = AA_EXTREME, .element_dtype = AA_FLOAT64,
        .smallest = r->parameter < 0, .by_magnitude = true,
    };
    const struct reducer *leader = AA_NAME(aa_extreme_reducer)(&extreme);
    leader->summarize(&extreme, m, totals, NULL);
    memcpy(plane(totals, REFERENCE), leader->finish(&extreme, totals, m->outputs), m->outputs * 8);
    add_up(m, totals, POWER, false, r->parameter);
}

static void merge_powers(const struct aa_reduction *r, struct totals *into, struct totals *from,
                         int outputs) {
    for (int i = 0; i < outputs; i += WIDTH) {
        vf64 a = get(into, REFERENCE, i), b = get(from, REFERENCE, i);
        vf64 leader = r->parameter < 0 ? vf64_min(a, b) : vf64_max(a, b);
        vf64 a_change = relative_power(a, leader, r->parameter);
        vf64 b_change = relative_power(b, leader, r->parameter);
        for (int number = SUM; number <= ERROR; number++) {
            put(into, number, i, get(into, number, i) * a_change);
            put(from, number, i, get(from, number, i) * b_change);
        }
        put(into, REFERENCE, i, leader);
    }
    merge_sums(r, into, from, outputs);
}

static void *finish_powers(const struct aa_reduction *r, struct totals *totals, int outputs) {
    double *sums = finish_sum(r, totals, outputs), *norms = plane(totals, REFERENCE);
    for (int i = 0; i < outputs; i++) {
        if (norms[i] == 0 || !isfinite(norms[i])) continue;
        double root = pow(sums[i], 1 / r->parameter);
        if (isnormal(root)) {
            norms[i] *= root;
        } else { /* with an order near 0, the root alone can be out of range */
            root = pow(sums[i], 0.25 / r->parameter);
            norms[i] = norms[i] * root * root * root * root;
        }
    }
    return norms;
}

/* Variances. Deviations are from a pivot that follows the mean, so that nothing large cancels. */

static void summarize_deviations(const struct aa_reduction *r, const struct matrix *m,
                                 struct totals *totals, const struct totals *earlier) {
    if (earlier) {
        memcpy(plane(totals, REFERENCE), plane(earlier, REFERENCE), m->outputs * 8);
    } else {
        summarize_sum(r, m, totals, NULL);
        double share = 1.0 / m->length;
        for (int i = 0; i < m->outputs; i += WIDTH)
            put(totals, REFERENCE, i, get(totals, SUM, i) * share);
    }
    add_up_either(r, m, totals, DEVIATION);
}

/* The sums of deviations, and of their squares, from another pivot. */
AA_INLINE struct sums about(const struct totals *totals, int i, vf64 pivot) {
    vf64 move = pivot - get(totals, REFERENCE, i), squares = get(totals, SQUARES, i);
    vf64 before = get(totals, SUM, i), after = before - (double)totals->count * move;
    vf64 moved = squares - move * (before + after);
    return (struct sums){after, vf64_select(squares > DBL_MAX, squares, moved)};
}

static void merge_deviations(const struct aa_reduction *r, struct totals *into, struct totals *from,
                             int outputs) {
    (void)r;
    struct totals a = *into, b = *from;
    double share = 1.0 / (a.count + b.count);
    for (int i = 0; i < outputs; i += WIDTH) {
        vf64 pivot = get(&a, REFERENCE, i);
        pivot += (get(&a, SUM, i) + about(&b, i, pivot).first) * share;
        struct sums x = about(&a, i, pivot), y = about(&b, i, pivot);
        put(&a, SUM, i, x.first + y.first);
        put(&a, SQUARES, i, x.second + y.second);
        put(&a, REFERENCE, i, pivot);
    }
}

static void *finish_deviations(const struct aa_reduction *r, struct totals *totals, int outputs) {
    struct totals t = *totals;
    double share = 1.0 / t.count, freedom = t.count > r->parameter ? t.count - r->parameter : NAN;
    bool root = r->method == AA_DEVIATION;
    for (int i = 0; i < outputs; i += WIDTH) {
        vf64 sum = get(&t, SUM, i), squares = get(&t, SQUARES, i);
        /* Squares that overflowed stay infinite, unless an element was not finite itself. */
        vf64 excess = vf64_select(squares > DBL_MAX, sum - sum, sum * share * sum);
        vf64 variance = vf64_at_least(squares - excess, vf64_zero()) / freedom;
        put(&t, SUM, i, root ? vf64_sqrt(variance) : variance);
    }
    return plane(totals, SUM);
}

const struct reducer *AA_NAME(aa_sum_reducer)(const struct aa_reduction *reduction) {
    static const struct reducer sum = {summarize_sum, merge_sums, finish_sum, false},
                                squares = {summarize_squares, merge_squares, finish_squares, false},
                                powers = {summarize_powers, merge_powers, finish_powers, false},
                                deviations = {summarize_deviations, merge_deviations,
                                              finish_deviations, false};
    switch (reduction->method) {
    case AA_NORM_2: return &squares;
    case AA_NORM_P: return &powers;
    case AA_VARIANCE:
    case AA_DEVIATION: return &deviations;
    default: return &sum;
    }
}
