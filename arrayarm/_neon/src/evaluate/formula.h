/* A program of plain arithmetic in one floating dtype, as orders to a machine that holds its
 * running value in vector registers.
 *
 * Where the steps of a tile each load their operands and store a result, an order makes one load
 * for each vector. All inputs are read side by side, where they lie, in rows of any length. */
#pragma once
#include "api/entry_points.h"

enum {
    AA_HELD_VECTORS = 8,
    AA_MAX_SLOTS = 16,
    AA_MAX_NODES = 3 * AA_MAX_STEPS,
    /* The operands of a formula are the inputs, the constants, and then these. */
    AA_SIGN_BIT = AA_MAX_INPUTS + AA_MAX_CONSTANTS,
    AA_ALL_BITS,
    AA_ONE,
    AA_FORMULA_OPERANDS,
};

/* What is done to the held value `a` with an operand `b`. A truth value fills its lane with ones. */
#define AA_ACTIONS(X)                      \
    X(LOAD, b)                             \
    X(ADD, a + b)                          \
    X(SUBTRACT, a - b)                     \
    X(SUBTRACT_FROM, b - a)                \
    X(MULTIPLY, a * b)                     \
    X(DIVIDE, a / b)                       \
    X(DIVIDE_INTO, b / a)                  \
    X(MINIMUM, V(min)(a, b))               \
    X(MAXIMUM, V(max)(a, b))               \
    X(LESS, a < b)                         \
    X(GREATER, a > b)                      \
    X(AT_MOST, a <= b)                     \
    X(AT_LEAST, a >= b)                    \
    X(EQUAL, a == b)                       \
    X(AND, (vbytes)a & (vbytes)b)          \
    X(OR, (vbytes)a | (vbytes)b)           \
    X(XOR, (vbytes)a ^ (vbytes)b)          \
    X(CLEAR, (vbytes)a & ~(vbytes)b)

#define AA_NAME_ACTION(name, value) AA_DO_##name,
enum aa_action { AA_ACTIONS(AA_NAME_ACTION) AA_DO_SQUARE, AA_DO_ROOT, AA_DO_SAVE, AA_DO_FINISH };

/* Where `b` is: along an input's row, in a slot that an earlier order saved, or in one element. */
enum aa_source { AA_IN_ROW, AA_IN_SLOT, AA_IN_ELEMENT, AA_SOURCES };

struct aa_order {
    uint8_t code; /* action * AA_SOURCES + source */
    uint8_t operand;
};

struct aa_formula {
    int dtype, input_count;
    struct aa_order orders[3 * AA_MAX_NODES + 1];
};

/* Rows of adjacent elements, none shorter than a vector. The output may be one of the inputs. */
struct aa_rows {
    const char *operands[AA_FORMULA_OPERANDS];
    int64_t strides[AA_OUTPUT + 1]; /* bytes from row to row */
    char *output;
    int64_t count, length;
    bool streaming;
};

/* False if the program has a step that no order does. Input k is one element along a row if bit k
 * of `repeated` is set. */
bool aa_compile_formula(struct aa_formula *formula, const struct aa_program *program,
                        unsigned repeated);

/* Points the operands other than inputs at their values. */
void aa_place_constants(struct aa_rows *rows, int dtype, const union aa_element *constants);

/* rows.c: runs a program as a formula, on the pool. False, with nothing done, if that does not
 * suit its steps or its layout. */
bool aa_evaluate_rows(const struct aa_program *program, char *const *inputs, char *output,
                      bool in_place);
