from cpython.object cimport PyObject, PyTypeObject


cdef extern from "Python.h":
    ctypedef object (*vectorcallfunc)(PyObject *, PyObject **, size_t, PyObject *)
    object PyObject_Vectorcall(object function, PyObject **args, size_t count, PyObject *names)
    object PyMethod_New(object function, object instance)
    Py_ssize_t PyVectorcall_NARGS(size_t count)


cdef extern from *:
    """
    /* A method descriptor is called with `self` first, and no bound method is made. */
    static inline void enable_vectorcall(PyTypeObject *kind, Py_ssize_t offset, int is_method) {
        kind->tp_vectorcall_offset = offset;
        kind->tp_call = PyVectorcall_Call;
        kind->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
        kind->tp_flags |= is_method ? Py_TPFLAGS_METHOD_DESCRIPTOR : 0;
    }
    """
    void enable_vectorcall(PyTypeObject *kind, Py_ssize_t offset, bint is_method)


cdef class Primitive:
    cdef object run(self, PyObject **operands, Py_ssize_t count)
