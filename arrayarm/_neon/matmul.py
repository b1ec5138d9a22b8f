"""Matrix products on the cpu: describes the operands to the C kernels, which choose the path."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._core import dtypes, events
from .._core.protocol import HostArray, Shape
from .._core.quiet import quiet
from . import library, memory
from .library import address

# Floating products of fewer multiply-adds cannot repay the foreign call, and go to NumPy.
NUMPY_BELOW = 16**3
# Larger products return to Python every so many seconds, which lets Ctrl-C through.
SLICED_FROM = 1 << 24
SLICE_SECONDS = 0.25
MAX_PLANS = 512


class _Plan(NamedTuple):
    run: Callable[[Any, int, int, int], int] | None
    """Takes the layout and the three addresses. None if the product is NumPy's."""
    layout: Any
    shape: Shape
    allocate: Callable[[Shape, dtypes.DType], HostArray]


_plans: dict[tuple[Any, ...], _Plan] = {}


def matmul(a: HostArray, b: HostArray) -> HostArray:
    """The product of two stacks of matrices of one dtype."""
    dtype = a.dtype
    if a.size * b.size <= NUMPY_BELOW and dtype.kind == "f" and not events.logs:
        tiny: HostArray = quiet().run(np.matmul, a, b)  # even finding the plan would show
        return tiny
    key = (dtype, a.shape, a.strides, b.shape, b.strides)
    run, layout, shape, allocate = _plans.get(key) or _remember(key, _make_plan(a, b))
    start = time.perf_counter() if events.logs else None
    if run is None:
        result: HostArray = quiet().run(np.matmul, a, b)
    else:
        result = allocate(shape, dtype)
        if run(layout, address(a), address(b), address(result)):
            raise MemoryError("no memory is left for matmul's working space; free some arrays")
    if start is not None:
        _record(time.perf_counter() - start, layout, a, b)
    return result


def _remember(key: tuple[Any, ...], plan: _Plan) -> _Plan:
    if len(_plans) >= MAX_PLANS:
        _plans.clear()
    _plans[key] = plan
    return plan


def _make_plan(a: HostArray, b: HostArray) -> _Plan:
    stack = a.shape[:-2]
    if stack != b.shape[:-2]:
        stack = _broadcast(stack, b.shape[:-2])
    shape = (*stack, a.shape[-2], b.shape[-1])
    size = math.prod(shape)
    work = size * a.shape[-1]
    if work == 0 or (work < NUMPY_BELOW and a.dtype.kind in "fc"):
        return _Plan(None, None, shape, np.empty)
    run = library.load().lib.aa_matmul if work < SLICED_FROM else _run_in_slices
    is_large = size * a.itemsize >= memory.BLOCK_FROM_BYTES
    return _Plan(run, _describe(a, b, stack), shape, memory.empty if is_large else np.empty)


def _broadcast(first: Shape, second: Shape) -> Shape:
    """Unlike `np.broadcast_shapes`, takes as many axes as an array can have."""
    ndim = max(len(first), len(second))
    first, second = ((1,) * (ndim - len(shape)) + shape for shape in (first, second))
    return tuple(x if y == 1 else y for x, y in zip(first, second, strict=True))


def _steps(x: HostArray, ndim: int) -> list[int]:
    """The strides of `x` along a stack of `ndim` axes to which it is broadcast."""
    own = [step if n > 1 else 0 for n, step in zip(x.shape[:-2], x.strides[:-2], strict=True)]
    return [0] * (ndim - len(own)) + own


def _collapse(a: HostArray, b: HostArray, stack: Shape) -> list[tuple[int, int, int]]:
    """The fewest (extent, step of a, step of b) that walk the stack."""
    axes: list[tuple[int, int, int]] = []
    for n, a_step, b_step in zip(stack, _steps(a, len(stack)), _steps(b, len(stack)), strict=True):
        if n == 1:
            continue
        if axes and axes[-1][1:] == (n * a_step, n * b_step):
            axes[-1] = (axes[-1][0] * n, a_step, b_step)
        else:
            axes.append((n, a_step, b_step))
    return axes


def _describe(a: HostArray, b: HostArray, stack: Shape) -> Any:
    (m, k), n = a.shape[-2:], b.shape[-1]
    (a_row, a_col), (b_row, b_col) = a.strides[-2:], b.strides[-2:]
    axes = _collapse(a, b, stack) if stack else []
    # A stack of matrices that share one right operand is a single taller matrix.
    while axes and axes[-1][2] == 0 and (m == 1 or axes[-1][1] == m * a_row):
        extent, a_step, _ = axes.pop()
        a_row = a_step if m == 1 else a_row
        m *= extent

    layout = library.load().ffi.new("struct aa_matmul_plan *")
    layout.dtype, layout.axes = dtypes.CODES[a.dtype], len(axes)
    layout.m, layout.n, layout.k = m, n, k
    # NumPy gives an axis of one element any stride at all.
    layout.a_row, layout.a_col = a_row if m > 1 else 0, a_col if k > 1 else a.itemsize
    layout.b_row, layout.b_col = b_row if k > 1 else a.itemsize, b_col if n > 1 else 0
    if axes:
        layout.extent, layout.a_step, layout.b_step = zip(*axes, strict=True)
    return layout


def _run_in_slices(layout: Any, a: int, b: int, result: int) -> int:
    lib = library.load().lib
    status: int = lib.AA_MATMUL_NO_MEMORY
    if job := lib.aa_matmul_begin(layout, a, b, result):
        try:
            while (status := lib.aa_matmul_resume(job, SLICE_SECONDS)) == lib.AA_MATMUL_PAUSED:
                pass
        finally:
            lib.aa_matmul_end(job)
    return status


def _record(seconds: float, layout: Any, a: HostArray, b: HostArray) -> None:
    operands = f"{a.dtype} {a.shape} @ {b.shape}"
    if layout is None:
        events.record("numpy", "matmul", "cpu", seconds, detail=operands)
        return
    ffi, lib, isa = library.load()
    path = ffi.string(lib.aa_matmul_path(layout, address(a), address(b))).decode()
    events.record("kernel", "matmul", "cpu", seconds, detail=f"{isa} {path} {operands}")
