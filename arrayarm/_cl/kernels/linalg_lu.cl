// Gaussian elimination with partial pivoting, for solutions and determinants.
// Defined by the host: PANEL (columns factored at a time) and MAX_GROUP.
//
// Right-hand sides are eliminated as further columns, so L is never needed again. Each pivot is
// also written to `diagonal`, negated if rows were exchanged, for the determinant.

// Rows that a work-item of a panel updates together, to keep loads in flight.
#define ROWS_IN_FLIGHT 4
// Work-items that merge the group's candidates for a pivot.
#define MERGERS 16

// NaN wins, so that it reaches the result and is not taken for a singular matrix.
INLINE real pivot_merit(scalar candidate)
{
    const real merit = sum_of_parts(candidate);
    return isnan(merit) ? INFINITY : merit;
}

// Exactly 1 for a repeated row, so that it cancels, however the device rounds a quotient.
INLINE scalar multiplier(scalar entry, scalar pivot)
{
    if (is_zero(pivot))
        return ZERO;
    return is_zero(entry - pivot) ? ONE : divide(entry, pivot);
}

STEP void subtract_row(local scalar *row, local const scalar *other,
                       scalar factor, int first, int end)
{
#pragma unroll 4
    for (int j = first; j < end; j++)
        row[j] -= multiply(factor, other[j]);
}

// A team takes one matrix and up to `chunk` of its `sides` right-hand sides. With no sides,
// `result` is the diagonal; otherwise it is the solution.
kernel void lu_small(teaming plan, local scalar *tiles, global const scalar *a, layout a_at,
                     global const scalar *b, layout b_at, global scalar *result,
                     global int *singular, int n, long sides, int chunk)
{
    ASSUME(n > 0);
    const team t = join_team(plan, tiles);
    const long chunks = sides ? (sides + chunk - 1) / chunk : 1;
    const long matrix = t.unit / chunks, first_side = (t.unit - matrix * chunks) * chunk;
    const int pitch = (n + chunk) | 1, width = n + min((long)chunk, sides - first_side);
    local scalar *tile = t.tile;
    load_tile(t, tile, pitch, 1, a, a_at, position(a_at, matrix, 0, 0), n, n);
    load_tile(t, tile + n, pitch, 1, b, b_at, position(b_at, matrix, 0, first_side), n, width - n);
    synchronize_local();

    for (int k = 0; k < n; k++) {
        int best = k;
        real best_merit = -1;
        for (int i = t.lane == IDLE ? n : k; i < n; i++) {
            const real merit = pivot_merit(tile[i * pitch + k]);
            best = merit > best_merit ? i : best;
            best_merit = fmax(merit, best_merit);
        }
        const scalar pivot = tile[best * pitch + k];
        if (t.lane == 0 && !sides)
            result[matrix * n + k] = best == k ? pivot : -pivot;
        if (t.lane == 0 && sides && is_zero(pivot))
            atomic_or(singular, 1);
        synchronize_local();
        for (int j = k + t.lane; j < width; j += t.lanes) {
            const scalar displaced = tile[k * pitch + j];
            tile[k * pitch + j] = tile[best * pitch + j];
            tile[best * pitch + j] = displaced;
        }
        synchronize_local();
        for (int i = k + 1 + t.lane; i < n; i += t.lanes)
            subtract_row(tile + i * pitch, tile + k * pitch, multiplier(tile[i * pitch + k], pivot),
                         k + 1, width);
        synchronize_local();
    }

    for (int k = sides ? n - 1 : -1; k >= 0; k--) {
        for (int j = n + t.lane; j < width; j += t.lanes)
            tile[k * pitch + j] = divide(tile[k * pitch + j], tile[k * pitch + k]);
        synchronize_local();
        for (int i = t.lane; i < k; i += t.lanes)
            subtract_row(tile + i * pitch, tile + k * pitch, tile[i * pitch + k], n, width);
        synchronize_local();
    }
    global scalar *solution = result + matrix * n * sides + first_side;
    store_tile(t, tile + n, pitch, 1, solution, sides, n, width - n);
}

// The rest works on column-major matrices with n rows, whose columns are `pitch` apart and which
// are themselves `size` apart.

typedef struct {
    real merit;
    int row;
} candidate;

INLINE candidate better(candidate best, real merit, int row)
{
    const bool wins = (merit > best.merit) | ((merit == best.merit) & (row < best.row));
    best.merit = wins ? merit : best.merit;
    best.row = wins ? row : best.row;
    return best;
}

