/* Builds the table of one type. The including file defines:
 *
 *     scalar, vector     an element, or one part of a complex one, and a register of them
 *     promoted, wide     the types of scalar arithmetic and of long sums
 *     VECTOR(operation)  the name of an operation of simd.h on `vector`
 *     SCALAR_BYTES, IS_FLOAT, TABLE
 */
#include "isa.h"
#include "kernels.h"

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

/* Arrays of accumulators stay in registers only if every loop over them is unrolled. */
#define UNROLLED _Pragma("GCC unroll 16")

AA_INLINE int64_t scalars(int64_t bytes) { return bytes / SCALAR_BYTES; }

/* The address may lie outside the array, so it is not formed by pointer arithmetic. */
AA_INLINE void prefetch(const scalar *base, int64_t offset) {
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)offset * SCALAR_BYTES));
}

/* Each of these builds on the one before. */
#include "widen.inc"
#include "dot_loops.inc"
#include "sources.inc"

#include "dots.inc"
#include "finish.inc"
#include "pack.inc"
#include "small.inc"
#include "tile.inc"

const struct aa_matmul_kernels AA_NAME(TABLE) = {
    .scalar_bytes = SCALAR_BYTES,
    .lanes = LANES,
    .tile_rows = TILE_ROWS,
    .tile_cols = TILE_COLS,
    .prefers_packed_a = HAS_FMA_LANE,
    .sources = sources,
    .pack_a = pack_a,
    .pack_b = pack_b,
    .multiply_block = multiply_block,
    .small = multiply_small,
    .dots = multiply_dots,
    .merge = merge,
    .mirror = mirror,
};
