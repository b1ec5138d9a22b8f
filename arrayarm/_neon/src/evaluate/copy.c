/* Moves tiles between any layouts, and fills memory. */
#include "kernels.h"
#include "simd/simd.h"

/* A matrix to copy. Strides are in bytes. */
struct transfer {
    char *target;
    const char *source;
    ptrdiff_t target_row, target_column, source_row, source_column;
    int rows, columns;
};

/* Through a vector, since a memcpy of its size may be split into narrower moves. */
AA_INLINE void move_piece(char *target, const char *source, int width) {
    typedef vbytes unaligned __attribute__((aligned(1), may_alias));
    if (width == VECTOR_BYTES)
        *(unaligned *)target = *(const unaligned *)source;
    else
        memcpy(target, source, width);
}

/* Moves each row in pieces of `width` bytes, of which the last may overlap the one before. */
AA_INLINE void move_rows_by(struct transfer t, int bytes, int width) {
    for (int row = 0; row < t.rows; row++) {
        char *target = t.target + row * t.target_row;
        const char *source = t.source + row * t.source_row;
        if (width < VECTOR_BYTES)
            move_piece(target, source, width);
        else
            for (int at = 0; at < bytes - width; at += width)
                move_piece(target + at, source + at, width);
        move_piece(target + bytes - width, source + bytes - width, width);
    }
}

/* From this length the C library is quicker, since it knows the processor's best way to copy. */
enum { LONG_ROW_BYTES = 4096 };

static void move_rows(struct transfer t, int bytes) {
    if (bytes >= LONG_ROW_BYTES)
        for (int row = 0; row < t.rows; row++)
            memmove(t.target + row * t.target_row, t.source + row * t.source_row, bytes);
    else if (bytes >= VECTOR_BYTES) move_rows_by(t, bytes, VECTOR_BYTES);
    else if (bytes >= VECTOR_BYTES / 2) move_rows_by(t, bytes, VECTOR_BYTES / 2);
    else if (bytes >= 16) move_rows_by(t, bytes, 16);
    else if (bytes >= 8) move_rows_by(t, bytes, 8);
    else if (bytes >= 4) move_rows_by(t, bytes, 4);
    else if (bytes >= 2) move_rows_by(t, bytes, 2);
    else move_rows_by(t, bytes, 1);
}

AA_INLINE void move_elements(struct transfer t, int size) {
    for (int row = 0; row < t.rows; row++) {
        char *target = t.target + row * t.target_row;
        const char *source = t.source + row * t.source_row;
#pragma GCC unroll 4
        for (int column = 0; column < t.columns; column++)
            memcpy(target + column * t.target_column, source + column * t.source_column, size);
    }
}

#define SIZE 1
#define WORD uint8_t
#include "copy.inc"
#define SIZE 2
#define WORD uint16_t
#include "copy.inc"
#define SIZE 4
#define WORD uint32_t
#define BITS 32
#include "copy.inc"
#define SIZE 8
#define WORD uint64_t
#define BITS 64
#include "copy.inc"

static void move_matrix(struct transfer t, int size) {
    /* The kernels go along the target's rows. */
    if (t.target_column != size && t.target_row == size && t.rows > 1)
        t = (struct transfer){t.target,        t.source,     t.target_column, t.target_row,
                              t.source_column, t.source_row, t.columns,       t.rows};
    if (t.target_column == size && t.source_column == size) {
        move_rows(t, t.columns * size);
        return;
    }
    switch (size) {
    case 1: move_matrix_1(t); break;
    case 2: move_matrix_2(t); break;
    case 4: move_matrix_4(t); break;
    case 8: move_matrix_8(t); break;
    default: move_elements(t, 16);
    }
}

/* The axis that makes a matrix with the last: a contiguous one to transpose with, if the last is
 * scattered, and otherwise the longest, for the fewest matrices. */
static int choose_row_axis(const ptrdiff_t *target_strides, const ptrdiff_t *source_strides,
                           const int *extents, int size) {
    const ptrdiff_t *strides = target_strides[3] != size ? target_strides : source_strides;
    bool scattered = strides[3] != size && strides[3] != 0;
    int longest = 2;
    for (int axis = 2; axis >= 0; axis--) {
        if (scattered && strides[axis] == size && extents[axis] > 1) return axis;
        if (extents[axis] > extents[longest]) longest = axis;
    }
    return longest;
}

void AA_NAME(aa_copy_tile)(char *target, const ptrdiff_t *target_strides, const char *source,
                           const ptrdiff_t *source_strides, const int *extents, int size) {
    int column = 3, row = choose_row_axis(target_strides, source_strides, extents, size);
    int outer = row == 0 ? 2 : 0, middle = row == 1 ? 2 : 1;
    struct transfer t = {
        .target_row = target_strides[row],
        .target_column = target_strides[column],
        .source_row = source_strides[row],
        .source_column = source_strides[column],
        .rows = extents[row],
        .columns = extents[column],
    };
    for (int i = 0; i < extents[outer]; i++)
        for (int j = 0; j < extents[middle]; j++) {
            t.target = target + i * target_strides[outer] + j * target_strides[middle];
            t.source = source + i * source_strides[outer] + j * source_strides[middle];
            move_matrix(t, size);
        }
}

void AA_NAME(aa_spread)(char *group, const char *element, int size) {
    switch (size) {
    case 1: fill_group_1(group, element); break;
    case 2: fill_group_2(group, element); break;
    case 4: fill_group_4(group, element); break;
    case 8: fill_group_8(group, element); break;
    default:
        for (int i = 0; i < AA_GROUP; i++) memcpy(group + 16 * i, element, 16);
    }
}

enum { LINE_BYTES = 64 };

/* How many of `bytes` come before a cache line begins. */
static size_t unaligned_head(const char *start, size_t bytes) {
    size_t head = -(uintptr_t)start % LINE_BYTES;
    return head < bytes ? head : bytes;
}

void AA_NAME(aa_repeat)(char *target, size_t bytes, const char *pattern, bool streaming) {
    char repeated[2 * LINE_BYTES];
    for (size_t at = 0; at < sizeof repeated; at += 16) memcpy(repeated + at, pattern, 16);
    size_t head = unaligned_head(target, bytes), at = head;
    memcpy(target, repeated, head);
    vbytes v;
    memcpy(&v, repeated + head, sizeof v);
    size_t end = bytes - (bytes - head) % LINE_BYTES;
    if (streaming) {
        for (; at < end; at += sizeof v) vbytes_stream(target + at, v);
        vbytes_fence();
    }
#pragma GCC unroll 4
    for (; at < end; at += sizeof v) memcpy(target + at, &v, sizeof v);
    memcpy(target + end, repeated + head, bytes - end);
}

void AA_NAME(aa_stream)(char *target, const char *source, size_t bytes) {
    size_t head = unaligned_head(target, bytes), end = bytes - (bytes - head) % LINE_BYTES;
    memcpy(target, source, head);
    for (size_t at = head; at < end; at += VECTOR_BYTES) {
        vbytes v;
        memcpy(&v, source + at, sizeof v);
        vbytes_stream(target + at, v);
    }
    memcpy(target + end, source + end, bytes - end);
}
