// For a square product whose operands are laid out as each other's transposes. If they are the same
// memory, copies the result's lower half over its upper. A work-item takes ROWS rows of a column.

__kernel void matmul_mirror(const __global value *a, const __global value *b, __global value *c,
                            const Product p) {
    long index = get_global_id(0);
    const long column = take_digit(&index, p.n);
    const long top = take_digit(&index, blocks(p.m, ROWS)) * ROWS;
    if (index >= p.count || top >= column) return;
    const Offsets at = locate(&p, index);
    if (a + at.a != b + at.b) return;
    c += at.c;
    value line[ROWS];
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        line[i] = c[column * p.c.row + min(top + i, column) * p.c.column];
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        if (top + i < column) c[(top + i) * p.c.row + column * p.c.column] = line[i];
}
