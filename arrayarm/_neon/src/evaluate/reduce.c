/* Reduces a program's values tile by tile, on the pool.
 *
 * The plan alone decides which elements are combined in which order. Threads only share out its
 * blocks and chunks, so the result has the same bits however many there are. */
#include <string.h>

#include "api/runtime.h"
#include "machine.h"
#include "pool.h"

enum { FLAT_TILE_BYTES = 16384, RESULT_PLANE = AA_PLANES - 1 };

struct job {
    struct program program;
    const struct aa_reduce_plan *plan;
    const struct reducer *reducer;
    char *memory; /* worker_bytes for each worker */
    size_t worker_bytes;
    struct totals *chunk_totals;
    int parts; /* not 0 when normalising */
    double eps;
};

struct worker {
    const struct job *job;
    struct machine machine;
    struct cursor cursor;
    struct totals totals, spare;
    char *tile_buffer;
};

static size_t totals_bytes(const struct aa_reduce_plan *plan) {
    return (size_t)AA_PLANES * plan->capacity * 8;
}

static void start_worker(struct worker *w, const struct job *job, int number) {
    const struct aa_reduce_plan *plan = job->plan;
    char *memory = job->memory + number * job->worker_bytes;
    w->job = job;
    aa_machine_start(&w->machine, &job->program, memory);
    memory += plan->plan.buffer_bytes;
    w->totals = (struct totals){.planes = memory, .capacity = plan->capacity};
    w->spare = (struct totals){.planes = memory + totals_bytes(plan), .capacity = plan->capacity};
    w->tile_buffer = memory + 2 * totals_bytes(plan);
}

/* The part of a tile that lies on the kept axes. */
static struct tile kept_part(const struct aa_plan *plan, const struct tile *tile) {
    struct tile kept = *tile;
    for (int i = 0; i < AA_TILE_AXES; i++)
        if (plan->axes[plan->tile[i]].reduced) kept.extents[i] = 1;
    return kept;
}

/* The tile as a dense matrix, but for its data. */
static struct matrix shape_matrix(const struct aa_reduce_plan *plan, const struct tile *tile,
                                  int size) {
    struct matrix m = {
        .outputs = 1,
        .length = 1,
        .down_columns = plan->down_columns,
        .position = tile->offsets[AA_POSITION],
        .position_step = plan->position_step,
    };
    for (int i = 0; i < AA_TILE_AXES; i++)
        *(plan->plan.axes[plan->plan.tile[i]].reduced ? &m.length : &m.outputs) *= tile->extents[i];
    m.row_stride = (m.down_columns ? m.outputs : m.length) * size;
    return m;
}

/* Long rows are evaluated one at a time, which reads the inputs where they lie. */
static const char *evaluate_rows(struct worker *w, ptrdiff_t row_stride) {
    const struct aa_reduce_plan *plan = w->job->plan;
    const struct aa_axis *axis = &plan->plan.axes[plan->plan.tile[plan->row_axis]];
    struct tile row = w->cursor.tile;
    row.extents[plan->row_axis] = 1;
    for (int i = 0; i < w->cursor.tile.extents[plan->row_axis]; i++) {
        aa_machine_run(&w->machine, &row, w->tile_buffer + i * row_stride);
        for (int input = 0; input < AA_OUTPUT; input++) row.offsets[input] += axis->strides[input];
    }
    return w->tile_buffer;
}

static struct matrix read_matrix(struct worker *w) {
    const struct aa_reduce_plan *plan = w->job->plan;
    const struct tile *tile = &w->cursor.tile;
    struct matrix m = shape_matrix(plan, tile, size_of(plan->reduction.element_dtype));
    if (plan->in_place) {
        m.data = w->job->program.inputs[0] + tile->offsets[0];
        m.row_stride = plan->input_row_stride;
    } else {
        m.data = plan->row_axis < 0 ? aa_machine_run(&w->machine, tile, NULL)
                                    : evaluate_rows(w, m.row_stride);
    }
    return m;
}

