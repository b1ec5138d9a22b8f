"""Remembers which primitive a function ends in, so that its Python runs once for each signature.

A signature is all that rules may depend on. Of an operand that is an array, it has the dtype, the
device, the rank and whether it is empty; of any other operand, the type. It has the value of every
other argument, and the default device if no operand is an array. A primitive checks shapes and
numbers itself, and declines those that it cannot take. The function then runs after all, and has
the right words for the error.
"""

cimport cython
from cpython.contextvars cimport PyContextVar_Get
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject, PyTypeObject
from cpython.ref cimport Py_XDECREF
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from .descriptor cimport Descriptor, is_array
from .host cimport host_code

import contextvars
import functools

import numpy as np


cdef extern from "Python.h":
    PyObject **PySequence_Fast_ITEMS(PyObject *sequence)
    Py_ssize_t Py_SIZE(PyObject *sequence)
    bint PyObject_TypeCheck(PyObject *value, PyTypeObject *kind)


cdef extern from *:
    """
    #define is_heap_type(kind) PyType_HasFeature(kind, Py_TPFLAGS_HEAPTYPE)
    """
    bint is_heap_type(PyTypeObject *kind)

cdef enum:
    MAX_WORDS = 24
    MAX_OPERANDS = 4
    SLOT_BITS = 12
    # The table is emptied when it is half full, which only ever-changing arguments bring about.
    MAX_ENTRIES = 1 << (SLOT_BITS - 1)
    # Words that no address equals, since addresses are even.
    ARRAY_TAG = 1
    INTEGER_TAG = 3
    FLOAT_TAG = 5
    TUPLE_TAG = 7


cdef class Primitive:
    """One call on operands, with every rule already applied."""

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        """The result, or None to decline, having changed nothing."""
        raise NotImplementedError

    def attempt(self, *operands):
        """The result, or None if the operands are not of a form that this takes."""
        return run_and_note(self, PySequence_Fast_ITEMS(<PyObject *>operands), len(operands))

    def __call__(self, *operands):
        result = run_and_note(self, PySequence_Fast_ITEMS(<PyObject *>operands), len(operands))
        if result is None:
            raise ValueError(f"{type(self).__name__} cannot take these operands")
        return result


@cython.final
cdef class Identity(Primitive):
    cdef object run(self, PyObject **operands, Py_ssize_t count):
        return <object>operands[0]


@cython.final
cdef class Bound(Primitive):
    """A primitive with its last operands fixed."""

    cdef Primitive primitive
    cdef tuple fixed

    def __init__(self, Primitive primitive not None, *fixed):
        self.primitive, self.fixed = primitive, fixed

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef PyObject *joined[MAX_OPERANDS]
        cdef Py_ssize_t i, total = count + len(self.fixed)
        if total > MAX_OPERANDS:
            return None
        for i in range(total):
            joined[i] = operands[i] if i < count else <PyObject *>self.fixed[i - count]
        return self.primitive.run(joined, total)


@cython.final
cdef class Chain(Primitive):
    """Primitives that each take the result of the one before."""

    cdef tuple stages

    def __init__(self, *stages):
        self.stages = tuple([<Primitive?>stage for stage in stages])

    cdef object run(self, PyObject **operands, Py_ssize_t count):
        cdef PyObject *previous
        result = None
        for stage in self.stages:
            result = (<Primitive>stage).run(operands, count)
            if result is None:
                break
            previous = <PyObject *>result
            operands, count = &previous, 1
        return result


cdef struct Key:
    int length
    uint64_t words[MAX_WORDS]


@cython.final
cdef class Entry:
    cdef Key key
    cdef Primitive primitive
    cdef list kept  # what the key names by address


local_default = contextvars.ContextVar("arrayarm_default_device", default=None)
"""The device of the innermost `default_device` block."""

cdef object default_variable = local_default
# Arguments of these types never change, so their addresses can stand for them.
cdef tuple constants = (type(None), bool, np.dtype, str, type)
cdef list table = [None] * (1 << SLOT_BITS)
cdef int entry_count = 0
cdef size_t epoch = 0
# While any function runs in Python, the latest (primitive, operands, result).
cdef int listeners = 0
cdef tuple latest = None
# Calls noted that returned their own operand, which any thread or signal handler could have made.
cdef size_t updates = 0
cdef object advise = None


