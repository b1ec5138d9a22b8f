// Copies the m x k matrices of a to c, whose rows begin on multiples of 16 bytes and end in zeros.

#define PIECE (16 / (int)sizeof(stored_a))

__kernel void matmul_align(const __global stored_a *restrict a, const __global stored_b *unused,
                           __global stored_a *c, const Product p) {
    long index = get_global_id(0);
    const long first = take_digit(&index, blocks(p.k, PIECE)) * PIECE;
    const long row = take_digit(&index, p.m);
    if (index >= p.count) return;
    const Offsets at = locate(&p, index);
    a += at.a + row * p.a.row + first * p.a.column;
    union {
        uint4 whole;
        stored_a at[PIECE];
    } piece;
#pragma unroll
    for (int i = 0; i < PIECE; i++) piece.at[i] = first + i < p.k ? a[i * p.a.column] : 0;
    *(__global uint4 *)(c + at.c + row * p.c.row + first) = piece.whole;
}