static void accumulate(const struct reducer *reducer, const struct aa_reduction *reduction,
                       const struct matrix *m, struct totals *totals, struct totals *spare) {
    if (!totals->count || reducer->continues) {
        reducer->summarize(reduction, m, totals, totals->count ? totals : NULL);
    } else {
        reducer->summarize(reduction, m, spare, totals);
        spare->count = m->length;
        reducer->merge(reduction, totals, spare, m->outputs);
    }
    totals->count += m->length;
}

/* Whether a search among bools has found what it looks for. The keys of `any` are 0 and 1, and
 * those of `all` are their complements. */
static bool is_settled(const struct aa_reduction *reduction, const struct totals *totals) {
    return reduction->element_dtype == AA_BOOL && reduction->method != AA_COUNT &&
           *(int8_t *)plane(totals, 0) == (reduction->smallest ? ~0 : 1);
}

/* Reduces the next `tiles` tiles afresh. */
static void reduce_tiles(struct worker *w, int64_t tiles, struct totals *totals) {
    const struct aa_reduce_plan *plan = w->job->plan;
    bool may_stop = plan->ordered && plan->plan.tiles == plan->tiles_per_block;
    totals->count = 0;
    for (int64_t i = 0; i < tiles; i++) {
        struct matrix m = read_matrix(w);
        accumulate(w->job->reducer, &plan->reduction, &m, totals, &w->spare);
        if (may_stop && m.outputs == 1 && is_settled(&plan->reduction, totals)) return;
        aa_cursor_advance(&w->cursor, &plan->plan);
    }
}

/* Returns the results, in their own dtype. */
static const char *finish(const struct kernels *kernels, const struct reducer *reducer,
                          const struct aa_reduction *reduction, struct totals *totals,
                          int outputs) {
    const char *results = reducer->finish(reduction, totals, outputs);
    if (reduction->total_dtype == reduction->result_dtype) return results;
    struct aa_instruction cast = {AA_OP_CAST, reduction->result_dtype, reduction->total_dtype, {0}};
    struct call call = {.args = {results, results, results},
                        .advances = {AA_GROUP * size_of(reduction->total_dtype)},
                        .out = plane(totals, RESULT_PLANE),
                        .groups = (outputs + AA_GROUP - 1) / AA_GROUP};
    kernels->operate(cast, &call);
    return call.out;
}

/* Writes a block's results to the output, unless they are norms to divide by, and returns them. */
static const char *finish_block(const struct job *job, const struct tile *first,
                                struct totals *totals) {
    const struct aa_reduce_plan *plan = job->plan;
    struct tile kept = kept_part(&plan->plan, first);
    int outputs = elements_of(&kept), size = size_of(plan->reduction.result_dtype);
    const char *results =
        finish(job->program.kernels, job->reducer, &plan->reduction, totals, outputs);
    if (job->parts) return results;
    if (plan->plan.direct_output)
        memcpy(job->program.output + kept.offsets[AA_OUTPUT], results, (size_t)outputs * size);
    else
        aa_scatter_tile(&job->program, &kept, results, size, job->program.output);
    return results;
}

/* Divides the next `tiles` tiles by their norms. A short block is still in the cache. */
static void divide_tiles(struct worker *w, int64_t tiles, const char *norms) {
    const struct job *job = w->job;
    const struct aa_reduce_plan *plan = job->plan;
    const struct tile *tile = &w->cursor.tile;
    int dtype = plan->reduction.result_dtype, size = size_of(dtype);
    for (int64_t i = 0; i < tiles; i++) {
        for (int part = 0; part < job->parts; part++) {
            struct matrix m = plan->in_place ? read_matrix(w) : shape_matrix(plan, tile, size);
            if (!plan->in_place)
                m.data = aa_machine_load(&w->machine, &plan->plan.steps[part], tile);
            char *output = job->program.output + part * size;
            if (plan->plan.direct_output) {
                job->program.kernels->divide(dtype, &m, norms, job->eps,
                                             output + tile->offsets[AA_OUTPUT],
                                             plan->output_row_stride);
            } else {
                job->program.kernels->divide(dtype, &m, norms, job->eps, w->tile_buffer,
                                             shape_matrix(plan, tile, size).row_stride);
                aa_scatter_tile(&job->program, tile, w->tile_buffer, size, output);
            }
        }
        aa_cursor_advance(&w->cursor, &plan->plan);
    }
}

