from cpython.object cimport PyObject

from .descriptor cimport Descriptor

cdef enum:
    # What `index_by` found in a key. Either makes the result of `x[key]` a copy.
    PICKS_ELEMENT = 1
    HOLDS_ARRAY = 2

cdef int read_shape(PyObject *shape, Py_ssize_t *lengths) noexcept
cdef bint broadcast_with(Descriptor x, Py_ssize_t *lengths, int *rank) noexcept
cdef bint broadcasts_to(Descriptor x, Descriptor target) noexcept

cdef Descriptor index_by(Descriptor x, object key, int *found)
cdef Descriptor restrided(
    Descriptor x, int rank, const Py_ssize_t *lengths, const Py_ssize_t *strides
)
cdef Descriptor reshaped(Descriptor x, int rank, const Py_ssize_t *lengths)
cdef Descriptor with_axis(Descriptor x, int position)
cdef Descriptor transposed(Descriptor x)

cpdef Descriptor index(Descriptor x, key)
cpdef Descriptor permute(Descriptor x, tuple axes)
cpdef Descriptor broadcast(Descriptor x, tuple shape)
cpdef Descriptor diagonal(Descriptor x, offset)
cpdef Descriptor component(Descriptor x, bint imaginary)


cdef inline Descriptor stack_of(Descriptor x, int own_axes):
    """The first element of each matrix or vector in a stack."""
    return restrided(x, x.rank - own_axes, x.lengths, x.strides)
