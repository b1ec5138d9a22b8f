"""Stable sorting along an axis, and searching in that order."""

import struct
from functools import cache, lru_cache

import numpy as np

from .._core.dtypes import DType, int64
from .._core.protocol import Shape, Side
from .._core.view import View
from . import elementwise, lines, radix, sources, watchdog
from .floating import RESERVED_LOCAL_BYTES
from .lines import by_value
from .loops import CACHED_PLANS
from .recipes import Offset, Recipe
from .runtime import Arguments, Runtime

GROUP = 256
# Items per work-item. An odd count avoids bank conflicts; this one also fits rows of 2**k closely.
RUN = 9
# The searches that split a merge wait on memory, so small groups spread them over more units.
SPLIT_GROUP = 64
# Costs: of one step of a binary search in global memory, and of a work-item's part in merging two
# runs in local memory, and in reading and writing a tile.
_PROBE_COST = watchdog.cost(30, watchdog.LINE_BYTES)
_MERGE_COST = watchdog.cost(60 * RUN, 32 * RUN)
_TILE_COST = watchdog.cost(60 * RUN, (watchdog.LINE_BYTES + 16) * RUN)


def sort(rt: Runtime, x: View, axis: int, descending: bool, target: View | None = None) -> View:
    return _sort_along(rt, x, axis, descending, target, positions=False)


def argsort(rt: Runtime, x: View, axis: int, descending: bool, target: View | None = None) -> View:
    return _sort_along(rt, x, axis, descending, target, positions=True)


def searchsorted(
    rt: Runtime, haystack: View, needles: View, side: Side, target: View | None = None
) -> View:
    result = target or rt.empty(needles.shape, int64)
    if not result.size:
        return result
    needles = elementwise.contiguous(rt, needles)
    source = sources.load("items", "keys", "searchsorted", Key="ulong")
    rt.kernel("searchsorted", source, "PqqqPqqBiP").cover(
        result.size,
        GROUP,
        *(haystack.buffer, haystack.offset, haystack.strides[0], haystack.size),
        *(needles.buffer, needles.offset, needles.size),
        *(_order(haystack.dtype, False), int(side == "right"), result.buffer),
        cost=(haystack.size.bit_length() + 1) * _PROBE_COST,
    )
    return result


def _sort_along(
    rt: Runtime, x: View, axis: int, descending: bool, target: View | None, positions: bool
) -> View:
    target = target or rt.empty(x.shape, int64 if positions else x.dtype)
    if not x.size:
        return target
    last = x.ndim - 1
    if axis != last:
        moved = x.permute((*range(axis), *range(axis + 1, x.ndim), axis))
        result = _sort_along(rt, moved, last, descending, None, positions)
        elementwise.assign(rt, target, result.permute((*range(axis), last, *range(axis, last))))
    elif recipe := _plan(rt, x.dtype, x.shape, x.strides, descending, positions):
        recipe.run((target, x))
    else:
        _sort_along(rt, elementwise.copy(rt, x), last, descending, target, positions)
    return target


@lru_cache(CACHED_PLANS)
def _plan(
    rt: Runtime, dtype: DType, shape: Shape, strides: Shape, descending: bool, positions: bool
) -> Recipe | None:
    """For the last axis. None if the array must be copied first."""
    matrix = lines.around(shape, len(shape) - 1)[:2]
    if (steps := lines.strides_as(shape, strides, matrix)) is None:
        return None
    problem = (rt, dtype, matrix, steps, _order(dtype, descending), positions)
    by_digits = rt.info.is_gpu and radix.repays(dtype, shape[-1]) and radix.plan(*problem)
    return by_digits or _plan_merges(*problem)


def _plan_merges(
    rt: Runtime, dtype: DType, shape: Shape, strides: Shape, order: bytes, positions: bool
) -> Recipe:
    rows, length = shape
    # A position is stored in the same type as its key.
    key_bytes = 8 if dtype.itemsize == 8 or (positions and length > 1 << 32) else 4
    item_bytes = 2 * key_bytes if positions else key_bytes
    key = "ulong" if key_bytes == 8 else "uint"
    fitting = (rt.info.local_bytes - RESERVED_LOCAL_BYTES) // (RUN * item_bytes)
    group = 1 << min(GROUP, rt.info.max_group, fitting).bit_length() - 1
    defines = {"Key": key, "KeyPair": f"{key}2", "POSITIONS": positions, "RUN": RUN, "GROUP": group}
    source = sources.load("unroll", "items", "keys", "sort", **defines)
    sort_tiles = rt.kernel("sort_tiles", source, "PqqqqqqiBPi")
    split_merges = rt.kernel("split_merges", source, "PqqiiBqP")
    merge_tiles = rt.kernel("merge_tiles", source, "PqqiBPPi")
    group = min(kernel.fit_group(group) for kernel in (sort_tiles, merge_tiles))
    split_group = split_merges.fit_group(SPLIT_GROUP)
    label = "argsort" if positions else "sort"

    levels = min((length - 1) // RUN, group - 1).bit_length()
    tiles_a_row = -(-length // (group * RUN))
    tiles = -(-rows // (group >> levels)) * tiles_a_row
    passes = (tiles_a_row - 1).bit_length()
    # The passes alternate between two arrays and end in the result, which is one if it fits.
    result, x, splits, odd, even = range(5)
    scratch = [tiles * int64.itemsize, rows * length * item_bytes] if passes else []
    if passes > 1 and (int64 if positions else dtype).itemsize < item_bytes:
        scratch.append(scratch[-1])
    else:
        even = result
    outputs = [result, *(odd if left % 2 else even for left in range(1, passes + 1))]

    items = outputs.pop()
    arguments: Arguments = [
        x,
        [Offset(x)],
        *by_value("qqqqqi", *strides, *shape, tiles_a_row, levels),
    ]
    arguments += [order], items, *by_value("i", not outputs)
    cost = _TILE_COST + (levels + 1) * _MERGE_COST
    launches = [sort_tiles.launch(tiles * group, group, cost, arguments, label, "tiles")]
    for level in range(passes):
        merged = outputs.pop()
        arguments = [items, *by_value("qqii", length, tiles_a_row, group * RUN, level)]
        arguments += [order], *by_value("q", tiles), splits
        count, cost = -(-tiles // split_group) * split_group, 2 * length.bit_length() * _PROBE_COST
        launches.append(split_merges.launch(count, split_group, cost, arguments, label, "split"))
        arguments = [items, *by_value("qqi", length, tiles_a_row, level)]
        arguments += [order], splits, merged, *by_value("i", not outputs)
        cost = _TILE_COST + _MERGE_COST
        launches.append(merge_tiles.launch(tiles * group, group, cost, arguments, label, "merge"))
        items = merged
    return lines.recipe_of(rt, launches, scratch)


@cache
def _order(dtype: DType, descending: bool) -> bytes:
    """The Order struct of keys.cl."""
    ones = (1 << 8 * dtype.itemsize) - 1
    sign = (ones + 1) // 2 if dtype.kind in "if" else 0
    reversal = ones if descending else 0
    negative_nans, highest, zeros = 0, ones, (0, 0)
    if dtype.kind == "f":
        negative_nans = (1 << np.finfo(dtype).nmant) - 1  # and as many positive ones
        highest = ones - 2 * negative_nans + 1  # the first NaN
        zeros = (sign - negative_nans - 1, sign - negative_nans)
    bounds = sorted((reversal, highest ^ reversal))
    zero_keys = (key ^ reversal for key in zeros)
    return struct.pack(
        "9Q", dtype.itemsize, ones, sign, negative_nans, reversal, *bounds, *zero_keys
    )
