"""Sorting, partitioning and searching. Every sort is stable, whichever kind is asked for."""

from typing import Any

import numpy as np

from .._api import arguments, indexing, searching, sorting
from .._api.devices import CPU
from .._core import dtypes
from .._core.array import Array
from .._core.dispatch import remembered
from .operands import along, cast, device_of, integers, operand, operands, ordered, parameter
from .registry import LOOPED_FROM, everywhere, off_cpu, require


def _require_plain(kind: Any, order: Any, stable: Any = None) -> None:
    require(order is None, "there are no fields to order by")
    if kind is not None and (stable is not None or str(kind)[:1].lower() not in tuple("qhms")):
        raise ValueError(f"kind must name a sort, and cannot go with stable=, but is {kind!r}")


def order_of(x: Array, axis: int = -1) -> Array:
    """Complex numbers go by their real parts first. Those with a NaN in them come last."""
    if x.dtype.kind != "c":
        return sorting.argsort(x, axis=axis)
    require(x.device is not CPU, "NumPy's loop is quicker")
    return lexsort([x.imag, x.real, x.imag != x.imag, x.real != x.real], axis)


@everywhere(np.argsort)
@remembered(1)
def argsort(
    a: Any, axis: int | None = -1, kind: Any = None, order: Any = None, *, stable: Any = None
) -> Array:
    _require_plain(kind, order, stable)
    return order_of(*along(operand(a), axis))


@everywhere(np.sort)
@remembered(1)
def sort(
    a: Any, axis: int | None = -1, kind: Any = None, order: Any = None, *, stable: Any = None
) -> Array:
    _require_plain(kind, order, stable)
    x = operand(a)
    x, axis = (x.ravel(), 0) if axis is None else (x, axis)
    if x.dtype.kind == "c":
        return indexing.take_along_axis(x, order_of(x, axis), axis=axis)
    return sorting.sort(x, axis=axis)


@off_cpu(np.sort_complex)
def sort_complex(a: Any) -> Array:
    x = sort(a)
    is_narrow = x.dtype.kind in "iu" and x.dtype.itemsize <= 2
    return (
        x if x.dtype.kind == "c" else cast(x, dtypes.complex64 if is_narrow else x.device._complex)
    )


@everywhere(np.lexsort, cpu_from=LOOPED_FROM)
def lexsort(keys: Any, axis: int = -1) -> Array:
    columns = operands(*keys)
    require(columns and columns[0].ndim, "there are no keys with an axis")
    if len({key.shape for key in columns}) > 1:
        raise ValueError("all keys must have the same shape")
    order = order_of(columns[0], axis)
    for key in columns[1:]:
        within = order_of(indexing.take_along_axis(key, order, axis=axis), axis)
        order = indexing.take_along_axis(order, within, axis=axis)
    return order


def _to_partition(a: Any, kth: Any, axis: int | None, kind: Any, order: Any) -> tuple[Array, int]:
    """A sorted array is partitioned at every place, and a GPU sorts about as fast as it selects."""
    require(order is None and kind == "introselect", "such a kind or order")
    x, axis = along(operand(a), axis)
    if x.size and not all(-x.shape[axis] <= k < x.shape[axis] for k in integers(kth)):
        raise ValueError(f"kth {kth} is out of bounds for a length of {x.shape[axis]}")
    return x, axis


@off_cpu(np.partition)
def partition(
    a: Any, kth: Any, axis: int | None = -1, kind: Any = "introselect", order: Any = None
) -> Array:
    return sort(*_to_partition(a, kth, axis, kind, order))


@off_cpu(np.argpartition)
def argpartition(
    a: Any, kth: Any, axis: int | None = -1, kind: Any = "introselect", order: Any = None
) -> Array:
    return order_of(*_to_partition(a, kth, axis, kind, order))


@everywhere(np.searchsorted)
@remembered(2)
def searchsorted(a: Any, v: Any, side: Any = "left", sorter: Any = None) -> Array:
    arguments.require_choice("side", side, ("left", "right"))
    device = device_of(a, v, sorter)
    haystack, needles = ordered(operand(a, device)), ordered(operand(v, device))
    if sorter is not None:
        sorter = parameter(sorter, device)
        require(sorter.dtype.kind in "iu", "the sorter holds no integers")
        if ((sorter < 0) | (sorter >= haystack.size)).any():
            raise ValueError(f"the sorter must hold positions from 0 to {haystack.size - 1}")
        require(sorter.shape == haystack.shape, "the sorter has another shape")
        haystack = haystack[sorter]
    return searching.searchsorted(haystack, needles, side=side)
