// A stable sort of long rows by one byte of their ranks at a time, from the lowest.
// Needs unroll.cl, keys.cl, Element (unsigned, of the elements' size), POSITIONS and an odd RUN.
//
// For each byte, count_digits counts the digits in every tile, place_digits turns those counts into
// running totals along each row, and move_digits sorts each tile and writes it where it belongs.

#define DIGITS 256  // which is also the size of a group
#define TILE (DIGITS * RUN)

typedef struct {
    long start, row_stride, stride;  // of the source
    long length, tiles_a_row;
    int shift;
    int moves_elements;
    int read_bytes, written_bytes;  // of a position; 0 where they are not yet stored, or not wanted
} Pass;

INLINE uint digit_of(Element bits, int shift, const Order order) {
    return (uint)(rank(encode(bits, order), order) >> shift) & (DIGITS - 1);
}

// Elements me, me + DIGITS and so on. All the loads are issued before any is waited for.
INLINE void load_run(Element *run, global const Element *x, long stride, int count) {
    const int me = get_local_id(0);
    if (stride == 1 && count == TILE) {
        UNROLL for (int i = 0; i < RUN; i++) run[i] = x[me + i * DIGITS];
    } else {
        UNROLL for (int i = 0; i < RUN; i++) run[i] = x[min(me + i * DIGITS, count - 1) * stride];
    }
}

kernel void count_digits(global const Element *x, const Pass pass, const Order order,
                         global uint *counts) {
    local uint seen[DIGITS];
    const int me = get_local_id(0);
    const long row = get_group_id(0) / pass.tiles_a_row;
    const long column = (get_group_id(0) - row * pass.tiles_a_row) * TILE;
    const int count = min(pass.length - column, (long)TILE);
    Element run[RUN];
    x += pass.start + row * pass.row_stride + column * pass.stride;
    load_run(run, x, pass.stride, count);
    seen[me] = 0;
    synchronize_local();
    UNROLL for (int i = 0; i < RUN; i++)
        if (me + i * DIGITS < count) atomic_inc(seen + digit_of(run[i], pass.shift, order));
    synchronize_local();
    counts[get_group_id(0) * DIGITS + me] = seen[me];
}

// A group takes DIGITS >> levels digits of a row, whose tiles are cut into 2^levels slices.
kernel void place_digits(global const uint *restrict counts, global uint *restrict ends,
                         long tiles_a_row, int levels) {
    local uint totals[DIGITS];
    const int me = get_local_id(0), width = DIGITS >> levels, slice = me / width;
    const long row = get_group_id(0) >> levels;
    const int digit = (get_group_id(0) - (row << levels)) * width + me % width;
    const long share = ((tiles_a_row - 1) >> levels) + 1;
    const long first = (row * tiles_a_row + slice * share) * DIGITS + digit;
    const int tiles = clamp(tiles_a_row - slice * share, 0L, share);
    uint total = 0;
    for (int tile = 0; tile < tiles; tile += 2 * RUN) {
        UNROLL for (int i = 0; i < 2 * RUN; i++)
            total += tile + i < tiles ? counts[first + (long)(tile + i) * DIGITS] : 0;
    }
    totals[me] = total;
    synchronize_local();
    total = 0;
    for (int before = me % width; before < me; before += width) total += totals[before];
    for (int tile = 0; tile < tiles; tile += 2 * RUN) {
        uint run[2 * RUN];
        UNROLL for (int i = 0; i < 2 * RUN; i++)
            run[i] = tile + i < tiles ? counts[first + (long)(tile + i) * DIGITS] : 0;
        UNROLL for (int i = 0; i < 2 * RUN; i++) {
            total += run[i];
            if (tile + i < tiles) ends[first + (long)(tile + i) * DIGITS] = total;
        }
    }
}

// The sum of `mine` over the earlier work-items, and over all. `sums` has SUMS elements, in rows
// of 16 that each start in another bank, and then the totals of the rows.
#define SUMS (17 * 16 + 16)
INLINE uint2 sum_before(uint mine, local uint *sums) {
    const int me = get_local_id(0), own_row = me >> 4;
    local uint *rows = sums + 17 * 16;
    sums[me + own_row] = mine;
    synchronize_local();
    if (me < 16) {
        uint run[16], total = 0;
        UNROLL for (int i = 0; i < 16; i++) run[i] = sums[17 * me + i];
        UNROLL for (int i = 0; i < 16; i++) {
            sums[17 * me + i] = total;
            total += run[i];
        }
        rows[me] = total;
    }
    synchronize_local();
    uint before = sums[me + own_row], all = 0;
    UNROLL for (int i = 0; i < 16; i++) {
        const uint total = rows[i];
        before += i < own_row ? total : 0;
        all += total;
    }
    return (uint2)(before, all);
}

// Every work-item counts each value of four bits, in 16 bits. Values v and v + 8 share a word, and
// words are in the order of v and then of the work-item, with a gap after every 32.
#define COUNTERS (8 * DIGITS + 8 * DIGITS / 32)
typedef ushort __attribute__((may_alias)) Counter;

