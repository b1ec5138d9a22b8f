// A 128 x 128 tile of a float32 product, 16 deep a step, by way of matmul_sliced_wgmma.cl.
//
// A float is exactly the sum of three bfloat16 slices, each 2^8 times smaller than the last. Of the
// nine products of slices, the three smallest are below float32's rounding and are left out. Tensor
// cores truncate their sums, so the largest product is added outside them at each step. The other
// five, whose errors are 2^8 times less, stay in a sum of their own until the end.
//
// Rows, columns and k may be numbered in any order, so long as the operands and the result agree.
// Work-item 4i + t reads rows 2i and 2i + 1 of a, and those columns of b, at k = 4t to 4t + 3.

// Between these, no product of slices is subnormal and no sum of them overflows.
#define LEAST 0x1p-40f
#define MOST 0x1p48f

#define SUMS (TILE_M * TILE_N / GROUP)
#define SLICE_WORDS (TILE_N * TILE_K / 2)
#define STAGE_WORDS (3 * SLICE_WORDS)
// The slices of b are written a step ahead, while the slower team may still read a step behind.
#define STAGES 3

// How an operand can be read: WAY_A and WAY_B. x runs down a or across b.
enum { FOURS_ALONG_K, PAIRS_ALONG_X, SINGLY_ALONG_K, SINGLY };

typedef struct {
    const __global float *lines[2];
    float values[2][4];
} Reader;

// Reads the first step, whose first `missing` values of k are zeros, so that all later ones are
// whole. Lines beyond the `length` of x repeat the last, and their results are never stored.
INLINE void read_first(Reader *reader, const __global float *corner, long length, long x_stride,
                       long k_stride, int missing, int way) {
    const uint id = get_local_id(0), x = id / 4 * 2, last = min(length, (long)TILE_M) - 1;
    const int k = id % 4 * 4 - missing;
#pragma unroll
    for (int r = 0; r < 2; r++) {
        const uint line = way == PAIRS_ALONG_X ? min(x, last - 1) + r : min(x + r, last);
        reader->lines[r] = corner + (line * x_stride + k * k_stride);
#pragma unroll
        for (int i = 0; i < 4; i++)
            reader->values[r][i] = k + i >= 0 ? reader->lines[r][i * k_stride] : 0;
    }
}

INLINE void read_next(Reader *reader, long k_stride, int way) {
    if (way == FOURS_ALONG_K || way == SINGLY_ALONG_K) k_stride = 1;
#pragma unroll
    for (int r = 0; r < (way == PAIRS_ALONG_X ? 1 : 2); r++) {
        float *const values = reader->values[r];
        reader->lines[r] += TILE_K * k_stride;
#pragma unroll
        for (int i = 0; i < (way == FOURS_ALONG_K ? 1 : 4); i++) {
            const __global float *source = reader->lines[r] + i * k_stride;
            if (way == FOURS_ALONG_K) fetch_four(source, values);
            else if (way == PAIRS_ALONG_X) fetch_two(source, &values[i], &reader->values[1][i]);
            else fetch_one(source, &values[i]);
        }
    }
}

// Slices what was last read. False unless all of it is zero, or between LEAST and MOST.
INLINE bool slice(const Reader *reader, uint slices[3][4]) {
    float squares = 0;
    uint least = UINT_MAX;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        float x = reader->values[i % 2][i / 2 * 2], y = reader->values[i % 2][i / 2 * 2 + 1];
        squares = y * y + (x * x + squares);
        // Doubling drops the sign, and the subtraction makes zero the greatest.
        least = min(least, min(2 * as_uint(x) - 1, 2 * as_uint(y) - 1));
#pragma unroll
        for (int s = 0; s < 3; s++) {
            slices[s][i] = round_pair(x, y);
            x -= as_float(slices[s][i] << 16);
            y -= as_float(slices[s][i] & 0xffff0000);
        }
    }
    return (squares < MOST * MOST) & (least >= 2 * as_uint(LEAST) - 1);
}

INLINE bool slice_to_local(const Reader *reader, __local uint *stage) {
    uint slices[3][4];
    const bool is_in_range = slice(reader, slices);
    stage += get_local_id(0) / 32 * 128 + get_local_id(0) % 32;
#pragma unroll
    for (int s = 0; s < 3; s++)
#pragma unroll
        for (int i = 0; i < 4; i++) stage[s * SLICE_WORDS + i % 2 * 64 + i / 2 * 32] = slices[s][i];
    publish_local();
    return is_in_range;
}

