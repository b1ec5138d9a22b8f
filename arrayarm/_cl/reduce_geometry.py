"""How a reduction is spread over work-items. kernels/reduce.cl defines the terms."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from . import loops
from .loops import Axis, ceil_divide, ceil_power_of_two, floor_power_of_two

# None of these depends on the number of compute units, so neither do the bits of a result.

# What a work-item of a GPU takes in one round, at most: bytes of the largest input, loads of it,
# loads of all inputs together, and copies of the expression.
ROUND_BYTES = 64
MAX_UNROLL = 8
MAX_LOADS = 12
MAX_COPIES = 16
# Each output of a pack or a batch has a state of its own, in registers.
MAX_OUTPUTS = 4
# Batches overlap by up to nine runs, which must be a small share of their axis.
MIN_BATCHED_LENGTH = 128
# Work-items that keep a device busy for several waves, which evens out the end.
GPU_WORK_ITEMS = 1 << 19
CPU_WORK_ITEMS = 1 << 10
COMBINE_WORK_ITEMS = 1 << 16
# A split gives each of its lanes at least this many items.
GPU_MIN_RUN = 16
CPU_MIN_RUN = 4096
# Adjacent work-items of a GPU read at least this much together, if the data allows.
SEGMENT_BYTES = 64
# A longer row gets more lanes, so that each has about this many elements.
ELEMENTS_PER_LANE = 64
# The same without splits: `normalize` reads twice, so the rows in progress must fit the cache.
UNSPLIT_ELEMENTS_PER_LANE = 32
# Adjacent outputs that a group takes at least, down columns: with splits, and without.
COLUMN_SLOTS = 32
UNSPLIT_COLUMN_SLOTS = 8
# A CPU runs work-items one after another. The next column must find these rows still cached.
CPU_COLUMN_RUN = 256


class Problem(NamedTuple):
    kept: Sequence[Axis]
    reduced: Sequence[Axis]
    across: bool
    """Whether memory runs along the kept axes, as down columns, or along the reduced ones."""
    pack: int
    unroll: int
    itemsize: int
    longest_run: int = sys.maxsize
    """The items that one lane has time for."""
    batch: Axis = Axis(1, ())
    """The runs that a team takes together. `kept` reaches only the first of them."""

    @property
    def inner(self) -> Axis:
        """The axis along which packs lie."""
        return self.kept[0] if self.across else self.reduced[0]

    @property
    def states(self) -> int:
        """The outputs of a team."""
        return self.batch.length * (self.pack if self.across else 1)


class Geometry(NamedTuple):
    outputs: int
    across: bool
    lanes: int
    slots: int
    splits: int
    span: int
    items: int
    tail: int = 0

    @property
    def groups(self) -> int:
        return ceil_divide(self.outputs * self.splits, self.slots)

    @property
    def run(self) -> int:
        """The items of the busiest lane."""
        return ceil_divide(min(self.span, self.items), self.lanes)

    def encode(self, problem: Problem, wide: bool) -> bytes:
        """The kernels' `Job`."""
        axes = [*problem.kept, *problem.reduced]
        batch = problem.batch.strides or (0,) * len(axes[0].strides)
        neighbours = self.slots if self.across else self.lanes
        return loops.encode([*axes, *batch, (self.outputs,), (neighbours,), *self[1:]], wide)


