from .descriptor cimport Descriptor, Storage
from .native cimport Operation, Program

cdef enum:
    # The bounds on one expression, which leave a reduction room for its casts.
    MAX_STEPS = 48

cdef enum Purpose:
    TO_STORE, TO_REDUCE, TO_MEASURE

cdef void start_program(Program *program, Descriptor shape) noexcept
cdef void release_program(Program *program) noexcept
cdef int add_cast(Program *program, int step, int dtype) noexcept
cdef void set_input(Program *program, int number, Descriptor x) noexcept
cdef Descriptor input_of(Program *program, int number, Descriptor target)
cdef Storage gather(
    Program *program, const Operation *operation, Descriptor shape, int dtype, Purpose purpose
)
cdef void mark_reduced(Program *program, const bint *is_reduced, Descriptor result) noexcept
cdef bint has_one_reader(Storage storage) noexcept
cdef bint is_plain_copy(Storage storage) noexcept

cdef bint is_stale(const Program *program) noexcept
cdef void start_running(Program *program) noexcept
cdef void stop_running(Program *program) noexcept
cdef bint wait_for_runs(Storage storage, bint as_input) noexcept
