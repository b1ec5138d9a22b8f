/* Runs a strategy: the products, then the sums of any chunks, then any mirroring.
 *
 * A result of 16-bit floats is summed in float32 elsewhere, and rounded a piece at a time. */
#include <math.h>
#include <stdlib.h>

#include "staged.h"
#include "strategy.h"

/* Elements read for a region of merging, and rows in a region of mirroring. */
#define MERGE_TERMS (1 << 15)
#define MIRROR_ROWS 32

enum phase { MULTIPLY, MERGE, MIRROR, FINISHED };

struct aa_matmul_job {
    struct aa_strategy strategy;
    char *result;
    /* Where the units are written, one after another: the result, unless there are chunks. */
    char *units;
    /* If the strategy keeps them, the sums of the region in each seat. */
    char *region_sums;
    enum phase phase;
    struct aa_schedule schedule;
};

static size_t kernel_scratch_bytes(const struct aa_strategy *s) {
    if (s->path == AA_PATH_BLOCKED) return s->blocking.scratch_bytes;
    return (s->path == AA_PATH_SMALL ? 0 : AA_DOTS_SCRATCH_BYTES) +
           (converts_either(&s->first) ? AA_STAGED_SCRATCH_BYTES : 0);
}

static bool rounds_units(const struct aa_strategy *s) {
    return aa_is_half(s->dtype) && s->chunks == 1;
}

/* After the kernel's own scratch come any sums that one step both makes and rounds. */
static size_t scratch_bytes(const struct aa_strategy *s) {
    int64_t sums = s->stepped ? s->blocking.rows * s->blocking.cols
                              : min64(s->group, s->matrices) * s->band_rows * s->first.n;
    if (!rounds_units(s) || (s->stepped && aa_keeps_region_sums(s))) sums = 0;
    return kernel_scratch_bytes(s) + sums * s->element_bytes;
}

static int64_t region_sums_bytes(const struct aa_strategy *s) {
    return round_up(s->band_rows * s->blocking.cols * s->element_bytes, 64);
}

/* `offset` is in bytes, of a result that held the sums themselves. */
static void round_to_result(const struct aa_matmul_job *job, int64_t offset, const char *sums,
                            int64_t count) {
    job->strategy.kernels->round_sums(job->strategy.dtype, job->result + offset / 2, sums, count);
}

/* `c` is not set. */
static struct aa_product locate_unit(const struct aa_matmul_job *job, int64_t unit) {
    const struct aa_strategy *s = &job->strategy;
    struct aa_product p = s->first;
    int64_t matrix = unit;
    if (s->chunks > 1) {
        int64_t at = unit % s->chunks * s->chunk_depth;
        p.a += at * p.a_col;
        p.b += at * p.b_row;
        p.k = min64(s->chunk_depth, p.k - at);
        matrix = unit / s->chunks;
    }
    for (int axis = s->axes - 1; axis >= 0; axis--) {
        p.a += matrix % s->extent[axis] * s->a_step[axis];
        p.b += matrix % s->extent[axis] * s->b_step[axis];
        matrix /= s->extent[axis];
    }
    return p;
}

static void multiply_whole(const void *context, int64_t region, int64_t step,
                           struct aa_workspace *workspace) {
    (void)step;
    const struct aa_matmul_job *job = context;
    const struct aa_strategy *s = &job->strategy;
    const int64_t row = region % s->bands * s->band_rows, first = region / s->bands * s->group;
    const int64_t last = min64(first + s->group, s->matrices * s->chunks);
    for (int64_t unit = first; unit < last;) {
        struct aa_product p = locate_unit(job, unit);
        if (s->group > 1) {
            const int inner = s->axes - 1;
            p.count = min64(last - unit, s->extent[inner] - unit % s->extent[inner]);
            p.a_step = s->a_step[inner];
            p.b_step = s->b_step[inner];
        }
        p.m = min64(s->band_rows, p.m - row);
        p.a += row * p.a_row;
        const int64_t offset = unit * p.c_step + row * p.c_row;
        p.c = rounds_units(s) ? workspace->scratch + kernel_scratch_bytes(s) : job->units + offset;
        /* A band of a transposed product is a piece of each of the result's rows. */
        const bool rounds_pieces = rounds_units(s) && s->bands > 1 && p.c_col > p.c_row;
        if (rounds_pieces) p.c_col = p.m * p.c_row;
        if (s->path == AA_PATH_DOTS) p.b += row * p.b_col;
        const bool is_short = s->path == AA_PATH_DOTS && p.k < AA_DOTS_SHORT;
        if (s->multiply_in_place) {
            s->multiply_in_place(&p, workspace);
        } else if ((s->path == AA_PATH_SMALL || is_short) && converts_either(&p)) {
            aa_multiply_staged(s->kernels, &p, workspace->scratch);
        } else if (s->path == AA_PATH_SMALL) {
            s->kernels->small(&p);
        } else if (s->path == AA_PATH_DOTS) {
            s->kernels->dots(&p, workspace->scratch);
        } else {
            aa_multiply_all_blocks(&s->blocking, &p, workspace);
        }
        if (rounds_pieces)
            for (int64_t col = 0; col < p.n; col++)
                round_to_result(job, offset + col * s->first.c_col, p.c + col * p.c_col, p.m);
        else if (rounds_units(s))
            round_to_result(job, offset, p.c, p.count * p.m * p.n);
        unit += p.count;
    }
}

