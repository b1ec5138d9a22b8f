"""Elementwise work on small arrays, by a few kernels that take everything as arguments.

A compilation costs as much as thousands of these launches, so none is made for an operation, a
layout or a pair of dtypes.
"""

import struct
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from .._core import dtypes
from .._core.dtypes import CODES, DType, real_of
from .._core.operations import OPS, Op
from .._core.protocol import Shape
from . import codegen, loops
from .codegen import SCALAR_BYTES
from .loops import Axis, Layout
from .runtime import Kernel, Runtime
from .sources import load
from .view import View, row_major_strides

GROUP = 256
# Loops that a kernel runs; the host runs any more.
RANK = 6

_SCALAR = -1
_OPERATION_CODES = {name: code for code, name in enumerate(OPS)}
_array_words = struct.Struct("q8x").pack
_pair_words = struct.Struct("q8x q8x q8x 16x").pack
_NO_WORDS = bytes(SCALAR_BYTES)


class _Plan(NamedTuple):
    kernel: Kernel
    global_size: Shape
    local_size: Shape
    fixed: bytes
    """The kernel's `Call`, but for the offsets and scalars at its end."""
    host_axes: list[Axis]


def apply(
    rt: Runtime, op: Op, operands: Sequence[View | np.generic], dtype: DType, target: View
) -> None:
    """Compute into a fresh array. `dtype` holds every value of the operands, if it is integral."""
    layouts: list[Layout | None] = []
    buffers = [target.buffer] * 4
    words = [_array_words(target.offset), _NO_WORDS, _NO_WORDS, _NO_WORDS]
    for k, x in enumerate(operands, 1):
        if isinstance(x, View):
            layouts.append((x.dtype, x.shape, x.strides))
            buffers[k] = x.buffer
            words[k] = _array_words(x.offset)
        else:
            layouts.append(None)
            words[k] = _scalar_type(dtype)(x).tobytes().ljust(SCALAR_BYTES, b"\0")
    plan = _plan_apply(rt, op, dtype, target.dtype, target.shape, *layouts)
    _launch(plan, buffers, words, "elementwise", op.name)


def apply_pair(rt: Runtime, op: Op, a: View, b: View, result: DType) -> View:
    dtype, shape = a.dtype, a.shape
    target = rt.empty(shape, result)
    kernel, global_size, local_size, fixed, host_axes = _plan_pair(
        rt, op, dtype, result, shape, a.strides, b.strides
    )
    if host_axes:
        apply(rt, op, (a, b), dtype, target)
    else:
        out, call = target.buffer, fixed + _pair_words(0, a.offset, b.offset)
        x, y = a.buffer, b.buffer
        kernel(global_size, local_size, out, x, y, out, call, label="elementwise", detail=op.name)
    return target


def assign(rt: Runtime, target: View, source: View) -> None:
    """Copy and cast between arrays that do not overlap."""
    layout = (source.dtype, source.shape, source.strides)
    plan = _plan_assign(rt, (target.dtype, target.shape, target.strides), layout)
    words = [_array_words(target.offset), _array_words(source.offset)]
    _launch(plan, (target.buffer, source.buffer), words, "assign", "")


def fill(rt: Runtime, target: View, value: np.generic) -> None:
    plan = _plan_assign(rt, (target.dtype, target.shape, target.strides), None)
    words = [_array_words(target.offset), value.tobytes().ljust(SCALAR_BYTES, b"\0")]
    _launch(plan, (target.buffer, target.buffer), words, "fill", "")


def iota(rt: Runtime, target: View) -> None:
    kernel = rt.kernel("iota", _assign_source(rt.info.fp64), "PQ")
    kernel(*_sizes(kernel, target.size), target.buffer, target.size)


def storage_dtype(dtype: DType) -> DType:
    """One dtype for each size, in which elements are moved without being looked at."""
    return dtype if dtype.itemsize > 8 else np.dtype(f"uint{8 * dtype.itemsize}")


def _launch(
    plan: _Plan, buffers: Sequence[Any], words: list[bytes], label: str, detail: str
) -> None:
    kernel, global_size, local_size, fixed, host_axes = plan
    if not host_axes:
        call = fixed + b"".join(words)
        kernel(global_size, local_size, *buffers, call, label=label, detail=detail)
        return
    # A scalar has no strides, so its first word comes through unchanged.
    offsets = [struct.unpack_from("q", pair)[0] for pair in words]
    for shifted in loops.shifted_offsets(offsets, host_axes):
        moved = [struct.pack("q", at) + pair[8:] for at, pair in zip(shifted, words, strict=True)]
        _launch(plan._replace(host_axes=[]), buffers, moved, label, detail)


