// An expression that holds reductions along its own rows, as a softmax does. A team of `lanes`
// work-items keeps one row in registers, so memory is read once. rows.py adds a stage for each
// reduction, which leaves its result among the inputs, and then rows_kernel.cl.

#define OWNED (UNROLL * PACK)
// A team merges in runs of this many lanes, and then merges the runs.
#define MERGE_RUN 16

typedef struct {
    Axis kept[KEPT_RANK], row;
    count_t rows, items; // an item is a pack
    count_t lane_bits;
} Job;

typedef struct {
    Elements elements[UNROLL][PACK];
    count_t lane, lanes;
    int items; // how many of the UNROLL lie within the row
} Share;
