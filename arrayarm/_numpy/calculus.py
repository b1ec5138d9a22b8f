"""Differences, integrals, interpolation and convolution of samples."""

import math
from typing import Any

import numpy as np

from .._api import arguments, creation, elementwise, manipulation, searching, sorting, utility
from .._api.devices import CPU
from .._api.searching import where
from .._core import dtypes
from .._core.array import Array
from .halves import in_float32
from .operands import (
    NUMBERS,
    Axis,
    at,
    cast,
    common_dtype,
    converted,
    device_of,
    floating,
    operand,
    ordered,
    parameter,
    pointing,
    promoted,
    require_cast,
)
from .registry import LOOPED_FROM, POOLED_FROM, everywhere, off_cpu, require
from .shapes import sliding_window_view

_FEW_WEIGHTS = 8


@everywhere(np.diff)
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Array:
    x = a if type(a) is Array else operand(a, device_of(prepend, append))
    if n == 0:
        return x
    if n == 1 and prepend is None and append is None and x.dtype.kind != "b":
        axis = arguments.as_axis(axis, x.ndim)
        return x[at(axis, slice(1, None))] - x[at(axis, slice(-1))]
    before, after = (end if end is None else operand(end, x.device) for end in (prepend, append))
    return utility.diff(x, axis=axis, n=n, prepend=before, append=after)


@off_cpu(np.ediff1d)
def ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Array:
    x = operand(ary, device_of(ary, to_end, to_begin)).ravel()
    given = (to_begin, x[1:] - x[:-1], to_end)
    parts = [operand(part, x.device) for part in given if part is not None]
    for part in parts:
        require_cast(part.dtype, x.dtype, "same_kind")
    return manipulation.concat([cast(part, x.dtype) for part in parts], axis=None)


@everywhere(np.gradient)
@in_float32
def gradient(f: Any, *varargs: Any, axis: Axis = None, edge_order: int = 1) -> Any:
    x = floating(operand(f, device_of(f, *varargs)))
    axes = range(x.ndim) if axis is None else arguments.as_ordered_axes(axis, x.ndim)
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and not np.ndim(spacings[0]):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient needs one spacing, or one for each of {len(axes)} axes")
    if edge_order > 2:
        raise ValueError(f"edge_order must be 1 or 2, not {edge_order}")
    slopes = [_slope(x, k, each, edge_order) for k, each in zip(axes, spacings, strict=True)]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def _slope(x: Array, axis: int, spacing: Any, edge_order: int) -> Array:
    """At each point, the slope of the parabola through it and its neighbours."""
    if x.shape[axis] <= edge_order:
        raise ValueError(f"a gradient needs {edge_order + 1} elements or more along each axis")
    result = creation.empty_like(x)
    y, out = x.swapaxes(0, axis), result.swapaxes(0, axis)
    if type(spacing) in NUMBERS or not (spacing := parameter(spacing, x.device)).ndim:
        out[1:-1] = (y[2:] - y[:-2]) / (2.0 * spacing)
        steps = (spacing, spacing, -1.0 * spacing, -1.0 * spacing)  # it may be unsigned
    else:
        if spacing.shape != y.shape[:1]:
            raise ValueError(f"coordinates of shape {spacing.shape} do not suit axis {axis}")
        gaps = diff(floating(spacing))
        left, right = pointing(gaps[:-1], 0, x.ndim), pointing(gaps[1:], 0, x.ndim)
        before, after = (y[1:-1] - y[:-2]) / left, (y[2:] - y[1:-1]) / right
        general = (before * right + after * left) / (left + right)
        # Over equal gaps the point itself has no weight, and so may be NaN.
        out[1:-1] = where(utility.all(gaps == gaps[0]), (y[2:] - y[:-2]) / (left + right), general)
        steps = (gaps[0], gaps[edge_order - 1], -gaps[-1], -gaps[-edge_order])
    for end, inward, near, far in ((0, 1, *steps[:2]), (-1, -1, *steps[2:])):
        slope = (y[end + inward] - y[end]) / near
        if edge_order == 2:
            further = (y[end + 2 * inward] - y[end + inward]) / far
            slope = slope - (further - slope) * (near / (near + far))
        out[end, ...] = slope
    return result


@everywhere(np.trapezoid)
@in_float32
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Array:
    y = operand(y, device_of(y, x, dx))
    position = arguments.as_axis(axis, y.ndim)
    if x is None:
        widths = dx if type(dx) in NUMBERS else operand(dx, y.device)
    elif (x := operand(x, y.device)).ndim == 1:
        widths = pointing(diff(x), position, y.ndim)
    else:
        widths = diff(x, axis=axis)
    areas: Array = widths * (y[at(position, slice(1, None))] + y[at(position, slice(-1))]) / 2.0
    return areas.sum(axis)


