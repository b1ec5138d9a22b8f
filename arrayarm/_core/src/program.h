/* An elementwise expression and the loops that run it, as the core hands them to a backend. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "tables.h"

enum {
    AA_MAX_DIMENSIONS = 64,
    /* Bounds on a program, which let a backend size its tables and its kernel arguments. */
    AA_MAX_STEPS = 52,
    AA_MAX_INPUTS = 8,
    AA_MAX_CONSTANTS = 16,
    /* A loop has a stride for each input, then these two. */
    AA_OUTPUT = AA_MAX_INPUTS,
    AA_POSITION, /* what an arg-reduction counts */
    AA_OPERANDS,
    AA_LINE_OUTPUT = 3, /* in a single operation, it follows the places for inputs */
};

/* One element of any dtype. An integer fills 64 bits, of which a narrower dtype reads the low. */
union aa_element {
    int64_t integer;
    uint64_t words[2];
    float singles[2];
    double doubles[2];
    char bytes[16];
};

/* One value of a program, rounded to its own dtype. */
struct aa_instruction {
    uint8_t operation, dtype, operand_dtype;
    uint8_t args[3]; /* earlier steps; for an input, a position or a constant, its number */
};

static inline bool aa_is_draw(int operation) {
    return operation >= AA_OP_RANDOM_BITS && operation <= AA_OP_RANDOM_NORMAL;
}

/* Strides count elements. */
struct aa_loop {
    int64_t length, reduced;
    int64_t strides[AA_OPERANDS];
};

/* The program's value is its last step's. Loops are listed outermost first. */
struct aa_program {
    int step_count, input_count, constant_count, loop_count;
    struct aa_instruction steps[AA_MAX_STEPS];
    uint8_t input_dtypes[AA_MAX_INPUTS];
    union aa_element constants[AA_MAX_CONSTANTS];
    struct aa_loop loops[AA_MAX_DIMENSIONS + 1]; /* one more for the parts of a complex number */
};
