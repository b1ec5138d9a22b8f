// A group makes a TILE_M x TILE_N tile of a product of 16-bit floats or of bytes, on the
// instructions of matmul_tensor_mma.cl. A tile of an operand is 64 bytes deep, two instructions.
//
// While one tile of the operands is multiplied, STAGES - 1 more are on their way to local memory.
// Each warp makes a block of 16 x 16 patches. It keeps all its patches of b in registers, and reads
// those of a one ahead, even across the loop's single barrier.

#define PATCHES_M (M0 / 2)
#define PATCHES_N (N0 / 4)
#define WARPS_N (TILE_N / N0 / 4)

// sums[r] is the instruction's D for columns 8r to 8r + 7 of the patch. For ADDS_OUTSIDE, see
// adds_outside in tensor.py.
INLINE void multiply(value sums[2][4], uint a[2][4], uint b[2][4]) {
    value d[2][4];
#pragma unroll
    for (int i = 0; i < 8; i++) d[i / 4][i % 4] = ADDS_OUTSIDE ? 0 : sums[i / 4][i % 4];
#pragma unroll
    for (int step = 0; step < 2; step++)
#pragma unroll
        for (int r = 0; r < 2; r++) mma(d[r], a[step], b[step][r], b[step][r + 2]);
#pragma unroll
    for (int i = 0; i < 8; i++)
        sums[i / 4][i % 4] = ADDS_OUTSIDE ? sums[i / 4][i % 4] + d[i / 4][i % 4] : d[i / 4][i % 4];
}

INLINE void store_sums(__global stored_c *c, const Product *p, const Tile tile, uint top, uint left,
                       value sums[PATCHES_M][PATCHES_N][2][4]) {
    const uint g = get_local_id(0) % 32 / 4, t = get_local_id(0) % 4;
    top += is_interleaved_a ? 2 * g : g;
    left += is_interleaved_b ? 4 * t : 2 * t;
    const int rows = min(p->m - tile.row, (long)TILE_M) - top;
    const int columns = min(p->n - tile.column, (long)TILE_N) - left;
    const long across = WHOLE_RESULT ? 1 : p->c.column;
    c += tile.at.c + (tile.row + top) * p->c.row + (tile.column + left) * across;
#pragma unroll
    for (int i = 0; i < M0; i++) {
        const int row = i / 2 * 16 + i % 2 * (is_interleaved_a ? 1 : 8);
        if (row >= rows) continue;
#pragma unroll
        for (int j = 0; j < N0 / 2; j++) {
            const int column = j / 2 * 16 + j % 2 * (is_interleaved_b ? 2 : 8);
            Elements pair;
#pragma unroll
            for (int e = 0; e < 2; e++)
                pair.at[e] = is_interleaved_b ? sums[i / 2][j / 2][e][i % 2 * 2 + j % 2]
                                              : sums[i / 2][j / 2][j % 2][i % 2 * 2 + e];
            update_part(p, c + row * p->c.row + column * across, columns - column, pair);
        }
    }
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
matmul_tiled(const __global stored_a *restrict a, const __global stored_b *restrict b,
             __global stored_c *c, const Product p) {
    __local uint4 storage[STAGES * STAGE_BYTES / 16] __attribute__((aligned(128)));
    __local uchar *const a_tiles = (__local uchar *)storage;
    __local uchar *const b_tiles = a_tiles + tile_bytes_a;
    const Tile tile = find_tile(&p, TILE_M, TILE_N, BAND);
    const uint warp = (uint)get_local_id(0) % GROUP / 32;
    const uint top = warp / WARPS_N * M0 * 8, left = warp % WARPS_N * N0 * 4;

    Streams streams;
    open_streams(&streams, a, b, &p, tile);
#pragma unroll
    for (int i = 0; i < STAGES; i++) copy_stage(&streams, a_tiles + i * STAGE_BYTES);

    value sums[PATCHES_M][PATCHES_N][2][4];
#pragma unroll
    for (int i = 0; i < M0 * N0; i++)
        sums[i / 8 / PATCHES_N][i / 8 % PATCHES_N][i / 4 % 2][i % 4] = 0;

    uint a_patches[2][2][4], b_patches[PATCHES_N][2][4];
    await_copies(STAGES - 1);
    synchronize_local();
    read_a(a_patches[0], a_tiles, top);
#pragma unroll
    for (int j = 0; j < PATCHES_N; j++) read_b(b_patches[j], b_tiles, left + 16 * j);

    uint current = 0;
    for (int remaining = blocks(tile.depth, TILE_K); remaining > 0; remaining--) {
#pragma unroll
        for (int i = 0; i < PATCHES_M - 1; i++) {
            read_a(a_patches[(i + 1) % 2], a_tiles + current, top + 16 * (i + 1));
#pragma unroll
            for (int j = 0; j < PATCHES_N; j++)
                multiply(sums[i][j], a_patches[i % 2], b_patches[j]);
        }
        await_copies(STAGES - 2);
        synchronize_local();
        const uint spent = current;
        current = next_stage(current);
        read_a(a_patches[0], a_tiles + current, top);
#pragma unroll
        for (int j = 0; j < PATCHES_N; j++) {
            multiply(sums[PATCHES_M - 1][j], a_patches[1], b_patches[j]);
            read_b(b_patches[j], b_tiles + current, left + 16 * j);
        }
        copy_stage(&streams, a_tiles + spent);
    }
    await_copies(0);  // or they might land in the memory of the next group
    store_sums(c, &p, tile, top, left, sums);
}
