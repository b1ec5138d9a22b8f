/* Products of stacks of matrices. */
#pragma once
#include <stdint.h>

enum { AA_MATMUL_MAX_AXES = 64 };

/* A stack of (m, k) @ (k, n) products, none of them empty. Strides are in bytes. The result is
 * row-major and overlaps neither operand. An operand has the result's dtype or, if that is real,
 * one that promotes to it, and is then converted a piece at a time. A result of
 * 16-bit floats is summed in float32 and rounded once. */
struct aa_matmul_plan {
    int dtype, a_dtype, b_dtype;
    int axes;
    int64_t m, n, k;
    int64_t a_row, a_col, b_row, b_col;
    int64_t extent[AA_MATMUL_MAX_AXES];
    int64_t a_step[AA_MATMUL_MAX_AXES];
    int64_t b_step[AA_MATMUL_MAX_AXES];
};

enum { AA_MATMUL_DONE, AA_MATMUL_PAUSED, AA_MATMUL_NO_MEMORY };

/* Runs a short product to its end. */
int aa_matmul(const struct aa_matmul_plan *plan, uintptr_t a, uintptr_t b, uintptr_t c);

/* A long product runs in slices, so that Python can see Ctrl-C between them. Where the slices
 * fall has no effect on the result. aa_matmul_begin returns NULL if there is no memory. */
struct aa_matmul_job;
struct aa_matmul_job *aa_matmul_begin(const struct aa_matmul_plan *plan, uintptr_t a, uintptr_t b,
                                      uintptr_t c);
int aa_matmul_resume(struct aa_matmul_job *job, double seconds);
void aa_matmul_end(struct aa_matmul_job *job);

/* The name of the path that a product takes, for profiles. */
const char *aa_matmul_path(const struct aa_matmul_plan *plan, uintptr_t a, uintptr_t b);
/* The instruction for narrow operands that multiplies them, or NULL if they are converted. */
const char *aa_matmul_instruction(const struct aa_matmul_plan *plan, uintptr_t a, uintptr_t b);

/* The processor's features that products of narrow operands use, under the instruction set that
 * is selected, by their names in /proc/cpuinfo. NULL past the last. */
const char *aa_matmul_feature(int rank);
/* Lets tests reach the kernels of a processor without this feature. NULL restores every one. */
void aa_matmul_withhold_feature(const char *name);

/* Loads that find the limits of the pool's cores, for the benchmark to time. aa_load_fma returns
 * the floating-point operations that it ran; the others take whole MiB of memory. */
double aa_load_fma(int scalar_bytes, int64_t items);
void aa_load_read(uintptr_t memory, int64_t mebibytes);
void aa_load_write(uintptr_t memory, int64_t mebibytes);
