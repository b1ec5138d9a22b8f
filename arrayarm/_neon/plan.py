"""Plans how a program runs into an array. A plan depends on layouts, never on values."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._core.protocol import Shape, Step
from . import library, tiling
from .steps import bytes_per_element, write_steps
from .tiling import OUTPUT, Axis, Layout, Result

CACHED_PLANS = 256
# The values of a tile take up to this share of the L1 cache.
L1_SHARE = 0.75
MIN_TILE, MAX_TILE = 256, 16384
# Rows this long are taken one at a time, where they lie. Shorter ones are gathered into tiles.
LONG_ROW = 384
# With an input that is transposed, tiles take this much of each row of the output.
TRANSPOSED_ROW = 64
# Threads claim items, of which a job has about this many, within these bounds on their elements.
ITEMS = 64
MIN_ITEM, MAX_ITEM = 1 << 14, 1 << 19
# Each thread must have at least this many elements, times steps, to repay waking it.
WORK_PER_THREAD = 1 << 17
# An output this large is written around the caches, on processors that must be told to.
STREAM_FROM_BYTES = 1 << 25
STREAMING_ISAS = ("avx2", "avx512")


class Evaluation(NamedTuple):
    plan: Any
    """A `struct aa_plan *`."""
    result: Result | None
    """The array to allocate, if there is no target."""


def tile_limit(steps: tuple[Step, ...], cache_bytes: float) -> int:
    """The most elements that a tile may have: a power of two, as many lengths are."""
    fitting = int(cache_bytes / bytes_per_element(steps))
    return 1 << (min(max(fitting, MIN_TILE), MAX_TILE).bit_length() - 1)


def input_sizes(steps: tuple[Step, ...]) -> dict[int, int]:
    return {step.args[0]: step.dtype.itemsize for step in steps if step.op == "input"}


def largest_first(inputs: Sequence[Layout]) -> list[int]:
    return sorted(range(len(inputs)), key=lambda number: -math.prod(inputs[number][0]))


def share_out(plan: Any, size: int, steps: int, tiles_together: int = 1) -> None:
    """Divide a plan's tiles, over `size` elements, into items for the pool."""
    item = min(max(size // ITEMS, MIN_ITEM), MAX_ITEM)
    plan.tiles_per_item = max(item * plan.tiles // size // tiles_together, 1) * tiles_together
    plan.max_workers = min(max(size * steps // WORK_PER_THREAD, 1), 1 << 16)


def _transposed_axis(loops: Sequence[Axis], sizes: dict[int, int]) -> Axis | None:
    """An outer axis along which some input is contiguous, while it is scattered along the last."""
    for number, size in sizes.items():
        if abs(loops[-1].strides[number]) > size:
            for axis in loops[:-1]:
                if abs(axis.strides[number]) == size:
                    return axis
    return None


def _choose_tile(loops: Sequence[Axis], sizes: dict[int, int], limit: int) -> list[Axis]:
    if not loops:
        return []
    inner = loops[-1]
    across = _transposed_axis(loops, sizes)
    if across and (inner.length > TRANSPOSED_ROW or across is not loops[-2]):
        tile = [across, inner]
        columns = tiling.cover([inner], max(TRANSPOSED_ROW, limit // across.length))
        rows = tiling.cover([across], limit // columns)
        if others := [axis for axis in loops if axis not in tile][-1:]:
            tiling.cover(others, limit // (rows * columns))
        tile = others + tile
    else:
        tile = [inner] if inner.length >= LONG_ROW else list(loops[-tiling.TILE_AXES :])
        tiling.cover(tile, limit)
    return [axis for axis in tile if axis.extent > 1]


@functools.lru_cache(CACHED_PLANS)
def plan_evaluation(
    steps: tuple[Step, ...],
    shape: Shape,
    inputs: tuple[Layout, ...],
    target_strides: tuple[int, ...] | None,
    in_place: bool,
) -> Evaluation:
    """`shape` is not empty, and the last step is not a constant."""
    ffi, _, isa = library.load()
    size, sizes = steps[-1].dtype.itemsize, input_sizes(steps)
    axes = tiling.make_axes(shape, inputs)
    if target_strides is None:
        order = tiling.memory_order(axes, largest_first(inputs))
        result = tiling.lay_out(axes, order, size)
    else:
        for axis, stride in zip(axes, target_strides, strict=True):
            axis.strides[OUTPUT] = stride
        order, result = tiling.memory_order(axes, [OUTPUT]), None
    loops = tiling.collapse(order)
    tile = _choose_tile(loops, sizes, tile_limit(steps, L1_SHARE * library.pool_plan().caches[0]))

    plan = ffi.new("struct aa_plan *")
    accesses = {number: tiling.access_of(tile, number, sizes[number]) for number in sizes}
    write_steps(plan, steps, accesses, tiling.elements(tile))
    tiling.write_axes(plan, loops, tile)
    share_out(plan, math.prod(shape), len(steps))
    plan.direct_output = tiling.is_dense(tile, OUTPUT, size)
    plan.streams_output = bool(
        plan.direct_output
        and not in_place
        and isa in STREAMING_ISAS
        and math.prod(shape) * size >= STREAM_FROM_BYTES
    )
    return Evaluation(plan, result)
