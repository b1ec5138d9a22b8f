/* Builds the table of one type. The including file defines:
 *
 *     scalar, vector     an element, or one part of a complex one, and a register of them
 *     promoted, wide     the types of scalar arithmetic and of long sums
 *     VECTOR(operation)  the name of an operation of simd.h on `vector`
 *     SCALAR_BYTES, IS_FLOAT, TABLE
 */
#include "isa.h"
#include "kernels.h"
#include "simd/half_vectors.h"

#define LANES (VECTOR_BYTES / SCALAR_BYTES)
#define LINE_SCALARS (64 / SCALAR_BYTES)
#define STAGED_SCALARS (AA_STAGED_BYTES / SCALAR_BYTES)

/* The register tile: in float32 8x12 on NEON, 6x16 on AVX2 and 8x48 on AVX-512. Integer
 * multiplication takes several instructions and the registers to go with them. */
#if !IS_FLOAT
#define TILE_ROWS 4
#define TILE_VECTORS 2
#elif VECTOR_REGISTERS == 32
#define TILE_ROWS 8
#define TILE_VECTORS 3
#else
#define TILE_ROWS 6
#define TILE_VECTORS 2
#endif
#define TILE_COLS (TILE_VECTORS * LANES)

#if IS_FLOAT && defined(AA_ISA_NEON)
#define HAS_FMA_LANE 1
#else
#define HAS_FMA_LANE 0
#endif

AA_INLINE int64_t scalars(int64_t bytes) { return bytes / SCALAR_BYTES; }

AA_INLINE void prefetch(const scalar *base, int64_t offset) {
    aa_prefetch(base, offset * SCALAR_BYTES);
}

/* Each of these builds on the one before. */
#include "widen.inc"
#if IS_FLOAT
#include "halves.inc"
#endif
#include "dot_loops.inc"
#include "sources.inc"

#if IS_FLOAT
#include "short_lines.inc"
#endif
#include "dots.inc"
#if IS_FLOAT
#include "few_vectors.inc"
#endif
#include "finish.inc"
#include "pack.inc"
#include "small.inc"
#include "tile.inc"
#if IS_FLOAT
#include "few_vectors_down.inc"
#endif

const struct aa_matmul_kernels AA_NAME(TABLE) = {
    .scalar_bytes = SCALAR_BYTES,
    .sources = sources,
    .tiles = {
        .lanes = LANES,
        .rows = TILE_ROWS,
        .cols = TILE_COLS,
        .packed_bytes = SCALAR_BYTES,
        .prefers_packed_a = HAS_FMA_LANE,
        .pack_a = pack_a,
        .pack_b = pack_b,
        .multiply_block = multiply_block,
    },
    .small = multiply_small,
    .dots = multiply_dots,
#if IS_FLOAT
    .few_vectors = multiply_few_vectors,
    .few_vectors_down = multiply_few_vectors_down,
#endif
    .merge = merge,
    .mirror = mirror,
#if IS_FLOAT && SCALAR_BYTES == 4
    .round_sums = round_sums,
#endif
};