static void multiply_step(const void *context, int64_t region, int64_t step,
                          struct aa_workspace *workspace) {
    const struct aa_matmul_job *job = context;
    const struct aa_strategy *s = &job->strategy;
    const int64_t period = job->schedule.period, band = region / s->column_blocks;
    const struct aa_blocking *blocking = &s->blocking;
    const int64_t unit = band / s->bands, row_in_band = step % period * blocking->rows;
    const int64_t row = band % s->bands * s->band_rows + row_in_band;
    const int64_t col = region % s->column_blocks * blocking->cols;
    const int64_t at = step / period * blocking->depth;
    struct aa_product p = locate_unit(job, unit);
    if (row >= p.m) return;
    const int64_t offset = unit * p.c_step + row * p.c_row + col * p.c_col;
    if (rounds_units(s)) {
        p.c_row = blocking->cols * p.c_col;
        if (job->region_sums)
            p.c = job->region_sums + workspace->seat * region_sums_bytes(s) + row_in_band * p.c_row;
        else
            p.c = workspace->scratch + kernel_scratch_bytes(s);
    } else {
        p.c = job->units + offset;
    }
    aa_multiply_block(blocking, &p, row, col, at, workspace);
    if (rounds_units(s) && at + blocking->depth >= p.k)
        for (int64_t i = 0; i < min64(blocking->rows, p.m - row); i++)
            round_to_result(job, offset + i * s->first.c_row, p.c + i * p.c_row,
                            min64(blocking->cols, p.n - col));
}

/* Elements in a region of merging. Of a symmetric product it is a row, from the diagonal on. */
static int64_t merge_length(const struct aa_strategy *s) {
    return s->symmetric ? s->first.n : MERGE_TERMS / s->chunks;
}

static void merge_chunks(const void *context, int64_t region, int64_t step,
                         struct aa_workspace *workspace) {
    (void)step;
    const struct aa_matmul_job *job = context;
    const struct aa_strategy *s = &job->strategy;
    const struct aa_product *p = &s->first;
    const int64_t length = merge_length(s), pieces = divide_up(p->m * p->n, length);
    const int64_t matrix = region / pieces, piece = region % pieces;
    const int64_t start = piece * length + (s->symmetric ? piece : 0);
    const int64_t stop = min64((piece + 1) * length, p->m * p->n);
    const int64_t offset = matrix * p->c_step + start * s->element_bytes;
    char *sums = aa_is_half(s->dtype) ? workspace->scratch : job->result + offset;
    s->kernels->merge(sums, job->units + matrix * s->chunks * p->c_step + start * s->element_bytes,
                      (stop - start) * p->parts, s->chunks, p->c_step);
    if (aa_is_half(s->dtype)) round_to_result(job, offset, sums, stop - start);
}

static void mirror_rows(const void *context, int64_t region, int64_t step,
                        struct aa_workspace *workspace) {
    (void)step, (void)workspace;
    const struct aa_matmul_job *job = context;
    const struct aa_strategy *s = &job->strategy;
    const struct aa_matmul_kernels *kernels =
        aa_is_half(s->dtype) ? aa_kernels_for(AA_UINT16) : s->kernels;
    const int64_t size = s->first.n, pieces = divide_up(size, MIRROR_ROWS);
    const int64_t row = region % pieces * MIRROR_ROWS;
    kernels->mirror(job->result + region / pieces * size * size * kernels->scalar_bytes, size, row,
                    min64(row + MIRROR_ROWS, size));
}

