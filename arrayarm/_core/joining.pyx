"""The primitives that join and roll arrays. A large join on the cpu waits, as arithmetic does."""

cimport cython
from cpython.object cimport PyObject

from .deferring cimport defer_as_input
from .descriptor cimport Descriptor, Expression, describe, duplicate, is_array, is_pending
from .dispatch cimport Primitive
from .fusion cimport copy_as, copy_into, is_enabled, make_ready, provide
from .host cimport is_shared
from .native cimport AA_MAX_DIMENSIONS, MAX_PIECES, PIECE_AXES, add_overflows
from .views cimport read_shape, reshaped, restrided

cdef enum:
    MAX_PARTS = 3
    # A join waits from this many times the size at which arithmetic does: each piece takes time.
    THRESHOLD_FACTOR = 4


cdef bint is_worth_deferring(Descriptor x) except -1:
    return (
        x.count >= THRESHOLD_FACTOR * x._backend.fusion_threshold
        and x._backend.is_host
        and x.rank <= PIECE_AXES
        and is_enabled()
    )


def can_wait(Descriptor x not None):
    """Whether a join that takes in the whole of `x` would be deferred. If so, `x` is computed."""
    if not is_worth_deferring(x):
        return False
    make_ready(x)
    return not is_shared(x.storage)


cdef int count_pieces(list parts) noexcept:
    """More than MAX_PIECES if a part can change unseen, or is pending and no join."""
    cdef Descriptor x
    cdef int pieces = 0
    for x in parts:
        if is_shared(x.storage):
            return MAX_PIECES + 1
        if not is_pending(x):
            pieces += 1
        elif x.storage.expression.pieces and x.code == x.storage.expression.operation.dtype:
            pieces += x.storage.expression.pieces
        else:
            return MAX_PIECES + 1
    return pieces


cdef bint try_to_defer(tuple given, int axis, Descriptor result) except -1:
    if len(given) > MAX_PARTS or not is_worth_deferring(result):
        return False
    cdef list parts = [duplicate(<Descriptor>each) for each in given if (<Descriptor>each).count]
    cdef Descriptor x
    for x in parts:
        # What is cut into slices is being reused. What is taken whole runs straight into its place.
        if is_pending(x) and not x.storage.expression.pieces:
            if x.count < x.storage.expression.layout.count <= 2 * result.count:
                make_ready(x)
    cdef int pieces = count_pieces(parts)
    if pieces > MAX_PIECES or len(parts) < 2:  # which bounds the depth of joins too
        return False
    cdef Expression join = defer_as_input(parts, result)
    join.pieces, join.axis = pieces, axis
    return True


cdef bint are_alike(Descriptor a, Descriptor b, int skipped) noexcept:
    cdef int axis
    if a.rank != b.rank:
        return False
    for axis in range(a.rank):
        if axis != skipped and a.lengths[axis] != b.lengths[axis]:
            return False
    return True


@cython.final
cdef class Join(Primitive):
    """A sequence of arrays of one dtype and device, joined along an axis, which may be new.

    Without an axis they are flattened first.
    """

    cdef bint is_flat, is_new
    cdef Py_ssize_t axis

    def __init__(self, axis, bint is_new):
        self.is_flat, self.is_new, self.axis = axis is None, is_new, axis or 0

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        if type(<object>operands[0]) is not list and type(<object>operands[0]) is not tuple:
            return None
        return self.join(tuple(<object>operands[0]))

    cdef Descriptor join(self, tuple parts):
        if not parts or not is_array(<PyObject *>parts[0]):
            return None
        cdef Descriptor x, first = <Descriptor>parts[0]
        cdef int i, rank = 1 if self.is_flat else first.rank + self.is_new
        cdef Py_ssize_t axis = self.axis + rank if self.axis < 0 else self.axis, total = 0
        cdef Py_ssize_t lengths[AA_MAX_DIMENSIONS]
        if not 0 <= axis < rank <= AA_MAX_DIMENSIONS:
            return None
        for part in parts:
            if not is_array(<PyObject *>part):
                return None
            x = <Descriptor>part
            if x.code != first.code or x._backend is not first._backend:
                return None
            if not self.is_flat and not are_alike(x, first, -1 if self.is_new else axis):
                return None
            if add_overflows(total, self.extent(x, axis), &total):
                return None
        for i in range(rank):
            lengths[i] = total if i == axis else first.lengths[i - (self.is_new and i > axis)]
        cdef Descriptor result = describe(first._backend, first.code, rank, lengths)
        if not self.is_flat and not self.is_new and try_to_defer(parts, axis, result):
            return result
        provide(result)
        total = 0
        for part in parts if result.count else ():
            copy_into(self.piece(result, <Descriptor>part, axis, total), <Descriptor>part)
            total += self.extent(<Descriptor>part, axis)
        return result

    cdef inline Py_ssize_t extent(self, Descriptor x, int axis) noexcept:
        return x.count if self.is_flat else 1 if self.is_new else x.lengths[axis]

    cdef Descriptor piece(self, Descriptor result, Descriptor x, int axis, Py_ssize_t start):
        """The view of the result that `x` goes to."""
        cdef Py_ssize_t strides[AA_MAX_DIMENSIONS]
        cdef Py_ssize_t stride = 1
        cdef int i
        for i in range(x.rank - 1, -1, -1):
            strides[i] = stride if self.is_flat else result.strides[i + (self.is_new and i >= axis)]
            stride *= x.lengths[i]
        cdef Descriptor view = restrided(result, x.rank, x.lengths, strides)
        view.offset = start * result.strides[axis]
        return view


cdef Descriptor rolled(Descriptor x, int axis, Py_ssize_t shift):
    """`x` itself if the shift is a whole number of turns."""
    cdef Py_ssize_t length = x.lengths[axis]
    shift = shift % length + (length if shift % length < 0 else 0)
    if not shift:
        return x
    cdef Descriptor front = duplicate(x), back = duplicate(x)
    front.offset += (length - shift) * x.strides[axis]
    front.lengths[axis], front.count = shift, x.count // length * shift
    back.lengths[axis], back.count = length - shift, x.count - front.count
    cdef Join join = Join.__new__(Join)
    join.axis = axis
    return join.join((front, back))


@cython.final
cdef class Roll(Primitive):
    """An array shifted along some axes, or as if flat, by one integer or by one for each axis."""

    cdef tuple axes

    def __init__(self, tuple axes):
        self.axes = axes

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef Descriptor x = <Descriptor>operands[0], result = x
        cdef Py_ssize_t shifts[AA_MAX_DIMENSIONS]
        cdef int i, given = read_shape(operands[1], shifts)
        if given != 1 and (self.axes is None or given != len(self.axes)):
            return None
        if x.count and self.axes is None:
            flat = reshaped(x, 1, &x.count)
            flat = reshaped(copy_as(x, x.code), 1, &x.count) if flat is None else flat
            result = rolled(flat, 0, shifts[0])
            result = x if result is flat else reshaped(result, x.rank, x.lengths)
        elif x.count:
            for i in range(len(self.axes)):
                result = rolled(result, self.axes[i], shifts[i if given > 1 else 0])
        return copy_as(x, x.code) if result is x else result
