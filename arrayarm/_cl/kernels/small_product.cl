// A small matrix times a vector, in any layout. A team of work-items sums each output.
//
// T is a sum. The elements of MATRIX, VECTOR and TARGET may be narrower.

INLINE T widen_matrix(MATRIX x) { return WIDENED_MATRIX; }
INLINE T widen_vector(VECTOR x) { return WIDENED_VECTOR; }

// launcher.pyx fills this in.
typedef struct {
    long target, matrix, vector; // offsets
    long target_stride, row_stride, depth_stride, vector_stride;
    uint rows, depth, lane_bits;
} Call;

__kernel void small_product(Call call, __global const MATRIX *matrix, __global const VECTOR *vector,
                            __global TARGET *target)
{
    __local T partials[GROUP];
    uint id = get_local_id(0), lanes = 1u << call.lane_bits, lane = id & (lanes - 1);
    uint row = get_global_id(0) >> call.lane_bits;
    T sum = 0;
    if (row < call.rows) {
        matrix += call.matrix + row * call.row_stride;
        vector += call.vector;
#pragma unroll 4
        for (uint k = lane; k < call.depth; k += lanes)
            sum = FN(add)(sum, FN(multiply)(widen_matrix(matrix[k * call.depth_stride]),
                                            widen_vector(vector[k * call.vector_stride])));
    }
    for (uint staying = lanes / 2; staying; staying /= 2) {
        if (lane >= staying && lane < 2 * staying)
            partials[id] = sum;
        synchronize_local();
        if (lane < staying)
            sum = FN(add)(sum, partials[id + staying]);
    }
    if (row < call.rows && lane == 0)
        target[call.target + row * call.target_stride] = ROUND(sum);
}
