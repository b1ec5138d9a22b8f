// Follows rows.cl. STAGES runs each reduction in turn, through this:
#define STAGE(dtype, T, kind, result, term, divisor)                                          \
    {                                                                                         \
        T terms[OWNED];                                                                       \
        _Pragma("unroll") for (int k = 0; k < OWNED; k++)                                     \
            terms[k] = term(&inputs, share.elements[k / PACK][k % PACK]);                     \
        inputs.result = reduce_row_##dtype(kind, terms, inputs.divisor, job.row.length.value, \
                                           &share, (__local Pair_##dtype *)shared);           \
    }

__kernel REQUIRED_GROUP void evaluate_rows(__global VALUE *target, Job job,
                                           Call call INPUT_PARAMETERS)
{
    __local ulong shared[2 * GROUP];
    Inputs inputs = INPUTS;
    Share share;
    share.lanes = (count_t)1 << job.lane_bits;
    share.lane = get_local_id(0) & (share.lanes - 1);
    share.items = (job.items + share.lanes - 1 - share.lane) >> job.lane_bits;

    // A work-item with no row, or with no item, reads the last one: the loads then need no guard.
    count_t row = (count_t)get_group_id(0) * (GROUP >> job.lane_bits);
    row += get_local_id(0) >> job.lane_bits;
    Place base = locate(origin(), job.kept, KEPT_RANK, min(row, job.rows - 1));
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        count_t item = min(share.lane + u * share.lanes, job.items - 1);
        load_pack(&inputs, advance(base, &job.row, item * PACK), share.elements[u]);
    }

    STAGES

    target += call.offsets[0] + base.at[0];
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        VALUE values[PACK];
#pragma unroll
        for (int j = 0; j < PACK; j++)
            values[j] = compute(&inputs, share.elements[u][j]);
        offset_t first = (share.lane + u * share.lanes) * PACK;
        if (u < share.items && row < job.rows)
            store_pack(target + first * job.row.strides[0], values);
    }
}
