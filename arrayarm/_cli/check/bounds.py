"""The error bounds of docs/accuracy.md. A real function that is not listed is exact."""

import math

from ..._core.dtypes import DType, float32, float64, real_of
from .case import Target


def _table(rows: dict[float, str]) -> dict[str, float]:
    return {name: bound for bound, names in rows.items() for name in names.split()}


_CPU_ULPS = {
    "f": _table(
        {
            1: "log",
            1.5: "exp log1p log2 log10 hypot pow",
            2: "sin cos tan asin acos atan atan2 sinh cosh asinh acosh atanh erf",
            2.5: "expm1",
            3: "tanh expit",
        }
    ),
    "c": _table(
        {1.5: "abs", 3: "multiply square sign", 4: "divide reciprocal exp", 8: "expm1 log1p tanh"}
    ),
}
_OPENCL_ULPS = {
    "f": _table(
        {
            2: "log1p",
            3: "exp expm1 log log2 log10",
            4: "sin cos asin acos sinh cosh asinh acosh hypot",
            5: "tan atan tanh atanh",
            6: "atan2",
            16: "pow",
        }
    ),
    "c": _table(
        {
            4: "abs sign multiply square divide reciprocal sqrt",
            8: "exp expm1 log log1p log2 log10 sin cos sinh cosh",
            12: "tan tanh asin acos atan asinh acosh atanh",
        }
    ),
}
_REDUCTION_EPSILONS = _table({1: "sum", 2: "mean", 4: "var std", 8: "vector_norm normalize"})
_INEXACT_DIVISION_ULPS = 3
_CPU_TILE = 3072


def function_ulps(name: str, dtype: DType, on_cpu: bool) -> float:
    return (_CPU_ULPS if on_cpu else _OPENCL_ULPS)[dtype.kind].get(name, 0)


def division_ulps(target: Target, dtype: DType) -> float:
    """Beyond correct rounding, for a quotient or a square root."""
    is_inexact = real_of(dtype) == float32 and not target.rounds_division
    return _INEXACT_DIVISION_ULPS if is_inexact else 0


def reduction_epsilons(target: Target, name: str, dtype: DType, length: int) -> float:
    bound = _REDUCTION_EPSILONS[name]
    if target.is_cpu and real_of(dtype) == float64:
        bound += math.sqrt(min(length, _CPU_TILE)) / 2
    # All but a sum end in a quotient, a root or both.
    return bound if name == "sum" else bound + 2 * division_ulps(target, dtype)
