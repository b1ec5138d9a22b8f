"""The primitives that make arrays and take views of them."""

cimport cython
from cpython.object cimport PyObject
from libc.string cimport memcpy

from .descriptor cimport Backend, Descriptor, address, describe, is_array, is_pending, nbytes_of
from .dispatch cimport Primitive
from .elementwise cimport fill
from .fusion cimport copy_as, limit_orphans, provide
from .host cimport borrow, code_of, to_element, to_number
from .native cimport (
    AA_BOOL,
    AA_COMPLEX128,
    AA_FLOAT64,
    AA_INT64,
    AA_MAX_DIMENSIONS,
    aa_element,
    aa_sizes,
    multiply_overflows,
)
from .view cimport view_over
from .views cimport component, index, permute, read_shape, reshaped

import numpy


cdef extern from "Python.h":
    PyObject **PySequence_Fast_ITEMS(PyObject *sequence)
    Py_ssize_t Py_SIZE(PyObject *sequence)

cdef object float64 = numpy.float64


cdef inline bint is_sequence(PyObject *value) noexcept:
    return type(<object>value) is list or type(<object>value) is tuple


@cython.final
cdef class Full(Primitive):
    """A new array, from a shape or an array that has it, and a number unless it is left empty."""

    cdef Backend backend
    cdef int dtype
    cdef bint is_like

    def __init__(self, Backend backend not None, dtype, bint is_like=False):
        self.backend, self.dtype, self.is_like = backend, code_of(dtype), is_like

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef Py_ssize_t lengths[AA_MAX_DIMENSIONS]
        cdef aa_element value
        cdef int axis, rank
        if self.is_like:
            rank = (<Descriptor>operands[0]).rank
            memcpy(lengths, (<Descriptor>operands[0]).lengths, rank * sizeof(Py_ssize_t))
        else:
            rank = read_shape(operands[0], lengths)
        if rank < 0 or (count > 1 and not to_element(operands[1], self.dtype, &value)):
            return None
        for axis in range(rank):
            if lengths[axis] < 0:
                return None
        cdef Descriptor x = describe(self.backend, self.dtype, rank, lengths)
        provide(x)
        x.is_created = True
        if count > 1:
            fill(x, &value)
        return x


@cython.final
cdef class Iota(Primitive):
    """0, 1, 2 and so on, as int64."""

    cdef Backend backend
    cdef Py_ssize_t length

    def __init__(self, Backend backend not None, Py_ssize_t length):
        self.backend, self.length = backend, length

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef Descriptor x = describe(self.backend, AA_INT64, 1, &self.length)
        provide(x)
        if self.length:
            self.backend.iota(view_over(x))
        return x


@cython.final
cdef class Borrow(Primitive):
    """A cpu array over the memory of a NumPy array of this dtype."""

    cdef Backend backend
    cdef int dtype

    def __init__(self, Backend backend not None, dtype):
        self.backend, self.dtype = backend, code_of(dtype)

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef Descriptor x = borrow(self.backend, <object>operands[0])
        if x is None or x.code != self.dtype:
            return None
        limit_orphans(nbytes_of(x))
        return x


cdef int type_of_element(Descriptor x) noexcept:
    """As `highest_type`, for a 0-d cpu array whose dtype is that of one of Python's numbers."""
    if x.rank or not x._backend.is_host or is_pending(x):
        return 4
    return (
        2 if x.code == AA_FLOAT64 else 1 if x.code == AA_INT64 else 0 if x.code == AA_BOOL
        else 3 if x.code == AA_COMPLEX128 else 4
    )


cdef int highest_type(PyObject *value, const Py_ssize_t *lengths, int rank) noexcept:
    """Of nested sequences of Python's numbers: 0 to 3 for bool to complex, and otherwise 4."""
    cdef int highest = 0
    cdef Py_ssize_t i
    if not rank:
        kind = type(<object>value)
        if is_array(value):
            return type_of_element(<Descriptor>value)
        return (
            2 if kind is float or kind is float64 else 1 if kind is int else 0 if kind is bool
            else 3 if kind is complex else 4
        )
    if not is_sequence(value) or Py_SIZE(value) != lengths[0]:
        return 4
    for i in range(lengths[0]):
        highest = max(highest, highest_type(PySequence_Fast_ITEMS(value)[i], lengths + 1, rank - 1))
        if highest == 4:
            break
    return highest


