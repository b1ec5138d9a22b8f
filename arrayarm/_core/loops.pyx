"""Loops over strided operands: their order in memory, their merging, and overlap."""

from libc.stdint cimport int64_t, uintptr_t
from libc.stdlib cimport llabs
from libc.string cimport memcpy, memset

from .descriptor cimport Descriptor, address
from .native cimport (
    AA_MAX_DIMENSIONS,
    AA_MAX_INPUTS,
    AA_OPERANDS,
    AA_OUTPUT,
    aa_loop,
    aa_program,
    aa_sizes,
)


cdef void start_loops(aa_loop *loops, Descriptor shape) noexcept:
    """One loop for each axis, along which nothing moves yet."""
    cdef int axis
    for axis in range(shape.rank):
        memset(&loops[axis], 0, sizeof(aa_loop))
        loops[axis].length = shape.lengths[axis]


cdef void set_strides(aa_loop *loops, int rank, int operand, Descriptor x) noexcept:
    """Let `x`, which broadcasts to the loops, be one of their operands."""
    cdef int axis
    loops += rank - x.rank
    for axis in range(x.rank):
        loops[axis].strides[operand] = x.strides[axis] if x.lengths[axis] > 1 else 0


cdef int sort_by_size(const aa_loop *loops, int rank, int inputs, int *operands) noexcept:
    """List the inputs, those with the most elements first."""
    cdef int64_t sizes[AA_MAX_INPUTS]
    cdef int k, place, axis
    for k in range(inputs):
        sizes[k] = 1
        for axis in range(rank):
            if loops[axis].strides[k]:
                sizes[k] *= loops[axis].length
        place = k
        while place and sizes[operands[place - 1]] < sizes[k]:
            operands[place] = operands[place - 1]
            place -= 1
        operands[place] = k
    return inputs


cdef inline int compare(
    const aa_loop *a, const aa_loop *b, const int *operands, int count
) noexcept:
    """1 if `a` lies outside `b` in memory, -1 if not, and 0 if no operand moves along both."""
    cdef int k
    for k in range(count):
        if a.strides[operands[k]] and b.strides[operands[k]]:
            return 1 if llabs(a.strides[operands[k]]) > llabs(b.strides[operands[k]]) else -1
    return 0


cdef void find_order(
    const aa_loop *loops, int rank, const int *operands, int count, int *order
) noexcept:
    """The loops' numbers, outermost first. The first operand that moves along both decides."""
    cdef int axis, place, i, outcome
    for axis in range(rank):
        place = axis
        for i in range(axis - 1, -1, -1):
            outcome = compare(&loops[axis], &loops[order[i]], operands, count)
            if outcome < 0:
                break
            if outcome:
                place = i
        for i in range(axis, place, -1):
            order[i] = order[i - 1]
        order[place] = axis


cdef inline bint continues(const aa_loop *outer, const aa_loop *inner) noexcept:
    cdef int k
    for k in range(AA_OPERANDS):
        if outer.strides[k] != inner.strides[k] * inner.length:
            return False
    return outer.reduced == inner.reduced


cdef int merge(aa_loop *loops, int rank) noexcept:
    """Drop loops of length 1, and join neighbours that every operand crosses in one stride."""
    cdef int axis, kept = 0
    cdef int64_t length
    for axis in range(rank):
        length = loops[axis].length
        if length == 1:
            continue
        if kept and continues(&loops[kept - 1], &loops[axis]):
            kept -= 1
            length *= loops[kept].length
        if kept != axis:
            loops[kept] = loops[axis]
        loops[kept].length = length
        kept += 1
    return kept


cdef int arrange(aa_loop *loops, int rank, const int *operands, int count) noexcept:
    """Put the loops in the operands' memory order and merge them. Returns how many are left."""
    cdef int order[AA_MAX_DIMENSIONS + 1]
    cdef aa_loop before[AA_MAX_DIMENSIONS + 1]
    cdef int axis = 0
    find_order(loops, rank, operands, count, order)
    while axis < rank and order[axis] == axis:
        axis += 1
    if axis < rank:
        memcpy(before, loops, rank * sizeof(aa_loop))
        for axis in range(rank):
            loops[axis] = before[order[axis]]
    return merge(loops, rank)


cdef void arrange_for_output(aa_program *code) noexcept:
    cdef int output = AA_OUTPUT
    code.loop_count = arrange(code.loops, code.loop_count, &output, 1)


cdef void arrange_for_inputs(aa_program *code) noexcept:
    cdef int inputs[AA_MAX_INPUTS]
    cdef int count = sort_by_size(code.loops, code.loop_count, code.input_count, inputs)
    code.loop_count = arrange(code.loops, code.loop_count, inputs, count)


