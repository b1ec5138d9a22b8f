"""The primitives that apply an elementwise operation: to a new array, in place, or as a cast."""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .deferring cimport assign_over_operand, defer, should_defer
from .descriptor cimport (
    Backend,
    Descriptor,
    address,
    blank,
    describe,
    is_array,
    is_pending,
    note_if_orphaned,
    set_storage,
)
from .dispatch cimport Primitive
from .fusion cimport begin_write, copy_as, copy_into, execute, make_ready, provide
from .host cimport code_of, to_element, to_number
from .loops cimport is_row_major, lay_out, set_strides, start_loops
from .native cimport (
    AA_COMPLEX128,
    AA_LINE_OUTPUT,
    AA_MAX_DIMENSIONS,
    AA_OP_CAST,
    AA_OP_POW,
    AA_OP_SQUARE,
    Operand,
    Operation,
    aa_arities,
    aa_computed_as,
    aa_element,
    aa_instruction,
    aa_loop,
    aa_sizes,
    is_half,
    operand_dtype_of,
    start_cast,
)
from .views cimport broadcast_with, broadcasts_to, restrided

from .operations import STEP_CODES


cdef int64_t[AA_LINE_OUTPUT + 1] SINGLE_STRIDES = [0, 0, 0, 1]


cdef bint cast_element(Descriptor x, int dtype, aa_element *element) except -1:
    cdef aa_instruction step
    cdef char *operands[AA_LINE_OUTPUT + 1]
    step.operation, step.dtype, step.operand_dtype = AA_OP_CAST, dtype, x.code
    operands[0], operands[AA_LINE_OUTPUT] = address(x), element.bytes
    return x._backend.apply(step, 1, operands, SINGLE_STRIDES)


cdef inline Descriptor apply_to_constants(Backend backend, const Operation *operation):
    """The 0-d result on the cpu, or None if it needs a program."""
    cdef aa_instruction step
    cdef char *operands[AA_LINE_OUTPUT + 1]
    cdef int k
    if is_half(operation.dtype):
        return None
    for k in range(operation.arity):
        if operation.operands[k].array or (
            operation.operands[k].dtype != operand_dtype_of(operation, k)
        ):
            return None
        operands[k] = <char *>&operation.operands[k].value
    cdef Descriptor result = blank(backend, operation.dtype, 0)
    step.operation, step.dtype = operation.code, operation.dtype
    step.operand_dtype, operands[AA_LINE_OUTPUT] = operation.operand_dtype, result.value.bytes
    return result if backend.apply(step, 1, operands, SINGLE_STRIDES) else None


cdef inline bint read_operand(PyObject *value, int dtype, Operand *operand) except -1:
    """An array, or a number as `dtype`. One element on the cpu is taken as a constant."""
    operand.array = NULL
    if not is_array(value):
        operand.dtype = dtype
        return to_element(value, dtype, &operand.value)
    x = <Descriptor>value
    if x.count == 1 and x._backend.is_host:
        make_ready(x)
        operand.dtype = x.code
        if x.code != dtype and cast_element(x, dtype, &operand.value):
            operand.dtype = dtype
        elif aa_sizes[x.code] == 8:
            memcpy(&operand.value, address(x), 8)
        else:
            memcpy(&operand.value, address(x), aa_sizes[x.code])
    else:
        operand.array = value
    return True


cdef int widen_constant(Operand *operand) except -1:
    """Give a constant that has been rounded to 16 bits as the float32 that steps take."""
    if operand.array == NULL and is_half(operand.dtype):
        number = to_number(&operand.value, operand.dtype)
        operand.dtype = aa_computed_as[operand.dtype]
        to_element(<PyObject *>number, operand.dtype, &operand.value)
    return 0


cdef void follow_operands(const Operation *operation, Descriptor result) noexcept:
    """On the cpu a result lies in memory as its operands do, so that no pass transposes."""
    cdef aa_loop loops[AA_MAX_DIMENSIONS]
    cdef int k
    cdef bint is_plain = True
    for k in range(operation.arity):
        if operation.operands[k].array:
            is_plain &= is_row_major(<Descriptor>operation.operands[k].array)
    if is_plain or not result.count or not result._backend.is_host:
        return
    start_loops(loops, result)
    for k in range(operation.arity):
        if operation.operands[k].array:
            set_strides(loops, result.rank, k, <Descriptor>operation.operands[k].array)
    lay_out(result, loops, result.rank, operation.arity)


cdef Descriptor produce(const Operation *operation, Descriptor result):
    if result.rank > 1:
        follow_operands(operation, result)
    if should_defer(operation, result):
        defer(operation, result)
    else:
        provide(result)
        execute(operation, result)
    return result


cdef bint is_two(PyObject *value) noexcept:
    cdef aa_element number
    return to_element(value, AA_COMPLEX128, &number) and (
        number.doubles[0] == 2 and number.doubles[1] == 0
    )


