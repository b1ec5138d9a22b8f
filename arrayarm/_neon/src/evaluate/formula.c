/* Turns a program's steps into a formula's orders. */
#include "formula.h"

enum { NONE = -1 };

/* A value is an operand's number, or AA_FORMULA_OPERANDS more than a node's. */
struct node {
    int action, a, b; /* `b` is NONE where the action takes no operand */
    int uses, slot;
};

struct compiler {
    struct node nodes[AA_MAX_NODES];
    int node_count;
    unsigned repeated, used_slots;
    struct aa_order *next;
};

static struct node *node_of(struct compiler *c, int value) {
    return value < AA_FORMULA_OPERANDS ? NULL : &c->nodes[value - AA_FORMULA_OPERANDS];
}

static int add_node(struct compiler *c, int action, int a, int b) {
    if (node_of(c, a)) node_of(c, a)->uses++;
    if (node_of(c, b)) node_of(c, b)->uses++;
    c->nodes[c->node_count] = (struct node){action, a, b, 0, NONE};
    return AA_FORMULA_OPERANDS + c->node_count++;
}

static int lower_logic(struct compiler *c, int operation, int a, int b) {
    switch (operation) {
    case AA_OP_CAST: return add_node(c, AA_DO_AND, a, AA_ONE);
    case AA_OP_LOGICAL_AND:
    case AA_OP_BITWISE_AND: return add_node(c, AA_DO_AND, a, b);
    case AA_OP_LOGICAL_OR:
    case AA_OP_BITWISE_OR: return add_node(c, AA_DO_OR, a, b);
    case AA_OP_LOGICAL_XOR:
    case AA_OP_BITWISE_XOR: return add_node(c, AA_DO_XOR, a, b);
    case AA_OP_LOGICAL_NOT:
    case AA_OP_BITWISE_INVERT: return add_node(c, AA_DO_XOR, a, AA_ALL_BITS);
    default: return NONE;
    }
}

static int lower_arithmetic(struct compiler *c, int operation, int a, int b, int third) {
    switch (operation) {
    case AA_OP_ADD: return add_node(c, AA_DO_ADD, a, b);
    case AA_OP_SUBTRACT: return add_node(c, AA_DO_SUBTRACT, a, b);
    case AA_OP_MULTIPLY: return add_node(c, AA_DO_MULTIPLY, a, b);
    case AA_OP_DIVIDE: return add_node(c, AA_DO_DIVIDE, a, b);
    case AA_OP_RECIPROCAL: return add_node(c, AA_DO_DIVIDE_INTO, a, AA_ONE);
    case AA_OP_NEGATIVE: return add_node(c, AA_DO_XOR, a, AA_SIGN_BIT);
    case AA_OP_ABS: return add_node(c, AA_DO_CLEAR, a, AA_SIGN_BIT);
    case AA_OP_SQUARE: return add_node(c, AA_DO_SQUARE, a, NONE);
    case AA_OP_SQRT: return add_node(c, AA_DO_ROOT, a, NONE);
    case AA_OP_MINIMUM: return add_node(c, AA_DO_MINIMUM, a, b);
    case AA_OP_MAXIMUM: return add_node(c, AA_DO_MAXIMUM, a, b);
    case AA_OP_CLIP: return add_node(c, AA_DO_MINIMUM, add_node(c, AA_DO_MAXIMUM, a, b), third);
    case AA_OP_LESS: return add_node(c, AA_DO_LESS, a, b);
    case AA_OP_GREATER: return add_node(c, AA_DO_GREATER, a, b);
    case AA_OP_LESS_EQUAL: return add_node(c, AA_DO_AT_MOST, a, b);
    case AA_OP_GREATER_EQUAL: return add_node(c, AA_DO_AT_LEAST, a, b);
    case AA_OP_EQUAL: return add_node(c, AA_DO_EQUAL, a, b);
    case AA_OP_NOT_EQUAL: return add_node(c, AA_DO_XOR, add_node(c, AA_DO_EQUAL, a, b), AA_ALL_BITS);
    case AA_OP_WHERE: /* flips the bits in which the two differ, where the first is wanted */
        return add_node(c, AA_DO_XOR, add_node(c, AA_DO_AND, add_node(c, AA_DO_XOR, b, third), a),
                        third);
    default: return NONE;
    }
}

