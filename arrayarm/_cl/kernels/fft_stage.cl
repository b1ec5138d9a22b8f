// The two halves of a stage, between which a group waits. Follows fft_line.cl, once for each
// RADIX, with the names of the three functions defined. Constant bounds keep `held` in registers.

STEP void READ_BUTTERFLIES(stage s, scalar *held)
{
    const uint count = s.length / RADIX;
#pragma unroll
    for (uint i = 0; i < HELD / RADIX; i++) {
        const uint butterfly = s.lane + i * s.lanes;
        if (butterfly < count) {
            scalar *v = held + i * RADIX;
#pragma unroll
            for (uint r = 0; r < RADIX; r++)
                v[r] = s.line[skewed(butterfly + r * count)];
            if (s.span > 1) {
                const uint k = modulo_span(s, butterfly);
#pragma unroll
                for (uint r = 1; r < RADIX; r++)
                    v[r] = multiply(v[r], s.twiddles[r * s.span + k]);
            }
            DFT(v);
        }
    }
}

STEP void WRITE_BUTTERFLIES(stage s, const scalar *held)
{
#pragma unroll
    for (uint i = 0; i < HELD / RADIX; i++) {
        const uint butterfly = s.lane + i * s.lanes;
        if (butterfly < s.length / RADIX) {
            const uint k = modulo_span(s, butterfly);
            const uint first = (butterfly - k) * RADIX + k;
#pragma unroll
            for (uint r = 0; r < RADIX; r++)
                s.line[skewed(first + r * s.span)] = held[i * RADIX + r];
        }
    }
}

#undef RADIX
#undef DFT
#undef READ_BUTTERFLIES
#undef WRITE_BUTTERFLIES
