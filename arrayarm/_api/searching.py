"""Searching functions."""

from typing import Literal

from .._core import dtypes
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import Scalar
from .._core.protocol import Reduction
from . import arguments, dispatch, primitives
from .arguments import cast
from .interchange import as_array, as_arrays
from .manipulation import flatten
from .statistical import AxisLike, reduce, require_candidates


def _position(kind: Reduction, x: Array, axis: int | None, keepdims: bool) -> Array:
    x = as_array(x)
    ndim = x.ndim
    axes = arguments.ALL_AXES[ndim] if axis is None else (arguments.as_axis(axis, ndim),)
    require_candidates(kind, x, axes)
    return reduce(kind, x, axes, keepdims, dtypes.int64)


@remembered(1)
def argmax(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The index of the first largest value, or first NaN, along an axis or in row-major order."""
    return _position("argmax", x, axis, keepdims)


@remembered(1)
def argmin(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The index of the first smallest value, or first NaN, along an axis or in row-major order."""
    return _position("argmin", x, axis, keepdims)


@remembered(1)
def count_nonzero(x: Array, /, *, axis: AxisLike = None, keepdims: bool = False) -> Array:
    """The number of elements that are not zero, over axes."""
    x = as_array(x)
    axes = arguments.as_axes(axis, x.ndim)
    return reduce("sum", x, axes, keepdims, dtypes.int64, source=dtypes.bool_)


@remembered(1)
def nonzero(x: Array, /) -> tuple[Array, ...]:
    """The indices of the elements that are not zero, an array an axis, in row-major order."""
    x = as_array(x)
    if x.ndim == 0:
        raise ValueError("nonzero needs at least one axis: reshape a 0-d array to (1,)")
    if (found := primitives.nonzero(x)) is not None:
        return found
    (positions,) = nonzero(flatten(x))
    indices = []
    for length in x.shape[:0:-1]:
        indices.append(positions % length)
        positions = positions // length
    return (positions, *reversed(indices))


@remembered(2)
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
    haystack, needles = as_arrays(x1, x2)
    if haystack.ndim != 1:
        raise ValueError(f"searchsorted searches a vector, not shape {haystack.shape}")
    if sorter is not None:
        if as_array(sorter, haystack.device).shape != haystack.shape:
            raise ValueError(f"sorter must have the shape {haystack.shape} of the vector")
        haystack = haystack[sorter]
    if have_no_common_integer(haystack, needles):
        is_beyond, needles = fit_integers(needles, haystack)
        places = searchsorted(cast(haystack, needles.dtype), needles, side=side)
        return where(is_beyond, 0 if haystack.dtype.kind == "u" else haystack.size, places)
    haystack, needles = comparable(haystack, needles, dispatch.weak_kind(x2))
    arguments.require_ordered("searchsorted", haystack)
    return primitives.searchsorted(haystack, needles, side)


def have_no_common_integer(x: Array, other: Array) -> bool:
    """Whether they are integers that would be promoted to floats, which round them."""
    kinds = {x.dtype.kind, other.dtype.kind}
    return kinds == {"i", "u"} and dtypes.uint64 in (x.dtype, other.dtype)


def fit_integers(x: Array, like: Array) -> tuple[Array, Array]:
    """Where `x` is beyond the widest dtype of the kind of `like`, and `x` cast to that."""
    # In either direction, those are the values whose top bit is set.
    is_beyond = cast(x, dtypes.int64) < 0
    return is_beyond, cast(x, dtypes.uint64 if like.dtype.kind == "u" else dtypes.int64)


def comparable(x: Array, other: Array, weak_kind: str | None) -> tuple[Array, Array]:
    """The two in one dtype. `other` keeps to the precision of `x` if it was a Python float."""
    if weak_kind is not None and dtypes.kind_of(x.dtype) in "fc":
        dtype = dispatch.common_dtype(x.device, (x.dtype, weak_kind))
    else:
        dtype = arguments.promote(x.device, x.dtype, other.dtype)
    return cast(x, dtype), cast(other, dtype)


@remembered(3)
def where(condition: Array, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1` where `condition` is true, and `x2` elsewhere."""
    return dispatch.where(condition, x1, x2)
