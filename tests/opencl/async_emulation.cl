// cp.async, which here has ended as soon as it starts. A misaligned copy gives wrong bytes.

INLINE void start_copy(__local void *target, const __global void *source, int bytes, bool reads,
                       bool skips_l1) {
    const bool is_aligned = ((size_t)target | (reads ? (size_t)source : 0)) % bytes == 0;
    for (int i = 0; i < bytes; i++)
        ((__local uchar *)target)[i] = !is_aligned ? 77 : reads ? ((__global uchar *)source)[i] : 0;
}

#define close_copies()
#define await_copies(pending)
