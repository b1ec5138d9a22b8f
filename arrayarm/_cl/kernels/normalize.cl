// x / max(norm, eps), after reduce.cl. There is one split, no batch and no tail, and operand 0 is
// the target along every axis.

// Backwards, because what the norm read last is the likeliest still to be in the cache.
INLINE void divide_span(__global VALUE *target, const REAL *divisors, const Inputs *inputs,
                        const Job *job, Seat seat, Place base)
{
    for (count_t first = seat.lane; first < job->items; first += UNROLL * seat.lanes) {
        Elements elements[UNROLL][PACK];
        offset_t at[UNROLL];
#pragma unroll
        for (int u = 0; u < UNROLL; u++) {
            if (first + u * seat.lanes < job->items) {
                count_t item = job->items - 1 - (first + u * seat.lanes);
                Place place = locate(base, job->reduced, REDUCED_RANK, item * TERMS_IN_PACK);
                load_pack(inputs, place, elements[u]);
                at[u] = place.at[0];
            }
        }
#pragma unroll
        for (int u = 0; u < UNROLL; u++) {
            if (first + u * seat.lanes < job->items) {
                VALUE values[PACK];
#pragma unroll
                for (int j = 0; j < PACK; j++)
                    values[j] = compute(inputs, elements[u][j]) / divisors[PACK_KEPT ? j : 0];
                store_pack(target + at[u], values);
            }
        }
    }
}

__kernel void normalize_vectors(__global VALUE *target, Job job, Rule given,
                                Call call INPUT_PARAMETERS)
{
    Inputs inputs = with_fixed_pointers((Inputs)INPUTS);
    Rule rule = specialise(given);
    Seat seat = take_seat(&job);
    Place base = locate_output(&job, seat.output, OUTPUTS_IN_PACK);
    State states[OUTPUTS];
    absorb_span(rule, states, &inputs, &job, seat, base);

#if SHARED
    __local State shared[GROUP * OUTPUTS];
    merge_lanes(rule, states, OUTPUTS, &job, seat, shared);
#endif
    REAL divisors[OUTPUTS];
#pragma unroll
    for (int j = 0; j < OUTPUTS; j++) {
#if SHARED
        states[j] = shared[seat.slot * OUTPUTS + j];
#endif
        divisors[j] = REAL_FN(maximum)(norm_of(rule, states[j]), rule.eps);
    }
    if (seat.active)
        divide_span(target, divisors, &inputs, &job, seat, base);
}
