/* Small products with an operand of another dtype. */
#pragma once
#include "kernels.h"

enum { AA_STAGED_SMALL_SCRATCH_BYTES = 2 * AA_STAGED_BYTES };

/* Runs the small kernel on converted copies of as many matrices, or rows, as the scratch holds. */
void aa_multiply_small_staged(const struct aa_matmul_kernels *kernels,
                              const struct aa_product *product, char *scratch);
