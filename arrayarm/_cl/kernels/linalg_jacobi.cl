// Eigenvalues and singular values of small square matrices by Jacobi rotations, on column-major
// tiles. Follows linalg_householder.cl. Defined by the host: MAX_SWEEPS.
//
// A team has a lane for each pair of columns. Matrices arrive with their largest element near 1.

// The exponent of a matrix that holds NaN or infinity. Its copy is zero, so it needs no rotations.
#define NOT_FINITE (MAX_EXPONENT + 1)

// Copies each matrix, divided by a power of two that `exponents` receives, to the row-major
// `target`. If `hermitian`, only the lower triangle is read, and the upper is made from it.
kernel void jacobi_equilibrate(teaming plan, local scalar *tiles, global const scalar *source,
                               layout at, global scalar *target, global int *exponents,
                               global int *not_finite, long rows, int columns, int hermitian)
{
    const team t = join_team(plan, tiles);
    // The lanes are a multiple of the columns.
    const int j = t.lane % columns, step = t.lanes / columns;
    const long first_row = t.lane == IDLE ? rows : t.lane / columns;

    real largest = 0;
    bool finite = true;
    for (long i = first_row; i < rows; i += step) {
        scalar entry = hermitian && i < j ? ZERO : source[position(at, t.unit, i, j)];
        if (hermitian && i == j)
            entry = from_real(real_part(entry));
        largest = fmax(largest, largest_part(entry));
        finite &= is_finite(entry);
    }
    if (!finite)
        atomic_or(not_finite, 1);
    if (t.lane != IDLE)
        t.tile[t.lane] = from_real(finite ? largest : INFINITY);
    synchronize_local();

    largest = largest_in(t.tile, 0, t.lanes);
    const int exponent = isfinite(largest) ? exponent_of(largest) : NOT_FINITE;
    const real scale = power_of_two(-exponent);
    if (t.lane == 0)
        exponents[t.unit] = exponent;
    for (long i = first_row; i < rows; i += step) {
        const bool mirrored = hermitian && i < j;
        scalar entry = source[position(at, t.unit, mirrored ? j : i, mirrored ? i : j)];
        if (hermitian && i == j)
            entry = from_real(real_part(entry));
        entry = (mirrored ? conjugate(entry) : entry) * scale;
        target[(t.unit * rows + i) * columns + j] = exponent == NOT_FINITE ? ZERO : entry;
    }
}

// The copying alone, with one work-item per element, for matrices too tall for one team.
kernel void jacobi_scale(global const scalar *source, layout at, global scalar *target,
                         global const int *exponents, long count, long rows, int columns)
{
    const long index = get_global_id(0), row = index / columns, matrix = row / rows;
    if (matrix >= count)
        return;
    const scalar entry = source[position(at, matrix, row - matrix * rows, index - row * columns)];
    const int exponent = exponents[matrix];
    target[index] = exponent == NOT_FINITE ? ZERO : entry * power_of_two(-exponent);
}

// A lane's pair in one of the (n - 1) | 1 rounds of a round robin, in order. It has none if the
// second is not below n.
INLINE int2 pair_of(team t, int round, int n)
{
    const int rounds = (n - 1) | 1;
    if (t.lane == IDLE)
        return (int2)(0, n);
    if (t.lane == 0)
        return (int2)(round, rounds);
    const int ahead = round + t.lane, behind = round - t.lane;
    const int p = ahead < rounds ? ahead : ahead - rounds;
    const int q = behind < 0 ? behind + rounds : behind;
    return (int2)(min(p, q), max(p, q));
}

// Holds 1 - cosine and not the cosine, whose rounding would let lengths drift.
typedef struct {
    scalar sine;
    real versine;
    real shift; // from the first diagonal element to the second
} rotation;

// The smallest rotation that makes [[first, off], [conj(off), second]] diagonal.
STEP rotation make_rotation(real first, real second, scalar off)
{
    const real size = modulus(off), gap = (second - first) / 2;
    const real tangent = copysign(size / (fabs(gap) + hypot(gap, size)), gap);
    const real secant = sqrt(1 + tangent * tangent), sine = tangent / secant;
    const rotation r = {off / size * sine, sine * tangent / (1 + secant), tangent * size};
    return r;
}

