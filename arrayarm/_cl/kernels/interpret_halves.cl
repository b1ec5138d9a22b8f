// The general kernel's casts to and from the 16-bit floats, which all pass through float32.

INLINE float single_for_rounding(int source, Value x)
{
    switch (source) {
    case DTYPE_FLOAT32:
    case DTYPE_COMPLEX64: return unpack_float32(x);
#ifdef FLOAT64
    case DTYPE_FLOAT64:
    case DTYPE_COMPLEX128: return round_to_odd_float64(unpack_float64(x));
#endif
    case DTYPE_UINT64: return round_to_odd_uint64(x.x);
    default: return round_to_odd_int64(x.x);
    }
}

INLINE Value convert_with_halves(int source, int target, Value x)
{
    if (source == DTYPE_FLOAT16 || source == DTYPE_BFLOAT16) {
        x = pack_float32(source == DTYPE_FLOAT16 ? from_float16(x.x) : from_bfloat16(x.x));
        source = DTYPE_FLOAT32;
    }
    if (target != DTYPE_FLOAT16 && target != DTYPE_BFLOAT16)
        return convert(source, target, x);
    float single = single_for_rounding(source, x);
    return (Value)(target == DTYPE_FLOAT16 ? to_float16(single) : to_bfloat16(single), 0);
}
