"""Taking elements by position or by mask, and putting them back."""

from typing import Any

import numpy as np

from .._api import arguments, creation, manipulation, searching
from .._core import dtypes
from .._core.array import Array
from .._core.dispatch import remembered
from .index_arrays import in_range, unravel
from .joining import resize
from .operands import (
    NUMBERS,
    along,
    as_mask,
    at,
    cast,
    common_dtype,
    converted,
    deliver,
    destination,
    device_of,
    indices,
    operand,
    operands,
    parameter,
    pointing,
    require_cast,
    weak_operands,
)
from .registry import LOOPED_FROM, POOLED_FROM, everywhere, off_cpu, require


@everywhere(np.where)
@remembered(3)
def where(condition: Any, /, *choices: Any) -> Any:
    if not choices:
        return nonzero(condition)
    if len(choices) != 2:
        raise ValueError("where needs both of its two choices, or neither")
    device = device_of(condition, *choices)
    # NumPy's scalars keep their precision here, even float64.
    x, y = (each if type(each) in NUMBERS else operand(each, device) for each in choices)
    return searching.where(operand(condition, device), x, y)


@everywhere(np.nonzero)
@remembered(1)
def nonzero(a: Any) -> tuple[Array, ...]:
    return searching.nonzero(operand(a))


@everywhere(np.flatnonzero)
def flatnonzero(a: Any) -> Array:
    return searching.nonzero(operand(a).ravel())[0]


@everywhere(np.argwhere)
def argwhere(a: Any) -> Array:
    x = operand(a)
    return manipulation.stack(searching.nonzero(x if x.ndim else x[None]), axis=1)[:, : x.ndim]


@everywhere(np.take, cpu_from=LOOPED_FROM)
def take(a: Any, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Array:
    x, axis = along(operand(a, device_of(a, indices)), axis)
    places: Any = indices
    if type(indices) is not int or mode != "raise":
        places = _positions(indices, x, mode)
    if mode != "raise":
        places = in_range(places, x.shape[axis], mode)
    picked = x[at(axis, places)]
    return deliver(picked.copy() if type(places) is int and picked.ndim else picked, out, "unsafe")


def _positions(places: Any, x: Array, mode: Any) -> Array:
    arguments.require_choice("mode", mode, ("raise", "wrap", "clip"))
    given = parameter(places, x.device)
    require(given.dtype.kind in "biu" or hasattr(places, "dtype") or not given.size, "a cast")
    return indices(places if not given.size else given, x.device)


def _key_along(x: Array, places: Any, axis: int | None) -> tuple[Array, ...]:
    given = parameter(places, x.device)
    if given.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers, not {given.dtype}")
    if given.ndim != (1 if axis is None else x.ndim):
        raise ValueError(f"indices of shape {given.shape} need as many axes as shape {x.shape}")
    if axis is None:
        return unravel(in_range(given, x.size, "index"), x.shape)
    axis = arguments.as_axis(axis, x.ndim)
    lines = (pointing(creation.iota(n, x.device), k, x.ndim) for k, n in enumerate(x.shape))
    return tuple([given if k == axis else line for k, line in enumerate(lines)])


@everywhere(np.take_along_axis, cpu_from=POOLED_FROM)
def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Array:
    x = operand(arr, device_of(arr, indices))
    return x[_key_along(x, indices, axis)]


@off_cpu(np.put_along_axis)
def put_along_axis(arr: Any, indices: Any, values: Any, axis: int | None) -> None:
    x = destination(arr)
    x[_key_along(x, indices, axis)] = converted(values, x)


@off_cpu(np.put)
def put(a: Any, ind: Any, v: Any, mode: Any = "raise") -> None:
    x = destination(a)
    places, values = _positions(ind, x, mode).ravel(), converted(v, x)
    if places.size and values.size:
        places = in_range(places, x.size, "index" if mode == "raise" else mode)
        x = x if x.ndim else x[None]
        x[unravel(places, x.shape)] = resize(values, places.size)


def _mask_of(x: Array, mask: Any) -> Array:
    truth = cast(operand(mask, x.device), dtypes.bool_)
    if truth.size != x.size:
        raise ValueError(f"a mask of shape {truth.shape} does not suit shape {x.shape}")
    return truth.reshape(x.shape)


def _safely(values: Any, x: Array) -> Array:
    if type(values) in (Array, np.ndarray):
        require_cast(values.dtype, x.dtype, "safe")
    return converted(values, x)


@off_cpu(np.putmask)
def putmask(a: Any, /, mask: Any, values: Any) -> None:
    x = destination(a)
    truth, given = _mask_of(x, mask), _safely(values, x)
    if given.size:
        x[...] = searching.where(truth, resize(given, x.shape), x)


@off_cpu(np.place)
def place(arr: Any, mask: Any, vals: Any) -> None:
    x = destination(arr)
    places, values = flatnonzero(_mask_of(x, mask)), _safely(vals, x)
    if places.size and not values.size:
        raise ValueError("there are no values to place")
    put(x, places, values)


@everywhere(np.copyto)
def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    x = destination(dst)
    if type(src) is Array and src.dtype is x.dtype and where is True and casting == "same_kind":
        x[...] = src
        return
    if type(src) in NUMBERS and casting != "unsafe":
        require_cast(common_dtype(x, src), x.dtype, casting)
    elif type(src) not in NUMBERS or common_dtype(x, src) != x.dtype:
        src = operand(src, x.device)
        require_cast(src.dtype, x.dtype, casting)
        src = cast(src, x.dtype)
    x[...] = src if where is True else searching.where(as_mask(where, x.device), src, x)


@off_cpu(np.compress)
def compress(condition: Any, a: Any, axis: Any = None, out: Any = None) -> Array:
    device = device_of(a, condition)
    truth = parameter(condition, device)
    if truth.ndim != 1:
        raise ValueError(f"the condition must be a vector, not of shape {truth.shape}")
    return take(operand(a, device), searching.nonzero(truth)[0], axis, out)


@off_cpu(np.extract)
def extract(condition: Any, arr: Any) -> Array:
    return compress(parameter(condition, device_of(arr, condition)).ravel(), arr)


@off_cpu(np.choose)
def choose(a: Any, choices: Any, out: Any = None, mode: Any = "raise") -> Array:
    which, *options = weak_operands(a, *choices)
    device = device_of(which, *options)
    require(options, "there are no choices")
    arguments.require_choice("mode", mode, ("raise", "wrap", "clip"))
    dtype = arguments.narrow(common_dtype(*options), device)
    options = [cast(operand(option, device), dtype) for option in options]
    which = in_range(indices(which, device), len(options), mode)
    which, *options = manipulation.broadcast_arrays(which, *options)
    return deliver(take_along_axis(manipulation.stack(options), which[None], 0)[0], out, "unsafe")


@everywhere(np.select)
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Array:
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError("select needs at least one condition, and one choice for each")
    values = weak_operands(*condlist, *choicelist, default)
    conditions = operands(*values)[: len(condlist)]
    *choices, result = values[len(condlist) :]
    if any(condition.dtype.kind != "b" for condition in conditions):
        raise TypeError("each condition of select must hold booleans")
    dtype = arguments.narrow(common_dtype(*choices, result), conditions[0].device)
    chosen = cast(operand(result, conditions[0].device), dtype)
    for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
        chosen = searching.where(condition, choice, chosen)
    return chosen
