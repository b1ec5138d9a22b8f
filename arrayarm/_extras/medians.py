"""NumPy's `median` and `nanmedian`."""

import math

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._api import creation, elementwise, indexing, manipulation, searching, sorting
from .._core.array import Array
from .common import Axis, as_array, as_floating


def median(x: Array, /, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The median over `axis`: NaN where there is a NaN or no element."""
    rows, shape = _sorted_rows(x, axis, keepdims)
    length = rows.shape[-1]
    middle = _midpoint(rows[..., (length - 1) // 2], rows[..., length // 2])
    return manipulation.reshape(
        searching.where(elementwise.isnan(rows[..., -1]), np.nan, middle), shape
    )


def nanmedian(x: Array, /, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The median over `axis` of the elements that are not NaN, or NaN if there is none."""
    rows, shape = _sorted_rows(x, axis, keepdims)
    count = elementwise.maximum(
        searching.count_nonzero(~elementwise.isnan(rows), axis=-1, keepdims=True), 1
    )
    low = indexing.take_along_axis(rows, (count - 1) // 2, axis=-1)
    high = indexing.take_along_axis(rows, count // 2, axis=-1)
    return manipulation.reshape(_midpoint(low, high), shape)


def _sorted_rows(x: Array, axis: Axis, keepdims: bool) -> tuple[Array, tuple[int, ...]]:
    """One sorted row for each result, with its NaNs last, and the shape of the results."""
    x = as_array(x)
    if x.dtype.kind == "c":
        raise TypeError(f"a median needs real numbers, not {x.dtype}")
    x = as_floating(x)
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    kept = [index for index in range(x.ndim) if index not in axes]
    outer = tuple(x.shape[index] for index in kept)
    length = math.prod(x.shape[index] for index in axes)
    shape = tuple(1 if index in axes else n for index, n in enumerate(x.shape))
    if length == 0:
        rows = creation.full((*outer, 1), np.nan, dtype=x.dtype, device=x.device)
    else:
        rows = manipulation.reshape(manipulation.permute_dims(x, (*kept, *axes)), (*outer, length))
    return sorting.sort(rows, axis=-1, stable=False), shape if keepdims else outer


def _midpoint(low: Array, high: Array) -> Array:
    total = low + high
    # Halving first avoids overflow, but would lose the last bit of subnormal numbers.
    return searching.where(elementwise.isinf(total), low / 2 + high / 2, total / 2)
