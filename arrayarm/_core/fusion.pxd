from cpython.list cimport PyList_GET_SIZE

from .descriptor cimport Descriptor, Storage
from .native cimport Operation, aa_element

cdef list logs

cdef bint is_enabled() except -1
cdef Descriptor dense_like(Descriptor layout)
cdef int provide(Descriptor x) except -1
cdef int limit_orphans(Py_ssize_t wanted) except -1
cdef int compute(Storage storage) except -1
cdef int settle(Storage storage, Descriptor written) except -1
cdef int begin_write(Descriptor x) except -1
cdef int execute(const Operation *operation, Descriptor target) except -1
cdef bint overwrite_operand(Descriptor target, Descriptor value) except -1
cdef int copy_into(Descriptor target, Descriptor source) except -1
cdef Descriptor copy_as(Descriptor x, int dtype)
cdef int read_element(Descriptor x, aa_element *element) except -1


cdef inline bint is_profiling() noexcept:
    return PyList_GET_SIZE(logs) != 0


cdef inline int make_ready(Descriptor x) except -1:
    if x.storage is not None and x.storage.expression is not None:
        compute(x.storage)
    return 0
