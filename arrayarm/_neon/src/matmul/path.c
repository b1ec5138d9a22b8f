#include "path.h"

/* A product of floats this shallow is mostly stores, which the small kernel makes in order. It
 * divides only rows among threads, so they must not be very long. */
#define SHALLOW_DEPTH 4
#define SHALLOW_MAX_WIDTH 32768
#define SHORT_LINES_FROM 32
#define FEW_VECTORS_DEPTH_EACH 16
#define FEW_VECTORS_TALL 256

static bool has_own_floats(const struct aa_strategy *s) {
    return aa_kinds[s->dtype] == 'f' && !converts_either(&s->first);
}

static bool is_small(const struct aa_strategy *s) {
    const struct aa_product *p = &s->first;
    if (p->n <= 1) return false;
    if (p->n * p->parts <= AA_SMALL_WIDTH && p->k * p->parts <= AA_SMALL_DEPTH)
        return p->parts == 1 || p->a_col == s->element_bytes;
    if (!has_own_floats(s) || p->m == 1 || p->k > SHALLOW_DEPTH) return false;
    return p->b_col == s->element_bytes ? p->n <= SHALLOW_MAX_WIDTH
                                        : p->k * p->n <= AA_SMALL_DEPTH * AA_SMALL_WIDTH;
}

/* Makes it the product of B's transpose and A's. */
static void swap_operands(struct aa_strategy *s) {
    struct aa_product *p = &s->first;
    const struct aa_product was = *p;
    const int64_t *a_step = s->a_step;
    p->a = was.b;
    p->b = was.a;
    p->a_source = was.b_source;
    p->b_source = was.a_source;
    p->a_row = was.b_col;
    p->a_col = was.b_row;
    p->b_row = was.a_col;
    p->b_col = was.a_row;
    p->m = was.n;
    p->n = was.m;
    s->a_step = s->b_step;
    s->b_step = a_step;
}

/* Restates a product with one row or one column in the dot kernel's terms. */
static void restate_as_dots(struct aa_strategy *s) {
    struct aa_product *p = &s->first;
    bool swaps = p->n > 1;
    if (p->n == 1) p->b_col = 0;
    if (p->m == 1) p->a_row = 0;
    if (p->m == 1 && p->n == 1 && s->axes > 0) {
        s->axes--;
        p->m = s->extent[s->axes];
        p->a_row = s->a_step[s->axes];
        p->b_col = s->b_step[s->axes];
        swaps = p->a_row == 0;
    }
    /* Only A is converted in registers, so of two vectors alike the narrow one is A. */
    if (p->n == 1 && (p->m == 1 || p->b_col != 0) && aa_converts(p->b_source)) swaps = true;
    if (swaps) {
        swap_operands(s);
        p->m *= p->n;
        p->n = 1;
    }
}

/* Whether a product of bytes is a few vectors times an operand that is contiguous in depth. */
static bool has_few_byte_vectors(const struct aa_product *p, const struct aa_byte_dots *dots) {
    return dots && min64(p->m, p->n) <= AA_FEW_VECTORS && p->k >= dots->vector_bytes &&
           (p->m >= p->n ? p->a_col : p->b_row) == 1;
}

/* The same for real floats, where a tile would leave lanes empty or pack the larger operand. */
static bool has_few_float_vectors(const struct aa_strategy *s, bool is_transposed) {
    if (!s->kernels->few_vectors || s->first.parts != 1) return false;
    if ((is_transposed ? s->first.m : s->first.n) > AA_FEW_VECTORS) return false;
    struct aa_strategy along = *s;
    if (is_transposed) swap_operands(&along);
    const struct aa_product *p = &along.first;
    const int64_t lanes = s->tiles->lanes;
    if (p->n >= lanes && !is_transposed) return false;
    if (aa_converts(p->a_source) ? !p->a_source->add_alike_runs || p->a_col != 2
                                 : p->a_col != s->element_bytes)
        return false;
    /* A tile shares a long B among more rows, which outweighs all but its emptiest lanes. */
    const bool is_long = p->k * s->element_bytes > AA_FEW_RUN_BYTES;
    const int64_t widest = p->m < FEW_VECTORS_TALL ? lanes / 2 : lanes / 4;
    if (is_long && !is_transposed && !aa_converts(p->a_source) && p->n > widest) return false;
    /* The rows must repay gathering B, and their length must repay adding up each one's lanes. */
    const bool has_own_rows = !aa_converts(p->b_source) && p->b_col == s->element_bytes;
    const bool gathers_b = abs64(p->b_row) > s->element_bytes && !has_own_rows;
    if (gathers_b && p->m < 4 * p->n * p->n) return false;
    return p->k >= p->n * max64(FEW_VECTORS_DEPTH_EACH, is_transposed ? 2 * lanes : 0);
}

