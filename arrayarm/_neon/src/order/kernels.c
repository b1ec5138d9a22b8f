/* Plain loops, which the compiler turns into each instruction set's vectors. */
#include "order/kernels.h"

#include <math.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

enum { NEEDLES = 8 }; /* searched for together: as many as leave their places in registers */

INLINE uint64_t key_of(uint64_t rank, uint64_t position, struct aa_packing packing) {
    uint64_t high = ((rank ^ packing.flip) - packing.base) >> packing.shift;
    uint64_t key = (high << packing.position_bits | position) & ((UINT64_C(1) << AA_KEY_BITS) - 1);
    return AA_LEAST_KEY + key;
}

#define NAME int8
#define TYPE int8_t
#define BITS uint8_t
#include "kernels.inc"

#define NAME int16
#define TYPE int16_t
#define BITS uint16_t
#include "kernels.inc"

#define NAME int32
#define TYPE int32_t
#define BITS uint32_t
#include "kernels.inc"

#define NAME int64
#define TYPE int64_t
#define BITS uint64_t
#include "kernels.inc"

#define NAME uint8
#define TYPE uint8_t
#define BITS uint8_t
#include "kernels.inc"

#define NAME uint16
#define TYPE uint16_t
#define BITS uint16_t
#include "kernels.inc"

#define NAME uint32
#define TYPE uint32_t
#define BITS uint32_t
#include "kernels.inc"

#define NAME uint64
#define TYPE uint64_t
#define BITS uint64_t
#include "kernels.inc"

#define NAME float32
#define TYPE float
#define BITS uint32_t
#define INFINITE UINT32_C(0x7f800000)
#include "kernels.inc"

#define NAME float64
#define TYPE double
#define BITS uint64_t
#define INFINITE UINT64_C(0x7ff0000000000000)
#include "kernels.inc"

const struct aa_order_table AA_NAME(aa_order_table) = {{
    [AA_BOOL] = &kernels_uint8,
    [AA_INT8] = &kernels_int8,
    [AA_INT16] = &kernels_int16,
    [AA_INT32] = &kernels_int32,
    [AA_INT64] = &kernels_int64,
    [AA_UINT8] = &kernels_uint8,
    [AA_UINT16] = &kernels_uint16,
    [AA_UINT32] = &kernels_uint32,
    [AA_UINT64] = &kernels_uint64,
    [AA_FLOAT32] = &kernels_float32,
    [AA_FLOAT64] = &kernels_float64,
}};
