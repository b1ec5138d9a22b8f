"""Scans, sorts, searches and histograms."""

import math
from collections.abc import Iterator

from ...._core import dtypes
from ..case import LARGE, LINE, SMALL, Case, Target
from ..judges import bit_for_bit, exactly
from ..operands import Operand, among, ascending, ordinary, sprinkled, whole_numbers

# The cpu shares it among threads. OpenCL merges its tiles, or on a GPU sorts it a byte at a time.
_LONG = (140_009,)
_NUMBERS = "int8 uint16 int32 uint32 int64 uint64 float32 float64"


def cases(target: Target) -> Iterator[Case]:
    yield from _scans(target)
    yield from _sorts(target)
    yield from _searches(target)
    yield from _histograms(target)


def _scans(target: Target) -> Iterator[Case]:
    for shape, axis in ((SMALL, 0), (SMALL, 1), (LARGE, 0), (LARGE, 1), (_LONG, 0)):
        for dtype in target.choose("int64 float32", "float64 complex64"):
            x = Operand(shape, dtype, whole_numbers(-9, 9))
            yield Case("scan", f"xp.cumulative_sum(x, axis={axis})", {"x": x}, exactly())
        x = Operand(shape, dtypes.float32, sprinkled(among(1, -1), 20 / shape[axis], 2, 0.5))
        yield Case("scan", f"xp.cumulative_prod(x, axis={axis})", {"x": x}, exactly())


def _sorts(target: Target) -> Iterator[Case]:
    floats = sprinkled(ordinary, 0.2, math.nan, math.inf, -math.inf, 0.0, -0.0, 1)
    for shape, axis in ((SMALL, 0), (SMALL, 1), ((3, 7001), 1), (_LONG, 0)):
        for dtype in target.choose("int16 float32 int64", "uint8 float64"):
            if shape == _LONG and dtype.kind != "f":
                continue
            operands = {"x": Operand(shape, dtype, floats if dtype.kind == "f" else ordinary)}
            for name in ("sort", "argsort"):
                call = f"xp.{name}(x, axis={axis}, stable=True)"
                yield Case("sort", call, operands, bit_for_bit())
    operands = {"x": Operand(SMALL, dtypes.float32, whole_numbers(-9, 9))}
    judge = exactly("np.argsort(-x, stable=True)")
    yield Case("sort", "xp.argsort(x, descending=True)", operands, judge)
    judge = exactly("np.unique(x, return_counts=True)")
    yield Case("sort", "xp.unique_counts(x)", operands, judge)


def _searches(target: Target) -> Iterator[Case]:
    values = whole_numbers(-120, 120)
    for dtype in target.choose(_NUMBERS):
        for side, shape in (("left", SMALL), ("right", _LONG if dtype.kind == "f" else SMALL)):
            ordered, x = Operand(LINE, dtype, ascending(values)), Operand(shape, dtype, values)
            call = f'xp.searchsorted(ordered, x, side="{side}")'
            yield Case("search", call, {"ordered": ordered, "x": x}, exactly())
    x = Operand(SMALL, dtypes.int64, whole_numbers(0, 999))
    yield Case("search", "xp.isin(x, y)", {"x": x, "y": x._replace(shape=LINE)}, exactly())


def _histograms(target: Target) -> Iterator[Case]:
    for shape in (LINE, _LONG):
        k = Operand(shape, dtypes.int64, whole_numbers(0, 76))
        x = Operand(shape, dtypes.float32, whole_numbers(-40, 40, 0.25))
        call = "np.histogram(x, [-8, -1, 0, 0.5, 3, 9]{})[0]"
        yield Case("histogram", "np.bincount(k, minlength=80)", {"k": k}, exactly())
        yield Case("histogram", call.format(""), {"x": x}, exactly())
        yield Case("histogram", call.format(", weights=w"), {"x": x, "w": x}, exactly())
