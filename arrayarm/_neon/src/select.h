/* Gathers, scatters, masks, scans and stacks. api/entry_points.h describes those that it has. */
#pragma once
#include "api/entry_points.h"

#define INLINE static inline __attribute__((always_inline))

/* Calls `function` with a constant last argument for the common sizes, which inlines each move. */
#define BY_SIZE(size, function, ...)            \
    ((size) == 8    ? function(__VA_ARGS__, 8)  \
     : (size) == 4  ? function(__VA_ARGS__, 4)  \
     : (size) == 1  ? function(__VA_ARGS__, 1)  \
     : (size) == 2  ? function(__VA_ARGS__, 2)  \
     : (size) == 16 ? function(__VA_ARGS__, 16) \
                    : function(__VA_ARGS__, size))

/* Counts a negative index from the end, and says whether it is in range. Those are rare enough
 * for a branch. */
INLINE bool aa_locate(int64_t *index, int64_t length) {
    if (__builtin_expect((uint64_t)*index < (uint64_t)length, true)) return true;
    return *index < 0 && (*index += length) >= 0;
}

/* Of moving one item to or from a place of its own, in the units of ranges.h. */
INLINE double aa_move_cost(size_t size) { return 3 + size / 8.0; }

bool aa_take(struct aa_line from, const int64_t *indices, int64_t count, size_t size, char *target);
bool aa_put(struct aa_line to, const int64_t *indices, int64_t count, size_t size,
            const char *source, bool repeated);
bool aa_gather(const struct aa_gather_plan *plan);
void aa_iota(int64_t count, int64_t *positions);
void aa_repeat_positions(const int64_t *ends, int64_t length, int64_t count, int64_t *positions);
void aa_unravel(int64_t *positions, int64_t count, int64_t length, int64_t *remainders);

/* On the caller alone. */
int64_t aa_count_true(const char *mask, int64_t length);
int64_t aa_count_mask(const char *mask, int64_t length);
void aa_compress(struct aa_line from, const char *mask, int64_t count, size_t size, char *target);
void aa_expand(struct aa_line to, const char *mask, int64_t count, size_t size, const char *source,
               bool repeated);
void aa_list_true(const char *mask, int64_t length, int64_t count, int64_t *positions);

bool aa_scan(int dtype, bool multiply, const char *source, char *target, int64_t outer,
             int64_t length, int64_t inner);

bool aa_run_stack(const struct aa_stack *stack);
void aa_twiddle(double *values, int64_t rows, int64_t columns, const double *fine, int bits,
                const double *coarse);

/* Whether no two items of the line share a byte, so that threads may write them side by side. */
INLINE bool aa_items_are_apart(struct aa_line line, size_t size) {
    return (size_t)(line.stride < 0 ? -line.stride : line.stride) >= size;
}
