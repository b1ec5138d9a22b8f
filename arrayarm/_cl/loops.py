"""Loop nests over strided operands, in the form that kernels/loops.cl reads."""

import itertools
import math
import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from .._core.dtypes import DType
from .._core.loops import merge_axes
from .._core.protocol import Shape
from .._core.view import View

# Counts and offsets below this fit 32 bits, with room for a work-group to overshoot.
NARROW_LIMIT = 2**31 - 2**20
# Launch plans that each planner remembers.
CACHED_PLANS = 4096

# All that a plan may know of an array: its dtype, shape and strides.
Layout = tuple[DType, Shape, Shape]


class Axis(NamedTuple):
    """One loop. Operand 0 is the target, and the inputs follow."""

    length: int
    strides: Shape


def layout_of(x: View) -> Layout:
    return x.dtype, x.shape, x.strides


@lru_cache(CACHED_PLANS)
def row_major_strides(shape: Shape) -> Shape:
    strides, step = [], 1
    for length in reversed(shape):
        strides.append(step)
        step *= length or 1
    return tuple(reversed(strides))


def ceil_divide(n: int, divisor: int) -> int:
    return -(-n // divisor)


def floor_power_of_two(n: int) -> int:
    return 1 << (max(n, 1).bit_length() - 1)


def ceil_power_of_two(n: int) -> int:
    return 1 << (max(n, 1) - 1).bit_length()


def broadcast_strides(layout: Layout, ndim: int) -> Shape:
    _, shape, strides = layout
    own = (0 if length == 1 else stride for length, stride in zip(shape, strides, strict=True))
    return (0,) * (ndim - len(shape)) + tuple(own)


def make_axes(shape: Shape, strides: Sequence[Shape]) -> list[Axis]:
    """An axis for each entry of `shape`, given each operand's strides."""
    return [Axis(length, tuple(s[axis] for s in strides)) for axis, length in enumerate(shape)]


def collapse(axes: Iterable[Axis], operands: int) -> list[Axis]:
    """The fewest loops, one at least, that visit the same elements. Both go innermost first."""
    return [Axis(*axis) for axis in merge_axes(axes)] or pad([], 1, operands)


def pad(axes: Sequence[Axis], rank: int, operands: int) -> list[Axis]:
    return [*axes, *[Axis(1, (0,) * operands)] * (rank - len(axes))]


def target_order(shape: Shape, strides: Sequence[Shape]) -> list[Axis]:
    """The loops of an elementwise operation, which follow the target through memory."""
    axes = sorted(make_axes(shape, strides), key=lambda axis: abs(axis.strides[0]))
    return collapse(axes, len(strides))


def limit_rank(axes: Sequence[Axis], rank: int) -> tuple[list[Axis], list[Axis]]:
    """At most `rank` loops for a kernel, and the shortest ones, which are left to the host."""
    shortest = sorted(range(1, len(axes)), key=lambda a: axes[a].length)[: max(len(axes) - rank, 0)]
    return [axis for a, axis in enumerate(axes) if a not in shortest], [axes[a] for a in shortest]


def shifted_offsets(offsets: Sequence[int], axes: Sequence[Axis]) -> Iterable[list[int]]:
    """Each operand's offset at every point of loops that run on the host."""
    for point in itertools.product(*(range(axis.length) for axis in axes)):
        yield [
            offset + sum(i * axis.strides[k] for i, axis in zip(point, axes, strict=True))
            for k, offset in enumerate(offsets)
        ]


def count(axes: Iterable[Axis]) -> int:
    return math.prod(axis.length for axis in axes)


def is_wide(axes: Sequence[Axis]) -> bool:
    """Whether indices need 64 bits."""
    reaches = zip(
        *([(axis.length - 1) * abs(s) for s in axis.strides] for axis in axes), strict=True
    )
    return max(count(axes), *map(sum, reaches)) >= NARROW_LIMIT


def is_packable(inner: Axis, others: Sequence[Axis], pack: int) -> bool:
    """Whether, from aligned offsets, every operand is dense or constant over aligned packs."""
    return all(
        stride == 0 or (stride == 1 and all(axis.strides[k] % pack == 0 for axis in others))
        for k, stride in enumerate(inner.strides)
    )


def encode(fields: Iterable[Axis | tuple[int] | int], wide: bool) -> bytes:
    """A structure of an Axis for each axis, a Divisor for each 1-tuple and a word for each int."""
    bits = 64 if wide else 32
    words: list[int] = []
    for field in fields:
        if isinstance(field, int):
            words.append(field)
            continue
        shift = (field[0] - 1).bit_length()
        words += field[0], (((1 << shift) - field[0]) << bits) // field[0] + 1, shift
        if isinstance(field, Axis):
            words += field.strides
    return struct.pack(f"{len(words)}{'Q' if wide else 'I'}", *(w % (1 << bits) for w in words))
