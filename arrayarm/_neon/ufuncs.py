"""Elementwise operations by NumPy's loops, corrected where NumPy departs from the standard."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.operations import Op
from .._core.protocol import HostArray

Function = Callable[..., Any]


def _floor_divide(x1: HostArray, x2: HostArray) -> Any:
    quotient = np.floor_divide(x1, x2)
    if quotient.dtype.kind == "f" and (is_infinite := np.isinf(x1) | np.isinf(x2)).any():
        return np.where(is_infinite, x1 / x2, quotient)
    return quotient


def _pow(x1: HostArray, x2: HostArray) -> Any:
    power = np.power(x1, x2)
    # NumPy takes a square root for a constant 0.5, which differs at -0 and -inf.
    if power.dtype.kind == "f" and (is_root := x2 == 0.5).any():
        return np.where(is_root & ((x1 == 0) | np.isinf(x1)), np.abs(x1), power)
    return power


def _expm1(x: HostArray) -> Any:
    result = np.expm1(x)
    if x.dtype.kind != "c":
        return result
    result = np.where(np.isfinite(x) & np.isfinite(result), result, np.exp(x) - 1)
    np.add(result.real, 0.0, out=result.real)  # the real part of expm1(-0 + 0j) is +0
    return result


def _log1p(x: HostArray) -> Any:
    if x.dtype.kind != "c":
        return np.log1p(x)
    shifted = np.array(x)
    shifted.real += 1
    result = np.asarray(np.log(shifted))
    # Near zero, adding 1 would round the real part away.
    near_zero = np.log1p(x.real * (2 + x.real) + x.imag * x.imag) / 2
    np.copyto(result.real, near_zero, where=np.abs(x) < 0.5)
    return result


def _tanh(x: HostArray) -> Any:
    result = np.asarray(np.tanh(x))
    if x.dtype.kind == "c":
        np.copyto(result.imag, np.copysign(0, x.imag), where=np.isinf(x.real))
        np.copyto(result.real, x.real, where=x.real == 0)
    return result


def _sign(x: HostArray) -> Any:
    if x.dtype.kind != "c":
        return np.sign(x)
    return np.where(np.isnan(x), x.dtype.type(complex(np.nan, np.nan)), np.sign(x))


def _round(x: HostArray) -> Any:
    return np.rint(x) if x.dtype.kind in "fc" else x.copy()


_CORRECTED: dict[str, Function] = {
    "expm1": _expm1,
    "floor_divide": _floor_divide,
    "log1p": _log1p,
    "pow": _pow,
    "round": _round,
    "sign": _sign,
    "tanh": _tanh,
}


@functools.cache
def find(op: Op) -> Function:
    """A function of host arrays and scalars that computes `op`."""
    if not op.special:
        return _CORRECTED.get(op.name) or getattr(np, op.name)
    try:
        from scipy import special
    except ImportError:
        raise ImportError(f"special.{op.name} needs SciPy on the cpu: pip install scipy") from None
    function: Function = getattr(special, op.name)
    if op.arity == 1:
        return function
    # SciPy's float32 loops of these lose most of their digits. The caller rounds the result.
    return functools.partial(function, dtype=np.float64)
