"""Statistical functions."""

from typing import Any, Literal

from .. import _fusion
from .._array import Array, new_array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.protocol import Axes, Reduction
from . import arguments
from .arguments import as_array, as_axes
from .creation import full
from .manipulation import concat

AxisLike = int | tuple[int, ...] | None


def reduce(
    kind: Reduction, x: Array, axes: Axes, keepdims: bool, dtype: DType, parameter: float = 0.0
) -> Array:
    """Run a reduction whose arguments have been checked."""
    data = _fusion.reduce(kind, x, axes, dtype, parameter)
    if keepdims:
        shape = tuple([1 if axis in axes else length for axis, length in enumerate(x.shape)])
        data = x._device._backend.reshape(data, shape)
    return new_array(data, x._device)


def require_candidates(name: str, x: Array, axes: Axes) -> None:
    """Check that there are ordered elements to choose among."""
    data = x._data
    if data.dtype.kind == "c":
        arguments.require_ordered(name, x)
    if data.size == 0 and 0 in [data.shape[axis] for axis in axes]:
        raise ValueError(f"{name} has no answer along an empty axis of shape {data.shape}")


def _total_dtype(x: Array, dtype: DType | None) -> DType:
    if dtype is not None:
        dtype = arguments.as_dtype(dtype, x._device)
        arguments.require_castable(x.dtype, dtype)
        return dtype
    kind = x.dtype.kind
    return x.dtype if kind in "fc" else dtypes.uint64 if kind == "u" else dtypes.int64


def _total(kind: Reduction, x: Array, axis: AxisLike, dtype: DType | None, keep: bool) -> Array:
    x = as_array(x)
    dtype = _total_dtype(x, dtype)
    if dtype.kind == "b":
        kind = "any" if kind == "sum" else "all"
    return reduce(kind, x, as_axes(axis, x.ndim), keep, dtype)


def sum(
    x: Array, /, *, axis: AxisLike = None, dtype: DType | None = None, keepdims: bool = False
) -> Array:
    """The sum over axes. Narrow integers widen to 64 bits unless `dtype` says otherwise."""
    return _total("sum", x, axis, dtype, keepdims)


def prod(
    x: Array, /, *, axis: AxisLike = None, dtype: DType | None = None, keepdims: bool = False
) -> Array:
    """The product over axes. Narrow integers widen to 64 bits unless `dtype` says otherwise."""
    return _total("prod", x, axis, dtype, keepdims)


def _extreme(kind: Reduction, x: Array, axis: AxisLike, keepdims: bool) -> Array:
    x = as_array(x)
    axes = as_axes(axis, x.ndim)
    require_candidates(kind, x, axes)
    return reduce(kind, x, axes, keepdims, x.dtype)


def max(x: Array, /, *, axis: AxisLike = None, keepdims: bool = False) -> Array:
    """The largest value over axes, or NaN if there is one."""
    return _extreme("max", x, axis, keepdims)


def min(x: Array, /, *, axis: AxisLike = None, keepdims: bool = False) -> Array:
    """The smallest value over axes, or NaN if there is one."""
    return _extreme("min", x, axis, keepdims)


def mean(x: Array, /, *, axis: AxisLike = None, keepdims: bool = False) -> Array:
    """The arithmetic mean over axes, which is NaN for no elements."""
    x = as_array(x)
    dtype = x.dtype if x.dtype.kind in "fc" else x._device._float
    return reduce("mean", x, as_axes(axis, x.ndim), keepdims, dtype)


def _spread(kind: Reduction, x: Array, axis: AxisLike, correction: Any, keepdims: bool) -> Array:
    x = arguments.floating(as_array(x))
    axes = as_axes(axis, x.ndim)
    return reduce(kind, x, axes, keepdims, dtypes.real_of(x.dtype), float(correction))


def var(
    x: Array, /, *, axis: AxisLike = None, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The variance over axes: squared deviations summed, over their count less `correction`."""
    return _spread("var", x, axis, correction, keepdims)


def std(
    x: Array, /, *, axis: AxisLike = None, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The square root of `var`."""
    return _spread("std", x, axis, correction, keepdims)


def _running(
    kind: Literal["sum", "prod"], x: Array, axis: int | None, dtype: DType | None, initial: bool
) -> Array:
    x = as_array(x)
    if x.ndim == 0:
        x = x[None]
    if axis is None and x.ndim > 1:
        raise ValueError(f"cumulative_{kind} needs an axis for an array of shape {x.shape}")
    axis = arguments.as_axis(axis or 0, x.ndim)
    dtype = _total_dtype(x, dtype)
    if dtype.kind == "b":
        raise TypeError(f"cumulative_{kind} needs a numeric dtype, not bool")
    data = arguments.cast(x, dtype)._computed()
    result = new_array(x._device._backend.scan(kind, data, axis), x._device)
    if not initial:
        return result
    shape = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    return concat([full(shape, kind == "prod", dtype=dtype, device=x._device), result], axis=axis)


def cumulative_sum(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sum along an axis, after a leading 0 if `include_initial`."""
    return _running("sum", x, axis, dtype, include_initial)


def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Array:
    """The running product along an axis, after a leading 1 if `include_initial`."""
    return _running("prod", x, axis, dtype, include_initial)
