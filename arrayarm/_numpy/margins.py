"""Padding with margins that are views: of a constant, or of the array's own ends."""

from collections.abc import Sequence
from typing import Any

from .._api import creation, manipulation
from .._core import joining, views
from .._core.array import Array
from .operands import at

Pairs = Sequence[Sequence[Any]]


def are_views(x: Array, widths: Pairs, mode: str) -> bool:
    """False if a margin would have to run over the array more than once."""
    return mode in ("constant", "edge") or all(
        max(pair) <= length - (mode == "reflect")
        for pair, length in zip(widths, x.shape, strict=True)
    )


def _margin(x: Array, axis: int, width: int, is_after: bool, mode: str, value: Any) -> Array:
    length = x.shape[axis]
    if mode in ("constant", "edge"):
        if mode == "edge":
            one = x[at(axis, slice(-1, None) if is_after else slice(1))]
        else:
            one = creation.full((), value, dtype=x.dtype, device=x.device)
        return views.broadcast(one, (*x.shape[:axis], width, *x.shape[axis + 1 :]))
    if mode == "wrap":
        return x[at(axis, slice(width) if is_after else slice(length - width, None))]
    skipped = mode == "reflect"
    start = skipped if is_after else length - width - skipped
    return x[at(axis, slice(None, None, -1))][at(axis, slice(start, start + width))]


def _as_joins(x: Array, widths: Pairs, mode: str, values: Pairs) -> Array:
    for axis, ((before, after), (first, last)) in enumerate(zip(widths, values, strict=True)):
        if before or after:
            ahead = _margin(x, axis, before, False, mode, first)
            x = manipulation.concat(
                [ahead, x, _margin(x, axis, after, True, mode, last)], axis=axis
            )
    return x


def _in_place(x: Array, widths: Pairs, mode: str, values: Pairs) -> Array:
    inside = [slice(pair[0], pair[0] + n) for pair, n in zip(widths, x.shape, strict=True)]
    shape = tuple([span.stop + pair[1] for span, pair in zip(inside, widths, strict=True)])
    padded = creation.empty(shape, dtype=x.dtype, device=x.device)
    padded[tuple(inside)] = x
    for axis, span in enumerate(inside):
        filled = padded[(*at(axis, slice(None)), *inside[axis + 1 :])]
        for is_after, place in enumerate((slice(span.start), slice(span.stop, None))):
            if width := widths[axis][is_after]:
                value = values[axis][is_after]
                if mode != "constant":
                    value = _margin(filled[at(axis, span)], axis, width, bool(is_after), mode, None)
                filled[at(axis, place)] = value
    return padded


def pad(x: Array, widths: Pairs, mode: str, values: Pairs) -> Array:
    """Joins wait, so that a stencil reads `x` itself. Where they cannot, each would be a pass."""
    return (_as_joins if joining.can_wait(x) else _in_place)(x, widths, mode, values)
