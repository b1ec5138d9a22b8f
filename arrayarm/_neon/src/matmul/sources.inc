/* The dtypes that an operand may have: those that promote to `scalar`.
 *
 * Another one needs a case in read_as and a row here. To be read in place by the dot kernels, it
 * also needs a case in load_as. halves.inc stages the 16-bit floats. */

#if IS_FLOAT && SCALAR_BYTES == 8
#define STAGED_WIDE(row) row(INT32) row(UINT32) row(INT64) row(UINT64)
#define IN_PLACE_FLOATS(row) row(FLOAT32)
#elif SCALAR_BYTES == 8
#define STAGED_WIDE(row) row(INT32) row(UINT32)
#define IN_PLACE_FLOATS(row)
#else
#define STAGED_WIDE(row)
#define IN_PLACE_FLOATS(row)
#endif

/* The portable set has no instruction that converts float16. */
#if IS_FLOAT && SCALAR_BYTES == 4 && !defined(AA_ISA_PORTABLE)
#define LOADS_HALVES 1
#else
#define LOADS_HALVES 0
#endif

#if LOADS_HALVES
#define HALVES(staged, in_place) in_place(FLOAT16) in_place(BFLOAT16)
#elif IS_FLOAT
#define HALVES(staged, in_place) staged(FLOAT16) staged(BFLOAT16)
#else
#define HALVES(staged, in_place)
#endif

#if SCALAR_BYTES == 1
#define SOURCES(staged, in_place) staged(BOOL)
#elif SCALAR_BYTES == 2
#define SOURCES(staged, in_place) staged(BOOL) staged(INT8) staged(UINT8)
#elif LOADS_INTEGERS
#define SOURCES(staged, in_place)                                              \
    staged(BOOL) in_place(INT8) in_place(UINT8) in_place(INT16) staged(UINT16) \
        STAGED_WIDE(staged) IN_PLACE_FLOATS(in_place)
#else
#define SOURCES(staged, in_place)                                        \
    staged(BOOL) staged(INT8) staged(UINT8) staged(INT16) staged(UINT16) \
        STAGED_WIDE(staged) IN_PLACE_FLOATS(in_place)
#endif

AA_INLINE void stage_as(const int dtype, scalar *restrict to, const char *restrict from,
                        int64_t lines, int64_t line_stride, int64_t length, int64_t stride) {
#if IS_FLOAT
    if (aa_is_half(dtype)) {
        stage_halves(dtype, to, from, lines, line_stride, length, stride);
        return;
    }
#endif
    for (int64_t line = 0; line < lines; line++, to += length) {
        const char *first = from + line * line_stride;
        if (stride == size_of(dtype))
            for (int64_t i = 0; i < length; i++) to[i] = read_as(dtype, first, i);
        else if (stride == 0)
            for (int64_t i = 0; i < length; i++) to[i] = read_as(dtype, first, 0);
        else
            for (int64_t i = 0; i < length; i++) to[i] = read_as(dtype, first + i * stride, 0);
    }
}

#define DEFINE_STAGE(name, dtype)                                                            \
    static void stage_##name(void *to, const char *from, int64_t lines, int64_t line_stride, \
                             int64_t length, int64_t stride) {                               \
        stage_as(dtype, to, from, lines, line_stride, length, stride);                       \
    }
#define DEFINE_LOOPS(name, dtype)                                                                 \
    static __attribute__((noinline)) void add_runs_##name(void *to, const struct aa_dots *d) {    \
        add_runs_as(dtype, AA_OWN, to, d);                                                        \
    }                                                                                             \
    static __attribute__((noinline)) void add_columns_##name(void *to, const struct aa_dots *d) { \
        add_columns_as(dtype, to, d);                                                             \
    }
#define DEFINE_STAGED(name) DEFINE_STAGE(name, AA_##name)
#define DEFINE_IN_PLACE(name) DEFINE_STAGE(name, AA_##name) DEFINE_LOOPS(name, AA_##name)
#define DEFINE_ALIKE(name)                                                   \
    DEFINE_IN_PLACE(name)                                                    \
    static void add_alike_runs_##name(void *to, const struct aa_dots *d) {   \
        add_runs_as(AA_##name, AA_##name, to, d);                            \
    }

DEFINE_STAGE(own, AA_OWN)
DEFINE_LOOPS(own, AA_OWN)
SOURCES(DEFINE_STAGED, DEFINE_IN_PLACE)
HALVES(DEFINE_STAGED, DEFINE_ALIKE)

#define STAGED_ROW(name) [AA_##name] = {AA_##name, stage_##name, NULL, NULL, NULL},
#define IN_PLACE_ROW(name) \
    [AA_##name] = {AA_##name, stage_##name, add_runs_##name, add_columns_##name, NULL},
#define ALIKE_ROW(name)                                                          \
    [AA_##name] = {AA_##name, stage_##name, add_runs_##name, add_columns_##name, \
                   add_alike_runs_##name},

static const struct aa_source sources[AA_OWN + 1] = {
    [AA_OWN] = {AA_OWN, stage_own, add_runs_own, add_columns_own, NULL},
    SOURCES(STAGED_ROW, IN_PLACE_ROW)
    HALVES(STAGED_ROW, ALIKE_ROW)
};
