// A stable merge sort of every row of a matrix. Needs unroll.cl, items.cl, keys.cl and:
//   RUN        the items that a work-item holds; odd, which spreads them over local memory's banks
//   GROUP      the most work-items in a group
//   POSITIONS  whether the result is positions rather than values
//   KeyPair    a vector of two Keys, for a rank and a position
//
// A group sorts a tile of RUN items per work-item, which is several short rows or part of a long
// one. Sorted parts are then merged in pairs. In every merge a binary search finds where each
// share of the output starts in the two inputs, so all work-items have equal work.

#if !POSITIONS
typedef Key Item;
Item make_item(Key key, long position, const Order order) { return key; }
bool precedes(Item a, Item b, const Order order) { return rank(a, order) < rank(b, order); }
void emit(global uchar *result, long at, Item item, const Order order) {
    store_bits(result, at, order.itemsize, decode(item, order));
}
#else
typedef KeyPair Item;
Item make_item(Key key, long position, const Order order) {
    return (Item)(rank(key, order), (Key)position);
}
bool precedes(Item a, Item b, const Order order) { return a.x < b.x; }
void emit(global uchar *result, long at, Item item, const Order order) {
    ((global long *)result)[at] = item.y;
}
#endif

// Nothing follows it in order, and it is placed last, where a stable sort leaves it.
#define PADDING ((Item)(~(Key)0))

// Merge tile[a, middle) with tile[middle, end), keeping RUN items from the `skipped`th on.
static inline __attribute__((always_inline))
void merge_run(local const Item *tile, int a, int middle, int end, int skipped, Item *run,
               const Order order) {
    int low = max(0, skipped - (end - middle)), high = min(skipped, middle - a);
    while (low < high) {
        const int taken = (low + high) >> 1;
        if (precedes(tile[middle + skipped - 1 - taken], tile[a + taken], order)) high = taken;
        else low = taken + 1;
    }
    a += low;
    int b = middle + skipped - low;
    Item left = tile[min(a, end - 1)], right = tile[min(b, end - 1)];
    UNROLL for (int i = 0; i < RUN; i++) {
        const bool from_right = (b < end) & ((a >= middle) | precedes(right, left, order));
        run[i] = from_right ? right : left;
        a += !from_right;
        b += from_right;
        const Item next = tile[min(from_right ? b : a, end - 1)];
        left = from_right ? left : next;
        right = from_right ? next : right;
    }
}

static inline __attribute__((always_inline)) void sort_run(Item *run, const Order order) {
    UNROLL for (int pass = 0; pass < RUN; pass++) {
        UNROLL for (int i = 0; i + 1 < RUN; i++) {
            if ((i & 1) != (pass & 1)) continue;
            const Item a = run[i], b = run[i + 1];
            const bool swap = precedes(b, a, order);
            run[i] = swap ? b : a;
            run[i + 1] = swap ? a : b;
        }
    }
}

// 2^levels work-items share a row, or all of them a part of one.
kernel void sort_tiles(global const uchar *x, long start, long row_stride, long stride, long rows,
                       long length, long tiles_a_row, int levels, const Order order,
                       global uchar *output, int is_last) {
    local Item tile[GROUP * RUN];
    const int me = get_local_id(0), group = get_local_size(0);
    const long first_row = get_group_id(0) / tiles_a_row * (group >> levels);
    const long first_column = get_group_id(0) % tiles_a_row * group * RUN;

    UNROLL for (int i = 0; i < RUN; i++) {
        const int slot = i * group + me, down = slot / RUN >> levels;
        const long row = first_row + down, column = first_column + slot - (down << levels) * RUN;
        Item item = PADDING;
        if (row < rows && column < length) {
            const long at = start + row * row_stride + column * stride;
            item = make_item(encode(load_bits(x, at, order.itemsize), order), column, order);
        }
        tile[slot] = item;
    }
    synchronize_local();

    Item run[RUN];
    UNROLL for (int i = 0; i < RUN; i++) run[i] = tile[me * RUN + i];
    sort_run(run, order);
    for (int level = 0; level < levels; level++) {
        UNROLL for (int i = 0; i < RUN; i++) tile[me * RUN + i] = run[i];
        synchronize_local();
        const int first = (me & -(2 << level)) * RUN, width = RUN << level;
        merge_run(tile, first, first + width, first + 2 * width, me * RUN - first, run, order);
        synchronize_local();
    }
    UNROLL for (int i = 0; i < RUN; i++) tile[me * RUN + i] = run[i];
    synchronize_local();

    for (int i = 0; i < RUN; i++) {
        const int slot = i * group + me, down = slot / RUN >> levels;
        const long row = first_row + down, column = first_column + slot - (down << levels) * RUN;
        if (row >= rows || column >= length) continue;
        if (is_last) emit(output, row * length + column, tile[slot], order);
        else ((global Item *)output)[row * length + column] = tile[slot];
    }
}

