"""Making a result wait for its operation, within the bounds on one expression."""

from cpython.object cimport PyObject
from cpython.ref cimport Py_XINCREF

from .descriptor cimport (
    Backend,
    Descriptor,
    Expression,
    Storage,
    duplicate,
    nbytes_of,
    new_storage,
    set_storage,
)
from .fusion cimport compute, copy_as, dense_like, is_enabled, overwrite_operand
from .host cimport is_shared, to_element
from .loops cimport same_shape
from .native cimport (
    AA_DTYPES,
    AA_MAX_CONSTANTS,
    AA_MAX_INPUTS,
    AA_OP_INPUT,
    Operation,
    Program,
    aa_costs,
    is_half,
    operand_dtype_of,
    start_cast,
)
from .program cimport MAX_STEPS, TO_MEASURE, gather, release_program, start_program

import os

from . import dtypes


cdef extern from "Python.h":
    void *PyEval_GetFrame()

cdef enum:
    # Shared memory under this many elements is copied, so that a larger result can wait.
    SNAPSHOT_BELOW = 1 << 16
    MAX_COST = 1 << 20
    MAX_SITES = 1 << 14

# On a device, a place in the user's code computes small arrays at once for this many calls.
EAGER_CALLS = 8

cdef dict calls_by_site = {}
cdef dict known_code = {}  # by address, which no other code may then take
cdef str PACKAGE = os.path.dirname(os.path.dirname(dtypes.__file__)) + os.sep


cdef size_t call_site() except? 0:
    """A hash of the user's instruction that is running, and of our own Python beneath it."""
    cdef void *running = PyEval_GetFrame()
    cdef size_t site = 0
    frame = <object>running if running else None
    while frame is not None:
        code = frame.f_code
        known_code[<size_t><PyObject *>code] = code
        site = site * 1000003 + (<size_t><PyObject *>code << 12) + <size_t><long>frame.f_lasti
        frame = frame.f_back if (<str>code.co_filename).startswith(PACKAGE) else None
    return site


cdef bint should_defer(const Operation *operation, Descriptor result) except -1:
    """For a fresh result. Small ones wait only in loops, where fewer launches are worth having."""
    cdef Backend backend = result._backend
    if result.count >= backend.fusion_threshold:
        return True
    if backend.is_host or not backend.is_usable or not result.count:
        return False
    if result.count == 1:
        return True
    for k in range(operation.arity):
        if operation.operands[k].array:
            below = (<Descriptor>operation.operands[k].array).storage.expression
            if below is not None and below.has_rows:
                return True
    site = call_site() * AA_DTYPES + result.code
    calls = calls_by_site.get(site, 0)
    if calls < EAGER_CALLS:
        if len(calls_by_site) >= MAX_SITES:
            calls_by_site.clear()
            known_code.clear()
        calls_by_site[site] = calls + 1
    return calls >= EAGER_CALLS


cdef bint estimate(Expression expression) noexcept:
    """Add up the operands' sizes, which counts twice what they share. Returns whether it fits."""
    cdef const Operation *operation = &expression.operation
    cdef Expression below
    cdef int k, dtype
    expression.steps, expression.cost = 1 + is_half(operation.dtype), aa_costs[operation.code]
    expression.inputs = expression.constants = 0
    for k in range(operation.arity):
        below = None
        if operation.operands[k].array == NULL:
            dtype = operation.operands[k].dtype
            expression.constants += 1
        else:
            dtype = (<Descriptor>operation.operands[k].array).code
            below = (<Descriptor>operation.operands[k].array).storage.expression
            expression.inputs += 1 if below is None else below.inputs
        expression.steps += (1 if below is None else below.steps) + (
            dtype != operand_dtype_of(operation, k)
        )
        if below is not None:
            expression.constants += below.constants
            expression.has_rows |= below.has_rows
            expression.is_recurrent |= below.is_recurrent
            expression.cost = min(expression.cost + below.cost, <int>MAX_COST)
    return (
        expression.steps <= MAX_STEPS
        and expression.inputs <= AA_MAX_INPUTS
        and expression.constants <= AA_MAX_CONSTANTS
    )


