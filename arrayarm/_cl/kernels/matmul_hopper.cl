// What all kernels on Hopper's wgmma instructions share.

// These lines compile as comments; see unlock_hopper in nvidia.py.
#define HOPPER "//sm_90a "

// Due between writing a matrix to local memory and the barrier before wgmma reads it. It waits for
// loads to registers too, so those go after.
INLINE void publish_local(void) {
    __asm__ volatile(HOPPER "fence.proxy.async.shared::cta;\n" ::: "memory");
}
