"""When a 0-d array acts as one of NumPy's scalars, which `s += 1` replaces and does not change.

The standard updates in place, so the choice goes by the dialect of the module that is running.
"""

from cpython.dict cimport PyDict_GetItem, PyDict_Next
from cpython.object cimport PyObject

from .descriptor cimport Descriptor
from .host cimport is_shared


cdef extern from "Python.h":
    PyObject *PyEval_GetGlobals()

# Each dialect's module, and the type of its functions. None until `arrayarm.numpy` is imported.
cdef object numpy_module = None, numpy_function, standard_module, standard_function
cdef object usual_name = "np"


def introduce_dialects(numpy, type numpy_kind, standard, type standard_kind):
    global numpy_module, numpy_function, standard_module, standard_function
    numpy_function, standard_module, standard_function = numpy_kind, standard, standard_kind
    numpy_module = numpy


cdef bint caller_speaks_numpy() noexcept:
    """False only for a module that has imported from `arrayarm`, and not from `arrayarm.numpy`."""
    cdef PyObject *names = PyEval_GetGlobals()
    cdef PyObject *value
    cdef Py_ssize_t position = 0
    cdef bint speaks_standard = False
    if not names or PyDict_GetItem(<object>names, usual_name) == <PyObject *>numpy_module:
        return True
    while PyDict_Next(<object>names, &position, NULL, &value):
        if <object>value is numpy_module or type(<object>value) is numpy_function:
            return True
        speaks_standard |= <object>value is standard_module
        speaks_standard |= type(<object>value) is standard_function
    return not speaks_standard


cpdef bint acts_as_number(Descriptor x) except -1:
    """Whether NumPy would have a scalar here: `x` is 0-d, computed, and no view of any array."""
    if numpy_module is None or x.rank or x.is_created:
        return False
    if x.storage is not None:
        if x.storage.views - x.storage.reader_count > 1 or is_shared(x.storage):
            return False
    return caller_speaks_numpy()


def keep_as_array(Descriptor x not None):
    """For an array that was asked for as one, and so never acts as a number."""
    x.is_created = True
