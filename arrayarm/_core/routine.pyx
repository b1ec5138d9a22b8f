"""A NumPy function over our arrays: either our own code, or NumPy's on the same memory.

The choice and the handover are compiled, since they stand between a program and every small call.
"""

cimport cython
cimport numpy as np
from cpython.object cimport PyObject, PyTypeObject
from cpython.pyport cimport PY_SSIZE_T_MAX

from .descriptor cimport Backend, Descriptor, is_array, nbytes_of
from .dispatch cimport (
    PyMethod_New,
    PyObject_Vectorcall,
    PyVectorcall_NARGS,
    enable_vectorcall,
    vectorcallfunc,
)
from .fusion cimport limit_orphans
from .host cimport borrow, host_code, host_view
from .native cimport is_half

from time import perf_counter

import numpy

from . import events
from .buffers import Loan


cdef extern from "Python.h":
    PyObject **PySequence_Fast_ITEMS(PyObject *sequence)

np.import_array()

cdef enum:
    # What a survey of the arguments can find.
    ON_CPU = 1
    ON_DEVICE = 2
    LARGE = 4
    FOREIGN = 8
    # Deeper lists are left to NumPy, which refuses them. One may even contain itself.
    MAX_DEPTH = 66

cdef list logs = events.logs
cdef frozenset PLAIN_TYPES = frozenset(
    (numpy.ndarray, bool, int, float, complex, *numpy.sctypeDict.values())
)


cdef int survey(object value, Py_ssize_t large, int depth) except -1:
    cdef int found = 0
    if is_array(<PyObject *>value):
        if not (<Descriptor>value)._backend.is_host:
            return ON_DEVICE
        # NumPy's loops on 16-bit floats overflow and stall where ours, in float32, do not.
        if (<Descriptor>value).count >= large or is_half((<Descriptor>value).code):
            return ON_CPU | LARGE
        return ON_CPU
    kind = type(value)
    if kind is float or kind is int or kind is str or kind is bool or value is None:
        return 0
    if isinstance(value, (list, tuple)):
        if depth == MAX_DEPTH:
            return FOREIGN
        for item in value:
            if item is not value:
                found |= survey(item, large, depth + 1)
        return found
    if host_code(<PyObject *>value) >= 0 or isinstance(value, (np.generic, np.dtype, type)):
        return 0
    return FOREIGN if hasattr(kind, "__array__") else 0


cdef object lend(Descriptor x):
    """A NumPy array over the memory of `x`, which counts as shared for as long as that lives."""
    return host_view(x, Loan(x))


