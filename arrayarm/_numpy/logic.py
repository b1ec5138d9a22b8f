"""Tests of values, and comparisons of whole arrays."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import arguments, elementwise
from .._core.array import Array
from .operands import common_dtype, deliver, device_of, operand, operands, ordered, weak_operands
from .registry import everywhere


@everywhere(np.isclose)
def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> Array:
    x, y, rtol, atol = weak_operands(a, b, rtol, atol)
    if type(y) is Array:
        y = arguments.floating(y)
    else:
        x = x if type(x) is Array else operand(x, device_of(rtol, atol))
        y = operand(y * 1.0, x.device).astype(common_dtype(x, y * 1.0))
    is_close: Array = (abs(x - y) <= atol + rtol * abs(y)) & elementwise.isfinite(y) | (y == x)
    return is_close | ((y != y) & (x != x)) if equal_nan else is_close


@everywhere(np.allclose)
def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> bool:
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


@everywhere(np.array_equal)
def array_equal(a1: Any, a2: Any, equal_nan: Any = False) -> bool:
    x, y = operands(a1, a2)
    if x.shape != y.shape:
        return False
    return bool(((x == y) | ((x != x) & (y != y)) if equal_nan else x == y).all())


@everywhere(np.array_equiv)
def array_equiv(a1: Any, a2: Any) -> bool:
    x, y = operands(a1, a2)
    pairs = zip(x.shape[::-1], y.shape[::-1], strict=False)
    return all(m == n or 1 in (m, n) for m, n in pairs) and bool((x == y).all())


def _equal_to(infinity: float) -> Callable[..., Array]:
    return lambda x, out=None: deliver(ordered(operand(x)) == infinity, out)


everywhere(np.isposinf)(_equal_to(math.inf))
everywhere(np.isneginf)(_equal_to(-math.inf))
everywhere(np.isreal)(lambda x: operand(x).imag == 0)
everywhere(np.iscomplex)(lambda x: operand(x).imag != 0)