INLINE local Counter *counter_of(local uint *own, uint value) {
    return (local Counter *)(own + (value & 7) * (COUNTERS / 8)) + (value >> 3 & 1);
}

// Sorts the tags of a tile by the four bits from `shift` on. A tag is a digit, and above it the
// slot that its element came from.
INLINE void sort_tags(local uint *tags, int shift, local uint *counters, local uint *sums) {
    const int me = get_local_id(0);
    local uint *own = counters + me + me / 32, *raked = counters + 8 * me + me / 4;
    uint run[RUN];
    UNROLL for (int i = 0; i < 8; i++) own[i * (COUNTERS / 8)] = 0;
    UNROLL for (int i = 0; i < RUN; i++) run[i] = tags[me * RUN + i];
    // A tag's top byte takes its place among the work-item's equal ones.
    UNROLL for (int i = 0; i < RUN; i++)
        run[i] += (uint)(*counter_of(own, run[i] >> shift))++ << 24;
    synchronize_local();

    uint counts[8], total = 0;
    UNROLL for (int i = 0; i < 8; i++) total += counts[i] = raked[i];
    const uint2 scanned = sum_before(total, sums);
    total = scanned.x + (scanned.y << 16);  // the upper values follow all the lower ones
    UNROLL for (int i = 0; i < 8; i++) {
        raked[i] = total;
        total += counts[i];
    }
    synchronize_local();

    uint to[RUN];
    UNROLL for (int i = 0; i < RUN; i++) to[i] = *counter_of(own, run[i] >> shift) + (run[i] >> 24);
    UNROLL for (int i = 0; i < RUN; i++) tags[to[i]] = run[i] & 0xffffff;
    synchronize_local();
}

kernel void move_digits(global const Element *x, const Pass pass, const Order order,
                        global const uint *restrict counts, global const uint *restrict ends,
                        global Element *restrict moved, global const uint *restrict positions,
                        global uint *restrict moved_positions) {
    // The tags, and then the elements and the positions that they pick.
    local Key tile[TILE];
    local uint counters[COUNTERS], sums[SUMS], origins[DIGITS];
    local uint *tags = (local uint *)tile;
    const int me = get_local_id(0);
    const long row = get_group_id(0) / pass.tiles_a_row;
    const long column = (get_group_id(0) - row * pass.tiles_a_row) * TILE;
    const int count = min(pass.length - column, (long)TILE);

    Element run[RUN];
    x += pass.start + row * pass.row_stride + column * pass.stride;
    load_run(run, x, pass.stride, count);
    // Slot s of the sorted tile, with digit d, goes to origins[d] + s in its row.
    const uint here = counts[get_group_id(0) * DIGITS + me];
    const uint earlier = ends[get_group_id(0) * DIGITS + me] - here;
    const uint in_row = ends[((row + 1) * pass.tiles_a_row - 1) * DIGITS + me];
    origins[me] = sum_before(in_row - here, sums).x + earlier;
    UNROLL for (int i = 0; i < RUN; i++) {
        const int slot = me + i * DIGITS;
        tags[slot] = slot << 8 | (slot < count ? digit_of(run[i], pass.shift, order) : DIGITS - 1);
    }
    synchronize_local();
    UNROLL for (int shift = 0; shift < 8; shift += 4) sort_tags(tags, shift, counters, sums);

    // Reading the elements again, from the cache, costs less than holding them in registers.
    load_run(run, x, pass.stride, count);
    uint sorted[RUN];
    UNROLL for (int i = 0; i < RUN; i++) sorted[i] = tags[me + i * DIGITS];
    synchronize_local();
    UNROLL for (int i = 0; i < RUN; i++) tile[me + i * DIGITS] = run[i];
    const long first = row * pass.length;
#if POSITIONS
    uint from[RUN];
    if (pass.read_bytes) {
        UNROLL for (int i = 0; i < RUN; i++)
            from[i] = (positions + first + column)[min(me + i * DIGITS, count - 1)];
    } else {
        UNROLL for (int i = 0; i < RUN; i++) from[i] = column + me + i * DIGITS;
    }
#endif
    synchronize_local();
    if (pass.moves_elements) {
        UNROLL for (int i = 0; i < RUN; i++) {
            const uint slot = me + i * DIGITS, to = origins[sorted[i] & (DIGITS - 1)] + slot;
            if (slot < count) (moved + first)[to] = tile[sorted[i] >> 8];
        }
    }
#if POSITIONS
    synchronize_local();
    UNROLL for (int i = 0; i < RUN; i++) tags[me + i * DIGITS] = from[i];
    synchronize_local();
    UNROLL for (int i = 0; i < RUN; i++) {
        const uint slot = me + i * DIGITS, to = origins[sorted[i] & (DIGITS - 1)] + slot;
        if (slot >= count) continue;
        if (pass.written_bytes == 4) (moved_positions + first)[to] = tags[sorted[i] >> 8];
        else ((global long *)moved_positions + first)[to] = tags[sorted[i] >> 8];
    }
#endif
}
