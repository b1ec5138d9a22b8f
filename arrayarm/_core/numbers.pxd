from .descriptor cimport Descriptor

cpdef bint acts_as_number(Descriptor x) except -1


cdef inline bint is_number(Descriptor x) except -1:
    return x.rank == 0 and acts_as_number(x)
