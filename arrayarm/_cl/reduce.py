"""Reductions of arrays and of expressions, and `normalize`. Nothing is read back to the host."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._core.dtypes import DType, computed_as, is_half, real_of
from .._core.operations import OPS
from .._core.protocol import Axes, Program, Reduction, Step
from .._core.view import View
from . import codegen, elementwise, loops
from .recipes import Recipe
from .reduce_plan import Request, plan
from .runtime import Arguments, Runtime

_NORM_KINDS = {0: "norm_0", 1: "norm_1", 2: "norm_2", math.inf: "norm_max", -math.inf: "norm_min"}
# On bools these are an extreme.
_BOOL_KINDS = {"all": "min", "prod": "min", "any": "max", "sum": "max"}


class Method(NamedTuple):
    kind: Reduction
    axes: Axes
    dtype: DType
    parameter: float


def plan_reduction(rt: Runtime, method: Method, program: Program) -> Recipe | None:
    """For a program that is not empty. None where it has too many loops for one kernel."""
    kind, axes, dtype, parameter = method
    small = _is_one_array(program.steps) and math.prod(program.shape) < elementwise.GENERATE_FROM
    if kind in ("sum", "prod", "mean", "all", "any"):
        program = elementwise.cast_program(program, dtype)
    count = math.prod(program.shape[axis] for axis in axes)
    reducer, number = _reducer(kind, dtype, parameter, count)
    request = _request(reducer, number, None, dtype, program, axes, small)
    return _recipe(rt, request, "vector_norm" if kind == "norm" else kind)


def _is_one_array(steps: Sequence[Step]) -> bool:
    """Whether they only read an array, in the dtype that it is computed in."""
    first = steps[0]
    if first.op == "input" and is_half(first.dtype):
        return tuple(steps[1:]) == (Step("cast", computed_as(first.dtype), (0,)),)
    return len(steps) == 1


def reduce_in_steps(rt: Runtime, method: Method, program: Program, target: View) -> None:
    """Store the values with the reduced axes last, where any number of them is one loop."""
    axes = method.axes
    order = (*(a for a in range(len(program.shape)) if a not in axes), *axes)
    inputs = [x.broadcast(program.shape).permute(order) for x in program.inputs]
    shape = tuple(program.shape[a] for a in order)
    values = elementwise.evaluate(rt, program._replace(inputs=inputs, shape=shape))
    last = tuple(range(target.ndim, len(shape)))
    _run(rt, method._replace(axes=last), elementwise.as_program(values), target)


def _run(rt: Runtime, method: Method, program: Program, target: View) -> None:
    if recipe := plan_reduction(rt, method, program):
        recipe.run([target, *program.inputs], program.constants)
    else:
        reduce_in_steps(rt, method, program, target)


def reduce(
    rt: Runtime, kind: Reduction, x: View | Program, axes: Axes, dtype: DType, parameter: float
) -> View:
    """For `x` that is not empty."""
    target = rt.empty(tuple(n for a, n in enumerate(x.shape) if a not in axes), dtype)
    program = elementwise.as_program(x) if isinstance(x, View) else x
    _run(rt, Method(kind, axes, dtype, parameter), program, target)
    return target


def normalize(rt: Runtime, x: View, axes: Axes, order: float, eps: float) -> View:
    """The result has the order of `x` in memory, so that one pattern of access suits both."""
    if not x.size:
        return rt.empty(x.shape, x.dtype)
    outwards = sorted(range(x.ndim), key=lambda a: -abs(x.strides[a]) or -math.inf)
    x = x.permute(tuple(outwards))
    axes = tuple(sorted(map(outwards.index, axes)))

    program = elementwise.as_program(x)
    reducer, number = _reducer("norm", real_of(x.dtype), order, 0)
    small = x.size < elementwise.GENERATE_FROM
    recipe = _recipe(rt, _request(reducer, number, eps, x.dtype, program, axes, small), "normalize")
    if recipe:
        target = rt.empty(x.shape, x.dtype)
        recipe.run([target, x])
    else:
        target = _normalize_in_steps(rt, x, axes, order, eps)
    return target.permute(tuple(map(outwards.index, range(x.ndim))))


def _reducer(kind: Reduction, dtype: DType, parameter: float, count: int) -> tuple[str, float]:
    """The kernels' kind, and the parameter that it takes."""
    if kind == "norm":
        if abs(parameter) > float(np.finfo(dtype).max):
            parameter = math.copysign(math.inf, parameter)
        return _NORM_KINDS.get(parameter, "norm_p"), parameter
    if kind in ("var", "std"):
        return kind, count - parameter if count > parameter else math.nan
    if dtype.kind == "b":
        return _BOOL_KINDS.get(kind, kind), 0
    return kind, count if kind == "mean" else 0


def _request(
    reducer: str,
    parameter: float,
    eps: float | None,
    dtype: DType,
    program: Program,
    axes: Axes,
    small: bool,
) -> Request:
    steps, inputs, constants, shape = program
    layouts = tuple((x.dtype, x.shape, x.strides) for x in inputs)
    phases = None if small else tuple(x.offset % codegen.PACK_BYTES for x in inputs)
    return Request(
        reducer, parameter, eps, dtype, steps, len(constants), layouts, phases, shape, axes
    )


@lru_cache(loops.CACHED_PLANS)
def _recipe(rt: Runtime, request: Request, label: str) -> Recipe | None:
    if (chosen := plan(rt, request)) is None:
        return None
    scratch = len(request.inputs) + 1
    call = [*codegen.call_pieces([0] * scratch, request.constants), chosen.dtype_words]
    kernel, items, group, cost, job = chosen.first
    arguments: Arguments = [
        scratch if chosen.combine else 0,
        [job],
        [chosen.rule],
        call,
        *range(1, scratch),
    ]
    first = kernel.launch(items, group, cost, arguments, label, codegen.describe(request.steps))
    if not chosen.combine:
        return Recipe(rt.commands, [first])
    kernel, items, group, cost, job = chosen.combine
    arguments = [0, [job], [chosen.rule], scratch]
    second = kernel.launch(items, group, cost, arguments, label, "second pass")
    return Recipe(rt.commands, [first, second], [chosen.scratch_bytes])


def _normalize_in_steps(rt: Runtime, x: View, axes: Axes, order: float, eps: float) -> View:
    """For a few long vectors. Groups cannot wait for one another, so the norms end a kernel."""
    real = real_of(x.dtype)
    norms = reduce(rt, "norm", x, axes, real, order)
    norms = norms.index(tuple(None if a in axes else slice(None) for a in range(x.ndim)))
    with np.errstate(over="ignore"):
        floor = real.type(eps)
    divisors = elementwise.apply(rt, OPS["maximum"], [norms, floor], real, real, norms.shape)

    steps = (Step("input", real, (0,)), Step("input", real, (1,)), Step("divide", real, (0, 1)))
    target = rt.empty(x.shape, x.dtype)
    parts, result = with_parts_axis(x), with_parts_axis(target)
    inputs = (parts, with_parts_axis(divisors))
    elementwise.evaluate(rt, Program(steps, inputs, (), result.shape), result)
    return target


def with_parts_axis(x: View) -> View:
    """A real view with a last axis for the parts of each element: two if complex, or else one."""
    first, parts = (x.component(False), 2) if x.dtype.kind == "c" else (x, 1)
    return first.restride((*x.shape, parts), (*first.strides, 1))
