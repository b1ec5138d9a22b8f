from cpython.object cimport PyObject

from .descriptor cimport Backend, Descriptor, Storage
from .native cimport aa_element

cdef object dtype_of(int code)
cdef int code_of(object dtype) except -1
cdef int host_code(PyObject *value) noexcept

cdef bint to_element(PyObject *value, int code, aa_element *element) noexcept
cdef bint to_index(PyObject *value, Py_ssize_t *index) noexcept
cdef object to_number(const void *element, int code)

cdef object host_view(Descriptor x, object holder=*)
cdef Descriptor borrow(Backend backend, object host)
cdef bint is_shared(Storage storage) noexcept
