from .kernels cimport Kernels


cdef class Selection(Kernels):
    pass
