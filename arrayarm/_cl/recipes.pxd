cimport cython
from libc.stdint cimport int64_t

from .._core.descriptor cimport Descriptor, Storage
from .._core.native cimport Program, aa_element
from .queue cimport Queue

cdef enum:
    MAX_SLOTS = 16


# The arrays of one call, by slot, and its constants.
cdef struct Operands:
    int count
    void *buffers[MAX_SLOTS]
    int64_t offsets[MAX_SLOTS]
    const aa_element *constants
    # For a launch that has a VARYING argument: that, its least work-items and the cost of each.
    const void *varying
    size_t varying_bytes, items
    double cost


@cython.final
cdef class Recipe:
    cdef Queue queue
    cdef tuple scratch
    cdef readonly tuple launches

    cdef bint replay(self, Operands *operands, const Program *program) except -1


cdef int add_operand(Operands *operands, Storage storage, int64_t offset) except -1
cdef int gather_operands(Operands *operands, Program *program, Descriptor target) except -1