static void reduce_blocks(void *context, int64_t item, int worker) {
    const struct job *job = context;
    const struct aa_plan *plan = &job->plan->plan;
    int64_t first = item * plan->tiles_per_item, tiles = job->plan->tiles_per_block;
    struct worker w;
    start_worker(&w, job, worker);
    aa_cursor_seek(&w.cursor, plan, first);
    for (int64_t at = first; at < first + plan->tiles_per_item && at < plan->tiles; at += tiles) {
        struct tile start = w.cursor.tile;
        reduce_tiles(&w, tiles, &w.totals);
        const char *results = finish_block(job, &start, &w.totals);
        if (job->parts) {
            aa_cursor_seek(&w.cursor, plan, at);
            divide_tiles(&w, tiles, results);
        }
    }
}

/* Sets a worker at the start of a chunk, and returns how many tiles the chunk has. */
static int64_t start_chunk(struct worker *w, const struct job *job, int64_t item, int worker) {
    int64_t chunks = job->plan->chunks, tiles = job->plan->tiles_per_block, chunk = item % chunks;
    int64_t first = tiles * chunk / chunks, end = tiles * (chunk + 1) / chunks;
    start_worker(w, job, worker);
    aa_cursor_seek(&w->cursor, &job->plan->plan, item / chunks * tiles + first);
    return end - first;
}

static void reduce_chunk(void *context, int64_t item, int worker) {
    const struct job *job = context;
    struct worker w;
    struct totals totals = job->chunk_totals[item]; /* a copy, as neighbours share its cache line */
    reduce_tiles(&w, start_chunk(&w, job, item, worker), &totals);
    job->chunk_totals[item] = totals;
}

static void merge_chunks(const struct job *job, int64_t block) {
    const struct aa_reduce_plan *plan = job->plan;
    struct totals *totals = &job->chunk_totals[block * plan->chunks];
    struct cursor cursor;
    aa_cursor_seek(&cursor, &plan->plan, block * plan->tiles_per_block);
    int outputs = shape_matrix(plan, &cursor.tile, 1).outputs;
    for (int64_t chunk = 1; chunk < plan->chunks; chunk++) {
        job->reducer->merge(&plan->reduction, totals, &totals[chunk], outputs);
        totals->count += totals[chunk].count;
    }
    const char *results = finish_block(job, &cursor.tile, totals);
    memmove(plane(totals, RESULT_PLANE), results,
            (size_t)outputs * size_of(plan->reduction.result_dtype));
}

static void divide_chunk(void *context, int64_t item, int worker) {
    const struct job *job = context;
    const struct totals *totals = &job->chunk_totals[item - item % job->plan->chunks];
    struct worker w;
    divide_tiles(&w, start_chunk(&w, job, item, worker), plane(totals, RESULT_PLANE));
}