static void schedule_phase(struct aa_matmul_job *job, enum phase phase) {
    const struct aa_strategy *s = &job->strategy;
    const int64_t elements = s->first.m * s->first.n, units = s->matrices * s->chunks;
    if (phase == MERGE && s->chunks == 1) phase = MIRROR;
    if (phase == MIRROR && !s->symmetric) phase = FINISHED;
    job->phase = phase;
    if (phase == FINISHED) return;

    struct aa_schedule *work = &job->schedule;
    *work = (struct aa_schedule){.context = job, .steps = 1, .period = 1};
    if (phase == MERGE) {
        work->run = merge_chunks;
        work->regions = s->matrices * divide_up(elements, merge_length(s));
        work->workers = aa_workers_for(units * elements);
        if (aa_is_half(s->dtype)) work->scratch_bytes = merge_length(s) * s->element_bytes;
    } else if (phase == MIRROR) {
        work->run = mirror_rows;
        work->regions = s->matrices * divide_up(s->first.n, MIRROR_ROWS);
        work->workers = aa_workers_for(s->matrices * elements);
    } else {
        work->run = s->stepped ? multiply_step : multiply_whole;
        work->regions = divide_up(units, s->group) * s->bands * s->column_blocks;
        work->workers = s->workers;
        work->scratch_bytes = scratch_bytes(s);
        if (s->stepped) {
            work->period = s->band_rows / s->blocking.rows;
            work->steps = work->period * divide_up(s->chunk_depth, s->blocking.depth);
        }
    }
    work->workers = min64(work->workers, work->regions * work->period);
}

static bool start(struct aa_matmul_job *job, const struct aa_matmul_plan *plan, uintptr_t a,
                  uintptr_t b, uintptr_t c) {
    const struct aa_strategy *s = &job->strategy;
    aa_choose_strategy(&job->strategy, plan, (const char *)a, (const char *)b);
    job->result = job->units = (char *)c;
    job->region_sums = NULL;
    schedule_phase(job, MULTIPLY);
    if (s->stepped && aa_keeps_region_sums(s)) {
        job->region_sums = aligned_alloc(64, job->schedule.workers * region_sums_bytes(s));
        return job->region_sums != NULL;
    }
    if (s->chunks > 1) job->units = malloc(s->matrices * s->chunks * s->first.c_step);
    return job->units != NULL;
}

static int run(struct aa_matmul_job *job, double deadline) {
    while (job->phase != FINISHED) {
        int status = aa_schedule_run(&job->schedule, deadline);
        if (status != AA_MATMUL_DONE) return status;
        aa_schedule_release(&job->schedule);
        schedule_phase(job, job->phase + 1);
    }
    return AA_MATMUL_DONE;
}

static void release(struct aa_matmul_job *job) {
    aa_schedule_release(&job->schedule);
    if (job->units != job->result) free(job->units);
    free(job->region_sums);
}

int aa_matmul(const struct aa_matmul_plan *plan, uintptr_t a, uintptr_t b, uintptr_t c) {
    struct aa_matmul_job job;
    if (!start(&job, plan, a, b, c)) return AA_MATMUL_NO_MEMORY;
    int status = run(&job, INFINITY);
    release(&job);
    return status;
}

struct aa_matmul_job *aa_matmul_begin(const struct aa_matmul_plan *plan, uintptr_t a, uintptr_t b,
                                      uintptr_t c) {
    struct aa_matmul_job *job = malloc(sizeof *job);
    if (job && start(job, plan, a, b, c)) return job;
    free(job);
    return NULL;
}

int aa_matmul_resume(struct aa_matmul_job *job, double seconds) {
    return run(job, aa_matmul_clock() + seconds);
}

void aa_matmul_end(struct aa_matmul_job *job) {
    release(job);
    free(job);
}

const char *aa_matmul_path(const struct aa_matmul_plan *plan, uintptr_t a, uintptr_t b) {
    struct aa_strategy s;
    aa_choose_strategy(&s, plan, (const char *)a, (const char *)b);
    if (s.path == AA_PATH_SMALL) return "small";
    if (s.path == AA_PATH_DOTS) return plan->m * plan->n == 1 ? "dot" : "matrix-vector";
    if (s.path == AA_PATH_FEW_VECTORS) return "few-vectors";
    if (s.symmetric) return "symmetric";
    if (s.chunks > 1) return "deep";
    return s.blocking.packs_a || s.blocking.packs_b ? "blocked" : "unpacked";
}

const char *aa_matmul_instruction(const struct aa_matmul_plan *plan, uintptr_t a, uintptr_t b) {
    struct aa_strategy s;
    aa_choose_strategy(&s, plan, (const char *)a, (const char *)b);
    return s.instruction;
}
