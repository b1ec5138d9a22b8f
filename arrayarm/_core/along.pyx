"""The primitives that work along axes: reductions, scans, sorts and searches."""

cimport cython
from cpython.object cimport PyObject

from .deferring cimport defer_reduction
from .descriptor cimport Backend, Descriptor, Storage, describe
from .dispatch cimport Primitive
from .elementwise cimport convert
from .fusion cimport compute, is_enabled, provide
from .host cimport code_of, is_shared
from .native cimport (
    AA_MAX_DIMENSIONS,
    AA_OP_CAST,
    AA_OP_ROW_MEAN,
    AA_OP_ROW_STD,
    AA_OP_ROW_VAR,
    Operation,
    Program,
    aa_computed_as,
    aa_sizes,
    is_half,
)
from .program cimport TO_REDUCE, gather, mark_reduced, release_program, start_program
from .view cimport View, view_over
from .views cimport restrided, stack_of, with_axis

from .operations import STEP_CODES

cdef enum:
    # A program with reductions as steps has a team for each row, and these must fill a device.
    MIN_FUSED_ROWS = 64
    # Its loops must fit a kernel's arguments.
    MAX_FUSED_RANK = 5


@cython.final
cdef class Reduce(Primitive):
    """A reduction of an array that is not empty. It runs a pending one without storing it, and
    reads 16-bit floats as float32.

    `step` names the operation that does the same along a program's rows, if there is one.
    """

    cdef Backend backend
    cdef object method
    cdef int dtype, step
    cdef double correction
    cdef bint keepdims
    cdef bint is_reduced[AA_MAX_DIMENSIONS]

    def __init__(
        self, Backend backend not None, method, tuple axes, dtype, bint keepdims, step=None,
        double correction=0,
    ):
        self.backend, self.method = backend, method
        self.step, self.correction = STEP_CODES[step] if step else -1, correction
        self.dtype, self.keepdims = code_of(dtype), keepdims
        for axis in axes:
            self.is_reduced[<int>axis] = True

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef Descriptor x = <Descriptor>operands[0]
        cdef Py_ssize_t lengths[AA_MAX_DIMENSIONS]
        cdef Py_ssize_t strides[AA_MAX_DIMENSIONS]
        cdef int axis, rank = 0
        for axis in range(x.rank):
            if not self.is_reduced[axis]:
                lengths[rank] = x.lengths[axis]
                rank += 1
        cdef Descriptor result = describe(self.backend, self.dtype, rank, lengths)
        if self.should_wait(x, result):
            defer_reduction(x, self.step, self.divisor(x.lengths[rank]), self.method, result)
        else:
            provide(result)
            while (outcome := self.try_to_reduce(x, result)) is not True:
                if outcome is not False:
                    compute(<Storage>outcome)
        if not self.keepdims:
            return result
        for axis in range(x.rank - 1, -1, -1):
            rank -= not self.is_reduced[axis]
            lengths[axis] = 1 if self.is_reduced[axis] else result.lengths[rank]
            strides[axis] = 1 if self.is_reduced[axis] else result.strides[rank]
        return restrided(result, x.rank, lengths, strides)

    cdef inline bint should_wait(self, Descriptor x, Descriptor result) except -1:
        """Whether an expression over the same rows may yet take this in."""
        if self.step < 0 or x.count < self.backend.fusion_threshold or x.rank > MAX_FUSED_RANK:
            return False
        if is_half(x.code):
            return False
        cdef Py_ssize_t length = x.lengths[x.rank - 1]
        if length < 2 or length * aa_sizes[x.code] > self.backend.longest_fused_row:
            return False
        if x.strides[x.rank - 1] != 1 or result.count < MIN_FUSED_ROWS:
            return False
        return length > self.correction and is_enabled() and not is_shared(x.storage)

    cdef inline double divisor(self, Py_ssize_t length) noexcept:
        if self.step in (AA_OP_ROW_MEAN, AA_OP_ROW_VAR, AA_OP_ROW_STD):
            return length - self.correction
        return 1

    cdef object try_to_reduce(self, Descriptor x, Descriptor result):
        """True once it has run, False if it must be tried again, or what must be computed first."""
        cdef Operation operation
        cdef Program program
        operation.code, operation.arity, operation.operands[0].array = AA_OP_CAST, 1, <PyObject *>x
        operation.operand_dtype = operation.dtype = x.code
        start_program(&program, x)
        try:
            blocker = gather(&program, &operation, x, aa_computed_as[x.code], TO_REDUCE)
            if blocker is not None:
                return blocker
            mark_reduced(&program, self.is_reduced, result)
            return self.backend.reduce(&program, self.method, result)
        finally:
            release_program(&program)


@cython.final
cdef class Kernel(Primitive):
    """A method of a backend, called with views of the operands, then constants, then a view of a
    fresh row-major target that has the shape of the last operand and is not empty.

    The operands are cast to `dtype` first.
    """

    cdef object method
    cdef int dtype, result_dtype
    cdef tuple constants

    def __init__(self, method, dtype, result, *constants):
        self.method, self.constants = method, constants
        self.dtype, self.result_dtype = code_of(dtype), code_of(result)

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef Descriptor last = <Descriptor>operands[count - 1]
        cdef Descriptor result = describe(last._backend, self.result_dtype, last.rank, last.lengths)
        provide(result)
        if result.count:
            views = [view_over(convert(<Descriptor>operands[k], self.dtype)) for k in range(count)]
            self.method(*views, *self.constants, view_over(result))
        return result


cdef class Allocating(Primitive):
    """A method of a backend that makes its own results, and returns a view or a tuple of them.

    It is called with views of the operands, cast to `dtype`, and then the constants. It declines
    by returning None.
    """

    cdef object method
    cdef int dtype
    cdef tuple constants

    def __init__(self, method, dtype, *constants):
        self.method, self.dtype, self.constants = method, code_of(dtype), constants

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef Backend backend = (<Descriptor>operands[0])._backend
        views = [view_over(convert(<Descriptor>operands[k], self.dtype)) for k in range(count)]
        made = self.method(*views, *self.constants)
        if type(made) is tuple:
            return tuple([view and (<View?>view).on(backend) for view in made])
        return made and (<View?>made).on(backend)


@cython.final
cdef class OnSquares(Allocating):
    """As `Allocating`, for a stack of square matrices, and perhaps right sides for each of them.

    The right side of a single matrix may be a vector. The method then sees it as a column.
    """

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef Descriptor a = <Descriptor>operands[0], b = <Descriptor>operands[count - 1], column
        cdef PyObject *with_column[2]
        cdef int axis
        if a.lengths[a.rank - 1] != a.lengths[a.rank - 2]:
            return None
        if b.rank == 1:
            column = with_axis(b, 1)
            with_column[0], with_column[1] = operands[0], <PyObject *>column
            column = self.run(with_column, 2)
            return None if column is None else stack_of(column, 1)
        if a.rank != b.rank:
            return None
        for axis in range(a.rank - 1):
            if a.lengths[axis] != b.lengths[axis]:
                return None
        return Allocating.run(self, operands, count)
