"""Sorting functions. Both are always stable, and take NaN as the largest value."""

from .._core.array import Array
from .._core.dispatch import remembered
from . import primitives
from .arguments import as_axis, require_ordered
from .interchange import as_array


@remembered(1)
def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """The indices that sort `x` along an axis."""
    x = as_array(x)
    require_ordered("argsort", x)
    return primitives.argsort(x, as_axis(axis, x.ndim), bool(descending))


@remembered(1)
def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """A copy of `x` sorted along an axis."""
    x = as_array(x)
    require_ordered("sort", x)
    return primitives.sort(x, as_axis(axis, x.ndim), bool(descending))
