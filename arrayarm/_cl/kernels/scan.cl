// Inclusive scans along the middle axis of (outer, length, inner).
// Needs unroll.cl, scan_totals.cl, and RUN.
//
// A line is cut into chunks. A first launch, with `is_last` unset, finds each chunk's total; the
// second starts each chunk from the totals before it. No group waits for another.

typedef struct {
    long outer, length, inner;
    long start, outer_stride, stride, inner_stride;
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

// A work-item a chunk: for short lines, for lines that lie side by side, and for processors.
kernel void scan_by_item(const Lines lines, global const T *restrict x, global Total *totals,
                         global T *restrict result, int is_last) {
    const long id = get_global_id(0);
    if (id >= lines.outer * lines.chunks * lines.inner) return;
    const Chunk chunk = find_chunk(lines, id);
    Total total = identity();
    for (long i = 0; is_last && i < chunk.number; i++)
        total = combine(total, totals[chunk.first_total + i * lines.inner]);
    for (long first = 0; first < chunk.length; first += RUN) {
        T run[RUN];  // all the loads are issued before any is waited for
        UNROLL for (int i = 0; i < RUN; i++)
            run[i] = x[chunk.source + min(first + i, chunk.length - 1) * lines.stride];
        UNROLL for (int i = 0; i < RUN; i++) {
            if (first + i >= chunk.length) continue;
            total = extend(total, run[i]);
            if (is_last) result[chunk.result + (first + i) * lines.inner] = value_of(total);
        }
    }
    if (!is_last) totals[id] = total;
}

// Leave in partial[i] the total of work-items 0 to i.
void scan_group(Total mine, local Total *partial) {
    const int me = get_local_id(0);
    synchronize_local();
    partial[me] = mine;
    synchronize_local();
    for (int distance = 1; distance < get_local_size(0); distance *= 2) {
        if (me >= distance) mine = combine(partial[me - distance], mine);
        synchronize_local();
        partial[me] = mine;
        synchronize_local();
    }
}

// A group a chunk, in two kernels.

kernel void total_by_group(const Lines lines, global const T *x, global Total *totals,
                           local Total *partial) {
    const int me = get_local_id(0), group = get_local_size(0);
    const Chunk chunk = find_chunk(lines, get_group_id(0));
    Total mine = identity();
#pragma unroll 4
    for (long i = me; i < chunk.length; i += group)
        mine = extend(mine, x[chunk.source + i * lines.stride]);
    scan_group(mine, partial);
    if (me == 0) totals[get_group_id(0)] = partial[group - 1];
}

kernel void scan_by_group(const Lines lines, global const T *restrict x, global const Total *totals,
                          global T *restrict result, local Total *partial, local T *tile) {
    const int me = get_local_id(0), group = get_local_size(0);
    const Chunk chunk = find_chunk(lines, get_group_id(0));
    Total carry = identity();
    if (chunk.number > 0) {
        for (long i = me; i < chunk.number; i += group)
            carry = combine(carry, totals[chunk.first_total + i * lines.inner]);
        scan_group(carry, partial);
        carry = partial[group - 1];
    }
    for (long first = 0; first < chunk.length; first += group * RUN) {
        // Passing through the tile lets neighbouring work-items touch neighbouring memory. The
        // last element fills any space after it, where no result that is kept can depend on it.
        UNROLL for (int i = 0; i < RUN; i++) {
            const long at = min(first + i * group + me, chunk.length - 1);
            tile[i * group + me] = x[chunk.source + at * lines.stride];
        }
        synchronize_local();
        Total mine = identity();
        UNROLL for (int i = 0; i < RUN; i++) mine = extend(mine, tile[me * RUN + i]);
        scan_group(mine, partial);
        mine = me ? combine(carry, partial[me - 1]) : carry;
        carry = combine(carry, partial[group - 1]);
        UNROLL for (int i = 0; i < RUN; i++) {
            mine = extend(mine, tile[me * RUN + i]);
            tile[me * RUN + i] = value_of(mine);
        }
        synchronize_local();
        UNROLL for (int i = 0; i < RUN; i++) {
            const long at = first + i * group + me;
            if (at < chunk.length) result[chunk.result + at * lines.inner] = tile[i * group + me];
        }
    }
}