// Brings rows k and below of a panel's column k up to date, given that column of U, and finishes
// column k - 1 of L on the way. Returns the best pivot among this work-item's rows.
STEP candidate update_column(global scalar *panel, long pitch, int rows, int k,
                             local const scalar *u, scalar last_pivot)
{
    const int items = get_local_size(0);
    global scalar *column = panel + k * pitch;
    candidate best = {-1, k};
    for (int first = k + get_local_id(0); first < rows; first += ROWS_IN_FLIGHT * items) {
        int row[ROWS_IN_FLIGHT];
        scalar value[ROWS_IN_FLIGHT], last[ROWS_IN_FLIGHT];
#pragma unroll
        for (int r = 0; r < ROWS_IN_FLIGHT; r++) {
            // Past the end, the first row is done again.
            row[r] = first + r * items < rows ? first + r * items : first;
            value[r] = column[row[r]];
            last[r] = k ? column[row[r] - pitch] : ZERO;
        }
#pragma unroll 8
        for (int j = 0; j < k - 1; j++) {
#pragma unroll
            for (int r = 0; r < ROWS_IN_FLIGHT; r++)
                value[r] -= multiply(panel[j * pitch + row[r]], u[j]);
        }
#pragma unroll
        for (int r = 0; r < ROWS_IN_FLIGHT; r++) {
            if (k) {
                last[r] = multiplier(last[r], last_pivot);
                value[r] -= multiply(last[r], u[k - 1]);
                column[row[r] - pitch] = last[r];
                column[row[r]] = value[r];
            }
            best = better(best, pivot_merit(value[r]), row[r]);
        }
    }
    return best;
}

// A group factors `width` columns of one matrix, from (start, start) down. Crout's order writes
// each element once or twice, where a rank-one update would write the whole panel for each column.
kernel void lu_panel(global scalar *work, long size, long pitch, int n, int start, int width,
                     global int *exchanges, global scalar *diagonal, global int *singular)
{
    local scalar u[PANEL][PANEL + 1]; // by columns
    local scalar pivot_row[PANEL];
    local candidate candidates[MAX_GROUP], merged[MERGERS];
    const long matrix = get_group_id(0);
    const int item = get_local_id(0), items = get_local_size(0), rows = n - start;
    global scalar *panel = work + matrix * size + start * pitch + start;

    ASSUME(width > 0);
    scalar pivot = ZERO;
    for (int k = 0; k < width; k++) {
        candidates[item] = update_column(panel, pitch, rows, k, u[k], pivot);
        synchronize_global();
        for (int m = item; m < MERGERS; m += items) {
            candidate best = {-1, k};
#pragma unroll 4
            for (int other = m; other < items; other += MERGERS)
                best = better(best, candidates[other].merit, candidates[other].row);
            merged[m] = best;
        }
        synchronize_local();
        if (item < width) {
            candidate best = merged[0];
#pragma unroll
            for (int m = 1; m < MERGERS; m++)
                best = better(best, merged[m].merit, merged[m].row);
            global scalar *column = panel + item * pitch;
            const scalar displaced = column[k], entry = column[best.row];
            column[best.row] = displaced;
            pivot_row[item] = entry;
            if (item == k) {
                exchanges[matrix * PANEL + k] = best.row;
                diagonal[matrix * n + start + k] = best.row == k ? entry : -entry;
                if (is_zero(entry))
                    atomic_or(singular, 1);
            }
        }
        synchronize_local();
        pivot = pivot_row[k];
        if (item < width) {
            scalar entry = pivot_row[item];
            if (item > k) {
#pragma unroll 4
                for (int j = 0; j < k; j++)
                    entry -= multiply(pivot_row[j], u[item][j]);
                u[item][k] = entry;
            }
            panel[item * pitch + k] = entry;
        }
        synchronize_global();
    }
    global scalar *last = panel + (width - 1) * pitch;
    for (int i = width + item; i < rows; i += items)
        last[i] = multiplier(last[i], pivot);
}

// The row whose contents the exchanges bring to `row`.
INLINE int origin_of(int row, local const int *exchanges, int width)
{
    for (int k = width - 1; k >= 0; k--)
        row = row == k ? exchanges[k] : row == exchanges[k] ? k : row;
    return row;
}

