"""Statistical functions."""

import math
from typing import Any, Literal

from .._core import dtypes
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import DType
from .._core.protocol import Axes, Reduction
from . import arguments, primitives
from .arguments import as_axes
from .creation import full
from .interchange import as_array
from .manipulation import concat

AxisLike = int | tuple[int, ...] | None

_IDENTITIES = {"sum": 0, "prod": 1, "all": True, "any": False}


def reduce(
    kind: Reduction,
    x: Array,
    axes: Axes,
    keepdims: bool,
    dtype: DType,
    parameter: float = 0.0,
    source: DType | None = None,
) -> Array:
    """Run a reduction whose arguments have been checked, on `x` as `source` if that is given."""
    if x.size:
        source = x.dtype if source is None else source
        return primitives.reduce(kind, x, source, axes, keepdims, dtype, parameter)
    lengths = [1 if axis in axes else length for axis, length in enumerate(x.shape)]
    shape = tuple([length for axis, length in enumerate(lengths) if keepdims or axis not in axes])
    if 0 in shape:
        return primitives.full(shape, dtype, x.device)
    return primitives.full(shape, dtype, x.device, dtype.type(_of_nothing(kind, dtype, parameter)))


def _of_nothing(kind: Reduction, dtype: DType, parameter: float) -> complex:
    if kind == "norm":
        return math.inf if parameter < 0 else 0
    return _IDENTITIES.get(kind, complex(math.nan, math.nan) if dtype.kind == "c" else math.nan)


def require_candidates(name: str, x: Array, axes: Axes) -> None:
    """Check that there are ordered elements to choose among."""
    arguments.require_ordered(name, x)
    if x.size == 0 and 0 in [x.shape[axis] for axis in axes]:
        raise ValueError(f"{name} has no answer along an empty axis of shape {x.shape}")


def _total_dtype(x: Array, dtype: DType | None) -> DType:
    if dtype is not None:
        dtype = arguments.as_dtype(dtype, x.device)
        arguments.require_castable(x.dtype, dtype)
        return dtype
    wider = dtypes.row_of(x.dtype).accumulator
    return x.dtype if wider is None else wider


def _total(kind: Reduction, x: Array, axis: AxisLike, dtype: DType | None, keep: bool) -> Array:
    x = as_array(x)
    dtype = _total_dtype(x, dtype)
    if dtype.kind == "b":
        kind = "any" if kind == "sum" else "all"
    terms = dtype if dtypes.is_half(dtype) else None
    return reduce(kind, x, as_axes(axis, x.ndim), keep, dtype, source=terms)


@remembered(1)
def sum(
    x: Array, /, *, axis: AxisLike = None, dtype: DType | None = None, keepdims: bool = False
) -> Array:
    """The sum over axes. Narrow integers widen to 64 bits unless `dtype` says otherwise."""
    return _total("sum", x, axis, dtype, keepdims)


@remembered(1)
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


@remembered(1)
def max(x: Array, /, *, axis: AxisLike = None, keepdims: bool = False) -> Array:
    """The largest value over axes, or NaN if there is one."""
    return _extreme("max", x, axis, keepdims)


@remembered(1)
def min(x: Array, /, *, axis: AxisLike = None, keepdims: bool = False) -> Array:
    """The smallest value over axes, or NaN if there is one."""
    return _extreme("min", x, axis, keepdims)


@remembered(1)
def mean(x: Array, /, *, axis: AxisLike = None, keepdims: bool = False) -> Array:
    """The arithmetic mean over axes, which is NaN for no elements."""
    x = as_array(x)
    return reduce("mean", x, as_axes(axis, x.ndim), keepdims, arguments.floating_dtype(x))


def _spread(kind: Reduction, x: Array, axis: AxisLike, correction: Any, keepdims: bool) -> Array:
    x = as_array(x)
    axes, source = as_axes(axis, x.ndim), arguments.floating_dtype(x)
    return reduce(kind, x, axes, keepdims, dtypes.real_of(source), float(correction), source)


@remembered(1)
def var(
    x: Array, /, *, axis: AxisLike = None, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The variance over axes: squared deviations summed, over their count less `correction`."""
    return _spread("var", x, axis, correction, keepdims)


@remembered(1)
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
    terms = arguments.cast(x, dtype) if dtypes.is_half(dtype) else x
    result = primitives.scan(terms, kind == "prod", axis, dtype)
    if not initial:
        return result
    shape = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    return concat([full(shape, kind == "prod", dtype=dtype, device=x.device), result], axis=axis)


@remembered(1)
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


@remembered(1)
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
