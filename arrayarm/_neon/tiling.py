"""Orders and merges the axes of an index space, and cuts it into tiles."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._core.dtypes import DType
from .._core.protocol import HostArray, Shape
from . import library, memory

# These mirror src/api/evaluate.h.
GROUP = 32
TILE_AXES = 4
OUTPUT, POSITION, OPERANDS = 8, 9, 10

Layout = tuple[Shape, tuple[int, ...]]
"""An array's shape and its strides in bytes."""


@dataclass(eq=False, slots=True)
class Axis:
    length: int
    strides: list[int]
    """One for each input, then at OUTPUT and POSITION."""
    reduced: bool = False
    extent: int = 1
    """How much of it a tile takes."""

    @property
    def tiles(self) -> int:
        return -(-self.length // self.extent)


class Result(NamedTuple):
    """A fresh array whose axes lie in memory in the order of its inputs'."""

    stored_shape: Shape
    permutation: tuple[int, ...] | None

    def allocate(self, dtype: DType) -> HostArray:
        stored = memory.empty(self.stored_shape, dtype)
        return stored if self.permutation is None else stored.transpose(self.permutation)


def broadcast_strides(layout: Layout, ndim: int) -> list[int]:
    shape, strides = layout
    own = [stride if length > 1 else 0 for length, stride in zip(shape, strides, strict=True)]
    return [0] * (ndim - len(shape)) + own


def make_axes(shape: Shape, inputs: Sequence[Layout]) -> list[Axis]:
    axes = [Axis(length, [0] * OPERANDS) for length in shape]
    for number, layout in enumerate(inputs):
        for axis, stride in zip(axes, broadcast_strides(layout, len(shape)), strict=True):
            axis.strides[number] = stride
    return axes


def memory_order(axes: Sequence[Axis], operands: Sequence[int]) -> list[Axis]:
    """Outermost first. Of two axes, the first operand that moves along both decides."""
    order: list[Axis] = []
    for axis in axes:
        place = len(order)
        for i in reversed(range(len(order))):
            pairs = ((abs(order[i].strides[k]), abs(axis.strides[k])) for k in operands)
            theirs, ours = next((pair for pair in pairs if all(pair)), (0, 0))
            if ours > theirs:
                place = i
            elif theirs:
                break
        order.insert(place, axis)
    return order


def set_dense_strides(order: Sequence[Axis], operand: int, size: int) -> None:
    for axis in reversed(order):
        axis.strides[operand] = size
        size *= axis.length


def lay_out(axes: Sequence[Axis], order: Sequence[Axis], size: int) -> Result:
    """Give `axes` the strides of a fresh output that stores them in `order`."""
    set_dense_strides(order, OUTPUT, size)
    permutation = tuple(order.index(axis) for axis in axes)
    in_order = permutation == tuple(range(len(axes)))
    return Result(tuple(axis.length for axis in order), None if in_order else permutation)


def collapse(order: Iterable[Axis]) -> list[Axis]:
    """Drop axes of length 1, and merge neighbours that every operand crosses in one stride."""
    merged: list[Axis] = []
    for axis in order:
        if axis.length == 1:
            continue
        length = axis.length
        if (
            merged
            and merged[-1].reduced == axis.reduced
            and merged[-1].strides == [stride * length for stride in axis.strides]
        ):
            length *= merged.pop().length
        merged.append(Axis(length, axis.strides, axis.reduced))
    return merged


def elements(axes: Iterable[Axis]) -> int:
    """How many a tile takes along these axes."""
    return math.prod(axis.extent for axis in axes)


def cover(axes: Sequence[Axis], limit: int) -> int:
    """Let a tile take up to `limit` elements from these axes, the last first. Returns how many."""
    taken = 1
    for axis in reversed(axes):
        room = max(limit // taken, 1)
        if room < axis.length:
            multiple = GROUP // math.gcd(taken, GROUP)  # whole groups need no second run
            axis.extent = room - room % multiple or room
            return taken * axis.extent
        axis.extent = axis.length
        taken *= axis.length
    return taken


def is_dense(axes: Sequence[Axis], operand: int, size: int) -> bool:
    """Whether, in every tile, the operand's elements along these axes are adjacent and in order."""
    whole = True
    for axis in reversed(axes):
        if axis.extent > 1:
            if not whole or axis.strides[operand] != size:
                return False
            size *= axis.extent
            whole = axis.extent == axis.length
    return True


def access_of(tile: Sequence[Axis], operand: int, size: int) -> int:
    """The `enum aa_access` that suits an input."""
    lib = library.load().lib
    if is_dense(tile, operand, size):
        return int(lib.AA_DIRECT)
    moves = any(axis.strides[operand] for axis in tile if axis.extent > 1)
    return int(lib.AA_BUFFERED if moves else lib.AA_UNIFORM)


def write_axes(plan: Any, loops: Sequence[Axis], tile: Sequence[Axis]) -> None:
    """Fill in a `struct aa_plan`'s axes. Its first is a unit axis, which pads the tile."""
    for i, axis in enumerate([Axis(1, [0] * OPERANDS), *loops]):
        plan.axes[i] = (axis.length, axis.extent, axis.reduced, axis.strides)
    plan.axis_count = len(loops) + 1
    plan.tile = [0] * (TILE_AXES - len(tile)) + [loops.index(axis) + 1 for axis in tile]
    plan.tiles = math.prod(axis.tiles for axis in loops)
