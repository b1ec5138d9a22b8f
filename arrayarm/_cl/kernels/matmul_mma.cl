// NVIDIA's float64 matrix instruction, which rounds as fused multiply-adds do. A warp of 32 adds a
// 16 x 4 by 4 x 8 product to its sums. With g = lane / 4 and t = lane % 4, a lane holds
// a0 = A[g][t], a1 = A[g + 8][t], b = B[t][g], c0 and c1 = C[g][2t] and C[g][2t + 1], and c2 and c3
// the same in row g + 8. Before compute capability 9.0 the instruction covers only eight rows.

INLINE void mma(value *c0, value *c1, value *c2, value *c3, value a0, value a1, value b) {
#if CAPABILITY >= 90
    __asm__ volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
                     "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                     : "+d"(*c0), "+d"(*c1), "+d"(*c2), "+d"(*c3)
                     : "d"(a0), "d"(a1), "d"(b));
#else
    __asm__ volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 "
                     "{%0, %1}, {%4}, {%6}, {%0, %1};\n"
                     "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 "
                     "{%2, %3}, {%5}, {%6}, {%2, %3};"
                     : "+d"(*c0), "+d"(*c1), "+d"(*c2), "+d"(*c3)
                     : "d"(a0), "d"(a1), "d"(b));
#endif
}