cdef char *store_numbers(PyObject *value, Descriptor x, int axis, char *target) except? NULL:
    """Returns where the next number goes, or NULL if one does not fit."""
    cdef aa_element element
    cdef Py_ssize_t i
    if axis == x.rank:
        if is_array(value):
            source = <Descriptor>value
            if type_of_element(source) == 4:
                return NULL
            number = to_number(address(source), source.code)
            value = <PyObject *>number
        if not to_element(value, x.code, &element):
            return NULL
        if aa_sizes[x.code] == 8:
            memcpy(target, &element, 8)
        else:
            memcpy(target, &element, aa_sizes[x.code])
        return target + aa_sizes[x.code]
    if not is_sequence(value) or Py_SIZE(value) != x.lengths[axis]:  # changed by another thread
        return NULL
    for i in range(x.lengths[axis]):
        target = store_numbers(PySequence_Fast_ITEMS(value)[i], x, axis + 1, target)
        if not target:
            break
    return target


@cython.final
cdef class FromNumbers(Primitive):
    """A cpu array from a Python number, or nested lists and tuples of them, none empty.

    It has a dtype for each of bool, int, float and complex, of which the highest present decides.
    """

    cdef Backend backend
    cdef int dtypes[4]

    def __init__(self, Backend backend not None, dtypes):
        self.backend, self.dtypes = backend, [code_of(dtype) for dtype in dtypes]

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef Py_ssize_t lengths[AA_MAX_DIMENSIONS]
        cdef PyObject *first = operands[0]
        cdef int rank = 0
        while is_sequence(first) and Py_SIZE(first) and rank < AA_MAX_DIMENSIONS:
            lengths[rank], first = Py_SIZE(first), PySequence_Fast_ITEMS(first)[0]
            rank += 1
        cdef int highest = highest_type(operands[0], lengths, rank)
        if highest == 4:
            return None
        cdef Descriptor x = describe(self.backend, self.dtypes[highest], rank, lengths)
        provide(x)
        x.is_created = True
        return x if store_numbers(operands[0], x, 0, address(x)) else None


@cython.final
cdef class Reshape(Primitive):
    """An array in a new shape, of which one length may be -1. `copy` is as in the standard."""

    cdef object copy

    def __init__(self, copy):
        self.copy = None if copy is None else bool(copy)

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef Descriptor view, x = <Descriptor>operands[0]
        cdef Py_ssize_t lengths[AA_MAX_DIMENSIONS]
        cdef Py_ssize_t known = 1, nbytes
        cdef int axis, unknown = -1, rank = read_shape(operands[1], lengths)
        cdef bint is_empty = False
        for axis in range(rank):
            if lengths[axis] == -1 and unknown < 0:
                unknown = axis
            elif lengths[axis] < 0 or multiply_overflows(known, lengths[axis] or 1, &known):
                return None
            is_empty |= lengths[axis] == 0
        if rank < 0 or multiply_overflows(known, aa_sizes[x.code], &nbytes):
            return None
        if unknown >= 0 and not is_empty:
            lengths[unknown] = x.count // known
            known *= lengths[unknown]
        elif unknown >= 0:
            return None
        if x.count != (0 if is_empty else known):
            return None
        view = None if self.copy is True else reshaped(x, rank, lengths)
        if view is not None or self.copy is False:
            return view
        return reshaped(copy_as(x, x.code), rank, lengths)


@cython.final
cdef class Permute(Primitive):
    cdef tuple axes

    def __init__(self, tuple axes not None):
        self.axes = axes

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        return permute(<Descriptor>operands[0], self.axes)


@cython.final
cdef class Index(Primitive):
    """The view for a basic key. The axes in `units` must have length 1."""

    cdef tuple key, units

    def __init__(self, tuple key not None, tuple units=()):
        self.key, self.units = key, units

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        x = <Descriptor>operands[0]
        for axis in self.units:
            if x.lengths[<int>axis] != 1:
                return None
        return index(x, self.key)


@cython.final
cdef class Component(Primitive):
    cdef bint imaginary

    def __init__(self, bint imaginary):
        self.imaginary = imaginary

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        return component(<Descriptor>operands[0], self.imaginary)
