// NVIDIA's matrix instructions for 16-bit floats and for bytes, from compute capability 8.0.
//
// A warp of 32 multiplies 16 rows by 8 columns, over 32 bytes of k. With g = lane / 4 and
// t = lane % 4, and counting k in words of four bytes, a lane holds
//   in a[r + 2h], A[g + 8r][t + 4h],  in b0 and b1, B[t][g] and B[t + 4][g],
//   and in d[2r + e], D[g + 8r][2t + e].

// d += A B. FORM has the instruction's shape and types, and SUM the kind of register for d.
INLINE void mma(value *d, const uint *a, uint b0, uint b1) {
    __asm__ volatile("mma.sync.aligned." FORM " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
                     "{%0, %1, %2, %3};"
                     : SUM(d[0]), SUM(d[1]), SUM(d[2]), SUM(d[3])
                     : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// Lanes 8j to 8j + 7 each give a line of 16 bytes, which make the 8 x 8 matrix j of 16-bit items.
// A lane gets in words[j] items 2t and 2t + 1 of line g, or item g of lines 2t and 2t + 1.
INLINE void read_matrices(uint *words, const __local uchar *line, bool transposes) {
#define READ_MATRICES(order)                                                                       \
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" order ".shared.b16 {%0, %1, %2, %3}, [%4];"   \
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])              \
                     : "r"((uint)(size_t)line)                                                     \
                     : "memory")
    if (transposes) READ_MATRICES(".trans");
    else READ_MATRICES("");
}

// Each hexadecimal digit of `choice` picks one of the eight bytes of two words.
INLINE uint pick_bytes(uint low, uint high, uint choice) {
    uint word;
    __asm__("prmt.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(choice));
    return word;
}