def forget():
    """Make every function apply its rules afresh."""
    global table, entry_count, epoch
    entry_count, epoch = 0, epoch + 1
    table = [None] * (1 << SLOT_BITS)


def set_adviser(adviser):
    """Show each TypeError to `adviser(function, error, positional count, keywords)`."""
    global advise
    advise = adviser


def declare_constant(type kind):
    """Let objects of this type, which must never change, be part of a signature."""
    global constants
    constants += (kind,)


cdef inline object run_and_note(Primitive primitive, PyObject **operands, Py_ssize_t count):
    global latest, updates
    result = primitive.run(operands, count)
    if listeners and result is not None:
        latest = (primitive, [<object>operands[i] for i in range(count)], result)
        updates += count and <object>operands[0] is result
    return result


cdef inline bint add_word(Key *key, uint64_t word) noexcept:
    if key.length == MAX_WORDS:
        return False
    key.words[key.length] = word
    key.length += 1
    return True


cdef inline bint add_operand(Key *key, PyObject *operand) noexcept:
    cdef uint64_t word = <uint64_t>operand.ob_type
    if is_array(operand):
        word = (<Descriptor>operand)._backend.number << 8 | (<Descriptor>operand).code
        word = (word << 8 | (<Descriptor>operand).rank) << 1 | ((<Descriptor>operand).count == 0)
        return add_word(key, word << 8 | ARRAY_TAG)
    if is_heap_type(operand.ob_type):  # another could later be made at the same address
        return False
    if type(<object>operand) is not float and type(<object>operand) is not int:
        word += 2 * (host_code(operand) + 1)  # within the type object, so no other type's address
    return add_word(key, word)


cdef bint add_value(Key *key, PyObject *value) noexcept:
    cdef uint64_t word
    cdef double real
    cdef int overflow
    cdef Py_ssize_t i
    if type(<object>value) is int:
        word = PyLong_AsLongLongAndOverflow(<object>value, &overflow)
        return not overflow and add_word(key, INTEGER_TAG) and add_word(key, word)
    if type(<object>value) is float:
        real = PyFloat_AS_DOUBLE(<object>value)
        memcpy(&word, &real, sizeof(word))
        return add_word(key, FLOAT_TAG) and add_word(key, word)
    if type(<object>value) is tuple:
        for i in range(Py_SIZE(value)):
            if not add_word(key, TUPLE_TAG) or not add_value(key, PySequence_Fast_ITEMS(value)[i]):
                return False
        return add_word(key, <uint64_t>(Py_SIZE(value) + 1) << 8 | TUPLE_TAG)
    for kind in constants:
        if PyObject_TypeCheck(value, <PyTypeObject *>kind):
            return add_word(key, <uint64_t>value)
    return False


cdef inline Py_ssize_t find_slot(const Key *key) noexcept:
    """Where the key is, or else the free slot where it belongs."""
    cdef uint64_t mixed = 0
    cdef int i
    cdef const Key *other
    for i in range(key.length):
        mixed = (mixed ^ key.words[i]) * 0x9E3779B97F4A7C15ULL + (mixed >> 32)
    cdef Py_ssize_t slot = mixed >> (64 - SLOT_BITS)
    while <PyObject *>table[slot] != <PyObject *>None:
        other = &(<Entry>table[slot]).key
        i = 0
        while i < key.length and other.words[i] == key.words[i]:
            i += 1
        if i == key.length == other.length:
            break
        slot = (slot + 1) & ((1 << SLOT_BITS) - 1)
    return slot


cdef Primitive explain(
    object result, tuple noted, size_t new_updates, PyObject **args, Py_ssize_t count
):
    """A primitive that gives `result` from these operands alone, if the latest call shows one."""
    cdef Py_ssize_t i
    if count and <object>args[0] is result:
        if count == 1:
            return Identity()
        if new_updates != 1:
            return None
    if noted is None or noted[2] is not result:
        return None
    cdef list operands = noted[1]
    if len(operands) < count:
        return None
    for i in range(len(operands)):
        if i < count and operands[i] is <object>args[i]:
            continue
        if is_array(<PyObject *>operands[i]) or (i < count and is_array(args[i])):
            return None
        if i >= count and not isinstance(operands[i], (int, float, complex, tuple, np.generic)):
            return None
    return noted[0] if len(operands) == count else Bound(noted[0], *operands[count:])


cdef type kind_of(Primitive primitive):
    return type((<Bound>primitive).primitive if type(primitive) is Bound else primitive)


