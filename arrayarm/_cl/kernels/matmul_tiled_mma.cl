// A group makes a TILE_M x TILE_N tile of a float64 product, on the instructions of matmul_mma.cl.
//
// While one tile of the operands is multiplied, STAGES - 1 more are on their way to local memory.
// Each warp makes a block of 16 x 16 patches, four k deep a step, and reads a step ahead.
//
// Rows, columns and k may be numbered in any order, so long as the operands and the result agree.
// Here the instruction's rows g and g + 8 are rows 2g and 2g + 1 of a patch, and two instructions
// take its even and its odd columns, from the pair that `pair_of` gives.

#define STAGE_SIZE ((TILE_M + TILE_N) * TILE_K)
#define WARPS_N (TILE_N / N0 / 4)

typedef struct {
    vector a[M0 / 2], b[N0 / 4];
} Fragments;

// In this order no read meets another's bank, and each store of four lanes fills its sectors.
INLINE uint pair_of(uint column) { return column % 2 ? 7 - column / 2 : column / 2; }

INLINE void read_step(Fragments *to, const __local value *stage, uint row, uint column, uint step) {
    const uint t = get_local_id(0) % 4;
#pragma unroll
    for (int i = 0; i < M0 / 2; i++) to->a[i] = read_a(stage, row, i, t, step);
#pragma unroll
    for (int j = 0; j < N0 / 4; j++) to->b[j] = read_b(stage + TILE_M * TILE_K, column, j, t, step);
}

INLINE void multiply(Elements sums[M0][N0 / 2], const Fragments *f) {
#pragma unroll
    for (int i = 0; i < M0 / 2; i++)
#pragma unroll
        for (int j = 0; j < N0 / 4; j++)
#pragma unroll
            for (int odd = 0; odd < 2; odd++) {
                Elements *upper = &sums[2 * i][2 * j], *lower = &sums[2 * i + 1][2 * j];
                mma(&upper[0].at[odd], &upper[1].at[odd], &lower[0].at[odd], &lower[1].at[odd],
                    f->a[i].x, f->a[i].y, odd ? f->b[j].y : f->b[j].x);
            }
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
matmul_tiled(const __global value *restrict a, const __global value *restrict b, __global value *c,
             const Product p) {
    __local vector storage[STAGES * STAGE_SIZE / 2] __attribute__((aligned(128)));
    __local value *const stages = (__local value *)storage;
    const Tile tile = find_tile(&p, TILE_M, TILE_N, BAND);
    const int tiles = blocks(tile.depth, TILE_K), missing = tiles * TILE_K - tile.depth;
    const uint id = get_local_id(0), warp = id / 32;
    const uint top = warp / WARPS_N * M0 * 8, left = warp % WARPS_N * N0 * 4;

    Stream_a a_stream;
    Stream_b b_stream;
    a += tile.at.a + tile.row * p.a.row + tile.first * p.a.column;
    b += tile.at.b + tile.column * p.b.column + tile.first * p.b.row;
#define COPY(at, is_first)                                                                     \
    copy_a(&a_stream, stages + at, a, p.m - tile.row, p.a.row, p.a.column, missing, is_first); \
    copy_b(&b_stream, stages + at + TILE_M * TILE_K, b, p.n - tile.column, p.b.column, p.b.row, \
           missing, is_first);
#pragma unroll
    for (int i = 0; i < STAGES; i++) {
        if (i == 0 || i < tiles) { COPY(i * STAGE_SIZE, i == 0) }
        close_copies();
    }

    Elements sums[M0][N0 / 2];
#pragma unroll
    for (int i = 0; i < M0; i++)
#pragma unroll
        for (int j = 0; j < N0 / 2; j++) sums[i][j].whole = 0;

    const uint a_seat = top + id % 32 / 4 * 2, b_seat = left + pair_of(id % 32 / 4) * 2;
    Fragments even, odd;
    await_copies(STAGES - 1);
    synchronize_local();
    read_step(&even, stages, a_seat, b_seat, 0);
    uint current = 0;
    for (int remaining = tiles; remaining > 0; remaining--) {
#pragma unroll
        for (int step = 0; step < TILE_K / 4 - 2; step += 2) {
            read_step(&odd, stages + current, a_seat, b_seat, step + 1);
            multiply(sums, &even);
            read_step(&even, stages + current, a_seat, b_seat, step + 2);
            multiply(sums, &odd);
        }
        read_step(&odd, stages + current, a_seat, b_seat, TILE_K / 4 - 1);
        multiply(sums, &even);
        await_copies(STAGES - 2);
        synchronize_local();
        const uint spent = current;
        current = current == (STAGES - 1) * STAGE_SIZE ? 0 : current + STAGE_SIZE;
        read_step(&even, stages + current, a_seat, b_seat, 0);
        if (remaining > STAGES) { COPY(spent, false) }
        close_copies();
        multiply(sums, &odd);
    }

    const uint first_row = top + id % 32 / 4 * 2;
    const int rows = min(p.m - tile.row, (long)TILE_M) - first_row;
    const int columns = min(p.n - tile.column, (long)TILE_N) - left;
    const long across = WHOLE_RESULT ? 1 : p.c.column;
    c += tile.at.c + (tile.row + first_row) * p.c.row + (tile.column + left) * across;
#pragma unroll
    for (int i = 0; i < M0; i++) {
        const int row = i / 2 * 16 + i % 2;
        if (row >= rows) continue;
#pragma unroll
        for (int j = 0; j < N0 / 2; j++) {
            const int column = j / 2 * 16 + pair_of(id % 4 * 2 + j % 2) * 2;
            update_part(&p, c + row * p.c.row + column * across, columns - column, sums[i][j]);
        }
    }
}
