/* The vectors that every kernel is written over, from the header of the ISA being compiled.

   Each header defines vf32 and vf64, of VF32_LANES and VF64_LANES lanes, VECTOR_BYTES,
   VECTOR_REGISTERS, and for T in vf32 and vf64:

     T_zero(), T_splat(x), T_add(a, b), T_sub(a, b), T_mul(a, b)
     T_load(p), T_store(p, v)      at any alignment
     T_load_partial(p, n)          0 <= n <= lanes elements, then zeros; reads nothing after them
     T_store_partial(p, v, n)      likewise
     T_fma(a, b, c)                a * b + c, rounded once where VECTOR_HAS_FMA is 1
     T_sum(v)                      the sum of the lanes, always in the same order
     T_transpose(rows)             as many vectors as lanes, in place
     T_sqrt, T_round, T_floor, T_ceil, T_trunc      T_round takes halves to even
     T_max(a, b), T_min(a, b)      NaN if either is
     T_swap_pairs(v), T_repeat_evens(v), T_repeat_odds(v)      within each pair of lanes
     T_evens(a, b), T_odds(a, b)   every other lane of a, and then of b
     T_zip_low(a, b), T_zip_high(a, b)      lanes of a and b by turns, which undoes those

   and also:

     vf64_load_widened(p)          VF64_LANES floats
     vf64_widen(v)                 the first half of a vf32
     vmask_any(m)                  whether a comparison's result, cast to vbytes, has a true lane
     vmask_first(m)                the first byte of its first true lane, which must exist
     vbytes_stream(p, v)           an aligned store that avoids the caches where that is possible
     vbytes_fence()                orders those stores before later ones
     vf64_transpose_pairs(rows)    in two vectors, each 2 x 2 matrix of neighbours, in place

   For Philox, vwords holds VWORDS_LANES 32-bit words wherever they multiply best. It has ^, and:

     vwords_splat(x), vwords_load(p)
     vwords_xor3(late, a, b)                        of which `late` is the last to be ready
     vwords_multiply(v, factor, &high, &low)        the two halves of each product
     vwords_store_interleaved(p, rows)              word 0 of four vectors, then word 1, and so on

   vu16 and vu32 are whole vectors of unsigned integers, and have:

     T_multiply_high(v, factor)                     the upper half of each product

   NEON adds T_fma_lane(a, b, lane, c), which is a * b[lane] + c for a constant lane.
   AVX2 and AVX-512 add T_store_flags(p, masks), which stores 32 comparisons as bytes of 0 or 1.
   AVX2 and AVX-512 add vbytes_multiply_low_halves(a, b), the 64-bit products of even 32-bit lanes.
   The types are the compiler's vectors, so C's operators and subscripts work on them too. */
#ifndef AA_SIMD_H
#define AA_SIMD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define AA_INLINE static inline __attribute__((always_inline))

#if defined(AA_ISA_NEON)
#include "neon.h"
#elif defined(AA_ISA_AVX512)
#include "avx512.h"
#elif defined(AA_ISA_AVX2)
#include "avx2.h"
#else
#include "portable.h"
#endif

#define VF32_LANES (VECTOR_BYTES / 4)
#define VF64_LANES (VECTOR_BYTES / 8)

#endif
