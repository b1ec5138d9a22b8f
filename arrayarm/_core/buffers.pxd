from .descriptor cimport Descriptor

cdef int export(Descriptor x, Py_buffer *buffer, int flags) except -1
