/* Runs one step of a program: by a vector kernel, or by an inner loop where there is none. */
#pragma once
#include "kernels.h"

bool aa_has_kernel(int operation, int dtype);
void aa_use_loop(int operation, int dtype, aa_inner_loop *loop, void *data);

/* The call's groups hold `count` elements that matter. */
void aa_run_step(const struct kernels *kernels, struct aa_instruction step, const struct call *call,
                 intptr_t count);

/* lines.c */
bool aa_apply(struct aa_instruction step, int64_t count, char *const *operands,
              const int64_t *strides);

/* scalar.c: the inner loops that are our own, or NULL. */
aa_inner_loop *aa_own_loop(int operation, int dtype);

/* draws.c: `aa_apply` for a draw. */
void aa_draw_adjacent(struct aa_instruction step, int64_t count, char *const *operands,
                      char *output);

/* fill.c: repeats a value of 1, 2, 4, 8 or 16 bytes over adjacent elements. */
void aa_fill(char *output, size_t bytes, const char *value, size_t value_bytes);
