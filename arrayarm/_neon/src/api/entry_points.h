/* What the compiled core calls. cffi loads the library, and passes on the address of this table.
 *
 * Programs arrive with their loops in memory order and merged, and with at least one element.
 * Functions that return an int give 0, or -1 for want of memory. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "matmul.h"
#include "program.h"

enum aa_method {
    AA_SUM, AA_MEAN, AA_NORM_1, AA_NORM_2, AA_VARIANCE, AA_DEVIATION, /* of float32 or float64 */
    AA_NORM_P, AA_FLOAT_PRODUCT,                                      /* of float64 */
    AA_INTEGER_SUM, AA_INTEGER_PRODUCT,                               /* of 64-bit integers */
    AA_COUNT,                                                         /* of bools */
    AA_EXTREME, AA_EXTREME_POSITION                                   /* of any real dtype */
};

struct aa_reduction {
    int32_t method;
    int32_t element_dtype;
    int32_t total_dtype; /* what the method gives, which is then cast to result_dtype */
    int32_t result_dtype;
    int32_t smallest, by_magnitude; /* which extreme */
    double parameter;               /* the correction or the order */
};

/* An operation on `*count` elements, in the form of a NumPy ufunc's inner loop. */
typedef void aa_inner_loop(char **operands, const intptr_t *count, const intptr_t *strides,
                           void *data);

/* A vector that kernels walk over. The stride is in bytes. */
struct aa_line {
    char *data;
    int64_t length, stride;
};

/* One product of matrices that stands for an input of a program. */
struct aa_factors {
    struct aa_matmul_plan plan;
    uintptr_t a, b;
    int input;
};

enum { AA_GATHER_LOOPS = 8, AA_GATHER_PICKERS = 6 };

/* An array of indices, and the length and stride of the axis that it picks along. */
struct aa_picker {
    const char *indices;
    int dtype; /* an integer, but not uint64 */
    int64_t length, stride;
};

/* The bytes by which each operand moves in a step. */
struct aa_gather_loop {
    int64_t length, source, target, indices[AA_GATHER_PICKERS];
};

/* Moves an item of `size` adjacent bytes at each step of one or more loops, none of them empty. */
struct aa_gather_plan {
    const char *source;
    char *target;
    size_t size;
    int loop_count, picker_count;
    struct aa_gather_loop loops[AA_GATHER_LOOPS];
    struct aa_picker pickers[AA_GATHER_PICKERS];
};

/* One of NumPy's sorts of adjacent numbers, which need no Python. It returns 0 unless it fails. */
typedef int aa_sorter(void *values, intptr_t count, void *unused);

enum { AA_STACK_OPERANDS = 4, AA_STACK_LENGTHS = 4, AA_STACK_STEPS = 3 * AA_STACK_OPERANDS };

/* Calls of a generalised ufunc's inner loop, one for each of several groups. `lengths` and `steps`
 * are as that takes them, so each begins with the axis along which pieces are cut. */
struct aa_stack {
    aa_inner_loop *loop;
    void *data;
    int operand_count, max_workers;
    bool can_refuse; /* whether the invalid flag means that there is no answer */
    double cost;     /* of it all */
    int64_t groups, piece;
    char *operands[AA_STACK_OPERANDS];
    int64_t group_steps[AA_STACK_OPERANDS];
    intptr_t lengths[AA_STACK_LENGTHS], steps[AA_STACK_STEPS];
};

struct aa_entry_points {
    void *(*allocate)(size_t bytes);
    void (*release)(void *block, size_t bytes);

    bool (*has_kernel)(int operation, int dtype);
    /* Makes every later step of this operation and dtype call `loop`. */
    void (*use_loop)(int operation, int dtype, aa_inner_loop *loop, void *data);