INLINE void store_sums(__global float *c, const Product *p, const Tile tile, const float *sums) {
    const uint row = get_local_id(0) / 4 * 2, column = get_local_id(0) % 4 * 4;
    const int rows = min(p->m - tile.row, (long)TILE_M) - row;
    const int columns = min(p->n - tile.column, (long)TILE_N) - column;
    const long across = WHOLE_RESULT ? 1 : p->c.column;
    c += tile.at.c + (tile.row + row) * p->c.row + (tile.column + column) * across;
#pragma unroll
    for (int r = 0; r < 2; r++) {
        if (r >= rows) continue;
#pragma unroll
        for (int j = 0; j < TILE_N / 16; j++) {
            Elements four;
#pragma unroll
            for (int i = 0; i < 4; i++) four.at[i] = sums[8 * j + i % 2 * 4 + 2 * r + i / 2];
            update_part(p, c + r * p->c.row + 16 * j * across, columns - 16 * j, four);
        }
    }
}

// False, with nothing stored, once any work-item meets a value out of range. Each stage has its own
// word of `refusals`, so that all of them stop at the same step.
INLINE bool make_sliced_tile(const __global float *a, const __global float *b, __global float *c,
                             const Product *p, const Tile tile, __local uint *stages,
                             __local uint *refusals) {
    const int steps = blocks(tile.depth, TILE_K), missing = steps * TILE_K - tile.depth;
    Reader a_reader, b_reader;
    a += tile.at.a + tile.row * p->a.row + tile.first * p->a.column;
    b += tile.at.b + tile.column * p->b.column + tile.first * p->b.row;
    read_first(&a_reader, a, p->m - tile.row, p->a.row, p->a.column, missing, WAY_A);
    read_first(&b_reader, b, p->n - tile.column, p->b.column, p->b.row, missing, WAY_B);
    if (get_local_id(0) < STAGES) refusals[get_local_id(0)] = 0;
    bool is_in_range = slice_to_local(&b_reader, stages);
    if (steps > 1) read_next(&b_reader, p->b.row, WAY_B);
    synchronize_local();
    if (!is_in_range) refusals[0] = 1;

    float sums[SUMS], large[SUMS], small[SUMS];
#pragma unroll
    for (int i = 0; i < SUMS; i++) sums[i] = small[i] = 0;
    uint stage = 0;
    int remaining = steps;
    do {
        const uint next = stage == STAGES - 1 ? 0 : stage + 1;
        // The last round slices its own step again, which is cheaper than a test.
        is_in_range = slice_to_local(&b_reader, stages + next * STAGE_WORDS);
        if (remaining > 2) read_next(&b_reader, p->b.row, WAY_B);
        uint left[3][4];
        is_in_range &= slice(&a_reader, left);
        if (remaining > 1) read_next(&a_reader, p->a.column, WAY_A);
        if (!is_in_range) refusals[stage] = 1;

        const __local uint *right = stages + stage * STAGE_WORDS;
        open_products(small, left);
        start_product(small, left[2], right, true);
        start_product(small, left[0], right + 2 * SLICE_WORDS, true);
        start_product(small, left[1], right + SLICE_WORDS, true);
        start_product(small, left[1], right, true);
        start_product(small, left[0], right + SLICE_WORDS, true);
        start_product(large, left[0], right, false);
        await_products(large, small, left);

        is_in_range = !refusals[stage];
#pragma unroll
        for (int i = 0; i < SUMS; i++) sums[i] += large[i];
        stage = next;
    } while (--remaining > 0 && is_in_range);

#pragma unroll
    for (int i = 0; i < SUMS; i++) sums[i] += small[i];
    if (!is_in_range) return false;
    store_sums(c, p, tile, sums);
    AFTER_BARRIER;  // as at the end of the kernel
    return true;
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
matmul_sliced(const __global float *restrict a, const __global float *restrict b, __global float *c,
              const Product p) {
    __local uint storage[STAGES * STAGE_WORDS] __attribute__((aligned(128)));
    __local uint refusals[STAGES];
    const Tile tile = find_tile(&p, TILE_M, TILE_N, BAND);
    if (make_sliced_tile(a, b, c, &p, tile, storage, refusals)) return;
    synchronize_local();
    make_tile(a, b, c, &p, tile, (__local float *)storage);
    // Or PoCL would take the last test of the tile's edge to be the same for every work-item.
    AFTER_BARRIER;
}
