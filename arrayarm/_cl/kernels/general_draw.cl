// Any draw of a small array. Its operands are the target, the positions, the key and the number.

typedef struct {
    Axis axes[RANK];
    ulong size;
    long dtypes[OPERANDS];
    ulong operation;
    ulong words[OPERANDS][2]; // an array's offset, or a scalar's value
} Call;

#define VALUES(dtype)                                                     \
    (call.operation == RANDOM_UNIFORM  ? random_uniform_##dtype(bits)     \
     : call.operation == RANDOM_NORMAL ? random_normal_##dtype(bits)      \
                                       : random_exponential_##dtype(bits))

__kernel void draw(__global void *target, __global const void *unused_1,
                   __global const void *unused_2, __global const void *unused_3, Call call)
{
    if (get_global_id(0) >= call.size)
        return;
    Place place = locate(origin(), call.axes, RANK, get_global_id(0));
    long to = call.words[0][0] + place.at[0], position = call.words[1][0] + place.at[1];
    long block = position >> (call.dtypes[0] == DTYPE_FLOAT32 ? 2 : 1);
    uint4 bits = philox(call.words[2][0], call.words[3][0], block);

    if (call.dtypes[0] == DTYPE_UINT64) {
        ulong2 values = random_bits_uint64(bits);
        ((__global ulong *)target)[to] = LANE_OF_2(values, position);
    } else if (call.dtypes[0] == DTYPE_FLOAT32) {
        float4 values = VALUES(float32);
        ((__global float *)target)[to] = LANE_OF_4(values, position);
    } else {
#ifdef FLOAT64
        FLOAT64_PAIR values = VALUES(float64);
        ((__global FLOAT64 *)target)[to] = LANE_OF_2(values, position);
#endif
    }
}
