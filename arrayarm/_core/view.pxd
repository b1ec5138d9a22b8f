cimport cython

from .descriptor cimport Backend, Descriptor
from .native cimport Program


@cython.final
@cython.no_gc
cdef class View:
    cdef Descriptor array

    cpdef Descriptor on(self, Backend backend)


cpdef View view_over(Descriptor x)
cdef object program_to_python(Program *program, Descriptor target)
cdef View wrap(Descriptor x)
cdef int program_from_python(Program *program, object source) except -1
