"""Launches of the general kernel. They are laid out here, so a new shape costs no Python."""

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t
from libc.stdlib cimport llabs
from libc.string cimport memcpy, memset

from .._core.descriptor cimport Descriptor
from .._core.loops cimport arrange, set_strides
from .._core.native cimport (
    AA_MAX_CONSTANTS,
    AA_MAX_DIMENSIONS,
    AA_MAX_INPUTS,
    AA_MAX_STEPS,
    AA_OUTPUT,
    Program,
    aa_element,
    aa_instruction,
    aa_loop,
    aa_sizes,
)
from .._core.program cimport release_program, start_program
from .._core.view cimport View, program_from_python, program_to_python
from .recipes cimport Operands, Recipe, gather_operands

from . import watchdog

cdef enum:
    RANK = 6
    MAX_SIZE = 1 << 30
    MAX_FORMULAS = 4096

LIMITS = {
    "RANK": RANK,
    "MAX_INPUTS": AA_MAX_INPUTS,
    "MAX_CONSTANTS": AA_MAX_CONSTANTS,
    "MAX_STEPS": AA_MAX_STEPS,
}

cdef int64_t LINE_BYTES = watchdog.LINE_BYTES
cdef double BYTE_COST = watchdog.cost(0, 1)


# As in kernels/interpret.cl.
cdef struct Call:
    int64_t offsets[AA_OUTPUT + 1]
    aa_element constants[AA_MAX_CONSTANTS]
    int32_t strides[RANK][AA_OUTPUT + 1]
    uint32_t lengths[RANK]
    uint32_t size, rank, step_count
    aa_instruction steps[AA_MAX_STEPS]


cdef bint lay_out(Call *call, const Program *program, Descriptor target) noexcept:
    """False if the kernel cannot walk these loops."""
    cdef aa_loop loops[AA_MAX_DIMENSIONS + 1]
    cdef int axis, k, output = AA_OUTPUT
    memcpy(loops, program.code.loops, program.code.loop_count * sizeof(aa_loop))
    cdef int rank = arrange(loops, program.code.loop_count, &output, 1)
    if rank > RANK or target.count > MAX_SIZE:
        return False
    memset(call, 0, sizeof(Call))
    for axis in range(rank):
        call.lengths[rank - 1 - axis] = loops[axis].length
        for k in range(AA_OUTPUT + 1):
            if llabs(loops[axis].strides[k]) > INT32_MAX:
                return False
            call.strides[rank - 1 - axis][k] = loops[axis].strides[k]
    for k in range(program.code.input_count):
        call.offsets[k] = program.offsets[k]
    call.offsets[AA_OUTPUT] = target.offset
    call.size, call.rank, call.step_count = target.count, rank, program.code.step_count
    memcpy(call.constants, program.code.constants, program.code.constant_count * sizeof(aa_element))
    memcpy(call.steps, program.code.steps, call.step_count * sizeof(aa_instruction))
    return True


cdef inline int64_t bytes_touched(const Call *call, int operand, int dtype) noexcept:
    return min(max(llabs(call.strides[0][operand]), 1) * aa_sizes[dtype], LINE_BYTES)


@cython.final
cdef class Formula:
    """A recipe of one launch whose size varies, and the cost of a unit of its work."""

    def __init__(self, Recipe recipe not None, double cost, int group):
        self.recipe, self.cost, self.group = recipe, cost, group


@cython.final
cdef class Interpreter:
    """`prepare(steps)` gives the `Formula` of steps that are new, or None to decline them."""

    def __init__(self, prepare):
        self.prepare, self.formulas = prepare, {}

    cdef Outcome evaluate(self, Program *program, Descriptor target, bint asks_again) except *:
        """With `asks_again`, steps that were declined get another chance."""
        cdef Call call
        cdef Operands operands
        cdef int k
        if not lay_out(&call, program, target):
            return UNFIT
        key = (<char *>call.steps)[:call.step_count * sizeof(aa_instruction)]
        cdef Formula formula = self.formulas.get(key)
        if formula is None:
            if key in self.formulas and not asks_again:
                return UNFIT
            if len(self.formulas) >= MAX_FORMULAS:
                self.formulas = {}
            formula = self.formulas[key] = self.prepare(program_to_python(program, target).steps)
            if formula is None:
                return UNFIT
            if program.keeps_lock:
                return STALE

        cdef int64_t moved = bytes_touched(&call, AA_OUTPUT, target.code)
        for k in range(program.code.input_count):
            moved += bytes_touched(&call, k, program.code.input_dtypes[k])
        gather_operands(&operands, program, target)
        for k in range(operands.count, AA_OUTPUT + 1):
            operands.buffers[k] = NULL
        operands.varying, operands.varying_bytes = &call, sizeof(Call)
        operands.items, operands.cost = call.size, formula.cost + moved * BYTE_COST
        return DONE if formula.recipe.replay(&operands, program) else STALE

    def run(self, source, View target not None):
        """Run a `Program` of a backend's Python. False if it needs a kernel of its own."""
        cdef Program program
        start_program(&program, target.array)
        try:
            program_from_python(&program, source)
            set_strides(program.code.loops, target.array.rank, AA_OUTPUT, target.array)
            return self.evaluate(&program, target.array, True) == DONE
        finally:
            release_program(&program)
