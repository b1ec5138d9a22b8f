// Any expression, in one launch and with no compilation of its own: the steps, the dtypes and the
// layout are arguments. general.py supplies convert() and operate(). Integers and bools are
// computed in 64 bits, and wrapped after each step.

typedef struct {
    uchar operation, dtype, operand_dtype, args[3];
} Step;

// interpreter.pyx fills this in. Axes go from the innermost outwards, and the target comes last.
typedef struct {
    long offsets[MAX_INPUTS + 1];
    ulong constants[MAX_CONSTANTS][2];
    int strides[RANK][MAX_INPUTS + 1];
    uint lengths[RANK];
    uint size, rank, step_count;
    Step steps[MAX_STEPS];
} Call;

INLINE ulong wrap(int dtype, ulong word)
{
    switch (dtype) {
    case DTYPE_BOOL:
    case DTYPE_UINT8: return (uchar)word;
    case DTYPE_UINT16: return (ushort)word;
    case DTYPE_UINT32: return (uint)word;
    case DTYPE_INT8: return (long)(char)word;
    case DTYPE_INT16: return (long)(short)word;
    case DTYPE_INT32: return (long)(int)word;
    default: return word;
    }
}

// Elements move as integers, so that a copy keeps every bit. Sizes are tested bit by bit, since
// Oclgrind misreads a switch on a few bits.
INLINE Value load_value(__global const void *base, int dtype, long at)
{
    int size = SIZE_MODULO_16(dtype);
    if (size & 8)
        return (Value)(((__global const ulong *)base)[at], 0);
    if (size & 4)
        return (Value)(((__global const uint *)base)[at], 0);
    if (size & 2)
        return (Value)(((__global const ushort *)base)[at], 0);
    if (size & 1)
        return (Value)(((__global const uchar *)base)[at], 0);
    return ((__global const Value *)base)[at];
}

INLINE void store_value(__global void *base, int dtype, long at, Value value)
{
    int size = SIZE_MODULO_16(dtype);
    if (size & 8)
        ((__global ulong *)base)[at] = value.x;
    else if (size & 4)
        ((__global uint *)base)[at] = (uint)value.x;
    else if (size & 2)
        ((__global ushort *)base)[at] = (ushort)value.x;
    else if (size & 1)
        ((__global uchar *)base)[at] = (uchar)value.x;
    else
        ((__global Value *)base)[at] = value;
}

#if HAS_DRAWS
#define DRAWN(dtype)                                                \
    (operation == OP_RANDOM_UNIFORM  ? random_uniform_##dtype(bits) \
     : operation == OP_RANDOM_NORMAL ? random_normal_##dtype(bits)  \
                                     : random_exponential_##dtype(bits))

INLINE Value draw(int operation, int dtype, long position, ulong key, ulong number)
{
    uint4 bits = philox(key, number, position >> (dtype == DTYPE_FLOAT32 ? 2 : 1));
    if (dtype == DTYPE_FLOAT32) {
        float4 values = DRAWN(float32);
        return pack_float32(LANE_OF_4(values, position));
    }
#ifdef FLOAT64
    if (dtype == DTYPE_FLOAT64) {
        FLOAT64_PAIR values = DRAWN(float64);
        return pack_float64(LANE_OF_2(values, position));
    }
#endif
    ulong2 values = random_bits_uint64(bits);
    return pack_uint64(LANE_OF_2(values, position));
}
#endif

INLINE long offset_of(const Call *call, const uint *coordinates, int operand)
{
    long at = call->offsets[operand] + (long)(int)coordinates[0] * call->strides[0][operand];
    if (call->rank > 1) {
#pragma unroll
        for (int a = 1; a < RANK; a++)
            at += (long)(int)coordinates[a] * call->strides[a][operand];
    }
    return at;
}

__kernel void interpret(Call call, __global void *target, __global const void *x0,
                        __global const void *x1, __global const void *x2, __global const void *x3,
                        __global const void *x4, __global const void *x5, __global const void *x6,
                        __global const void *x7)
{
    if (get_global_id(0) >= call.size)
        return;
    uint coordinates[RANK], index = get_global_id(0);
#pragma unroll
    for (int a = 0; a < RANK; a++) {
        uint outer = 0;
        if (a + 1 < call.rank)
            outer = index / call.lengths[a];
        coordinates[a] = index - outer * call.lengths[a];
        index = outer;
    }

    // Only complex128 has high words, so other values cost half the traffic to these arrays.
    ulong low[MAX_STEPS], high[MAX_STEPS];
    Value value = 0;
    int dtype = 0;
#pragma unroll 1
    for (uint s = 0; s < call.step_count; s++) {
        int operation = call.steps[s].operation, a = call.steps[s].args[0];
        dtype = call.steps[s].dtype;
        if (operation == OP_CONSTANT) {
            value = (Value)(call.constants[a][0], call.constants[a][1]);
        } else if (operation == OP_POSITION) {
            value.x = offset_of(&call, coordinates, a);
        } else if (operation == OP_INPUT) {
            __global const void *base = a < 4 ? (a < 2 ? (a < 1 ? x0 : x1) : (a < 3 ? x2 : x3))
                                              : (a < 6 ? (a < 5 ? x4 : x5) : (a < 7 ? x6 : x7));
            value = load_value(base, dtype, offset_of(&call, coordinates, a));
        } else {
            int source = call.steps[s].operand_dtype;
            int b = call.steps[s].args[1], c = call.steps[s].args[2];
            Value x = (Value)(low[a], 0), y = (Value)(low[b], 0), z = (Value)(low[c], 0);
            if (source == DTYPE_COMPLEX128) {
                x.y = operation == OP_WHERE ? 0 : high[a];
                y.y = high[b];
                z.y = high[c];
            }
            if (operation == OP_BITWISE_INVERT && dtype == DTYPE_BOOL)
                operation = OP_LOGICAL_NOT;
#ifdef HALVES
            if (operation == OP_CAST)
                value = convert_with_halves(source, dtype, x);
#else
            if (operation == OP_CAST)
                value = convert(source, dtype, x);
#endif
            else if (operation == OP_WHERE)
                value = x.x ? y : z;
#if HAS_DRAWS
            else if (operation >= OP_RANDOM_BITS && operation <= OP_RANDOM_NORMAL)
                value = draw(operation, dtype, x.x, y.x, z.x);
#endif
            else
                value = operate(operation, source, x, y, z);
            if (dtype == DTYPE_BOOL)
                value.x = value.x != 0;
        }
        low[s] = value.x = wrap(dtype, value.x);
        if (dtype == DTYPE_COMPLEX128)
            high[s] = value.y;
    }
    store_value(target, dtype, offset_of(&call, coordinates, MAX_INPUTS), value);
}
