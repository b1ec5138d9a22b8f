"""NumPy's `transpose` and `pad`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._api import creation, elementwise, indexing, manipulation
from .._core.array import Array
from .common import as_array

PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


def transpose(x: Array, /, axes: Sequence[int] | None = None) -> Array:
    """A view of `x` with its axes in the order `axes`, or reversed."""
    x = as_array(x)
    return manipulation.permute_dims(x, tuple(reversed(range(x.ndim)) if axes is None else axes))


def pad(x: Array, /, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Array:
    """Extend `x` before and after each axis, as `numpy.pad` does.

    `pad_width` and `constant_values` are one number, one (before, after) pair, or a pair for each
    axis. `mode` is "constant", "edge", "reflect", "symmetric" or "wrap".
    """
    x = as_array(x)
    if mode not in PAD_MODES:
        raise ValueError(f"pad has no mode {mode!r}; choose from {', '.join(PAD_MODES)}")
    widths = _pairs("pad_width", pad_width, x.ndim)
    if widths.size and widths.dtype.kind not in "iu":
        raise TypeError(f"pad_width must hold integers, not {pad_width!r}")
    if (widths < 0).any():
        raise ValueError(f"pad_width cannot be negative, but is {pad_width!r}")
    if not widths.any():
        return x.copy()
    if mode == "constant":
        if hasattr(constant_values, "tolist"):
            constant_values = constant_values.tolist()
        values = _pairs("constant_values", constant_values, x.ndim).astype(x.dtype)
        return _pad_with_constants(x, widths.tolist(), values.tolist())
    for axis, (before, after) in enumerate(widths.tolist()):
        if before or after:
            if x.shape[axis] == 0:
                raise ValueError(f"axis {axis} is empty, so only mode 'constant' can pad it")
            positions = creation.arange(-before, x.shape[axis] + after, device=x.device)
            x = indexing.take(x, _fold(positions, x.shape[axis], mode), axis=axis)
    return x


def _pairs(name: str, value: Any, ndim: int) -> np.ndarray[Any, Any]:
    try:
        return np.broadcast_to(value, (ndim, 2))
    except ValueError:
        raise ValueError(
            f"{name} must be a number, a (before, after) pair or {ndim} such pairs, not {value!r}"
        ) from None


def _pad_with_constants(x: Array, widths: list[list[int]], values: list[list[Any]]) -> Array:
    inside = tuple(
        slice(before, before + length) for (before, _), length in zip(widths, x.shape, strict=True)
    )
    shape = tuple(span.stop + after for span, (_, after) in zip(inside, widths, strict=True))
    padded = creation.empty(shape, dtype=x.dtype, device=x.device)
    padded[inside] = x
    for axis, (span, (first, last)) in enumerate(zip(inside, values, strict=True)):
        leading = (slice(None),) * axis
        padded[(*leading, slice(None, span.start), ...)] = first
        padded[(*leading, slice(span.stop, None), ...)] = last
    return padded


def _fold(positions: Array, length: int, mode: str) -> Array:
    """Map positions beyond either end of an axis to the elements that `mode` puts there."""
    if mode == "edge" or length == 1:
        return elementwise.clip(positions, 0, length - 1)
    if mode == "wrap":
        return positions % length
    period = 2 * length if mode == "symmetric" else 2 * length - 2
    phase = positions % period
    return elementwise.minimum(phase, (period - 1 if mode == "symmetric" else period) - phase)
