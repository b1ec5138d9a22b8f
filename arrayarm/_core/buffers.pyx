"""Lending a cpu array's memory to other libraries."""

cimport cython
from cpython.buffer cimport (
    PyBUF_ANY_CONTIGUOUS,
    PyBUF_C_CONTIGUOUS,
    PyBUF_F_CONTIGUOUS,
    PyBUF_FORMAT,
    PyBUF_ND,
    PyBUF_STRIDES,
    PyBUF_WRITABLE,
    PyBuffer_IsContiguous,
)
from cpython.mem cimport PyMem_Free, PyMem_Malloc

from .descriptor cimport Descriptor, address, duplicate, nbytes_of
from .fusion cimport settle
from .native cimport aa_sizes

from . import dtypes

cdef tuple FORMATS = tuple([row.buffer_format.encode() for row in dtypes.TABLE.values()])


cdef bint has_order_for(Py_buffer *buffer, int flags) noexcept:
    if flags & PyBUF_F_CONTIGUOUS == PyBUF_F_CONTIGUOUS:
        return PyBuffer_IsContiguous(buffer, c"F")
    if flags & PyBUF_ANY_CONTIGUOUS == PyBUF_ANY_CONTIGUOUS:
        return PyBuffer_IsContiguous(buffer, c"A")
    if flags & PyBUF_C_CONTIGUOUS == PyBUF_C_CONTIGUOUS or flags & PyBUF_STRIDES != PyBUF_STRIDES:
        return PyBuffer_IsContiguous(buffer, c"C")
    return True


@cython.final
@cython.no_gc
cdef class Loan:
    """While one lives, an array's memory counts as shared with another library."""

    cdef Descriptor array

    def __cinit__(self, Descriptor x not None):
        self.array = duplicate(x)
        self.array.storage.exports += 1
        settle(self.array.storage, None)

    def __dealloc__(self):
        if self.array is not None:
            self.array.storage.exports -= 1


cdef int export(Descriptor x, Py_buffer *buffer, int flags) except -1:
    """Fill in a buffer. Releasing it must free `internal`, and count one export fewer."""
    cdef int axis
    if not x._backend.is_host:
        device = x._backend.device
        raise BufferError(f"an array on {device} has no host memory: use to_device('cpu')")
    if flags & PyBUF_FORMAT and not FORMATS[x.code]:
        raise BufferError(f"the buffer protocol has no {dtypes.NAMES[x.code]}: use numpy.asarray")
    if flags & PyBUF_WRITABLE and not x.writable:
        raise BufferError("this array is read-only")
    cdef Loan loan = Loan(x)
    buffer.internal = PyMem_Malloc(2 * x.rank * sizeof(Py_ssize_t))
    buffer.strides = <Py_ssize_t *>buffer.internal
    if not buffer.strides:
        raise MemoryError
    buffer.shape, buffer.suboffsets = buffer.strides + x.rank, NULL
    for axis in range(x.rank):
        buffer.shape[axis] = x.lengths[axis]
        buffer.strides[axis] = x.strides[axis] * aa_sizes[x.code]
    buffer.buf, buffer.len, buffer.readonly = address(x), nbytes_of(x), not x.writable
    buffer.itemsize, buffer.ndim = aa_sizes[x.code], x.rank
    buffer.format = <char *><bytes>FORMATS[x.code] if flags & PyBUF_FORMAT else NULL
    if not has_order_for(buffer, flags):
        PyMem_Free(buffer.internal)
        raise BufferError("this array's elements are not adjacent in that order: copy it first")
    if flags & PyBUF_STRIDES != PyBUF_STRIDES or not x.rank:
        buffer.strides = NULL
    if not flags & PyBUF_ND or not x.rank:
        buffer.shape, buffer.ndim = NULL, 0 if flags & PyBUF_ND else 1
    buffer.obj = x
    loan.array.storage.exports += 1
    return 0
