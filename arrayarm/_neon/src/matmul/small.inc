/* Products with a B so small that packing and tiling would cost more than the arithmetic. */

#define SMALL_ROWS 4
#define PADDED_FROM_ROWS 32

/* In scalars. */
struct small_shape {
    int64_t m, n, k, a_row, a_col, b_row, c_row;
};

#define SPAN 2
#define MULTIPLY_SPANS multiply_by_twos
#include "small_span.inc"

#define SPAN 4
#define MULTIPLY_SPANS multiply_by_fours
#include "small_span.inc"

#define SPAN 8
#define MULTIPLY_SPANS multiply_by_eights
#include "small_span.inc"

#define SPAN 16
#define MULTIPLY_SPANS multiply_by_sixteens
#include "small_span.inc"

AA_INLINE void multiply_spans(char *c, const char *a, const void *b, const struct small_shape s) {
    if (IS_FLOAT && LANES >= 16 && s.n >= 16)
        multiply_by_sixteens((scalar *)c, (const scalar *)a, b, s);
    else if (LANES >= 8 && s.n >= 8)
        multiply_by_eights((scalar *)c, (const scalar *)a, b, s);
    else if (LANES >= 4 && s.n >= 4)
        multiply_by_fours((scalar *)c, (const scalar *)a, b, s);
    else
        multiply_by_twos((scalar *)c, (const scalar *)a, b, s);
}

/* With a constant size, every loop within a product is unrolled. */
AA_INLINE void multiply_squares(const struct aa_product *product, const int size) {
    const struct aa_product p = *product;
    const struct small_shape s = {size, size, size, size, 1, size, size};
    for (int64_t i = 0; i < p.count; i++)
        multiply_spans(p.c + i * p.c_step, p.a + i * p.a_step, p.b + i * p.b_step, s);
}

/* Many points by one transform. The compiler takes a vector of points at a time. */
AA_INLINE void transform_points(const struct aa_product *p, const int size) {
    const scalar *restrict a = (const scalar *)p->a;
    scalar *restrict c = (scalar *)p->c, b[4][4];
    UNROLLED for (int i = 0; i < size; i++)
        UNROLLED for (int j = 0; j < size; j++)
            b[i][j] = *(const scalar *)(p->b + i * p->b_row + j * p->b_col);
    for (int64_t row = 0, rows = p->m; row < rows; row++)
        UNROLLED for (int j = 0; j < size; j++) {
            scalar sum = 0;
            UNROLLED for (int i = 0; i < size; i++) sum += a[row * size + i] * b[i][j];
            c[row * size + j] = sum;
        }
}

static bool transform_common_points(const struct aa_product *p) {
    if (p->parts != 1 || p->count != 1 || p->k != p->n || p->a_row != p->k * SCALAR_BYTES ||
        p->a_col != SCALAR_BYTES)
        return false;
    switch (p->n) {
    case 2: transform_points(p, 2); return true;
    case 3: transform_points(p, 3); return true;
    case 4: transform_points(p, 4); return true;
    default: return false;
    }
}

static bool multiply_common_squares(const struct aa_product *p) {
    const int64_t row = p->n * SCALAR_BYTES;
    if (p->parts != 1 || p->m != p->n || p->k != p->n || p->a_row != row || p->b_row != row ||
        p->a_col != SCALAR_BYTES || p->b_col != SCALAR_BYTES)
        return false;
    switch (p->n) {
    case 2: multiply_squares(p, 2); return true;
    case 3: multiply_squares(p, 3); return true;
    case 4: multiply_squares(p, 4); return true;
    case 8: multiply_squares(p, 8); return true;
    default: return false;
    }
}

/* Copies B into contiguous rows of scalars. */
static void stage_small_b(scalar *restrict to, const scalar *b, const struct aa_product *p) {
    const int64_t n = p->n, row = scalars(p->b_row), col = scalars(p->b_col);
    for (int64_t i = 0; i < p->k; i++)
        if (IS_FLOAT && p->parts == 2)
            expand_complex(to + 4 * i * n, to + (4 * i + 2) * n, b + i * row, col, n);
        else
            for (int64_t j = 0; j < n; j++) to[i * n + j] = b[i * row + j * col];
}

/* Many rows by a B that fills half of one span or more. B is padded to that span, and the next row
 * overwrites what the padding makes. Returns how many rows it has done, never the last. */
static int64_t multiply_padded(const struct aa_product *p) {
    int span = 16 / SCALAR_BYTES;
    while (span < p->n) span *= 2;
    if (p->parts != 1 || p->count != 1 || p->m < PADDED_FROM_ROWS) return 0;
    if (span == p->n || span > LANES || p->k > AA_SMALL_DEPTH) return 0;
    scalar padded[AA_SMALL_DEPTH * LANES];
    for (int64_t i = 0; i < p->k; i++)
        for (int j = 0; j < span; j++)
            padded[i * span + j] = j < p->n ? *scalars_at(p->b, i * p->b_row + j * p->b_col) : 0;
    const struct small_shape s = {
        p->m - 1, span, p->k, scalars(p->a_row), scalars(p->a_col), span, p->n,
    };
    multiply_spans(p->c, p->a, padded, s);
    return s.m;
}

static void multiply_small(const struct aa_product *p) {
    if (IS_FLOAT && (multiply_common_squares(p) || transform_common_points(p))) return;

    const int64_t done = IS_FLOAT ? multiply_padded(p) : 0;
    const char *const a = p->a + done * p->a_row;
    char *const c = p->c + done * p->n * SCALAR_BYTES;
    scalar staged[AA_SMALL_DEPTH * AA_SMALL_WIDTH];
    const bool stages = p->parts == 2 || p->b_col != SCALAR_BYTES;
    const struct small_shape s = {
        .m = p->m - done,
        .n = p->n * p->parts,
        .k = p->k * p->parts,
        .a_row = scalars(p->a_row),
        .a_col = p->parts == 2 ? 1 : scalars(p->a_col),
        .b_row = stages ? p->n * p->parts : scalars(p->b_row),
        .c_row = p->n * p->parts,
    };
    for (int64_t i = 0; i < p->count; i++) {
        const void *b = p->b + i * p->b_step;
        if (stages && (i == 0 || p->b_step != 0)) stage_small_b(staged, b, p);
        multiply_spans(c + i * p->c_step, a + i * p->a_step, stages ? staged : b, s);
    }
}
