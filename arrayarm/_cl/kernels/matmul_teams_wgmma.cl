// Hopper's instructions for 16-bit floats and bytes in local memory. A team of 128 work-items
// multiplies 64 rows by WGMMA_COLUMNS columns in the background, over 32 bytes of k. With
// g = lane / 4 and t = lane % 4, a lane of its warp w holds D[16w + g + 8r][8j + 2t + e] in
// d[4j + 2r + e].
//
// WGMMA is the instruction's text, and SUMS_IN(d) its list of operands for d.

// OpenCL stops at 48 KiB of local memory, but code for this target may declare all that there is.
INLINE __local uchar *declare_stages(void) {
    uint address;
    __asm__ volatile(HOPPER "{ .shared .align 1024 .b8 stages[" STAGES_TEXT "]; "
                            "mov.u32 %0, stages; }\n"
                     : "=r"(address));
    return (__local uchar *)(size_t)address;
}

typedef ulong Description;

// For lines `pitch` bytes apart, 64 or 128, whose pieces of 16 are turned to part their banks.
INLINE Description describe_matrix(const __local uchar *first, uint pitch, uint panel_bytes) {
    const uint low = (uint)(size_t)first / 16 | panel_bytes / 16 << 16;
    return upsample(8 * pitch / 16 | 128 / pitch << 30, low);
}

// Due before products open and after they end, or the compiler might touch the sums between.
INLINE void hold_sums(value *d) { __asm__ volatile("" : SUMS_IN(d)::"memory"); }

INLINE void open_products(void) {
    __asm__ volatile(HOPPER "wgmma.fence.sync.aligned;\n" ::: "memory");
}

// Starts d = A B, or d += A B.
INLINE void start_product(value *d, Description a, Description b, bool adds) {
    if (adds) __asm__ volatile(HOPPER WGMMA("1") : SUMS_IN(d) : "l"(a), "l"(b));
    else __asm__ volatile(HOPPER WGMMA("0") : SUMS_IN(d) : "l"(a), "l"(b));
}

// Products form batches, which end in order. A team waits until only so many are `pending`.
INLINE void close_products(void) {
    __asm__ volatile(HOPPER "wgmma.commit_group.sync.aligned;\n" ::: "memory");
}

#define await_products(pending) \
    __asm__ volatile(HOPPER "wgmma.wait_group.sync.aligned " #pending ";\n" ::: "memory")
