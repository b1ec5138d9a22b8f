"""The C structures that the core's modules and the backends share."""

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint64_t


cdef extern from "program.h":
    enum:
        AA_MAX_DIMENSIONS, AA_MAX_STEPS, AA_MAX_INPUTS, AA_MAX_CONSTANTS
        AA_OUTPUT, AA_POSITION, AA_OPERANDS, AA_LINE_OUTPUT
        AA_DTYPES, AA_BOOL, AA_INT64, AA_UINT64, AA_FLOAT32, AA_FLOAT64, AA_COMPLEX64, AA_COMPLEX128
        AA_INT32, AA_FLOAT16, AA_BFLOAT16
        AA_OPERATIONS, AA_OP_INPUT, AA_OP_CONSTANT, AA_OP_CAST, AA_OP_WHERE, AA_OP_POW, AA_OP_SQUARE
        AA_OP_POSITION, AA_OP_ROW_MEAN, AA_OP_ROW_VAR, AA_OP_ROW_STD

    const uint8_t aa_sizes[]
    const char aa_kinds[]
    const uint8_t aa_computed_as[]
    const uint8_t aa_arities[]
    const uint8_t aa_costs[]

    union aa_element:
        int64_t integer
        uint64_t words[2]
        float singles[2]
        double doubles[2]
        char bytes[16]

    struct aa_instruction:
        uint8_t operation, dtype, operand_dtype
        uint8_t args[3]

    bint aa_is_draw(int operation)

    struct aa_loop:
        int64_t length, reduced
        int64_t strides[AA_OPERANDS]

    struct aa_program:
        int step_count, input_count, constant_count, loop_count
        aa_instruction steps[AA_MAX_STEPS]
        uint8_t input_dtypes[AA_MAX_INPUTS]
        aa_element constants[AA_MAX_CONSTANTS]
        aa_loop loops[AA_MAX_DIMENSIONS + 1]


cdef extern from *:
    bint multiply_overflows "__builtin_mul_overflow" (Py_ssize_t, Py_ssize_t, Py_ssize_t *) nogil
    bint add_overflows "__builtin_add_overflow" (Py_ssize_t, Py_ssize_t, Py_ssize_t *) nogil


# An array, or if that is NULL a constant.
cdef struct Operand:
    PyObject *array
    aa_element value
    int dtype


# One elementwise operation. Its operands are cast to `operand_dtype` first, so a cast is an
# operation with nothing more to do. Any other computes in float32 where `dtype` has 16 bits.
cdef struct Operation:
    int code, operand_dtype, dtype, arity
    Operand operands[3]


cdef enum:
    PIECE_AXES = 4
    MAX_PIECES = 32


# A box of a program's elements, within which each input lies in one block of memory.
cdef struct Piece:
    aa_loop loops[PIECE_AXES]
    PyObject *storages[AA_MAX_INPUTS]
    Py_ssize_t offsets[AA_OPERANDS]  # the output's is from its first element


# A program with its inputs. It has one loop for each axis until a backend arranges them.
cdef struct Program:
    aa_program code
    PyObject *storages[AA_MAX_INPUTS]  # owned
    Py_ssize_t offsets[AA_MAX_INPUTS]
    size_t versions[AA_MAX_INPUTS]
    bint is_deferred  # it does the work of earlier calls, so needs its inputs as they were
    bint in_place     # its target is one of its inputs
    PyObject *product  # the pending storage that it computes, or NULL
    bint has_joins     # some inputs are pending joins, so it runs in pieces
    bint has_rows      # some steps are reductions along its last axis
    bint keeps_lock    # no other thread may run meanwhile
    int product_input  # the input that is a pending product, or -1
    int spent_input    # one that lies as the result does, and that nothing else can read, or -1
    int piece_count
    Piece *pieces
    PyObject *sources  # a list of the storages under its joins or its product, or NULL
    Program *next_running


# A member of a circular list. The list itself is a member with no owner.
cdef struct Ring:
    Ring *previous
    Ring *next
    PyObject *owner


cdef inline void ring_start(Ring *ring) noexcept:
    ring.previous = ring.next = ring


cdef inline void ring_append(Ring *ring, Ring *member, PyObject *owner) noexcept:
    member.owner = owner
    member.previous, member.next = ring.previous, ring
    ring.previous.next = member
    ring.previous = member


cdef inline void ring_remove(Ring *member) noexcept:
    member.previous.next = member.next
    member.next.previous = member.previous
    member.owner = NULL


cdef inline bint is_half(int dtype) noexcept:
    return aa_computed_as[dtype] != dtype


cdef inline int operand_dtype_of(const Operation *operation, int position) noexcept:
    if position == 0 and aa_is_draw(operation.code):
        return operation.dtype
    return AA_BOOL if operation.code == AA_OP_WHERE and position == 0 else operation.operand_dtype


cdef inline void start_cast(Operation *operation, int dtype) noexcept:
    operation.code, operation.arity = AA_OP_CAST, 1
    operation.operand_dtype = operation.dtype = dtype
