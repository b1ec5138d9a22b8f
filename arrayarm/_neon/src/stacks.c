/* Gives pieces of a stack of transforms or factorisations to one of NumPy's inner loops. */
#include <errno.h>
#include <fenv.h>
#include <stdatomic.h>

#include "pool.h"
#include "ranges.h"
#include "select.h"

enum { TWIDDLE_COST = 6 };

struct job {
    const struct aa_stack *stack;
    int64_t pieces; /* in a group */
    atomic_bool has_failed;
};

/* A loop reports a matrix without an answer in this thread's floating-point flags. It reports a
 * want of memory to Python, which forgets what a thread that it does not know has raised, but
 * malloc has left its own mark by then. */
static void run_piece(void *context, int64_t item, int worker) {
    (void)worker;
    struct job *job = context;
    const struct aa_stack *stack = job->stack;
    if (job->has_failed) return;
    int64_t group = item / job->pieces, first = item % job->pieces * stack->piece;
    char *operands[AA_STACK_OPERANDS];
    intptr_t lengths[AA_STACK_LENGTHS];
    for (int k = 0; k < stack->operand_count; k++)
        operands[k] = stack->operands[k] + group * stack->group_steps[k] + first * stack->steps[k];
    for (int k = 1; k < AA_STACK_LENGTHS; k++) lengths[k] = stack->lengths[k];
    lengths[0] = aa_lesser(stack->piece, stack->lengths[0] - first);

    errno = 0;
    feclearexcept(FE_INVALID);
    stack->loop(operands, lengths, stack->steps, stack->data);
    if (errno == ENOMEM || (stack->can_refuse && fetestexcept(FE_INVALID))) job->has_failed = true;
}

bool aa_run_stack(const struct aa_stack *stack) {
    struct job job = {stack, aa_pieces(stack->lengths[0], stack->piece), false};
    int workers = aa_lesser(aa_threads_for(stack->cost), stack->max_workers);
    aa_parallel_for(stack->groups * job.pieces, workers, run_piece, &job);
    return !job.has_failed;
}

struct twiddling {
    double *values;
    int64_t columns;
    const double *fine, *coarse;
    int bits;
};

static void twiddle_rows(void *context, struct aa_share share) {
    struct twiddling job = *(const struct twiddling *)context;
    int64_t mask = ((int64_t)1 << job.bits) - 1;
    for (int64_t row = share.first; row < share.end; row++) {
        double *restrict z = job.values + 2 * row * job.columns;
        for (int64_t column = 0, power = 0; column < job.columns; column++, power += row, z += 2) {
            const double *a = job.coarse + 2 * (power >> job.bits);
            const double *b = job.fine + 2 * (power & mask);
            double cosine = a[0] * b[0] - a[1] * b[1], sine = a[0] * b[1] + a[1] * b[0];
            double real = z[0], imaginary = z[1];
            z[0] = real * cosine - imaginary * sine;
            z[1] = real * sine + imaginary * cosine;
        }
    }
}

void aa_twiddle(double *values, int64_t rows, int64_t columns, const double *fine, int bits,
                const double *coarse) {
    struct twiddling job = {values, columns, fine, coarse, bits};
    aa_in_shares(rows, (double)columns * TWIDDLE_COST, twiddle_rows, &job);
}
