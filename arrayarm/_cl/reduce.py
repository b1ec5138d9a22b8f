"""Reductions of arrays and of expressions, and `normalize`. Nothing is read back to the host."""

import math
from collections.abc import Sequence

import numpy as np

from .._core import dtypes
from .._core.dtypes import DType, real_of
from .._core.operations import OPS
from .._core.protocol import Axes, Program, Reduction, Step
from . import codegen, elementwise
from .reduce_plan import Plan, Request, plan
from .runtime import Runtime
from .view import View

_NORM_KINDS = {0: "norm_0", 1: "norm_1", 2: "norm_2", math.inf: "norm_max", -math.inf: "norm_min"}
# On bools these are an extreme.
_BOOL_KINDS = {"all": "min", "prod": "min", "any": "max", "sum": "max"}
_IDENTITIES = {"sum": 0, "prod": 1, "all": True, "any": False}


def reduce(
    rt: Runtime,
    kind: Reduction,
    x: View | Program[View],
    axes: Axes,
    dtype: DType,
    parameter: float,
) -> View:
    target = rt.empty(tuple(n for a, n in enumerate(x.shape) if a not in axes), dtype)
    if not target.size:
        return target
    count = math.prod(x.shape) // target.size
    if not count:
        elementwise.fill(rt, target, dtype.type(_of_nothing(kind, dtype, parameter)))
        return target

    small = isinstance(x, View) and x.size < elementwise.GENERATE_FROM
    program = elementwise.as_program(x) if isinstance(x, View) else x
    if kind in ("sum", "prod", "mean", "all", "any"):
        program = elementwise.cast_program(program, dtype)
    reducer, number = _reducer(kind, dtype, parameter, count)
    chosen = plan(rt, _request(reducer, number, None, dtype, program, axes, small))
    if chosen is None:
        last = tuple(range(target.ndim, len(x.shape)))
        return reduce(rt, kind, _evaluate_with_last(rt, program, axes), last, dtype, parameter)
    _launch(rt, chosen, program, target, "vector_norm" if kind == "norm" else kind)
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
    chosen = plan(rt, _request(reducer, number, eps, x.dtype, program, axes, small))
    if chosen:
        target = rt.empty(x.shape, x.dtype)
        _launch(rt, chosen, program, target, "normalize")
    else:
        target = _normalize_in_steps(rt, x, axes, order, eps)
    return target.permute(tuple(map(outwards.index, range(x.ndim))))


def _of_nothing(kind: Reduction, dtype: DType, parameter: float) -> complex:
    if kind == "norm":
        return math.inf if parameter < 0 else 0
    return _IDENTITIES.get(kind, complex(math.nan, math.nan) if dtype.kind == "c" else math.nan)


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
    program: Program[View],
    axes: Axes,
    small: bool,
) -> Request:
    steps, inputs, constants, shape = program
    layouts = tuple((x.dtype, x.shape, x.strides) for x in inputs)
    phases = None if small else tuple(x.offset % codegen.PACK_BYTES for x in inputs)
    return Request(
        reducer, parameter, eps, dtype, steps, len(constants), layouts, phases, shape, axes
    )


def _launch(rt: Runtime, chosen: Plan, program: Program[View], target: View, label: str) -> None:
    offsets = [0, *(x.offset for x in program.inputs)]
    call = codegen.call_bytes(offsets, program.constants) + chosen.dtype_words
    buffers = (x.buffer for x in program.inputs)
    written = rt.empty((chosen.scratch_bytes,), dtypes.uint8) if chosen.combine else target

    kernel, global_size, local_size, job = chosen.first
    arguments = (written.buffer, job, chosen.rule, call, *buffers)
    kernel(global_size, local_size, *arguments, label=label, detail=codegen.describe(program.steps))
    if chosen.combine:
        kernel, global_size, local_size, job = chosen.combine
        arguments = (target.buffer, job, chosen.rule, written.buffer)
        kernel(global_size, local_size, *arguments, label=label, detail="second pass")


def _evaluate_with_last(rt: Runtime, program: Program[View], axes: Sequence[int]) -> View:
    """The program's values with `axes` moved to the end, where any number of them is one loop."""
    order = (*(a for a in range(len(program.shape)) if a not in axes), *axes)
    inputs = [x.broadcast(program.shape).permute(order) for x in program.inputs]
    shape = tuple(program.shape[a] for a in order)
    return elementwise.evaluate(rt, program._replace(inputs=inputs, shape=shape))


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
    parts, result = _with_parts_axis(x), _with_parts_axis(target)
    inputs = (parts, _with_parts_axis(divisors))
    elementwise.evaluate(rt, Program(steps, inputs, (), result.shape), result)
    return target


def _with_parts_axis(x: View) -> View:
    """A real view with a last axis for the parts of each element: two if complex, or else one."""
    first, parts = (x.component(False), 2) if x.dtype.kind == "c" else (x, 1)
    return first.restride((*x.shape, parts), (*first.strides, 1))
