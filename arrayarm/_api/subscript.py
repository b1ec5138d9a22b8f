"""`x[key]` and `x[key] = value` by NumPy's rules, for the keys that the core leaves alone."""

import copy
import operator
from typing import Any, NamedTuple

import numpy as np

from .._core import dtypes, fusion, views
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.protocol import Shape
from . import arguments, dispatch, interchange, primitives, searching
from .interchange import as_array

_WHOLE = slice(None)
_BASIC = frozenset({int, slice, type(None), type(...)})


class _Key(NamedTuple):
    entries: list[Any]
    """Integers, slices, None and index arrays, which between them use up every axis."""
    has_arrays: bool
    is_element: bool
    """True for an integer on every axis and no ellipsis, which NumPy answers with a copy."""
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
    is_array_like = hasattr(entry, "__array__") and not isinstance(entry, np.number)
    if is_array_like or isinstance(entry, (list, tuple, range, bool)):
        if type(entry) is not Array:
            host = np.asarray(entry)
            is_untyped = host.size == 0 and not isinstance(entry, np.ndarray)
            if not is_untyped and host.dtype.kind not in "biu":
                raise IndexError(f"an index array holds integers or booleans, not {host.dtype}")
            dtype = dtypes.int64 if is_untyped else arguments.as_dtype(host.dtype)
            entry = interchange.from_numpy(host, dtype, x.device, None)
        arguments.require_same_device(x.device, entry.device)
        return entry if entry.dtype.kind == "b" else as_indices(entry)
    try:
        return operator.index(entry)
    except TypeError:
        raise IndexError(
            f"an index is an integer, a slice, ..., None, or an array, not {type(entry).__name__}"
        ) from None


def _axes_used(entry: Any) -> int:
    if type(entry) is Array and entry.dtype.kind == "b":
        return entry.ndim
    return 0 if entry is None or entry is ... else 1


def _parse(x: Array, key: Any) -> _Key:
    shape = x.shape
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
    if not has_arrays:
        arguments.require_dimensions(len(shape) - integers + entries.count(None))
    else:
        places = [n for n, entry in enumerate(given) if type(entry) in (int, Array)]
        is_split = places[-1] - places[0] >= len(places)
    return _Key(entries, has_arrays, 0 < integers == len(given) == len(shape), is_split)


def _require_mask_shape(mask: Shape, indexed: Shape) -> None:
    if any(length not in (0, wanted) for length, wanted in zip(mask, indexed, strict=True)):
        raise IndexError(f"a mask of shape {mask} does not match axes of shape {indexed}")


class _Selection(NamedTuple):
    """An advanced index in the form of `gather`: index arrays for the leading axes of a view."""

    view: Array
    indices: list[Array]
    in_range: bool
    """True where the indices come from one mask, so that they are valid and distinct."""
    gathered: Shape
    order: tuple[int, ...]
    """The axes of the gathered array in the order in which the user sees them."""


def _select(x: Array, key: _Key) -> _Selection:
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
    view = views.index(x, tuple(basic))
    view = views.permute(view, (*axes, *(a for a in range(view.ndim) if a not in axes)))
    try:
        joint = arguments.broadcast_together([index.shape for index in indices])
    except ValueError as error:
        raise IndexError(f"the index arrays' {error}") from None
    gathered = joint + view.shape[len(axes) :]
    arguments.require_dimensions(len(gathered))
    before = 0 if key.is_split or first is None else first
    rest = range(len(joint), len(gathered))
    order = (*rest[:before], *range(len(joint)), *rest[before:])
    arrays = [entry for entry in key.entries if type(entry) is Array]
    in_range = len(arrays) == 1 and arrays[0].dtype.kind == "b"
    return _Selection(view, indices, in_range, gathered, order)


def _with_integers(x: Array, key: Any) -> tuple[Any, ...] | None:
    """A key whose only arrays are 0-d integers, with their values instead. None for any other.

    Checking such an index means waiting for the device anyway, and a value needs no gather.
    """
    entries = key if type(key) is tuple else (key,)
    arrays = [e for e in entries if type(e) not in _BASIC]
    if arrays and all(
        type(e) is Array and not e.ndim and e.dtype.kind in "iu" and e.device is x.device
        for e in arrays
    ):
        return tuple([int(e) if type(e) is Array else e for e in entries])
    return None


def get_item(x: Array, key: Any) -> Array:
    if (basic := _with_integers(x, key)) is not None:
        picked = x[basic]
        is_element = len(basic) == x.ndim and not picked.ndim and ... not in basic
        return picked if is_element else copy.copy(picked)
    parsed = _parse(x, key)
    if not parsed.has_arrays:
        basic = tuple(parsed.entries)
        return x[basic] if parsed.is_element else views.index(x, basic)
    selection = _select(x, parsed)
    primitives.require_room(selection.gathered, x.dtype, x.device)
    gathered = primitives.gather(selection.view, selection.indices, selection.in_range)
    return views.permute(gathered, selection.order)


def _as_value(x: Array, value: Any) -> primitives.Operand:
    if type(value) is not Array:
        if isinstance(value, (int, float, complex, np.generic)):
            return arguments.as_scalar(value, x.dtype)
        if isinstance(value, list | tuple):
            value = interchange.from_object(value, x.dtype, x.device, None)
    array = as_array(value, x.device)
    arguments.require_same_device(x.device, array.device)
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


@remembered(2)
def assign(target: Array, value: Any, /) -> Array:
    """`target[...] = value`."""
    operand = _as_value(target, value)
    if isinstance(operand, Array):
        _fitted(operand, target.shape)
    return primitives.assign(target, operand)


def set_item(x: Array, key: Any, value: Any) -> None:
    if (basic := _with_integers(x, key)) is not None:
        x[basic] = value
        return
    parsed = _parse(x, key)
    if not parsed.has_arrays:
        assign(views.index(x, tuple(parsed.entries)), value)
        return
    operand = _as_value(x, value)
    mask = parsed.entries[0]
    if operand.ndim == 0 and len(parsed.entries) == 1 and mask.dtype.kind == "b" and mask.size:
        # One pass, and no count of the mask to wait for. A mask made from `x` must run first.
        fusion.prepare_write(x)
        fill: Any = arguments.cast(operand, x.dtype) if isinstance(operand, Array) else operand
        assign(x, searching.where(mask[(..., *(None,) * (x.ndim - mask.ndim))], fill, x))
        return
    _scatter(x, _select(x, parsed), operand)


def _scatter(x: Array, selection: _Selection, operand: primitives.Operand) -> None:
    shape = tuple(selection.gathered[axis] for axis in selection.order)
    if isinstance(operand, Array):
        values = arguments.cast(_fitted(operand, shape), x.dtype)
    else:
        values = primitives.full((), x.dtype, x.device, operand)
    inverse = tuple(selection.order.index(axis) for axis in range(len(shape)))
    values = views.permute(views.broadcast(values, shape), inverse)
    primitives.scatter(selection.view, selection.indices, values, selection.in_range)