cdef Storage measure(Expression expression):
    """Count exactly, or return the pending work to compute so that the rest can fit."""
    cdef Program program
    cdef Descriptor layout = expression.layout
    start_program(&program, layout)
    try:
        blocker = gather(&program, &expression.operation, layout, layout.code, TO_MEASURE)
        expression.steps, expression.inputs = program.code.step_count, program.code.input_count
        expression.constants = program.code.constant_count
        return blocker
    finally:
        release_program(&program)


cdef int defer(const Operation *operation, Descriptor result) except -1:
    """Make a fresh result, which has no memory, wait for an operation."""
    cdef Expression expression = Expression.__new__(Expression)
    cdef Descriptor x
    cdef Storage blocker
    cdef bint must_run = not is_enabled()
    cdef int k
    expression.operation = operation[0]
    expression.operation.arity = 0  # so far, should one of them fail
    for k in range(operation.arity):
        if operation.operands[k].array:
            x = duplicate(<Descriptor>operation.operands[k].array)
            if is_shared(x.storage) and x.count < min(result.count, <Py_ssize_t>SNAPSHOT_BELOW):
                x = duplicate(copy_as(x, x.code))
            expression.operation.operands[k].array = <PyObject *>x
            Py_XINCREF(<PyObject *>x)
        expression.operation.arity += 1
    x = None
    expression.layout = dense_like(result)
    set_storage(result, new_storage(nbytes_of(result)))
    expression.attach(result.storage)

    while not estimate(expression) and expression.storage:
        blocker = measure(expression)
        if blocker is None:
            break
        compute(blocker)
    for k in range(operation.arity):
        if operation.operands[k].array:
            must_run |= is_shared((<Descriptor>expression.operation.operands[k].array).storage)
    if must_run:
        compute(result.storage)
    return 0


cdef Expression defer_as_input(list operands, Descriptor result):
    """Start a join or a product of up to three views that nobody else holds."""
    cdef Expression expression = Expression.__new__(Expression)
    cdef Operation *operation = &expression.operation
    expression.layout, expression.is_input = dense_like(result), True
    expression.steps = expression.inputs = 1
    operation.code, operation.dtype = AA_OP_INPUT, result.code
    for x in operands:
        Py_XINCREF(<PyObject *>x)
        operation.operands[operation.arity].array = <PyObject *>x
        operation.arity += 1
    set_storage(result, new_storage(nbytes_of(result)))
    expression.attach(result.storage)
    return expression


cdef int defer_reduction(
    Descriptor x, int step, double divisor, object method, Descriptor result
) except -1:
    """Make a fresh result wait for the reduction of `x` along its last axis."""
    cdef Expression expression = defer_as_input([duplicate(x)], result)
    cdef Operation *operation = &expression.operation
    operation.code, operation.operand_dtype, operation.arity = step, x.code, 2
    operation.operands[1].array, operation.operands[1].dtype = NULL, x.code
    number = <object>divisor
    to_element(<PyObject *>number, x.code, &operation.operands[1].value)
    expression.method = method
    estimate(expression)
    expression.has_rows = True
    return 0


cdef bint assign_over_operand(Descriptor target, Descriptor value) except -1:
    """Write a pending value straight to an array that it reads. False if that cannot be done.

    The value, which is seldom used again, then waits for a copy of the target.
    """
    cdef Expression old = value.storage.expression
    if not target.writable or is_shared(target.storage):
        return False
    if old.is_input or old.operation.dtype != target.code or value.code != target.code:
        return False
    if not same_shape(value, target) or not is_same_view(value, old.layout):
        return False
    cdef Expression copy = Expression.__new__(Expression)
    cdef Descriptor source = duplicate(target)
    if not overwrite_operand(target, value):
        return False
    start_cast(&copy.operation, target.code)
    copy.operation.operands[0].array = <PyObject *>source
    Py_XINCREF(<PyObject *>source)
    copy.layout, copy.steps, copy.inputs = old.layout, 1, 1
    old.detach()
    copy.attach(value.storage)
    target._backend.report()
    return True


cdef bint is_same_view(Descriptor x, Descriptor layout) noexcept:
    cdef int axis
    if x.offset or not same_shape(x, layout):
        return False
    for axis in range(x.rank):
        if x.strides[axis] != layout.strides[axis]:
            return False
    return True
