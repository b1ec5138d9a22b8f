"""Running sums and products along an axis."""

import math
import struct
from functools import cache, lru_cache
from typing import Literal

import numpy as np

from .._core.dtypes import DType, real_of, uint8
from .._core.view import View
from . import elementwise, sources, watchdog
from .loops import CACHED_PLANS, row_major_strides
from .runtime import Runtime

GROUP = 256
SHORT_LINE_GROUP = 64  # for lines that would leave most of a full group idle
# Elements that a work-item takes at a time. An odd count avoids bank conflicts.
RUN = 9
# A GPU gives a group to each chunk of a line, unless lines are shorter than the first of these,
# or as many as the second lie side by side, when a work-item each reads memory well.
MIN_GROUP_LINE = 96
SIDE_BY_SIDE_LINES = 16
# Lines are cut into chunks until each compute unit has this much to do.
GROUPS_A_UNIT = 8
GPU_ITEMS_A_UNIT = 1024
MIN_CHUNK = 64
# To extend a total by an element, with its share of the merging in a group.
INSTRUCTIONS = 40


def scan(
    rt: Runtime, kind: Literal["sum", "prod"], x: View, axis: int, target: View | None = None
) -> View:
    result = target or rt.empty(x.shape, x.dtype)
    if not x.size:
        return result
    shape = (math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :]))
    lines = x.reshape(shape) or elementwise.copy(rt, x).restride(shape, row_major_strides(shape))
    by_group = rt.info.is_gpu and shape[1] >= MIN_GROUP_LINE and shape[2] < SIDE_BY_SIDE_LINES
    (scan_by_group if by_group else scan_by_item)(rt, kind, lines, result)
    return result


def scan_by_item(rt: Runtime, kind: str, x: View, result: View) -> None:
    """Scan the middle of three axes with a work-item a chunk."""
    outer, length, inner = x.shape
    kernel = rt.kernel("scan_by_item", _source(kind, x.dtype), "BPPPi")
    items = rt.info.compute_units * (GPU_ITEMS_A_UNIT if rt.info.is_gpu else SHORT_LINE_GROUP)
    # Each chunk adds up the totals before it, so there should be no more chunks than it is long.
    each, longest = _pace(rt, x.dtype, x.strides[2 if inner > 1 else 1])
    wanted = min(length // -(-items // (outer * inner)), longest)
    chunk_length = max(wanted, math.isqrt(length), MIN_CHUNK)
    cost = (min(chunk_length, length) + length // chunk_length) * each
    lines, count, totals = _cut(rt, x, chunk_length)
    for is_last in (0, 1) if chunk_length < length else (1,):
        arguments = (lines, x.buffer, totals.buffer, result.buffer, is_last)
        kernel.cover(count, SHORT_LINE_GROUP, *arguments, cost=cost, label="scan", detail=kind)


def scan_by_group(rt: Runtime, kind: str, x: View, result: View) -> None:
    """Scan the middle of three axes with a work-group a chunk."""
    outer, length, inner = x.shape
    source = _source(kind, x.dtype)
    first = rt.kernel("total_by_group", source, "BPPL")
    second = rt.kernel("scan_by_group", source, "BPPPLL")
    total_bytes, run_bytes = _total_bytes(x.dtype), RUN * x.dtype.itemsize
    wanted = GROUP if length >= GROUP * RUN else SHORT_LINE_GROUP
    group = min(kernel.fit_group(wanted, total_bytes + run_bytes) for kernel in (first, second))
    chunks = -(-rt.info.compute_units * GROUPS_A_UNIT // (outer * inner))
    each, longest = _pace(rt, x.dtype, x.strides[2 if inner > 1 else 1])
    runs = min(-(-length // (chunks * group * RUN)), max(longest // RUN, 1))
    chunk_length = runs * group * RUN
    cost = (runs * RUN + length // (chunk_length * group)) * each
    lines, count, totals = _cut(rt, x, chunk_length)
    shared = ((count * group,), (group,), lines, x.buffer, totals.buffer)
    partial, tile = rt.cl.LocalMemory(group * total_bytes), rt.cl.LocalMemory(group * run_bytes)
    if chunk_length < length:
        first(*shared, partial, cost=cost, label="scan", detail=kind)
    second(*shared, result.buffer, partial, tile, cost=cost, label="scan", detail=kind)


@lru_cache(CACHED_PLANS)
def _pace(rt: Runtime, dtype: DType, stride: int) -> tuple[float, int]:
    """The cost of an element, and the most that a work-item may take beside as many totals."""
    nbytes = watchdog.bytes_touched(stride, dtype.itemsize) + dtype.itemsize
    each = watchdog.cost(INSTRUCTIONS * watchdog.effort(dtype), nbytes)
    return each, watchdog.longest_loop(rt.job_seconds, 2 * each)


def _cut(rt: Runtime, x: View, chunk_length: int) -> tuple[bytes, int, View]:
    """The Lines struct of scan.cl, the number of chunks in all, and room for their totals."""
    outer, length, inner = x.shape
    chunks = -(-length // chunk_length)
    count = outer * chunks * inner
    totals = rt.empty((count if chunks > 1 else 0, _total_bytes(x.dtype)), uint8)
    return struct.pack("9q", *x.shape, x.offset, *x.strides, chunks, chunk_length), count, totals


def _total_bytes(dtype: DType) -> int:
    """Enough for any Total of scan_totals.cl."""
    return max(16, 2 * dtype.itemsize) if dtype.kind in "fc" else dtype.itemsize


@cache
def _source(kind: str, dtype: DType) -> str:
    floating = dtype.kind in "fc"
    stored = dtype if floating else np.dtype(f"u{dtype.itemsize}")
    return sources.load(
        "unroll",
        "scan_totals",
        "scan",
        T=sources.C_TYPES[stored],
        REAL=sources.C_TYPES[real_of(stored)],
        FLOATING=floating,
        COMPLEX=dtype.kind == "c",
        PRODUCT=kind == "prod",
        RUN=RUN,
    )
