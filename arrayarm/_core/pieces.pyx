"""Cuts a program that reads joins, such as rolls, into boxes that each read one part of every join.

A stencil over shifted copies of an array then reads the array itself, and no copy is made.
"""

from cpython.object cimport PyObject
from libc.string cimport memcpy

from .descriptor cimport Descriptor, Expression, Storage
from .native cimport AA_MAX_INPUTS, AA_OUTPUT, MAX_PIECES, PIECE_AXES, Piece, Program, aa_loop


# Where an input of a piece lies along the axes of a join: its first element, and its steps.
cdef struct Coordinates:
    Py_ssize_t first[PIECE_AXES]
    Py_ssize_t steps[PIECE_AXES][PIECE_AXES]  # by the join's axis, then by the piece's


cdef bint locate(
    const Piece *piece, int rank, int input, Descriptor layout, Coordinates *at
) noexcept:
    """False for a view that steps from one of the join's rows into the next, as a reshape can."""
    cdef Py_ssize_t offset = piece.offsets[input], stride, length, step, low, high
    cdef int own, axis
    for own in range(layout.rank):
        stride, length = layout.strides[own], layout.lengths[own]
        low = high = at.first[own] = offset // stride % length
        for axis in range(rank):
            step = piece.loops[axis].strides[input] if piece.loops[axis].length > 1 else 0
            step = (offset + step) // stride % length - at.first[own] if step else 0
            at.steps[own][axis] = step
            low += min(step, 0) * (piece.loops[axis].length - 1)
            high += max(step, 0) * (piece.loops[axis].length - 1)
        if low < 0 or high >= length:
            return False
    return True


cdef void split(Piece *piece, Piece *rest, int axis, Py_ssize_t length) noexcept:
    cdef int k
    rest[0] = piece[0]
    piece.loops[axis].length = length
    rest.loops[axis].length -= length
    for k in range(AA_OUTPUT + 1):
        rest.offsets[k] += length * rest.loops[axis].strides[k]


cdef bint enter_part(Program *program, Piece *piece, int input, int limit) noexcept:
    """Point an input at the part of its join that it starts in, and cut off what lies in others."""
    cdef Expression join = (<Storage>piece.storages[input]).expression
    cdef int own, axis, k = 0, rank = program.code.loop_count, along = join.axis, moving = -1
    cdef Coordinates at
    if not locate(piece, rank, input, join.layout, &at):
        return False
    cdef Descriptor part = <Descriptor>join.operation.operands[0].array
    while at.first[along] >= part.lengths[along]:
        at.first[along] -= part.lengths[along]
        k += 1
        part = <Descriptor>join.operation.operands[k].array
    for axis in range(rank):
        if at.steps[along][axis]:
            if moving >= 0:  # as in sliding windows, where the parts meet along a diagonal
                return False
            moving = axis

    cdef Py_ssize_t step, end, inside
    if moving >= 0:
        step = at.steps[along][moving]
        end = part.lengths[along] - 1 if step > 0 else 0
        inside = 1 + (end - at.first[along]) // step
        if inside < piece.loops[moving].length:
            if program.piece_count >= limit:
                return False
            split(piece, &program.pieces[program.piece_count], moving, inside)
            program.piece_count += 1

    piece.storages[input], piece.offsets[input] = <PyObject *>part.storage, part.offset
    for axis in range(rank):
        piece.loops[axis].strides[input] = 0
    for own in range(part.rank):
        piece.offsets[input] += at.first[own] * part.strides[own]
        for axis in range(rank):
            piece.loops[axis].strides[input] += at.steps[own][axis] * part.strides[own]
    return True


cdef Storage cut_into_pieces(Program *program, Descriptor target, list sources):
    """Fill the program's pieces, and add what they read to `sources`.

    Returns None, or else a join that must be computed first. No Python code runs here.
    """
    cdef Piece *piece = program.pieces
    cdef int k, limit = MAX_PIECES
    if program.product != program.storages[0]:  # otherwise the join itself is being computed
        limit = min(limit, 2 * target.count // target._backend.fusion_threshold)
    memcpy(piece.loops, program.code.loops, program.code.loop_count * sizeof(aa_loop))
    for k in range(AA_MAX_INPUTS):
        piece.offsets[k] = program.offsets[k] if k < program.code.input_count else 0
        piece.storages[k] = program.storages[k] if k < program.code.input_count else NULL
    piece.offsets[AA_OUTPUT] = 0
    program.piece_count = 1
    while piece < program.pieces + program.piece_count:
        for k in range(program.code.input_count):
            while (<Storage>piece.storages[k]).expression is not None:
                if not enter_part(program, piece, k, limit):
                    return <Storage>piece.storages[k]
            if piece.storages[k] != program.storages[k]:
                sources.append(<Storage>piece.storages[k])
        piece += 1
    return None
