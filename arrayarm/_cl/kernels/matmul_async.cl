// NVIDIA's copies from global to local memory, which go on in the background.

// Starts to copy 4, 8 or 16 bytes, or to clear them and read nothing. Copies go through the L1
// cache, unless they are of 16 bytes and `skips_l1`.
INLINE void start_copy(__local void *target, const __global void *source, int bytes, bool reads,
                       bool skips_l1) {
    const uint to = (size_t)target, read = reads ? bytes : 0;
#define COPY_OF(cache, size)                                                      \
    __asm__ volatile("cp.async." cache ".shared.global [%0], [%1], " size ", %2;" \
                     :                                                            \
                     : "r"(to), "l"(source), "r"(read)                            \
                     : "memory")
    if (bytes == 16 && skips_l1) COPY_OF("cg", "16");
    else if (bytes == 16) COPY_OF("ca", "16");
    else if (bytes == 8) COPY_OF("ca", "8");
    else COPY_OF("ca", "4");
}

// Copies form batches, which end in order. A work-item waits until only so many are `pending`.
INLINE void close_copies(void) { __asm__ volatile("cp.async.commit_group;" ::: "memory"); }

#define await_copies(pending) __asm__ volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")
