// A group makes a TILE_M x TILE_N tile of a product of 16-bit floats or of bytes, on the
// instructions of matmul_teams_wgmma.cl. Each team makes blocks of 64 rows, across the whole tile.
//
// While one tile of the operands is multiplied, the last may still be, and STAGES - 2 more are on
// their way to local memory.

#define STEPS (TILE_K * (int)sizeof(stored_a) / 32)
#define BLOCKS_N (TILE_N / WGMMA_COLUMNS)
#define BLOCKS (M0 / 2 * BLOCKS_N)
#define BLOCK_SUMS (WGMMA_COLUMNS / 2)
// The columns that the group stores at once.
#define SPAN (TILE_N < GROUP * WIDTH ? TILE_N : GROUP * WIDTH)

typedef JOIN(VALUE, 2) Pair;

INLINE void start_block(value *d, const __local uchar *stage, uint top, int block, bool adds) {
    const uint row = top + block / BLOCKS_N * 64, column = block % BLOCKS_N * WGMMA_COLUMNS;
#pragma unroll
    for (int step = 0; step < STEPS; step++)
        start_product(d, describe_a(stage, row, step),
                      describe_b(stage + tile_bytes_a, column, step), adds || step);
}

// The sums of a work-item are scattered. They go by local memory, to be stored as whole rows.
INLINE void lay_out_sums(__local value *laid, uint top, value sums[BLOCKS][BLOCK_SUMS]) {
    const uint id = get_local_id(0);
    laid += (top + id % 128 / 32 * 16 + id % 32 / 4) * SUMS_PITCH + id % 4 * 2;
#pragma unroll
    for (int block = 0; block < BLOCKS; block++)
#pragma unroll
        for (int i = 0; i < BLOCK_SUMS; i += 2) {
            const int row = block / BLOCKS_N * 64 + i % 4 * 4;
            const int column = block % BLOCKS_N * WGMMA_COLUMNS + i / 4 * 8;
            *(__local Pair *)(laid + row * SUMS_PITCH + column) =
                (Pair)(sums[block][i], sums[block][i + 1]);
        }
}

INLINE void store_rows(__global stored_c *c, const Product *p, const Tile tile,
                       const __local value *laid) {
    const uint piece = (uint)get_local_id(0) % GROUP * WIDTH, down = GROUP * WIDTH / SPAN;
    const int rows = min(p->m - tile.row, (long)TILE_M);
    const int columns = min(p->n - tile.column, (long)TILE_N);
    c += tile.at.c + tile.row * p->c.row + tile.column * p->c.column;
    for (int column = piece % SPAN; column < columns; column += SPAN) {
        __global stored_c *target = c + (piece / SPAN * p->c.row + column * p->c.column);
#pragma unroll 4
        for (int row = piece / SPAN; row < rows; row += down, target += down * p->c.row)
            update_whole(p, target, *(const __local vector *)(laid + row * SUMS_PITCH + column));
    }
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
matmul_tiled(const __global stored_a *restrict a, const __global stored_b *restrict b,
             __global stored_c *c, const Product p) {
    __local uchar *const stages = declare_stages();
    const Tile tile = find_tile(&p, TILE_M, TILE_N, BAND);
    const uint top = (uint)get_local_id(0) % GROUP / 128 * M0 * 32;

    Streams streams;
    open_streams(&streams, a, b, &p, tile);
#pragma unroll
    for (int i = 0; i < STAGES - 2; i++) copy_stage(&streams, stages + i * STAGE_BYTES);

    value sums[BLOCKS][BLOCK_SUMS], part[BLOCK_SUMS];
#pragma unroll
    for (int i = 0; i < BLOCKS * BLOCK_SUMS; i++)
        sums[i / BLOCK_SUMS][i % BLOCK_SUMS] = part[i % BLOCK_SUMS] = 0;

    uint current = 0, spent = (STAGES - 2) * STAGE_BYTES;
    int remaining = blocks(tile.depth, TILE_K);
    do {
        await_copies(STAGES - 3);
        publish_local();
        synchronize_local();
        copy_stage(&streams, stages + spent);
#if ADDS_OUTSIDE
#pragma unroll
        for (int block = 0; block < BLOCKS; block++) {
            hold_sums(part);
            open_products();
            start_block(part, stages + current, top, block, false);
            close_products();
            await_products(0);
            hold_sums(part);
#pragma unroll
            for (int i = 0; i < BLOCK_SUMS; i++) sums[block][i] += part[i];
        }
#else
#pragma unroll
        for (int block = 0; block < BLOCKS; block++) hold_sums(sums[block]);
        open_products();
#pragma unroll
        for (int block = 0; block < BLOCKS; block++)
            start_block(sums[block], stages + current, top, block, true);
        close_products();
        await_products(1);
#endif
        current = next_stage(current);
        spent = next_stage(spent);
    } while (--remaining > 0);
    await_products(0);
#pragma unroll
    for (int block = 0; block < BLOCKS; block++) hold_sums(sums[block]);
    await_copies(0);
    synchronize_local();
    lay_out_sums((__local value *)stages, top, sums);
    synchronize_local();
    store_rows(c, &p, tile, (__local value *)stages);
}
