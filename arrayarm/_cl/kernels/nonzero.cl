// The positions of a mask's true elements. Each work-item takes RUN elements.

kernel void count_true(global const uchar *mask, long start, long stride, long length,
                       global long *counts) {
    const long id = get_global_id(0), first = id * RUN;
    if (first >= length) return;
    int count = 0;
#pragma unroll
    for (int i = 0; i < RUN; i++) count += first + i < length && mask[start + (first + i) * stride];
    counts[id] = count;
}

// `ends` is the running sum of the counts.
kernel void list_true(global const uchar *mask, long start, long stride, long length,
                      global const long *ends, global long *positions) {
    const long id = get_global_id(0), first = id * RUN;
    if (first >= length) return;
    long next = id ? ends[id - 1] : 0;
    // Stopping at the count keeps the writes in bounds if another thread has changed the mask.
    const long end = ends[id], last = min(first + RUN, length);
    for (long i = first; i < last && next < end; i++)
        if (mask[start + i * stride]) positions[next++] = i;
    while (next < end) positions[next++] = first;
}

// Copies between those positions of one vector, and all of another. Needs items.cl.
kernel void move_true(global const long *positions, long count, global uchar *masked,
                      long masked_start, long masked_stride, global uchar *plain, long plain_start,
                      long plain_stride, int itemsize, int is_assignment) {
    const long id = get_global_id(0);
    if (id >= count) return;
    const long at = masked_start + positions[id] * masked_stride;
    if (is_assignment) move_item(masked, at, plain, plain_start + id * plain_stride, itemsize);
    else move_item(plain, plain_start + id * plain_stride, masked, at, itemsize);
}
