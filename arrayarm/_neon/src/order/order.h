/* Sorts, searches and counts. api/entry_points.h describes those that it has. */
#pragma once
#include "order/kernels.h"

int aa_sort(int dtype, aa_sorter *sorter, const char *source, char *target, int64_t rows,
            int64_t length);
void aa_argsort(int dtype, aa_sorter *sort_doubles, const char *source, int64_t *target,
                int64_t rows, int64_t length, bool descending);
void aa_search(int dtype, struct aa_line sorted, const char *needles, int64_t count, bool right,
               int64_t *places);
void aa_count_bins(int dtype, const char *values, int64_t count, const char *edges, int64_t bins,
                   int64_t *counts);
bool aa_weigh_bins(int dtype, const char *values, const double *weights, int64_t count,
                   const char *edges, int64_t bins, double *totals);

/* Of an element in one of NumPy's vector sorts. */
enum { AA_SORT_COST = 12 };

/* Elements that are read at a time, which stay in the L1 cache. */
enum { AA_SPLIT_TILE = 1024 };

/* A long row, to be dealt into buckets of ascending values that are then sorted apart. */
struct aa_split {
    int dtype; /* of what is dealt, which has two bytes or more */
    int64_t length;
    char *target;
    aa_sorter *sorter;
    void *context;
    /* The address of up to a tile of elements, which it may make in `room`. */
    const void *(*read)(void *context, int64_t first, int64_t count, void *room);
    /* If there is one, it may lower a pivot. */
    void (*adjust)(void *context, void *pivot);
    void (*sort_bucket)(void *context, char *bucket, int64_t count);
};

/* Whether these rows occupy more threads split, one after another, than whole. */
bool aa_is_worth_splitting(int64_t rows, int64_t length);
/* False, having done nothing, for want of a byte of memory for each element. */
bool aa_sort_split(const struct aa_split *split);
