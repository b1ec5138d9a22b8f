"""float16 and bfloat16, which compute in float32 and then round once."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ...._core import dtypes
from ...._core.dtypes import DType
from ...._core.protocol import HostArray, Shape
from ..case import LARGE, LINE, SMALL, Case, Hosts, Judge, Target, evaluate
from ..comparison import Comparison
from ..judges import bit_for_bit, epsilon, exactly, widen
from ..operands import HALVES, Operand, any_bits, between, ordinary, positive, whole_numbers

# More than any of these calls may err in float32, and a tiny part of a 16-bit rounding.
_SINGLE_EPSILONS = 16
# Each of the 65,536 values, and a ragged end.
_EVERY_VALUE = (65_539,)
# A sum of them in 16 bits would stall, and that of a large array is within float16's range.
_TERMS = between(0.05, 0.25)
# Many of their squares are beyond that range.
_COMPONENTS = between(-1000, 1000)
_TIED = whole_numbers(-120, 120)
_EXACT_CALLS = (
    *("x + y", "x - y", "x * y", "x < y", "-x", "xp.abs(x)", "xp.floor(x)"),
    *("xp.maximum(x, y)", "xp.where(x > y, x, y)"),
)
_ROUNDED_CALLS = ("x / y", "xp.sqrt(x)", "xp.exp(x)", "xp.log(x)", "xp.tanh(x)")


def cases(target: Target) -> Iterator[Case]:
    for dtype in HALVES:
        yield from _casts(target, dtype)
        yield from _elementwise(dtype)
        yield from _reductions(target, dtype)
        x, i = Operand(SMALL, dtype, any_bits), Operand((99,), dtypes.int64, whole_numbers(0, 36))
        yield Case("fill", "x[1:-1, 2::3] = 0.1; x", {"x": x}, bit_for_bit())
        yield Case("gather", "x[i]", {"x": x, "i": i}, bit_for_bit())
        x = Operand(SMALL, dtype, ordinary)
        yield Case("sort", "xp.sort(x, axis=1)", {"x": x}, bit_for_bit())
    x, y = (Operand(LINE, dtype, ordinary) for dtype in HALVES)
    yield Case("elementwise", "x * y", {"x": x, "y": y}, exactly("np.float32(x) * np.float32(y)"))


def nearest(x: HostArray, dtype: DType) -> HostArray:
    """With ties to even. Some versions of ml_dtypes would round a float64 twice."""
    step = _spacing(x, dtype)
    rounded: HostArray = np.rint(x / step) * step
    return rounded.astype(dtype)


def _spacing(x: HostArray, dtype: DType) -> Any:
    limits = dtypes.float_limits(dtype)
    return np.ldexp(1.0, np.maximum(np.frexp(x)[1] - 1, limits.minexp) - limits.nmant)


def _closely(reference: str = "") -> Judge:
    def judge(call: str, hosts: Hosts, found: HostArray) -> Iterator[Comparison]:
        dtype = hosts["x"].dtype
        (expected,) = evaluate(reference or call, np, {k: widen(x) for k, x in hosts.items()})
        single = _SINGLE_EPSILONS * epsilon(dtypes.float32) * np.abs(expected)
        allowed = _spacing(expected, dtype) / 2 + single
        yield Comparison("the result", found, np.asarray(expected), allowed, dtype)

    return judge


def _every_value(rng: Generator, shape: Shape, dtype: DType) -> Any:
    values = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    # bfloat16's subnormal numbers are float32's, which a device may flush.
    is_subnormal = np.abs(values.astype(np.float32)) < np.finfo(np.float32).smallest_normal
    return np.resize(rng.permutation(values[~is_subnormal | (values == 0)]), shape)


def _casts(target: Target, name: str) -> Iterator[Case]:
    def near_ties(rng: Generator, shape: Shape, source: DType) -> Any:
        """Midway between neighbours, or the least step to either side of that."""
        dtype = dtypes.named(name)
        lower = widen(_every_value(rng, shape, dtype))
        ties = (lower + np.sign(lower) * _spacing(lower, dtype) / 2).astype(source)
        return ties + rng.integers(-1, 2, shape) * np.spacing(ties) * (ties != 0)

    def rounds(call: str, hosts: Hosts, found: HostArray) -> Iterator[Comparison]:
        expected = nearest(hosts["x"].astype(np.float64), dtypes.named(name))
        yield Comparison("the result", found, expected, dtype=expected.dtype)

    narrowing, (other,) = f"xp.astype(x, xp.{name})", set(HALVES) - {name}
    sources = [
        *(Operand(shape, dtypes.float32, near_ties) for shape in (_EVERY_VALUE, LARGE)),
        *(Operand(_EVERY_VALUE, dtype, near_ties) for dtype in target.choose("float64")),
        Operand(_EVERY_VALUE, other, _every_value),
        Operand(LINE, dtypes.int32, whole_numbers(-70_000, 70_000)),
    ]
    yield from (Case("cast", narrowing, {"x": x}, rounds) for x in sources)
    for shape in (_EVERY_VALUE, LARGE):
        x = Operand(shape, name, _every_value)
        yield Case("cast", "xp.astype(x, xp.float32)", {"x": x}, exactly())
    x = Operand(LINE, name, whole_numbers(-400, 400, 0.25))
    yield Case("cast", "xp.astype(x, xp.int32)", {"x": x}, exactly())


def _elementwise(dtype: str) -> Iterator[Case]:
    for calls, draw, judge in (
        (_EXACT_CALLS, ordinary, exactly()),
        (_ROUNDED_CALLS, positive, _closely()),
    ):
        for call in calls:
            names = "xy" if "y" in call else "x"
            yield Case("elementwise", call, dict.fromkeys(names, Operand(LINE, dtype, draw)), judge)
    # Each step rounds to 16 bits, as NumPy's do.
    x = Operand(LARGE, dtype, ordinary)
    yield Case("fused", "xp.abs(x) * y + x", {"x": x, "y": x}, exactly())


def _reductions(target: Target, dtype: str) -> Iterator[Case]:
    for shape in (SMALL, LARGE):
        # On OpenCL each large case is a program, so some kinds are left to the small ones.
        is_compiled = shape == LARGE and not target.is_cpu
        for axis in (0, 1) if is_compiled else (None, 0, 1):
            norm = f"xp.linalg.vector_norm(x, axis={axis}"
            components = _COMPONENTS if axis is not None or shape == SMALL else _TERMS
            chosen = [
                ("reduce", f"xp.sum(x, axis={axis})", _TERMS, _closely()),
                ("argmin, argmax", f"xp.argmax(x, axis={axis})", _TIED, exactly()),
                ("norm", f"{norm})", components, _closely()),
            ]
            if not is_compiled:
                chosen += [
                    ("reduce", f"xp.mean(x, axis={axis})", _TERMS, _closely()),
                    ("reduce", f"xp.var(x, axis={axis})", ordinary, _closely()),
                    ("reduce", f"xp.max(x, axis={axis})", ordinary, exactly()),
                    ("argmin, argmax", f"xp.argmin(x, axis={axis})", _TIED, exactly()),
                    ("norm", f"{norm}, ord=1)", _TERMS, _closely()),
                ]
            if axis == 1 or not is_compiled:
                judge = _closely(f"x / {norm}, keepdims=True)")
                call = f"xp.linalg.normalize(x, axis={axis})"
                chosen.append(("normalize", call, _COMPONENTS, judge))
            for family, call, draw, judge in chosen:
                yield Case(family, call, {"x": Operand(shape, dtype, draw)}, judge)
