#include "strategy.h"

#include "path.h"
#include "pool.h"
#include "tables.h"

/* A rough model of one core, which decides only how work is divided. */
#define OPERATIONS_PER_CYCLE 2.0
#define BYTES_PER_CYCLE 16.0
#define CYCLES_PER_PRODUCT 10.0
/* In each lane, for the kernels that multiply bytes. */
#define BYTES_PER_OPERATION 2.0
/* The least work worth another thread, and the work that a thread takes at a time. */
#define CYCLES_PER_WORKER 18000.0
#define CYCLES_PER_REGION 16000.0
/* A larger product is divided among threads; a smaller one is taken whole. */
#define STEPPED_FROM_CYCLES (2 * CYCLES_PER_WORKER)

/* Depth is split until there are this many pieces of work, however many threads there are. */
#define WANTED_PIECES 128
#define PARTIAL_SUMS_BYTES (4 << 20)
#define MIN_DOTS_CHUNK 128
#define MIN_BLOCKED_CHUNK 1024
/* Keeps a piece short enough for Ctrl-C to be seen after it. */
#define MAX_CHUNK (1 << 20)
/* A product is deep if k is this many times its other sizes. */
#define DEEP_RATIO 8

/* Below these, mirroring costs more than it saves. */
#define SYMMETRIC_MIN_SIZE 16
#define SYMMETRIC_MIN_DEPTH 128

/* The most float32 sums that a thread keeps for a result of 16-bit floats. */
#define REGION_SUMS_BYTES (1 << 20)

int aa_workers_for(double cycles) {
    if (cycles < 2 * CYCLES_PER_WORKER) return 1;
    int width = aa_pool_width();
    return cycles >= width * CYCLES_PER_WORKER ? width : (int)(cycles / CYCLES_PER_WORKER);
}

static double cycles_for(const struct aa_strategy *s, double m, double k) {
    const struct aa_product *p = &s->first;
    const bool reads_bytes = s->reads_bytes;
    const double bytes =
        (m * k + k * p->n) * (reads_bytes ? 1 : s->element_bytes) + m * p->n * s->element_bytes;
    double vectors = divide_up(p->n * p->parts, s->tiles->lanes);
    if (s->path == AA_PATH_DOTS) vectors = 0;
    if (s->path == AA_PATH_FEW_VECTORS) vectors = (double)p->n / s->tiles->lanes;
    const double steps = reads_bytes ? k / BYTES_PER_OPERATION : k * p->parts;
    return CYCLES_PER_PRODUCT + m * steps * vectors / OPERATIONS_PER_CYCLE +
           bytes / BYTES_PER_CYCLE;
}

static bool is_symmetric(const struct aa_strategy *s) {
    const struct aa_product *p = &s->first;
    if (p->a != p->b || p->m != p->n || p->a_row != p->b_col || p->a_col != p->b_row) return false;
    if (p->a_source != p->b_source) return false;
    for (int axis = 0; axis < s->axes; axis++)
        if (s->a_step[axis] != s->b_step[axis]) return false;
    return p->parts == 1 && p->n >= SYMMETRIC_MIN_SIZE && p->k >= SYMMETRIC_MIN_DEPTH;
}

static void split_depth(struct aa_strategy *s, int64_t min_chunk) {
    const struct aa_product *p = &s->first;
    if (p->k < 2 * min_chunk) return;
    int64_t wanted = max64(WANTED_PIECES / (s->matrices * s->bands), p->k / MAX_CHUNK);
    int64_t chunks = min64(p->k / min_chunk, wanted);
    chunks = min64(chunks, PARTIAL_SUMS_BYTES / (s->matrices * p->m * p->n * s->element_bytes));
    if (chunks < 2) return;
    s->chunk_depth = round_up(divide_up(p->k, chunks), 64);
    s->chunks = divide_up(p->k, s->chunk_depth);
}

static void divide_rows(struct aa_strategy *s) {
    const struct aa_product *p = &s->first;
    double cycles = cycles_for(s, p->m, p->k);
    if (cycles < 2 * CYCLES_PER_REGION) return;
    int64_t rows = p->m * CYCLES_PER_REGION / cycles;
    if (s->path == AA_PATH_DOTS && dots_run_down(p, s->element_bytes))
        rows = max64(rows, AA_DOTS_STRIP / p->parts);
    else if (s->multiply_in_place && s->multiply_in_place == s->kernels->few_vectors_down)
        rows = max64(rows, AA_FEW_RUN_BYTES / s->element_bytes);
    /* A strided or narrow vector is copied once a band, which many rows must repay. */
    else if (p->b_col == 0 && !p->add_alike_runs &&
             (p->b_row != s->element_bytes || aa_converts(p->b_source)))
        rows = max64(rows, 64);
    /* So are a few vectors of floats that are too long to stay staged. */
    else if (s->path == AA_PATH_FEW_VECTORS && !s->reads_bytes &&
             p->k * s->element_bytes > AA_FEW_RUN_BYTES)
        rows = max64(rows, 256);
    s->band_rows = min64(p->m, even_part(p->m, rows, rows >= 64 ? 64 : 4));
    s->bands = divide_up(p->m, s->band_rows);
    if (s->path != AA_PATH_SMALL) {
        int64_t depth = p->k * CYCLES_PER_REGION / cycles_for(s, s->band_rows, p->k);
        split_depth(s, max64(depth, MIN_DOTS_CHUNK));
    }
}

