/* Chooses the kernel of a product, from its shape, strides and dtypes. */
#pragma once
#include "strategy.h"

/* Sets the path and its kernels, and restates the product as they take it. */
void aa_choose_path(struct aa_strategy *strategy, const struct aa_narrow_kernels *narrow);
