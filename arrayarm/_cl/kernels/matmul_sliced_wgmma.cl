// Hopper's instructions for bfloat16 matrices. A team of 128 work-items multiplies 64 x 16 by
// 16 x 128 in the background. With g = lane / 4 and t = lane % 4, a lane of its warp w holds
//   in a[r + 2h], A[16w + g + 8r][8h + 2t] and the next in that row, and
//   in d[4j + 2r + e], D[16w + g + 8r][8j + 2t + e].
// B is in local memory, where word 64j + 32h + 4g + t holds B[8h + 2t][8j + g] and the next below.

#define FOUR(kind, x, i) kind(x[i]), kind(x[i + 1]), kind(x[i + 2]), kind(x[i + 3])
#define SIXTEEN(kind, x, i) \
    FOUR(kind, x, i), FOUR(kind, x, i + 4), FOUR(kind, x, i + 8), FOUR(kind, x, i + 12)
#define ALL(kind, d) \
    SIXTEEN(kind, d, 0), SIXTEEN(kind, d, 16), SIXTEEN(kind, d, 32), SIXTEEN(kind, d, 48)
#define SLICES(kind, a) FOUR(kind, a[0], 0), FOUR(kind, a[1], 0), FOUR(kind, a[2], 0)

#define WGMMA(adds)                                                                 \
    HOPPER "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {"                \
           "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
           "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, " \
           "%30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, " \
           "%44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, " \
           "%58, %59, %60, %61, %62, %63}, {%64, %65, %66, %67}, %68, " adds ", 1, 1, 0;\n"

// The nearest bfloat16 to each, with the first in the low half.
INLINE uint round_pair(float first, float second) {
    uint pair;
    __asm__("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    return pair;
}

// The compiler would break plain loads of vectors apart, and move them down to their use.
INLINE void fetch_one(const __global float *source, float *x) {
    __asm__ volatile("ld.global.f32 %0, [%1];" : "=f"(*x) : "l"(source));
}

INLINE void fetch_two(const __global float *source, float *x, float *y) {
    __asm__ volatile("ld.global.v2.f32 {%0, %1}, [%2];" : "=f"(*x), "=f"(*y) : "l"(source));
}

INLINE void fetch_four(const __global float *source, float *x) {
    __asm__ volatile("ld.global.v4.f32 {%0, %1, %2, %3}, [%4];" : FOUR("=f", x, 0) : "l"(source));
}

// One barrier, which the first team of a group reaches before its products and the second after.
// That keeps them half a step apart, so that one has the tensor cores while the other prepares.
INLINE void meet_if_team(uint team) {
    __asm__ volatile("{ .reg .pred p; setp.eq.u32 p, %0, %1; @p bar.sync 1, 256; }"
                     :
                     : "r"((uint)get_local_id(0) / 128), "r"(team)
                     : "memory");
}

// These two name the registers that products use, so that the compiler leaves them alone between.
INLINE void open_products(float *d, uint a[3][4]) {
    meet_if_team(0);
    __asm__ volatile(HOPPER "wgmma.fence.sync.aligned;\n"
                     : ALL("+f", d), SLICES("+r", a)::"memory");
}

INLINE void await_products(float *first, float *second, uint a[3][4]) {
    __asm__ volatile(HOPPER "wgmma.commit_group.sync.aligned;\n"
                     HOPPER "wgmma.wait_group.sync.aligned 0;\n"
                     : ALL("+f", first), SLICES("+r", a)::"memory");
    __asm__ volatile("" : ALL("+f", second)::"memory");
    meet_if_team(1);
}

// Starts d = A B, or d += A B.
INLINE void start_product(float *d, const uint *a, const __local uint *b, bool adds) {
    // In units of 16 bytes: the address, and the strides of h and of j.
    const ulong layout = ((uint)(size_t)b & 0x3ffff) >> 4 | 8UL << 16 | 16UL << 32;
    if (adds) __asm__ volatile(WGMMA("1") : ALL("+f", d) : FOUR("r", a, 0), "l"(layout));
    else __asm__ volatile(WGMMA("0") : ALL("=f", d) : FOUR("r", a, 0), "l"(layout));
}
