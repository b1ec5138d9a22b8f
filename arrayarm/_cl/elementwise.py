"""Elementwise operations, copies and fills: the choice of kernel, and overlap with the target."""

from collections.abc import Sequence

import numpy as np

from .._core import dtypes, events
from .._core.dtypes import DType
from .._core.operations import Op
from .._core.protocol import Program, Shape, Step
from .._core.view import View
from . import codegen, fused, general
from .recipes import Recipe
from .runtime import Patience, Runtime

# From this many elements on, an expression asks for a kernel of its own as soon as it is seen.
GENERATE_FROM = 1 << 18
# The general kernel's time on so many steps is worth a wait, unless the GPU has its own memory.
WAITING_STEPS = 1 << 26


def plan(rt: Runtime, program: Program, target: View, must_wait: bool = True) -> Recipe | None:
    """A kernel of the program's own, or None while that is being built.

    The target is not empty. An input may be it, but not overlap it.
    """
    steps, views = program.steps, [target, *program.inputs]
    labels = codegen.label(steps), codegen.describe(steps)
    if len(steps) == 1 and steps[0].op != "position":
        dtype = _storage_dtype(target.dtype)
        steps, views = (steps[0]._replace(dtype=dtype),), [x.retype(dtype) for x in views]
    is_slow = rt.info.unified and target.size * len(steps) >= WAITING_STEPS
    # A profile shows the kernels of the steady state.
    if must_wait or is_slow or events.logs or not general.is_at_hand(rt, steps):
        patience: Patience = "now"
    else:
        patience = "by synchronize" if target.size >= GENERATE_FROM else "whenever"
    return fused.plan(rt, steps, len(program.constants), views, labels, patience)


def _storage_dtype(dtype: DType) -> DType:
    """One dtype for each size, so that one kernel serves where bits are only moved."""
    return dtype if dtype.itemsize > 8 else np.dtype(f"uint{8 * dtype.itemsize}")


def _run_generated(rt: Runtime, program: Program, target: View) -> None:
    recipe = plan(rt, program, target)
    assert recipe
    recipe.run([target, *program.inputs], program.constants)


def _run(rt: Runtime, program: Program, target: View) -> View:
    is_small = target.size < GENERATE_FROM
    if target.size and not (is_small and general.interpreter_of(rt).run(program, target)):
        _run_generated(rt, program, target)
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
        _run_generated(rt, program, target)
    return target


def assign(rt: Runtime, target: View, source: View) -> None:
    if source.clashes_with(target):
        source = copy(rt, source)
    _run(rt, cast_program(as_program(source), target.dtype), target)


def fill(rt: Runtime, target: View, value: np.generic) -> None:
    _run(rt, Program((Step("constant", target.dtype, (0,)),), (), (value,), target.shape), target)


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
