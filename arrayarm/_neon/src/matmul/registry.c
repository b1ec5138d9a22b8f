#include "registry.h"

#include <string.h>

#include "api/matmul.h"
#include "isa.h"

AA_DECLARE_TABLE(struct aa_matmul_kernels, aa_matmul_uint8);
AA_DECLARE_TABLE(struct aa_matmul_kernels, aa_matmul_uint16);
AA_DECLARE_TABLE(struct aa_matmul_kernels, aa_matmul_uint32);
AA_DECLARE_TABLE(struct aa_matmul_kernels, aa_matmul_uint64);
AA_DECLARE_TABLE(struct aa_matmul_kernels, aa_matmul_float32);
AA_DECLARE_TABLE(struct aa_matmul_kernels, aa_matmul_float64);

extern const struct aa_tiles aa_byte_tiles_neon, aa_byte_tiles_dotprod, aa_byte_tiles_i8mm,
    aa_byte_tiles_avx2, aa_byte_tiles_avx_vnni, aa_byte_tiles_avx512, aa_byte_tiles_avx512_vnni;
extern const struct aa_byte_dots aa_byte_dots_neon, aa_byte_dots_dotprod, aa_byte_dots_avx2,
    aa_byte_dots_avx_vnni, aa_byte_dots_avx512, aa_byte_dots_avx512_vnni;
extern const struct aa_half_runs aa_half_runs_fmlal;

enum operands {
    /* int8 and uint8 in any mix, with 32-bit sums. */
    BYTES,
    /* Both float16, with float32 sums. */
    FLOAT16S,
    OTHERS,
};

/* The first row that fits is taken. Without one, the usual kernels convert the operands. */
static const struct row {
    enum operands operands;
    enum aa_isa isa;
    unsigned features;
    struct aa_narrow_kernels kernels;
} ROWS[] = {
#ifdef AA_BUILT_I8MM
    {BYTES, AA_NEON, AA_I8MM | AA_DOTPROD, {&aa_byte_tiles_i8mm, &aa_byte_dots_dotprod, NULL}},
#endif
#ifdef AA_BUILT_DOTPROD
    {BYTES, AA_NEON, AA_DOTPROD, {&aa_byte_tiles_dotprod, &aa_byte_dots_dotprod, NULL}},
#endif
#ifdef AA_BUILT_NEON
    {BYTES, AA_NEON, 0, {&aa_byte_tiles_neon, &aa_byte_dots_neon, NULL}},
#endif
#ifdef AA_BUILT_FMLAL
    {FLOAT16S, AA_NEON, AA_FMLAL, {NULL, NULL, &aa_half_runs_fmlal}},
#endif
#ifdef AA_BUILT_AVX512_VNNI
    {BYTES, AA_AVX512, AA_AVX512_VNNI,
     {&aa_byte_tiles_avx512_vnni, &aa_byte_dots_avx512_vnni, NULL}},
#endif
#ifdef AA_BUILT_AVX512
    {BYTES, AA_AVX512, 0, {&aa_byte_tiles_avx512, &aa_byte_dots_avx512, NULL}},
#endif
#ifdef AA_BUILT_AVX_VNNI
    {BYTES, AA_AVX2, AA_AVX_VNNI, {&aa_byte_tiles_avx_vnni, &aa_byte_dots_avx_vnni, NULL}},
#endif
#ifdef AA_BUILT_AVX2
    {BYTES, AA_AVX2, 0, {&aa_byte_tiles_avx2, &aa_byte_dots_avx2, NULL}},
#endif
    /* These instruction sets include F16C, with which their own kernels convert. */
    {FLOAT16S, AA_AVX512, AA_F16C, {NULL, NULL, NULL}},
    {FLOAT16S, AA_AVX2, AA_F16C, {NULL, NULL, NULL}},
};

static const struct {
    enum aa_feature feature;
    const char *name;
} FEATURES[] = {
    {AA_DOTPROD, "asimddp"}, {AA_I8MM, "i8mm"},         {AA_FMLAL, "asimdfhm"},
    {AA_F16C, "f16c"},       {AA_AVX_VNNI, "avx_vnni"}, {AA_AVX512_VNNI, "avx512_vnni"},
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

static unsigned withheld;

static const struct row *row_for(enum operands operands) {
    static const struct row none;
    for (size_t i = 0; operands != OTHERS && i < COUNT(ROWS); i++)
        if (ROWS[i].operands == operands && ROWS[i].isa == aa_selected_isa &&
            !(ROWS[i].features & (~aa_features | withheld)))
            return &ROWS[i];
    return &none;
}

static bool is_byte(int dtype) { return dtype == AA_INT8 || dtype == AA_UINT8; }

const struct aa_narrow_kernels *aa_narrow_kernels_for(int dtype, int a_dtype, int b_dtype) {
    enum operands operands = OTHERS;
    if ((dtype == AA_INT32 || dtype == AA_UINT32) && is_byte(a_dtype) && is_byte(b_dtype))
        operands = BYTES;
    if (dtype == AA_FLOAT32 && a_dtype == AA_FLOAT16 && b_dtype == AA_FLOAT16) operands = FLOAT16S;
    return &row_for(operands)->kernels;
}

const struct aa_matmul_kernels *aa_kernels_for(int dtype) {
    switch (dtype) {
    case AA_INT8: case AA_UINT8: return AA_SELECT(aa_matmul_uint8);
    case AA_INT16: case AA_UINT16: return AA_SELECT(aa_matmul_uint16);
    case AA_INT32: case AA_UINT32: return AA_SELECT(aa_matmul_uint32);
    case AA_INT64: case AA_UINT64: return AA_SELECT(aa_matmul_uint64);
    case AA_FLOAT32: case AA_COMPLEX64: return AA_SELECT(aa_matmul_float32);
    default: return AA_SELECT(aa_matmul_float64);
    }
}

const char *aa_matmul_feature(int rank) {
    const unsigned used = row_for(BYTES)->features | row_for(FLOAT16S)->features;
    for (size_t i = 0; i < COUNT(FEATURES); i++)
        if (used & FEATURES[i].feature && rank-- == 0) return FEATURES[i].name;
    return NULL;
}

void aa_matmul_withhold_feature(const char *name) {
    if (!name) withheld = 0;
    for (size_t i = 0; name && i < COUNT(FEATURES); i++)
        if (strcmp(name, FEATURES[i].name) == 0) withheld |= FEATURES[i].feature;
}