// Applies a panel's exchanges to the `columns` on its right, and solves for their rows of U.
// PANEL work-items take a column, and `spread` groups take a matrix.
kernel void lu_rows(global scalar *work, long size, long pitch, int start, int width, long columns,
                    long spread, global const int *all_exchanges)
{
    local scalar lower[PANEL][PANEL]; // by columns
    local scalar solved[MAX_GROUP];
    local int exchanges[PANEL];
    const long matrix = get_group_id(0) / spread;
    const int item = get_local_id(0), items = get_local_size(0);
    const int row = item % PANEL, slot = item / PANEL, slots = items / PANEL;
    const long index = (get_group_id(0) - matrix * spread) * slots + slot;
    const bool busy = slot < slots && index < columns && row < width;
    global scalar *panel = work + matrix * size + start * pitch + start;
    global scalar *column = panel + (width + index) * pitch;

    for (int j = slot; j < width && slot < slots && row < width; j += slots)
        lower[j][row] = panel[j * pitch + row];
    if (item < width)
        exchanges[item] = all_exchanges[matrix * PANEL + item];
    synchronize_local();

    scalar value = ZERO, displaced = ZERO;
    int below = 0; // the row under the diagonal block that this work-item refills, if any
    if (busy) {
        below = exchanges[row] < width ? 0 : exchanges[row];
        for (int k = row + 1; k < width; k++)
            below = exchanges[k] == below ? 0 : below;
        value = column[origin_of(row, exchanges, width)];
        if (below)
            displaced = column[origin_of(below, exchanges, width)];
    }
    synchronize_global();
    if (below)
        column[below] = displaced;

    for (int k = 0; k < width; k++) {
        if (row == k)
            solved[item] = value;
        synchronize_local();
        if (busy && row > k)
            value -= multiply(lower[k][row], solved[slot * PANEL + k]);
    }
    if (busy)
        column[row] = value;
}

// Solves in place with rows and columns `start` to `end` of U. A group takes one right-hand side.
kernel void lu_substitute(global scalar *work, long size, long pitch, int n, long sides, int start,
                          int end)
{
    local scalar upper[PANEL][PANEL]; // by columns
    local scalar solved[PANEL];
    const long matrix = get_group_id(0) / sides;
    const int item = get_local_id(0), items = get_local_size(0);
    global const scalar *u = work + matrix * size;
    global scalar *x = work + matrix * size + (n + get_group_id(0) - matrix * sides) * pitch;

    ASSUME(end > start);
    for (int stop = end; stop > start; stop -= PANEL) {
        const int first = max(start, stop - PANEL), width = stop - first;
        for (int e = item; e < width * PANEL; e += items)
            if (e % PANEL < width)
                upper[e / PANEL][e % PANEL] = u[(first + e / PANEL) * pitch + first + e % PANEL];
        scalar value = item < width ? x[first + item] : ZERO;
        synchronize_local();
        for (int k = width - 1; k >= 0; k--) {
            if (item == k)
                solved[k] = divide(value, upper[k][k]);
            synchronize_local();
            if (item < k)
                value -= multiply(upper[k][item], solved[k]);
        }
        if (item < width)
            x[first + item] = solved[item];
        for (int i = start + item; i < first; i += items) {
            scalar sum = ZERO;
#pragma unroll 16
            for (int k = 0; k < width; k++)
                sum += multiply(u[(first + k) * pitch + i], solved[k]);
            x[i] -= sum;
        }
        synchronize_global();
    }
}

// The product of each row of `diagonal`; or, if `logarithmic`, its sign and the logarithm of its
// modulus. The exponent is carried apart, so that no partial product overflows or underflows.
kernel void lu_determinant(global const scalar *diagonal, long count, int n, int logarithmic,
                           global scalar *result, global real *logarithms)
{
    const long matrix = get_global_id(0);
    if (matrix >= count)
        return;
    scalar product = ONE;
    int exponent = 0;
    bool singular = false;
    for (int k = 0; k < n; k++) {
        const scalar pivot = diagonal[matrix * n + k];
        const int own = exponent_of(largest_part(pivot));
        product = multiply(product, pivot * power_of_two(-own));
        const int excess = exponent_of(largest_part(product));
        product *= power_of_two(-excess);
        exponent += own + excess;
        singular |= is_zero(pivot);
    }
    if (!is_finite(product))
        exponent = 0;
    if (!logarithmic) {
        result[matrix] = singular ? ZERO : ldexp(product, exponent);
        return;
    }
    // As much of the exponent as fits goes back, so that a logarithm near zero does not cancel.
    const int restored = clamp(exponent, -MAX_EXPONENT / 2, MAX_EXPONENT / 2);
    const real size = modulus(product);
    const real logarithm = log(size * power_of_two(restored)) +
                           (exponent - restored) * LITERAL(0.69314718055994530942);
#if COMPLEX
    const scalar unit = product / size;
#else
    const scalar unit = isnan(product) ? product : copysign((real)1, product);
#endif
    result[matrix] = singular ? ZERO : unit;
    logarithms[matrix] = singular ? -INFINITY : logarithm;
}