def _sizes(kernel: Kernel, size: int) -> tuple[Shape, Shape]:
    group = min(GROUP, kernel.max_group)
    return (loops.ceil_divide(size, group) * group,), (group,)


def _plan(kernel: Kernel, shape: Shape, layouts: Sequence[Layout | None], *extra: int) -> _Plan:
    strides = [loops.broadcast_strides(x, len(shape)) if x else (0,) * len(shape) for x in layouts]
    axes, host_axes = loops.limit_rank(loops.target_order(shape, strides), RANK)
    size = loops.count(axes)
    codes = [CODES[x[0]] if x else _SCALAR for x in layouts]
    fixed = loops.encode([*loops.pad(axes, RANK, len(layouts)), size, *codes, *extra], wide=True)
    return _Plan(kernel, *_sizes(kernel, size), fixed, host_axes)


@lru_cache(loops.CACHED_PLANS)
def _plan_assign(rt: Runtime, target: Layout, source: Layout | None) -> _Plan:
    if source is None or source[0] == target[0]:
        dtype = storage_dtype(target[0])
        target, source = (dtype, *target[1:]), source and (dtype, *source[1:])
    kernel = rt.kernel("assign", _assign_source(rt.info.fp64), "PPB")
    return _plan(kernel, target[1], [target, source])


@lru_cache(loops.CACHED_PLANS)
def _plan_apply(
    rt: Runtime, op: Op, dtype: DType, result: DType, shape: Shape, *operands: Layout | None
) -> _Plan:
    if op.name == "bitwise_invert" and dtype.kind == "b":
        op = OPS["logical_not"]
    dtype = codegen.widened(dtype)
    source = _apply_source(dtype, _family(op, dtype), rt.info.fp64)
    layouts = [(result, shape, row_major_strides(shape)), *operands, None, None][:4]
    return _plan(rt.kernel("apply", source, "PPPPB"), shape, layouts, _OPERATION_CODES[op.name])


@lru_cache(loops.CACHED_PLANS)
def _plan_pair(
    rt: Runtime, op: Op, dtype: DType, result: DType, shape: Shape, left: Shape, right: Shape
) -> _Plan:
    return _plan_apply(rt, op, dtype, result, shape, (dtype, shape, left), (dtype, shape, right))


@cache
def _scalar_type(dtype: DType) -> type[np.generic]:
    scalar: type[np.generic] = codegen.widened(dtype).type
    return scalar


def _family(op: Op, dtype: DType) -> str:
    """Operations share a program by family, so that arithmetic never waits for the others."""
    if op.special:
        return "special"
    return "arithmetic" if op.name in codegen.CHEAP_OPS or dtype.kind in "iu" else "transcendental"


def _loop_source(operands: int) -> str:
    return load("loops", WIDE=True, GENERAL=True, RANK=RANK, OPERANDS=operands)


@cache
def _assign_source(fp64: bool) -> str:
    widened = [dtypes.bool_, *map(codegen.widened, dtypes.ALL)]
    supported = [dtype for dtype in widened if fp64 or real_of(dtype) != dtypes.float64]
    return codegen.library(supported, fp64) + _loop_source(2) + load("general_assign")


@cache
def _apply_source(dtype: DType, family: str, fp64: bool) -> str:
    kinds = set("biu" if dtype.kind in "iu" else dtype.kind)
    cases = []
    for op in OPS.values():
        if kinds.intersection(op.kinds) and _family(op, dtype) == family:
            operands = (
                "FN(nonzero)(x), y, z" if op.name == "where" else ", ".join("xyz"[: op.arity])
            )
            result = {"same": dtype, "bool": dtypes.bool_, "real": real_of(dtype)}[op.result]
            value = codegen.cast(f"{op.name}_{dtype}({operands})", result, dtype)
            cases.append(f"    case {_OPERATION_CODES[op.name]}: return {value};")
    return "\n".join(
        [
            codegen.library([dtype], fp64, special=family == "special"),
            load(**codegen.type_macros(dtype)),
            _loop_source(4),
            "INLINE T operate(int operation, T x, T y, T z)\n{\n    switch (operation) {",
            *cases,
            "    }\n    return x;\n}",
            load("general_apply"),
        ]
    )
