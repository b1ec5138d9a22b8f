// A line of any length in local memory, for fft_stage.cl and fft.cl. Follows fft_common.cl.

typedef struct {
    ulong radices;  // of the stages, the first in the lowest bits
    int length;     // of a line
    int pitch;      // between lines in local memory
    int tile_lines; // to a work-group
    int unused;
} tiling;

typedef struct {
    local scalar *line;
    global const scalar *twiddles;
    uint length;
    uint lane, lanes; // this work-item among those of its line
    uint span;        // the length of the transforms that earlier stages made
    uint reciprocal;  // 2^31 / span, rounded up
} stage;

// A gap after every 16 elements spreads power-of-two strides over the banks of local memory.
INLINE uint skewed(uint index) { return index + (index >> 4); }

// Exact while index * span < 2^31.
INLINE uint modulo_span(stage s, uint index)
{
    return index - mul_hi(2 * index, s.reciprocal) * s.span;
}
