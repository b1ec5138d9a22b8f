/* Formulas and lines of the floats of BITS bits. */
#include "real.inc"

#define EACH_HELD _Pragma("GCC unroll 8") for (int j = 0; j < AA_HELD_VECTORS; j++)
#define NEXT_ORDER goto *labels[(++order)->code]
#define UPDATE(value, operand)                       \
    EACH_HELD {                                      \
        VEC a = held[j], b = operand;                \
        (void)a, (void)b, held[j] = (VEC)(value);    \
    }                                                \
    NEXT_ORDER;
#define LABELS(name, value) &&name##_row, &&name##_slot, &&name##_element,
#define ORDERS(name, value)                                            \
    name##_row : row = (const T *)rows->operands[order->operand] + start; \
    UPDATE(value, V(load)(row + at[j]))                                \
    name##_slot : slot = slots[order->operand];                        \
    UPDATE(value, slot[j])                                             \
    name##_element : memcpy(&element, rows->operands[order->operand], sizeof element); \
    UPDATE(value, V(splat)(element))

/* Moves the operands and the output on, past the rows. */
static void V(run_formula)(const struct aa_formula *formula, struct aa_rows *rows) {
    static const void *const labels[] = {
        AA_ACTIONS(LABELS)[AA_DO_SQUARE * AA_SOURCES] = &&square,
        [AA_DO_ROOT * AA_SOURCES] = &&root,
        [AA_DO_SAVE * AA_SOURCES] = &&save,
        [AA_DO_FINISH * AA_SOURCES] = &&finish,
    };
    enum { SPAN = AA_HELD_VECTORS * LANES };
    VEC held[AA_HELD_VECTORS] = {0}, slots[AA_MAX_SLOTS][AA_HELD_VECTORS];
    const VEC *slot;
    const T *row;
    T element, *out;
    int64_t span = 0, at[AA_HELD_VECTORS] = {0};
    for (int64_t count = rows->count; count; count--) {
        for (int64_t start = 0; start < rows->length; start += span) {
            /* The vectors of a short span overlap each other, but none that has been written. */
            int64_t left = rows->length - start;
            if (__builtin_expect(span != SPAN || left < SPAN + LANES, false)) {
                span = left <= SPAN ? left : left < SPAN + LANES ? SPAN - LANES : SPAN;
                EACH_HELD at[j] = (j + 1) * LANES < span ? j * LANES : span - LANES;
            }
            const struct aa_order *order = formula->orders;
            goto *labels[order->code];

            AA_ACTIONS(ORDERS)
        square:
            UPDATE(a * a, a)
        root:
            UPDATE(V(sqrt)(a), a)
        save:
            EACH_HELD slots[order->operand][j] = held[j];
            NEXT_ORDER;
        finish:
            out = (T *)rows->output + start;
            if (rows->streaming && span == SPAN && (uintptr_t)out % VECTOR_BYTES == 0)
                EACH_HELD vbytes_stream(out + j * LANES, (vbytes)held[j]);
            else
                EACH_HELD V(store)(out + at[j], held[j]);
        }
        for (int k = 0; k < formula->input_count; k++) rows->operands[k] += rows->strides[k];
        rows->output += rows->strides[AA_OUTPUT];
    }
}

/* Elements i and on of a line whose stride is 1, 0 or -1. */
AA_INLINE VEC V(along)(const T *line, int64_t i, const int stride) {
    if (stride >= 0) return stride ? V(load)(line + i) : V(splat)(*line);
    VEC backwards = V(load)(line - i - (LANES - 1)), forwards;
    _Pragma("GCC unroll 16") for (int j = 0; j < LANES; j++) forwards[j] = backwards[LANES - 1 - j];
    return forwards;
}

#define AT_STRIDES(operator, first, second)                                                   \
    if (by_out == 1 && by_a == (first) && by_b == (second))                                   \
        for (; i + LANES <= count; i += LANES)                                                \
            V(store)(out + i, V(along)((first) ? a : &single, i, first) operator              \
                              V(along)((second) ? b : &single, i, second));
#define ALONG_LINE(operator)                                                                  \
    AT_STRIDES(operator, 1, 1) AT_STRIDES(operator, 1, 0) AT_STRIDES(operator, 0, 1)          \
    AT_STRIDES(operator, -1, 0) AT_STRIDES(operator, 0, -1) AT_STRIDES(operator, 1, -1)       \
    for (; i < count; i++) out[i * by_out] = a[i * by_a] operator b[i * by_b];                \
    return true;

static bool V(on_line)(int operation, int64_t count, char *const *operands, const int64_t *strides) {
    int second = operation != AA_OP_SQUARE;
    if (aa_arities[operation] != 1 + second) return false;
    const T *a = (const T *)operands[0], *b = (const T *)operands[second];
    T *out = (T *)operands[AA_LINE_OUTPUT];
    int64_t by_a = strides[0], by_b = strides[second], by_out = strides[AA_LINE_OUTPUT], i = 0;
    T single = by_a ? *b : *a;
    switch (operation) {
    case AA_OP_ADD: ALONG_LINE(+)
    case AA_OP_SUBTRACT: ALONG_LINE(-)
    case AA_OP_SQUARE:
    case AA_OP_MULTIPLY: ALONG_LINE(*)
    case AA_OP_DIVIDE: ALONG_LINE(/)
    default: return false;
    }
}

/* Of the first vectors, up to a multiple of four. `a` is adjacent. */
AA_INLINE VEC V(products)(int64_t count, const T *a, const T *b, const int by_b) {
    VEC sums[4] = {0};
    for (int64_t i = 0; i + 4 * LANES <= count; i += 4 * LANES)
        _Pragma("GCC unroll 4") for (int j = 0; j < 4; j++) sums[j] =
            V(fma)(V(load)(a + i + j * LANES), V(along)(b, i + j * LANES, by_b), sums[j]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static T V(dot)(int64_t count, const T *a, int64_t by_a, const T *b, int64_t by_b) {
    int64_t i = 0, whole = count - count % (4 * LANES);
    if (by_a == -1 && by_b == 1) return V(dot)(count, b, by_b, a, by_a);
    if (by_a == 1 && by_b == 1) {
        VEC sum = V(products)(count, a, b, 1);
        for (i = whole; i < count; i += LANES) {
            int lanes = count - i < LANES ? (int)(count - i) : LANES;
            sum = V(fma)(V(load_partial)(a + i, lanes), V(load_partial)(b + i, lanes), sum);
        }
        return V(sum)(sum);
    }
    double sums[4] = {0};
    if (by_a == 1 && by_b == -1) sums[0] = V(sum)(V(products)(count, a, b, -1)), i = whole;
    for (; i + 4 <= count; i += 4)
        _Pragma("GCC unroll 4") for (int j = 0; j < 4; j++) sums[j] +=
            (double)a[(i + j) * by_a] * b[(i + j) * by_b];
    for (; i < count; i++) sums[0] += (double)a[i * by_a] * b[i * by_b];
    return (T)((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

#undef BITS
