"""Weighted averages, covariance and correlation."""

from typing import Any

import numpy as np

from .._api import arguments, elementwise, manipulation
from .._core.array import Array
from .halves import in_float32
from .operands import Axis, cast, common_dtype, device_of, dtype_on, floating, operand
from .registry import everywhere
from .shapes import atleast_2d


@everywhere(np.average)
@in_float32
def average(
    a: Any, axis: Axis = None, weights: Any = None, returned: Any = False, *, keepdims: Any = False
) -> Any:
    x = operand(a, device_of(a, weights))
    if weights is None:
        mean = x.mean(axis, keepdims=keepdims)
        total = operand(x.size / max(mean.size, 1), x.device).astype(mean.dtype) if returned else x
    else:
        w = _spread_over(x, operand(weights, x.device), axis)
        dtype = common_dtype(x, w, *([x.device._float] if x.dtype.kind in "biu" else []))
        total = w.sum(axis, dtype, keepdims=keepdims)
        if not total.all():
            raise ZeroDivisionError("the weights sum to zero, so they cannot be normalised")
        mean = (cast(x, dtype) * w).sum(axis, keepdims=keepdims) / total
    return (mean, manipulation.broadcast_to(total, mean.shape).copy()) if returned else mean


def _spread_over(x: Array, weights: Array, axis: Axis) -> Array:
    if weights.shape == x.shape:
        return weights
    if axis is None:
        raise TypeError(f"weights of shape {weights.shape} need an axis of shape {x.shape}")
    axes = arguments.as_ordered_axes(axis, x.ndim)
    if weights.shape != tuple([x.shape[k] for k in axes]):
        raise ValueError(f"weights of shape {weights.shape} do not suit axis {axis} of {x.shape}")
    widened = weights[(..., *(None,) * (x.ndim - len(axes)))]
    return manipulation.moveaxis(widened, tuple(range(len(axes))), axes)


def _variables(m: Any, y: Any, rowvar: Any, dtype: Any) -> Array:
    """A matrix with a row for each variable."""
    device = device_of(m, y)
    given = [operand(each, device) for each in ((m,) if y is None else (m, y))]
    if any(x.ndim > 2 for x in given):
        raise ValueError("variables come as vectors or matrices")
    dtype = common_dtype(*given, device._float) if dtype is None else dtype_on(device, dtype)
    first, *others = (cast(atleast_2d(x), dtype) for x in given)
    first = first if rowvar or given[0].ndim == 1 else first.T
    others = [x if rowvar or len(x) == 1 else x.T for x in others]
    return manipulation.concat([first, *others]) if others else first


def _observation_weights(name: str, weights: Any, rows: Array) -> Array:
    w = floating(operand(weights, rows.device), float)
    if name == "fweights" and (w != elementwise.round(w)).any():
        raise TypeError("fweights must be whole numbers")
    if w.shape != rows.shape[1:]:
        raise RuntimeError(f"{name} must be a vector with one weight for each observation")
    if (w < 0).any():
        raise ValueError(f"{name} cannot be negative")
    return w


@everywhere(np.cov)
def cov(
    m: Any,
    y: Any = None,
    rowvar: Any = True,
    bias: Any = False,
    ddof: Any = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> Array:
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"ddof must be a whole number, not {ddof}")
    ddof = (0 if bias else 1) if ddof is None else int(ddof)
    rows = _variables(m, y, rowvar, dtype)
    freedom: Any = max(rows.shape[1] - ddof, 0)
    if fweights is None and aweights is None:
        weighted = centred = rows - rows.mean(1, keepdims=True)
    else:
        counts = 1.0 if fweights is None else _observation_weights("fweights", fweights, rows)
        trust = 1.0 if aweights is None else _observation_weights("aweights", aweights, rows)
        w = operand(counts * trust)
        centred = rows - cast(average(rows, 1, w, keepdims=True), rows.dtype)
        weighted = centred * w
        freedom = elementwise.maximum(w.sum() - ddof * (w * trust).sum() / w.sum(), 0)
    covariance: Array = centred @ weighted.T.conj() / freedom
    return covariance.squeeze()


@everywhere(np.corrcoef)
def corrcoef(x: Any, y: Any = None, rowvar: Any = True, *, dtype: Any = None) -> Array:
    covariance = cov(x, y, rowvar, dtype=dtype)
    if not covariance.ndim:
        return covariance / covariance
    spread = elementwise.sqrt(covariance.diagonal().real)
    result = covariance / spread[:, None] / spread
    for part in (result.real, result.imag) if result.dtype.kind == "c" else (result,):
        part[...] = elementwise.clip(part, -1, 1)  # rounding can carry it past
    return result