STEP void rotate_vectors(local scalar *p, local scalar *q, int step, int n,
                         scalar sine, real versine)
{
#pragma unroll 2
    for (int i = 0; i < n * step; i += step) {
        const scalar x = p[i], y = q[i];
        p[i] = x - (multiply(conjugate(sine), y) + versine * x);
        q[i] = y + (multiply(sine, x) - versine * y);
    }
}

INLINE void rotate_columns(local scalar *tile, int pitch, int n, int2 pair, rotation r)
{
    rotate_vectors(tile + pair.x * pitch, tile + pair.y * pitch, 1, n, r.sine, r.versine);
}

STEP void set_identity(team t, local scalar *tile, int pitch, int n)
{
    for (int j = t.lane; j < n; j += t.lanes)
        for (int i = 0; i < n; i++)
            tile[j * pitch + i] = i == j ? ONE : ZERO;
}

// Whether any team of the group rotated in this sweep. A matrix that has converged is not changed
// by further sweeps, so its result does not depend on its neighbours.
INLINE bool any_rotated(local int *sweeps_needed, int sweep, bool rotated)
{
    if (rotated)
        atomic_max(sweeps_needed, sweep + 1);
    synchronize_local();
    const bool found = *sweeps_needed > sweep;
    synchronize_local();
    return found;
}

// The place of keys[j * step] in a stable ascending order.
STEP int rank_of(local const scalar *keys, int step, int n, int j)
{
    const real own = real_part(keys[j * step]);
    int rank = 0;
    for (int i = 0; i < n; i++) {
        const real other = real_part(keys[i * step]);
        rank += other < own || (other == own && i < j);
    }
    return rank;
}

kernel void jacobi_eigh(teaming plan, local scalar *tiles, global const scalar *source, layout at,
                        global const int *exponents, global real *values, global scalar *vectors,
                        int n, int wants_vectors)
{
    local int sweeps_needed;
    ASSUME(n > 0);
    const team t = join_team(plan, tiles);
    const int pitch = n | 1, vector_length = wants_vectors ? n : 0;
    local scalar *a = t.tile, *v = t.tile + n * pitch;
    load_tile(t, a, 1, pitch, source, at, position(at, t.unit, 0, 0), n, n);
    set_identity(t, v, pitch, vector_length);
    if (get_local_id(0) == 0)
        sweeps_needed = 0;
    synchronize_local();

    bool unfinished = true;
    for (int sweep = 0; sweep < MAX_SWEEPS && unfinished; sweep++) {
        bool rotated = false;
        for (int round = 0; round < ((n - 1) | 1); round++) {
            const int2 pair = pair_of(t, round, n);
            const int p = pair.x, q = pair.y;
            rotation r = {ZERO, 0, 0};
            real first = 0, second = 0;
            bool rotating = false;
            if (q < n) {
                const scalar off = a[q * pitch + p];
                first = real_part(a[p * pitch + p]);
                second = real_part(a[q * pitch + q]);
                rotating = sum_of_parts(off) > EPSILON / 2 * (sqrt(fabs(first * second)) + EPSILON);
                if (rotating) {
                    r = make_rotation(first, second, off);
                    rotate_columns(a, pitch, n, pair, r);
                    rotate_columns(v, pitch, vector_length, pair, r);
                }
            }
            synchronize_local();
            if (rotating) {
                rotate_vectors(a + p, a + q, pitch, n, conjugate(r.sine), r.versine);
                a[p * pitch + p] = from_real(first - r.shift);
                a[q * pitch + q] = from_real(second + r.shift);
                a[p * pitch + q] = a[q * pitch + p] = ZERO;
            }
            rotated |= rotating;
            synchronize_local();
        }
        unfinished = any_rotated(&sweeps_needed, sweep, rotated);
    }

    for (int j = t.lane; j < n; j += t.lanes) {
        const int rank = rank_of(a, pitch + 1, n, j), exponent = exponents[t.unit];
        const real valid = exponent == NOT_FINITE ? NAN : 1;
        values[t.unit * n + rank] = real_part(a[j * pitch + j]) * power_of_two(exponent) * valid;
        for (int i = 0; i < vector_length; i++)
            vectors[(t.unit * n + i) * n + rank] = v[j * pitch + i] * valid;
    }
}

