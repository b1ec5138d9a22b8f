"""Searching functions."""

from typing import Literal

from .._array import Array, Scalar, new_array
from .._core import dtypes
from .._core.protocol import Reduction
from . import arguments, dispatch
from .arguments import as_array, cast
from .creation import iota
from .manipulation import flatten
from .statistical import AxisLike, reduce, require_candidates


def _position(kind: Reduction, x: Array, axis: int | None, keepdims: bool) -> Array:
    x = as_array(x)
    ndim = x._data.ndim
    axes = arguments.ALL_AXES[ndim] if axis is None else (arguments.as_axis(axis, ndim),)
    require_candidates(kind, x, axes)
    return reduce(kind, x, axes, keepdims, dtypes.int64)


def argmax(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The index of the first largest value, or first NaN, along an axis or in row-major order."""
    return _position("argmax", x, axis, keepdims)


def argmin(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The index of the first smallest value, or first NaN, along an axis or in row-major order."""
    return _position("argmin", x, axis, keepdims)


def count_nonzero(x: Array, /, *, axis: AxisLike = None, keepdims: bool = False) -> Array:
    """The number of elements that are not zero, over axes."""
    x = cast(as_array(x), dtypes.bool_)
    return reduce("sum", x, arguments.as_axes(axis, x.ndim), keepdims, dtypes.int64)


def _true_positions(mask: Array) -> Array:
    if (positions := arguments.shortcut("nonzero", mask)) is not None:
        return positions
    if mask.size == 0:
        return iota(0, mask._device)
    backend = mask._device._backend
    counts = new_array(backend.scan("sum", cast(mask, dtypes.int64)._computed(), 0), mask._device)
    return searchsorted(counts, iota(int(counts[-1, ...]), mask._device), side="right")


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """The indices of the elements that are not zero, an array an axis, in row-major order."""
    x = as_array(x)
    if x.ndim == 0:
        raise ValueError("nonzero needs at least one axis: reshape a 0-d array to (1,)")
    positions = _true_positions(flatten(cast(x, dtypes.bool_)))
    indices = []
    for length in x.shape[:0:-1]:
        indices.append(positions % length)
        positions = positions // length
    return (positions, *reversed(indices))


def searchsorted(
    x1: Array,
    x2: Array | float,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: Array | None = None,
) -> Array:
    """Where each of `x2` would go in the ascending vector `x1`, or in `x1[sorter]`."""
    arguments.require_choice("side", side, ("left", "right"))
    haystack, needles = arguments.as_arrays(x1, x2)
    if haystack.ndim != 1:
        raise ValueError(f"searchsorted searches a vector, not shape {haystack.shape}")
    if sorter is not None:
        if as_array(sorter, haystack._device).shape != haystack.shape:
            raise ValueError(f"sorter must have the shape {haystack.shape} of the vector")
        haystack = haystack[sorter]
    haystack, needles = comparable(haystack, needles, dispatch.weak_kind(x2))
    arguments.require_ordered("searchsorted", haystack)
    backend = haystack._device._backend
    data = backend.searchsorted(haystack._computed(), needles._computed(), side)
    return new_array(data, haystack._device)


def comparable(x: Array, other: Array, weak_kind: str | None) -> tuple[Array, Array]:
    """The two in one dtype. `other` keeps to the precision of `x` if it was a Python float."""
    if weak_kind is not None and x.dtype.kind in "fc":
        dtype = dispatch.common_dtype(x._device, (x.dtype, weak_kind))
    else:
        dtype = arguments.promote(x._device, x.dtype, other.dtype)
    if dtype.kind == "f" and {x.dtype.kind, other.dtype.kind} == {"i", "u"}:
        # Floats would round 64-bit integers, so use uint64 where no value is negative.
        signed = x if x.dtype.kind == "i" else other
        if not count_nonzero(signed < 0):
            dtype = dtypes.uint64
    return cast(x, dtype), cast(other, dtype)


def where(condition: Array, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1` where `condition` is true, and `x2` elsewhere."""
    return dispatch.where(condition, x1, x2)
