"""`x[key]` and `x[key] = value`, by NumPy's rules."""

import operator
from typing import Any, NamedTuple

import numpy as np

from .. import _fusion
from .._array import Array, new_array
from .._core import dtypes
from .._core.protocol import Shape
from . import arguments, dispatch, interchange, searching

_WHOLE = slice(None)


class _Key(NamedTuple):
    entries: list[Any]
    """Integers, slices, None and index arrays, which between them use up every axis."""
    has_arrays: bool
    is_element: bool
    """True for one integer an axis and no ellipsis, which NumPy answers with a copy."""
    is_split: bool
    """True where a slice, None or an ellipsis stands between index arrays."""


def as_indices(indices: Array) -> Array:
    """An integer array as int64."""
    if indices.dtype.kind not in "iu":
        raise IndexError(f"an index array holds integers, not {indices.dtype}")
    if indices.dtype == dtypes.uint64:  # a huge index must not wrap to a valid negative one
        indices = dispatch.elementwise("minimum", indices, 2**63 - 1)
    return arguments.cast(indices, dtypes.int64)


def _parse_entry(x: Array, entry: Any) -> Any:
    if isinstance(entry, (Array, np.ndarray, list, tuple, range, bool, np.bool_)):
        if type(entry) is not Array:
            host = np.asarray(entry)
            is_untyped = host.size == 0 and not isinstance(entry, np.ndarray)
            if not is_untyped and host.dtype.kind not in "biu":
                raise IndexError(f"an index array holds integers or booleans, not {host.dtype}")
            dtype = dtypes.int64 if is_untyped else arguments.as_dtype(host.dtype)
            entry = interchange.from_numpy(host, dtype, x._device, None)
        arguments.require_same_device(x._device, entry._device)
        return entry if entry.dtype.kind == "b" else as_indices(entry)
    try:
        return operator.index(entry)
    except TypeError:
        raise IndexError(
            f"an index is an integer, a slice, ..., None, or an array, not {type(entry).__name__}"
        ) from None


def _axes_used(entry: Any) -> int:
    if type(entry) is Array and entry._data.dtype.kind == "b":
        return entry.ndim
    return 0 if entry is None or entry is ... else 1


def _parse(x: Array, key: Any) -> _Key:
    shape = x._data.shape
    given = [
        e if type(e) is slice or type(e) is int or e is None or e is ... else _parse_entry(x, e)
        for e in (key if isinstance(key, tuple) else (key,))
    ]
    spare = len(shape) - sum(map(_axes_used, given))
    if spare < 0:
        raise IndexError(f"{len(shape) - spare} indices are too many for shape {shape}")
    entries: list[Any] = []
    axis = integers = 0
    has_arrays = has_ellipsis = False
    for entry in given:
        if entry is ...:
            if has_ellipsis:
                raise IndexError("an index can have only one ellipsis")
            has_ellipsis = True
            entries += [_WHOLE] * spare
            axis += spare
            continue
        if type(entry) is int:
            integers += 1
            if not -shape[axis] <= entry < shape[axis]:
                raise IndexError(f"index {entry} is out of range for axis {axis} of shape {shape}")
        elif type(entry) is Array:
            has_arrays = True
            if entry.dtype.kind == "b":
                _require_mask_shape(entry.shape, shape[axis : axis + entry.ndim])
        entries.append(entry)
        axis += _axes_used(entry)
    is_split = False
    if has_arrays:
        places = [n for n, entry in enumerate(given) if type(entry) in (int, Array)]
        is_split = places[-1] - places[0] >= len(places)
    return _Key(entries, has_arrays, 0 < integers == len(given) == len(shape), is_split)


def _require_mask_shape(mask: Shape, indexed: Shape) -> None:
    if any(length not in (0, wanted) for length, wanted in zip(mask, indexed, strict=True)):
        raise IndexError(f"a mask of shape {mask} does not match axes of shape {indexed}")


class _Selection(NamedTuple):
    """An advanced index in the form of `gather`: index arrays for the leading axes of a view."""

    view: Any
    indices: list[Any]
    in_range: bool
    """True where the indices come from one mask, so that they are valid and distinct."""
    gathered: Shape
    order: tuple[int, ...]
    """The axes of the gathered array in the order in which the user sees them."""


def _select(x: Array, data: Any, key: _Key) -> _Selection:
    backend = x._device._backend
    basic: list[Any] = []
    indices: list[Array] = []
    axes: list[int] = []
    first, ndim = None, 0
    for entry in key.entries:
        if first is None and type(entry) in (int, Array):
            first = ndim
        if type(entry) is not Array:
            basic.append(entry)
            ndim += type(entry) is not int
            continue
        is_mask = entry.dtype.kind == "b"
        is_new_axis = is_mask and entry.ndim == 0
        for index in (
            searching.nonzero(entry[None] if is_new_axis else entry) if is_mask else [entry]
        ):
            basic.append(None if is_new_axis else _WHOLE)
            indices.append(index)
            axes.append(ndim)
            ndim += 1
    view = backend.index(data, tuple(basic))
    view = backend.permute(view, (*axes, *(a for a in range(view.ndim) if a not in axes)))
    try:
        joint = arguments.broadcast_together([index.shape for index in indices])
    except ValueError as error:
        raise IndexError(f"the index arrays' {error}") from None
    gathered = joint + view.shape[len(axes) :]
    before = 0 if key.is_split or first is None else first
    rest = range(len(joint), len(gathered))
    order = (*rest[:before], *range(len(joint)), *rest[before:])
    arrays = [entry for entry in key.entries if type(entry) is Array]
    in_range = len(arrays) == 1 and arrays[0].dtype.kind == "b"
    return _Selection(view, [index._computed() for index in indices], in_range, gathered, order)


