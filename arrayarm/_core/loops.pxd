from libc.stdint cimport int64_t

from .descriptor cimport Descriptor
from .native cimport aa_loop, aa_program

cdef void start_loops(aa_loop *loops, Descriptor shape) noexcept
cdef void set_strides(aa_loop *loops, int rank, int operand, Descriptor x) noexcept
cdef int sort_by_size(const aa_loop *loops, int rank, int inputs, int *operands) noexcept
cdef void find_order(
    const aa_loop *loops, int rank, const int *operands, int count, int *order
) noexcept
cdef int merge(aa_loop *loops, int rank) noexcept
cdef int arrange(aa_loop *loops, int rank, const int *operands, int count) noexcept
cdef void arrange_for_output(aa_program *code) noexcept
cdef void arrange_for_inputs(aa_program *code) noexcept
cdef void lay_out(Descriptor result, const aa_loop *loops, int rank, int inputs) noexcept

cdef bint same_layout(Descriptor a, Descriptor b) noexcept
cdef bint overlaps(Descriptor a, Descriptor b) noexcept


cdef inline bint same_shape(Descriptor a, Descriptor b) noexcept:
    cdef int axis
    if a.rank != b.rank:
        return False
    for axis in range(a.rank):
        if a.lengths[axis] != b.lengths[axis]:
            return False
    return True


cdef inline bint is_dense_from(Descriptor x, int first_axis) noexcept:
    """Whether the elements along these axes are adjacent, in row-major order."""
    cdef Py_ssize_t stride = 1
    cdef int axis
    for axis in range(x.rank - 1, first_axis - 1, -1):
        if x.strides[axis] != stride and x.lengths[axis] != 1:
            return False
        stride *= x.lengths[axis]
    return True


cdef inline bint is_row_major(Descriptor x) noexcept:
    return is_dense_from(x, 0) or x.count == 0


cdef inline bint is_line(Descriptor x, int64_t *stride) noexcept:
    """Whether one stride leads through a non-empty array's elements, in row-major order."""
    cdef int axis
    stride[0] = 1
    for axis in range(x.rank):
        if x.lengths[axis] == x.count > 1:
            stride[0] = x.strides[axis]
            return True
    return is_dense_from(x, 0)


cdef inline bint may_share(Descriptor a, Descriptor b) noexcept:
    """False if the two are plainly in separate memory."""
    if a.storage is b.storage:
        return True
    return a.storage is not None and b.storage is not None and (
        a.storage.owner is not None or b.storage.owner is not None
    )
