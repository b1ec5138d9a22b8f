"""Elementwise operations, copies and fills: the choice of kernel, and overlap with the target."""

from collections.abc import Sequence

import numpy as np

from .._core import dtypes
from .._core.dtypes import DType
from .._core.operations import Op
from .._core.protocol import Program, Shape, Step
from .._core.view import View
from . import fused, general
from .launcher import Recipe
from .loops import layout_of
from .runtime import Runtime

# From this many elements on, a kernel of its own repays its compilation. The general kernels
# count in 32 bits, which bounds it.
GENERATE_FROM = 1 << 18


def plan(rt: Runtime, program: Program, target: View) -> Recipe:
    """For a target that is not empty. An input may be it, but not overlap it."""
    steps, views, label = program.steps, [target, *program.inputs], "elementwise"
    if len(steps) == 1:  # bits are only moved, so one kernel serves every dtype of a size
        dtype = general.storage_dtype(target.dtype)
        steps, views = (steps[0]._replace(dtype=dtype),), [x.retype(dtype) for x in views]
        label = "assign" if program.inputs else "fill"
    if target.size < GENERATE_FROM and (recipe := general.plan(rt, steps, *map(layout_of, views))):
        return recipe
    return fused.plan(rt, steps, len(program.constants), views, label)


def _run(rt: Runtime, program: Program, target: View) -> View:
    if target.size:
        plan(rt, program, target).run([target, *program.inputs], program.constants)
    return target


def apply(
    rt: Runtime,
    op: Op,
    operands: Sequence[View | np.generic],
    dtype: DType,
    result: DType,
    shape: Shape,
) -> View:
    target = rt.empty(shape, result)
    return _run(rt, _one_operation(op, operands, dtype, target), target)


def evaluate(rt: Runtime, program: Program, target: View | None = None) -> View:
    """Run a program by a kernel of its own, whatever its size."""
    if target is None:
        target = rt.empty(program.shape, program.steps[-1].dtype)
    elif any(x.clashes_with(target) for x in program.inputs):
        assign(rt, target, evaluate(rt, program))
        return target
    if target.size:
        views = [target, *program.inputs]
        recipe = fused.plan(rt, program.steps, len(program.constants), views, "elementwise")
        recipe.run(views, program.constants)
    return target


def assign(rt: Runtime, target: View, source: View) -> None:
    if source.clashes_with(target):
        source = copy(rt, source)
    _run(rt, cast_program(as_program(source), target.dtype), target)


def fill(rt: Runtime, target: View, value: np.generic) -> None:
    _run(rt, Program((Step("constant", target.dtype, (0,)),), (), (value,), target.shape), target)


def iota(rt: Runtime, length: int) -> View:
    target = rt.empty((length,), dtypes.int64)
    if length:
        general.plan_iota(rt, length).run((target,))
    return target


def copy(rt: Runtime, x: View) -> View:
    """A fresh row-major copy."""
    target = rt.empty(x.shape, x.dtype)
    assign(rt, target, x)
    return target


def contiguous(rt: Runtime, x: View) -> View:
    """`x` itself if it is row-major, and otherwise a copy that is."""
    return x if x.is_row_major else copy(rt, x)


def as_program(x: View) -> Program:
    return Program((Step("input", x.dtype, (0,)),), (x,), (), x.shape)


def cast_program(program: Program, dtype: DType) -> Program:
    steps = program.steps
    if steps[-1].dtype == dtype:
        return program
    return program._replace(steps=(*steps, Step("cast", dtype, (len(steps) - 1,))))


def _one_operation(
    op: Op, operands: Sequence[View | np.generic], dtype: DType, target: View
) -> Program:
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
