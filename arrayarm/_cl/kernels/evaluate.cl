// An expression over large arrays. codegen.py supplies its loads, compute() and its stores.
// A work-item makes UNROLL loads of each input before it uses any, to keep memory busy.

typedef struct {
    Axis axes[RANK];
    count_t size;
#if TILED
    Divisor tiles_across, tiles_down;
    count_t row_bits;
#elif BANDED
    Divisor bands;
#else
    count_t packed_groups; // these move PACK elements at a time, and need no bounds
#endif
} Loop;

#if TILED

// Some input runs along axes[1] and the target along axes[0]. A group takes a tile of both, in
// strips of 1 << STRIP_BITS columns, so that either direction uses whole sectors of the cache.
INLINE bool find_slot(const Loop *loop, int u, Place *place)
{
    count_t slot = get_local_id(0) + u * get_local_size(0);
    count_t tile = get_group_id(0), rows = (count_t)1 << loop->row_bits;
    count_t band = quotient(tile, loop->tiles_across), stack = quotient(band, loop->tiles_down);
    count_t columns = ((count_t)get_local_size(0) * UNROLL) >> loop->row_bits;
    count_t strip = slot >> (STRIP_BITS + loop->row_bits);

    count_t row = (band - stack * loop->tiles_down.value) * rows;
    row += (slot >> STRIP_BITS) & (rows - 1);
    count_t column = (tile - band * loop->tiles_across.value) * columns;
    column += (strip << STRIP_BITS) + (slot & ((1 << STRIP_BITS) - 1));
    if (row >= loop->axes[1].length.value || column >= loop->axes[0].length.value)
        return false;

    *place = advance(advance(origin(), &loop->axes[0], column), &loop->axes[1], row);
#if RANK > 2
    *place = locate(*place, loop->axes + 2, RANK - 2, stack);
#endif
    return true;
}

#elif BANDED

// Rows that cannot be read in packs. A work-item takes UNROLL rows of one column, so it finds its
// place once, and a stencil's loads meet in the nearest cache. `size` counts work-items.
INLINE bool find_slot(const Loop *loop, int u, Place *place)
{
    count_t index = get_global_id(0), band = quotient(index, loop->axes[0].length);
    count_t stack = quotient(band, loop->bands), row = (band - stack * loop->bands.value) * UNROLL;
    if (index >= loop->size || row + u >= loop->axes[1].length.value)
        return false;
    *place = advance(origin(), &loop->axes[0], index - band * loop->axes[0].length.value);
#if RANK > 2
    *place = locate(*place, loop->axes + 2, RANK - 2, stack);
#endif
    *place = advance(*place, &loop->axes[1], row + u);
    return true;
}

#else

INLINE bool find_slot(const Loop *loop, int u, Place *place)
{
    count_t slot = get_local_id(0) + u * get_local_size(0);
    count_t skipped = loop->packed_groups * (PACK - 1);
    count_t index = ((count_t)get_group_id(0) + skipped) * (count_t)get_local_size(0) * UNROLL;
    if (index + slot >= loop->size)
        return false;
    *place = locate(origin(), loop->axes, RANK, index + slot);
    return true;
}

INLINE void evaluate_packs(__global VALUE *target, const Inputs *inputs, const Loop *loop)
{
    count_t group = get_local_size(0);
    count_t first = (count_t)get_group_id(0) * group * UNROLL + (count_t)get_local_id(0);
    Elements elements[UNROLL][PACK];
    offset_t at[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        Place place = locate(origin(), loop->axes, RANK, (first + u * group) * PACK);
        load_pack(inputs, place, elements[u]);
        at[u] = place.at[0];
    }
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        VALUE values[PACK];
#pragma unroll
        for (int j = 0; j < PACK; j++)
            values[j] = compute(inputs, elements[u][j]);
        store_pack(target + at[u], values);
    }
}

#endif

INLINE void evaluate_singly(__global VALUE *target, const Inputs *inputs, const Loop *loop)
{
    Elements elements[UNROLL];
    offset_t at[UNROLL];
    bool inside[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        Place place;
        inside[u] = find_slot(loop, u, &place);
        if (inside[u]) {
            elements[u] = load_one(inputs, place);
            at[u] = place.at[0];
        }
    }
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        if (inside[u])
            target[at[u]] = compute(inputs, elements[u]);
}

__kernel void evaluate(__global VALUE *target, Loop loop, Call call INPUT_PARAMETERS)
{
    Inputs inputs = INPUTS;
    target += call.offsets[0];
#if PACK > 1
    if (get_group_id(0) < loop.packed_groups) {
        evaluate_packs(target, &inputs, &loop);
        return;
    }
#endif
    evaluate_singly(target, &inputs, &loop);
}
