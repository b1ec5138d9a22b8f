"""How a reduction is spread over work-items. kernels/reduce.cl defines the terms."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from . import loops
from .codegen import PACK_BYTES
from .loops import Axis, ceil_divide, ceil_power_of_two, floor_power_of_two

# None of these depends on the number of compute units, so neither do the bits of a result.

# What a work-item of a GPU takes in one round, at most: bytes of the largest input, loads of all
# inputs together, and copies of the expression.
ROUND_BYTES = 64
MAX_LOADS = 16
MAX_COPIES = 16
# A run of fewer items than this takes few at a time, or much of its last round would be empty.
SHORT_RUN, SHORT_UNROLL = 128, 8
# Each output of a pack or a batch has a state of its own, in registers.
MAX_OUTPUTS = 4
# Batches may overlap. With this many to an axis, little is done twice.
MIN_BATCHES = 32

# Work-items that a large GPU holds at once. A launch is best within one such wave, or else of
# several: a last wave that is nearly empty cannot keep the memory busy.
GPU_WAVE = 132 << 10
GPU_WORK_ITEMS = 1 << 19
# The most rounds for which one wave is the better.
WAVE_ROUNDS = 64
CPU_WORK_ITEMS = 1 << 10
COMBINE_WORK_ITEMS = 1 << 16
# A split gives each of its lanes at least this many items.
GPU_MIN_RUN = 16
CPU_MIN_RUN = 4096
# Adjacent work-items of a GPU read at least this much together, if the data allows.
SEGMENT_BYTES = 64
# Along a row a lane takes one round, so that a group reads one stretch of memory at once. That is
# of at least this many elements, and it takes this many rounds where merging is costly.
ELEMENTS_PER_LANE = 8
COSTLY_ROUNDS = 4
# Without splits: `normalize` reads twice, so the rows in progress must fit the cache.
UNSPLIT_ELEMENTS_PER_LANE = 32
# Rows with no more lanes take groups of this size, in which fewer wait at each barrier.
SMALL_GROUP = 128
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
    costly_merge: bool = False
    longest_run: int = sys.maxsize
    """The items that one lane has time for."""
    batch: Axis = Axis(1, ())
    """The runs that a team takes together. `kept` reaches only the first of them."""

    @property
    def inner(self) -> Axis:
        """The axis along which packs lie."""
        return self.kept[0] if self.across else self.reduced[0]

    @property
    def is_pairwise(self) -> bool:
        """Whether every row is read for many outputs, as for distances, and so from the cache."""
        along = _moving(self.reduced[0])
        reread = {k for axis in self.kept if axis.length > 1 for k in along - _moving(axis)}
        return not self.across and bool(along) and reread == along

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
    def group(self) -> int:
        """The work-items of a group. Down columns a few may be idle."""
        return ceil_power_of_two(self.lanes * self.slots)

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
    items = ceil_divide(loops.count(problem.reduced), 1 if problem.across else problem.pack)
    most = _round_items(problem) if items >= SHORT_RUN else min(_round_items(problem), SHORT_UNROLL)
    return problem._replace(unroll=min(most, ceil_power_of_two(items)))


def batched(problem: Problem, has_many_registers: bool) -> Problem | None:
    """With several runs to a team, if one cannot fill a round or if they can share loads."""
    terms = loops.count(problem.reduced)
    if problem.is_pairwise:
        scale = 2 if has_many_registers else 1
        room = _round_items(problem) * scale
        size = min(room, MAX_OUTPUTS * scale)
    else:
        if problem.across and terms <= SHORT_UNROLL and problem.itemsize >= 4:
            # Writing counts here, and the results of a pack are stored one by one, far apart.
            problem = unrolled(problem._replace(pack=1))
        room = _round_items(problem)
        fits = terms <= problem.unroll * (1 if problem.across else problem.pack)
        size = min(room // problem.unroll, MAX_OUTPUTS // problem.states) if fits else 1

    if size == 1 or problem.inner.length % problem.pack:  # a batch has no tail
        return None
    for a, axis in reversed(list(enumerate(problem.kept))):
        unit = problem.pack if problem.across and a == 0 else 1
        is_useful = not problem.is_pairwise or _moving(problem.inner) - _moving(axis)
        if is_useful and axis.length >= MIN_BATCHES * size * unit:
            # If the size does not divide the axis, a few runs are in two batches, which agree.
            gap = axis.length // (size * unit) * unit
            kept = list(problem.kept)
            kept[a] = axis._replace(length=axis.length - (size - 1) * gap)
            batch = Axis(size, tuple(gap * stride for stride in axis.strides))
            return problem._replace(
                kept=kept, batch=batch, unroll=min(problem.unroll, room // size)
            )
    return None


def _moving(axis: Axis) -> set[int]:
    """The inputs that are not broadcast along it."""
    return {k for k, stride in enumerate(axis.strides[1:]) if stride}


def _round_items(problem: Problem) -> int:
    elements = min(ROUND_BYTES // problem.itemsize, MAX_COPIES)
    loads = MAX_LOADS * (2 if problem.is_pairwise else 1) // max(len(_moving(problem.inner)), 1)
    return floor_power_of_two(min(elements // problem.pack, loads))


def spread(problem: Problem, group: int, is_gpu: bool, may_split: bool) -> Geometry:
    outputs, items, tail = loops.count(problem.kept), loops.count(problem.reduced), 0
    if problem.across:
        outputs //= problem.pack
    else:
        items, tail = divmod(items, problem.pack)
    lanes, slots = 1, group
    if is_gpu:
        team = _team_down_columns if problem.across else _team_along_rows
        lanes, slots = team(problem, outputs, items, group, may_split)

    splits = 1
    if may_split:
        wanted, run = CPU_WORK_ITEMS, CPU_MIN_RUN
        if is_gpu:
            wanted, run = _gpu_work_items(problem, outputs * items), GPU_MIN_RUN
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


def _gpu_work_items(problem: Problem, all_items: int) -> int:
    """One wave, or for a long job several. Large states take registers, and so halve a wave."""
    is_short = all_items <= GPU_WAVE * WAVE_ROUNDS * problem.unroll
    wanted = GPU_WAVE if is_short else GPU_WORK_ITEMS
    return wanted // 2 if problem.costly_merge and problem.states > 1 else wanted


def _team_along_rows(
    problem: Problem, outputs: int, items: int, group: int, may_split: bool
) -> tuple[int, int]:
    """The lanes and slots of a GPU's group."""
    coalescing = ceil_divide(SEGMENT_BYTES, problem.pack * problem.itemsize)
    if not may_split:
        wanted = floor_power_of_two(items * problem.pack // UNSPLIT_ELEMENTS_PER_LANE)
        wanted = max(wanted, coalescing, ceil_power_of_two(GPU_WORK_ITEMS // outputs))
        lanes = min(wanted, floor_power_of_two(items // problem.unroll), group)
        return lanes, group // lanes

    def lanes_for(run: int) -> int:
        return floor_power_of_two(13 * items // (10 * run))  # a round may be three quarters full

    run = max(problem.unroll, ELEMENTS_PER_LANE // problem.pack)
    if problem.is_pairwise and problem.batch.length > 1:
        wanted = 1
    elif problem.costly_merge:
        wanted = max(lanes_for(COSTLY_ROUNDS * run), min(coalescing, lanes_for(2 * run)))
    else:
        wanted = lanes_for(run)
    filling = min(floor_power_of_two(GPU_WAVE // outputs), lanes_for(problem.unroll))
    lanes = min(max(wanted, filling), group)
    if GPU_WAVE < outputs * lanes < GPU_WORK_ITEMS and items >= GPU_MIN_RUN * 2 * lanes:
        lanes = max(filling, min(lanes, coalescing))
    return lanes, min(group, max(lanes, SMALL_GROUP)) // lanes


def _team_down_columns(
    problem: Problem, outputs: int, items: int, group: int, may_split: bool
) -> tuple[int, int]:
    """Merging costs, so lanes are as few as will fill the device."""
    wanted = ceil_power_of_two(GPU_WORK_ITEMS // outputs)
    if may_split and (outputs <= GPU_WAVE or problem.costly_merge):
        wanted = floor_power_of_two(GPU_WAVE // outputs)
    length = problem.kept[0].length
    coalescing = ceil_power_of_two(ceil_divide(SEGMENT_BYTES, length * problem.itemsize))
    row = length // problem.pack
    width = COLUMN_SLOTS if may_split else UNSPLIT_COLUMN_SLOTS
    if may_split and problem.pack * problem.itemsize < PACK_BYTES:
        # Such rows start anywhere in a line of the cache, so each cut reads one line twice.
        width = row if row <= 4 * width else 2 * width
    width = min(width, row, group)
    most = min(floor_power_of_two(items // problem.unroll), group // width)
    lanes = min(max(wanted, coalescing), most)
    slots = group // lanes
    return lanes, slots - slots % row if lanes > 1 and row <= slots else slots
