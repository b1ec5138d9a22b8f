"""Stable sorting along an axis, and searching in that order."""

import struct
from functools import cache

import numpy as np

from .._core.dtypes import DType, int64, uint8
from .._core.protocol import Side
from .._core.view import View
from . import elementwise, sources, watchdog
from .runtime import Runtime

GROUP = 256
# Items a work-item. An odd count avoids bank conflicts; this one also fits rows of 2**k closely.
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
    moved = x.permute((*range(axis), *range(axis + 1, x.ndim), axis))
    length = x.shape[axis]
    shape = (x.size // length, length)
    matrix = moved.reshape(shape) or elementwise.copy(rt, moved).restride(shape, (length, 1))
    result = target if axis == last else rt.empty(moved.shape, target.dtype)
    _sort_rows(rt, matrix, result, descending, positions)
    if result is not target:
        elementwise.assign(rt, target, result.permute((*range(axis), last, *range(axis, last))))
    return target


def _sort_rows(rt: Runtime, x: View, result: View, descending: bool, positions: bool) -> None:
    rows, length = x.shape
    # A position is stored in the same type as its key.
    key_bytes = 8 if x.dtype.itemsize == 8 or (positions and length > 1 << 32) else 4
    item_bytes = 2 * key_bytes if positions else key_bytes
    key = "ulong" if key_bytes == 8 else "uint"
    source = sources.load(
        "unroll", "items", "keys", "sort", Key=key, KeyPair=f"{key}2", POSITIONS=positions, RUN=RUN
    )
    sort_tiles = rt.kernel("sort_tiles", source, "PqqqqqqiBLPi")
    split_merges = rt.kernel("split_merges", source, "PqqiiBqP")
    merge_tiles = rt.kernel("merge_tiles", source, "PqqiBPLPi")
    group = min(kernel.fit_group(GROUP, RUN * item_bytes) for kernel in (sort_tiles, merge_tiles))
    tile = rt.cl.LocalMemory(group * RUN * item_bytes)
    order = _order(x.dtype, descending)
    label = "argsort" if positions else "sort"

    levels = min((length - 1) // RUN, group - 1).bit_length()
    tiles_a_row = -(-length // (group * RUN))
    tiles = -(-rows // (group >> levels)) * tiles_a_row
    passes = (tiles_a_row - 1).bit_length()
    # The passes alternate between two arrays and end in the result, which is one if it fits.
    scratch_shape = (x.size, item_bytes)
    outputs = [result] * (passes + 1)
    if passes:
        outputs[1::2] = [rt.empty(scratch_shape, uint8)] * len(outputs[1::2])
    if passes > 1 and result.dtype.itemsize < item_bytes:
        outputs[2::2] = [rt.empty(scratch_shape, uint8)] * len(outputs[2::2])

    items = outputs.pop()
    sort_tiles(
        (tiles * group,),
        (group,),
        *(x.buffer, x.offset, *x.strides, rows, length, tiles_a_row, levels, order),
        *(tile, items.buffer, int(not outputs)),
        cost=_TILE_COST + (levels + 1) * _MERGE_COST,
        label=label,
        detail="tiles",
    )
    splits = rt.empty((tiles if passes else 0,), int64)
    for level in range(passes):
        merged = outputs.pop()
        split_merges.cover(
            tiles,
            SPLIT_GROUP,
            *(items.buffer, length, tiles_a_row, group * RUN, level, order, tiles, splits.buffer),
            cost=2 * length.bit_length() * _PROBE_COST,
            label=label,
            detail="split",
        )
        merge_tiles(
            (tiles * group,),
            (group,),
            *(items.buffer, length, tiles_a_row, level, order, splits.buffer),
            *(tile, merged.buffer, int(not outputs)),
            cost=_TILE_COST + _MERGE_COST,
            label=label,
            detail="merge",
        )
        items = merged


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
