/* Runs a program over a product block by block, while each block is still in the cache. */
#include <stdatomic.h>
#include <stdlib.h>

#include "machine.h"
#include "pool.h"
#include "tiling.h"

enum {
    L2_SHARE = 4, /* a block takes this part of the L2 cache */
    MAX_BLOCK_BYTES = 1 << 18,
    MAX_COLUMNS = 1536,
    /* Whole register tiles, on every instruction set. */
    ROW_MULTIPLE = 24,
};

struct job {
    const struct aa_program *program;
    char *const *inputs;
    char *output;
    const struct aa_factors *product;
    int64_t rows, columns, blocks_across;
    char *blocks; /* one for each worker */
    size_t block_bytes;
    bool in_place;
    atomic_bool has_failed;
};

static void run_block(void *context, int64_t item, int worker) {
    struct job *job = context;
    const struct aa_factors *product = job->product;
    int64_t start[] = {item / job->blocks_across * job->rows, item % job->blocks_across * job->columns};
    char *block = job->blocks + worker * job->block_bytes;
    struct aa_matmul_plan plan = product->plan;
    plan.m = least(job->rows, plan.m - start[0]);
    plan.n = least(job->columns, plan.n - start[1]);
    if (aa_matmul(&plan, product->a + start[0] * plan.a_row, product->b + start[1] * plan.b_col,
                  (uintptr_t)block)) {
        job->has_failed = true;
        return;
    }

    struct aa_program program = *job->program;
    struct aa_loop *down = &program.loops[0], *across = &program.loops[1];
    char *inputs[AA_MAX_INPUTS];
    for (int k = 0; k < program.input_count; k++) {
        int64_t offset = start[0] * down->strides[k] + start[1] * across->strides[k];
        inputs[k] = k == product->input ? block
                                        : job->inputs[k] + offset * size_of(program.input_dtypes[k]);
    }
    int64_t offset = start[0] * down->strides[AA_OUTPUT] + start[1] * across->strides[AA_OUTPUT];
    char *output = job->output + offset * size_of(program.steps[program.step_count - 1].dtype);
    down->length = plan.m;
    across->length = plan.n;
    down->strides[product->input] = plan.n;
    if (aa_evaluate(&program, inputs, output, job->in_place)) job->has_failed = true;
}

int aa_evaluate_product(const struct aa_program *program, char *const *inputs, char *output,
                        bool in_place, const struct aa_factors *product) {
    const struct aa_matmul_plan *plan = &product->plan;
    if (program->step_count == 1 && program->loops[0].strides[AA_OUTPUT] == plan->n &&
        program->loops[1].strides[AA_OUTPUT] == 1)
        return aa_matmul(plan, product->a, product->b, (uintptr_t)output) ? -1 : 0;

    struct job job = {.program = program, .inputs = inputs, .product = product, .in_place = in_place};
    int64_t bytes = least((int64_t)aa_cache_sizes().l2 / L2_SHARE, MAX_BLOCK_BYTES);
    job.output = output;
    job.columns = least(plan->n, MAX_COLUMNS);
    job.rows = most(bytes / (job.columns * size_of(plan->dtype) * ROW_MULTIPLE), 1) * ROW_MULTIPLE;
    job.blocks_across = (plan->n + job.columns - 1) / job.columns;
    job.block_bytes = round_up_to(job.rows * job.columns * size_of(plan->dtype), CACHE_LINE);
    int64_t items = (plan->m + job.rows - 1) / job.rows * job.blocks_across;
    int workers = (int)least(aa_pool_width(), items);
    job.blocks = aligned_alloc(CACHE_LINE, workers * job.block_bytes);
    if (!job.blocks) return -1;
    aa_parallel_for(items, workers, run_block, &job);
    free(job.blocks);
    return job.has_failed ? -1 : 0;
}
