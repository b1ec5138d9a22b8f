from cpython.object cimport PyObject

from .descriptor cimport Backend, Descriptor, Storage
from .native cimport aa_element


cdef extern from "Python.h":
    """
    /* Whether it is a Python int of one digit, which is then read without a call. */
    static inline int read_small_integer(PyObject *value, Py_ssize_t *number) {
        if (!PyLong_CheckExact(value)) return 0;
    #if PY_VERSION_HEX >= 0x030C0000
        if (!PyUnstable_Long_IsCompact((PyLongObject *)value)) return 0;
        *number = PyUnstable_Long_CompactValue((PyLongObject *)value);
    #else
        if (Py_SIZE(value) < -1 || Py_SIZE(value) > 1) return 0;
        *number = Py_SIZE(value) ? Py_SIZE(value) * ((PyLongObject *)value)->ob_digit[0] : 0;
    #endif
        return 1;
    }
    """
    bint read_small_integer(PyObject *value, Py_ssize_t *number) noexcept

cdef object dtype_of(int code)
cdef int code_of(object dtype) except -1
cdef int host_code(PyObject *value) noexcept

cdef bint to_element(PyObject *value, int code, aa_element *element) noexcept
cdef bint to_index(PyObject *value, Py_ssize_t *index) noexcept
cdef object to_number(const void *element, int code)

cdef object host_view(Descriptor x, object holder=*)
cdef Descriptor borrow(Backend backend, object host)
cdef bint is_shared(Storage storage) noexcept