def unrolled(problem: Problem) -> Problem:
    """With as many loads in flight as a GPU needs, or as a run has."""
    moving = sum(stride != 0 for stride in problem.inner.strides[1:])
    most = min(_round_items(problem), MAX_UNROLL, MAX_LOADS // max(moving, 1))
    items = ceil_divide(loops.count(problem.reduced), 1 if problem.across else problem.pack)
    return problem._replace(unroll=min(floor_power_of_two(most), ceil_power_of_two(items)))


def batched(problem: Problem) -> Problem | None:
    """With several runs to a team, if one cannot fill a round or if they can share loads."""
    *inner, outer = problem.kept
    inputs = list(zip(problem.reduced[0].strides[1:], outer.strides[1:], strict=True))
    shares_loads = not problem.across and any(along and not out for along, out in inputs)
    room = min(_round_items(problem), 2 * MAX_LOADS // max(len(inputs), 1))
    wanted = room if shares_loads else room // problem.unroll
    size = floor_power_of_two(min(wanted, MAX_OUTPUTS // problem.states))
    has_tail = problem.inner.length % problem.pack
    if size == 1 or has_tail or outer.length < MIN_BATCHED_LENGTH:
        return None
    # Where the size does not divide the axis, a few runs belong to two batches. Both give the same.
    unit = problem.pack if problem.across and not inner else 1
    gap = outer.length // (size * unit) * unit
    return problem._replace(
        kept=[*inner, outer._replace(length=outer.length - (size - 1) * gap)],
        batch=Axis(size, tuple(gap * stride for stride in outer.strides)),
        unroll=min(problem.unroll, floor_power_of_two(room // size)),
    )


def _round_items(problem: Problem) -> int:
    return max(min(ROUND_BYTES // problem.itemsize, MAX_COPIES) // problem.pack, 1)


def spread(problem: Problem, group: int, is_gpu: bool, may_split: bool) -> Geometry:
    outputs, items, tail = loops.count(problem.kept), loops.count(problem.reduced), 0
    if problem.across:
        outputs //= problem.pack
    else:
        items, tail = divmod(items, problem.pack)
    lanes, slots = _team(problem, outputs, items, group, may_split) if is_gpu else (1, group)

    splits = 1
    if may_split:
        wanted, run = (GPU_WORK_ITEMS, GPU_MIN_RUN) if is_gpu else (CPU_WORK_ITEMS, CPU_MIN_RUN)
        splits = max(1, min(wanted // (outputs * lanes), items // (lanes * run)))
        if problem.across and not is_gpu:
            splits = max(splits, items // CPU_COLUMN_RUN)
        splits = max(splits, ceil_divide(items, lanes * problem.longest_run))
    round_items = lanes * problem.unroll
    span = ceil_divide(items, splits * round_items) * round_items
    splits = ceil_divide(items, span)
    return Geometry(outputs, problem.across, lanes, slots, splits, span, items, tail)


def combining(outputs: int, splits: int, group: int, shared: bool) -> Geometry:
    """The second pass. Its input is small and cached, so short chains matter, not coalescing."""
    lanes = floor_power_of_two(min(COMBINE_WORK_ITEMS // outputs, splits, group)) if shared else 1
    return Geometry(outputs, True, lanes, group // lanes, 1, splits, splits)


def fills_device(geometry: Geometry, is_gpu: bool) -> bool:
    """Whether one wave of these work-items comes near the memory's bandwidth."""
    wanted = GPU_WORK_ITEMS if is_gpu else CPU_WORK_ITEMS
    return 16 * geometry.outputs * geometry.lanes * geometry.splits >= wanted


def _team(
    problem: Problem, outputs: int, items: int, group: int, may_split: bool
) -> tuple[int, int]:
    """The lanes and slots of a GPU's group. Merging costs, so lanes are as few as will do."""
    adjacent = problem.kept[0].length if problem.across else problem.pack
    needed = max(ceil_divide(SEGMENT_BYTES, adjacent * problem.itemsize), GPU_WORK_ITEMS // outputs)
    most = floor_power_of_two(items // (problem.unroll * problem.batch.length))
    if not problem.across:
        length = items * problem.pack
        if may_split:
            needed = max(needed, length // ELEMENTS_PER_LANE)
        else:
            needed = max(needed, floor_power_of_two(length // UNSPLIT_ELEMENTS_PER_LANE))
        lanes = min(ceil_power_of_two(needed), most, group)
        return lanes, group // lanes

    row = adjacent // problem.pack
    width = min(row, COLUMN_SLOTS if may_split else UNSPLIT_COLUMN_SLOTS, group)
    lanes = min(ceil_power_of_two(needed), most, group // width)
    slots = group // lanes
    return lanes, slots - slots % row if lanes > 1 and row <= slots else slots
