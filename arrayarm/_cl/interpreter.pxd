cimport cython

from .._core.descriptor cimport Descriptor
from .._core.native cimport Program
from .recipes cimport Recipe

cdef enum Outcome:
    STALE
    DONE
    UNFIT  # declined, or with too many loops, or counts or strides beyond 32 bits


@cython.final
cdef class Formula:
    cdef Recipe recipe
    cdef double cost
    cdef int group


@cython.final
cdef class Interpreter:
    cdef object prepare
    cdef dict formulas

    cdef Outcome evaluate(self, Program *program, Descriptor target, bint asks_again) except *
