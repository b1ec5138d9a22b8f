/* Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011), and the values that its bits give.
 * docs/random.md defines them. Each lane of a vector works on one block of 16 bytes. */
#include "kernels.h"
#include "vector_math.h"

enum {
    ROUNDS = 10,
    BLOCK_BYTES = 16,
    SET_BYTES = VWORDS_LANES * BLOCK_BYTES,
    /* Sets of lanes that go through the rounds together, to hide the latency of the products. */
    SETS = 3,
    /* The fewest blocks that fill whole sets and whole pairs of vectors. */
    UNIT = VWORDS_LANES > 2 ? VWORDS_LANES : 2,
    /* Bits become values after this many blocks, while they are in the L1 cache. */
    CHUNK = 512,
    LISTED_CHUNK = 48,
};

#define BITS 32
#include "philox.inc"
#define BITS 64
#include "philox.inc"

/* The draw's number, and each round's key, in every lane. */
struct schedule {
    vwords number[2], keys[ROUNDS][2];
};

AA_INLINE void start_schedule(struct schedule *schedule, const struct draw *draw) {
    schedule->number[0] = vwords_splat((uint32_t)draw->number);
    schedule->number[1] = vwords_splat((uint32_t)(draw->number >> 32));
    for (uint32_t round = 0; round < ROUNDS; round++) {
        schedule->keys[round][0] = vwords_splat((uint32_t)draw->key + round * 0x9E3779B9U);
        schedule->keys[round][1] = vwords_splat((uint32_t)(draw->key >> 32) + round * 0xBB67AE85U);
    }
}

AA_INLINE void run_round(vwords words[4], const vwords key[2]) {
    vwords high[2], low[2];
    vwords_multiply(words[0], 0xD2511F53U, &high[0], &low[0]);
    vwords_multiply(words[2], 0xCD9E8D57U, &high[1], &low[1]);
    words[0] = vwords_xor3(high[1], words[1], key[0]);
    words[1] = low[1];
    words[2] = vwords_xor3(high[0], words[3], key[1]);
    words[3] = low[0];
}

/* `low` and `high` hold the halves of the blocks' numbers, for each of `sets` sets. */
AA_INLINE void write_sets(const struct schedule *schedule, const vwords *low, const vwords *high,
                          int sets, char *out) {
    vwords words[SETS][4];
    for (int set = 0; set < sets; set++) {
        words[set][0] = schedule->number[0], words[set][1] = schedule->number[1];
        words[set][2] = low[set], words[set][3] = high[set];
    }
#pragma GCC unroll 10
    for (int round = 0; round < ROUNDS; round++)
#pragma GCC unroll 4
        for (int set = 0; set < sets; set++) run_round(words[set], schedule->keys[round]);
    for (int set = 0; set < sets; set++)
        vwords_store_interleaved(out + set * SET_BYTES, words[set]);
}

AA_INLINE void write_adjacent_sets(const struct schedule *schedule, uint32_t first, vwords high,
                                   int sets, char *out) {
    static const uint32_t lanes[] = {0, 1, 2, 3, 4, 5, 6, 7};
    vwords lows[SETS], highs[SETS];
    for (int set = 0; set < sets; set++) {
        lows[set] = vwords_splat(first + set * VWORDS_LANES) ^ vwords_load(lanes);
        highs[set] = high;
    }
    write_sets(schedule, lows, highs, sets, out);
}

static void turn_into_values(const struct draw *draw, char *blocks, int count) {
    if (draw->dtype == AA_FLOAT32) vf32_from_bits(draw->operation, blocks, count * BLOCK_BYTES);
    if (draw->dtype == AA_FLOAT64) vf64_from_bits(draw->operation, blocks, count * BLOCK_BYTES);
}

/* Whole units within one aligned chunk, so that the high half of their numbers is the same. */
static void write_blocks(const struct draw *draw, int64_t first, int count, char *out) {
    struct schedule schedule;
    start_schedule(&schedule, draw);
    vwords high = vwords_splat((uint32_t)(first >> 32));
    int done = 0;
    for (; done + SETS * VWORDS_LANES <= count; done += SETS * VWORDS_LANES)
        write_adjacent_sets(&schedule, first + done, high, SETS, out + done * BLOCK_BYTES);
    for (; done < count; done += VWORDS_LANES)
        write_adjacent_sets(&schedule, first + done, high, 1, out + done * BLOCK_BYTES);
    turn_into_values(draw, out, count);
}

/* How far to shift a position to get the number of its block. */
static int block_shift(const struct draw *draw) { return size_of(draw->dtype) == 4 ? 2 : 1; }

void AA_NAME(aa_draw_run)(const struct draw *draw, int64_t first, int64_t count, char *out) {
    int size = size_of(draw->dtype), shift = block_shift(draw);
    int64_t unit = UNIT << shift, chunk = CHUNK << shift;
    while (count) {
        int64_t skipped = first & (unit - 1), taken = chunk - (first & (chunk - 1));
        if (skipped || count < unit) {
            char spare[UNIT * BLOCK_BYTES];
            taken = count < unit - skipped ? count : unit - skipped;
            write_blocks(draw, (first - skipped) >> shift, UNIT, spare);
            memcpy(out, spare + skipped * size, taken * size);
        } else {
            taken = count < taken ? count & -unit : taken;
            write_blocks(draw, first >> shift, (int)(taken >> shift), out);
        }
        first += taken, count -= taken, out += taken * size;
    }
}

/* Each position takes a block of its own, of which the rest is dropped. */
static void draw_few_listed(const struct draw *draw, const int64_t *positions, int count,
                            char *out) {
    uint32_t lows[LISTED_CHUNK] = {0}, highs[LISTED_CHUNK] = {0};
    char blocks[LISTED_CHUNK][BLOCK_BYTES];
    int shift = block_shift(draw), done = 0;
    for (int i = 0; i < count; i++) {
        lows[i] = (uint32_t)(positions[i] >> shift);
        highs[i] = (uint32_t)(positions[i] >> shift >> 32);
    }
    struct schedule schedule;
    start_schedule(&schedule, draw);
    for (; done < count; done += 2 * VWORDS_LANES) {
        vwords low[2] = {vwords_load(lows + done), vwords_load(lows + done + VWORDS_LANES)};
        vwords high[2] = {vwords_load(highs + done), vwords_load(highs + done + VWORDS_LANES)};
        write_sets(&schedule, low, high, 2, (char *)blocks + done * BLOCK_BYTES);
    }
    turn_into_values(draw, (char *)blocks, done);
    for (int i = 0; i < count; i++) {
        if (shift == 2) memcpy(out + i * 4, blocks[i] + (positions[i] & 3) * 4, 4);
        else memcpy(out + i * 8, blocks[i] + (positions[i] & 1) * 8, 8);
    }
}

void AA_NAME(aa_draw_listed)(const struct draw *draw, const int64_t *positions, int count,
                             char *out) {
    for (int i = 0; i < count; i += LISTED_CHUNK)
        draw_few_listed(draw, positions + i, count - i < LISTED_CHUNK ? count - i : LISTED_CHUNK,
                        out + i * size_of(draw->dtype));
}
