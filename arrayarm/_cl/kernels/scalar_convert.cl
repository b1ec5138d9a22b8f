// Casts to T, and access to memory whose dtype is known only at run time.

#if IS_COMPLEX
INLINE uchar FN(nonzero)(T z) { return z.x != 0 || z.y != 0; }
#define FROM_REAL(x) (T)((REAL)(x), 0)
#define FROM_COMPLEX(name, z) (T)((REAL)(z).x, (REAL)(z).y)
#elif IS_BOOL
INLINE uchar FN(nonzero)(T x) { return x != 0; }
#define FROM_REAL(x) ((x) != 0)
#define FROM_COMPLEX(name, z) ((z).x != 0 || (z).y != 0)
#else
INLINE uchar FN(nonzero)(T x) { return x != 0; }
#define FROM_REAL(x) (T)(x)
#define FROM_COMPLEX(name, z) name((z).x)
#endif

// A plain cast of a float that is out of range is undefined. This saturates at 64 bits, then wraps.
#if IS_INTEGER && T_BITS == 64 && !IS_SIGNED
#define FROM_FLOAT(x) ((x) >= 0x1p64f ? ULONG_MAX : (x) > 0 ? (ulong)(x) : (ulong)TO_LONG(x))
#elif IS_INTEGER && !IS_BOOL
#define FROM_FLOAT(x) (T)TO_LONG(x)
#else
#define FROM_FLOAT(x) FROM_REAL(x)
#endif
#define TO_LONG(x) (fabs(x) < 0x1p63f ? (long)(x) : (x) > 0 ? LONG_MAX : (x) < 0 ? LONG_MIN : 0)

INLINE T FN(from_int64)(long x) { return FROM_REAL(x); }
INLINE T FN(from_uint64)(ulong x) { return FROM_REAL(x); }
INLINE T FN(from_float32)(float x) { return FROM_FLOAT(x); }
INLINE T FN(from_complex64)(float2 z) { return FROM_COMPLEX(FN(from_float32), z); }
#ifdef FLOAT64
INLINE T FN(from_float64)(FLOAT64 x) { return FROM_FLOAT(x); }
INLINE T FN(from_complex128)(COMPLEX128 z) { return FROM_COMPLEX(FN(from_float64), z); }
#endif

#undef FROM_REAL
#undef FROM_FLOAT
#undef FROM_COMPLEX
#undef TO_LONG

// A scalar argument, which takes two words whatever its dtype.
INLINE T FN(from_words)(const ulong *words)
{
    union {
        ulong words[2];
        T value;
    } bytes;
    bytes.words[0] = words[0];
    bytes.words[1] = words[1];
    return bytes.value;
}

INLINE T FN(load)(__global const void *base, int dtype, long at)
{
    switch (dtype) {
    case DTYPE_INT8: return FN(from_int64)(((__global const char *)base)[at]);
    case DTYPE_INT16: return FN(from_int64)(((__global const short *)base)[at]);
    case DTYPE_INT32: return FN(from_int64)(((__global const int *)base)[at]);
    case DTYPE_INT64: return FN(from_int64)(((__global const long *)base)[at]);
    case DTYPE_UINT16: return FN(from_int64)(((__global const ushort *)base)[at]);
    case DTYPE_UINT32: return FN(from_int64)(((__global const uint *)base)[at]);
    case DTYPE_UINT64: return FN(from_uint64)(((__global const ulong *)base)[at]);
    case DTYPE_FLOAT32: return FN(from_float32)(((__global const float *)base)[at]);
    case DTYPE_COMPLEX64: return FN(from_complex64)(((__global const float2 *)base)[at]);
#ifdef FLOAT64
    case DTYPE_FLOAT64: return FN(from_float64)(((__global const FLOAT64 *)base)[at]);
    case DTYPE_COMPLEX128: return FN(from_complex128)(((__global const COMPLEX128 *)base)[at]);
#endif
#ifdef HALVES
    case DTYPE_FLOAT16: return FN(from_float32)(from_float16(((__global const ushort *)base)[at]));
    case DTYPE_BFLOAT16: return FN(from_float32)(from_bfloat16(((__global const ushort *)base)[at]));
#endif
    default: return FN(from_int64)(((__global const uchar *)base)[at]);
    }
}

// `dtype` is T's own, bool, another integer if T is one, or a component's if T is complex.
INLINE void FN(store)(__global void *base, int dtype, long at, T value)
{
    switch (dtype) {
    case DTYPE_BOOL: ((__global uchar *)base)[at] = FN(nonzero)(value); break;
#if IS_INTEGER
    case DTYPE_INT8:
    case DTYPE_UINT8: ((__global uchar *)base)[at] = (uchar)value; break;
    case DTYPE_INT16:
    case DTYPE_UINT16: ((__global ushort *)base)[at] = (ushort)value; break;
    case DTYPE_INT32:
    case DTYPE_UINT32: ((__global uint *)base)[at] = (uint)value; break;
#elif IS_COMPLEX
    case DTYPE_FLOAT32:
    case DTYPE_FLOAT64: ((__global REAL *)base)[at] = value.x; break;
#endif
    default: ((__global T *)base)[at] = value;
    }
}
