/* The vectors that products of int8 and uint8 are written over. All sums wrap.

   A quad is four bytes of a line that follow one another in depth, and fills a 32-bit lane. A
   square is the quads of four lines.

   The instruction is chosen by whether B is signed, and B is read as it is. Where the instruction
   wants the other kind of A, the top bit of each of A's bytes is flipped, which adds or subtracts
   128. What a flipped row of zeros gives is then taken from every result.

   The header of each processor defines:

     DOT_INSTRUCTIONS                 the names of those for an unsigned and a signed B
     SIGN_IS_IN_INSTRUCTION           whether the two differ
     wants_signed_a(b_is_signed)
     factor, a_factor(v), b_factor(v, is_signed)      quads as the instruction takes them
     add_quads(sums, a, b, b_is_signed)               adds each lane's four products to that lane
     add_products(sums, a, b, b_is_signed)            adds them to any lanes
     sum_each(vectors)                the totals of four vectors
     sum_in_squares(vectors)          the same in each 16 bytes
     load_squares(first, stride)      a vector whose squares lie `stride` bytes apart
     spread_quads(first)              a vector whose square i is four of quad i
     transpose_squares(lines)         16 bytes of four lines become four squares, in order of depth
     interleave_squares(steps)        16 lines at four depths become four squares, in order of lines
     interleave_quads(steps)          the same in each 16 bytes of whole vectors */
#pragma once
#include "isa.h"
#include "matmul/registry.h"
#include "simd/simd.h"

#define LANES (VECTOR_BYTES / 4)
#define TOP_BITS 0x80808080U

typedef uint32_t vquads __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t square __attribute__((vector_size(16)));

AA_INLINE vquads splat(uint32_t quad) { return (vquads){0} + quad; }
AA_INLINE void store_quads(void *to, vquads v) { memcpy(to, &v, sizeof v); }
AA_INLINE void store_square(void *to, square s) { memcpy(to, &s, sizeof s); }

AA_INLINE vquads load_quads(const void *from) {
    vquads v;
    memcpy(&v, from, sizeof v);
    return v;
}

AA_INLINE square load_square(const void *from) {
    square s;
    memcpy(&s, from, sizeof s);
    return s;
}

#if defined(__aarch64__)
#include "quads_neon.h"
#else
#include "quads_x86.h"
#endif

/* The bits that are flipped in each quad of A. */
AA_INLINE uint32_t flip_for(const struct aa_product *p) {
    return aa_is_int8(p->a_source) == wants_signed_a(aa_is_int8(p->b_source)) ? 0 : TOP_BITS;
}

/* Copies `count` bytes that lie `stride` apart. */
AA_INLINE void gather_bytes(void *to, const char *from, int64_t stride, int count) {
    if (stride == 1)
        memcpy(to, from, count);
    else
        for (int i = 0; i < count; i++) ((char *)to)[i] = from[i * stride];
}
