// What every matrix-product kernel shares. All of them take (a, b, c, Product).
//
// VALUE is a sum, COMPONENT its real type, and SCALAR the type of alpha and beta. Signed integers
// arrive as unsigned ones, whose overflow wraps. VECTOR holds WIDTH values, which are COMPONENTS
// components. ALIGNED promises that vectors in global memory lie on their own size.

// Contraction rather than fma(), which some GPUs emulate in software.
#pragma OPENCL FP_CONTRACT ON

#define PASTE(x, y) x##y
#define JOIN(x, y) PASTE(x, y)

typedef VALUE value;
typedef VECTOR vector;

typedef union {
    vector whole;
    value at[WIDTH];
} Elements;

typedef struct {
    long row, column, stack[3];
} Strides;

// c = alpha * a @ b + beta * c, for `count` products of m x k by k x n. The sum over k may be cut
// into `splits` parts of `depth` terms, whose results lie `split_stride` apart in c.
typedef struct {
    long a_offset, b_offset, c_offset;
    long m, n, k;
    long count, stack[2];  // the lengths of the two innermost stack axes
    Strides a, b, c;
    long splits, depth, split_stride;
    long lanes;  // the work-items that share one sum, where a kernel shares them
    SCALAR alpha, beta;
} Product;

typedef struct {
    long a, b, c;
} Offsets;

// Takes the last digit in base `radix` off `number`.
INLINE long take_digit(long *number, long radix) {
    if (radix == 1) return 0;
    const long whole = *number;
    // GPUs divide 32-bit numbers several times faster.
    *number = (whole | radix) >> 32 ? whole / radix : (long)((uint)whole / (uint)radix);
    return whole - *number * radix;
}

INLINE long blocks(long length, long block) { return (length + block - 1) / block; }

// Where the matrices of one product of the stack begin.
INLINE Offsets locate(const Product *p, long index) {
    const long inner = take_digit(&index, p->stack[0]);
    const long middle = take_digit(&index, p->stack[1]);
    Offsets at;
    at.a = p->a_offset + inner * p->a.stack[0] + middle * p->a.stack[1] + index * p->a.stack[2];
    at.b = p->b_offset + inner * p->b.stack[0] + middle * p->b.stack[1] + index * p->b.stack[2];
    at.c = p->c_offset + inner * p->c.stack[0] + middle * p->c.stack[1] + index * p->c.stack[2];
    return at;
}

// One work-group's share: a tile of one product, and one part of its sum.
typedef struct {
    Offsets at;
    long row, column, first, depth;
} Tile;

// Consecutive groups walk down a band of `band` tiles before they move right, so that those that
// run together find one another's operands in the cache.
INLINE Tile find_tile(const Product *p, long height, long width, long band) {
    const long down = blocks(p->m, height), across = blocks(p->n, width);
    long index = get_group_id(0);
    long top = take_digit(&index, down * across);
    long within = take_digit(&top, band * across);
    top *= band;
    const long split = take_digit(&index, p->splits);
    Tile tile;
    tile.row = (top + take_digit(&within, min(band, down - top))) * height;
    tile.column = within * width;
    tile.first = split * p->depth;
    tile.depth = min(p->depth, p->k - tile.first);
    tile.at = locate(p, index);
    tile.at.c += split * p->split_stride;
    return tile;
}

#if IS_COMPLEX
INLINE value multiply_add(value x, value y, value sum) {
    sum = x.x * y + sum;
    return x.y * (value)(-y.y, y.x) + sum;
}

INLINE vector scale_add(value x, vector y, vector sum) {
    vector turned;
    turned.even = -y.odd;
    turned.odd = y.even;
    sum = x.x * y + sum;
    return x.y * turned + sum;
}

INLINE vector pairwise_multiply_add(vector x, vector y, vector sum) {
    sum.even = x.even * y.even + sum.even - x.odd * y.odd;
    sum.odd = x.even * y.odd + sum.odd + x.odd * y.even;
    return sum;
}
#else
// The cast keeps 16-bit factors from being promoted to int, whose overflow is undefined.
INLINE value multiply_add(value x, value y, value sum) { return (SCALAR)x * y + sum; }

INLINE vector pairwise_multiply_add(vector x, vector y, vector sum) {
#if WIDTH == 1
    return multiply_add(x, y, sum);
#else
    return x * y + sum;
#endif
}

INLINE vector scale_add(value x, vector y, vector sum) {
    return pairwise_multiply_add((vector)x, y, sum);
}
#endif