static int run(struct job job) {
    const struct aa_reduce_plan *plan = job.plan;
    job.program.plan = &plan->plan;
    job.program.kernels = AA_SELECT(aa_tile_kernels);
    job.reducer = job.program.kernels->reducer(&plan->reduction);
    job.worker_bytes = plan->plan.buffer_bytes + 2 * totals_bytes(plan) + plan->tile_bytes;

    int64_t tiles = plan->plan.tiles, blocks = tiles / plan->tiles_per_block;
    int64_t chunks = plan->chunks > 1 ? blocks * plan->chunks : 0;
    int64_t items = chunks ? chunks : (tiles - 1) / plan->plan.tiles_per_item + 1;
    int workers = aa_plan_workers(&plan->plan, items);
    size_t shared_bytes = chunks * (totals_bytes(plan) + sizeof(struct totals));
    job.memory = aa_scratch(workers * job.worker_bytes + shared_bytes);
    if (!job.memory) return -1;
    if (!chunks) {
        aa_parallel_shares(items, workers, reduce_blocks, &job);
        return 0;
    }

    char *planes = job.memory + workers * job.worker_bytes;
    job.chunk_totals = (struct totals *)(planes + chunks * totals_bytes(plan));
    for (int64_t i = 0; i < chunks; i++)
        job.chunk_totals[i] =
            (struct totals){.planes = planes + i * totals_bytes(plan), .capacity = plan->capacity};
    aa_parallel_shares(items, workers, reduce_chunk, &job);
    for (int64_t block = 0; block < blocks; block++) merge_chunks(&job, block);
    if (job.parts) aa_parallel_shares(items, workers, divide_chunk, &job);
    return 0;
}

/* Reduces adjacent elements to one, on the caller. Returns whether more could not change it. */
static bool reduce_flat(const struct aa_reduction *reduction, const char *input, int64_t count,
                        char *output) {
    const struct kernels *kernels = AA_SELECT(aa_tile_kernels);
    const struct reducer *reducer = kernels->reducer(reduction);
    /* Cleared, since stray bits in the unused lanes could be slow subnormal numbers. */
    _Alignas(64) char planes[2][AA_PLANES * AA_GROUP * 8] = {0};
    struct totals totals = {.planes = planes[0], .capacity = AA_GROUP};
    struct totals spare = {.planes = planes[1], .capacity = AA_GROUP};
    int size = size_of(reduction->element_dtype), most = FLAT_TILE_BYTES / size;
    for (int64_t at = 0; at < count; at += most) {
        struct matrix m = {.data = input + at * size,
                           .outputs = 1,
                           .length = count - at < most ? (int)(count - at) : most,
                           .position = at,
                           .position_step = 1};
        accumulate(reducer, reduction, &m, &totals, &spare);
        if (is_settled(reduction, &totals)) break;
    }
    bool settled = is_settled(reduction, &totals);
    memcpy(output, finish(kernels, reducer, reduction, &totals, 1),
           size_of(reduction->result_dtype));
    return settled;
}

int aa_reduce(const struct aa_program *code, const struct aa_reduction *reduction,
              char *const *inputs, char *output) {
    const struct aa_loop *loop = &code->loops[0];
    if (code->step_count == 1 && code->loop_count == 1 && loop->reduced && loop->strides[0] == 1) {
        if (loop->length <= aa_thresholds.flat_up_to) {
            reduce_flat(reduction, inputs[0], loop->length, output);
            return 0;
        }
        /* A search among bools often ends at once, sooner than the pool could start. */
        bool is_search = reduction->element_dtype == AA_BOOL && reduction->method != AA_COUNT;
        if (is_search && loop->length > FLAT_TILE_BYTES &&
            reduce_flat(reduction, inputs[0], FLAT_TILE_BYTES, output))
            return 0;
    }
    struct aa_reduce_plan plan;
    aa_plan_reduction(&plan, code, reduction, 0);
    struct program program = {.inputs = inputs, .constants = code->constants, .output = output};
    return run((struct job){.program = program, .plan = &plan});
}

int aa_normalize(const struct aa_program *code, const struct aa_reduction *reduction,
                 char *const *inputs, double eps, char *output) {
    int parts = code->input_count;
    struct aa_reduce_plan plan;
    aa_plan_reduction(&plan, code, reduction, parts * size_of(reduction->result_dtype));
    struct program program = {.inputs = inputs, .output = output};
    return run((struct job){.program = program, .plan = &plan, .parts = parts, .eps = eps});
}
