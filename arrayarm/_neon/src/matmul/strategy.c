#include "strategy.h"

#include "isa.h"
#include "pool.h"
#include "tables.h"

/* A rough model of one core, which decides only how work is divided. */
#define OPERATIONS_PER_CYCLE 2.0
#define BYTES_PER_CYCLE 16.0
#define CYCLES_PER_PRODUCT 10.0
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

AA_DECLARE_TABLE(struct aa_matmul_kernels, aa_matmul_uint8);
AA_DECLARE_TABLE(struct aa_matmul_kernels, aa_matmul_uint16);
AA_DECLARE_TABLE(struct aa_matmul_kernels, aa_matmul_uint32);
AA_DECLARE_TABLE(struct aa_matmul_kernels, aa_matmul_uint64);
AA_DECLARE_TABLE(struct aa_matmul_kernels, aa_matmul_float32);
AA_DECLARE_TABLE(struct aa_matmul_kernels, aa_matmul_float64);

static const struct aa_matmul_kernels *kernels_for(int dtype) {
    switch (dtype) {
    case AA_INT8: case AA_UINT8: return AA_SELECT(aa_matmul_uint8);
    case AA_INT16: case AA_UINT16: return AA_SELECT(aa_matmul_uint16);
    case AA_INT32: case AA_UINT32: return AA_SELECT(aa_matmul_uint32);
    case AA_INT64: case AA_UINT64: return AA_SELECT(aa_matmul_uint64);
    case AA_FLOAT32: case AA_COMPLEX64: return AA_SELECT(aa_matmul_float32);
    default: return AA_SELECT(aa_matmul_float64);
    }
}

int aa_workers_for(double cycles) {
    if (cycles < 2 * CYCLES_PER_WORKER) return 1;
    int width = aa_pool_width();
    return cycles >= width * CYCLES_PER_WORKER ? width : (int)(cycles / CYCLES_PER_WORKER);
}

static double cycles_for(const struct aa_strategy *s, double m, double k) {
    const struct aa_product *p = &s->first;
    double elements = m * k + k * p->n + m * p->n, operations = 0;
    if (s->path != AA_PATH_DOTS)
        operations = m * k * p->parts * divide_up(p->n * p->parts, s->kernels->lanes);
    return CYCLES_PER_PRODUCT + operations / OPERATIONS_PER_CYCLE +
           elements * s->element_bytes / BYTES_PER_CYCLE;
}

static bool is_small(const struct aa_strategy *s) {
    const struct aa_product *p = &s->first;
    return p->n > 1 && p->n * p->parts <= AA_SMALL_WIDTH && p->k * p->parts <= AA_SMALL_DEPTH &&
           (p->parts == 1 || p->a_col == s->element_bytes);
}

/* Restates a product with one row or one column in the dot kernel's terms. */
static void restate_as_dots(struct aa_strategy *s) {
    struct aa_product *p = &s->first;
    bool swaps = p->n > 1;
    if (p->n == 1) p->b_col = 0;
    if (p->m == 1) p->a_row = 0;
    if (p->m == 1 && p->n == 1 && s->axes > 0) {
        s->axes--;
        p->m = s->extent[s->axes];
        p->a_row = s->a_step[s->axes];
        p->b_col = s->b_step[s->axes];
        swaps = p->a_row == 0;
    }
    /* Only A is converted in registers, so of two vectors alike the narrow one is A. */
    if (p->n == 1 && (p->m == 1 || p->b_col != 0) && aa_converts(p->b_source)) swaps = true;
    if (swaps) {
        const struct aa_product was = *p;
        const int64_t *a_step = s->a_step;
        p->a = was.b;
        p->b = was.a;
        p->a_source = was.b_source;
        p->b_source = was.a_source;
        p->a_row = was.b_col;
        p->a_col = was.b_row;
        p->b_row = was.a_col;
        p->b_col = was.a_row;
        p->m = was.m * was.n;
        p->n = 1;
        s->a_step = s->b_step;
        s->b_step = a_step;
    }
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
    /* A strided or narrow vector is copied once a band, which many rows must repay. */
    else if (p->b_col == 0 && (p->b_row != s->element_bytes || aa_converts(p->b_source)))
        rows = max64(rows, 64);
    s->band_rows = min64(p->m, even_part(p->m, rows, rows >= 64 ? 64 : 4));
    s->bands = divide_up(p->m, s->band_rows);
    if (s->path == AA_PATH_DOTS) {
        int64_t depth = p->k * CYCLES_PER_REGION / cycles_for(s, s->band_rows, p->k);
        split_depth(s, max64(depth, MIN_DOTS_CHUNK));
    }
}

/* Makes a region for each thread, as nearly square as may be, which keeps packing to the least. */
static void divide_into_steps(struct aa_strategy *s) {
    const struct aa_product *p = &s->first;
    struct aa_blocking *blocking = &s->blocking;
    const int64_t tile_cols = s->kernels->tile_cols / p->parts, units = s->matrices * s->chunks;
    /* A region only a few blocks tall cannot be shared, so there must be more of them. */
    const int64_t wanted = s->workers * (s->workers > 1 && p->m < 4 * blocking->rows ? 4 : 1);
    int64_t bands = divide_up(p->m, blocking->rows * AA_MAX_PERIOD);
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
    *s = (struct aa_strategy){
        .kernels = kernels_for(plan->dtype),
        .first = {.a = a, .b = b, .m = plan->m, .n = plan->n, .k = plan->k,
                  .a_row = plan->a_row, .a_col = plan->a_col,
                  .b_row = plan->b_row, .b_col = plan->b_col,
                  .count = 1, .parts = aa_kinds[plan->dtype] == 'c' ? 2 : 1},
        .axes = plan->axes, .extent = plan->extent, .a_step = plan->a_step, .b_step = plan->b_step,
        .matrices = 1, .chunks = 1, .chunk_depth = plan->k,
        .group = 1, .bands = 1, .column_blocks = 1,
    };
    struct aa_product *p = &s->first;
    p->a_source = &s->kernels->sources[plan->a_dtype == plan->dtype ? AA_OWN : plan->a_dtype];
    p->b_source = &s->kernels->sources[plan->b_dtype == plan->dtype ? AA_OWN : plan->b_dtype];
    s->element_bytes = p->parts * s->kernels->scalar_bytes;
    s->path = is_small(s) ? AA_PATH_SMALL : p->m == 1 || p->n == 1 ? AA_PATH_DOTS : AA_PATH_BLOCKED;
    if (s->path == AA_PATH_DOTS) restate_as_dots(s);
    for (int axis = 0; axis < s->axes; axis++) s->matrices *= s->extent[axis];
    p->c_row = p->n * s->element_bytes;
    p->c_step = p->m * p->c_row;
    s->band_rows = p->m;
    s->workers = aa_workers_for(s->matrices * cycles_for(s, p->m, p->k));

    if (s->path == AA_PATH_BLOCKED) {
        if (p->k / DEEP_RATIO >= max64(p->m, p->n)) split_depth(s, MIN_BLOCKED_CHUNK);
        struct aa_product unit = *p;
        unit.k = s->chunk_depth;
        s->symmetric = is_symmetric(s);
        s->blocking = aa_choose_blocking(s->kernels, &unit, s->symmetric);
        if (cycles_for(s, p->m, unit.k) >= STEPPED_FROM_CYCLES) divide_into_steps(s);
    } else {
        divide_rows(s);
    }
    if (s->matrices > 1 && s->bands == 1 && s->chunks == 1 && !s->stepped)
        s->group = max64(1, CYCLES_PER_REGION / cycles_for(s, p->m, p->k));
}
