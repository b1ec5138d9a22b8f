#include "staged.h"

/* One operand of a product. */
struct stack {
    const char *first;
    int64_t rows, cols, row, col, step;
};

static struct stack stage_stack(const struct aa_source *source, char *to, int64_t size,
                                struct stack x, int64_t count) {
    const bool by_columns = x.cols == 1 || (x.rows > 1 && abs64(x.row) < abs64(x.col));
    struct stack copy = x;
    if (x.step == 0) count = 1;
    copy.step = count > 1 ? x.rows * x.cols * size : 0;
    /* Matrices whose lines follow one another are staged as one. */
    int64_t *lines = by_columns ? &x.cols : &x.rows, *line_stride = by_columns ? &x.col : &x.row;
    if (*lines == 1) *line_stride = x.step;
    if (x.step == *lines * *line_stride) {
        *lines *= count;
        count = 1;
    }
    for (int64_t i = count - 1; i >= 0; i--) {
        copy.first = x.first + i * x.step;
        copy.row = x.row;
        copy.col = x.col;
        aa_stage(source, to + i * copy.step, size, &copy.first, x.rows, &copy.row, x.cols,
                 &copy.col, by_columns);
    }
    if (copy.cols == 1) copy.col = 0;
    return copy;
}

void aa_multiply_staged(const struct aa_matmul_kernels *kernels, const struct aa_product *p,
                        char *scratch) {
    const struct aa_source *own = &kernels->sources[AA_OWN];
    /* In a stack of dot products, each row of A has its own column of B. */
    const bool is_dots = p->n == 1, b_follows_a = is_dots && p->b_col != 0;
    const int64_t size = kernels->scalar_bytes, lines = AA_STAGED_BYTES / (size * p->k);
    const int64_t band = aa_converts(p->a_source) || b_follows_a ? lines : p->m;
    const int64_t together = max64(1, lines / max64(p->m, p->n));
    for (int64_t i = 0; i < p->count; i += together)
        for (int64_t row = 0; row < p->m; row += band) {
            const int64_t count = min64(together, p->count - i), rows = min64(band, p->m - row);
            struct stack a = {p->a + i * p->a_step + row * p->a_row,
                              rows, p->k, p->a_row, p->a_col, p->a_step};
            struct stack b = {p->b + i * p->b_step + (b_follows_a ? row * p->b_col : 0),
                              p->k, b_follows_a ? rows : p->n, p->b_row, p->b_col, p->b_step};
            if (aa_converts(p->a_source)) a = stage_stack(p->a_source, scratch, size, a, count);
            if (aa_converts(p->b_source))
                b = stage_stack(p->b_source, scratch + AA_STAGED_BYTES, size, b, count);
            const struct aa_product piece = {
                .a = a.first, .a_source = own, .a_row = a.row, .a_col = a.col, .a_step = a.step,
                .b = b.first, .b_source = own, .b_row = b.row, .b_col = b.col, .b_step = b.step,
                .c = p->c + i * p->c_step + row * p->c_row, .c_row = p->c_row, .c_step = p->c_step,
                .m = rows, .n = p->n, .k = p->k, .count = count, .parts = 1,
            };
            if (is_dots)
                kernels->dots(&piece, scratch + AA_STAGED_SCRATCH_BYTES);
            else
                kernels->small(&piece);
        }
}
