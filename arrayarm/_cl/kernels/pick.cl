// A few elements of a vector, or the true places of a short mask, in one launch of one work-group.
// Needs items.cl, and GROUP.
// `*count` receives the length of the result, or -1 for a bad index.

typedef struct {
    long start, stride, length;
} Vector;

kernel void pick_by_indices(global uchar *result, global long *count, global const uchar *source,
                            Vector from, global const uchar *indices, Vector by, int itemsize,
                            int index_size, int is_signed) {
    local int faults[GROUP];
    const int id = get_local_id(0), items = get_local_size(0);
    int is_bad = 0;
    for (long i = id; i < by.length; i += items) {
        const int spare = is_signed ? 64 - 8 * index_size : 0;
        const ulong bits = load_bits(indices, by.start + i * by.stride, index_size);
        const long given = (long)(bits << spare) >> spare;
        const long chosen = given < 0 && is_signed ? given + from.length : given;
        if (chosen < 0 || chosen >= from.length) is_bad = 1;
        else move_item(result, i, source, from.start + chosen * from.stride, itemsize);
    }
    faults[id] = is_bad;
    synchronize_local();
    if (id == 0) {
        for (int other = 1; other < items; other++) is_bad |= faults[other];
        *count = is_bad ? -1 : by.length;
    }
}

// `positions` has room for every element of the mask.
kernel void list_mask(global long *positions, global long *count, global const uchar *mask,
                      long start, long stride, int length) {
    local int counts[GROUP];
    const int id = get_local_id(0), items = get_local_size(0);
    const int run = (length + items - 1) / items;
    const int first = id * run, last = min(first + run, length);
    int own = 0, next = 0;
    for (int i = first; i < last; i++) own += mask[start + i * stride] != 0;
    counts[id] = own;
    synchronize_local();
    for (int other = 0; other < id; other++) next += counts[other];
    for (int i = first; i < last; i++)
        if (mask[start + i * stride]) positions[next++] = i;
    if (id == items - 1) *count = next;
}
