/* Runs of float16 or bfloat16 to scalars, and sums back to them, a vector at a time. */

/* Elements that are gathered from short or strided lines before they are converted. */
#define GATHERED_HALVES 256

AA_INLINE void widen_vector(const int dtype, scalar *to, const uint16_t *from) {
    const vf32 singles = load_halves(dtype, from);
#if SCALAR_BYTES == 4
    vf32_store(to, singles);
#else
    UNROLLED for (int i = 0; i < VF32_LANES; i++) to[i] = singles[i];
#endif
}

AA_INLINE void widen_run_of(const int dtype, scalar *to, const uint16_t *from, int64_t count) {
    const int64_t last = count - VF32_LANES;
    if (last < 0) {
        uint16_t padded[VF32_LANES] = {0};
        scalar widened[VF32_LANES];
        memcpy(padded, from, count * sizeof *from);
        widen_vector(dtype, widened, padded);
        memcpy(to, widened, count * sizeof *to);
        return;
    }
    _Pragma("GCC unroll 2") for (int64_t i = 0; i < last; i += VF32_LANES)
        widen_vector(dtype, to + i, from + i);
    widen_vector(dtype, to + last, from + last);
}

static __attribute__((noinline)) void widen_run(int dtype, scalar *to, const uint16_t *from,
                                                int64_t count) {
    if (dtype == AA_FLOAT16)
        widen_run_of(AA_FLOAT16, to, from, count);
    else
        widen_run_of(AA_BFLOAT16, to, from, count);
}

/* As a source's `stage`. */
static __attribute__((noinline)) void stage_halves(int dtype, scalar *to, const char *from,
                                                   int64_t lines, int64_t line_stride,
                                                   int64_t length, int64_t stride) {
    if (stride == sizeof(uint16_t) && length >= VF32_LANES) {
        for (int64_t line = 0; line < lines; line++)
            widen_run(dtype, to + line * length, (const void *)(from + line * line_stride), length);
        return;
    }
    uint16_t gathered[GATHERED_HALVES];
    int count = 0;
    for (int64_t line = 0; line < lines; line++)
        for (int64_t i = 0; i < length; i++) {
            if (count == GATHERED_HALVES) {
                widen_run(dtype, to, gathered, count);
                to += count;
                count = 0;
            }
            gathered[count++] = *(const uint16_t *)(from + line * line_stride + i * stride);
        }
    if (count) widen_run(dtype, to, gathered, count);
}

#if SCALAR_BYTES == 4
AA_INLINE void store_halves(int dtype, uint16_t *to, vf32 sums) {
    if (dtype == AA_FLOAT16)
        vf32_store_float16(to, sums);
    else
        vf32_store_bfloat16(to, sums);
}

static void round_sums(int dtype, void *halves, const void *sums, int64_t count) {
    uint16_t *to = halves;
    const float *from = sums;
    const int64_t last = count - LANES;
    if (last < 0) {
        uint16_t padded[LANES];
        store_halves(dtype, padded, vf32_load_partial(from, count));
        memcpy(to, padded, count * sizeof *to);
        return;
    }
    for (int64_t i = 0; i < last; i += LANES) store_halves(dtype, to + i, vf32_load(from + i));
    store_halves(dtype, to + last, vf32_load(from + last));
}
#endif