// The two sorted parts, of 2^level tiles each, that a tile of the output is merged from.
typedef struct {
    long first;  // the position of the left part in the whole matrix
    long left_length, right_length;
    long skipped;  // the items of their merger that come before this tile
} Pair;

Pair find_pair(ulong tile, long length, long tiles_a_row, int tile_items, int level) {
    const long row = tile / tiles_a_row, across = tile - row * tiles_a_row;
    const long column = (across & -(2L << level)) * tile_items, width = (long)tile_items << level;
    const long left_length = min(width, length - column);
    const Pair pair = {row * length + column, left_length,
                       min(width, length - column - left_length), across * tile_items - column};
    return pair;
}

// For each tile of the output, how many items of the left part come before it.
kernel void split_merges(global const Item *items, long length, long tiles_a_row, int tile_items,
                         int level, const Order order, long tiles, global long *splits) {
    const long tile = get_global_id(0);
    if (tile >= tiles) return;
    const Pair pair = find_pair(tile, length, tiles_a_row, tile_items, level);
    global const Item *left = items + pair.first, *right = left + pair.left_length;
    long low = max(0L, pair.skipped - pair.right_length);
    long high = min(pair.skipped, pair.left_length);
    while (low < high) {
        const long taken = (low + high) >> 1;
        if (precedes(right[pair.skipped - 1 - taken], left[taken], order)) high = taken;
        else low = taken + 1;
    }
    splits[tile] = low;
}

kernel void merge_tiles(global const Item *items, long length, long tiles_a_row, int level,
                        const Order order, global const long *splits, global uchar *output,
                        int is_last) {
    local Item tile[GROUP * RUN];
    const int me = get_local_id(0), group = get_local_size(0), tile_items = group * RUN;
    const Pair pair = find_pair(get_group_id(0), length, tiles_a_row, tile_items, level);
    const long remaining = pair.left_length + pair.right_length - pair.skipped;
    const long split = splits[get_group_id(0)];
    const long next_split = remaining > tile_items ? splits[get_group_id(0) + 1] : pair.left_length;
    const int count = min(remaining, (long)tile_items), from_left = next_split - split;
    const long left = pair.first + split;
    const long right = pair.first + pair.left_length + pair.skipped - split - from_left;

    // All the loads are issued before any is waited for.
    Item run[RUN];
    UNROLL for (int i = 0; i < RUN; i++) {
        const int slot = i * group + me;
        run[i] = slot < count ? items[(slot < from_left ? left : right) + slot] : PADDING;
    }
    UNROLL for (int i = 0; i < RUN; i++) tile[i * group + me] = run[i];
    synchronize_local();
    merge_run(tile, 0, from_left, tile_items, me * RUN, run, order);
    synchronize_local();
    UNROLL for (int i = 0; i < RUN; i++) tile[me * RUN + i] = run[i];
    synchronize_local();

    const long first = pair.first + pair.skipped;
    UNROLL for (int i = 0; i < RUN; i++) {
        const int slot = i * group + me;
        if (slot >= count) continue;
        if (is_last) emit(output, first + slot, tile[slot], order);
        else ((global Item *)output)[first + slot] = tile[slot];
    }
}
