"""Elementwise operations, copies and fills: the choice of kernel, and overlap with the target."""

from collections.abc import Sequence

import numpy as np

from .._core import dtypes
from .._core.dtypes import DType
from .._core.operations import OPS, Op
from .._core.protocol import Program, Shape, Step
from . import fused, general
from .runtime import Runtime, extent
from .view import View

# From this many elements on, a kernel of its own repays its compilation. The general kernels
# count in 32 bits, which bounds it.
GENERATE_FROM = 1 << 18


def can_fuse(rt: Runtime, op: str, dtype: DType) -> bool:
    return op == "cast" or dtype.kind in OPS[op].kinds


def apply(
    rt: Runtime,
    op: Op,
    operands: Sequence[View | np.generic],
    dtype: DType,
    result: DType,
    shape: Shape,
) -> View:
    target = rt.empty(shape, result)
    if target.size >= GENERATE_FROM:
        fused.evaluate(rt, _one_operation(op, operands, dtype, target), target, "elementwise")
    elif target.size:
        if dtype.kind in "biu":
            # The general kernel computes in 64 bits, where a narrowing cast would be lost.
            operands = [_within(rt, x, dtype) if isinstance(x, View) else x for x in operands]
        general.apply(rt, op, operands, dtype, target)
    return target


def evaluate(rt: Runtime, program: Program[View], target: View | None = None) -> View:
    if target is None:
        target = rt.empty(program.shape, program.steps[-1].dtype)
    elif any(_conflicts(target, x) for x in program.inputs):
        assign(rt, target, evaluate(rt, program))
        return target
    if target.size:
        fused.evaluate(rt, program, target, "elementwise")
    return target


def assign(rt: Runtime, target: View, source: View) -> None:
    if not target.size:
        return
    if _conflicts(target, source):
        source = copy(rt, source)
    if target.size < GENERATE_FROM:
        general.assign(rt, target, source)
        return
    if source.dtype == target.dtype:
        target, source = _as_storage(target), _as_storage(source)
    fused.evaluate(rt, cast_program(as_program(source), target.dtype), target, "assign")


def fill(rt: Runtime, target: View, value: np.generic) -> None:
    if target.size >= GENERATE_FROM:
        target = _as_storage(target)
        steps = (Step("constant", target.dtype, (0,)),)
        fused.evaluate(rt, Program(steps, (), (value,), target.shape), target, "fill")
    elif target.size:
        general.fill(rt, target, value)


def iota(rt: Runtime, length: int) -> View:
    target = rt.empty((length,), dtypes.int64)
    if length:
        general.iota(rt, target)
    return target


def copy(rt: Runtime, x: View) -> View:
    """A fresh row-major copy."""
    target = rt.empty(x.shape, x.dtype)
    assign(rt, target, x)
    return target


def contiguous(rt: Runtime, x: View) -> View:
    """`x` itself if it is row-major, and otherwise a copy that is."""
    return x if x.is_row_major else copy(rt, x)


def as_program(x: View) -> Program[View]:
    return Program((Step("input", x.dtype, (0,)),), (x,), (), x.shape)


def cast_program(program: Program[View], dtype: DType) -> Program[View]:
    steps = program.steps
    if steps[-1].dtype == dtype:
        return program
    return program._replace(steps=(*steps, Step("cast", dtype, (len(steps) - 1,))))


def _one_operation(
    op: Op, operands: Sequence[View | np.generic], dtype: DType, target: View
) -> Program[View]:
    steps, args = [], []
    inputs: list[View] = []
    constants: list[np.generic] = []
    for position, x in enumerate(operands):
        if isinstance(x, View):
            steps.append(Step("input", x.dtype, (len(inputs),)))
            inputs.append(x)
        else:
            steps.append(Step("constant", x.dtype, (len(constants),)))
            constants.append(x)
        wanted = dtypes.bool_ if op.name == "where" and position == 0 else dtype
        if x.dtype != wanted:
            steps.append(Step("cast", wanted, (len(steps) - 1,)))
        args.append(len(steps) - 1)
    steps.append(Step(op.name, target.dtype, tuple(args)))
    return Program(tuple(steps), inputs, constants, target.shape)


def _within(rt: Runtime, x: View, dtype: DType) -> View:
    """`x`, cast to `dtype` if that could change a value."""
    if x.dtype is dtype or np.can_cast(x.dtype, dtype):
        return x
    target = rt.empty(x.shape, dtype)
    assign(rt, target, x)
    return target


def _as_storage(x: View) -> View:
    return View(x.buffer, general.storage_dtype(x.dtype), x.shape, x.strides, x.offset)


def _conflicts(target: View, x: View) -> bool:
    """Whether writing one element of `target` might change `x` at another."""
    if x.buffer is not target.buffer or not target.size:
        return False
    size, other_size = target.dtype.itemsize, x.dtype.itemsize
    if (size, target.offset) == (other_size, x.offset):
        shape = target.shape
        if x.broadcast(shape).strides == target.broadcast(shape).strides:
            return False
    (first, count), (other_first, other_count) = extent(target), extent(x)
    return (
        first * size < (other_first + other_count) * other_size
        and other_first * other_size < (first + count) * size
    )
