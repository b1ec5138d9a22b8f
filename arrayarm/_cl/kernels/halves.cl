// float16 and bfloat16 values, held as their bits. vload_half and vstore_half need no cl_khr_fp16.
// Every rounding is to nearest, ties to even.
#ifndef HALVES
#define HALVES

INLINE float from_float16(ushort bits) { return vload_half(0, (const __private half *)&bits); }
INLINE float from_bfloat16(ushort bits) { return as_float((uint)bits << 16); }

INLINE ushort to_float16(float x)
{
    ushort bits;
    vstore_half_rte(x, 0, (__private half *)&bits);
    return bits;
}

INLINE ushort to_bfloat16(float x)
{
    uint bits = as_uint(x);
    // Rounding could carry a NaN's payload into infinity.
    return (x != x ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// Rounding twice to nearest can be wrong. These keep any lost bits as a set last bit, after which
// one rounding to 16 bits gives the nearest to the original.

INLINE float round_to_odd_uint64(ulong x)
{
    ulong lost = (1UL << max(40 - (int)clz(x), 0)) - 1;
    return (float)((x | ((x & lost) + lost)) & ~lost);
}

INLINE float round_to_odd_int64(long x)
{
    float magnitude = round_to_odd_uint64(x < 0 ? -(ulong)x : x);
    return x < 0 ? -magnitude : magnitude;
}

#ifdef FLOAT64
INLINE float round_to_odd_float64(FLOAT64 x)
{
    float nearest = (float)x;
    uint toward_zero = as_uint(nearest) - (fabs(nearest) > fabs(x));
    return as_float(toward_zero | (nearest != x));
}
#endif
#endif
