/* Plans how a program's values are reduced.
 *
 * The tiles and chunks depend on neither the threads nor the caches, so no sum's order does. */
#include "api/runtime.h"
#include "tiling.h"

enum {
    /* Reduced rows up to this length are transposed, so that each lane has a row to itself. That
     * pays for longer where a row is read twice or computed, and for less where it is written. */
    SHORT_ROW = 15,
    SHORT_COSTLY_ROW = 24,
    SHORT_NORMALIZED_ROW = 7,
    /* Fewer columns than this, or than fill this many bytes, are transposed to rows. */
    FEW_COLUMNS = 16,
    FEW_COLUMN_BYTES = 32,
    MAX_OUTPUTS = 2048,
    /* Nothing is fetched while a transposed tile is reduced, so it stays within the prefetcher's
     * lead. Its totals have to share the cache with it. */
    TRANSPOSED_TILE_BYTES = 4096,
    MAX_TRANSPOSED_OUTPUTS = 512,
    /* Long rows are reduced this many at a time: each is a stream for the prefetcher to follow. */
    STREAMS = 8,
    /* A kernel counts the rows that it goes down in lanes as narrow as int8. */
    MAX_ROWS = 128,
    /* Blocks are cut into chunks until there are this many. */
    CHUNKS = 64,
};

/* A tile's axes. */
struct sides {
    struct axes rows, columns;
    bool down_columns;
};

/* The innermost two of the kept axes and of the reduced ones. */
struct candidates {
    struct axes kept, reduced;
    bool along_memory;            /* the innermost axis of all is reduced */
    const struct aa_axis *run_top; /* the outermost of the like axes that end the memory order */
};

static int64_t length_of(struct axes axes) {
    int64_t length = 1;
    for (int i = 0; i < axes.count; i++) length *= axes.at[i]->length;
    return length;
}

static struct axes last_axes(struct aa_axis *first, int count, int wanted) {
    struct axes axes = {0};
    for (int i = most(count - wanted, 0); i < count; i++) append(&axes, first + i);
    return axes;
}

static struct axes only_innermost(struct axes axes) {
    return axes.count ? (struct axes){1, {innermost(axes)}} : axes;
}

/* The reduced axes that a tile may take. Along them, positions must go up in equal steps. */
static struct axes reduced_side(struct aa_axis *reduced, int count) {
    struct axes side = last_axes(reduced, count, 2);
    if (count < 2) return side;
    struct aa_axis *chosen = side.at[1];
    if (side.at[0]->strides[AA_POSITION] == chosen->strides[AA_POSITION] * chosen->length)
        return side;
    if (chosen->length < AA_GROUP)
        for (int i = count - 1; i >= 0; i--)
            if (reduced[i].length >= chosen->length) chosen = &reduced[i];
    return (struct axes){1, {chosen}};
}

static int longest_short_row(const struct aa_reduce_plan *plan, bool normalizing) {
    if (normalizing) return SHORT_NORMALIZED_ROW;
    int method = plan->reduction.method;
    bool reads_twice = method == AA_EXTREME_POSITION || method == AA_VARIANCE ||
                       method == AA_DEVIATION || method == AA_NORM_P;
    return plan->plan.step_count > 1 || reads_twice ? SHORT_COSTLY_ROW : SHORT_ROW;
}

static struct sides choose_sides(struct candidates c, int64_t limit, int size, int short_row) {
    struct axes near = c.along_memory ? c.reduced : c.kept;
    struct axes far = c.along_memory ? c.kept : c.reduced;
    struct axes run = {0}; /* the axes that make the rows that lie in memory */
    for (int i = 0; i < near.count; i++)
        if (near.at[i] >= c.run_top) append(&run, near.at[i]);
    if (!run.count) run = near;

    int longest = c.along_memory ? short_row : most(FEW_COLUMNS, FEW_COLUMN_BYTES / size) - 1;
    bool transposed = length_of(run) <= longest && length_of(far) > length_of(run);
    bool down_columns = c.along_memory == transposed;
    if (transposed)
        limit = least(limit, most(TRANSPOSED_TILE_BYTES / size, AA_GROUP * length_of(run)));

    int64_t most_kept = transposed ? MAX_TRANSPOSED_OUTPUTS : MAX_OUTPUTS;
    int64_t most_reduced = down_columns ? MAX_ROWS : limit;
    int64_t most_near = c.along_memory ? most_reduced : most_kept;
    int64_t most_far = c.along_memory ? most_kept : most_reduced;
    if (!transposed && near.count && innermost(near)->length >= LONG_ROW) {
        near = only_innermost(near), far = only_innermost(far);
        int64_t taken = aa_cover(near, least(limit, most_near));
        aa_cover(far, most(limit / taken, down_columns ? STREAMS : 1));
    } else {
        int64_t taken = aa_cover(run, least(limit, most_near));
        taken = aa_cover(far, least(limit / taken, most_far));
        aa_cover(near, most(least(limit / taken, most_near), tile_elements(run)));
    }
    return (struct sides){taken_axes(transposed ? near : far), taken_axes(transposed ? far : near),
                          down_columns};
}

/* Finds the distance between the operand's rows, if they are contiguous and evenly spaced. */
static bool has_regular_rows(struct sides sides, int operand, int size, int64_t *stride) {
    *stride = sides.rows.count ? innermost(sides.rows)->strides[operand] : 0;
    return aa_is_dense(sides.rows, operand, *stride) && aa_is_dense(sides.columns, operand, size);
}