@cython.final
cdef class Elementwise(Primitive):
    """An operation on arrays that broadcast together, and on numbers.

    `check_exponent` is given for a power of signed integers, and is called with an array exponent.
    A 16-bit `dtype` must hold every value of the arrays, since they are read as float32.
    """

    cdef Backend backend
    cdef int code, operand_dtype, dtype
    cdef object check_exponent

    def __init__(self, Backend backend not None, op, dtype, result, check_exponent=None):
        self.backend, self.code = backend, STEP_CODES[op.name]
        self.operand_dtype, self.dtype = code_of(dtype), code_of(result)
        self.check_exponent = check_exponent

    cdef inline bint prepare(
        self, PyObject **operands, Py_ssize_t count, Operation *operation
    ) except -1:
        cdef int k
        if count != aa_arities[self.code]:
            return False
        if self.check_exponent is not None and is_array(operands[1]):
            self.check_exponent(<object>operands[1])
        operation.code, operation.arity = self.code, count
        operation.operand_dtype, operation.dtype = self.operand_dtype, self.dtype
        for k in range(count):
            dtype = operand_dtype_of(operation, k)
            if not read_operand(operands[k], dtype, &operation.operands[k]):
                return False
        if is_half(self.operand_dtype):
            operation.operand_dtype = aa_computed_as[self.operand_dtype]
            for k in range(count):
                widen_constant(&operation.operands[k])
        if self.code == AA_OP_POW and not is_array(operands[1]):
            if is_two(operands[1]):
                operation.code, operation.arity = AA_OP_SQUARE, 1
            return self.check_exponent is None or operation.operands[1].value.integer >= 0
        return True

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef Operation operation
        cdef Py_ssize_t lengths[AA_MAX_DIMENSIONS]
        cdef int k, rank = 0
        for k in range(count):
            if is_array(operands[k]) and (<Descriptor>operands[k]).rank:
                if not broadcast_with(<Descriptor>operands[k], lengths, &rank):
                    return None
        if not self.prepare(operands, count, &operation):
            return None
        if not rank and (result := apply_to_constants(self.backend, &operation)) is not None:
            return result
        return produce(&operation, describe(self.backend, self.dtype, rank, lengths))


@cython.final
cdef class Update(Primitive):
    """`x = operation(x, value)` in place, cast to the dtype of `x`."""

    cdef Elementwise elementwise

    def __init__(self, Elementwise elementwise not None):
        self.elementwise = elementwise

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef Operation operation
        cdef Descriptor result, x = <Descriptor>operands[0]
        if is_array(operands[1]) and not broadcasts_to(<Descriptor>operands[1], x):
            return None
        if not self.elementwise.prepare(operands, count, &operation):
            return None
        if operation.dtype == x.code and is_sole_view_of_pending(x):
            result = produce(&operation, describe(x._backend, x.code, x.rank, x.lengths))
            if result.storage is not None and x.storage.views == x.storage.reader_count + 1:
                take_place(x, result)
                return x
        else:
            begin_write(x)
            execute(&operation, x)
            return x
        begin_write(x)
        copy_into(x, result)
        return x


cdef inline bint is_sole_view_of_pending(Descriptor x) noexcept:
    return (
        is_pending(x)
        and x.writable
        and x.storage.views == 1
        and x.count == x.storage.expression.layout.count
    )


cdef void take_place(Descriptor x, Descriptor result) noexcept:
    """Let `x`, whose values nobody else can see, stand for the result."""
    x.storage.views -= 1
    note_if_orphaned(x.storage)
    set_storage(x, result.storage)
    x.offset = 0
    memcpy(x.strides, result.strides, x.rank * sizeof(Py_ssize_t))


cdef Descriptor convert(Descriptor x, int dtype):
    """`x` itself if it has that dtype, and otherwise its values as that."""
    cdef Operation operation
    if x.code == dtype:
        return x
    start_cast(&operation, dtype)
    read_operand(<PyObject *>x, dtype, &operation.operands[0])
    return produce(&operation, describe(x._backend, dtype, x.rank, x.lengths))


@cython.final
cdef class Convert(Primitive):
    """An array's values as a dtype. If that is its own, a row-major copy, made now."""

    cdef int dtype

    def __init__(self, dtype):
        self.dtype = code_of(dtype)

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        x = <Descriptor>operands[0]
        return copy_as(x, x.code) if x.code == self.dtype else convert(x, self.dtype)


cdef Descriptor copy_element(Descriptor element):
    """On a device the copy waits, since it is usually only read, and then needs no launch."""
    cdef Operation operation
    cdef Descriptor copy = blank(element._backend, element.code, 0)
    make_ready(element)
    if element._backend.is_host:
        memcpy(&copy.value, address(element), aa_sizes[element.code])
    else:
        start_cast(&operation, element.code)
        operation.operands[0].array = <PyObject *>element
        defer(&operation, copy)
    return copy


cdef int fill(Descriptor target, const aa_element *value) except -1:
    """Fill fresh memory."""
    cdef Operation operation
    start_cast(&operation, target.code)
    operation.operands[0].array, operation.operands[0].dtype = NULL, target.code
    operation.operands[0].value = value[0]
    return execute(&operation, target)


cdef bint assign(Descriptor target, PyObject *value) except -1:
    """Write a number or a castable array of the same device. False if it does not fit."""
    cdef Operation operation
    cdef Descriptor source
    cdef int extra = 0
    if is_array(value):
        source = <Descriptor>value
        # As in NumPy, leading axes of length 1 may be dropped.
        while source.rank - extra > target.rank and source.lengths[extra] == 1:
            extra += 1
        if extra:
            source = restrided(
                source, source.rank - extra, source.lengths + extra, source.strides + extra
            )
        if not broadcasts_to(source, target):
            return False
        if is_pending(source) and target.storage is not None and target.storage.reader_count:
            if assign_over_operand(target, source):
                return True
        value = <PyObject *>source
    start_cast(&operation, target.code)
    if not read_operand(value, target.code, &operation.operands[0]):
        return False
    begin_write(target)
    execute(&operation, target)
    return True


@cython.final
cdef class Assign(Primitive):
    """`target[...] = value`."""

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        return <object>operands[0] if assign(<Descriptor>operands[0], operands[1]) else None
