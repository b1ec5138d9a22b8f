// One long stack of M x K by K x N products, so small that their sizes must be constants for the
// indexing to cost less than the memory. ONE_B says that all share one right operand.

#define VECTORS (N / WIDTH)

#if STAGED
// Where an element of a stack lies, counting in row-major order.
INLINE long place(const Strides *strides, uint index, uint rows, uint columns, bool is_dense) {
    if (is_dense) return index;
    const uint matrix = index / (rows * columns), row = index / columns % rows;
    return matrix * strides->stack[0] + (row * strides->row + index % columns * strides->column);
}

#define A_SIZE (BATCH * M * K)
#define B_SIZE ((ONE_B ? 1 : BATCH) * K * N)
#define A_LOADS ((A_SIZE + GROUP - 1) / GROUP)
#define B_LOADS ((B_SIZE + GROUP - 1) / GROUP)

// A group takes BATCH products through local memory, so that all global accesses are coalesced.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
matmul_stacked(const __global stored_a *restrict a, const __global stored_b *restrict b,
               __global stored_c *c, const Product p) {
    __local value lefts[A_LOADS * GROUP] __attribute__((aligned(16)));
    __local value rights[B_LOADS * GROUP] __attribute__((aligned(16)));
    const uint id = get_local_id(0);
    const long first = get_group_id(0) * (long)BATCH;
    const uint count = min(p.count - first, (long)BATCH);
    a += p.a_offset + first * p.a.stack[0];
    b += p.b_offset + first * p.b.stack[0];
    c += p.c_offset + first * p.c.stack[0];

    // Every load is issued before the first is waited for. Spare ones repeat the last element.
    stored_a from_a[A_LOADS];
    stored_b from_b[B_LOADS];
    const uint a_last = count * M * K - 1, b_last = (ONE_B ? 1 : count) * K * N - 1;
#pragma unroll
    for (int i = 0; i < A_LOADS; i++)
        from_a[i] = a[place(&p.a, min(id + i * GROUP, a_last), M, K, DENSE_A)];
#pragma unroll
    for (int i = 0; i < B_LOADS; i++)
        from_b[i] = b[place(&p.b, min(id + i * GROUP, b_last), K, N, DENSE_B)];
#pragma unroll
    for (int i = 0; i < A_LOADS; i++) lefts[id + i * GROUP] = widen_a(from_a[i]);
#pragma unroll
    for (int i = 0; i < B_LOADS; i++) rights[id + i * GROUP] = widen_b(from_b[i]);
    synchronize_local();

    for (uint index = id; index < count * M * VECTORS; index += GROUP) {
        const uint line = index / VECTORS, column = index % VECTORS * WIDTH, matrix = line / M;
        const __local value *right = rights + (ONE_B ? 0 : matrix * K * N) + column;
        vector sum = 0;
#pragma unroll
        for (int k = 0; k < K; k++)
            sum = scale_add(lefts[line * K + k], *(const __local vector *)(right + k * N), sum);
        const long spread = matrix * p.c.stack[0] + line % M * p.c.row + column * p.c.column;
        update_whole(&p, c + (DENSE_C ? index * WIDTH : spread), sum);
    }
}
#else
// A work-item takes BATCH products in turn, and keeps each right operand in registers.
__kernel void matmul_stacked(const __global stored_a *restrict a,
                             const __global stored_b *restrict b, __global stored_c *restrict c,
                             const Product p) {
    const long first = get_global_id(0) * (long)BATCH, end = min(first + BATCH, p.count);
    const long a_row = DENSE_A ? K : p.a.row, a_column = DENSE_A ? 1 : p.a.column;
    const long b_row = DENSE_B ? N : p.b.row, c_row = DENSE_C ? N : p.c.row;
    for (long matrix = first; matrix < end; matrix++) {
        const __global stored_a *left = a + p.a_offset + matrix * p.a.stack[0];
        const __global stored_b *right = b + p.b_offset + (ONE_B ? 0 : matrix * p.b.stack[0]);
        __global stored_c *result = c + p.c_offset + matrix * p.c.stack[0];
        for (int column = 0; column < N; column += WIDTH) {
            Elements rows[K];
#pragma unroll
            for (int k = 0; k < K; k++) {
#if DENSE_B
                rows[k].whole = read_vector_b(right + k * b_row + column);
#else
#pragma unroll
                for (int j = 0; j < WIDTH; j++)
                    rows[k].at[j] = widen_b(right[k * b_row + (column + j) * p.b.column]);
#endif
            }
            for (int i = 0; i < M; i++) {
                vector sum = 0;
#pragma unroll
                for (int k = 0; k < K; k++)
                    sum = scale_add(widen_a(left[i * a_row + k * a_column]), rows[k].whole, sum);
                update_whole(&p, result + i * c_row + column * (DENSE_C ? 1 : p.c.column), sum);
            }
        }
    }
}
#endif