cdef object to_numpy(object value, list pairs, object fetch, int depth):
    """`value` with NumPy's arrays for ours. `pairs` gains each of those, and what it stands for."""
    if is_array(<PyObject *>value):
        host = lend(<Descriptor>value) if (<Descriptor>value)._backend.is_host else fetch(value)
        pairs.append((host, value))
        return host
    if np.PyArray_CheckExact(value):
        pairs.append((value, value))
    elif isinstance(value, (list, tuple)) and survey(value, 0, depth) & (ON_CPU | ON_DEVICE):
        items = [to_numpy(item, pairs, fetch, depth + 1) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value


cdef object from_numpy(object value, list pairs, object home):
    """`value` with our arrays for NumPy's. `home` is the cpu's backend, or a function."""
    if np.PyArray_CheckExact(value):
        for host, original in pairs:
            if host is value:  # as `out` is, and the caller expects the very same object
                return original
        if not isinstance(home, Backend):
            return home(value)
        x = borrow(<Backend>home, value)
        if x is None:
            return value
        limit_orphans(nbytes_of(x))
        return x
    if type(value) is list:
        return [from_numpy(item, pairs, home) for item in value]
    if isinstance(value, tuple):
        items = [from_numpy(item, pairs, home) for item in value]
        return tuple(items) if type(value) is tuple else getattr(value, "_make", tuple)(items)
    return value


cdef object without_scalars(object value):
    if type(value) is tuple:
        return tuple([without_scalars(item) for item in value])
    return value.__array__() if isinstance(value, np.generic) else value


def numpy_arguments(args, dict kwargs, fetch):
    """The arguments for NumPy, and a list of (host array, original). `fetch` reads a device."""
    pairs = []
    host_args = [to_numpy(value, pairs, fetch, 0) for value in args]
    host_kwargs = {key: to_numpy(value, pairs, fetch, 0) for key, value in kwargs.items()}
    return host_args, host_kwargs, pairs


def own_results(result, list pairs, adopt):
    """What NumPy returned, with each new array put through `adopt`."""
    return from_numpy(result, pairs, adopt)


def holds_foreign_array(value):
    """Whether there is an array of a dtype that we lack, or of another library, in `value`."""
    return survey(value, 0, 0) & FOREIGN != 0


@cython.no_gc_clear
cdef class Routine:
    """Calls `own` for our arrays on a device, of 16-bit floats, or of `cpu_from` elements or more.

    Otherwise `in_numpy` runs. A routine that `creates` arrays from numbers alone goes by the
    default device. `policy` has the slow paths, in Python. With `store`, this is a ufunc of
    `inputs` operands, and that function writes its result to `out`.
    """

    cdef vectorcallfunc vectorcall
    cdef readonly object own, in_numpy, policy
    cdef readonly str name
    cdef readonly bint creates
    cdef public Py_ssize_t cpu_from
    cdef object store
    cdef Backend cpu
    cdef Py_ssize_t inputs
    cdef dict __dict__
    cdef object __weakref__

    def __init__(
        self, str name, in_numpy, policy, own, Py_ssize_t cpu_from, bint creates,
        Py_ssize_t inputs=0, store=None,
    ):
        self.name, self.in_numpy, self.policy, self.cpu = name, in_numpy, policy, policy.cpu
        self.own, self.cpu_from, self.creates = own, cpu_from, creates
        self.inputs, self.store = inputs, store

    def __cinit__(self, *_args, **_kwargs):
        self.vectorcall = <vectorcallfunc><void *>call

    def __reduce__(self):
        return self.__qualname__

    def __repr__(self):
        return f"<arrayarm's numpy.{self.name}>"

    cdef object run_numpy(self, PyObject **args, Py_ssize_t count, PyObject *names, bint is_ours):
        start = perf_counter() if logs else None
        result = PyObject_Vectorcall(self.in_numpy, args, count, names)
        if start is not None and (is_ours or np.PyArray_Check(result)):
            events.record("numpy", self.name, "cpu", perf_counter() - start)
        return result

    cdef object hand_over(self, PyObject **args, Py_ssize_t count, PyObject *names):
        """NumPy's result for arrays on the cpu, none of which is copied."""
        cdef list pairs = []
        cdef Py_ssize_t i, total = count + (len(<tuple>names) if names else 0)
        cdef list hosts = [to_numpy(<object>args[i], pairs, None, 0) for i in range(total)]
        result = self.run_numpy(PySequence_Fast_ITEMS(<PyObject *>hosts), count, names, True)
        if self.cpu_from != PY_SSIZE_T_MAX:  # as our own code would give for a larger array
            result = without_scalars(result)
        return from_numpy(result, pairs, self.cpu)

    cdef object run_own(self, PyObject **args, Py_ssize_t count, PyObject *names):
        cdef Py_ssize_t total = count + (len(<tuple>names) if names else 0)
        try:
            if (
                self.store is not None
                and total == self.inputs + 1
                and is_array(args[self.inputs])
                and (count == total or (<tuple>names)[0] == "out")
                and (is_array(args[0]) or is_array(args[self.inputs - 1]))
            ):
                result = PyObject_Vectorcall(self.own, args, self.inputs, NULL)
                return self.store(<object>args[self.inputs], result)
            return PyObject_Vectorcall(self.own, args, count, names)
        except TypeError as error:
            positional, keywords = unpack(args, count, names)
            reason = self.policy.refusal(self, error, positional, keywords)
            if reason is None:
                raise
        return self.policy.fall_back(self, reason, positional, keywords)


cdef tuple unpack(PyObject **args, Py_ssize_t count, PyObject *names):
    cdef Py_ssize_t i
    cdef tuple keys = <tuple>names if names else ()
    return (
        tuple([<object>args[i] for i in range(count)]),
        {keys[i]: <object>args[count + i] for i in range(len(keys))},
    )


cdef object call(PyObject *callable, PyObject **args, size_t flags, PyObject *names):
    routine = <Routine>callable
    cdef Py_ssize_t i, count = PyVectorcall_NARGS(flags)
    cdef int found = 0
    if routine.cpu_from == 0 and (routine.creates or (count and is_array(args[0]))):
        return routine.run_own(args, count, names)
    for i in range(count + (len(<tuple>names) if names else 0)):
        found |= survey(<object>args[i], routine.cpu_from, 0)
    if routine.own is not None:
        if found & (ON_DEVICE | LARGE) or (
            routine.creates
            and (
                not routine.policy.default_backend().is_host
                or (names and ("device" in <tuple>names or "like" in <tuple>names))
            )
        ):
            return routine.run_own(args, count, names)
    if found & ON_DEVICE:
        return routine.policy.fall_back(routine, None, *unpack(args, count, names))
    if found & ON_CPU:
        return routine.hand_over(args, count, names)
    result = routine.run_numpy(args, count, names, False)
    if not (np.PyArray_CheckExact(result) or isinstance(result, (tuple, list))):
        return result
    if found & FOREIGN and not routine.creates:
        return result
    if routine.policy.default_backend().is_host:
        return from_numpy(result, [], routine.cpu)
    return routine.policy.place(result, *unpack(args, count, names))


@cython.final
cdef class Method(Routine):
    """A routine that takes the array that it is an attribute of."""

    def __get__(self, instance, _owner):
        return self if instance is None else PyMethod_New(self, instance)


@cython.final
@cython.no_gc_clear
cdef class UfuncProtocol:
    """`__array_ufunc__`, through which NumPy's scalars reach an array on their right.

    A plain call of a ufunc in `routines` goes straight there, and any other to `in_python`.
    """

    cdef vectorcallfunc vectorcall
    cdef object in_python
    cdef readonly dict routines

    def __cinit__(self, in_python):
        self.vectorcall = <vectorcallfunc><void *>call_ufunc
        self.in_python, self.routines = in_python, {}

    def __get__(self, instance, _owner):
        return self if instance is None else PyMethod_New(self, instance)


cdef object call_ufunc(PyObject *callable, PyObject **args, size_t flags, PyObject *names):
    """The arguments are the array, the ufunc, the name of its method, and then the inputs."""
    protocol = <UfuncProtocol>callable
    cdef Py_ssize_t i, count = PyVectorcall_NARGS(flags)
    cdef bint is_plain = count > 3 and not names and <object>args[2] == "__call__"
    for i in range(3, count if is_plain else 0):
        value = <object>args[i]
        is_plain &= is_array(args[i]) or type(value) in PLAIN_TYPES
    routine = protocol.routines.get(<object>args[1]) if is_plain else None
    if routine is None:
        return PyObject_Vectorcall(protocol.in_python, args, flags, names)
    return call(<PyObject *>routine, args + 3, count - 3, NULL)


cdef UfuncProtocol protocol_sample = UfuncProtocol(None)
enable_vectorcall(
    <PyTypeObject *>UfuncProtocol,
    <char *>&protocol_sample.vectorcall - <char *><PyObject *>protocol_sample,
    True,
)
cdef Routine sample = Routine.__new__(Routine)
cdef Py_ssize_t offset = <char *>&sample.vectorcall - <char *><PyObject *>sample
enable_vectorcall(<PyTypeObject *>Routine, offset, False)
enable_vectorcall(<PyTypeObject *>Method, offset, True)
