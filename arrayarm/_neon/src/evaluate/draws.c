/* Computes the part of a random draw that a tile, or a whole small array, stands for.
 *
 * Positions are an input that starts at a null pointer, so an element's address is its position
 * times its size. */
#include <string.h>

#include "machine.h"
#include "steps.h"

enum {
    /* A row of adjacent positions this long repays the cost of starting a run. */
    MIN_RUN = 32,
    SPAN_BYTES = 16384,
    LISTED = 192,
};

/* A tile's positions. Its axes are merged where they can be, and padded at the front. */
struct lattice {
    int64_t first;
    int extents[AA_TILE_AXES];
    ptrdiff_t strides[AA_TILE_AXES];
};

enum { INNER = AA_TILE_AXES - 1 };

void aa_draw_adjacent(struct aa_instruction step, int64_t count, char *const *operands,
                      char *output) {
    struct draw draw = {.operation = step.operation, .dtype = step.dtype};
    memcpy(&draw.key, operands[1], sizeof draw.key);
    memcpy(&draw.number, operands[2], sizeof draw.number);
    int64_t first = (intptr_t)operands[0] / size_of(step.dtype);
    AA_SELECT(aa_tile_kernels)->draw_run(&draw, first, count, output);
}

static struct lattice find_lattice(const struct program *program, int input, int size,
                                   const struct tile *tile) {
    struct lattice lattice = {
        .first = ((intptr_t)program->inputs[input] + tile->offsets[input]) / size,
        .extents = {1, 1, 1, 1},
        .strides = {[INNER] = 1},
    };
    ptrdiff_t strides[AA_TILE_AXES];
    strides_of(program->plan, input, strides);
    for (int i = INNER, kept = INNER; i >= 0; i--) {
        if (tile->extents[i] == 1) continue;
        ptrdiff_t stride = strides[i] / size;
        int extent = lattice.extents[kept];
        if (extent > 1 && stride != lattice.strides[kept] * extent) kept--;
        if (lattice.extents[kept] == 1) lattice.strides[kept] = stride;
        lattice.extents[kept] *= tile->extents[i];
    }
    return lattice;
}

static int count_rows(const struct lattice *lattice) {
    return lattice->extents[0] * lattice->extents[1] * lattice->extents[2];
}

static int64_t row_start(const struct lattice *lattice, int row) {
    int64_t position = lattice->first;
    for (int i = INNER - 1; row; i--) {
        position += row % lattice->extents[i] * lattice->strides[i];
        row /= lattice->extents[i];
    }
    return position;
}

/* A transposed or reversed tile is a run in another order. False if it has too many gaps. */
static bool draw_span(const struct kernels *kernels, const struct draw *draw,
                      const struct lattice *lattice, char *out) {
    int size = size_of(draw->dtype);
    int64_t before = 0, span = 1;
    ptrdiff_t strides[AA_TILE_AXES], dense[AA_TILE_AXES];
    for (int i = 0; i < AA_TILE_AXES; i++) {
        int64_t reach = (lattice->extents[i] - 1) * lattice->strides[i];
        before += reach < 0 ? -reach : 0;
        span += reach < 0 ? -reach : reach;
        strides[i] = lattice->strides[i] * size;
    }
    int64_t count = (int64_t)count_rows(lattice) * lattice->extents[INNER];
    if (span * size > SPAN_BYTES || span > 4 * count) return false;
    _Alignas(64) char values[SPAN_BYTES];
    kernels->draw_run(draw, lattice->first - before, span, values);
    dense_strides(lattice->extents, size, dense);
    kernels->copy(out, dense, values + before * size, strides, lattice->extents, size);
    return true;
}

static void draw_scattered(const struct kernels *kernels, const struct draw *draw,
                           const struct lattice *lattice, char *out) {
    int64_t positions[LISTED];
    int count = 0;
    for (int row = 0; row < count_rows(lattice); row++) {
        int64_t start = row_start(lattice, row);
        for (int i = 0; i < lattice->extents[INNER]; i++) {
            positions[count++] = start + i * lattice->strides[INNER];
            if (count < LISTED) continue;
            kernels->draw_listed(draw, positions, count, out);
            out += count * size_of(draw->dtype);
            count = 0;
        }
    }
    kernels->draw_listed(draw, positions, count, out);
}

void aa_draw_tile(const struct program *program, struct aa_instruction step,
                  const struct tile *tile, char *out) {
    const struct aa_step *steps = program->plan->steps;
    struct draw draw = {
        .operation = step.operation,
        .dtype = step.dtype,
        .key = program->constants[steps[step.args[1]].code.args[0]].words[0],
        .number = program->constants[steps[step.args[2]].code.args[0]].words[0],
    };
    int size = size_of(step.dtype);
    struct lattice lattice = find_lattice(program, steps[step.args[0]].code.args[0], size, tile);
    int rows = count_rows(&lattice), length = lattice.extents[INNER];
    if (lattice.strides[INNER] == 1 && (length >= MIN_RUN || rows == 1)) {
        for (int row = 0; row < rows; row++)
            program->kernels->draw_run(&draw, row_start(&lattice, row), length,
                                       out + (ptrdiff_t)row * length * size);
    } else if (!draw_span(program->kernels, &draw, &lattice, out)) {
        draw_scattered(program->kernels, &draw, &lattice, out);
    }
}
