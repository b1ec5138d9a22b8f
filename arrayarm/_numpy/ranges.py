"""Evenly spaced values, grids of them, and window functions."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import special
from .._api import arguments, creation, elementwise, manipulation, primitives, searching
from .._api.devices import device_or_default, find_device
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import is_half, kind_of, promoted
from .halves import in_float32
from .operands import (
    NUMBERS,
    cast,
    common_dtype,
    device_of,
    dtype_on,
    floating,
    integers,
    operand,
    operands,
    pointing,
)
from .registry import everywhere, off_cpu, require


def _real(value: Any) -> Any:
    """A bound of a range, as Python's number."""
    is_scalar = isinstance(value, Array | np.generic | np.ndarray) and not value.ndim
    number = value.item() if is_scalar and kind_of(value.dtype) in "biuf" else value
    require(type(number) in (bool, int, float), f"a range of {type(value).__name__}")
    return number


@everywhere(np.arange, creates=True)
@remembered(0)
def arange(
    start: Any = None, stop: Any = None, step: Any = None, dtype: Any = None, *, device: Any = None
) -> Array:
    home = device_of(start, stop, step) if device is None else find_device(device)
    if stop is None:
        start, stop = None, start
    given = (0 if start is None else start, stop, 1 if step is None else step)
    first, end, stride = map(_real, given)
    require(stride and max(abs(first), abs(end)) < 2**63, "such bounds")
    if dtype is None:
        dtype = int if isinstance(first + end + stride, int) else float
    dtype = dtype_on(home, dtype)
    require(dtype.kind != "b", "a range of booleans")
    if dtype.kind in "iu":
        whole = range(first, end, stride) if isinstance(first + end + stride, int) else None
        limits = np.iinfo(dtype)
        require(whole is not None, "a range of integers between fractions")
        require(not whole or limits.min <= whole[-1] <= limits.max, "a range that wraps around")
    if dtype.kind in "iu" or is_half(dtype) or (first + stride) - first == stride:
        return creation.arange(first, end, stride, dtype=dtype, device=home)
    # NumPy steps by the difference of its first two values, which rounding has changed.
    length = max(0, math.ceil((end - first) / stride))
    stride = (dtype.type(first + stride) - dtype.type(first)).item()
    values: Array = cast(creation.iota(length, home), dtype) * stride + first
    return values


def _ends(start: Any, stop: Any, device: Any = None) -> list[Array]:
    """The ends of a range, in the floating dtype in which NumPy would work."""
    home = device_of(start, stop) if device is None else find_device(device)
    ends = [operand(end, home) for end in (start, stop)]
    strong = [x for x, given in zip(ends, (start, stop), strict=True) if type(given) not in NUMBERS]
    weak = [end for end in (start, stop) if type(end) in NUMBERS]
    dtype = arguments.narrow(promoted(*[x.dtype for x in strong], *weak, 1.0), home)
    return [cast(x, dtype) for x in ends]


@everywhere(np.linspace, creates=True)
@in_float32
def linspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: Any = True,
    retstep: Any = False,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: Any = None,
) -> Any:
    if type(start) in NUMBERS and type(stop) in NUMBERS and not retstep and axis == 0:
        home = device_or_default(device)
        dtype = None if dtype is None else dtype_on(home, dtype)
        require(dtype is None or dtype.kind == "c" or type(start + stop) is not complex, "a cast")
        return creation.linspace(start, stop, num, dtype=dtype, device=home, endpoint=endpoint)
    first, last = _ends(start, stop, device)
    if (num := operator.index(num)) < 0:
        raise ValueError(f"num cannot be negative, but got {num}")
    span, intervals = last - first, num - 1 if endpoint else num
    step = span / max(intervals, 1)
    counts = pointing(cast(creation.iota(num, span.device), span.dtype), 0, span.ndim + 1)
    # The step of a tiny span can underflow.
    values = searching.where(step == 0, counts / max(intervals, 1) * span, counts * step) + first
    if endpoint and num > 1:
        values[-1, ...] = last
    if dtype is not None:
        dtype = dtype_on(span.device, dtype)
        values = cast(elementwise.floor(values) if dtype.kind in "iu" else values, dtype)
    values = manipulation.moveaxis(values, 0, axis)
    return (values, step if intervals > 0 else math.nan) if retstep else values


