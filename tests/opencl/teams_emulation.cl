// matmul_teams_wgmma.cl in OpenCL C, with matrices laid out as in NVIDIA's PTX manual. Each
// work-item makes its own sums, and rounds them to nearest where tensor cores truncate.

typedef struct {
    const __local uchar *first;
    uint pitch, panel_bytes;
} Description;

INLINE Description describe_matrix(const __local uchar *first, uint pitch, uint panel_bytes) {
    const Description matrix = {first, pitch, panel_bytes};
    return matrix;
}

// The hardware turns the pieces of a line by bits 7 and up of their address.
INLINE const __local void *element(Description matrix, uint x, uint k, bool is_transposed) {
    const uint size = sizeof(stored_a), line = is_transposed ? k : x;
    const uint byte = (is_transposed ? x : k) * size;
    const __local uchar *plain = matrix.first + byte / matrix.pitch * matrix.panel_bytes +
                                 line * matrix.pitch + byte % matrix.pitch;
    const uint address = (size_t)plain, turned = address ^ (address >> 3 & (matrix.pitch - 16));
    return plain + (int)(turned - address);
}

INLINE void start_product(value *d, Description a, Description b, bool adds) {
    const uint id = get_local_id(0) % 128;
#pragma nounroll
    for (uint i = 0; i < WGMMA_COLUMNS / 2; i++) {
        const uint row = id / 32 * 16 + id % 32 / 4 + i / 2 % 2 * 8;
        const uint column = i / 4 * 8 + id % 4 * 2 + i % 2;
        if (!adds) d[i] = 0;
#pragma nounroll
        for (uint k = 0; k < 32 / sizeof(stored_a); k++)
            d[i] += widen_a(*(const __local stored_a *)element(a, row, k, TRANSPOSES_A)) *
                    widen_b(*(const __local stored_b *)element(b, column, k, TRANSPOSES_B));
    }
}

#define declare_stages() \
    0; \
    __local uint4 storage[LOCAL_BYTES / 16 + 64]; \
    stages = (__local uchar *)storage + (-(size_t)storage & 1023)
#define hold_sums(d)
#define open_products()
#define close_products()
#define await_products(pending)
#define publish_local()
