"""Checks of the arguments that every chapter takes: dtypes, numbers, shapes and axes."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array
from .._core.dtypes import DType, kind_of
from .._core.protocol import Axes, Shape
from .._core.quiet import quiet
from . import primitives
from .devices import Device

MAX_DIMENSIONS = 64
ALL_AXES = [tuple(range(ndim)) for ndim in range(MAX_DIMENSIONS + 1)]

FITS_FLOAT32 = 1e38
_CANONICAL = {dtype: dtype for dtype in dtypes.STANDARD}


def require_same_device(first: Device, second: Device) -> None:
    if first is not second:
        raise ValueError(
            f"the operands are on different devices, {first} and {second}:"
            " move one with x.to_device(device) or asarray(x, device=device)"
        )


def _canonical(given: Any) -> DType:
    is_row = isinstance(given, str) and given in dtypes.TABLE
    dtype = dtypes.named(given) if is_row else np.dtype(given).newbyteorder("=")
    if not dtypes.is_ours(dtype):
        raise TypeError(
            f"arrayarm has no dtype {np.dtype(given)}: it has bool, 8- to 64-bit integers,"
            " float16, bfloat16, float32, float64, complex64 and complex128"
        )
    return dtypes.named(dtypes.NAMES[dtypes.code_of(dtype)])


def as_dtype(dtype: Any, device: Device | None = None) -> DType:
    """One of our dtypes, which `device` must have if it is given."""
    try:
        known = _CANONICAL.get(dtype)
    except TypeError:
        known = None
    if known is None:
        if dtype is None or type(dtype) is Array:
            raise TypeError(f"expected a dtype such as arrayarm.float32, not {type(dtype)}")
        known = _canonical(dtype)
    if device is not None and known in device._lacks:
        raise TypeError(
            f"device {device} has no {known}: use {narrow(known, device)}, or the cpu device"
        )
    return known


def narrow(dtype: DType, device: Device) -> DType:
    """`dtype`, or its single-precision form on a device without fp64."""
    if dtype not in device._lacks:
        return dtype
    return device._complex if dtype.kind == "c" else device._float


def promote(device: Device, *given: DType) -> DType:
    """The standard's promotion, and NumPy's between kinds."""
    return narrow(dtypes.promoted(*given), device)


def cast(x: Array, dtype: DType) -> Array:
    """`x` itself if it has that dtype, and otherwise a converted copy."""
    if x.dtype == dtype:
        return x
    require_castable(x.dtype, dtype)
    return primitives.convert(x, dtype)


def require_castable(source: DType, target: DType) -> None:
    if source.kind == "c" and target.kind not in "bc":
        raise TypeError(f"casting {source} to {target} would drop imaginary parts: use real(x)")


def floating_dtype(x: Array) -> DType:
    """That of `x`, or for integers and booleans the device's default floating dtype."""
    return x.dtype if kind_of(x.dtype) in "fc" else x.device._float


def floating(x: Array) -> Array:
    """`x` in a floating dtype that kernels compute in."""
    return cast(x, dtypes.computed_as(floating_dtype(x)))


def require_ordered(name: str, x: Array) -> None:
    if x.dtype.kind == "c":
        raise TypeError(f"{name} needs real numbers, since {x.dtype} has no order")


def as_scalar(value: Any, dtype: DType) -> np.generic:
    """A Python or NumPy number as an element of `dtype`. An integer must fit."""
    convert: Callable[[Any], np.generic] = dtype.type
    is_wide_float = dtype.kind == "f" and dtype.itemsize > 2
    if type(value) in (int, float) and is_wide_float and -FITS_FLOAT32 < value < FITS_FLOAT32:
        return convert(value)
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, (int, float, complex)):
        raise TypeError(f"expected a number, not {type(value).__name__}")
    if isinstance(value, complex):
        require_castable(dtypes.complex128, dtype)
    elif isinstance(value, float) and dtype.kind in "iu":
        value = int(value)
    try:
        return quiet().run(convert, _rounded(value, dtype) if dtypes.is_half(dtype) else value)
    except OverflowError:
        raise OverflowError(f"{value} does not fit in {dtype}: use a wider dtype") from None


def _rounded(value: Any, dtype: DType) -> Any:
    """By the core, as in a remembered call. Some versions of ml_dtypes would round twice."""
    element = primitives.from_numbers(value, (dtype,) * 4)
    return _rounded(float(value), dtype) if element is None else element.item()


def as_integer(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None


def as_integers(name: str, values: Any) -> tuple[int, ...]:
    """A tuple from one integer or a sequence of them."""
    if isinstance(values, (tuple, list, range)) or getattr(values, "ndim", 0) == 1:
        return tuple([v if type(v) is int else as_integer(f"each of {name}", v) for v in values])
    return (as_integer(name, values),)


def as_shape(shape: Any) -> Shape:
    if type(shape) is int and shape >= 0:
        return (shape,)
    lengths = as_integers("shape", shape)
    if lengths and min(lengths) < 0:
        raise ValueError(f"a shape has no negative lengths, but got {lengths}")
    require_dimensions(len(lengths))
    return lengths


def require_dimensions(ndim: int) -> None:
    if ndim > MAX_DIMENSIONS:
        raise ValueError(f"an array has at most {MAX_DIMENSIONS} dimensions, not {ndim}")


def as_axis(axis: Any, ndim: int) -> int:
    position = axis if type(axis) is int else as_integer("axis", axis)
    if not -ndim <= position < ndim:
        raise np.exceptions.AxisError(position, ndim, "bad axis")  # a ValueError and an IndexError
    return position % ndim


def as_ordered_axes(axes: Any, ndim: int) -> Axes:
    positions = tuple([as_axis(axis, ndim) for axis in as_integers("axis", axes)])
    if len(set(positions)) != len(positions):
        raise ValueError(f"an axis is repeated in {axes}")
    return positions


def as_axes(axis: Any, ndim: int) -> Axes:
    """Sorted axes from one, several, or None for all."""
    if axis is None:
        return ALL_AXES[ndim]
    if type(axis) is int:
        return (as_axis(axis, ndim),)
    return tuple(sorted(as_ordered_axes(axis, ndim)))


def require_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")


def broadcast_together(shapes: Sequence[Shape]) -> Shape:
    result: Shape = ()
    for shape in shapes:
        if shape == result or not shape:
            continue
        if not result:
            result = shape
            continue
        longer, shorter = (shape, result) if len(shape) > len(result) else (result, shape)
        merged = list(longer)
        for axis, length in enumerate(shorter, len(longer) - len(shorter)):
            if merged[axis] == 1:
                merged[axis] = length
            elif length != 1 and length != merged[axis]:
                listing = " and ".join(map(str, shapes))
                raise ValueError(f"shapes {listing} could not be broadcast together")
        result = tuple(merged)
    return result


def require_broadcastable(shape: Shape, target: Shape) -> None:
    if shape != target and (
        len(shape) > len(target)
        or any(n not in (1, wanted) for n, wanted in zip(shape[::-1], target[::-1], strict=False))
    ):
        raise ValueError(f"shape {shape} does not broadcast to {target}")