@off_cpu(np.logspace, creates=True)
@in_float32
def logspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: Any = True,
    base: Any = 10.0,
    dtype: Any = None,
    axis: int = 0,
) -> Array:
    device = device_of(start, stop, base)
    if type(base) not in NUMBERS:
        base = operand(base, device)
        if base.ndim:
            start, stop, base = manipulation.broadcast_arrays(*operands(start, stop, base))
    powers: Array = base ** linspace(start, stop, num, endpoint, device=device)
    powers = manipulation.moveaxis(powers, 0, axis)
    return powers if dtype is None else floating(powers, dtype)


@off_cpu(np.geomspace, creates=True)
@in_float32
def geomspace(
    start: Any, stop: Any, num: Any = 50, endpoint: Any = True, dtype: Any = None, axis: int = 0
) -> Array:
    first, last = operands(start, stop)
    if ((first == 0) | (last == 0)).any():
        raise ValueError("a geometric sequence cannot include zero")
    working = common_dtype(first, last, first.device._float, *([] if dtype is None else [dtype]))
    first, last = cast(first, working), cast(last, working)
    direction = elementwise.sign(first)
    low, high = (elementwise.log10(end / direction) for end in (first, last))
    values = logspace(low, high, num, endpoint) * direction
    values[:1] = first
    if endpoint and num > 1:
        values[-1, ...] = last
    return manipulation.moveaxis(floating(values, dtype), 0, axis)


@everywhere(np.meshgrid)
def meshgrid(*xi: Any, copy: Any = True, sparse: Any = False, indexing: str = "xy") -> Any:
    arguments.require_choice("indexing", indexing, ("xy", "ij"))
    axes = list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    grids = [pointing(x.ravel(), k, len(xi)) for x, k in zip(operands(*xi), axes, strict=True)]
    views = tuple(grids) if sparse else manipulation.broadcast_arrays(*grids)
    return tuple(map(primitives.copy, views)) if copy else views


@off_cpu(np.indices, creates=True)
def indices(dimensions: Any, dtype: Any = int, sparse: Any = False) -> Any:
    shape = arguments.as_shape(integers(dimensions))
    grids = meshgrid(*[arange(n, dtype=dtype) for n in shape], sparse=sparse, indexing="ij")
    require(shape, "there are no dimensions")
    return grids if sparse else manipulation.stack(grids)


def _window(shape: Callable[..., Array]) -> Callable[..., Array]:
    """`shape` is a function of the position, which runs from -1 to 1."""

    def window(M: Any, *args: Any, **kwargs: Any) -> Array:
        if (M := _real(M)) <= 1:
            return creation.ones(int(M == 1))
        return shape(arange(1 - M, M, 2) / float(M - 1), *args, **kwargs)

    return window


def _cosines(*weights: float) -> Callable[[Array], Array]:
    return lambda x: sum(
        (weight * elementwise.cos(k * math.pi * x) for k, weight in enumerate(weights[1:], 1)),
        start=creation.full_like(x, weights[0]),
    )


def _kaiser(x: Array, beta: Any) -> Array:
    return special.i0(float(beta) * elementwise.sqrt(1 - x * x)) / float(np.i0(float(beta)))


off_cpu(np.bartlett, creates=True)(_window(lambda x: 1 - abs(x)))
off_cpu(np.blackman, creates=True)(_window(_cosines(0.42, 0.5, 0.08)))
off_cpu(np.hamming, creates=True)(_window(_cosines(0.54, 0.46)))
off_cpu(np.hanning, creates=True)(_window(_cosines(0.5, 0.5)))
off_cpu(np.kaiser, creates=True)(_window(_kaiser))
