from cpython.object cimport PyObject

from .descriptor cimport Descriptor

cdef Descriptor convert(Descriptor x, int dtype)
cdef bint assign(Descriptor target, PyObject *value) except -1
cdef Descriptor copy_element(Descriptor element)
