"""Utility functions."""

from .._core import dtypes
from .._core.array import Array
from .._core.dispatch import remembered
from . import primitives
from .arguments import as_axes, as_axis, as_integer
from .interchange import as_array, as_arrays
from .manipulation import along, broadcast_to, concat
from .statistical import AxisLike, reduce


@remembered(1)
def all(x: Array, /, *, axis: AxisLike = None, keepdims: bool = False) -> Array:
    """Whether no element over the axes is zero."""
    x = as_array(x)
    return reduce("all", x, as_axes(axis, x.ndim), keepdims, dtypes.bool_)


@remembered(1)
def any(x: Array, /, *, axis: AxisLike = None, keepdims: bool = False) -> Array:
    """Whether some element over the axes is not zero."""
    x = as_array(x)
    return reduce("any", x, as_axes(axis, x.ndim), keepdims, dtypes.bool_)


def diff(
    x: Array,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: Array | None = None,
    append: Array | None = None,
) -> Array:
    """The `n`-th forward difference along an axis, after joining `prepend` and `append` to it."""
    x = as_array(x)
    axis, n = as_axis(axis, x.ndim), as_integer("n", n)
    if n < 0:
        raise ValueError(f"the order of a difference cannot be negative, but got {n}")
    result = x
    if prepend is not None or append is not None:
        edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        parts = as_arrays(*(part for part in (prepend, x, append) if part is not None))
        result = concat([p if p.ndim else broadcast_to(p, edge) for p in parts], axis=axis)
    for _ in range(min(n, result.shape[axis])):
        later, earlier = result[along(axis, slice(1, None))], result[along(axis, slice(-1))]
        result = later != earlier if result.dtype.kind == "b" else later - earlier
    return primitives.copy(x) if result is x else result
