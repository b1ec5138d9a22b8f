from cpython.object cimport PyObject

from .descriptor cimport Descriptor
from .native cimport Operation, aa_element

cdef Descriptor produce(const Operation *operation, Descriptor result)
cdef Descriptor convert(Descriptor x, int dtype)
cdef int fill(Descriptor target, const aa_element *value) except -1
cdef bint assign(Descriptor target, PyObject *value) except -1
cdef Descriptor copy_element(Descriptor element)
