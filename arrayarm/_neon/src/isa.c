/* Finds the instruction sets that this processor runs. Built with baseline flags. */
#include "isa.h"

#include <string.h>
#include <sys/auxv.h>

#include "api/runtime.h"

static const char *const NAMES[] = {
    [AA_PORTABLE] = "portable", [AA_NEON] = "neon", [AA_AVX2] = "avx2", [AA_AVX512] = "avx512"};

static enum aa_isa available[sizeof NAMES / sizeof *NAMES];
static int available_count;

enum aa_isa aa_selected_isa;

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
