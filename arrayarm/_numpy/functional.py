"""Functions that call the user's function on parts of an array."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import arguments, creation, manipulation
from .._core import dtypes
from .._core.array import Array
from . import ranges
from .operands import cast, converted, operand
from .registry import everywhere, off_cpu, require


@off_cpu(np.apply_along_axis)
def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: Any, *args: Any, **kwargs: Any
) -> Array:
    x = operand(arr)
    axis = arguments.as_axis(axis, x.ndim)
    lines = manipulation.moveaxis(x, axis, -1)
    if 0 in lines.shape[:-1]:
        raise ValueError(f"shape {x.shape} has no lines along axis {axis} to apply a function to")
    result = None
    for index in np.ndindex(lines.shape[:-1]):
        value = operand(func1d(lines[(*index, ...)], *args, **kwargs), x.device)
        if result is None:
            shape = lines.shape[:-1] + value.shape
            result = creation.empty(shape, dtype=value.dtype, device=x.device)
        result[(*index, ...)] = value
    assert result is not None
    added = range(result.ndim - x.ndim + 1)
    sources, places = [x.ndim - 1 + k for k in added], [axis + k for k in added]
    return manipulation.moveaxis(result, tuple(sources), tuple(places))


@everywhere(np.apply_over_axes)
def apply_over_axes(func: Callable[..., Any], a: Any, axes: Any) -> Array:
    x = operand(a)
    for given in arguments.as_integers("axes", axes):
        axis = arguments.as_axis(given, x.ndim)
        result = operand(func(x, axis), x.device)
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError(f"the function gave shape {result.shape} for shape {x.shape}")
        x = result if result.ndim == x.ndim else manipulation.expand_dims(result, axis)
    return x


@everywhere(np.fromfunction, creates=True)
def fromfunction(
    function: Callable[..., Any],
    shape: Any,
    *,
    dtype: Any = float,
    like: Any = None,
    **kwargs: Any,
) -> Any:
    require(like is None, "like=")
    return function(*ranges.indices(shape, dtype), **kwargs)


@off_cpu(np.piecewise)
def piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Array:
    x = operand(x)
    conditions = cast(operand(condlist, x.device), dtypes.bool_)
    masks = list(conditions if conditions.ndim > x.ndim else conditions[None])
    if len(funclist) == len(masks) + 1:
        masks.append(~manipulation.stack(masks).any(0))
    if len(funclist) != len(masks):
        raise ValueError(f"{len(masks)} conditions need as many functions, or one more")
    result = creation.zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = converted(piece, x)
        elif (chosen := x[mask]).size:
            result[mask] = converted(piece(chosen, *args, **kw), x)
    return result
