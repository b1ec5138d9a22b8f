// Reductions of an expression, for any reducer. reduce_geometry.py chooses the geometry.
//
// The work for one output is a run of items, each a pack or an element. It is cut into `splits`
// spans, whose states a second kernel combines. The `lanes` work-items of a group that share a span
// take its items in turn, and merge in local memory. A group has `slots` such teams.
//
// A pack lies along the reduced axes or, if PACK_KEPT, along the kept ones, where it feeds PACK
// outputs. Where runs are short, a team takes a BATCH of them at once, and there is one split.
// Operand 0 is the target along the kept axes, and the position along the reduced ones.

#define OUTPUTS_IN_PACK (PACK_KEPT ? PACK : 1)
#define OUTPUTS (BATCH * OUTPUTS_IN_PACK)
// Rounds of a work-item between merges with an empty state, which keep its totals from drifting.
#define SETTLE_ROUNDS 256

typedef struct {
    Axis kept[KEPT_RANK], reduced[REDUCED_RANK];
    offset_t batch[OPERANDS]; // from one run of a batch to the next
    Divisor outputs;          // in units of OUTPUTS
    Divisor neighbours;       // the slots if `across`, and otherwise the lanes
    count_t across;           // whether adjacent work-items have adjacent outputs, or items
    count_t lanes, slots, splits, span, items;
    count_t tail; // elements after the last pack
} Job;

// What one work-item does. Tasks number the teams of all groups.
typedef struct {
    count_t task, output, split, slot, lane, lanes;
    bool in_team, active;
} Seat;

INLINE Seat take_seat(const Job *job)
{
    Seat seat = {get_global_id(0), 0, 0, 0, 0, 1, true, true};
#if SHARED
    count_t major = quotient(get_local_id(0), job->neighbours);
    count_t minor = get_local_id(0) - major * job->neighbours.value;
    seat.slot = job->across ? minor : major;
    seat.lane = job->across ? major : minor;
    seat.lanes = job->lanes;
    seat.in_team = seat.slot < job->slots && seat.lane < seat.lanes;
    seat.task = (count_t)get_group_id(0) * job->slots + seat.slot;
#endif
    seat.split = quotient(seat.task, job->outputs);
    seat.output = seat.task - seat.split * job->outputs.value;
    seat.active = seat.in_team && seat.split < job->splits;
    return seat;
}

#if SHARED
// Leaves the `count` merged states of each slot in turn at the start of `shared`. Any work-item
// may merge any pair, so the busy ones are adjacent and the rest of the group costs nothing.
INLINE void merge_lanes(Rule rule, const State *states, int count, const Job *job, Seat seat,
                        __local State *shared)
{
    if (seat.in_team) {
#pragma unroll
        for (int j = 0; j < OUTPUTS; j++)
            if (j < count)
                shared[(seat.lane * job->slots + seat.slot) * count + j] = states[j];
    }
    synchronize_local();
    uint width = job->slots * count;
    for (uint live = job->lanes; live > 1; live = (live + 1) / 2) {
        uint pairs = live / 2 * width, gap = (live + 1) / 2 * width;
#pragma unroll 1
        for (uint i = get_local_id(0); i < pairs; i += get_local_size(0))
            shared[i] = merge(rule, shared[i], shared[i + gap]);
        synchronize_local();
    }
}
#endif

// NVIDIA's compiler would add each array's offset again at every load, in 64 bits. So it is not
// told where the pointers came from.
INLINE Inputs with_fixed_pointers(Inputs inputs)
{
#if defined(__NV_CL_C_VERSION) && !GENERAL
    union {
        Inputs inputs;
        ulong words[OPERANDS];
    } same = {inputs};
#pragma unroll
    for (int k = 0; k < OPERANDS - 1; k++)
        __asm__("" : "+l"(same.words[k]));
    return same.inputs;
#else
    return inputs;
#endif
}

// The compiler loads an operand once for the whole batch if it knows that to stand still.
INLINE Place in_batch(Place place, const Job *job, int run)
{
#pragma unroll
    for (int k = 0; k < OPERANDS; k++)
        place.at[k] += BATCH_MOVES >> k & 1 ? run * job->batch[k] : 0;
    return place;
}

// Up to UNROLL items of each run, which a work-item has in flight together.
typedef struct {
    Elements elements[BATCH][UNROLL][PACK];
    count_t positions[UNROLL];
} Round;

INLINE void load_round(Round *loaded, const Inputs *inputs, const Job *job, Place base,
                       count_t first, count_t step, count_t end)
{
    const Elements zeros = {};
    Place place = locate(base, job->reduced, REDUCED_RANK, first * TERMS_IN_PACK);
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        if (u > 0 && REDUCED_RANK == 1)
            place = advance(place, job->reduced, step * TERMS_IN_PACK);
        else if (u > 0)
            place = locate(base, job->reduced, REDUCED_RANK, (first + u * step) * TERMS_IN_PACK);
        if (first + u * step < end) {
#pragma unroll
            for (int run = 0; run < BATCH; run++)
                load_pack(inputs, in_batch(place, job, run), loaded->elements[run][u]);
            loaded->positions[u] = place.at[0];
        } else { // so that the last round's values do not keep their registers
#pragma unroll
            for (int k = 0; k < BATCH * PACK; k++)
                loaded->elements[k / PACK][u][k % PACK] = zeros;
            loaded->positions[u] = 0;
        }
    }
}

