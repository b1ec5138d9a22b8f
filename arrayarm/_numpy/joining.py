"""New arrays from the pieces of others."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import arguments, creation, manipulation, searching, sorting
from .._core import dtypes
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.joining import Join, Roll
from . import shapes
from .operands import (
    Axis,
    along,
    at,
    cast,
    common_dtype,
    converted,
    deliver,
    destination,
    device_of,
    dtype_on,
    indices,
    integers,
    operand,
    operands,
    parameter,
    require_cast,
)
from .registry import POOLED_FROM, everywhere, off_cpu, require


def _parts(arrays: Any, out: Any, dtype: Any, casting: Any) -> list[Array]:
    require(isinstance(arrays, list | tuple | Array), "the arrays are in no sequence")
    require(out is None or dtype is None, "both out and dtype")
    parts = operands(*arrays)
    if not parts or (out is None and dtype is None and casting == "same_kind"):
        return parts
    if out is not None:
        dtype = destination(out).dtype
    dtype = common_dtype(*parts) if dtype is None else dtype_on(parts[0].device, dtype)
    for x in parts:
        require_cast(x.dtype, dtype, casting)
    return [cast(x, dtype) for x in parts]


def _joined(result: Array, out: Any, dtype: Any) -> Array:
    """A view if the parts were cast, or else the join alone would be remembered."""
    return deliver(result if dtype is None else result[...], out)


@everywhere(np.concatenate)
@remembered(1, sequences_to=Join)
def concatenate(
    arrays: Any,
    /,
    axis: int | None = 0,
    out: Any = None,
    *,
    dtype: Any = None,
    casting: Any = "same_kind",
) -> Array:
    return _joined(manipulation.concat(_parts(arrays, out, dtype, casting), axis=axis), out, dtype)


@everywhere(np.stack)
@remembered(1, sequences_to=Join)
def stack(
    arrays: Any, axis: int = 0, out: Any = None, *, dtype: Any = None, casting: Any = "same_kind"
) -> Array:
    return _joined(manipulation.stack(_parts(arrays, out, dtype, casting), axis=axis), out, dtype)


def _stacker(widen: Callable[[Array], Array], axis: int) -> Callable[..., Array]:
    def join(tup: Any, *, dtype: Any = None, casting: Any = "same_kind") -> Array:
        parts = [widen(x) for x in _parts(tup, None, dtype, casting)]
        return manipulation.concat(parts, axis=min(axis, parts[0].ndim - 1) if parts else 0)

    return join


vstack = everywhere(np.vstack, cpu_from=POOLED_FROM)(_stacker(shapes.atleast_2d, 0))
everywhere(np.hstack, cpu_from=POOLED_FROM)(_stacker(shapes.atleast_1d, 1))
everywhere(np.dstack, cpu_from=POOLED_FROM)(_stacker(shapes.atleast_3d, 2))
everywhere(np.column_stack, cpu_from=POOLED_FROM)(
    _stacker(lambda x: x if x.ndim > 1 else x.reshape(x.size, 1), 1)
)


@everywhere(np.append)
def append(arr: Any, values: Any, axis: int | None = None) -> Array:
    return manipulation.concat(operands(arr, values), axis=axis)


@off_cpu(np.block)
def block(arrays: Any) -> Array:
    device = device_of(arrays)

    def leaves(item: Any, depth: int) -> list[tuple[int, int]]:
        require(not isinstance(item, tuple) and item is not None, "blocks are nested lists")
        if not isinstance(item, list):
            return [(depth, np.ndim(item))]
        require(item, "a list of blocks is empty")
        return [leaf for each in item for leaf in leaves(each, depth + 1)]

    def join(item: Any, depth: int) -> Array:
        if depth:
            return manipulation.concat([join(each, depth - 1) for each in item], axis=-depth)
        x = operand(item, device)
        return x[(*(None,) * (max(*depths, *ranks) - x.ndim), ...)]

    depths, ranks = zip(*leaves(arrays, 0), strict=True)
    if len(set(depths)) > 1:
        raise ValueError("all blocks must be at the same depth in the lists")
    return join(arrays, depths[0]) if depths[0] else operand(arrays).copy()


@everywhere(np.tile, cpu_from=POOLED_FROM)
def tile(A: Any, reps: Any) -> Array:
    return manipulation.tile(operand(A), integers(reps))


@everywhere(np.repeat, cpu_from=POOLED_FROM)
def repeat(a: Any, repeats: Any, axis: int | None = None) -> Array:
    x, axis = along(operand(a, device_of(a, repeats)), axis)
    counts = repeats if type(repeats) is int else indices(repeats, x.device)
    return manipulation.repeat(x, counts, axis=axis)


@everywhere(np.roll)
@remembered(2, sequences_to=Roll)
def roll(a: Any, shift: Any, axis: Axis = None) -> Array:
    shifts = integers(shift)
    if axis is not None and len(axis := integers(axis)) == 1 and len(shifts) != 1:
        shifts = (sum(shifts),)
    return manipulation.roll(operand(a), shifts, axis=axis)


@off_cpu(np.resize)
def resize(a: Any, new_shape: Any) -> Array:
    flat, shape = operand(a).ravel(), arguments.as_shape(integers(new_shape))
    if not flat.size:
        return creation.zeros(shape, dtype=flat.dtype, device=flat.device)
    size = math.prod(shape)
    return manipulation.tile(flat, (-(-size // flat.size),))[:size].reshape(shape)


def _places(obj: Any, x: Array, axis: int) -> Array:
    """The positions along an axis that a slice, a mask or some integers name."""
    if isinstance(obj, slice):
        return creation.iota(x.shape[axis], x.device)[obj]
    places = parameter(obj, x.device)
    if places.dtype.kind != "b":
        is_untyped = not places.size and not hasattr(obj, "dtype")
        require(places.dtype.kind in "iu" or is_untyped, "the positions are no integers")
        return cast(places, dtypes.int64)
    require(places.shape == x.shape[axis : axis + 1], "the mask has another shape")
    return searching.nonzero(places)[0]


def _along_given(x: Array, axis: int | None) -> tuple[Array, int]:
    return along(x, None) if axis is None else (x, arguments.as_axis(axis, x.ndim))


@off_cpu(np.delete)
def delete(arr: Any, obj: Any, axis: int | None = None) -> Array:
    x, axis = _along_given(operand(arr, device_of(arr, obj)), axis)
    is_kept = creation.ones(x.shape[axis], dtype=dtypes.bool_, device=x.device)
    is_kept[_places(obj, x, axis)] = False
    return x[at(axis, is_kept)]


@off_cpu(np.insert)
def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Array:
    x, axis = _along_given(operand(arr, device_of(arr, obj, values)), axis)
    places, new, length = _places(obj, x, axis), converted(values, x), x.shape[axis]
    require(places.ndim <= 1, "the positions are no vector")
    if ((places < -length) | (places > length)).any():
        raise IndexError(f"a position is out of range for an axis of length {length}")
    places = searching.where(places < 0, places + length, places)
    if places.size == 1:  # all of the values go there
        new = new[(*(None,) * (x.ndim - new.ndim), ...)]
        new = new if places.ndim else manipulation.moveaxis(new, 0, axis)
        places = manipulation.broadcast_to(places, (new.shape[axis],))
    places = places + sorting.argsort(sorting.argsort(places))
    shape = (*x.shape[:axis], length + places.size, *x.shape[axis + 1 :])
    result = creation.empty(shape, dtype=x.dtype, device=x.device)
    is_old = creation.ones(shape[axis], dtype=dtypes.bool_, device=x.device)
    is_old[places] = False
    result[at(axis, places)] = new
    result[at(axis, is_old)] = x
    return result


@off_cpu(np.trim_zeros)
def trim_zeros(filt: Any, trim: str = "fb", axis: Axis = None) -> Array:
    x, ends = operand(filt), trim.lower()
    arguments.require_choice("trim", ends, ("fb", "bf", "f", "b"))
    key = [slice(None)] * x.ndim
    for each in arguments.as_axes(axis, x.ndim):
        [used] = searching.nonzero(x.any(tuple([k for k in range(x.ndim) if k != each])))
        if not used.size:
            key[each] = slice(0)
            continue
        start = operator.index(used[0]) if "f" in ends else None
        key[each] = slice(start, operator.index(used[-1]) + 1 if "b" in ends else None)
    return x[(*key, ...)]
