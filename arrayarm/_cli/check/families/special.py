"""`arrayarm.special`, against Python's own functions and closed forms, so without SciPy."""

import math
import statistics
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ...._core import dtypes
from ...._core.protocol import HostArray
from .. import bounds
from ..case import LARGE, LINE, Case, Hosts, Judge, Target
from ..comparison import Comparison
from ..judges import epsilon, ulps
from ..operands import Draw, Operand, between, ordinary, positive

# The references are in double precision, where their own error counts.
_REFERENCE_ULPS = 2


class _Function(NamedTuple):
    arguments: str
    draw: Draw
    reference: Callable[[float], float]
    opencl_bound: int = 8
    """As in docs/downstream.md."""


_FRACTION = between(0.01, 0.99)
_FUNCTIONS = {
    "erf": _Function("x", ordinary, math.erf),
    "expit": _Function("x", ordinary, lambda x: 1 / (1 + math.exp(-x))),
    "entr": _Function("x", positive, lambda x: -x * math.log(x)),
    "gammaln": _Function("x", positive, math.lgamma),
    "i0": _Function("x", ordinary, lambda x: float(np.i0(x))),
    "ndtr": _Function("x", ordinary, lambda x: math.erfc(-x / math.sqrt(2)) / 2),
    "ndtri": _Function("x", _FRACTION, statistics.NormalDist().inv_cdf),
    "betainc": _Function("2.0, 2.0, x", _FRACTION, lambda x: x * x * (3 - 2 * x), 256),
    "betaincc": _Function("1.0, 3.0, x", _FRACTION, lambda x: (1 - x) ** 3, 256),
    "chdtr": _Function("2.0, x", positive, lambda x: -math.expm1(-x / 2), 256),
    "chdtrc": _Function("4.0, x", positive, lambda x: (1 + x / 2) * math.exp(-x / 2), 256),
    "fdtrc": _Function("2.0, 4.0, x", positive, lambda x: (1 + x / 2) ** -2, 256),
    "stdtr": _Function("1.0, x", ordinary, lambda x: 0.5 + math.atan(x) / math.pi, 256),
}


def cases(target: Target) -> Iterator[Case]:
    # On the cpu the others are SciPy's.
    names = ("erf", "expit") if target.is_cpu else tuple(_FUNCTIONS)
    chosen = [
        (name, LINE, dtype) for dtype in target.choose("float32", "float64") for name in names
    ]
    for name, shape, dtype in [*chosen, ("erf", LARGE, dtypes.float32)]:
        function = _FUNCTIONS[name]
        call = f"xp.special.{name}({function.arguments})"
        operands = {"x": Operand(shape, dtype, function.draw)}
        yield Case("special", call, operands, _judge(target, name))


def _judge(target: Target, name: str) -> Judge:
    function = _FUNCTIONS[name]

    def allowance(expected: HostArray, dtype: dtypes.DType) -> Any:
        if target.is_cpu:
            slack = _REFERENCE_ULPS if dtype == dtypes.float64 else 0
            return ulps(bounds.function_ulps(name, dtype, on_cpu=True) + slack)(expected, dtype)
        size = np.maximum(np.abs(expected), 1 if name == "gammaln" else 0)
        return function.opencl_bound * epsilon(dtype) * size * (1 + np.abs(np.log(size)))

    def judge(call: str, hosts: Hosts, found: HostArray) -> Iterator[Comparison]:
        x = hosts["x"]
        expected = np.vectorize(function.reference, "d")(x.astype(np.float64))
        yield Comparison("the result", found, expected, allowance(expected, x.dtype), x.dtype)

    return judge
