// Each work-item makes M0 x N0 outputs in registers, K0 deep a step, with no local memory.

#define VECTORS (N0 / WIDTH)

#if USES_DOTS
#define WORD(block, k, x) \
    as_uint((uchar4)(block[k][x], block[k + 1][x], block[k + 2][x], block[k + 3][x]))

INLINE void add_products(vector sums[M0][VECTORS], stored_a left[K0][M0], stored_b right[K0][N0]) {
#pragma unroll
    for (int i = 0; i < M0; i++)
#pragma unroll
        for (int j = 0; j < VECTORS; j++) {
            Elements row;
            row.whole = sums[i][j];
#pragma unroll
            for (int k = 0; k < K0; k += 4)
#pragma unroll
                for (int x = 0; x < WIDTH; x++)
                    row.at[x] = dot_add(WORD(left, k, i), WORD(right, k, j * WIDTH + x), row.at[x]);
            sums[i][j] = row.whole;
        }
}
#else
INLINE void add_products(vector sums[M0][VECTORS], stored_a left[K0][M0], stored_b right[K0][N0]) {
#pragma unroll
    for (int k = 0; k < K0; k++) {
        Stored_b row[VECTORS];
#pragma unroll
        for (int j = 0; j < N0; j++) row[j / WIDTH].at[j % WIDTH] = right[k][j];
#pragma unroll
        for (int i = 0; i < M0; i++)
#pragma unroll
            for (int j = 0; j < VECTORS; j++)
                sums[i][j] =
                    scale_add(widen_a(left[k][i]), widen_vector_b(row[j].whole), sums[i][j]);
    }
}
#endif

INLINE void multiply_blocks(vector sums[M0][VECTORS], Reader_a *a, Reader_b *b, int depth) {
    stored_a left[K0][M0];
    stored_b right[K0][N0];
    read_b(b, right, depth);
    read_a(a, left, depth);
    add_products(sums, left, right);
}

__kernel void matmul_registers(const __global stored_a *restrict a,
                               const __global stored_b *restrict b, __global stored_c *c,
                               const Product p) {
    const Tile tile = find_tile(&p, GROUP_M * M0, GROUP_N * N0, BAND);
    const uint id = get_local_id(0);
    const long row = tile.row + id / GROUP_N * M0, own_column = tile.column + id % GROUP_N * N0;
    if (row >= p.m || own_column >= p.n) return;
    const long column = block_start_b(own_column, p.n);

    Reader_a left = open_a(a + tile.at.a, row, tile.first, p.m, p.a.row, p.a.column);
    Reader_b right = open_b(b + tile.at.b, column, tile.first, p.n, p.b.column, p.b.row);
    vector sums[M0][VECTORS];
#pragma unroll
    for (int i = 0; i < M0; i++)
#pragma unroll
        for (int j = 0; j < VECTORS; j++) sums[i][j] = 0;

    const uint depth = tile.depth;
#pragma unroll UNROLL
    for (uint steps = depth / K0; steps > 0; steps--) multiply_blocks(sums, &left, &right, K0);
    if (depth % K0) multiply_blocks(sums, &left, &right, depth % K0);

    c += tile.at.c + row * p.c.row + column * p.c.column;
    if (p.c.column == 1 && row + M0 <= p.m && own_column + N0 <= p.n) {
#pragma unroll
        for (int i = 0; i < M0; i++)
#pragma unroll
            for (int j = 0; j < VECTORS; j++)
                update_whole(&p, c + i * p.c.row + j * WIDTH, sums[i][j]);
        return;
    }
    // Indexing the sums themselves by a variable would move them out of registers for good.
    Elements copies[M0][VECTORS];
#pragma unroll
    for (int i = 0; i < M0; i++)
#pragma unroll
        for (int j = 0; j < VECTORS; j++) copies[i][j].whole = sums[i][j];
    for (int i = 0; i <= left.last; i++)
        for (int j = own_column - column; j <= right.last; j++)
            update(&p, c + i * p.c.row + j * p.c.column, copies[i][j / WIDTH].at[j % WIDTH]);
}