static bool suits_row_by_row(const struct aa_program *program, struct sides sides) {
    if (sides.rows.count != 1 || sides.columns.count != 1) return false;
    const struct aa_axis *row = sides.columns.at[0];
    if (row->length < LONG_ROW || row->extent < least(LONG_ROW, row->length / 2)) return false;
    for (int k = 0; k < program->input_count; k++)
        if (row->strides[k] == aa_sizes[program->input_dtypes[k]]) return true;
    return false;
}

/* Chooses how the elements of a tile are come by. */
static void place_program(struct aa_reduce_plan *plan, const struct aa_program *program,
                          struct sides sides, struct axes tile, bool normalizing) {
    int size = aa_sizes[plan->reduction.element_dtype];
    struct axes run = tile;
    plan->row_axis = -1;
    plan->in_place =
        program->step_count == 1 && has_regular_rows(sides, 0, size, &plan->input_row_stride);
    if (program->step_count > 1 && !normalizing && suits_row_by_row(program, sides)) {
        plan->row_axis = AA_TILE_AXES - 2;
        run = sides.columns;
    }
    /* To normalise, the inputs are divided as whole tiles. */
    aa_place_steps(&plan->plan, program, run, plan->in_place ? 1 : tile_elements(run), normalizing);
    bool keeps_tile = normalizing || plan->row_axis >= 0;
    if (normalizing) size = aa_sizes[plan->reduction.result_dtype];
    plan->tile_bytes = keeps_tile ? round_up_to(tile_elements(tile) * size, CACHE_LINE) : 0;
}

static int64_t count_chunks(const struct aa_reduce_plan *plan, int64_t outputs, int64_t length) {
    /* In a product, a later chunk could overflow where the result is zero. */
    if (plan->tiles_per_block == 1 || plan->reduction.method == AA_FLOAT_PRODUCT) return 1;
    int64_t blocks = plan->plan.tiles / plan->tiles_per_block;
    int64_t chunks = least((CHUNKS + blocks - 1) / blocks, plan->tiles_per_block);
    chunks = least(chunks, outputs * length / aa_thresholds.min_chunk);
    return most(least(chunks, length / aa_thresholds.min_chunk_length), 1);
}

/* Adds the kept axes and then the reduced ones, and returns how many are kept. */
static int add_axes(struct aa_plan *plan, const struct aa_program *program, int output_size,
                    struct candidates *candidates) {
    int count = program->loop_count, kept = 0, run_start = count - 1;
    *candidates = (struct candidates){.along_memory = count && program->loops[count - 1].reduced};
    while (run_start > 0 && program->loops[run_start - 1].reduced == candidates->along_memory)
        run_start--;
    for (int reduced = 0; reduced <= 1; reduced++)
        for (int i = 0; i < count; i++) {
            if (program->loops[i].reduced != reduced) continue;
            struct aa_axis *axis = aa_add_axis(plan, program, &program->loops[i], output_size);
            if (i == run_start) candidates->run_top = axis;
            kept += !reduced;
        }
    candidates->kept = last_axes(&plan->axes[1], kept, 2);
    candidates->reduced = reduced_side(&plan->axes[1 + kept], count - kept);
    return kept;
}

void aa_plan_reduction(struct aa_reduce_plan *plan, const struct aa_program *program,
                       const struct aa_reduction *reduction, int normalized_size) {
    int result_size = aa_sizes[reduction->result_dtype];
    struct candidates candidates;
    plan->reduction = *reduction;
    aa_start_plan(&plan->plan, program);
    int kept = add_axes(&plan->plan, program, normalized_size ?: result_size, &candidates);

    int64_t limit = aa_tile_limit(&plan->plan, aa_thresholds.reduce_tile_bytes);
    struct sides sides = choose_sides(candidates, limit, aa_sizes[reduction->element_dtype],
                                      longest_short_row(plan, normalized_size));
    struct axes outputs = sides.down_columns ? sides.columns : sides.rows;
    struct axes terms = sides.down_columns ? sides.rows : sides.columns;
    struct axes tile = sides.rows;
    for (int i = 0; i < sides.columns.count; i++) append(&tile, sides.columns.at[i]);
    plan->down_columns = sides.down_columns;
    place_program(plan, program, sides, tile, normalized_size);

    int64_t length = 1;
    plan->tiles_per_block = 1;
    for (int i = 1 + kept; i < plan->plan.axis_count; i++) {
        plan->tiles_per_block *= tiles_along(&plan->plan.axes[i]);
        length *= plan->plan.axes[i].length;
    }
    aa_finish_plan(&plan->plan, tile, plan->tiles_per_block);
    plan->chunks = count_chunks(plan, tile_elements(outputs), length);
    /* One group more keeps the planes from lying whole pages apart, in the same sets of the cache. */
    plan->capacity = round_up_to(tile_elements(outputs), AA_GROUP) + AA_GROUP;
    plan->ordered = program->loop_count - kept < 2 || reduction->method != AA_EXTREME_POSITION;
    plan->position_step = terms.count ? innermost(terms)->strides[AA_POSITION] : 0;
    plan->plan.direct_output =
        normalized_size ? has_regular_rows(sides, AA_OUTPUT, result_size, &plan->output_row_stride)
                        : aa_is_dense(outputs, AA_OUTPUT, result_size);
}
