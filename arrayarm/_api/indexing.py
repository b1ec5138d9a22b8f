"""Indexing functions."""

from .._core.array import Array
from .._core.dtypes import int64
from . import subscript
from .arguments import as_axis, cast
from .creation import asarray, iota
from .interchange import as_array

_WHOLE = slice(None)


def _indices_for(x: Array, indices: Array) -> Array:
    if type(indices) is not Array:
        indices = asarray(indices, device=x.device)
        if indices.size == 0:  # an empty list has no dtype of its own
            return cast(indices, int64)
    return subscript.as_indices(indices)


def take(x: Array, indices: Array, /, *, axis: int | None = None) -> Array:
    """The elements of `x` at `indices` along an axis, which only a vector may leave out."""
    x = as_array(x)
    if axis is None and x.ndim != 1:
        raise ValueError(f"take needs an axis for an array of shape {x.shape}")
    position = as_axis(axis or 0, x.ndim)
    return x[(*(_WHOLE,) * position, _indices_for(x, indices))]


def take_along_axis(x: Array, indices: Array, /, *, axis: int = -1) -> Array:
    """For each line of `x` along `axis`, its elements at the matching line of `indices`."""
    x = as_array(x)
    indices = _indices_for(x, indices)
    if indices.ndim != x.ndim:
        raise ValueError(f"indices of shape {indices.shape} need as many axes as shape {x.shape}")
    position = as_axis(axis, x.ndim)
    return x[
        tuple(
            indices
            if other == position
            else iota(length, x.device)[(..., *(None,) * (x.ndim - 1 - other))]
            for other, length in enumerate(x.shape)
        )
    ]
