// QR factorisation. Follows linalg_householder.cl. Defined by the host: PANEL and MAX_GROUP.

// Loads that a work-item of a panel issues together.
#define BATCH 8

// `q` is (count, rows, inner) and `r` is (count, inner, columns).
kernel void qr_small(teaming plan, local scalar *tiles, global const scalar *source, layout at,
                     global scalar *q, global scalar *r, int rows, int columns, int inner,
                     int wants_q)
{
    team t = join_team(plan, tiles);
    const int pitch = rows | 1, reflectors = min(rows, columns);
    local scalar *taus = t.tile, *tile = t.tile + reflectors;
    load_tile(t, tile, 1, pitch, source, at, position(at, t.unit, 0, 0), rows, columns);
    synchronize_local();
    triangularize(t, tile, taus, pitch, rows, columns);
    for (int j = t.lane; j < columns; j += t.lanes)
        for (int i = 0; i < inner; i++)
            r[(t.unit * inner + i) * columns + j] = i <= j ? tile[j * pitch + i] : ZERO;
    synchronize_local();
    t = resting_unless(t, wants_q);
    expand_reflectors(t, tile, taus, pitch, rows, reflectors, inner);
    store_tile(t, tile, 1, pitch, q + t.unit * rows * inner, inner, rows, inner);
}

// Kahan's summation, which keeps the error of a long column from growing with its length.
typedef struct {
    scalar sum, lost;
} running_sum;

INLINE running_sum accumulate(running_sum total, scalar term)
{
    term -= total.lost;
    const running_sum next = {total.sum + term, (total.sum + term - total.sum) - term};
    return next;
}

// The sum of conj(x[i]) y[i] scale^2 over i = first, first + step and so on.
STEP scalar strided_dot(global const scalar *x, global const scalar *y, real scale, long first,
                        int step, long end)
{
    running_sum total = {ZERO, ZERO};
    for (; first < end; first += BATCH * step) {
        scalar part = ZERO;
#pragma unroll
        for (int b = 0; b < BATCH; b++) {
            const long i = first + b * step;
            const scalar left = i < end ? x[i] : ZERO, right = i < end ? y[i] : ZERO;
            part += multiply(conjugate(left * scale), right * scale);
        }
        total = accumulate(total, part);
    }
    return total.sum;
}

// The largest, or else the sum, of a value from each work-item.
INLINE real combine(local scalar *shared, real value, bool largest)
{
    const int item = get_local_id(0), items = get_local_size(0);
    shared[item] = from_real(value);
    synchronize_local();
    for (int active = MAX_GROUP / 2; active; active /= 2) {
        if (item < active && item + active < items) {
            const real own = real_part(shared[item]), other = real_part(shared[item + active]);
            shared[item] = from_real(largest ? fmax(own, other) : own + other);
        }
        synchronize_local();
    }
    const real result = real_part(shared[0]);
    synchronize_local();
    return result;
}

// Subtracts v times `weights` from columns `first` to `end` of one row.
STEP void update_row(global scalar *row, long pitch, scalar v, local const scalar *weights,
                     int first, int end)
{
    for (; first < end; first += BATCH) {
        scalar held[BATCH];
#pragma unroll
        for (int b = 0; b < BATCH; b++)
            held[b] = first + b < end ? row[(first + b) * pitch] : ZERO;
#pragma unroll
        for (int b = 0; b < BATCH; b++)
            if (first + b < end)
                row[(first + b) * pitch] = held[b] - multiply(v, weights[first + b]);
    }
}

