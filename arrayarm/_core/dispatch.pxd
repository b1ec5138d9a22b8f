from cpython.object cimport PyObject


cdef class Primitive:
    cdef object run(self, PyObject **operands, Py_ssize_t count)
