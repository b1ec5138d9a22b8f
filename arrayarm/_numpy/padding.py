"""NumPy's `pad`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import arguments, creation, elementwise, manipulation, searching
from .._core.array import Array
from . import margins, quantiles, ranges, reductions
from .operands import at, cast, on_host, operand, pointing
from .registry import everywhere, require

_COPYING_MODES = ("edge", "reflect", "symmetric", "wrap")
_PLAIN_MODES = ("constant", *_COPYING_MODES)
_STATISTICS: dict[str, Callable[..., Array]] = {
    "maximum": reductions.max,
    "minimum": reductions.min,
    "mean": reductions.mean,
    "median": quantiles.median,
}
_OPTIONS = {
    "constant": "constant_values",
    "empty": None,
    "linear_ramp": "end_values",
    "edge": None,
    "wrap": None,
    **dict.fromkeys(("reflect", "symmetric"), "reflect_type"),
    **dict.fromkeys(_STATISTICS, "stat_length"),
}


@everywhere(np.pad)
def pad(array: Any, pad_width: Any, mode: Any = "constant", **kwargs: Any) -> Array:
    x = operand(array)
    require(not callable(mode), "a function as the mode")
    if type(pad_width) is int and pad_width > 0 and mode in _PLAIN_MODES and not kwargs and x.size:
        pairs = [(pad_width, pad_width)] * x.ndim  # as a stencil asks, at every step
        if x.ndim and margins.are_views(x, pairs, mode):
            return margins.pad(x, pairs, mode, [(False, False)] * x.ndim)
    if isinstance(pad_width, dict):
        by_axis = {arguments.as_axis(axis, x.ndim): pair for axis, pair in pad_width.items()}
        pad_width = [_pairs("pad_width", by_axis.get(axis, 0), 1)[0] for axis in range(x.ndim)]
    if mode not in _OPTIONS:
        raise ValueError(f"pad has no mode {mode!r}; choose from {', '.join(_OPTIONS)}")
    if unknown := kwargs.keys() - {_OPTIONS[mode]}:
        raise ValueError(f"mode {mode!r} takes no {', '.join(unknown)}")
    widths = _pairs("pad_width", pad_width, x.ndim)
    if widths.size and widths.dtype.kind not in "iu":
        raise TypeError(f"pad_width must hold integers, not {pad_width!r}")
    if (widths < 0).any():
        raise ValueError(f"pad_width cannot be negative, but is {pad_width!r}")
    require(kwargs.get("reflect_type") != "odd" or x.dtype.kind != "b", "odd booleans")
    if not widths.any():
        return x.copy()
    name = _OPTIONS[mode] or ""
    options = _pairs(name, kwargs.get(name, None if mode in _STATISTICS else 0), x.ndim)
    if mode in ("constant", "empty"):
        return margins.pad(x, widths.tolist(), "constant", options.astype(x.dtype).tolist())
    is_odd = kwargs.get("reflect_type") == "odd"
    if (
        mode in _COPYING_MODES
        and x.size
        and not is_odd
        and margins.are_views(x, widths.tolist(), mode)
    ):
        return margins.pad(x, widths.tolist(), mode, options.tolist())
    for axis, (before, after) in enumerate(widths.tolist()):
        if not before and not after:
            continue
        if x.shape[axis] == 0:
            raise ValueError(f"axis {axis} is empty, so only mode 'constant' can pad it")
        if is_odd:
            x = _reflect_through_ends(x, axis, before, after, mode == "symmetric")
        elif mode in _COPYING_MODES:
            positions = creation.arange(-before, x.shape[axis] + after, device=x.device)
            x = x[at(axis, _fold(positions, x.shape[axis], mode))]
        else:
            first, last = options[axis].tolist()
            ahead = _margin(x, axis, before, mode, first)
            behind = _margin(manipulation.flip(x, axis=axis), axis, after, mode, last)
            x = manipulation.concat([ahead, x, manipulation.flip(behind, axis=axis)], axis=axis)
    return x


def _pairs(name: str, value: Any, ndim: int) -> np.ndarray[Any, Any]:
    try:
        return np.broadcast_to(on_host(value), (ndim, 2))
    except ValueError:
        raise ValueError(
            f"{name} must be a number, a (before, after) pair or {ndim} such pairs, not {value!r}"
        ) from None


def _fold(positions: Array, length: int, mode: str) -> Array:
    """Map positions beyond either end of an axis to the elements that `mode` puts there."""
    if mode == "edge" or length == 1:
        return elementwise.clip(positions, 0, length - 1)
    if mode == "wrap":
        return positions % length
    period = 2 * length if mode == "symmetric" else 2 * length - 2
    phase = positions % period
    return elementwise.minimum(phase, (period - 1 if mode == "symmetric" else period) - phase)


def _reflect_through_ends(x: Array, axis: int, before: int, after: int, repeats: bool) -> Array:
    """Each reflection turns the axis about its end, so two of them shift it by twice its rise."""
    length = x.shape[axis]
    positions = creation.arange(-before, length + after, device=x.device)
    values = x[at(axis, _fold(positions, length, "symmetric" if repeats else "reflect"))]
    if length == 1:
        return values
    turns = pointing(positions // (length if repeats else length - 1), axis, x.ndim)
    first, last = x[at(axis, slice(1))], x[at(axis, slice(-1, None))]
    is_early, is_turned = turns < 0, turns % 2 == 1
    end = searching.where(is_early, first, last)
    values = searching.where(is_turned, end + end - values, values)
    shifts = searching.where(is_early, -(-turns // 2), turns // 2) * 2
    return searching.where(shifts == 0, values, values + cast(shifts, x.dtype) * (last - first))


def _margin(x: Array, axis: int, width: int, mode: str, option: Any) -> Array:
    """What goes before the start of an axis, for a ramp or a statistic."""
    if mode == "linear_ramp":
        edge = x[(*at(axis, 0), ...)]
        ramp: Array = ranges.linspace(option, edge, width, False, dtype=x.dtype, axis=axis)
        return ramp
    if option is not None and option < 0:
        raise ValueError(f"stat_length cannot be negative, but is {option}")
    value = _STATISTICS[mode](x[at(axis, slice(option))], axis, keepdims=True)
    value = cast(elementwise.round(value) if x.dtype.kind in "iu" else value, x.dtype)
    return manipulation.repeat(value, width, axis=axis)
