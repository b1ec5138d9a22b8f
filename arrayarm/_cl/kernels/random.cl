// Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011), and the values that a block of its bits
// gives. docs/random.md defines them, and the cpu's are in philox.c.

INLINE uint4 philox(ulong key, ulong number, long block)
{
    uint a = (uint)number, b = (uint)(number >> 32), c = (uint)block, d = (uint)(block >> 32);
    uint key_a = (uint)key, key_c = (uint)(key >> 32);
#pragma unroll
    for (int turn = 0; turn < 10; turn++) {
        ulong from_a = (ulong)a * 0xD2511F53u, from_c = (ulong)c * 0xCD9E8D57u;
        a = (uint)(from_c >> 32) ^ b ^ key_a;
        b = (uint)from_c;
        c = (uint)(from_a >> 32) ^ d ^ key_c;
        d = (uint)from_a;
        key_a += 0x9E3779B9u;
        key_c += 0xBB67AE85u;
    }
    return (uint4)(a, b, c, d);
}

// The value at a position, from those of its block.
#define LANE_OF_2(values, position) ((position) & 1 ? (values).y : (values).x)
#define LANE_OF_4(values, position) \
    ((position) & 2 ? LANE_OF_2((values).hi, position) : LANE_OF_2((values).lo, position))

INLINE ulong2 random_bits_uint64(uint4 bits)
{
    return (ulong2)(bits.x | (ulong)bits.y << 32, bits.z | (ulong)bits.w << 32);
}

INLINE float uniform_of_32(uint bits) { return (float)(bits >> 8) * 0x1p-24f; }

INLINE float exponential_of_32(uint bits)
{
    return -log(fmin((float)(bits >> 1 | 1) * 0x1p-31f, 0x1.fffffep-1f));
}

INLINE float2 normals_of_32(uint2 bits)
{
    float radius = sqrt(2 * exponential_of_32(bits.x)), half_turns = 2 * uniform_of_32(bits.y);
    return (float2)(radius * cospi(half_turns), radius * sinpi(half_turns));
}

INLINE float4 random_uniform_float32(uint4 bits)
{
    return (float4)(uniform_of_32(bits.x), uniform_of_32(bits.y), uniform_of_32(bits.z),
                    uniform_of_32(bits.w));
}

INLINE float4 random_exponential_float32(uint4 bits)
{
    return (float4)(exponential_of_32(bits.x), exponential_of_32(bits.y),
                    exponential_of_32(bits.z), exponential_of_32(bits.w));
}

INLINE float4 random_normal_float32(uint4 bits)
{
    return (float4)(normals_of_32(bits.lo), normals_of_32(bits.hi));
}

#ifdef FLOAT64
#define FLOAT64_PAIR COMPLEX128

INLINE FLOAT64 uniform_of_64(ulong bits) { return (FLOAT64)(long)(bits >> 11) * 0x1p-53; }
INLINE FLOAT64 exponential_of_64(ulong bits) { return -log(uniform_of_64(bits | 1 << 11)); }

INLINE FLOAT64_PAIR random_uniform_float64(uint4 bits)
{
    ulong2 wide = random_bits_uint64(bits);
    return (FLOAT64_PAIR)(uniform_of_64(wide.x), uniform_of_64(wide.y));
}

INLINE FLOAT64_PAIR random_exponential_float64(uint4 bits)
{
    ulong2 wide = random_bits_uint64(bits);
    return (FLOAT64_PAIR)(exponential_of_64(wide.x), exponential_of_64(wide.y));
}

INLINE FLOAT64_PAIR random_normal_float64(uint4 bits)
{
    ulong2 wide = random_bits_uint64(bits);
    FLOAT64 radius = sqrt(2 * exponential_of_64(wide.x)), half_turns = 2 * uniform_of_64(wide.y);
    return (FLOAT64_PAIR)(radius * cospi(half_turns), radius * sinpi(half_turns));
}
#endif
