// A pass for lines of any length. Follows fft_stage.cl.
// Defined by the host: HELD (the elements a work-item holds) and TILE (those of local memory).

// Which elements a work-item moves between global and local memory: lane, lane + lanes and so on.
typedef struct {
    local scalar *line;
    place at;
    uint length, lane, lanes;
} share;

// Neighbouring work-items take neighbouring lines if `across`, or else neighbouring elements.
INLINE share find_share(pass p, tiling t, local scalar *tile, uint lanes, bool across)
{
    const uint item = get_local_id(0);
    const uint slot = across ? item % t.tile_lines : item / lanes;
    const ulong line = get_group_id(0) * (ulong)t.tile_lines + slot;
    const bool is_idle = item >= lanes * t.tile_lines || line >= p.lines;
    const uint lane = is_idle ? t.length : across ? item / t.tile_lines : item % lanes;
    const share mine = {tile + slot * t.pitch, find_place(p, line, p.gap), t.length, lane, lanes};
    return mine;
}

STEP void load_line(pass p, share mine, global const real *source, global const scalar *weights)
{
    global const real *x = source_of(p, mine.at, source);
    const real sign = p.flags & CONJUGATE_SOURCE ? -1 : 1;
    if (p.source_form <= PAIRS && !(p.flags & WEIGH_SOURCE)) {
        const long step = mine.lanes * p.gap * p.stride;
        const long second = p.source_form == PAIRS ? p.stride / 2 : 1;
        long index = (mine.at.start + mine.lane * p.gap) * p.stride;
        // Every load is issued before any is used.
        scalar held[HELD];
#pragma unroll
        for (uint i = 0; i < HELD; i++, index += step) {
            const bool is_present = mine.lane + i * mine.lanes < mine.length;
            held[i] = is_present ? (scalar)(x[index], x[index + second]) : ZERO;
        }
#pragma unroll
        for (uint i = 0; i < HELD; i++) {
            const uint r = mine.lane + i * mine.lanes;
            if (r < mine.length)
                mine.line[skewed(r)] = (scalar)(held[i].x, sign * held[i].y);
        }
        return;
    }
    for (uint r = mine.lane; r < mine.length; r += mine.lanes) {
        const long k = mine.at.start + r * p.gap;
        scalar value = ZERO;
        if (k < p.source_length) {
            if (p.source_form == TANGLED)
                value = root_of_unity(k, 2 * p.source_length);
            value = fetch(p, p.source_form, x, k, value);
            if (p.flags & WEIGH_SOURCE)
                value = multiply(value, weights[k]);
        }
        mine.line[skewed(r)] = (scalar)(value.x, sign * value.y);
    }
}

// A pass before the last, which applies the twiddles that the next one needs.
STEP void store_twiddled_line(pass p, share mine, global real *target)
{
    const long block = (ulong)mine.at.start / (ulong)p.span;
    const long first = mine.at.start + block * p.span * (mine.length - 1);
    const long remaining = (ulong)p.gap / (ulong)p.span * mine.length;
    global scalar *y = (global scalar *)target_of(p, COMPLEXES, mine.at, target);
    for (uint r = mine.lane; r < mine.length; r += mine.lanes)
        y[(first + r * p.span) * p.inner] =
            multiply(mine.line[skewed(r)], root_of_unity(block * r, remaining));
}

STEP void store_last_line(pass p, share mine, global real *target, global const scalar *weights,
                          real scale)
{
    global real *y = target_of(p, p.target_form, mine.at, target);
    if (p.target_form == TANGLED) {
        for (uint k = mine.lane; 2 * k <= mine.length; k += mine.lanes)
            untangle(y, p.inner, k, mine.length, mine.line[skewed(k)],
                     mine.line[skewed(k ? mine.length - k : 0)], scale);
        return;
    }
    const scalar scales = (scalar)(scale, p.flags & CONJUGATE_TARGET ? -scale : scale);
    long k = mine.at.start + mine.lane * p.span;
    for (uint r = mine.lane; r < mine.length && k < p.target_length; r += mine.lanes) {
        scalar value = mine.line[skewed(r)] * scales;
        if (p.flags & WEIGH_TARGET)
            value = multiply(value, weights[k]);
        deliver(p, p.target_form, y, k * p.inner, value);
        k += mine.lanes * p.span;
    }
}

kernel void fft_pass(global const real *source, global real *target, global const scalar *twiddles,
                     global const scalar *source_weights, global const scalar *target_weights,
                     pass p, real scale, tiling t)
{
    local scalar tile[TILE];
    const uint item = get_local_id(0), lanes = (uint)get_local_size(0) / t.tile_lines;
    load_line(p, find_share(p, t, tile, lanes, p.flags & LOAD_ACROSS), source, source_weights);
    synchronize_local();

    const uint slot = item / lanes;
    const bool has_line =
        slot < t.tile_lines && get_group_id(0) * (ulong)t.tile_lines + slot < p.lines;
    const uint lane = has_line ? item % lanes : t.length;
    uint span = 1;
    for (ulong radices = t.radices; radices; radices >>= RADIX_BITS) {
        const uint radix = radices & RADIX_MASK;
        const stage s = {
            tile + slot * t.pitch, twiddles, t.length, lane, lanes, span, 0x7fffffffu / span + 1,
        };
        scalar held[HELD];
        switch (radix) {
        case 2: read_radix_2(s, held); break;
        case 3: read_radix_3(s, held); break;
        case 4: read_radix_4(s, held); break;
        case 5: read_radix_5(s, held); break;
        case 7: read_radix_7(s, held); break;
        case 8: read_radix_8(s, held); break;
        default: read_radix_16(s, held); break;
        }
        synchronize_local();
        switch (radix) {
        case 2: write_radix_2(s, held); break;
        case 3: write_radix_3(s, held); break;
        case 4: write_radix_4(s, held); break;
        case 5: write_radix_5(s, held); break;
        case 7: write_radix_7(s, held); break;
        case 8: write_radix_8(s, held); break;
        default: write_radix_16(s, held); break;
        }
        synchronize_local();
        span *= radix;
    }

    const share mine = find_share(p, t, tile, lanes, p.flags & STORE_ACROSS);
    if (p.span < p.gap) // the two meet in the last pass
        store_twiddled_line(p, mine, target);
    else
        store_last_line(p, mine, target, target_weights, scale);
}
