"""The primitive for products, which may fuse with the work before or after it."""

cimport cython
from cpython.object cimport PyObject

from .deferring cimport defer_as_input
from .descriptor cimport Descriptor, Expression, describe, duplicate, is_pending
from .dispatch cimport Primitive
from .elementwise cimport assign, convert
from .fusion cimport begin_write, copy_as, is_enabled, make_ready, provide
from .host cimport code_of, is_shared
from .loops cimport is_row_major, overlaps, same_shape
from .native cimport (
    AA_FLOAT32,
    AA_INT32,
    AA_MAX_DIMENSIONS,
    aa_computed_as,
    aa_kinds,
    aa_sizes,
    is_half,
)
from .views cimport broadcast_with, stack_of, with_axis

cdef enum:
    # A product waits for the work after it if storing the result takes about as long as computing
    # it: the depth is short, and the result is this many times the size that outgrows the caches.
    SHORT_DEPTH = 64
    LARGE_FACTOR = 8
    # Narrower results are not computed in register tiles.
    MIN_WIDTH = 16
    # Deferred work does not pause for Ctrl-C, so its multiply-adds are at most 2 to this power.
    MAX_WORK_BITS = 33

cdef object ZERO = 0


cdef inline bint is_worth_fusing(Descriptor x, Descriptor result) noexcept:
    """Whether an operand that multiplies a vector is better computed within the sums."""
    if not is_pending(x) or x.count < max(x._backend.recomputes_from, x._backend.fusion_threshold):
        return False
    cdef Expression expression = x.storage.expression
    return not expression.is_input and not expression.runs and x.count > result.count


cdef bint try_to_defer(Descriptor a, Descriptor b, Descriptor result) except -1:
    if a.rank != 2 or b.rank != 2 or result.count < LARGE_FACTOR * a._backend.recomputes_from:
        return False
    cdef Py_ssize_t depth = a.lengths[1]
    if not 0 < depth <= SHORT_DEPTH or min(a.lengths[0], b.lengths[1]) < MIN_WIDTH:
        return False
    # `x @ x.T` is exactly symmetric only if every block takes the same path.
    if a.storage is b.storage or result.count * depth >> MAX_WORK_BITS:
        return False
    if not is_enabled() or is_shared(a.storage):
        return False
    b = copy_as(b, b.code) if is_shared(b.storage) else b
    defer_as_input([duplicate(a), duplicate(b)], result).is_product = True
    return True


cdef inline bint is_byte(Descriptor x) noexcept:
    return aa_sizes[x.code] == 1 and aa_kinds[x.code] != c"b"


cdef inline Descriptor as_operand(Descriptor x, Descriptor other, int dtype):
    """`x` itself if the backend's kernels convert it as they read it."""
    if x._backend.is_host and aa_kinds[dtype] != c"c":
        return x
    if is_half(x.code) and aa_computed_as[dtype] == AA_FLOAT32:
        return x
    return x if dtype == AA_INT32 and is_byte(x) and is_byte(other) else convert(x, dtype)


cdef bint begin_direct_write(Descriptor out, Descriptor a, Descriptor b) except -1:
    """Ready `out`, and say whether the product of computed operands can go straight into it."""
    begin_write(out)
    if not out._backend.is_host or not out.rank or not is_row_major(out):
        return False
    return not overlaps(out, a) and not overlaps(out, b)


cdef int multiply(
    Descriptor a, Descriptor b, Descriptor target, bint is_row, bint is_column
) except -1:
    if not target.count or not a.count:
        return assign(target, <PyObject *>ZERO)
    if is_row:
        a, target = with_axis(a, a.rank - 1), with_axis(target, target.rank - 1 + is_column)
    if is_column:
        b, target = with_axis(b, b.rank), with_axis(target, target.rank)
    return target._backend.multiply(a, b, target)


@cython.final
cdef class Product(Primitive):
    """The matrix product, or with `of_vectors` the dot products along the last axis, in a dtype
    that the operands promote to. A third operand, of that dtype and shape, receives the result.

    `sum_products(a, b, axis)` is given for floats. It sums `a * b`, which fuses.
    """

    cdef int dtype
    cdef bint of_vectors
    cdef object sum_products

    def __init__(self, dtype, bint of_vectors=False, sum_products=None):
        self.dtype, self.of_vectors, self.sum_products = code_of(dtype), of_vectors, sum_products

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef Descriptor a = <Descriptor>operands[0], b = <Descriptor>operands[1]
        cdef bint is_row = self.of_vectors or a.rank == 1
        cdef bint is_column = self.of_vectors or b.rank == 1
        cdef Py_ssize_t lengths[AA_MAX_DIMENSIONS + 1]
        cdef int rank = 0
        if not a.rank or not b.rank or a.lengths[a.rank - 1] != b.lengths[b.rank - 2 + is_column]:
            return None
        if a.rank > 2 - is_row:
            broadcast_with(stack_of(a, 2 - is_row), lengths, &rank)
        if b.rank > 2 - is_column:
            if not broadcast_with(stack_of(b, 2 - is_column), lengths, &rank):
                return None
        if not is_row:
            lengths[rank] = a.lengths[a.rank - 2]
            rank += 1
        if not is_column:
            lengths[rank] = b.lengths[b.rank - 1]
            rank += 1
        cdef Descriptor result = describe(a._backend, self.dtype, rank, lengths)
        cdef Descriptor out = <Descriptor>operands[2] if count > 2 else None
        if out is not None and (out.code != self.dtype or not same_shape(out, result)):
            return None

        if self.sum_products is not None and out is None and result.count:
            if is_column and is_worth_fusing(a, result):
                return self.sum_products(a, b, -1)
            if is_row and is_worth_fusing(b, result):
                return self.sum_products(a if is_column else with_axis(a, 1), b, is_column - 2)
        if result.count and a.count:
            a, b = as_operand(a, b, self.dtype), as_operand(b, a, self.dtype)
            make_ready(a)
            make_ready(b)
        if out is not None and begin_direct_write(out, a, b):
            multiply(a, b, duplicate(out), is_row, is_column)
            return out
        if self.sum_products is not None and out is None and a._backend.is_host:
            if not rank and a.code == b.code == self.dtype and a._backend.dot(a, b, &result.value):
                return result
            if not self.of_vectors and try_to_defer(a, b, result):
                return result
        provide(result)
        multiply(a, b, result, is_row, is_column)
        if out is None:
            return result
        assign(out, <PyObject *>result)
        return out
