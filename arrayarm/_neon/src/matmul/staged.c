#include "staged.h"

/* One operand of a product. */
struct stack {
    const char *first;
    int64_t rows, cols, row, col, step;
};

static struct stack stage_stack(const struct aa_source *source, char *to, int64_t size,
                                struct stack x, int64_t count) {
    struct stack copy = x;
    const bool by_columns = x.rows > 1 && abs64(x.row) < abs64(x.col);
    if (x.step == 0) count = 1;
    copy.step = count > 1 ? x.rows * x.cols * size : 0;
    /* Matrices that follow one another are staged as one. */
    if (x.step == (by_columns ? x.cols * x.col : x.rows * x.row)) {
        if (by_columns)
            x.cols *= count;
        else
            x.rows *= count;
        count = 1;
    }
    for (int64_t i = count - 1; i >= 0; i--) {
        copy.first = x.first + i * x.step;
        copy.row = x.row;
        copy.col = x.col;
        aa_stage(source, to + i * copy.step, size, &copy.first, x.rows, &copy.row, x.cols,
                 &copy.col, by_columns);
    }
    return copy;
}

void aa_multiply_small_staged(const struct aa_matmul_kernels *kernels, const struct aa_product *p,
                              char *scratch) {
    const int64_t size = kernels->scalar_bytes, lines = AA_STAGED_BYTES / (size * p->k);
    const int64_t rows = aa_converts(p->a_source) ? min64(p->m, lines) : p->m;
    const int64_t together = max64(1, lines / max64(p->m, p->n));
    for (int64_t i = 0; i < p->count; i += together) {
        const int64_t count = min64(together, p->count - i);
        struct stack b = {p->b + i * p->b_step, p->k, p->n, p->b_row, p->b_col, p->b_step};
        if (aa_converts(p->b_source)) b = stage_stack(p->b_source, scratch, size, b, count);
        for (int64_t row = 0; row < p->m; row += rows) {
            struct stack a = {p->a + i * p->a_step + row * p->a_row, min64(rows, p->m - row), p->k,
                              p->a_row, p->a_col, p->a_step};
            if (aa_converts(p->a_source))
                a = stage_stack(p->a_source, scratch + AA_STAGED_BYTES, size, a, count);
            const struct aa_source *own = &kernels->sources[AA_OWN];
            kernels->small(&(struct aa_product){
                .a = a.first, .a_source = own, .a_row = a.row, .a_col = a.col, .a_step = a.step,
                .b = b.first, .b_source = own, .b_row = b.row, .b_col = b.col, .b_step = b.step,
                .c = p->c + i * p->c_step + row * p->c_row, .c_row = p->c_row, .c_step = p->c_step,
                .m = a.rows, .n = p->n, .k = p->k, .count = count, .parts = 1,
            });
        }
    }
}
