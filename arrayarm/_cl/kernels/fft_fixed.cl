// A pass that is compiled for its line. The first stage reads global memory and the last writes it,
// so local memory only exchanges values between stages. Follows fft_common.cl. Defined by the host:
//   LENGTH, LANES, LINES      a line's elements and work-items, and the lines of a group
//   HELD                      the most elements that a work-item holds
//   PITCH, PARTS              the room for a line, and 2 if that holds one part of it at a time
//   FLAGS, SOURCE_FORM, TARGET_FORM, IS_LAST      as in a pass, whose conjugations stay arguments
//   FIRST_RADIX, LAST_RADIX, STAGES               the last is the calls for the later stages
//   butterflies(held, radix)

#if PARTS == 1
typedef scalar cell;
#else
typedef real cell;
#endif

// Neighbouring work-items take neighbouring lines if `across`, or else neighbouring butterflies.
INLINE uint slot_of(bool across)
{
    return across ? (uint)get_local_id(0) % LINES : (uint)get_local_id(0) / LANES;
}

INLINE uint lane_of(bool across)
{
    return across ? (uint)get_local_id(0) / LINES : (uint)get_local_id(0) % LANES;
}

// held[i] is value i % radix of a work-item's butterfly number i / radix. Work-items that have none
// left repeat the last butterfly, or the last line, and store nothing.
#define EACH_HELD(radix) \
    _Pragma("unroll") for (uint i = 0; i < HELD; i++) if (i / radix * LANES < LENGTH / radix)

INLINE bool is_own(uint i, uint radix, uint lane)
{
    return (i / radix + 1) * LANES <= LENGTH / radix || lane + i / radix * LANES < LENGTH / radix;
}

INLINE uint butterfly_of(uint i, uint radix, uint lane)
{
    return is_own(i, radix, lane) ? lane + i / radix * LANES : LENGTH / radix - 1;
}

// Of what a first stage reads, or a last one writes.
INLINE uint index_of(uint i, uint radix, uint lane)
{
    return butterfly_of(i, radix, lane) + i % radix * (LENGTH / radix);
}

// Terms k and n - k are untangled together, so in the last of several passes the second half of a
// group has the lines that mirror those of the first. p.lines then counts the pairs.
#define PAIRED (TARGET_FORM == TANGLED && !(FLAGS & IS_WHOLE))
#define OWN_LINES (PAIRED ? LINES / 2 : LINES)

INLINE ulong line_of(uint slot) { return get_group_id(0) * (ulong)OWN_LINES + slot % OWN_LINES; }

INLINE place place_of(pass p, uint slot)
{
    const long gap = p.gap;
    place at = find_place(p, min(line_of(slot), (ulong)p.lines - 1), PAIRED ? gap / 2 + 1 : gap);
    if (PAIRED && slot >= OWN_LINES && at.start)
        at.start = gap - at.start;
    return at;
}

INLINE void first_stage(scalar *held, pass p, global const real *source,
                        global const scalar *weights)
{
    const uint lane = lane_of(FLAGS & LOAD_ACROSS);
    const place at = place_of(p, slot_of(FLAGS & LOAD_ACROSS));
    global const real *x = source_of(p, at, source);
    const real sign = p.flags & CONJUGATE_SOURCE ? -1 : 1;
    EACH_HELD(FIRST_RADIX) {
        const long first = at.start + butterfly_of(i, FIRST_RADIX, lane) * p.gap;
        const long k = first + i % FIRST_RADIX * (LENGTH / FIRST_RADIX) * p.gap;
        scalar value = ZERO;
        if (FLAGS & WEIGH_SOURCE) {
            if (k < p.source_length) {
                const scalar root = root_of_unity(k, 2 * p.source_length);
                value = multiply(fetch(p, SOURCE_FORM, x, k, root), weights[k]);
            }
        } else {
            // One factor serves the whole butterfly, and the other is a constant.
            const scalar root = multiply(root_of_unity(first, 2 * p.source_length),
                                         root_of_unity(i % FIRST_RADIX, 2 * FIRST_RADIX));
            value = fetch(p, SOURCE_FORM, x, k, root);
        }
        held[i] = (scalar)(value.x, sign * value.y);
    }
    butterflies(held, FIRST_RADIX);
}