@cython.final
cdef class Function:
    """A Python function that checks its arguments, and then makes one call of a primitive."""

    cdef vectorcallfunc vectorcall
    cdef object function
    cdef Py_ssize_t operand_count
    cdef type sequences_to
    cdef dict __dict__
    cdef object __weakref__

    def __cinit__(self, function, Py_ssize_t operand_count, type sequences_to):
        self.vectorcall = <vectorcallfunc><void *>call
        self.function, self.operand_count = function, operand_count
        self.sequences_to = sequences_to

    def __get__(self, instance, _owner):
        return self if instance is None else PyMethod_New(self, instance)

    def __reduce__(self):
        return self.__qualname__

    def __repr__(self):
        return repr(self.function)

    cdef inline bint make_key(
        self, Key *key, PyObject **args, Py_ssize_t count, PyObject *names
    ) except -1:
        cdef Py_ssize_t i, name_count = Py_SIZE(names) if names else 0
        cdef PyObject *default = NULL
        cdef bint has_array = False
        if count < self.operand_count:
            return False
        key.words[0], key.length = <uint64_t><PyObject *>self, 1
        for i in range(self.operand_count):
            has_array |= is_array(args[i])
            if not add_operand(key, args[i]):
                return False
        for i in range(self.operand_count, count + name_count):
            if not add_value(key, args[i]):
                return False
        for i in range(name_count):  # odd, and so unlike a positional string
            if not add_word(key, <uint64_t>PySequence_Fast_ITEMS(names)[i] | 1):
                return False
        if not has_array:
            PyContextVar_Get(default_variable, NULL, &default)
            Py_XDECREF(default)  # a device lives for ever
            return add_word(key, <uint64_t>default)
        return True

    cdef object run_python(self, PyObject **args, size_t flags, PyObject *names):
        try:
            return PyObject_Vectorcall(self.function, args, flags, names)
        except TypeError as error:
            if advise is not None:
                keywords = <tuple>names if names else ()
                advise(self.function, error, PyVectorcall_NARGS(flags), keywords)
            raise

    cdef object learn(self, const Key *key, PyObject **args, size_t flags, PyObject *names):
        global listeners, latest, entry_count
        cdef size_t first_epoch = epoch, first_updates = updates
        cdef Py_ssize_t i, count = PyVectorcall_NARGS(flags) + (Py_SIZE(names) if names else 0)
        listeners += 1
        try:
            result = self.run_python(args, flags, names)
            noted = latest
        finally:
            listeners -= 1
            if not listeners:
                latest = None
        cdef Entry entry = Entry.__new__(Entry)
        entry.key = key[0]
        entry.primitive = explain(result, noted, updates - first_updates, args, self.operand_count)
        for i in range(self.operand_count):
            if isinstance(<object>args[i], (list, tuple)):
                if kind_of(entry.primitive) is not self.sequences_to:
                    entry.primitive = None
        entry.kept = [self, <object>names if names else None]
        entry.kept += [<object>args[i] for i in range(self.operand_count, count)]
        if entry.primitive is not None and epoch == first_epoch:
            if entry_count >= MAX_ENTRIES:
                forget()
            entry_count += table[find_slot(key)] is None
            table[find_slot(key)] = entry
        return result


cdef object call(PyObject *callable, PyObject **args, size_t flags, PyObject *names):
    cdef Key key
    if not (<Function>callable).make_key(&key, args, PyVectorcall_NARGS(flags), names):
        return (<Function>callable).run_python(args, flags, names)
    entry = table[find_slot(&key)]
    if entry is not None:
        result = run_and_note((<Entry>entry).primitive, args, (<Function>callable).operand_count)
        if result is not None:
            return result
    return (<Function>callable).learn(&key, args, flags, names)


def remembered(operands, sequences_to=None):
    """Decorate a function whose first `operands` arguments go to its primitive.

    Given the signature, its checks must have one outcome, but for those that the primitive repeats.
    A signature says nothing of what a list or a tuple holds, so a call with one as an operand is
    remembered only if it ends in the class of primitive that is named as `sequences_to`.
    """
    return lambda function: functools.update_wrapper(
        Function(function, operands, sequences_to), function
    )


cdef Function sample = Function(None, 0, None)
enable_vectorcall(
    <PyTypeObject *>Function, <char *>&sample.vectorcall - <char *><PyObject *>sample, True
)