@everywhere(np.unwrap)
@in_float32
def unwrap(p: Any, discont: Any = None, axis: int = -1, *, period: Any = 2 * math.pi) -> Array:
    x = ordered(operand(p))
    require(x.dtype.kind != "u" and type(period) in NUMBERS, "such a dtype or period")
    x = cast(x, common_dtype(x, period))
    half = period / 2 if x.dtype.kind == "f" else period // 2
    jumps = diff(x, axis=axis)
    wrapped = (jumps + half) % period - half
    if 2 * half == period:  # a jump of half a period keeps its direction
        wrapped = where((wrapped == -half) & (jumps > 0), half, wrapped)
    corrections = where(
        abs(jumps) < (period / 2 if discont is None else discont), 0, wrapped - jumps
    )
    result = x.copy()
    result[at(axis % x.ndim, slice(1, None))] += corrections.cumsum(axis)
    return result


@everywhere(np.interp, cpu_from=LOOPED_FROM)
def interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
) -> Array:
    device = device_of(x, xp, fp)
    x, xp = floating(ordered(operand(x, device)), float), floating(parameter(xp, device), float)
    fp = parameter(fp, device)
    fp = floating(fp, complex if fp.dtype.kind == "c" else float)
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size:
        raise ValueError(f"xp and fp must be vectors of one length, not {xp.shape} and {fp.shape}")
    if period is not None:
        if not (period := abs(period)):
            raise ValueError("period cannot be zero")
        order = sorting.argsort(xp % period)
        x, xp, fp, left, right = x % period, (xp % period)[order], fp[order], None, None
        xp = manipulation.concat([xp[-1:] - period, xp, xp[:1] + period])
        fp = manipulation.concat([fp[-1:], fp, fp[:1]])
    below = elementwise.maximum(searching.searchsorted(xp, x, side="right") - 1, 0)
    above = elementwise.minimum(below + 1, xp.size - 1)
    x0, x1 = xp[below], xp[above]

    def line(heights: Array) -> Array:
        y0, y1 = heights[below], heights[above]
        slope = (y1 - y0) / (x1 - x0)
        y = slope * (x - x0) + y0
        y = where(y == y, y, slope * (x - x1) + y1)  # y0 may be infinite
        return where((x == x0) | ((y0 == y1) & (x == x)), y0, y)

    value = line(fp.real)
    if fp.dtype.kind == "c":  # part by part, so that an infinity stays in its own
        value = cast(value, fp.dtype)
        value.imag = line(fp.imag)
    value = where(x > xp[-1], fp[-1] if right is None else converted(right, fp), value)
    return where(x < xp[0], fp[0] if left is None else converted(left, fp), value)


def _vectors(a: Any, v: Any) -> list[Array]:
    vectors = [x if x.ndim else x[None] for x in promoted(a, v)]
    if any(x.ndim != 1 or not x.size for x in vectors):
        raise ValueError(f"needs two vectors with elements, not {[x.shape for x in vectors]}")
    return vectors


def _slide(signal: Array, weights: Array, mode: Any) -> Array:
    """The sum of the products at each position of the shorter vector along the longer."""
    require(isinstance(mode, str), f"mode={mode!r}")
    arguments.require_choice("mode", mode, ("valid", "same", "full"))
    spare = weights.size - 1
    before, after = {"valid": (0, 0), "same": (-(-spare // 2), spare // 2), "full": (spare,) * 2}[
        mode
    ]

    def windows(vector: Array) -> Array:
        margin = creation.zeros(spare, dtype=vector.dtype, device=vector.device)
        padded = manipulation.concat([margin[:before], vector, margin[:after]])
        return sliding_window_view(padded, weights.size)

    if signal.device is CPU:
        require(weights.size >= _FEW_WEIGHTS, "NumPy unrolls so short a sum")
        require(weights.dtype.kind != "b" and elementwise.isfinite(weights).all(), "such weights")
        return windows(signal) @ weights
    products = windows(signal) * weights
    if before and weights.dtype.kind in "fc":  # the margins' zeros must not meet an infinite weight
        products = where(windows(creation.ones_like(signal, dtype=dtypes.bool_)), products, 0)
    return products.sum(-1, signal.dtype)


@everywhere(np.correlate, cpu_from=POOLED_FROM)
@in_float32
def correlate(a: Any, v: Any, mode: Any = "valid") -> Array:
    a, v = _vectors(a, v)
    return _slide(a, v.conj(), mode) if a.size >= v.size else _slide(v.conj(), a, mode)[::-1]


@everywhere(np.convolve, cpu_from=POOLED_FROM)
@in_float32
def convolve(a: Any, v: Any, mode: Any = "full") -> Array:
    a, v = _vectors(a, v)
    return _slide(a, v[::-1], mode) if a.size >= v.size else _slide(v, a[::-1], mode)
