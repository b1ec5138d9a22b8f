/* Moves the items that indices or a mask select.
 *
 * Masks are often random, so their loops have no branch on them. Another thread may change a mask
 * or an index meanwhile, so every loop keeps within its bounds whatever it reads. */
#include "select.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

/* Calls `function` with a constant last argument for the common sizes, which inlines each move. */
#define BY_SIZE(size, function, ...)            \
    ((size) == 8    ? function(__VA_ARGS__, 8)  \
     : (size) == 4  ? function(__VA_ARGS__, 4)  \
     : (size) == 1  ? function(__VA_ARGS__, 1)  \
     : (size) == 2  ? function(__VA_ARGS__, 2)  \
     : (size) == 16 ? function(__VA_ARGS__, 16) \
                    : function(__VA_ARGS__, size))

enum { LARGEST_ELEMENT = sizeof(union aa_element) };

/* Unsigned, so that an index which is still negative is also too large. */
INLINE uint64_t position(int64_t index, int64_t length) {
    return index < 0 ? index + length : index;
}

INLINE bool take(struct aa_line from, const int64_t *indices, int64_t count, char *target,
                 size_t size) {
    for (int64_t i = 0; i < count; i++) {
        uint64_t at = position(indices[i], from.length);
        if (at >= (uint64_t)from.length) return false;
        memcpy(target + i * size, from.data + (int64_t)at * from.stride, size);
    }
    return true;
}

bool aa_take(struct aa_line from, const int64_t *indices, int64_t count, size_t size,
             char *target) {
    return BY_SIZE(size, take, from, indices, count, target);
}

INLINE void put(struct aa_line to, const int64_t *indices, int64_t count, const char *source,
                size_t advance, size_t size) {
    for (int64_t i = 0; i < count; i++) {
        uint64_t at = position(indices[i], to.length);
        if (at < (uint64_t)to.length)
            memcpy(to.data + (int64_t)at * to.stride, source + i * advance, size);
    }
}

bool aa_put(struct aa_line to, const int64_t *indices, int64_t count, size_t size,
            const char *source, bool repeated) {
    for (int64_t i = 0; i < count; i++)
        if (position(indices[i], to.length) >= (uint64_t)to.length) return false;
    BY_SIZE(size, put, to, indices, count, source, repeated ? 0 : size);
    return true;
}

INLINE void compress(struct aa_line from, const char *mask, int64_t count, char *target,
                     size_t size) {
    for (int64_t i = 0, taken = 0; taken < count && i < from.length; i++) {
        if (size <= LARGEST_ELEMENT || mask[i])
            memcpy(target + taken * size, from.data + i * from.stride, size);
        taken += mask[i] != 0;
    }
}

void aa_compress(struct aa_line from, const char *mask, int64_t count, size_t size, char *target) {
    BY_SIZE(size, compress, from, mask, count, target);
}

/* What is not selected is not written either, since another thread may be writing it. */
INLINE void expand(struct aa_line to, const char *mask, int64_t count, const char *source,
                   size_t advance, size_t size) {
    char discarded[LARGEST_ELEMENT];
    for (int64_t i = 0, given = 0; given < count && i < to.length; i++) {
        bool selected = mask[i];
        char *places[] = {discarded, to.data + i * to.stride};
        if (size <= LARGEST_ELEMENT || selected)
            memcpy(places[selected], source + given * advance, size);
        given += selected;
    }
}

void aa_expand(struct aa_line to, const char *mask, int64_t count, size_t size, const char *source,
               bool repeated) {
    BY_SIZE(size, expand, to, mask, count, source, repeated ? 0 : size);
}

void aa_list_true(const char *mask, int64_t length, int64_t count, int64_t *positions) {
    enum { BLOCK = 8 };
    int64_t i = 0, found = 0;
    for (; found + BLOCK <= count && i + BLOCK <= length; i += BLOCK) {
        uint64_t flags;
        memcpy(&flags, mask + i, BLOCK);
        if (!flags) continue;
#pragma GCC unroll 8
        for (int k = 0; k < BLOCK; k++) {
            positions[found] = i + k;
            found += mask[i + k] != 0;
        }
    }
    for (; found < count && i < length; i++) {
        positions[found] = i;
        found += mask[i] != 0;
    }
}
