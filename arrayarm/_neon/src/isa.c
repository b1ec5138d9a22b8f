/* Finds the instruction sets and features of this processor. Built with baseline flags. */
#include "isa.h"

#include <string.h>
#include <sys/auxv.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "api/runtime.h"

static const char *const NAMES[] = {
    [AA_PORTABLE] = "portable", [AA_NEON] = "neon", [AA_AVX2] = "avx2", [AA_AVX512] = "avx512"};

static enum aa_isa available[sizeof NAMES / sizeof *NAMES];
static int available_count;

enum aa_isa aa_selected_isa;
unsigned aa_features;

/* The bits are spelled out, since older headers lack their names. */
static unsigned detect_features(void)
{
#if defined(__aarch64__)
    const unsigned long first = getauxval(AT_HWCAP), second = getauxval(AT_HWCAP2);
    return (first >> 20 & 1 ? AA_DOTPROD : 0) | (first >> 23 & 1 ? AA_FMLAL : 0) |
           (second >> 13 & 1 ? AA_I8MM : 0);
#elif defined(__x86_64__)
    /* Each is used only with an instruction set that vouches for its registers. */
    unsigned a, b, c, d, found = 0;
    if (__get_cpuid(1, &a, &b, &c, &d) && c >> 29 & 1)
        found |= AA_F16C;
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d))
        return found;
    if (c >> 11 & 1)
        found |= AA_AVX512_VNNI;
    if (a >= 1 && __get_cpuid_count(7, 1, &a, &b, &c, &d) && a >> 4 & 1)
        found |= AA_AVX_VNNI;
    return found;
#else
    return 0;
#endif
}

__attribute__((constructor)) static void detect(void)
{
#if defined(AA_ONLY_ISA)
    available[available_count++] = AA_ONLY_ISA_CODE;
#elif defined(__aarch64__)
    if (getauxval(AT_HWCAP) & HWCAP_ASIMD)
        available[available_count++] = AA_NEON;
#elif defined(__x86_64__)
    /* These builtins read cpuid, and also check that the kernel saves the wide registers. */
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("f16c")) {
        if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
            __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
            available[available_count++] = AA_AVX512;
        available[available_count++] = AA_AVX2;
    }
#endif
#if !defined(AA_ONLY_ISA)
    available[available_count++] = AA_PORTABLE;
#endif
    aa_selected_isa = available[0];
    aa_features = detect_features();
}

const char *aa_isa_available(int rank)
{
    return rank >= 0 && rank < available_count ? NAMES[available[rank]] : NULL;
}

int aa_isa_select(const char *name)
{
    for (int rank = 0; rank < available_count; rank++) {
        if (strcmp(name, NAMES[available[rank]]) == 0) {
            aa_selected_isa = available[rank];
            return 1;
        }
    }
    return 0;
}

const char *aa_isa_name(void)
{
    return NAMES[aa_selected_isa];
}
