// The inner step of the tiled kernel: the outer product of M0 rows and N0 columns, one k deep.

#if TERMS == 4
#define add_product dot_add
#else
#define add_product multiply_add
#endif

#define STEPS TILE_K
#define B_VECTORS (N0 / WIDTH)

// A work-item's vectors are spread evenly over the tile, so that neighbours read adjacent ones.
#define A_SPACING (TILE_M / M0 * WIDTH)
#define B_SPACING (TILE_N / N0 * WIDTH)

// Where this work-item's first vectors lie in the tiles, and its first output in the result's.
typedef struct {
    uint a, b, row, column;
} Seat;

// Each 32 work-items cover a patch LANES_N wide, in zigzag order. NVIDIA's local memory serves
// vector reads in half the cycles when work-items one or two apart read the same address.
INLINE Seat find_seat(void) {
    const uint id = get_local_id(0), warp = id / 32, warps_n = TILE_N / N0 / LANES_N;
    Seat seat;
    seat.row = (warp / warps_n * (32 / LANES_N) + id % 32 / (2 * LANES_N) * 2 + id % 2) * WIDTH;
    seat.column = (warp % warps_n * LANES_N + id / 2 % LANES_N) * WIDTH;
    seat.a = seat.row;
    seat.b = seat.column;
    return seat;
}

INLINE uint step_k(uint step) { return step; }

INLINE uint output_column(uint index) { return index * B_SPACING; }

INLINE void multiply(Elements sums[M0][N0 / WIDTH], const Elements *a, const Elements *b) {
#pragma unroll
    for (int i = 0; i < M0; i++)
#pragma unroll
        for (int turn = 0; turn < N0; turn++) {
            // Turning back at the end of a row lets consecutive products share a register.
            const int j = i % 2 ? N0 - 1 - turn : turn;
            value *sum = &sums[i][j / WIDTH].at[j % WIDTH];
            *sum = add_product(a[i / WIDTH].at[i % WIDTH], b[j / WIDTH].at[j % WIDTH], *sum);
        }
}