/* Makes a region for each thread, as nearly square as may be, which keeps packing to the least. */
static void divide_into_steps(struct aa_strategy *s) {
    const struct aa_product *p = &s->first;
    struct aa_blocking *blocking = &s->blocking;
    const int64_t tile_cols = s->tiles->cols / p->parts, units = s->matrices * s->chunks;
    /* Threads that took columns of a tall result would fight over the cache lines of its rows. */
    if (s->workers > 1 && p->m > p->n && units == 1) {
        const int64_t share = round_up(divide_up(p->m, 4 * s->workers), s->tiles->rows);
        blocking->rows = min64(blocking->rows, share);
    }
    /* A region only a few blocks tall cannot be shared, so there must be more of them. */
    const int64_t wanted = s->workers * (s->workers > 1 && p->m < 4 * blocking->rows ? 4 : 1);
    int64_t period = AA_MAX_PERIOD;
    if (aa_keeps_region_sums(s))
        period = min64(period, divide_up(REGION_SUMS_BYTES / s->element_bytes,
                                         blocking->rows * blocking->cols));
    int64_t bands = divide_up(p->m, blocking->rows * period);
    int64_t column_blocks = divide_up(p->n, blocking->cols);
    while (units * bands * column_blocks < wanted) {
        bool can_narrow = column_blocks * tile_cols < p->n;
        bool can_shorten = bands * blocking->rows < p->m;
        if (can_shorten && (!can_narrow || p->m / bands >= p->n / column_blocks))
            bands++;
        else if (can_narrow)
            column_blocks++;
        else
            break;
    }
    blocking->cols = round_up(divide_up(p->n, column_blocks), tile_cols);
    s->column_blocks = divide_up(p->n, blocking->cols);
    s->band_rows = round_up(divide_up(p->m, bands), blocking->rows);
    s->bands = divide_up(p->m, s->band_rows);
    s->stepped = true;
}

void aa_choose_strategy(struct aa_strategy *s, const struct aa_matmul_plan *plan, const char *a,
                        const char *b) {
    const int computed_as = aa_computed_as[plan->dtype];
    const struct aa_matmul_kernels *kernels = aa_kernels_for(computed_as);
    *s = (struct aa_strategy){
        .kernels = kernels, .tiles = &kernels->tiles, .dtype = plan->dtype,
        .first = {.a = a, .b = b, .m = plan->m, .n = plan->n, .k = plan->k,
                  .a_row = plan->a_row, .a_col = plan->a_col,
                  .b_row = plan->b_row, .b_col = plan->b_col,
                  .count = 1, .parts = aa_kinds[plan->dtype] == 'c' ? 2 : 1},
        .axes = plan->axes, .extent = plan->extent, .a_step = plan->a_step, .b_step = plan->b_step,
        .matrices = 1, .chunks = 1, .chunk_depth = plan->k,
        .group = 1, .bands = 1, .column_blocks = 1,
    };
    struct aa_product *p = &s->first;
    p->a_source = &kernels->sources[plan->a_dtype == computed_as ? AA_OWN : plan->a_dtype];
    p->b_source = &kernels->sources[plan->b_dtype == computed_as ? AA_OWN : plan->b_dtype];
    s->element_bytes = p->parts * kernels->scalar_bytes;
    aa_choose_path(s, aa_narrow_kernels_for(computed_as, plan->a_dtype, plan->b_dtype));
    for (int axis = 0; axis < s->axes; axis++) s->matrices *= s->extent[axis];
    s->band_rows = p->m;
    s->workers = aa_workers_for(s->matrices * cycles_for(s, p->m, p->k));

    if (s->path == AA_PATH_BLOCKED) {
        if (p->k / DEEP_RATIO >= max64(p->m, p->n)) split_depth(s, MIN_BLOCKED_CHUNK);
        struct aa_product unit = *p;
        unit.k = s->chunk_depth;
        s->symmetric = is_symmetric(s);
        s->blocking = aa_choose_blocking(s->tiles, kernels->scalar_bytes, &unit, s->symmetric);
        if (cycles_for(s, p->m, unit.k) >= STEPPED_FROM_CYCLES) divide_into_steps(s);
    } else {
        divide_rows(s);
    }
    if (s->matrices > 1 && s->bands == 1 && s->chunks == 1 && !s->stepped)
        s->group = max64(1, CYCLES_PER_REGION / cycles_for(s, p->m, p->k));
}
