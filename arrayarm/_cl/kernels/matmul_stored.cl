// How a matrix holds its elements, which may be narrower than the sums. Included once a SIDE.
//
// WIDENED and WIDENED_VECTOR are expressions of x. Bytes are stored as uchar whatever their sign.

#define NAME(x) JOIN(x, SIDE)

typedef STORED NAME(stored_);
typedef STORED_COMPONENT NAME(stored_component_);
typedef STORED_VECTOR NAME(stored_vector_);

typedef union {
    STORED_VECTOR whole;
    STORED at[WIDTH];
} NAME(Stored_);

INLINE value NAME(widen_)(STORED x) { return WIDENED; }

INLINE vector NAME(widen_vector_)(STORED_VECTOR x) { return WIDENED_VECTOR; }

INLINE STORED_VECTOR NAME(read_stored_)(const __global STORED *source) {
#if ALIGNED || WIDTH == 1
    return *(const __global STORED_VECTOR *)source;
#else
    return JOIN(vload, COMPONENTS)(0, (const __global STORED_COMPONENT *)source);
#endif
}

INLINE vector NAME(read_vector_)(const __global STORED *source) {
    return NAME(widen_vector_)(NAME(read_stored_)(source));
}

#undef NAME
#undef SIDE
#undef STORED
#undef STORED_COMPONENT
#undef STORED_VECTOR
#undef WIDENED
#undef WIDENED_VECTOR
