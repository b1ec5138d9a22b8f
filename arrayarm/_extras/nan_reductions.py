"""Reductions that ignore NaN, with NumPy's arguments and results, but not its warnings."""

from collections.abc import Callable
from math import inf, nan
from typing import Any

import numpy as np

from .._api import data_types, elementwise, searching, statistical, utility
from .._core.array import Array
from .._core.dtypes import real_of
from .common import Axis, as_array, as_axes, as_floating


def replace_nan(x: Array, value: float) -> Array:
    x = as_array(x)
    return searching.where(elementwise.isnan(x), value, x) if x.dtype.kind in "fc" else x


def nansum(x: Array, /, axis: Axis = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The sum over `axis`, counting NaN as 0."""
    return replace_nan(x, 0).sum(axis, dtype, keepdims=keepdims)


def nanprod(x: Array, /, axis: Axis = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The product over `axis`, counting NaN as 1."""
    dtype = None if dtype is None else np.dtype(dtype)
    return statistical.prod(replace_nan(x, 1), axis=as_axes(axis), dtype=dtype, keepdims=keepdims)


def nanmean(x: Array, /, axis: Axis = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The mean over `axis` of the elements that are not NaN, or NaN if there is none."""
    x = _floating(x, dtype)
    return nansum(x, axis, keepdims=keepdims) / _count(x, axis, keepdims)


def nanvar(
    x: Array, /, axis: Axis = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
) -> Array:
    """The variance over `axis` of the elements that are not NaN; NaN for `ddof` or fewer."""
    x = _floating(x, dtype)
    squares = elementwise.square(elementwise.abs(x - nanmean(x, axis, keepdims=True)))
    total = searching.where(elementwise.isnan(x), 0.0, squares).sum(axis, keepdims=keepdims)
    freedom = _count(x, axis, keepdims) - float(ddof)
    return searching.where(freedom > 0, total / freedom, nan)


def nanstd(
    x: Array, /, axis: Axis = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
) -> Array:
    """The square root of `nanvar`."""
    return elementwise.sqrt(nanvar(x, axis, dtype, ddof=ddof, keepdims=keepdims))


def nanmin(x: Array, /, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The least element along `axis` that is not NaN, or NaN if there is none."""
    return _extreme(statistical.min, inf, as_array(x), axis, keepdims)


def nanmax(x: Array, /, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The greatest element along `axis` that is not NaN, or NaN if there is none."""
    return _extreme(statistical.max, -inf, as_array(x), axis, keepdims)


def nanargmin(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first `nanmin`. Raises ValueError where every element is NaN."""
    return _position(nanmin, as_array(x), axis, keepdims)


def nanargmax(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first `nanmax`. Raises ValueError where every element is NaN."""
    return _position(nanmax, as_array(x), axis, keepdims)


def _floating(x: Array, dtype: Any) -> Array:
    if dtype is not None:
        dtype = np.dtype(dtype)
        if dtype.kind not in "fc":
            raise TypeError(f"dtype must be floating, not {dtype}")
    return as_floating(as_array(x), dtype)


def _count(x: Array, axis: Axis, keepdims: bool) -> Array:
    count = searching.count_nonzero(~elementwise.isnan(x), axis=as_axes(axis), keepdims=keepdims)
    return data_types.astype(count, real_of(x.dtype))


def _extreme(
    reduce: Callable[..., Array], loser: float, x: Array, axis: Axis, keepdims: bool
) -> Array:
    best = reduce(replace_nan(x, loser), axis=as_axes(axis), keepdims=keepdims)
    if x.dtype.kind != "f":
        return best
    return searching.where(elementwise.isnan(x).all(axis, keepdims=keepdims), nan, best)


def _position(extreme: Callable[..., Array], x: Array, axis: int | None, keepdims: bool) -> Array:
    best = extreme(x, axis, keepdims=True)
    if utility.any(elementwise.isnan(best)):
        raise ValueError("All-NaN slice encountered, which has no least or greatest element")
    return searching.argmax(x == best, axis=axis, keepdims=keepdims)
