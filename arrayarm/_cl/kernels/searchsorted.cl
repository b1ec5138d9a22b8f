// One binary search per work-item. Needs items.cl and keys.cl.

kernel void searchsorted(global const uchar *haystack, long start, long stride, long length,
                         global const uchar *needles, long first_needle, long count,
                         const Order order, int after_equals, global long *result) {
    const long i = get_global_id(0);
    if (i >= count) return;
    const int itemsize = order.itemsize;
    const Key needle = rank(encode(load_bits(needles, first_needle + i, itemsize), order), order);
    long low = 0, high = length;
    while (low < high) {
        const long middle = (low + high) >> 1;
        const Key key = encode(load_bits(haystack, start + middle * stride, itemsize), order);
        const Key found = rank(key, order);
        if (found < needle || (after_equals && found == needle)) low = middle + 1;
        else high = middle;
    }
    result[i] = low;
}
