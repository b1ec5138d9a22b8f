// The elementwise operations that read the same for several kinds of dtype.

INLINE T FN(positive)(T x) { return x; }
INLINE T FN(square)(T x) { return FN(multiply)(x, x); }
INLINE T FN(where)(uchar condition, T x, T y) { return condition ? x : y; }

#if !IS_COMPLEX
INLINE T FN(clip)(T x, T low, T high) { return FN(minimum)(FN(maximum)(x, low), high); }
INLINE T FN(conj)(T x) { return x; }
INLINE uchar FN(equal)(T x, T y) { return x == y; }
INLINE uchar FN(greater)(T x, T y) { return x > y; }
INLINE uchar FN(greater_equal)(T x, T y) { return x >= y; }
INLINE uchar FN(less)(T x, T y) { return x < y; }
INLINE uchar FN(less_equal)(T x, T y) { return x <= y; }
#endif

INLINE uchar FN(not_equal)(T x, T y) { return !FN(equal)(x, y); }
