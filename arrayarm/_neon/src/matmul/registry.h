/* Chooses the kernels of a product from its dtypes, the instruction set and the processor. */
#pragma once
#include "kernels.h"

/* Dot products of int8 and uint8 that read A where it lies. The last vector of a line of A overlaps
 * the one before it, which may lie in an earlier band or chunk, so whole lines must fill one. */
struct aa_byte_dots {
    int vector_bytes, short_row_bytes;
    /* For profiles, what multiplies an unsigned and a signed B. */
    const char *instructions[2];
    /* Contiguous rows of A, by a few columns of B. */
    aa_multiply_in_place *along;
    /* c[i] = A[i, :] . B[:, i], both contiguous. */
    aa_multiply_in_place *pairs;
    /* Contiguous columns of A, by one column of B. */
    aa_multiply_in_place *down;
    /* By one column of B, for lines at a positive stride: rows of up to short_row_bytes, and
     * columns that do not fill a vector. */
    aa_multiply_in_place *short_rows, *short_columns;
};

/* A loop that multiplies float16 without converting it first. */
struct aa_half_runs {
    const char *instruction;
    aa_add_runs *add;
};

/* What takes the place of the usual kernels on narrow operands. Any may be NULL. */
struct aa_narrow_kernels {
    const struct aa_tiles *tiles;
    const struct aa_byte_dots *dots;
    const struct aa_half_runs *runs;
};

static inline bool aa_is_int8(const struct aa_source *source) { return source->dtype == AA_INT8; }

/* `dtype` is that of the sums. */
const struct aa_matmul_kernels *aa_kernels_for(int dtype);
const struct aa_narrow_kernels *aa_narrow_kernels_for(int dtype, int a_dtype, int b_dtype);