    /* One step along a line, on the caller. Strides count elements, and the output is operand
     * AA_LINE_OUTPUT. It may be an input too, but overlaps none in another way. False, with nothing
     * done, if the step needs a program at these strides. */
    bool (*apply)(struct aa_instruction step, int64_t count, char *const *operands,
                  const int64_t *strides);
    /* `in_place` says that the output is also an input. */
    int (*evaluate)(const struct aa_program *, char *const *inputs, char *output, bool in_place);
    /* The program has a loop for the product's rows and one for its columns, in that order. */
    int (*evaluate_product)(const struct aa_program *, char *const *inputs, char *output,
                            bool in_place, const struct aa_factors *);
    /* Of two short float vectors, on the caller. Strides count elements. */
    void (*dot)(int dtype, int64_t count, const char *a, int64_t a_stride, const char *b,
                int64_t b_stride, char *result);
    int (*reduce)(const struct aa_program *, const struct aa_reduction *, char *const *inputs,
                  char *output);
    /* Divides by max(result, eps). The first steps are the inputs: x, or its two components. */
    int (*normalize)(const struct aa_program *, const struct aa_reduction *, char *const *inputs,
                     double eps, char *output);

    int (*matmul)(const struct aa_matmul_plan *, uintptr_t a, uintptr_t b, uintptr_t c);
    struct aa_matmul_job *(*matmul_begin)(const struct aa_matmul_plan *, uintptr_t a, uintptr_t b,
                                          uintptr_t c);
    int (*matmul_resume)(struct aa_matmul_job *, double seconds);
    void (*matmul_end)(struct aa_matmul_job *);
    const char *(*matmul_path)(const struct aa_matmul_plan *, uintptr_t a, uintptr_t b);
    const char *(*matmul_instruction)(const struct aa_matmul_plan *, uintptr_t a, uintptr_t b);

    /* The running sum or product along the middle axis of row-major (outer, length, inner).
     * Returns false, and does nothing, for a dtype that it lacks. */
    bool (*scan)(int dtype, bool multiply, const char *source, char *target, int64_t outer,
                 int64_t length, int64_t inner);

    /* These move items of `size` adjacent bytes between a line and a dense array. The first two
     * return false, having written nothing to the line, if an index is out of range. */
    bool (*take)(struct aa_line from, const int64_t *indices, int64_t count, size_t size,
                 char *target);
    bool (*put)(struct aa_line to, const int64_t *indices, int64_t count, size_t size,
                const char *source, bool repeated);
    /* A mask is dense and as long as the line. No more than `count` items are moved. */
    void (*compress)(struct aa_line from, const char *mask, int64_t count, size_t size,
                     char *target);
    void (*expand)(struct aa_line to, const char *mask, int64_t count, size_t size,
                   const char *source, bool repeated);
    int64_t (*count_true)(const char *mask, int64_t length);
    void (*list_true)(const char *mask, int64_t length, int64_t count, int64_t *positions);
    /* False if an index is out of range. */
    bool (*gather)(const struct aa_gather_plan *);
    void (*iota)(int64_t count, int64_t *positions);
    /* For each of [0, count), how many of the ascending `ends` are not above it. */
    void (*repeat_positions)(const int64_t *ends, int64_t length, int64_t count,
                             int64_t *positions);
    /* Divides each position by `length`, in place. */
    void (*unravel)(int64_t *positions, int64_t count, int64_t length, int64_t *remainders);

    /* Stable sorts of dense rows of a real dtype, none of them empty. */
    int (*sort)(int dtype, aa_sorter *, const char *source, char *target, int64_t rows,
                int64_t length);
    void (*argsort)(int dtype, aa_sorter *sort_doubles, const char *source, int64_t *target,
                    int64_t rows, int64_t length, bool descending);
    void (*search)(int dtype, struct aa_line sorted, const char *needles, int64_t count, bool right,
                   int64_t *places);
    /* Counts int64 values by themselves, or floats by `bins + 1` ascending edges of their dtype.
     * Only the last bin includes its upper edge, and what falls in none is left out. */
    void (*count_bins)(int dtype, const char *values, int64_t count, const char *edges,
                       int64_t bins, int64_t *counts);
    /* The same, with a weight for each value. False for want of memory. */
    bool (*weigh_bins)(int dtype, const char *values, const double *weights, int64_t count,
                       const char *edges, int64_t bins, double *totals);

    /* False if some piece had no answer or no memory. */
    bool (*run_stack)(const struct aa_stack *);
    /* Multiplies complex element (i, j) by coarse[i * j >> bits] * fine[the bits below those]. */
    void (*twiddle)(double *values, int64_t rows, int64_t columns, const double *fine, int bits,
                    const double *coarse);
};
