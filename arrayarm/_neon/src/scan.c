/* Running sums and products, in order. */
#include "select.h"

enum { STRIP = 256 }; /* lines that lie side by side run this many at a time */

#define SCAN(name, Type, Total, OPERATOR)                                                      \
    static void name(const Type *restrict source, Type *restrict target, int64_t length,       \
                     int64_t inner) {                                                          \
        if (inner == 1) {                                                                      \
            Total total = target[0] = source[0];                                               \
            for (int64_t i = 1; i < length; i++) target[i] = total = total OPERATOR source[i]; \
            return;                                                                            \
        }                                                                                      \
        Total totals[STRIP];                                                                   \
        for (int64_t first = 0; first < inner; first += STRIP) {                               \
            int width = inner - first < STRIP ? (int)(inner - first) : STRIP;                  \
            for (int k = 0; k < width; k++) totals[k] = target[first + k] = source[first + k]; \
            for (int64_t at = first + inner; at < length * inner; at += inner)                 \
                for (int k = 0; k < width; k++)                                                \
                    target[at + k] = totals[k] = totals[k] OPERATOR source[at + k];            \
        }                                                                                      \
    }

SCAN(sum_integers, uint64_t, uint64_t, +)
SCAN(sum_singles, float, double, +) /* a running sum in single precision would drift */
SCAN(sum_doubles, double, double, +)
SCAN(multiply_integers, uint64_t, uint64_t, *)
SCAN(multiply_singles, float, float, *)
SCAN(multiply_doubles, double, double, *)

bool aa_scan(int dtype, bool multiply, const char *source, char *target, int64_t outer,
             int64_t length, int64_t inner) {
    for (int64_t i = 0, bytes = length * inner * aa_sizes[dtype]; i < outer; i++) {
        const void *from = source + i * bytes;
        void *to = target + i * bytes;
        if (dtype == AA_FLOAT64)
            (multiply ? multiply_doubles : sum_doubles)(from, to, length, inner);
        else if (dtype == AA_FLOAT32)
            (multiply ? multiply_singles : sum_singles)(from, to, length, inner);
        else if (dtype == AA_INT64 || dtype == AA_UINT64)
            (multiply ? multiply_integers : sum_integers)(from, to, length, inner);
        else
            return false;
    }
    return true;
}
