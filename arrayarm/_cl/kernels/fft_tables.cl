// The kernels of a transform other than its passes. Follows fft_common.cl, and needs RADIX_BITS.

#define RADIX_MASK ((1 << RADIX_BITS) - 1)

// The twiddles of every stage of a line. The stage that follows transforms of length `span` finds
// the factor for input r of butterfly k at r * span + k, so that neighbours read neighbours.
kernel void fft_twiddles(global scalar *table, int length, ulong radices)
{
    const int index = get_global_id(0);
    if (index >= length)
        return;
    int span = 1, next = 1;
    for (; next <= index; radices >>= RADIX_BITS) {
        span = next;
        next *= radices & RADIX_MASK;
    }
    table[index] = root_of_unity((index / span) * (index % span), next);
}

// Bluestein's chirp exp(-pi i k^2 / n), and its conjugate wrapped around a circle of `padded`.
kernel void fft_chirp(global scalar *chirp, global scalar *wrapped, long n, long padded,
                      int inverse)
{
    const long index = get_global_id(0);
    if (index >= padded)
        return;
    const ulong k = min(index, padded - index);
    scalar value = k < n ? root_of_unity(k * k % (ulong)(2 * n), 2 * n) : ZERO;
    if (inverse)
        value = conjugate(value);
    if (index < n)
        chirp[index] = value;
    wrapped[index] = conjugate(value);
}

// For transforms whose last pass does not have terms k and n - k in one group.
kernel void fft_untangle(global const scalar *source, global scalar *target, long outer, long n,
                         long inner)
{
    const ulong id = get_global_id(0), row = id / (ulong)inner, which = row / (ulong)(n / 2 + 1);
    if (which >= outer)
        return;
    const long k = row - which * (n / 2 + 1), across = id - row * inner;
    global const scalar *z = source + which * n * inner + across;
    untangle((global real *)(target + which * (n + 1) * inner + across), inner, k, n, z[k * inner],
             z[(k ? n - k : 0) * inner], 1);
}
