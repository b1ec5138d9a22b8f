/* What the two planners share: cutting axes into tiles, and giving each step a buffer. */
#pragma once
#include "plan.h"

enum {
    CACHE_LINE = 64,
    /* Rows this long are taken one at a time, where they lie. Shorter ones are gathered. */
    LONG_ROW = 384,
};

/* Some of a plan's axes, outermost first. */
struct axes {
    int count;
    struct aa_axis *at[AA_TILE_AXES];
};

static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t magnitude(int64_t x) { return x < 0 ? -x : x; }

static inline int64_t round_up_to(int64_t count, int64_t power_of_two) {
    return (count + power_of_two - 1) & -power_of_two;
}

static inline int64_t tiles_along(const struct aa_axis *axis) {
    return axis->extent == axis->length ? 1 : (axis->length + axis->extent - 1) / axis->extent;
}

static inline void append(struct axes *axes, struct aa_axis *axis) {
    axes->at[axes->count++] = axis;
}

static inline struct aa_axis *innermost(struct axes axes) { return axes.at[axes.count - 1]; }

/* How many elements a tile takes along these axes. */
static inline int64_t tile_elements(struct axes axes) {
    int64_t count = 1;
    for (int i = 0; i < axes.count; i++) count *= axes.at[i]->extent;
    return count;
}

/* Those of the axes along which a tile has more than one element. */
static inline struct axes taken_axes(struct axes axes) {
    struct axes taken = {0};
    for (int i = 0; i < axes.count; i++)
        if (axes.at[i]->extent > 1) append(&taken, axes.at[i]);
    return taken;
}

/* Starts a plan with the program's steps, and a unit axis that pads the tile. */
void aa_start_plan(struct aa_plan *plan, const struct aa_program *program);

struct aa_axis *aa_add_axis(struct aa_plan *plan, const struct aa_program *program,
                            const struct aa_loop *loop, int output_size);

/* The most elements that a tile may have: a power of two, as many lengths are. */
int64_t aa_tile_limit(struct aa_plan *plan, int64_t cache_bytes);

/* Lets a tile take up to `limit` elements from these axes, the last first. Returns how many. */
int64_t aa_cover(struct axes axes, int64_t limit);

/* Whether, in every tile, the operand's elements along these axes are adjacent and in order. */
bool aa_is_dense(struct axes axes, int operand, int64_t size);

/* Chooses each step's access and buffer, for runs of `elements` over these axes. */
void aa_place_steps(struct aa_plan *plan, const struct aa_program *program, struct axes run,
                    int64_t elements, bool whole_inputs);

struct aa_sharing {
    int workers;
    int64_t item_elements;
};

/* How to share out `size` elements, each of which costs so much. */
struct aa_sharing aa_share_out(double size, double cost);

/* Whether an output of so many bytes is better written around the caches. */
bool aa_is_worth_streaming(int64_t bytes, bool in_place);

/* Names the tile's axes, and divides the tiles into items of `together` tiles or a multiple. */
void aa_finish_plan(struct aa_plan *plan, struct axes tile, int64_t together);
