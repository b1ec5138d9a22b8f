/* Plans, which say how a program is run or reduced. They depend on layouts, never on values.
 *
 * A plan cuts the index space into tiles of up to four axes. The steps of the program run one
 * after another over a tile, whose values lie densely in the L1 cache. */
#pragma once
#include "formula.h"

enum {
    AA_GROUP = 32, /* operations take elements in groups of this many */
    AA_TILE_AXES = 4,
    AA_PLANES = 4 /* a reduction keeps this many 8-byte words for each output */
};

/* Where a step's values for one tile are. */
enum aa_access {
    AA_BUFFERED, /* in its buffer */
    AA_UNIFORM,  /* all equal, so the buffer holds one group */
    AA_DIRECT    /* dense in the input itself; the buffer holds a last, partial group */
};

struct aa_step {
    struct aa_instruction code;
    uint8_t access;
    uint8_t owner;  /* the first step that used its buffer */
    int32_t buffer; /* an offset into the worker's memory */
};

/* Whether its values for a tile are ready before any other step runs. */
static inline bool aa_is_leaf(const struct aa_step *step) {
    return step->code.operation <= AA_OP_CONSTANT || aa_is_draw(step->code.operation);
}

struct aa_axis {
    int64_t length;
    int64_t extent; /* of a whole tile */
    bool reduced;
    int64_t strides[AA_OPERANDS]; /* in bytes, but for AA_POSITION */
};

struct aa_plan {
    int step_count, axis_count;
    struct aa_step steps[AA_MAX_STEPS];
    int tile[AA_TILE_AXES]; /* the axes of a tile, outermost first */
    int buffer_bytes;
    int max_workers;
    bool direct_output;  /* the output's tiles can be written where they lie */
    bool streams_output; /* and are better written around the caches */
    bool reads_in_place; /* some step's access is AA_DIRECT */
    bool has_formula;    /* which then runs in place of the steps */
    int64_t tiles, tiles_per_item;
    struct aa_formula formula;
    /* In the order of the loops over tiles, outermost first. The first has length 1. */
    struct aa_axis axes[AA_MAX_DIMENSIONS + 2];
};

/* A tile is a matrix with the kept axes on one side and the reduced axes on the other. The tiles
 * that share their outputs make a block, which is cut into chunks if there are too few blocks. */
struct aa_reduce_plan {
    struct aa_reduction reduction;
    bool down_columns; /* each column of a tile gives an output; otherwise each row does */
    bool in_place;     /* the program is one input, whose rows are read where they lie */
    bool ordered;      /* later tiles of a block hold later positions */
    int row_axis;      /* if not -1, the place in `tile` of an axis to evaluate row by row */
    int capacity;      /* whole groups, with room for the outputs of a tile */
    int tile_bytes;    /* room for one more tile, with row_axis or to normalise */
    int64_t input_row_stride, output_row_stride, position_step;
    int64_t tiles_per_block, chunks;
    struct aa_plan plan; /* its tiles_per_item is a whole number of blocks */
};

/* The last step is not a constant. */
void aa_plan_evaluation(struct aa_plan *plan, const struct aa_program *program, bool in_place);

/* To normalise, `normalized_size` is that of an output element. Otherwise it is 0. */
void aa_plan_reduction(struct aa_reduce_plan *plan, const struct aa_program *program,
                       const struct aa_reduction *reduction, int normalized_size);

/* Elements, times this, are a measure of a step's time. */
int aa_step_cost(struct aa_instruction step);
