/* Runs a formula over the rows of its arrays, on the pool. */
#include "api/runtime.h"
#include "formula.h"
#include "kernels.h"
#include "pool.h"
#include "tiling.h"

enum {
    /* A pass over the held vectors takes as long for a shorter row, so tiles are quicker then. */
    MIN_ROW_VECTORS = 2,
    /* Long rows are cut at multiples of this many elements, which keeps their vectors aligned. */
    CUT_MULTIPLE = 128,
};

/* An item is some whole rows, or one of the `cuts` parts of a row. */
struct job {
    const struct aa_program *program;
    const struct kernels *kernels;
    char *const *inputs;
    char *output;
    int64_t row_count, rows_per_item, cuts, cut_length;
    bool streaming;
    struct aa_formula formula;
};

/* Points `rows` at an element, and returns how many rows follow evenly from it. */
static int64_t seek(struct aa_rows *rows, const struct job *job, int64_t row, int64_t column) {
    const struct aa_program *program = job->program;
    int64_t even = 1, size = size_of(job->formula.dtype);
    rows->output = job->output;
    for (int k = 0; k < program->input_count; k++) rows->operands[k] = job->inputs[k];
    for (int i = program->loop_count - 1; i >= 0; i--) {
        const struct aa_loop *loop = &program->loops[i];
        int64_t index = column;
        if (i < program->loop_count - 1) {
            index = row < loop->length ? row : row % loop->length;
            row = row < loop->length ? 0 : row / loop->length;
        }
        if (i == program->loop_count - 2) even = loop->length - index;
        rows->output += index * loop->strides[AA_OUTPUT] * size;
        for (int k = 0; k < program->input_count; k++)
            rows->operands[k] += index * loop->strides[k] * size;
    }
    return even;
}

/* One operation along one row gains nothing from orders, and is quicker in a loop of its own. */
static bool run_as_line(const struct job *job, const struct aa_rows *rows) {
    const struct aa_program *program = job->program;
    int operations = program->step_count - program->input_count - program->constant_count;
    if (operations != 1 || rows->count != 1 || rows->streaming) return false;
    struct aa_instruction last = program->steps[program->step_count - 1];
    char *operands[] = {[AA_LINE_OUTPUT] = rows->output};
    int64_t strides[] = {[AA_LINE_OUTPUT] = 1};
    for (int k = 0; k < aa_arities[last.operation]; k++) {
        struct aa_instruction leaf = program->steps[last.args[k]];
        bool is_input = leaf.operation == AA_OP_INPUT;
        operands[k] = (char *)rows->operands[leaf.args[0] + (is_input ? 0 : AA_MAX_INPUTS)];
        strides[k] = is_input ? program->loops[program->loop_count - 1].strides[leaf.args[0]] : 0;
    }
    return job->kernels->operate_on_line(last, rows->length, operands, strides);
}

static void run_item(void *context, int64_t item, int worker) {
    (void)worker;
    const struct job *job = context;
    const struct aa_program *program = job->program;
    const struct aa_loop *inner = &program->loops[program->loop_count - 1];
    const struct aa_loop *outer = program->loop_count > 1 ? inner - 1 : inner;
    int64_t cut = item ? item % job->cuts : 0, column = cut * job->cut_length;
    int64_t row = item ? item / job->cuts * job->rows_per_item : 0;
    int64_t end = least(row + job->rows_per_item, job->row_count);
    struct aa_rows rows;
    aa_place_constants(&rows, job->formula.dtype, program->constants);
    for (int k = 0; k <= AA_OUTPUT; k++)
        rows.strides[k] = outer->strides[k] * size_of(job->formula.dtype);
    rows.length = cut == job->cuts - 1 ? inner->length - column : job->cut_length;
    rows.streaming = job->streaming;
    for (; row < end; row += rows.count) {
        rows.count = least(seek(&rows, job, row, column), end - row);
        if (!run_as_line(job, &rows)) job->kernels->run_formula(&job->formula, &rows);
    }
    if (job->streaming) job->kernels->fence();
}

static bool compile_for_rows(struct job *job) {
    const struct aa_program *program = job->program;
    if (!program->loop_count) return false;
    const struct aa_loop *inner = &program->loops[program->loop_count - 1];
    int64_t bytes = inner->length * size_of(program->steps[program->step_count - 1].dtype);
    if (inner->strides[AA_OUTPUT] != 1 || bytes < (int64_t)MIN_ROW_VECTORS * job->kernels->vector_bytes)
        return false;
    unsigned repeated = 0;
    for (int k = 0; k < program->input_count; k++) {
        if (inner->strides[k] != 0 && inner->strides[k] != 1) return false;
        repeated |= (unsigned)!inner->strides[k] << k;
    }
    return aa_compile_formula(&job->formula, program, repeated);
}

bool aa_evaluate_rows(const struct aa_program *program, char *const *inputs, char *output,
                      bool in_place) {
    struct job job;
    job.program = program;
    job.kernels = AA_SELECT(aa_tile_kernels);
    job.inputs = inputs;
    job.output = output;
    if (!compile_for_rows(&job)) return false;

    int64_t length = program->loops[program->loop_count - 1].length, cost = 0;
    job.row_count = 1;
    for (int i = 0; i < program->loop_count - 1; i++) job.row_count *= program->loops[i].length;
    for (int i = 0; i < program->step_count; i++)
        if (program->steps[i].operation > AA_OP_CONSTANT) cost += aa_step_cost(program->steps[i]);
    /* An order in registers takes half as long as a step over a tile. */
    cost = (program->input_count + 1 + (cost + 1) / 2) * size_of(job.formula.dtype);
    int64_t size = job.row_count * length;
    struct aa_sharing sharing = aa_share_out((double)size, (double)cost / sizeof(double));
    job.streaming = aa_is_worth_streaming(size * size_of(job.formula.dtype), in_place);
    job.cuts = 1;
    job.cut_length = length;
    job.rows_per_item = job.row_count;
    if (sharing.workers == 1) {
        run_item(&job, 0, 0);
        return true;
    }
    job.cut_length = round_up_to(sharing.item_elements, CUT_MULTIPLE);
    job.cuts = most(length / job.cut_length, 1);
    job.rows_per_item = job.cuts > 1 ? 1 : most(sharing.item_elements / length, 1);
    int64_t items = (job.row_count + job.rows_per_item - 1) / job.rows_per_item * job.cuts;
    aa_parallel_shares(items, sharing.workers, run_item, &job);
    return true;
}
