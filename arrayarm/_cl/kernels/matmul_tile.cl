// A group makes a TILE_M x TILE_N tile of the result from tiles of a and b in local memory.
//
// Both local memory and the registers that it is read into come in pairs. While one tile is
// multiplied the next is on its way from global memory, and while one step is multiplied the next
// is on its way from local memory, even across the loop's single barrier.

typedef struct {
    Elements a[M0 / WIDTH], b[B_VECTORS];
} Fragments;

INLINE void read_step(Fragments *to, const __local value *a, const __local value *b, uint step) {
#pragma unroll
    for (int i = 0; i < M0 / WIDTH; i++)
        to->a[i].whole = *(const __local vector *)(a + place_a(i * A_SPACING, step_k(step)));
#pragma unroll
    for (int j = 0; j < B_VECTORS; j++)
        to->b[j].whole = *(const __local vector *)(b + place_b(j * B_SPACING, step_k(step)));
}

#define TILE_DEPTH (TILE_K * TERMS)

enum { pair_size = tile_size_a + tile_size_b };

// `storage` holds two pairs of tiles. Only kernels say `restrict`: Oclgrind cannot run it inlined.
INLINE void make_tile(const __global stored_a *a, const __global stored_b *b, __global stored_c *c,
                      const Product *p, const Tile tile, __local value *storage) {
    __local value *const a_tile = storage, *const b_tile = a_tile + tile_size_a;
    const Seat seat = find_seat();
    const int tiles = blocks(tile.depth, TILE_DEPTH), missing = tiles * TILE_DEPTH - tile.depth;

    Stage_a a_stage;
    Stage_b b_stage;
    a += tile.at.a + tile.row * p->a.row + tile.first * p->a.column;
    b += tile.at.b + tile.column * p->b.column + tile.first * p->b.row;
    begin_a(&a_stage, a, p->m - tile.row, p->a.row, p->a.column, missing);
    begin_b(&b_stage, b, p->n - tile.column, p->b.column, p->b.row, missing);

    Elements sums[M0][N0 / WIDTH];
#pragma unroll
    for (int i = 0; i < M0; i++)
#pragma unroll
        for (int j = 0; j < N0 / WIDTH; j++) sums[i][j].whole = 0;

    stash_a(&a_stage, a_tile);
    stash_b(&b_stage, b_tile);
    if (tiles > 1) {
        fetch_a(&a_stage);
        fetch_b(&b_stage);
    }
    synchronize_local();
    Fragments even, odd;
    read_step(&even, a_tile + seat.a, b_tile + seat.b, 0);

    uint current = 0;
    for (int left = tiles; left > 0; left--) {
        const __local value *a_seat = a_tile + current + seat.a;
        const __local value *b_seat = b_tile + current + seat.b;
#pragma unroll
        for (int step = 0; step < STEPS - 2; step += 2) {
            read_step(&odd, a_seat, b_seat, step + 1);
            multiply(sums, even.a, even.b);
            read_step(&even, a_seat, b_seat, step + 2);
            multiply(sums, odd.a, odd.b);
        }
        read_step(&odd, a_seat, b_seat, STEPS - 1);
        multiply(sums, even.a, even.b);

        // The last round stashes its own tile again, which is cheaper than a test.
        current ^= pair_size;
        stash_a(&a_stage, a_tile + current);
        stash_b(&b_stage, b_tile + current);
        synchronize_local();
        read_step(&even, a_tile + current + seat.a, b_tile + current + seat.b, 0);
        // At the top of the loop, NVIDIA's assembler would move these loads down to their use.
        if (left > 2) {
            fetch_a(&a_stage);
            fetch_b(&b_stage);
        }
        multiply(sums, odd.a, odd.b);
    }

    const int rows = min(p->m - tile.row, (long)TILE_M) - seat.row;
    const int columns = min(p->n - tile.column, (long)TILE_N) - seat.column;
    const long across = WHOLE_RESULT ? 1 : p->c.column;
    c += tile.at.c + (tile.row + seat.row) * p->c.row + (tile.column + seat.column) * across;
#pragma unroll
    for (int i = 0; i < M0; i++) {
        const int row = i / WIDTH * A_SPACING + i % WIDTH;
        if (row >= rows) continue;
#pragma unroll
        for (int j = 0; j < N0 / WIDTH; j++) {
            const int column = output_column(j);
            update_part(p, c + row * p->c.row + column * across, columns - column, sums[i][j]);
        }
    }
}
