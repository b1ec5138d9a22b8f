// The functions of Khronos' and Arm's dot product extensions, as their specifications define them.

#define TERM(type, x, i) ((uint)as_##type##4(x).s##i)
#define DOT(A, a, B, b)                                                \
    (TERM(A, a, 0) * TERM(B, b, 0) + TERM(A, a, 1) * TERM(B, b, 1) + \
     TERM(A, a, 2) * TERM(B, b, 2) + TERM(A, a, 3) * TERM(B, b, 3))
#define OVERLOAD static __attribute__((overloadable))

// Macros, since a driver may have the real ones.
#define dot_4x8packed_uu_uint(a, b) DOT(uchar, a, uchar, b)
#define dot_4x8packed_ss_int(a, b) as_int(DOT(char, a, char, b))
#define dot_4x8packed_us_int(a, b) as_int(DOT(uchar, a, char, b))
#define dot_4x8packed_su_int(a, b) as_int(DOT(char, a, uchar, b))
#define arm_dot(a, b) emulated_dot(a, b, 0)
#define arm_dot_acc emulated_dot

OVERLOAD int emulated_dot(char4 a, char4 b, int sum) { return sum + DOT(char, a, char, b); }
OVERLOAD uint emulated_dot(uchar4 a, uchar4 b, uint sum) { return sum + DOT(uchar, a, uchar, b); }
