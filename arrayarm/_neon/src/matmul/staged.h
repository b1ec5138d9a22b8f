/* Shallow products with an operand of another dtype: those of the small kernel, and short dots. */
#pragma once
#include "kernels.h"

/* Besides what the dot kernel needs. */
enum { AA_STAGED_SCRATCH_BYTES = 2 * AA_STAGED_BYTES };

/* Runs the kernel on converted copies of as many matrices, or rows, as the scratch holds. */
void aa_multiply_staged(const struct aa_matmul_kernels *kernels, const struct aa_product *product,
                        char *scratch);
