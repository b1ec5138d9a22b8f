// The kernels that any product can use. GROUP is the most work-items in a group.

// One work-item per output and split.
__kernel void matmul_direct(const __global stored_a *a, const __global stored_b *b,
                            __global stored_c *c, const Product p) {
    long index = get_global_id(0);
    const long column = take_digit(&index, p.n);
    const long row = take_digit(&index, p.m);
    const long split = take_digit(&index, p.splits);
    if (index >= p.count) return;
    const Offsets at = locate(&p, index);
    const long first = split * p.depth;
    a += at.a + row * p.a.row + first * p.a.column;
    b += at.b + first * p.b.row + column * p.b.column;
    value sum = 0;
#pragma unroll 4
    for (int left = min(p.depth, p.k - first); left > 0; left--) {
        sum = multiply_add(widen_a(*a), widen_b(*b), sum);
        a += p.a.column;
        b += p.b.row;
    }
    update(&p, c + at.c + split * p.split_stride + row * p.c.row + column * p.c.column, sum);
}

// Adds the parts of a split product in a fixed order. `parts` holds a row-major result a split.
// Neighbouring work-items take neighbouring outputs, and p.lanes of them share each.
__kernel void matmul_combine(const __global value *parts, const __global value *unused,
                             __global stored_c *c, const Product p) {
    __local value shares[GROUP];
    const int id = get_local_id(0), lanes = p.lanes, across = get_local_size(0) / lanes;
    const int lane = id / across;
    long index = get_group_id(0) * across + id % across;
    const bool is_output = index < p.split_stride;

    value total = 0;
    // Summing in runs keeps rounding errors from growing with the number of parts.
    for (long start = lane; is_output && start < p.splits; start += RUN * lanes) {
        const long end = min(start + RUN * lanes, p.splits);
        value sum = 0;
#pragma unroll 8
        for (long split = start; split < end; split += lanes)
            sum += parts[split * p.split_stride + index];
        total += sum;
    }
    shares[id] = total;
    synchronize_local();
    if (lane || !is_output) return;
    for (int other = 1; other < lanes; other++) total += shares[id + other * across];
    const long column = take_digit(&index, p.n);
    const long row = take_digit(&index, p.m);
    update(&p, c + locate(&p, index).c + row * p.c.row + column * p.c.column, total);
}
