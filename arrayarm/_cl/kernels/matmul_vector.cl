// Products with a single column, which run at the speed of memory: matrix-vector and dot products.
//
// p.lanes work-items share each sum. A work-item keeps UNROLL steps of loads in flight, and adds in
// runs of RUN of those, so that rounding errors do not grow with the length.

// Adds the OUTPUTS sums of lanes that lie `spacing` work-items apart, into the first lane's.
INLINE void add_lanes(value *sums, __local value *shares, uint lane, uint lanes, uint spacing) {
#if SHARES_SUMS
    shares += get_local_id(0);
    for (uint half_way = lanes / 2; half_way > 0; half_way /= 2) {
        // Each lane writes once, in the round when it leaves, so one barrier per round is enough.
        if (lane >= half_way && lane < 2 * half_way) {
#pragma unroll
            for (int i = 0; i < OUTPUTS; i++) shares[i * GROUP] = sums[i];
        }
        synchronize_local();
        if (lane < half_way) {
#pragma unroll
            for (int i = 0; i < OUTPUTS; i++) sums[i] += shares[i * GROUP + half_way * spacing];
        }
    }
#endif
}
