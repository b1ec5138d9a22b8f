// The start of every program. Kernels wait for their group through these, never a bare barrier.

// A launch may be cut into pieces of whole groups. So groups never wait for one another, and no
// kernel asks for get_global_size or get_num_groups, which would be those of its piece.

// Mesa's compiler does not count the copying of a structure as reading it, so it drops a store to a
// field that is stored again with only copies between. That happens to `S s = {a, b}; return s;`
// once a loop around it is unrolled. In a loop of constant length, never build a structure afresh:
// copy one that was built outside, or change one, reading each field before writing it.

// Some compilers print these despite -w. Unrolling is a hint, and macros make constant operands.
#pragma clang diagnostic ignored "-Wpass-failed"
#pragma clang diagnostic ignored "-Wconstant-logical-operand"

// Arrays stay in registers only where inlining makes their indices constants.
#define INLINE static inline __attribute__((always_inline))

#ifdef POCL_DEVICE_ADDRESS_BITS
// PoCL takes a branch that directly follows a barrier to be the same for every work-item, and the
// optimiser makes such branches by moving conditions out of loops. An empty instruction parts them.
#define AFTER_BARRIER __asm__ volatile("")
#else
#define AFTER_BARRIER
#endif

INLINE void synchronize_local(void)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    AFTER_BARRIER;
}

INLINE void synchronize_global(void)
{
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    AFTER_BARRIER;
}
