// Reductions of an expression, for any reducer. reduce_plan.py chooses the geometry.
//
// The work for one output is a run of items, each a pack or an element. It is cut into `splits`
// spans, whose states a second kernel combines. The `lanes` work-items of a group that share a span
// take its items in turn, and merge in local memory. A group has `slots` such teams.
//
// A pack lies along the reduced axes or, if PACK_KEPT, along the kept ones, where it feeds PACK
// outputs. Operand 0 is the target along the kept axes, and the position along the reduced ones.

#define OUTPUTS_IN_PACK (PACK_KEPT ? PACK : 1)
#define TERMS_IN_PACK (PACK_KEPT ? 1 : PACK)
// Rounds of a work-item between merges with an empty state, which keep its totals from drifting.
#define SETTLE_ROUNDS 256

typedef struct {
    Axis kept[KEPT_RANK], reduced[REDUCED_RANK];
    Divisor outputs;    // in packs, if PACK_KEPT
    Divisor neighbours; // the slots if `across`, and otherwise the lanes
    count_t across;     // whether adjacent work-items have adjacent outputs, or adjacent items
    count_t lanes, slots, splits, span, items;
    count_t tail; // elements after the last pack
} Job;

// What one work-item does.
typedef struct {
    count_t output, split, lane, lanes;
    bool active;
} Seat;

INLINE Seat take_seat(const Job *job)
{
    Seat seat = {0, 0, 0, 1, true};
    count_t task = get_global_id(0);
#if SHARED
    count_t major = quotient(get_local_id(0), job->neighbours);
    count_t minor = get_local_id(0) - major * job->neighbours.value;
    count_t slot = job->across ? minor : major;
    seat.lane = job->across ? major : minor;
    seat.lanes = job->lanes;
    seat.active = slot < job->slots && seat.lane < seat.lanes;
    task = (count_t)get_group_id(0) * job->slots + slot;
#endif
    seat.split = quotient(task, job->outputs);
    seat.output = task - seat.split * job->outputs.value;
    seat.active &= seat.split < job->splits;
    return seat;
}

#if SHARED
// The distance in local ids from one lane to the next.
INLINE count_t lane_gap(const Job *job) { return job->across ? job->slots : 1; }

// Lane 0 gets the merge of all lanes. A lane writes once, as it retires, so a step has one barrier.
INLINE State merge_lanes(Rule rule, State state, const Job *job, Seat seat, __local State *shared)
{
    count_t id = get_local_id(0);
    for (count_t live = job->lanes; live > 1; live = (live + 1) / 2) {
        count_t staying = (live + 1) / 2;
        if (seat.active && seat.lane >= staying && seat.lane < live)
            shared[id] = state;
        synchronize_local();
        if (seat.active && seat.lane + staying < live)
            state = merge(rule, state, shared[id + staying * lane_gap(job)]);
    }
    return state;
}
#endif

// Up to UNROLL items, which a work-item has in flight together.
typedef struct {
    Elements elements[UNROLL][PACK];
    count_t positions[UNROLL];
} Round;

INLINE void load_round(Round *loaded, const Inputs *inputs, const Job *job, Place base,
                       count_t first, count_t step, count_t end)
{
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        if (first + u * step < end) {
            count_t index = (first + u * step) * TERMS_IN_PACK;
            Place place = locate(base, job->reduced, REDUCED_RANK, index);
            load_pack(inputs, place, loaded->elements[u]);
            loaded->positions[u] = place.at[0];
        }
    }
}

INLINE void absorb_round(Rule rule, State *states, const Round *loaded, const Inputs *inputs,
                         const Job *job, count_t first, count_t step, count_t end)
{
    count_t spacing = PACK_KEPT ? 0 : REDUCED_RANK == 1 ? 1 : job->reduced[0].strides[0];
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        count_t item = first + u * step;
        if (item < end) {
            count_t position = REDUCED_RANK == 1 ? item * TERMS_IN_PACK : loaded->positions[u];
#pragma unroll
            for (int j = 0; j < PACK; j++) {
                State *state = &states[PACK_KEPT ? j : 0];
                VALUE x = compute(inputs, loaded->elements[u][j]);
                *state = absorb(rule, *state, x, position + j * spacing);
            }
        }
    }
}

// This work-item's share of its span.
INLINE void absorb_span(Rule rule, State *states, const Inputs *inputs, const Job *job, Seat seat,
                        Place base)
{
    const State empty = start(rule);
#pragma unroll
    for (int j = 0; j < OUTPUTS_IN_PACK; j++)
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
        item += UNROLL * step;
        load_round(&loaded, inputs, job, base, item, step, end);
        if (rounds % SETTLE_ROUNDS == 0) {
#pragma unroll
            for (int j = 0; j < OUTPUTS_IN_PACK; j++)
                states[j] = merge(rule, states[j], empty);
        }
    }
#if PACK > 1 && !PACK_KEPT && REDUCED_RANK == 1
    if (end == job->items && seat.lane == 0) {
#pragma unroll 1
        for (count_t index = end * PACK; index < end * PACK + job->tail; index++) {
            Elements elements = load_one(inputs, advance(base, &job->reduced[0], index));
            states[0] = absorb(rule, states[0], compute(inputs, elements), index);
        }
    }
#endif
}

INLINE Place locate_output(const Job *job, Seat seat, count_t pack)
{
    return locate(origin(), job->kept, KEPT_RANK, seat.output * pack);
}

// With several splits `target` is scratch, for the states of each split in turn.
__kernel void reduce(__global void *target, Job job, Rule given, Call call INPUT_PARAMETERS)
{
    Inputs inputs = INPUTS;
    Rule rule = specialise(given);
    Seat seat = take_seat(&job);
    Place base = locate_output(&job, seat, OUTPUTS_IN_PACK);
    State states[OUTPUTS_IN_PACK];
    absorb_span(rule, states, &inputs, &job, seat, base);

#if SHARED
    __local State shared[GROUP];
#pragma unroll
    for (int j = 0; j < OUTPUTS_IN_PACK; j++) {
        if (j > 0)
            synchronize_local();
        states[j] = merge_lanes(rule, states[j], &job, seat, shared);
    }
#endif

    if (seat.active && seat.lane == 0) {
        count_t first = (seat.split * job.outputs.value + seat.output) * OUTPUTS_IN_PACK;
#pragma unroll
        for (int j = 0; j < OUTPUTS_IN_PACK; j++) {
            if (job.splits > 1)
                ((__global State *)target)[first + j] = states[j];
            else
                finish(rule, states[j], target, base.at[0] + j * job.kept[0].strides[0]);
        }
    }
}

// Here the items are the states that the splits left.
__kernel void combine(__global void *target, Job job, Rule given, __global const State *partials)
{
    Rule rule = specialise(given);
    Seat seat = take_seat(&job);
    State state = start(rule);
    if (seat.active)
        for (count_t item = seat.lane; item < job.items; item += seat.lanes)
            state = merge(rule, state, partials[item * job.outputs.value + seat.output]);
#if SHARED
    __local State shared[GROUP];
    state = merge_lanes(rule, state, &job, seat, shared);
#endif
    if (seat.active && seat.lane == 0)
        finish(rule, state, target, locate_output(&job, seat, 1).at[0]);
}
