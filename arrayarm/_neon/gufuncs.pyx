"""Runs the inner loops of NumPy's generalised ufuncs on the pool, a piece of a stack at a time."""

cimport numpy as np
from cpython.exc cimport PyErr_Clear
from libc.string cimport memset

from .._core.descriptor cimport Descriptor, address, describe
from .._core.fusion cimport copy_into, provide
from .._core.host cimport code_of, dtype_of
from .._core.native cimport aa_sizes
from .._core.view cimport View, wrap
from .kernels cimport AA_STACK_LENGTHS, AA_STACK_OPERANDS, Kernels, aa_stack

from importlib import import_module

np.import_array()


cdef dict known_loops = {}  # by the gufunc and its first operand's dtype, which settles the others


cdef bint find_loop(aa_stack *stack, str module, str gufunc, list operands) except -1:
    key = gufunc, (<View?>operands[0]).array.code
    if (known := known_loops.get(key)) is not None:
        stack.loop, stack.data = <void *><size_t>known[0], <void *><size_t>known[1]
    elif look_up_loop(stack, module, gufunc, operands):
        known_loops[key] = <size_t>stack.loop, <size_t>stack.data
    return stack.loop != NULL


cdef bint look_up_loop(aa_stack *stack, str module, str gufunc, list operands) except -1:
    """These ufuncs are private to NumPy, so one is used only if it is just as it was known."""
    cdef View view
    cdef int i
    name, signature = gufunc.split()
    try:
        found = getattr(import_module(module), name)
    except (ImportError, AttributeError):
        return False
    if not isinstance(found, np.ufunc) or found.signature != signature:
        return False
    cdef np.ufunc ufunc = <np.ufunc>found
    wanted = "".join([dtype_of(view.array.code).char for view in operands])
    for i, types in enumerate(found.types if ufunc.functions else ()):
        if types.replace("->", "") == wanted and ufunc.functions[i] != NULL:
            stack.loop = <void *>ufunc.functions[i]
            stack.data = ufunc.data[i] if ufunc.data else NULL
            return True
    return False


def run_in_pieces(
    Kernels kernels not None, str module, str gufunc, list operands, tuple lengths,
    Py_ssize_t piece, double cost, int max_workers, bint can_refuse=False, bint is_stack=True,
):
    """False if NumPy has no such loop, or a piece fails. Its public function can then say why.

    `gufunc` is a name and a signature, and `lengths` go with the letters of that, in order of
    appearance. In a stack each operand has two axes before its own, and pieces are cut along the
    second.
    """
    cdef aa_stack stack
    cdef Descriptor x
    cdef int k, axis, size, step = len(operands)
    cdef bint has_succeeded
    assert len(operands) <= AA_STACK_OPERANDS and len(lengths) < AA_STACK_LENGTHS
    memset(&stack, 0, sizeof(stack))
    if not find_loop(&stack, module, gufunc, operands):
        return False
    stack.operand_count, stack.max_workers = len(operands), max_workers
    stack.piece, stack.cost, stack.can_refuse = piece, cost, can_refuse
    for k in range(len(lengths)):
        stack.lengths[k + 1] = lengths[k]
    for k in range(len(operands)):
        x = (<View?>operands[k]).array
        size = aa_sizes[x.code]
        stack.groups, stack.lengths[0], stack.operands[k] = 1, 1, address(x)
        if is_stack:
            stack.groups, stack.lengths[0] = x.lengths[0], x.lengths[1]
            stack.group_steps[k], stack.steps[k] = x.strides[0] * size, x.strides[1] * size
        for axis in range(2 * is_stack, x.rank):
            stack.steps[step] = x.strides[axis] * size
            step += 1
    kernels.load()
    with nogil:
        has_succeeded = kernels.library.run_stack(&stack)
    PyErr_Clear()  # a piece that ran on this thread may have raised MemoryError
    return has_succeeded


def twiddle(Kernels kernels not None, View grid not None, View fine not None, View coarse not None):
    """Multiplies element (i, j) of a dense complex128 matrix by power i * j of a root of unity.

    `fine` has its first powers, as many as a power of two, and `coarse` the powers of the next one.
    """
    cdef double *values = <double *>address(grid.array)
    cdef double *small = <double *>address(fine.array)
    cdef double *large = <double *>address(coarse.array)
    cdef Py_ssize_t rows = grid.array.lengths[0], columns = grid.array.lengths[1]
    cdef int bits = fine.size.bit_length() - 1
    kernels.load()
    with nogil:
        kernels.library.twiddle(values, rows, columns, small, bits, large)


def row_major_copy(View view not None, dtype):
    cdef Descriptor x = view.array, copy = describe(x._backend, code_of(dtype), x.rank, x.lengths)
    provide(copy)
    copy_into(copy, x)
    return wrap(copy)


def as_dtype(View view not None, dtype):
    return view if view.array.code == code_of(dtype) else row_major_copy(view, dtype)


def reshaped(View view not None, tuple shape):
    """A view if the layout allows one, and otherwise a copy."""
    return view.reshape(shape) or row_major_copy(view, view.dtype).reshape(shape)