def _native_key(key: _Key) -> tuple[Any, ...] | None:
    """The key with data for arrays. None if it relies on an empty ellipsis to split them."""
    if key.is_split:
        return None
    return tuple([entry._computed() if type(entry) is Array else entry for entry in key.entries])


def _is_position(key: Any, shape: Shape) -> bool:
    """Whether `key` is a tuple of integers, in range, for leading axes: it needs no parsing."""
    if type(key) is not tuple or not 0 < len(key) <= len(shape):
        return False
    for entry, length in zip(key, shape, strict=False):
        if type(entry) is not int or not -length <= entry < length:
            return False
    return True


def get_item(x: Array, key: Any) -> Array:
    backend = x._device._backend
    data = x._computed()
    if type(key) is int and data.ndim and -(length := data.shape[0]) <= key < length:
        if data.ndim == 1:
            return new_array(backend.element(data, (key,)), x._device)
        return x._view(backend.index(data, (key,)))
    if type(key) is slice and data.ndim:
        return x._view(backend.index(data, (key,)))
    if _is_position(key, data.shape) and len(key) == data.ndim:
        return new_array(backend.element(data, key), x._device)
    parsed = _parse(x, key)
    if not parsed.has_arrays:
        basic = tuple(parsed.entries)
        if parsed.is_element:
            return new_array(backend.element(data, basic), x._device)
        view = backend.index(data, basic)
        arguments.require_dimensions(view.ndim)
        return x._view(view)
    if "get_item" in backend.shortcuts and (native := _native_key(parsed)) is not None:
        return new_array(backend.shortcuts["get_item"](data, native), x._device)
    selection = _select(x, data, parsed)
    arguments.require_room(selection.gathered, x.dtype, x._device)
    gathered = backend.gather(selection.view, selection.indices, selection.in_range)
    return new_array(backend.permute(gathered, selection.order), x._device)


def _as_value(x: Array, value: Any) -> _fusion.Operand:
    if type(value) is not Array:
        if isinstance(value, (int, float, complex, np.generic)):
            return arguments.as_scalar(value, x._data.dtype)
        if isinstance(value, list | tuple):
            value = interchange.from_object(value, x.dtype, x._device, None)
    array = arguments.as_array(value, x._device)
    arguments.require_same_device(x._device, array._device)
    arguments.require_castable(array.dtype, x.dtype)
    return array


def _fitted(value: Array, shape: Shape) -> Array:
    """`value` without the leading axes of length 1 that NumPy lets an assignment drop."""
    if value.shape == shape:
        return value
    extra = value.ndim - len(shape)
    if extra > 0 and value.shape[:extra] == (1,) * extra:
        value = value[(0,) * extra + (...,)]
    arguments.require_broadcastable(value.shape, shape)
    return value


def set_item(x: Array, key: Any, value: Any) -> None:
    backend = x._device._backend
    position = (key,) if type(key) is int else key
    if type(value) in (int, float, bool) and _is_position(position, x._data.shape):
        scalar = arguments.as_scalar(value, x._data.dtype)
        backend.fill(backend.index(_fusion.begin_write(x), position), scalar)
        return
    parsed = _parse(x, key)
    operand = _as_value(x, value)
    data = _fusion.begin_write(x)
    if not parsed.has_arrays:
        target = backend.index(data, tuple(parsed.entries))
        if isinstance(operand, Array):
            operand = _fitted(operand, target.shape)
        _fusion.assign(x, target, operand)
        return
    if "set_item" in backend.shortcuts and (native := _native_key(parsed)) is not None:
        source = operand._computed() if isinstance(operand, Array) else operand
        backend.shortcuts["set_item"](data, native, source)
        return
    mask = parsed.entries[0]
    if operand.ndim == 0 and len(parsed.entries) == 1 and mask.dtype.kind == "b" and mask.size:
        # One pass, and no count of the mask to wait for.
        fill = arguments.cast(operand, x.dtype) if isinstance(operand, Array) else operand
        chosen = dispatch.where(mask[(..., *(None,) * (x.ndim - mask.ndim))], fill, x)
        _fusion.assign(x, _fusion.begin_write(x), chosen)
        return
    _scatter(x, _select(x, data, parsed), operand)


def _scatter(x: Array, selection: _Selection, operand: _fusion.Operand) -> None:
    backend = x._device._backend
    shape = tuple(selection.gathered[axis] for axis in selection.order)
    if isinstance(operand, Array):
        values = arguments.cast(_fitted(operand, shape), x.dtype)._computed()
    else:
        values = backend.empty((), x.dtype)
        backend.fill(values, operand)
    inverse = tuple(selection.order.index(axis) for axis in range(len(shape)))
    values = backend.permute(backend.broadcast(values, shape), inverse)
    backend.scatter(selection.view, selection.indices, values, selection.in_range)
