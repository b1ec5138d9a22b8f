"""Reductions of each kind along each axis, and expressions that hold them."""

import math
from collections.abc import Iterator

from ...._core import dtypes
from ...._core.dtypes import DType
from ...._core.protocol import Shape
from .. import bounds
from ..case import LARGE, SMALL, Case, Target
from ..judges import epsilons, exactly, within
from ..operands import Operand, among, between, ordinary, sprinkled, whole_numbers

# Of one sign, so that an error relative to the sum is relative to the sum of magnitudes too.
_TERMS = between(1, 5)
# Few enough are not 1 that no partial product, in any order, is out of range.
_FACTORS = sprinkled(among(1, -1), 0.0002, 2, 0.5)
_MANY_FACTORS = sprinkled(among(1, -1), 0.03, 2, 0.5)
# Extremes that tie, and lie anywhere.
_TIED = whole_numbers(-120, 120)
# A GPU reads these in whole vectors, which it cannot do with rows of an odd length.
_ALIGNED = (523, 508)


def cases(target: Target) -> Iterator[Case]:
    for axis in (None, 0, 1):
        for dtype in target.choose("float32 float64"):
            yield from _of_floats(target, SMALL, dtype, axis)
        for dtype in target.choose("int8 uint16 int32 int64", "uint8 int16 uint32 uint64"):
            yield from _of_integers(SMALL, dtype, axis)
        for dtype in target.choose("complex64", "complex128"):
            yield _rounded(target, "reduce", "sum", SMALL, dtype, axis)
        if target.is_cpu:
            yield from _of_floats(target, LARGE, dtypes.float32, axis)
            yield from _of_integers(LARGE, dtypes.int32, axis)
            yield _rounded(target, "reduce", "sum", LARGE, dtypes.float64, axis)
    if not target.is_cpu:
        yield from _compiled(target)
    yield from _fused(target)


def _rounded(
    target: Target, family: str, name: str, shape: Shape, dtype: DType, axis: int | None
) -> Case:
    length = math.prod(shape) if axis is None else shape[axis]
    allowance = epsilons(bounds.reduction_epsilons(target, name, dtype, length))
    module = "xp.linalg" if family in ("norm", "normalize") else "xp"
    norms = f"np.linalg.vector_norm(x, axis={axis}, keepdims=True)"
    judge = within(allowance, f"x / {norms}" if name == "normalize" else "")
    draw = _TERMS if family == "reduce" else ordinary
    return Case(
        family, f"{module}.{name}(x, axis={axis})", {"x": Operand(shape, dtype, draw)}, judge
    )


def _exact(name: str, x: Operand, axis: int | None) -> Case:
    family = "argmin, argmax" if name.startswith("arg") else "reduce"
    return Case(family, f"xp.{name}(x, axis={axis})", {"x": x}, exactly())


def _norm(order: str, shape: Shape, dtype: DType, axis: int | None) -> Case:
    call = f"xp.linalg.vector_norm(x, axis={axis}, ord={order})"
    return Case("norm", call, {"x": Operand(shape, dtype, whole_numbers(-60, 60))}, exactly())


def _of_floats(target: Target, shape: Shape, dtype: DType, axis: int | None) -> Iterator[Case]:
    for name in ("sum", "mean", "var", "std"):
        yield _rounded(target, "reduce", name, shape, dtype, axis)
    is_long = shape == LARGE and axis is None
    yield _exact("prod", Operand(shape, dtype, _FACTORS if is_long else _MANY_FACTORS), axis)
    for name in ("min", "max", "argmin", "argmax"):
        yield _exact(name, Operand(shape, dtype, _TIED), axis)
    if shape == SMALL:
        with_nan = Operand((41, 47), dtype, sprinkled(_TIED, 0.02, math.nan))
        yield from (_exact(name, with_nan, axis) for name in ("max", "argmin", "argmax"))
    yield _rounded(target, "norm", "vector_norm", shape, dtype, axis)
    yield from (_norm(order, shape, dtype, axis) for order in ("1", "xp.inf"))
    if axis is not None:
        yield _rounded(target, "normalize", "normalize", shape, dtype, axis)


def _of_integers(shape: Shape, dtype: DType, axis: int | None) -> Iterator[Case]:
    for name in ("sum", "min", "max", "argmin", "argmax"):
        yield _exact(name, Operand(shape, dtype, ordinary), axis)
    yield _exact("prod", Operand(shape, dtype, among(1, 3, 5, 7)), axis)
    yield _exact("any", Operand(shape, dtype, sprinkled(among(0), 0.01, 2)), axis)
    yield _exact("all", Operand(shape, dtype, sprinkled(among(2), 0.01, 0)), axis)


def _compiled(target: Target) -> Iterator[Case]:
    """On OpenCL each of these is a program, so a kind stands for its kin."""
    single = dtypes.float32
    for shape, axis in ((LARGE, 0), (LARGE, 1), (LARGE, None), (_ALIGNED, 0)):
        yield _rounded(target, "reduce", "sum", shape, single, axis)
    for axis, extreme, search, moment in ((0, "min", "argmin", "var"), (1, "max", "argmax", "std")):
        yield _rounded(target, "reduce", moment, LARGE, single, axis)
        yield _exact(extreme, Operand(LARGE, single, _TIED), axis)
        yield _exact(search, Operand(LARGE, single, _TIED), axis)
        yield _rounded(target, "norm", "vector_norm", LARGE, single, axis)
        yield _rounded(target, "normalize", "normalize", LARGE, single, axis)
    yield _exact("argmax", Operand(LARGE, single, _TIED), None)
    yield _exact("prod", Operand(LARGE, single, _MANY_FACTORS), 1)
    yield _exact("sum", Operand(LARGE, dtypes.int32, ordinary), 1)
    yield _norm("1", _ALIGNED, single, 1)
    for dtype in target.choose("float64"):
        yield _rounded(target, "reduce", "mean", LARGE, dtype, 0)


def _fused(target: Target) -> Iterator[Case]:
    single = dtypes.float32
    x = Operand(LARGE, single, whole_numbers(-60, 60))
    yield Case("reduce", "xp.sum(x * y + 1, axis=1)", {"x": x, "y": x}, exactly())

    # A GPU runs each of these as one kernel. The differences are exact.
    quotient = 1 + bounds.division_ulps(target, single)
    softmax = (
        "e = xp.exp(x - xp.max(x, axis=1, keepdims=True)); e / xp.sum(e, axis=1, keepdims=True)"
    )
    exponential = bounds.function_ulps("exp", single, on_cpu=False)
    # One more for the terms that a GPU adds in pairs.
    total = exponential + bounds.reduction_epsilons(target, "sum", single, LARGE[1]) + 1
    logits = Operand(_ALIGNED, single, whole_numbers(-256, 256, 1 / 64))
    judge = within(epsilons(exponential + total + quotient))
    yield Case("row fusion", softmax, {"x": logits}, judge)
    judge = within(epsilons(bounds.reduction_epsilons(target, "std", single, LARGE[1]) + quotient))
    operands = {"x": Operand(LARGE, single, _TERMS)}
    call = "x / xp.std(x, axis=1, keepdims=True)"
    yield Case("row fusion", call, operands, judge)
