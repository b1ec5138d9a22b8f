"""NumPy's function for each elementwise operation, corrected where it departs from the standard."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.dtypes import DType
from .._core.operations import Op
from .._core.protocol import HostArray

Function = Callable[..., Any]


def _expm1(x: HostArray) -> Any:
    result = np.expm1(x)
    result = np.where(np.isfinite(x) & np.isfinite(result), result, np.exp(x) - 1)
    np.add(result.real, 0.0, out=result.real)  # the real part of expm1(-0 + 0j) is +0
    return result


def _log1p(x: HostArray) -> Any:
    shifted = np.array(x)
    shifted.real += 1
    result = np.asarray(np.log(shifted))
    # Near zero, adding 1 would round the real part away.
    near_zero = np.log1p(x.real * (2 + x.real) + x.imag * x.imag) / 2
    np.copyto(result.real, near_zero, where=np.abs(x) < 0.5)
    return result


def _tanh(x: HostArray) -> Any:
    result = np.asarray(np.tanh(x))
    np.copyto(result.imag, np.copysign(0, x.imag), where=np.isinf(x.real))
    np.copyto(result.real, x.real, where=x.real == 0)
    return result


def _sign(x: HostArray) -> Any:
    # NumPy divides by a magnitude that may have overflowed, or be subnormal and short of digits.
    size, info = np.abs(x), np.finfo(x.dtype)
    x = np.where(np.isinf(size) & np.isfinite(x), x / 2, x)
    x = np.where((size > 0) & (size < info.smallest_normal), x * (1 / info.eps), x)
    return np.where(np.isnan(x), x.dtype.type(complex(np.nan, np.nan)), np.sign(x))


_CORRECTED_COMPLEX: dict[str, Function] = {
    "expm1": _expm1,
    "log1p": _log1p,
    "sign": _sign,
    "tanh": _tanh,
}


def uncorrected(op: Op, dtype: DType) -> np.ufunc | None:
    """The ufunc whose inner loop can serve as it is. SciPy's loops may call into Python."""
    if op.special or (dtype.kind == "c" and op.name in _CORRECTED_COMPLEX):
        return None
    ufunc: np.ufunc = getattr(np, "rint" if op.name == "round" else op.name)
    return ufunc


@functools.cache
def find(op: Op, dtype: DType) -> Function:
    """A function of host arrays that computes `op`."""
    if not op.special:
        return uncorrected(op, dtype) or _CORRECTED_COMPLEX[op.name]
    try:
        from scipy import special
    except ImportError:
        raise ImportError(f"special.{op.name} needs SciPy on the cpu: pip install scipy") from None
    function: Function = getattr(special, op.name)
    if op.arity == 1:
        return function
    # SciPy's float32 loops of these lose most of their digits. The caller rounds the result.
    return functools.partial(function, dtype=np.float64)
