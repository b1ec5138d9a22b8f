// The totals of a few bins, with no atomics, so that floats add in the same order on every run.
// A group takes a span of the elements, and each of its work-items owns every GROUP-th bin.

kernel void total_bins(global const long *bins, long first_bin, global const T *weights,
                       long first_weight, int has_weights, long count, long span, int length,
                       global T *partials) {
    local T totals[MAX_BINS], terms[GROUP];
    local int places[GROUP];
    const int id = get_local_id(0), items = get_local_size(0);
    const long start = get_group_id(0) * span, end = min(start + span, count);
    for (int bin = id; bin < length; bin += items) totals[bin] = 0;
    for (long tile = start; tile < end; tile += items) {
        const long bin = tile + id < end ? bins[first_bin + tile + id] : -1;
        const bool counts = bin >= 0 && bin < length;
        places[id] = counts ? (int)bin : -1;
        terms[id] = counts && has_weights ? weights[first_weight + tile + id] : (T)1;
        synchronize_local();
        for (int k = 0; k < items; k++) {
            const int place = places[k];
            if (place >= 0 && (place & (items - 1)) == id) totals[place] += terms[k];
        }
        synchronize_local();
    }
    for (int bin = id; bin < length; bin += items)
        partials[get_group_id(0) * length + bin] = totals[bin];
}