// The stage before made transforms of `span` from `before` shorter ones each. `gap` cells follow
// each of them, which spreads the writes over the banks of local memory.
INLINE void next_stage(scalar *held, local cell *tile, global const scalar *twiddles, uint before,
                       uint span, uint gap, uint radix, bool is_second)
{
    const bool across = FLAGS & STORE_ACROSS, was_across = is_second ? FLAGS & LOAD_ACROSS : across;
    const uint lane = lane_of(across), old_lane = lane_of(was_across);
    const uint old_line = slot_of(was_across) * PITCH;
    const uint old_span = span / before, count = LENGTH / radix;
#pragma unroll
    for (int part = 0; part < PARTS; part++) {
        if (part || !is_second)
            synchronize_local();
        EACH_HELD(before) {
            const uint b = old_lane + i / before * LANES;
            const uint to = old_line + b / old_span * (span + gap) + b % old_span;
            if (is_own(i, before, old_lane))
#if PARTS == 1
                tile[to + i % before * old_span] = held[i];
#else
                tile[to + i % before * old_span] = part ? held[i].y : held[i].x;
#endif
        }
        synchronize_local();
        EACH_HELD(radix) {
            const uint b = butterfly_of(i, radix, lane);
            const uint from = slot_of(across) * PITCH + b + b / span * gap;
            const cell value = tile[from + i % radix * (count + count / span * gap)];
#if PARTS == 1
            held[i] = value;
#else
            held[i] = part ? (scalar)(held[i].x, value) : (scalar)(value, held[i].y);
#endif
        }
    }
    EACH_HELD(radix) {
        global const scalar *roots = twiddles + butterfly_of(i, radix, lane) % span;
        if (span == LENGTH) // a convolution starts its way back
            held[i] = conjugate(multiply(held[i], twiddles[index_of(i, radix, lane)]));
        else if (i % radix)
            held[i] = multiply(held[i], roots[i % radix * span]);
    }
    butterflies(held, radix);
}

kernel __attribute__((reqd_work_group_size(LANES * LINES, 1, 1)))
void fft_fixed(global const real *restrict source, global real *restrict target,
               global const scalar *restrict twiddles, global const scalar *restrict source_weights,
               global const scalar *restrict target_weights, pass p, real scale)
{
    local cell tile[LINES * PITCH];
#if FLAGS & IS_WHOLE
    p.gap = p.span = 1;
#elif IS_LAST
    p.span = p.gap;
#endif
#if FLAGS & IS_INNERMOST
    p.inner = 1;
#endif
#if FLAGS & IS_ADJACENT
    p.stride = SOURCE_FORM == REALS ? 1 : 2;
#endif
    const uint slot = slot_of(FLAGS & STORE_ACROSS), lane = lane_of(FLAGS & STORE_ACROSS);
    const bool has_line = line_of(slot) < p.lines;
    const place at = place_of(p, slot);
    global real *y = target_of(p, TARGET_FORM, at, target);
#if !IS_LAST
    // Each twiddle for the next pass is a root for its butterfly times one that the line shares.
    local scalar all_roots[LINES * (LAST_RADIX | 1)];
    local scalar *roots = all_roots + slot * (LAST_RADIX | 1);
    const long block = (ulong)at.start / (ulong)p.span;
    const long remaining = (ulong)p.gap / (ulong)p.span * LENGTH;
    y += 2 * (at.start + (block * (LENGTH - 1) + lane) * p.span) * p.inner;
    for (uint r = lane; r < LAST_RADIX; r += LANES)
        roots[r] = root_of_unity(block * r * (LENGTH / LAST_RADIX), remaining);
    if (LAST_RADIX == LENGTH) // or else an exchange waits
        synchronize_local();
#endif

    scalar held[HELD];
#pragma unroll
    for (uint i = 0; i < HELD; i++)
        held[i] = ZERO;
    first_stage(held, p, source, source_weights);
    STAGES

#if !IS_LAST
    if (has_line) {
        EACH_HELD(LAST_RADIX) {
            scalar root = root_of_unity(block * butterfly_of(i, LAST_RADIX, lane), remaining);
            if (i % LAST_RADIX)
                root = multiply(root, roots[i % LAST_RADIX]);
            const long position = index_of(i, LAST_RADIX, 0) * (p.span * p.inner);
            if (is_own(i, LAST_RADIX, lane))
                deliver(p, COMPLEXES, y, position, multiply(held[i], root));
        }
    }
#elif TARGET_FORM == TANGLED
    local scalar *line = tile + slot * PITCH;
    synchronize_local();
    EACH_HELD(LAST_RADIX) {
        if (is_own(i, LAST_RADIX, lane))
            line[index_of(i, LAST_RADIX, lane)] = held[i];
    }
    synchronize_local();
    local const scalar *image = PAIRED ? tile + (slot + OWN_LINES) % LINES * PITCH : line;
    const bool is_repeat = slot >= OWN_LINES && (at.start == 0 || 2 * at.start == p.span);
#pragma unroll
    for (uint first = 0; first <= LENGTH / 2; first += LANES) {
        const uint r = first + lane, opposite = at.start ? LENGTH - 1 - r : r ? LENGTH - r : 0;
        const long k = at.start + r * p.span, n = LENGTH * p.span;
        if (has_line && !is_repeat && 2 * k <= n)
            untangle(y, p.inner, k, n, line[r], image[opposite], scale);
    }
#else
    const scalar scales = (scalar)(scale, p.flags & CONJUGATE_TARGET ? -scale : scale);
    global const scalar *weights = FLAGS & CONVOLVE ? source_weights : target_weights;
    if (has_line) {
        EACH_HELD(LAST_RADIX) {
            const long k = at.start + lane * p.span + index_of(i, LAST_RADIX, 0) * p.span;
            if (is_own(i, LAST_RADIX, lane) && (!(FLAGS & IS_CUT) || k < p.target_length)) {
                const scalar value = held[i] * scales;
                deliver(p, TARGET_FORM, y, k * p.inner,
                        FLAGS & WEIGH_TARGET ? multiply(value, weights[k]) : value);
            }
        }
    }
#endif
}
