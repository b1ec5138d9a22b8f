/* Reductions that add up floats: sums, means, variances and norms.
 *
 * All add in float64, so squares of float32 can neither overflow nor vanish. One tile is added
 * plainly, and tiles are merged with compensation, so the error does not grow with the length. */
#include "terms.h"

/* Sums of squares outside these bounds are taken again, with a factor on each element. */
static const double SAFE_LOW = 0x1p-900, SAFE_HIGH = 0x1p900, FACTOR = 0x1p600;
/* Between these means, the least deviation and any move of a pivot have safe squares. */
static const double LOW_MEAN = 0x1p-350, HIGH_MEAN = 0x1p400;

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
        put(totals, FACTORS, i, vf64_select(sum > SAFE_HIGH, vf64_splat(1 / FACTOR), factor));
    }
    add_up(m, totals, SCALED_SQUARE, false, 0);
    totals->scaled = true;
}

AA_INLINE vf64 factor_of(const struct totals *totals, int i) {
    return totals->scaled ? get(totals, FACTORS, i) : vf64_splat(1);
}

AA_INLINE void rescale(struct totals *totals, int i, vf64 factor, bool deviations) {
    vf64 change = factor / factor_of(totals, i), sum = get(totals, SUM, i) * change;
    if (!deviations) sum *= change;
    put(totals, SUM, i, sum);
    put(totals, SQUARES, i, get(totals, SQUARES, i) * change * change);
    if (deviations) put(totals, REFERENCE, i, get(totals, REFERENCE, i) * change);
}

/* Brings both to the factor of the one with the larger elements. */
AA_INLINE void match_factors(struct totals *into, struct totals *from, int outputs,
                             bool deviations) {
    if (!into->scaled && !from->scaled) return;
    for (int i = 0; i < outputs; i += WIDTH) {
        vf64 factor = vf64_min(factor_of(into, i), factor_of(from, i));
        rescale(into, i, factor, deviations);
        rescale(from, i, factor, deviations);
        put(into, FACTORS, i, factor);
    }
    into->scaled = true;
}

static void merge_squares(const struct aa_reduction *r, struct totals *into, struct totals *from,
                          int outputs) {
    match_factors(into, from, outputs, false);
    merge_sums(r, into, from, outputs);
}

static void *finish_squares(const struct aa_reduction *r, struct totals *totals, int outputs) {
    (void)r;
    struct totals t = *totals;
    for (int i = 0; i < outputs; i += WIDTH) {
        vf64 root = vf64_sqrt(corrected_sum(&t, i));
        if (t.scaled) root /= get(&t, FACTORS, i);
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

static void add_deviations(const struct aa_reduction *r, const struct matrix *m,
                           struct totals *totals) {
    if (totals->scaled)
        add_up(m, totals, SCALED_DEVIATION, false, 0);
    else
        add_up_either(r, m, totals, DEVIATION);
}

/* Replaces the sums of the elements with their deviations from the mean. */
static void add_about_mean(const struct aa_reduction *r, const struct matrix *m,
                           struct totals *totals) {
    double share = 1.0 / m->length;
    for (int i = 0; i < m->outputs; i += WIDTH)
        put(totals, REFERENCE, i, get(totals, SUM, i) * share);
    add_deviations(r, m, totals);
}

AA_INLINE bool is_too_large(double mean, double squares) {
    return !(fabs(mean) <= HIGH_MEAN) | (squares > SAFE_HIGH); /* overflow can make a NaN mean */
}

AA_INLINE bool is_too_small(double mean, double squares) {
    return (fabs(mean) < LOW_MEAN) & (squares < SAFE_LOW);
}

static void start_deviations(const struct aa_reduction *r, const struct matrix *m,
                             struct totals *totals) {
    totals->scaled = false;
    summarize_sum(r, m, totals, NULL);
    add_about_mean(r, m, totals);
    if (r->element_dtype == AA_FLOAT32) return;
    double *means = plane(totals, REFERENCE), *squares = plane(totals, SQUARES);
    int64_t unsafe = 0;
    for (int i = 0; i < m->outputs; i++)
        unsafe |= is_too_large(means[i], squares[i]) | is_too_small(means[i], squares[i]);
    if (!unsafe) return;
    for (int i = 0; i < m->outputs; i++) {
        double factor = is_too_small(means[i], squares[i]) ? FACTOR : 1;
        if (is_too_large(means[i], squares[i])) factor = 1 / FACTOR;
        ((double *)plane(totals, FACTORS))[i] = factor;
        means[i] = 0;
    }
    totals->scaled = true;
    add_deviations(r, m, totals);
    add_about_mean(r, m, totals);
}

/* A later tile keeps the earlier pivots and factors, unless its squares are too large for them.
 * Those that are too small no longer count. */
static void summarize_deviations(const struct aa_reduction *r, const struct matrix *m,
                                 struct totals *totals, const struct totals *earlier) {
    int64_t afresh = !earlier;
    if (earlier) {
        memcpy(plane(totals, REFERENCE), plane(earlier, REFERENCE), m->outputs * 8);
        totals->scaled = earlier->scaled;
        if (totals->scaled) memcpy(plane(totals, FACTORS), plane(earlier, FACTORS), m->outputs * 8);
        add_deviations(r, m, totals);
        const double *squares = plane(totals, SQUARES);
        for (int i = 0; i < m->outputs; i++) afresh |= squares[i] > SAFE_HIGH;
    }
    if (afresh) start_deviations(r, m, totals);
}

/* The sums of deviations, and of their squares, from another pivot. */
AA_INLINE struct sums about(const struct totals *totals, int i, vf64 pivot) {
    vf64 move = pivot - get(totals, REFERENCE, i), squares = get(totals, SQUARES, i);
    vf64 before = get(totals, SUM, i), after = before - (double)totals->count * move;
    return (struct sums){after, squares - move * (before + after)};
}

static void merge_deviations(const struct aa_reduction *r, struct totals *into, struct totals *from,
                             int outputs) {
    (void)r;
    match_factors(into, from, outputs, true);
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
        /* Only the division is exact for equal elements, and a factor would magnify the rest. */
        vf64 mean = t.scaled ? sum / (double)t.count : sum * share;
        vf64 variance = vf64_at_least(squares - mean * sum, vf64_zero()) / freedom;
        vf64 result = root ? vf64_sqrt(variance) : variance;
        if (t.scaled) result /= get(&t, FACTORS, i);
        if (t.scaled && !root) result /= get(&t, FACTORS, i);
        put(&t, SUM, i, result);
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