cdef void lay_out(Descriptor result, const aa_loop *loops, int rank, int inputs) noexcept:
    """Give a fresh result, with an axis for each loop that is kept, the order of the inputs."""
    cdef int operands[AA_MAX_INPUTS]
    cdef int order[AA_MAX_DIMENSIONS + 1]
    cdef int axis_of[AA_MAX_DIMENSIONS + 1]
    cdef int i, kept = 0
    cdef Py_ssize_t stride = 1
    for i in range(rank):
        axis_of[i] = kept
        kept += not loops[i].reduced
    find_order(loops, rank, operands, sort_by_size(loops, rank, inputs, operands), order)
    for i in range(rank - 1, -1, -1):
        if not loops[order[i]].reduced:
            result.strides[axis_of[order[i]]] = stride
            stride *= loops[order[i]].length


def merge_axes(axes):
    """The fewest (length, strides) pairs that visit the same elements. Both go innermost first."""
    cdef aa_loop loops[AA_MAX_DIMENSIONS + 1]
    cdef int i, k, operands = 0
    cdef list given = [(length, strides) for length, strides in axes if length != 1]
    cdef int rank = len(given)
    if rank > AA_MAX_DIMENSIONS or any([len(strides) > AA_OPERANDS for _, strides in given]):
        raise ValueError("there are too many axes or operands to merge")
    memset(loops, 0, rank * sizeof(aa_loop))
    for i in range(rank):
        loops[i].length, strides = given[rank - 1 - i]
        operands = len(strides)
        for k in range(operands):
            loops[i].strides[k] = strides[k]
    return [
        (loops[i].length, tuple([loops[i].strides[k] for k in range(operands)]))
        for i in range(merge(loops, rank) - 1, -1, -1)
    ]


cdef inline uintptr_t start_of(Descriptor x) noexcept:
    """The address of the first element, or on a device its place in the buffer."""
    if x.storage is not None and x.storage.data == NULL:
        return x.offset * aa_sizes[x.code]
    return <uintptr_t>address(x)


cdef inline bint in_one_space(Descriptor a, Descriptor b) noexcept:
    if a.storage is None or b.storage is None:
        return a is b
    if a.storage is b.storage:
        return True
    if a.storage.data == NULL:
        return a.storage.owner is b.storage.owner and a.storage.owner is not None
    # Two storages can borrow the same memory, or one can borrow what the other has lent.
    return b.storage.data != NULL and (a.storage.owner is not None or b.storage.owner is not None)


cdef bint same_layout(Descriptor a, Descriptor b) noexcept:
    """Whether `a`, broadcast to the shape of `b`, has each element in the same place as `b`."""
    cdef int axis, missing = b.rank - a.rank
    if not in_one_space(a, b) or start_of(a) != start_of(b) or aa_sizes[a.code] != aa_sizes[b.code]:
        return False
    for axis in range(b.rank):
        if b.lengths[axis] > 1 and (
            axis < missing
            or a.lengths[axis - missing] == 1
            or a.strides[axis - missing] != b.strides[axis]
        ):
            return False
    return True


cdef void find_bounds(Descriptor x, uintptr_t *low, uintptr_t *high) noexcept:
    cdef int axis
    cdef Py_ssize_t reach
    low[0] = start_of(x)
    high[0] = low[0] + aa_sizes[x.code]
    for axis in range(x.rank):
        reach = (x.lengths[axis] - 1) * x.strides[axis] * aa_sizes[x.code]
        (low if reach < 0 else high)[0] += reach


cdef Py_ssize_t common_spacing(Descriptor x, Py_ssize_t spacing) noexcept:
    """The greatest common divisor of `spacing` and the strides in bytes."""
    cdef int axis
    cdef Py_ssize_t stride
    for axis in range(x.rank):
        stride = llabs(x.strides[axis]) * aa_sizes[x.code] if x.lengths[axis] > 1 else 0
        while stride:
            spacing, stride = stride, spacing % stride
    return spacing


cdef bint overlaps(Descriptor a, Descriptor b) noexcept:
    """False only if the two share no byte. It sees that interleaved views, as columns, do not."""
    cdef uintptr_t a_low, a_high, b_low, b_high
    if not in_one_space(a, b) or not a.count or not b.count:
        return False
    find_bounds(a, &a_low, &a_high)
    find_bounds(b, &b_low, &b_high)
    if a_low >= b_high or b_low >= a_high:
        return False
    cdef Py_ssize_t spacing = common_spacing(a, common_spacing(b, 0))
    if spacing <= aa_sizes[a.code]:
        return True
    cdef Py_ssize_t gap = (<Py_ssize_t>(b_low - a_low) % spacing + spacing) % spacing
    return gap < aa_sizes[a.code] or spacing - gap < aa_sizes[b.code]
