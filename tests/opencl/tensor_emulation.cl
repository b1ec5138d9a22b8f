// matmul_tensor_mma.cl in OpenCL C, element by element, as NVIDIA's PTX manual lays out the
// fragments of m16n8k16 and m16n8k32. Work-items exchange them in `lanes`, six words each.

#define PER_WORD (4 / (int)sizeof(stored_a))

// The hardware rounds its sums towards zero.
INLINE value add_truncating(value x, value y) {
    const value sum = x + y, part = sum - x, lost = (x - (sum - part)) + (y - part);
    const bool went_outwards = sum > 0 ? lost < 0 : sum < 0 && lost > 0;
    return JOIN(as_, VALUE)(as_uint(sum) - went_outwards);
}

INLINE void emulate_mma(__local uint *lanes, value *d, const uint *a, uint b0, uint b1) {
    const uint id = get_local_id(0), group = id % 32 / 4, in_group = id % 4;
    vstore4(vload4(0, a), 0, lanes + 6 * id);
    vstore2((uint2)(b0, b1), 0, lanes + 6 * id + 4);
    synchronize_local();
#pragma nounroll
    for (uint i = 0; i < 4; i++) {
        const uint row = group + (i >= 2 ? 8 : 0), column = in_group * 2 + (i & 1);
        value sum = 0;
#pragma nounroll
        for (uint k = 0; k < 8 * PER_WORD; k++) {
            const uint holder = id - id % 32 + k / PER_WORD % 4, is_late = k >= 4 * PER_WORD;
            const __local stored_a *ai = (__local void *)(lanes + 6 * (holder + row % 8 * 4));
            const __local stored_b *bi = (__local void *)(lanes + 6 * (holder + column * 4) + 4);
            sum += widen_a(ai[(2 * is_late + (row >= 8)) * PER_WORD + k % PER_WORD]) *
                   widen_b(bi[is_late * PER_WORD + k % PER_WORD]);
        }
        d[i] = add_truncating(d[i], sum);
    }
    synchronize_local();
}

INLINE void emulate_ldmatrix(__local uint *lanes, uint *words, const __local uchar *line,
                             bool transposes) {
    const uint id = get_local_id(0), row = id % 32 / 4, column = id % 4 * 2;
    vstore4((size_t)line % 16 ? 77 : *(const __local uint4 *)line, id, lanes);
    synchronize_local();
#pragma nounroll
    for (uint j = 0; j < 4; j++) {
        const __local ushort *matrix = (__local ushort *)lanes + 8 * (id - id % 32) + 64 * j;
        words[j] = transposes ? upsample(matrix[8 * column + 8 + row], matrix[8 * column + row])
                              : upsample(matrix[8 * row + column + 1], matrix[8 * row + column]);
    }
    synchronize_local();
}

INLINE uint pick_bytes(uint low, uint high, uint choice) {
    uint word = 0;
    for (int i = 0; i < 4; i++)
        word |= (uint)(upsample(high, low) >> 8 * (choice >> 4 * i & 7) & 0xff) << 8 * i;
    return word;
}

#define mma(d, a, b0, b1) emulate_mma(lanes, d, a, b0, b1)
#define read_matrices(words, line, transposes) emulate_ldmatrix(lanes, words, line, transposes)
