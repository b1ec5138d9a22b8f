/* Walks over a plan's tiles and runs its steps on them. */
#pragma once
#include "kernels.h"

/* One tile: where it starts in each operand, and how far it reaches along the tile's axes. */
struct tile {
    int64_t offsets[AA_OPERANDS];
    int extents[AA_TILE_AXES];
};

struct cursor {
    struct tile tile;
    int64_t starts[AA_MAX_DIMENSIONS + 2];
};

void aa_cursor_seek(struct cursor *cursor, const struct aa_plan *plan, int64_t tile_number);
void aa_cursor_advance(struct cursor *cursor, const struct aa_plan *plan);

static inline int elements_of(const struct tile *tile) {
    return tile->extents[0] * tile->extents[1] * tile->extents[2] * tile->extents[3];
}

/* What all the workers of a call share. */
struct program {
    const struct aa_plan *plan;
    const struct kernels *kernels;
    char *const *inputs;
    const union aa_element *constants;
    char *output;
};

/* One worker's interpreter. */
struct machine {
    struct program program;
    char *buffers;
    /* What each input's buffer holds, so that an operand which repeats is gathered once. */
    const char *gathered[AA_OUTPUT];
    int gathered_extents[AA_TILE_AXES];
    struct aa_rows row; /* a tile, as the plan's formula sees it */
};

void aa_machine_start(struct machine *machine, const struct program *program, char *buffers);

/* The values of an "input" step, as its access says. */
const char *aa_machine_load(struct machine *machine, const struct aa_step *step,
                            const struct tile *tile);

/* Returns the last step's dense values. They are in `destination` if that is not NULL, which it
 * must be if the last step is an input. */
const char *aa_machine_run(struct machine *machine, const struct tile *tile, char *destination);

/* Copies dense elements of `size` bytes to the tile's place in the array at `output`. */
void aa_scatter_tile(const struct program *program, const struct tile *tile, const char *values,
                     int size, char *output);

static inline void dense_strides(const int *extents, int size, ptrdiff_t *strides) {
    ptrdiff_t stride = size;
    for (int i = AA_TILE_AXES - 1; i >= 0; i--) {
        strides[i] = stride;
        stride *= extents[i];
    }
}

/* draws.c: writes the dense values that a draw has on a tile. */
void aa_draw_tile(const struct program *program, struct aa_instruction step,
                  const struct tile *tile, char *out);

static inline void strides_of(const struct aa_plan *plan, int operand, ptrdiff_t *strides) {
    for (int i = 0; i < AA_TILE_AXES; i++) strides[i] = plan->axes[plan->tile[i]].strides[operand];
}

int aa_plan_workers(const struct aa_plan *plan, int64_t items);

int aa_evaluate(const struct aa_program *, char *const *inputs, char *output, bool in_place);
int aa_evaluate_product(const struct aa_program *, char *const *inputs, char *output, bool in_place,
                        const struct aa_factors *);
int aa_reduce(const struct aa_program *, const struct aa_reduction *, char *const *inputs,
              char *output);
int aa_normalize(const struct aa_program *, const struct aa_reduction *, char *const *inputs,
                 double eps, char *output);