static bool lower(struct compiler *c, const struct aa_program *program, int dtype) {
    int values[AA_MAX_STEPS];
    for (int i = 0; i < program->step_count; i++) {
        struct aa_instruction step = program->steps[i];
        const uint8_t *args = step.args;
        if (step.operation == AA_OP_INPUT || step.operation == AA_OP_CONSTANT) {
            if (step.dtype != dtype) return false;
            values[i] = args[0] + (step.operation == AA_OP_CONSTANT ? AA_MAX_INPUTS : 0);
            continue;
        }
        if (step.operation == AA_OP_POSITION || (step.dtype != dtype && step.dtype != AA_BOOL))
            return false;
        int a = values[args[0]], b = values[args[1]], third = values[args[2]];
        values[i] = step.operand_dtype == AA_BOOL ? lower_logic(c, step.operation, a, b)
                                                  : lower_arithmetic(c, step.operation, a, b, third);
        if (values[i] == NONE) return false;
    }
    return node_of(c, values[program->step_count - 1]) != NULL;
}

/* The action that gives the same bits with its two values exchanged. */
static int reversed(int action) {
    switch (action) {
    case AA_DO_SUBTRACT: return AA_DO_SUBTRACT_FROM;
    case AA_DO_DIVIDE: return AA_DO_DIVIDE_INTO;
    case AA_DO_LESS: return AA_DO_GREATER;
    case AA_DO_GREATER: return AA_DO_LESS;
    case AA_DO_AT_MOST: return AA_DO_AT_LEAST;
    case AA_DO_AT_LEAST: return AA_DO_AT_MOST;
    case AA_DO_MINIMUM: /* of two zeros, these give the second */
    case AA_DO_MAXIMUM: return NONE;
    default: return action;
    }
}

static void give_order(struct compiler *c, int action, int source, int operand) {
    *c->next++ = (struct aa_order){action * AA_SOURCES + source, operand};
}

static void use(struct compiler *c, int action, int value) {
    struct node *node = node_of(c, value);
    if (node) {
        give_order(c, action, AA_IN_SLOT, node->slot);
        if (!--node->uses) c->used_slots &= ~(1u << node->slot);
    } else if (value == NONE) {
        give_order(c, action, 0, 0);
    } else {
        bool is_row = value < AA_MAX_INPUTS && !(c->repeated >> value & 1);
        give_order(c, action, is_row ? AA_IN_ROW : AA_IN_ELEMENT, value);
    }
}

/* The held value is always the latest node's. It is saved only if a later order reads it. */
static bool give_orders(struct compiler *c) {
    for (int i = 0; i < c->node_count; i++) {
        struct node node = c->nodes[i], *held = i ? &c->nodes[i - 1] : NULL;
        if (held && node_of(c, node.b) == held && reversed(node.action) != NONE)
            node = (struct node){.action = reversed(node.action), .a = node.b, .b = node.a};
        bool carries_on = held && node_of(c, node.a) == held;
        if (carries_on) held->uses--;
        if (held && held->uses) {
            held->slot = __builtin_ctz(~c->used_slots);
            if (held->slot >= AA_MAX_SLOTS) return false;
            c->used_slots |= 1u << held->slot;
            give_order(c, AA_DO_SAVE, 0, held->slot);
        }
        if (!carries_on) use(c, AA_DO_LOAD, node.a);
        use(c, node.action, node.b);
    }
    give_order(c, AA_DO_FINISH, 0, 0);
    return true;
}

bool aa_compile_formula(struct aa_formula *formula, const struct aa_program *program,
                        unsigned repeated) {
    struct compiler c;
    c.node_count = 0;
    c.repeated = repeated;
    c.used_slots = 0;
    c.next = formula->orders;
    formula->dtype = program->steps[program->step_count - 1].dtype;
    formula->input_count = program->input_count;
    return aa_kinds[formula->dtype] == 'f' && lower(&c, program, formula->dtype) && give_orders(&c);
}

void aa_place_constants(struct aa_rows *rows, int dtype, const union aa_element *constants) {
    static const float singles[] = {-0.0f, 1};
    static const double doubles[] = {-0.0, 1};
    static const union aa_element all_bits = {.integer = -1};
    const char *own = dtype == AA_FLOAT32 ? (const char *)singles : (const char *)doubles;
    for (int i = 0; i < AA_MAX_CONSTANTS; i++) rows->operands[AA_MAX_INPUTS + i] = constants[i].bytes;
    rows->operands[AA_SIGN_BIT] = own;
    rows->operands[AA_ALL_BITS] = all_bits.bytes;
    rows->operands[AA_ONE] = own + aa_sizes[dtype];
}
