// Inclusive scans along the middle axis of (outer, length, inner).
// Needs unroll.cl, scan_totals.cl, RUN and GROUP, the most work-items in a group.
//
// A line is cut into chunks. A first launch, with `is_last` unset, finds each chunk's total; the
// second starts each chunk from the totals before it. No group waits for another.

typedef struct {
    long start, outer, length, inner;
    long outer_stride, stride, inner_stride;
    long chunks, chunk_length;
} Lines;

typedef struct {
    long source, result;  // the positions of its first element
    long length;
    long first_total, number;  // where its line's totals start, and how many come before its own
} Chunk;

Chunk find_chunk(const Lines lines, ulong id) {
    const ulong across = id / lines.inner, outer = across / lines.chunks;
    const long inner = id - across * lines.inner, number = across - outer * lines.chunks;
    const long first = number * lines.chunk_length;
    const long line = lines.start + outer * lines.outer_stride + inner * lines.inner_stride;
    const Chunk chunk = {
        line + first * lines.stride,
        (outer * lines.length + first) * lines.inner + inner,
        min(lines.chunk_length, lines.length - first),
        outer * lines.chunks * lines.inner + inner,
        number,
    };
    return chunk;
}

// One work-item per chunk: for short lines, for lines that lie side by side, and for processors.
kernel void scan_by_item(const Lines lines, global const T *restrict x, global Total *totals,
                         global T *restrict result, int is_last) {
    const long id = get_global_id(0);
    if (id >= lines.outer * lines.chunks * lines.inner) return;
    const Chunk chunk = find_chunk(lines, id);
    Total total = identity();
    for (long i = 0; is_last && i < chunk.number; i++)
        total = settled(combine(total, totals[chunk.first_total + i * lines.inner]));
    for (long first = 0; first < chunk.length; first += RUN) {
        T run[RUN];  // all the loads are issued before any is waited for
        UNROLL for (int i = 0; i < RUN; i++)
            run[i] = x[chunk.source + min(first + i, chunk.length - 1) * lines.stride];
        UNROLL for (int i = 0; i < RUN; i++) {
            if (first + i >= chunk.length) continue;
            total = extend(total, run[i]);
            if (is_last) result[chunk.result + (first + i) * lines.inner] = value_of(total);
        }
        total = settled(total);
    }
    if (!is_last) totals[id] = total;
}

// Leaves in partial[i] the total of work-item i and those before it in its team of `lanes`.
// `partial` has room for twice the group, and the half that holds the totals is returned.
INLINE local Total *scan_teams(Total mine, int lanes, local Total *partial) {
    const int me = get_local_id(0), lane = me & (lanes - 1);
    int side = 0;
    partial[me] = mine;
    synchronize_local();
    for (int distance = 1; distance < lanes; distance *= 2) {
        if (lane >= distance) mine = combine(partial[side + me - distance], mine);
        side ^= GROUP;
        partial[side + me] = mine;
        synchronize_local();
    }
    return partial + side;
}

// Elements lane, lane + lanes and so on, of the `count` that start at `x`. All the loads are
// issued before any is waited for.
INLINE void load_run(T *run, global const T *x, long stride, int lane, int lanes, int count) {
    if (stride == 1 && count == GROUP * RUN) {
        UNROLL for (int i = 0; i < RUN; i++) run[i] = x[lane + i * GROUP];
    } else {
        x += lane * stride;
        UNROLL for (int i = 0; i < RUN; i++, x += lanes * stride)
            run[i] = lane + i * lanes < count ? *x : value_of(identity());
    }
}

// A group a chunk, in two kernels.

kernel void total_by_group(const Lines lines, global const T *x, global Total *totals) {
    local Total partial[2 * GROUP];
    const int me = get_local_id(0), group = get_local_size(0), step = group * RUN;
    const Chunk chunk = find_chunk(lines, get_group_id(0));
    Total mine = identity();
    // Going backwards leaves in the cache what the next kernel reads first.
    for (long first = (lines.chunk_length / step - 1) * step; first >= 0; first -= step) {
        T run[RUN];
        const int count = clamp(chunk.length - first, 0L, (long)step);
        load_run(run, x + chunk.source + first * lines.stride, lines.stride, me, group, count);
        UNROLL for (int i = 0; i < RUN; i++) mine = extend(mine, run[i]);
        mine = settled(mine);
    }
    local const Total *scanned = scan_teams(mine, group, partial);
    if (me == 0) totals[get_group_id(0)] = settled(scanned[group - 1]);
}

// Short lines share a group, each with a team of 2^levels work-items.
kernel void scan_by_group(const Lines lines, global const T *restrict x, global const Total *totals,
                          global T *restrict result, int levels) {
    local Total partial[2 * GROUP];
    local T tiles[GROUP * RUN];
    const int me = get_local_id(0), lanes = 1 << levels, lane = me & (lanes - 1);
    const int last = me | (lanes - 1), step = lanes * RUN;
    const long id = (get_group_id(0) * get_local_size(0) + me) >> levels;
    const Chunk chunk = find_chunk(lines, id);
    const long length = id < lines.outer * lines.chunks * lines.inner ? chunk.length : 0;
    local T *tile = tiles + (me - lane) * RUN;

    T run[RUN];
    load_run(run, x + chunk.source, lines.stride, lane, lanes, min(length, (long)step));
    Total carry = identity();
    for (long i = lane; i < chunk.number; i += lanes)
        carry = settled(combine(carry, totals[chunk.first_total + i * lines.inner]));
    carry = scan_teams(carry, lines.chunks > 1 ? lanes : 1, partial)[last];
    long first = 0;
    do {  // PoCL compiles a loop with barriers sooner if it is known to run
        // Passing through the tile lets neighbouring work-items touch neighbouring memory.
        UNROLL for (int i = 0; i < RUN; i++) tile[i * lanes + lane] = run[i];
        synchronize_local();
        if (first + step < length)
            load_run(run, x + chunk.source + (first + step) * lines.stride, lines.stride, lane,
                     lanes, min(length - first - step, (long)step));
        Total mine = identity();
        UNROLL for (int i = 0; i < RUN; i++) mine = extend(mine, tile[lane * RUN + i]);
        local const Total *scanned = scan_teams(mine, lanes, partial);
        mine = lane ? combine(carry, scanned[me - 1]) : carry;
        carry = settled(combine(carry, scanned[last]));
        UNROLL for (int i = 0; i < RUN; i++) {
            mine = extend(mine, tile[lane * RUN + i]);
            tile[lane * RUN + i] = value_of(mine);
        }
        synchronize_local();
        const int count = clamp(length - first, 0L, (long)step);
        global T *y = result + chunk.result + (first + lane) * lines.inner;
        UNROLL for (int i = 0; i < RUN; i++, y += lanes * lines.inner)
            if (lane + i * lanes < count) *y = tile[i * lanes + lane];
    } while ((first += step) < lines.chunk_length);
}