// A group factors `width` columns of one matrix, from (start, start) down, and leaves R there with
// zeros under it. The same places in `all_v` and `all_y` receive V and Y, where the product of the
// reflectors is I - conj(Y) V^H: so kept, they can be applied without conjugating an operand.
// All three are column-major with columns `pitch` apart.
kernel void qr_panel(global scalar *work, long size, global scalar *all_v, global scalar *all_y,
                     long reflectors_size, long pitch, long height, long start, int width)
{
    local scalar shared[MAX_GROUP], weights[PANEL];
    const int item = get_local_id(0), items = get_local_size(0), lanes = items / width;
    const long rows = height - start, corner = start * pitch + start;
    global scalar *a = work + get_group_id(0) * size + corner;
    global scalar *v = all_v + get_group_id(0) * reflectors_size + corner;
    global scalar *y = all_y + get_group_id(0) * reflectors_size + corner;

    ASSUME(width > 0);
    for (int k = 0; k < width; k++) {
        global scalar *x = a + k * pitch, *own_v = v + k * pitch;
        const scalar head = x[k];
        real largest = 0;
#pragma unroll 4
        for (long i = k + 1 + item; i < rows; i += items)
            largest = fmax(largest, largest_part(x[i]));
        largest = combine(shared, largest, true);
        const int exponent = exponent_of(fmax(largest, largest_part(head)));
        const real scale = power_of_two(-exponent);
        const scalar squares = strided_dot(x, x, scale, k + 1 + item, items, rows);
        const reflector h =
            make_reflector(head, largest, combine(shared, real_part(squares), false), exponent);
        synchronize_global();
        for (long i = item; i < rows; i += items) {
            own_v[i] = i < k ? ZERO : i == k ? ONE : multiply(x[i] * h.scale, h.factor);
            if (i >= k)
                x[i] = i == k ? h.beta : ZERO;
        }
        synchronize_global();

        // The products of v with the earlier columns of V and the later columns of the panel.
        const int j = item / lanes;
        if (j < width && j != k)
            shared[item] =
                strided_dot(own_v, (j < k ? v : a) + j * pitch, 1, k + item % lanes, lanes, rows);
        synchronize_local();
        if (item < width && item != k) {
            scalar sum = ZERO;
            for (int lane = 0; lane < lanes; lane++)
                sum += shared[item * lanes + lane];
            weights[item] = multiply(conjugate(h.tau), sum);
        }
        synchronize_global();

        for (long i = item; i < rows; i += items) {
            scalar entry = conjugate(multiply(h.tau, own_v[i]));
#pragma unroll 8
            for (int earlier = 0; earlier < k; earlier++)
                entry -= multiply(y[earlier * pitch + i], weights[earlier]);
            y[k * pitch + i] = entry;
            if (i >= k)
                update_row(a + i, pitch, own_v[i], weights, k + 1, width);
        }
        synchronize_global();
    }
}

// A panel of one column in two kernels, with one work-item per row. The column starts at `corner` of
// each of `count` matrices, and `largest` has its largest modulus.

// Saves the head, and leaves in V the tail brought near 1, whose norm the host then takes.
kernel void qr_scale_column(global const scalar *work, long size, global scalar *all_v,
                            long reflectors_size, long corner, long rows, long count,
                            global const real *largest, global scalar *heads)
{
    const long matrix = get_global_id(0) / rows, i = get_global_id(0) - matrix * rows;
    if (matrix >= count)
        return;
    const scalar entry = work[matrix * size + corner + i];
    const real scale = power_of_two(-exponent_of(largest[matrix]));
    if (i == 0)
        heads[matrix] = entry;
    all_v[matrix * reflectors_size + corner + i] = i ? entry * scale : ZERO;
}

kernel void qr_reflect_column(global scalar *work, long size, global scalar *all_v,
                              global scalar *all_y, long reflectors_size, long corner, long rows,
                              long count, global const real *largest, global const scalar *heads,
                              global const real *tail_norms)
{
    const long matrix = get_global_id(0) / rows, i = get_global_id(0) - matrix * rows;
    if (matrix >= count)
        return;
    const long at = matrix * reflectors_size + corner + i;
    const real tail = tail_norms[matrix];
    const reflector h =
        make_reflector(heads[matrix], tail, tail * tail, exponent_of(largest[matrix]));
    const scalar v = i ? multiply(all_v[at], h.factor) : ONE;
    work[matrix * size + corner + i] = i ? ZERO : h.beta;
    all_v[at] = v;
    all_y[at] = conjugate(multiply(h.tau, v));
}
