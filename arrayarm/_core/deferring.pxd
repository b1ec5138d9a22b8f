from .descriptor cimport Descriptor, Expression
from .native cimport Operation

cdef bint should_defer(const Operation *operation, Descriptor result) except -1
cdef int defer(const Operation *operation, Descriptor result) except -1
cdef bint assign_over_operand(Descriptor target, Descriptor value) except -1
cdef Expression defer_as_input(list operands, Descriptor result)
cdef int defer_reduction(
    Descriptor x, int step, double divisor, object method, Descriptor result
) except -1
