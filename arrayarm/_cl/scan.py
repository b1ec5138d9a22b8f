"""Running sums and products along an axis."""

import math
import struct
from functools import lru_cache
from typing import Literal

import numpy as np

from .._core.dtypes import DType, real_of
from .._core.protocol import Shape
from .._core.view import View
from . import elementwise, lines, sources, watchdog
from .floating import RESERVED_LOCAL_BYTES
from .loops import CACHED_PLANS
from .recipes import Offset, Recipe
from .runtime import Arguments, Runtime

GROUP = 256
ITEM_GROUP = 64
# Elements that a work-item takes at a time. An odd count avoids bank conflicts, and this one also
# fits lines of 2**k closely.
RUN = 9
# A GPU gives a team of work-items to each chunk of a line, unless lines are shorter than the first
# of these, or as many as the second lie side by side, when a work-item each reads memory well.
MIN_GROUP_LINE = RUN + 1
SIDE_BY_SIDE_LINES = 16
# Lines are cut into chunks until each compute unit has this much to do.
GROUPS_A_UNIT = 8
GPU_ITEMS_A_UNIT = 1024
MIN_CHUNK = 64
# Teams shrink to 2**this work-items, which still touch adjacent memory, if each unit has so many.
MIN_LEVELS = 4
TEAM_ITEMS_A_UNIT = 2048
# Cutting reads everything twice, in two launches. It does not pay for lines of so few steps of a
# group, nor where there are this many lines for each compute unit.
UNCUT_STEPS = 3
UNCUT_LINES_A_UNIT = 2
# To extend a total by an element, with its share of the merging in a group.
INSTRUCTIONS = 40

_RESULT, _SOURCE, _TOTALS = range(3)


def scan(
    rt: Runtime, kind: Literal["sum", "prod"], x: View, axis: int, target: View | None = None
) -> View:
    result = target or rt.empty(x.shape, x.dtype)
    if not x.size:
        return result
    if (recipe := _plan(rt, kind, x.dtype, x.shape, x.strides, axis)) is None:
        return scan(rt, kind, elementwise.copy(rt, x), axis, result)
    recipe.run((result, x))
    return result


@lru_cache(CACHED_PLANS)
def _plan(
    rt: Runtime, kind: str, dtype: DType, shape: Shape, strides: Shape, axis: int
) -> Recipe | None:
    """None if the array must be copied first."""
    _, length, inner = folded = lines.around(shape, axis)
    if (steps := lines.strides_as(shape, strides, folded)) is None:
        return None
    by_group = rt.info.is_gpu and length >= MIN_GROUP_LINE and inner < SIDE_BY_SIDE_LINES
    return (scan_by_group if by_group else scan_by_item)(rt, kind, dtype, folded, steps)


