/* Kernels are compiled once per instruction set, and each build exports a table of functions:
 *
 *     const struct sum_kernels AA_NAME(sums) = {...};     in the kernel's file
 *     AA_DECLARE_TABLE(struct sum_kernels, sums);         in common code, which then calls
 *     AA_SELECT(sums)->float32(...);
 */
#pragma once

enum aa_isa { AA_PORTABLE, AA_NEON, AA_AVX2, AA_AVX512 };

extern enum aa_isa aa_selected_isa;

/* What a processor may have besides its instruction set. matmul/registry.c puts these to use. */
enum aa_feature {
    AA_DOTPROD = 1 << 0,
    AA_I8MM = 1 << 1,
    AA_FMLAL = 1 << 2,
    AA_F16C = 1 << 3,
    AA_AVX_VNNI = 1 << 4,
    AA_AVX512_VNNI = 1 << 5,
};

/* Those that this one has. */
extern unsigned aa_features;

#define AA_JOIN_EXPANDED(name, suffix) name##_##suffix
#define AA_JOIN(name, suffix) AA_JOIN_EXPANDED(name, suffix)
#define AA_NAME(name) AA_JOIN(name, AA_ISA)

#define AA_DECLARE_TABLE(type, name) \
    extern const type name##_portable, name##_neon, name##_avx2, name##_avx512

#if defined(AA_ONLY_ISA)
#define AA_SELECT(name) (&AA_JOIN(name, AA_ONLY_ISA))
#elif defined(__aarch64__)
#define AA_SELECT(name) (aa_selected_isa == AA_NEON ? &name##_neon : &name##_portable)
#elif defined(__x86_64__)
#define AA_SELECT(name)                            \
    (aa_selected_isa == AA_AVX512 ? &name##_avx512 \
     : aa_selected_isa == AA_AVX2 ? &name##_avx2   \
                                  : &name##_portable)
#else
#define AA_SELECT(name) (&name##_portable)
#endif
