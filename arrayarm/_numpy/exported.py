"""The functions of NumPy's that `arrayarm` itself has, since SciPy, xarray and Dask look there.

They take any data that `asarray` does, always run our own code, and give one of our arrays.
"""

import importlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from .._api.creation import asarray
from .._api.interchange import as_array
from .._core.array import Array
from .registry import OWN

Axis: TypeAlias = int | Sequence[int] | None


@cache
def _own(function: Callable[..., Any]) -> Callable[..., Array]:
    importlib.import_module(f"{__package__}.table")  # only now, since it would slow the import
    return OWN[function].function


def bincount(x: Array, /, weights: Array | None = None, minlength: int = 0) -> Array:
    """How often each of 0, 1, ..., max(x) occurs in a vector of integers.

    With `weights`, the sum of each value's weights instead, in the device's default real dtype.
    The result has at least `minlength` elements.
    """
    x = asarray(x)
    return _own(np.bincount)(x, None if weights is None else as_array(weights, x.device), minlength)


def einsum(subscripts: str, /, *operands: Array) -> Array:
    """Sum products of the operands as `subscripts` says, for example "ij,jk->ik"."""
    return _own(np.einsum)(subscripts, *map(asarray, operands))


def pad(x: Array, /, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Array:
    """Extend `x` before and after each axis, as `numpy.pad` does.

    `pad_width` and `constant_values` are one number, one (before, after) pair, or a pair for each
    axis.
    """
    options = {"constant_values": constant_values} if mode == "constant" else {}
    return _own(np.pad)(asarray(x), pad_width, mode, **options)


def transpose(x: Array, /, axes: Sequence[int] | None = None) -> Array:
    """A view of `x` with its axes in the order `axes`, or reversed."""
    return _own(np.transpose)(asarray(x), axes)


def median(x: Array, /, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The median over `axis`: NaN where there is a NaN or no element."""
    return _own(np.median)(asarray(x), axis, keepdims=keepdims)


def nanmedian(x: Array, /, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The median over `axis` of the elements that are not NaN, or NaN if there is none."""
    return _own(np.nanmedian)(asarray(x), axis, keepdims=keepdims)


def nansum(x: Array, /, axis: Axis = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The sum over `axis`, counting NaN as 0."""
    return _own(np.nansum)(asarray(x), axis, dtype, keepdims=keepdims)


def nanprod(x: Array, /, axis: Axis = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The product over `axis`, counting NaN as 1."""
    return _own(np.nanprod)(asarray(x), axis, dtype, keepdims=keepdims)


def nanmean(x: Array, /, axis: Axis = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The mean over `axis` of the elements that are not NaN, or NaN if there is none."""
    return _own(np.nanmean)(asarray(x), axis, dtype, keepdims=keepdims)


def nanvar(
    x: Array, /, axis: Axis = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
) -> Array:
    """The variance over `axis` of the elements that are not NaN; NaN for `ddof` or fewer."""
    return _own(np.nanvar)(asarray(x), axis, dtype, ddof=ddof, keepdims=keepdims)


def nanstd(
    x: Array, /, axis: Axis = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
) -> Array:
    """The square root of `nanvar`."""
    return _own(np.nanstd)(asarray(x), axis, dtype, ddof=ddof, keepdims=keepdims)


def nanmin(x: Array, /, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The least element along `axis` that is not NaN, or NaN if there is none."""
    return _own(np.nanmin)(asarray(x), axis, keepdims=keepdims)


def nanmax(x: Array, /, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The greatest element along `axis` that is not NaN, or NaN if there is none."""
    return _own(np.nanmax)(asarray(x), axis, keepdims=keepdims)


def nanargmin(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first `nanmin`. Raises ValueError where every element is NaN."""
    return _own(np.nanargmin)(asarray(x), axis, keepdims=keepdims)


def nanargmax(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first `nanmax`. Raises ValueError where every element is NaN."""
    return _own(np.nanargmax)(asarray(x), axis, keepdims=keepdims)
