/* What each instruction set's build gives the code that walks over tiles. */
#pragma once
#include <stdbool.h>

#include "isa.h"
#include "plan.h"

static inline int size_of(int dtype) { return aa_sizes[dtype]; }

/* One operation over whole groups. `out` may be an operand, but overlaps none in another way. */
struct call {
    const char *args[3];
    ptrdiff_t advances[3]; /* bytes from group to group, or 0 to repeat one group */
    char *out;
    int groups;
    int spare; /* elements at the end of a lone group that a costly operation may leave out */
    int lead;  /* how many bytes ahead the first operand is worth fetching */
};

/* Elements to reduce: `length` of them for each of `outputs`. Each row is contiguous. */
struct matrix {
    const char *data;
    ptrdiff_t row_stride;
    int outputs, length;
    bool down_columns;
    int64_t position, position_step; /* of the first element of each output, and on from there */
};

/* A reduction so far. Each plane has a word for each output; `finish` frees the last plane. */
struct totals {
    char *planes;
    int capacity;
    bool scaled;   /* whether a 2-norm or a variance uses its plane of factors */
    int64_t count; /* elements taken for each output, which the caller keeps up */
};

static inline void *plane(const struct totals *totals, int number) {
    return totals->planes + (size_t)number * totals->capacity * 8;
}

struct reducer {
    /* `earlier` is NULL, or the totals that `totals` will be merged into. */
    void (*summarize)(const struct aa_reduction *, const struct matrix *, struct totals *totals,
                      const struct totals *earlier);
    void (*merge)(const struct aa_reduction *, struct totals *into, struct totals *from,
                  int outputs);
    /* Returns the plane that holds the results. */
    void *(*finish)(const struct aa_reduction *, struct totals *, int outputs);
    /* Whether `summarize` carries on from `earlier` in place, with no need to merge. */
    bool continues;
};

/* Returns whether there is a kernel for this operation and dtype. */
typedef bool operate_kernel(struct aa_instruction step, const struct call *call);

/* Fills a group with one element. */
typedef void spread_kernel(char *group, const char *element, int size);

typedef int64_t count_kernel(const char *mask, int64_t length);

/* Strides are in bytes. The source and the target do not overlap. */
typedef void copy_kernel(char *target, const ptrdiff_t *target_strides, const char *source,
                         const ptrdiff_t *source_strides, const int *extents, int size);

/* Writes each element of x over max(its output's norm, eps). */
typedef void divide_kernel(int dtype, const struct matrix *x, const void *norms, double eps,
                           char *out, ptrdiff_t out_row_stride);

/* Repeats 16 bytes. */
typedef void fill_kernel(char *target, size_t bytes, const char *pattern, bool streaming);

/* A memcpy around the caches, which needs a fence before another thread reads the target. */
typedef void stream_kernel(char *target, const char *source, size_t bytes);

typedef const struct reducer *reducer_lookup(const struct aa_reduction *);

/* An endless array of random values, of which any part can be computed. */
struct draw {
    int operation, dtype;
    uint64_t key, number;
};

/* Writes the values at `count` adjacent positions, or at those that are listed. */
typedef void draw_run_kernel(const struct draw *, int64_t first, int64_t count, char *out);
typedef void draw_listed_kernel(const struct draw *, const int64_t *positions, int count,
                                char *out);

typedef void formula_kernel(const struct aa_formula *, struct aa_rows *);

/* As the entry point `apply`, for the operations that it has at any strides. */
typedef bool line_kernel(struct aa_instruction step, int64_t count, char *const *operands,
                         const int64_t *strides);

typedef void dot_kernel(int dtype, int64_t count, const char *a, int64_t a_stride, const char *b,
                        int64_t b_stride, char *result);

struct kernels {
    int vector_bytes;
    formula_kernel *run_formula;
    line_kernel *operate_on_line;
    dot_kernel *dot;
    operate_kernel *operate;
    operate_kernel *plain_power; /* for a constant exponent, if roots and products serve for it */
    copy_kernel *copy;
    spread_kernel *spread;
    divide_kernel *divide;
    fill_kernel *fill;
    stream_kernel *stream;
    void (*fence)(void);
    count_kernel *count_true;
    reducer_lookup *reducer;
    draw_run_kernel *draw_run;
    draw_listed_kernel *draw_listed;
};

AA_DECLARE_TABLE(struct kernels, aa_tile_kernels);

#ifdef AA_ISA
operate_kernel AA_NAME(aa_operate_on_floats), AA_NAME(aa_operate_on_integers), AA_NAME(aa_cast);
operate_kernel AA_NAME(aa_cast_half);
formula_kernel AA_NAME(aa_run_formula);
line_kernel AA_NAME(aa_operate_on_line);
dot_kernel AA_NAME(aa_dot);
operate_kernel AA_NAME(aa_choose), AA_NAME(aa_plain_power), AA_NAME(aa_operate_on_complex);
operate_kernel AA_NAME(aa_apply_function), AA_NAME(aa_power), AA_NAME(aa_floor_divide);
spread_kernel AA_NAME(aa_spread);
count_kernel AA_NAME(aa_count_true);
copy_kernel AA_NAME(aa_copy_tile);
divide_kernel AA_NAME(aa_divide);
fill_kernel AA_NAME(aa_repeat);
stream_kernel AA_NAME(aa_stream);
draw_run_kernel AA_NAME(aa_draw_run);
draw_listed_kernel AA_NAME(aa_draw_listed);
reducer_lookup AA_NAME(aa_sum_reducer), AA_NAME(aa_extreme_reducer), AA_NAME(aa_running_reducer);
#endif
