"""The primitive that draws random values, as an operation on each element's position."""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from .descriptor cimport Backend, Descriptor, Storage, describe, new_storage, set_storage
from .elementwise cimport produce
from .host cimport code_of
from .native cimport AA_MAX_DIMENSIONS, AA_UINT64, Operand, Operation
from .views cimport read_shape

from .operations import STEP_CODES

cdef dict position_storages = {}


cdef Storage positions_on(Backend backend):
    """The storage that all positions are views of, so that draws of one shape share an input."""
    if backend in position_storages:
        return position_storages[backend]
    cdef Storage storage = new_storage(0 if backend.is_host else 1)
    if not backend.is_host:  # never read, but each input of a kernel has a buffer
        backend.allocate(storage)
    storage.views += 1  # so it is never an orphan
    return position_storages.setdefault(backend, storage)


cdef inline void set_word(Operand *operand, uint64_t word) noexcept:
    operand.array, operand.dtype = NULL, AA_UINT64
    operand.value.words[0], operand.value.words[1] = word, 0


cdef class Stream:
    """A key, and the number of the next draw."""

    cdef readonly uint64_t _key, _number

    def _seek(self, uint64_t key, uint64_t number):
        self._key, self._number = key, number


@cython.final
cdef class Sampler:
    """Draws of one kind and dtype on one device. `as_shape` reads or refuses an unusual size."""

    cdef Backend backend
    cdef Storage positions
    cdef int code, dtype
    cdef object as_shape

    def __init__(self, Backend backend not None, op, dtype, as_shape):
        self.backend, self.positions = backend, positions_on(backend)
        self.code, self.dtype, self.as_shape = STEP_CODES[op.name], code_of(dtype), as_shape

    def draw(self, Stream stream not None, size, Py_ssize_t first=0):
        """The stream's next draw, from position `first` on. A size of None is a 0-d array's."""
        cdef Py_ssize_t lengths[AA_MAX_DIMENSIONS]
        cdef Operation operation
        cdef int axis, rank = 0 if size is None else read_shape(<PyObject *>size, lengths)
        cdef bint is_plain = rank >= 0
        for axis in range(rank):
            is_plain &= lengths[axis] >= 0
        if not is_plain:
            shape = self.as_shape(size)
            rank = read_shape(<PyObject *>shape, lengths)
            if rank < 0:
                raise ValueError(f"an array of shape {shape} is too large")
        cdef Descriptor result = describe(self.backend, self.dtype, rank, lengths)
        cdef Descriptor positions = describe(self.backend, self.dtype, rank, lengths)
        set_storage(positions, self.positions)
        positions.offset = first

        operation.code, operation.arity = self.code, 3
        operation.operand_dtype, operation.dtype = AA_UINT64, self.dtype
        operation.operands[0].array = <PyObject *>positions
        # No Python runs between these, so no other thread can take the same number.
        set_word(&operation.operands[1], stream._key)
        set_word(&operation.operands[2], stream._number)
        stream._number += 1
        return produce(&operation, result)