def scan_by_item(rt: Runtime, kind: str, dtype: DType, shape: Shape, strides: Shape) -> Recipe:
    """Scan the middle of three axes with a work-item a chunk."""
    outer, length, inner = shape
    kernel = rt.kernel("scan_by_item", _source(rt, kind, dtype), "BPPPi")
    items = rt.info.compute_units * (GPU_ITEMS_A_UNIT if rt.info.is_gpu else ITEM_GROUP)
    # Each chunk adds up the totals before it, so there should be no more chunks than it is long.
    each, longest = _pace(rt, dtype, strides[2 if inner > 1 else 1])
    wanted = min(length // -(-items // (outer * inner)), longest)
    chunk_length = max(wanted, math.isqrt(length), MIN_CHUNK)
    cost = (min(chunk_length, length) + length // chunk_length) * each
    shared, count, totals_bytes = _cut(dtype, shape, strides, chunk_length)
    group = kernel.fit_group(ITEM_GROUP)
    launches = [
        kernel.launch(
            -(-count // group) * group,
            group,
            cost,
            [*shared, _RESULT, [struct.pack("i", is_last)]],
            "scan",
            kind,
        )
        for is_last in ((0, 1) if totals_bytes else (1,))
    ]
    return lines.recipe_of(rt, launches, totals_bytes)


def scan_by_group(rt: Runtime, kind: str, dtype: DType, shape: Shape, strides: Shape) -> Recipe:
    """Scan the middle of three axes with a team of work-items a chunk."""
    outer, length, inner = shape
    source = _source(rt, kind, dtype)
    first = rt.kernel("total_by_group", source, "BPP")
    second = rt.kernel("scan_by_group", source, "BPPPi")
    group = min(kernel.fit_group(_largest_group(rt, dtype)) for kernel in (first, second))
    each, longest = _pace(rt, dtype, strides[2 if inner > 1 else 1])
    units = rt.info.compute_units
    levels = min((length - 1) // RUN, group - 1).bit_length()
    # Where lines are plenty, smaller teams take more steps: they merge less, and leave less idle.
    while (
        levels > MIN_LEVELS
        and outer * inner << levels - 1 >= units * TEAM_ITEMS_A_UNIT
        and length >> levels - 1 < longest - RUN
    ):
        levels -= 1
    step = RUN << levels
    runs = -(-length // step)
    if length > UNCUT_STEPS * group * RUN and outer * inner < units * UNCUT_LINES_A_UNIT:
        runs = -(-runs // -(-units * GROUPS_A_UNIT // (outer * inner)))
    runs = min(runs, max(longest // RUN, 1))
    assert runs * step >= length or 1 << levels == group  # only whole groups total a chunk
    cost = (runs * RUN + length // (runs * step * group)) * each
    shared, count, totals_bytes = _cut(dtype, shape, strides, runs * step)
    items = -(-(count << levels) // group) * group
    arguments: Arguments = [*shared, _RESULT, [struct.pack("i", levels)]]
    launches = [second.launch(items, group, cost, arguments, "scan", kind)]
    if totals_bytes:
        launches.insert(0, first.launch(items, group, cost, shared, "scan", kind))
    return lines.recipe_of(rt, launches, totals_bytes)


def _pace(rt: Runtime, dtype: DType, stride: int) -> tuple[float, int]:
    """The cost of an element, and the most that a work-item may take beside as many totals."""
    nbytes = watchdog.bytes_touched(stride, dtype.itemsize) + dtype.itemsize
    each = watchdog.cost(INSTRUCTIONS * watchdog.effort(dtype), nbytes)
    return each, watchdog.longest_loop(rt.job_seconds, 2 * each)


def _cut(
    dtype: DType, shape: Shape, strides: Shape, chunk_length: int
) -> tuple[Arguments, int, list[int]]:
    """The arguments that every kernel starts with, the chunks in all, and the scratch they need."""
    outer, length, inner = shape
    chunks = -(-length // chunk_length)
    count = outer * chunks * inner
    packed = struct.pack("8q", *shape, *strides, chunks, chunk_length)
    if chunks == 1:  # any buffer can stand for the totals, which are not touched
        return [[Offset(_SOURCE), packed], _SOURCE, _SOURCE], count, []
    return [[Offset(_SOURCE), packed], _SOURCE, _TOTALS], count, [count * _total_bytes(dtype)]


def _largest_group(rt: Runtime, dtype: DType) -> int:
    each = 2 * _total_bytes(dtype) + RUN * dtype.itemsize
    fitting = (rt.info.local_bytes - RESERVED_LOCAL_BYTES) // each
    return 1 << min(GROUP, rt.info.max_group, fitting).bit_length() - 1


def _total_bytes(dtype: DType) -> int:
    """Enough for any Total of scan_totals.cl."""
    return max(16, 2 * dtype.itemsize) if dtype.kind in "fc" else dtype.itemsize


def _source(rt: Runtime, kind: str, dtype: DType) -> str:
    floating = dtype.kind in "fc"
    stored = dtype if floating else np.dtype(f"u{dtype.itemsize}")
    return sources.load(
        "unroll",
        "scan_totals",
        "scan",
        T=sources.c_type(stored),
        REAL=sources.c_type(real_of(stored)),
        FLOATING=floating,
        COMPLEX=dtype.kind == "c",
        PRODUCT=kind == "prod",
        RUN=RUN,
        GROUP=_largest_group(rt, dtype),
    )