// Makes a pair of columns of `a` orthogonal, and returns whether they needed it.
STEP bool orthogonalize(local scalar *a, local scalar *v, int pitch, int n, int vector_length,
                        int2 pair)
{
    real first = 0, second = 0;
    scalar off = ZERO;
#pragma unroll 2
    for (int i = 0; i < n; i++) {
        const scalar x = a[pair.x * pitch + i], y = a[pair.y * pitch + i];
        first += squared_modulus(x);
        second += squared_modulus(y);
        off += multiply(conjugate(x), y);
    }
    // A dependent column would shrink for ever, so one far below rounding error is left alone.
    if (!(fmin(first, second) > EPSILON * EPSILON * EPSILON &&
          modulus(off) > EPSILON * sqrt(n * first) * sqrt(second)))
        return false;
    const rotation r = make_rotation(first, second, off);
    rotate_columns(a, pitch, n, pair, r);
    rotate_columns(v, pitch, vector_length, pair, r);
    return true;
}

// One-sided Jacobi: A V gets orthogonal columns, whose lengths are the singular values. U comes
// from a QR factorisation of those columns, and so is unitary even where they are zero.
kernel void jacobi_svd(teaming plan, local scalar *tiles, global const scalar *source, layout at,
                       global const int *exponents, global real *values, global scalar *u,
                       global scalar *vh, int n, int wants_vectors)
{
    local int sweeps_needed;
    ASSUME(n > 0);
    const team t = join_team(plan, tiles);
    const int pitch = n | 1, vector_length = wants_vectors ? n : 0;
    local scalar *keys = t.tile, *a = keys + n, *v = a + n * pitch;
    load_tile(t, a, 1, pitch, source, at, position(at, t.unit, 0, 0), n, n);
    set_identity(t, v, pitch, vector_length);
    if (get_local_id(0) == 0)
        sweeps_needed = 0;
    synchronize_local();

    bool unfinished = true;
    for (int sweep = 0; sweep < MAX_SWEEPS && unfinished; sweep++) {
        bool rotated = false;
        for (int round = 0; round < ((n - 1) | 1); round++) {
            const int2 pair = pair_of(t, round, n);
            if (pair.y < n)
                rotated |= orthogonalize(a, v, pitch, n, vector_length, pair);
            synchronize_local();
        }
        unfinished = any_rotated(&sweeps_needed, sweep, rotated);
    }

    for (int j = t.lane; j < n; j += t.lanes) {
        const int exponent = exponent_of(largest_in(a + j * pitch, 0, n));
        const real length = sqrt(squares_in(a + j * pitch, 0, n, exponent));
        keys[j] = from_real(-length * power_of_two(exponent));
    }
    synchronize_local();
    for (int j = t.lane; j < n; j += t.lanes) {
        const int rank = rank_of(keys, 1, n, j);
        values[t.unit * n + rank] = fabs(real_part(keys[j])) * power_of_two(exponents[t.unit]);
        for (int i = 0; i < vector_length; i++)
            vh[(t.unit * n + rank) * n + i] = conjugate(v[j * pitch + i]);
    }
    synchronize_local();

    // The tile of V is now free for the sorted columns, and then that of A for the taus.
    const team finishing = resting_unless(t, wants_vectors);
    local scalar *sorted = wants_vectors ? v : a;
    for (int j = finishing.lane; j < n; j += t.lanes) {
        const int rank = rank_of(keys, 1, n, j);
        for (int i = 0; i < n; i++)
            sorted[rank * pitch + i] = a[j * pitch + i];
    }
    synchronize_local();
    triangularize(finishing, sorted, a, pitch, n, n);
    for (int j = finishing.lane; j < n; j += t.lanes)
        keys[j] = real_part(sorted[j * pitch + j]) < 0 ? -ONE : ONE;
    synchronize_local();
    expand_reflectors(finishing, sorted, a, pitch, n, n, n);
    for (int j = finishing.lane; j < n; j += t.lanes)
        for (int i = 0; i < n; i++)
            u[(t.unit * n + i) * n + j] = sorted[j * pitch + i] * real_part(keys[j]);
}