INLINE void absorb_round(Rule rule, State *states, const Round *loaded, const Inputs *inputs,
                         const Job *job, count_t first, count_t step, count_t end)
{
    count_t spacing = REDUCED_RANK == 1 ? 1 : job->reduced[0].strides[0];
#pragma unroll
    for (int j = 0; j < OUTPUTS; j++) {
        T values[TERMS];
        count_t positions[TERMS];
        bool present[TERMS];
#pragma unroll
        for (int k = 0; k < TERMS; k++) {
            int u = k / TERMS_IN_PACK, lane = PACK_KEPT ? j % PACK : k % PACK;
            count_t item = first + u * step, position = item * TERMS_IN_PACK;
            T value = (T)0;
            present[k] = u == 0 || item < end;
            if (present[k] || KEEPS_ZERO)
                value = compute(inputs, loaded->elements[j / OUTPUTS_IN_PACK][u][lane]);
            position = REDUCED_RANK == 1 ? position : loaded->positions[u];
            values[k] = value;
            positions[k] = position + k % TERMS_IN_PACK * spacing;
        }
        states[j] = absorb(rule, states[j], values, positions, present);
    }
}

#if TAIL
INLINE State absorb_tail(Rule rule, State state, const Inputs *inputs, const Job *job, Place base)
{
    T values[TERMS];
    count_t positions[TERMS];
    bool present[TERMS];
#pragma unroll
    for (int k = 0; k < TERMS; k++) {
        T value = (T)0;
        positions[k] = job->items * PACK + k;
        present[k] = k == 0 || (k < PACK - 1 && k < job->tail);
        if (present[k])
            value = compute(inputs, load_one(inputs, advance(base, job->reduced, positions[k])));
        values[k] = value;
    }
    return absorb(rule, state, values, positions, present);
}
#endif

// This work-item's share of its span.
INLINE void absorb_span(Rule rule, State *states, const Inputs *inputs, const Job *job, Seat seat,
                        Place base)
{
    const State empty = start(rule);
#pragma unroll
    for (int j = 0; j < OUTPUTS; j++)
        states[j] = empty;
    if (!seat.active)
        return;
    base.at[0] = 0;
    count_t item = seat.split * job->span + seat.lane, step = seat.lanes;
    count_t end = min((seat.split + 1) * job->span, job->items);

    // Loads end one turn of the loop and are used in the next. Within a turn NVIDIA's assembler
    // would move each down to its use, to save registers, and leave only one in flight.
    Round loaded;
    load_round(&loaded, inputs, job, base, item, step, end);
#pragma unroll 1
    for (uint rounds = 1; item < end; rounds++) {
        absorb_round(rule, states, &loaded, inputs, job, item, step, end);
        if (rounds % SETTLE_ROUNDS == 0) {
#pragma unroll
            for (int j = 0; j < OUTPUTS; j++)
                states[j] = merge(rule, states[j], empty);
        }
        item += UNROLL * step;
        if (item >= end)
            break;
        load_round(&loaded, inputs, job, base, item, step, end);
    }
#if TAIL
    if (job->tail && end == job->items && seat.lane == 0)
        states[0] = absorb_tail(rule, states[0], inputs, job, base);
#endif
}

INLINE Place locate_output(const Job *job, count_t output, count_t pack)
{
    return locate(origin(), job->kept, KEPT_RANK, output * pack);
}

// State j of a task. With several splits `target` is scratch, for the states of each task in turn.
INLINE void deliver(Rule rule, State state, __global void *target, const Job *job, count_t task,
                    int j)
{
    if (BATCH == 1 && job->splits > 1) {
        ((__global State *)target)[task * OUTPUTS + j] = state;
        return;
    }
    Place place = in_batch(locate_output(job, task, OUTPUTS_IN_PACK), job, j / OUTPUTS_IN_PACK);
    finish(rule, state, target, place.at[0] + j % OUTPUTS_IN_PACK * job->kept[0].strides[0]);
}

__kernel void reduce(__global void *target, Job job, Rule given, Call call INPUT_PARAMETERS)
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
    count_t first = (count_t)get_group_id(0) * job.slots;
    uint width = min(job.slots, job.outputs.value * job.splits - first) * OUTPUTS;
#pragma unroll 1
    for (uint i = get_local_id(0); i < width; i += get_local_size(0))
        deliver(rule, shared[i], target, &job, first + i / OUTPUTS, i % OUTPUTS);
#else
    if (seat.active) {
#pragma unroll
        for (int j = 0; j < OUTPUTS; j++)
            deliver(rule, states[j], target, &job, seat.task, j);
    }
#endif
}

// Here the items are the states that the splits left.
__kernel void combine(__global void *target, Job job, Rule given, __global const State *partials)
{
    Rule rule = specialise(given);
    Seat seat = take_seat(&job);
    State state = start(rule);
    if (seat.active) {
        partials += seat.output;
        state = partials[seat.lane * job.outputs.value];
        for (count_t item = seat.lane + seat.lanes; item < job.items; item += seat.lanes)
            state = merge(rule, state, partials[item * job.outputs.value]);
    }
#if SHARED
    __local State shared[GROUP];
    merge_lanes(rule, &state, 1, &job, seat, shared);
    state = shared[seat.slot];
#endif
    if (seat.active && seat.lane == 0)
        finish(rule, state, target, locate_output(&job, seat.output, 1).at[0]);
}