/* The same where the larger operand is contiguous the other way. */
static bool has_few_float_vectors_down(const struct aa_strategy *s) {
    const struct aa_product *p = &s->first;
    const int64_t lanes = s->tiles->lanes;
    if (!has_own_floats(s) || min64(p->m, p->n) > s->tiles->rows || max64(p->m, p->n) < lanes)
        return false;
    if (p->m < p->n) return p->b_col == s->element_bytes;
    return p->a_row == s->element_bytes && p->n <= lanes;
}

/* Whether rows of bytes are so short that starting and ending each would take most of the time. */
static bool has_short_rows(const struct aa_product *p, const struct aa_byte_dots *dots) {
    return p->a_col == 1 && p->a_row > 0 && p->k <= dots->short_row_bytes &&
           p->m >= SHORT_LINES_FROM && p->b_col == 0;
}

/* The loop for bytes that suits the layout of a product in the dot kernel's terms, if any does. */
static aa_multiply_in_place *byte_loop_for(const struct aa_product *p,
                                           const struct aa_byte_dots *dots) {
    const bool runs_down = p->a_row == 1 && p->m >= dots->vector_bytes;
    if (has_short_rows(p, dots) && !runs_down) return dots->short_rows;
    if (p->a_col == 1 && p->k >= dots->vector_bytes) {
        if (p->b_row == 1 && (p->m == 1 || p->b_col != 0)) return dots->pairs;
        if (p->b_col == 0) return dots->along;
    }
    if (p->b_col != 0) return NULL;
    if (runs_down) return dots->down;
    return p->a_row == 1 && p->a_col > 0 && p->k >= SHORT_LINES_FROM ? dots->short_columns : NULL;
}

/* Whether the dot kernel runs along two contiguous operands of one 16-bit float dtype. */
static bool runs_along_halves(const struct aa_strategy *s) {
    const struct aa_product *p = &s->first;
    return p->a_source == p->b_source && p->a_source->add_alike_runs && p->a_col == 2 &&
           p->b_row == 2 && p->k >= max64(s->tiles->lanes, AA_DOTS_SHORT) &&
           !dots_run_down(p, s->element_bytes);
}

/* The loop for a few vectors that suits the product, if any does, and whether they are A's rows. */
static aa_multiply_in_place *few_vectors_loop_for(const struct aa_strategy *s,
                                                  const struct aa_byte_dots *dots,
                                                  bool *is_transposed) {
    *is_transposed = s->first.m < s->first.n;
    if (has_few_byte_vectors(&s->first, dots)) return dots->along;
    if (has_few_float_vectors(s, *is_transposed)) return s->kernels->few_vectors;
    if (has_few_float_vectors_down(s)) return s->kernels->few_vectors_down;
    *is_transposed = false;
    return has_few_float_vectors(s, false) ? s->kernels->few_vectors : NULL;
}

void aa_choose_path(struct aa_strategy *s, const struct aa_narrow_kernels *narrow) {
    struct aa_product *p = &s->first;
    bool is_transposed = false;
    if (is_small(s)) {
        s->path = AA_PATH_SMALL;
    } else if (p->m == 1 || p->n == 1) {
        s->path = AA_PATH_DOTS;
        restate_as_dots(s);
        if (narrow->dots) s->multiply_in_place = byte_loop_for(p, narrow->dots);
        if (runs_along_halves(s)) {
            p->add_alike_runs = narrow->runs ? narrow->runs->add : p->a_source->add_alike_runs;
            s->instruction = narrow->runs ? narrow->runs->instruction : NULL;
        }
    } else {
        s->multiply_in_place = few_vectors_loop_for(s, narrow->dots, &is_transposed);
        s->path = s->multiply_in_place ? AA_PATH_FEW_VECTORS : AA_PATH_BLOCKED;
    }
    if (is_transposed) swap_operands(s);
    if (s->path == AA_PATH_BLOCKED) {
        if (narrow->tiles) s->tiles = narrow->tiles;
        s->instruction = s->tiles->instructions[aa_is_int8(p->b_source)];
    }
    const bool runs_byte_dots = narrow->dots && s->multiply_in_place;
    if (runs_byte_dots) s->instruction = narrow->dots->instructions[aa_is_int8(p->b_source)];
    s->reads_bytes = runs_byte_dots || s->tiles->reads_only_panels;
    p->c_row = (is_transposed ? 1 : p->n) * s->element_bytes;
    p->c_col = (is_transposed ? p->m : 1) * s->element_bytes;
    p->c_step = p->m * p->n * s->element_bytes;
}
