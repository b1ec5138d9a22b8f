"""Creation functions."""

import math
from typing import Any, Literal

import numpy as np

from .._core import dtypes, views
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import DType, Scalar
from .._core.elementwise import Convert
from .._core.protocol import Shape
from .._core.structure import FromNumbers, Full
from . import arguments, dispatch, interchange, primitives
from .arguments import as_dtype, as_integer
from .devices import Device, DeviceLike, device_or_default, find_device
from .interchange import as_array, as_arrays

ShapeLike = int | tuple[int, ...]

_LARGEST = {dtype: float(np.finfo(dtype).max) for dtype in dtypes.STANDARD if dtype.kind in "fc"}
_LEAST_NORMAL = {dtype: float(np.finfo(dtype).smallest_normal) for dtype in _LARGEST}


@remembered(1, sequences_to=FromNumbers)
def asarray(
    obj: Any,
    /,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> Array:
    """An array from numbers, nested sequences, a buffer, or another library's array.

    On the cpu it shares a NumPy array's memory unless `copy` is true or the data need converting.
    One of our arrays stays on its device unless `device` is given.
    """
    if type(obj) is Array:
        if dtype is None and device is None and not copy:
            return obj
        home = obj.device if device is None else find_device(device)
        wanted = as_dtype(obj.dtype if dtype is None else dtype, home)
        return interchange.from_array(obj, wanted, home, copy)
    home = device_or_default(device)
    dtype = None if dtype is None else as_dtype(dtype, home)
    return interchange.from_object(obj, dtype, home, copy, chosen=device is not None)


def from_dlpack(
    x: object, /, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """An array from any object with `__dlpack__`, sharing its memory where that can be."""
    return interchange.from_dlpack(x, None if device is None else find_device(device), copy)


def _resolve(dtype: DType | None, device: DeviceLike | None) -> tuple[DType, Device]:
    home = device_or_default(device)
    return home._float if dtype is None else as_dtype(dtype, home), home


def _like(x: Array, dtype: DType | None, device: DeviceLike | None) -> tuple[Array, DType, Device]:
    x = as_array(x)
    home = x.device if device is None else find_device(device)
    return x, as_dtype(x.dtype if dtype is None else dtype, home), home


def _filled(value: Any, shape: Shape | Array, dtype: DType, device: Device) -> Array:
    """With a shape, or that of an array."""
    if type(value) is not Array and not isinstance(value, np.ndarray):
        return primitives.full(shape, dtype, device, arguments.as_scalar(value, dtype))
    value = as_array(value, device)
    arguments.require_same_device(device, value.device)
    arguments.require_broadcastable(value.shape, shape.shape if isinstance(shape, Array) else shape)
    arguments.require_castable(value.dtype, dtype)
    return primitives.assign(primitives.full(shape, dtype, device), value)


@remembered(1, sequences_to=Full)
def empty(
    shape: ShapeLike, *, dtype: DType | None = None, device: DeviceLike | None = None
) -> Array:
    """An array whose elements are not initialised."""
    return primitives.full(arguments.as_shape(shape), *_resolve(dtype, device))


@remembered(2, sequences_to=Full)
def full(
    shape: ShapeLike,
    fill_value: Scalar | Array,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """An array with `fill_value` in every element, and by default the dtype of that value."""
    if device is None and type(fill_value) is Array:
        device = fill_value.device
    home = device_or_default(device)
    if dtype is not None:
        dtype = as_dtype(dtype, home)
    elif kind := dispatch.weak_kind(fill_value):
        dtype = dispatch.common_dtype(home, (kind,))
    else:
        dtype = as_array(fill_value, home).dtype
    return _filled(fill_value, arguments.as_shape(shape), dtype, home)


@remembered(1, sequences_to=Full)
def zeros(
    shape: ShapeLike, *, dtype: DType | None = None, device: DeviceLike | None = None
) -> Array:
    """An array of zeros."""
    return _filled(0, arguments.as_shape(shape), *_resolve(dtype, device))


@remembered(1, sequences_to=Full)
def ones(
    shape: ShapeLike, *, dtype: DType | None = None, device: DeviceLike | None = None
) -> Array:
    """An array of ones."""
    return _filled(1, arguments.as_shape(shape), *_resolve(dtype, device))


@remembered(1)
def empty_like(
    x: Array, /, *, dtype: DType | None = None, device: DeviceLike | None = None
) -> Array:
    """`empty` with the shape of `x`, and by default its dtype and device."""
    return primitives.full(*_like(x, dtype, device))


@remembered(2)
def full_like(
    x: Array,
    /,
    fill_value: Scalar | Array,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """`full` with the shape of `x`, and by default its dtype and device."""
    return _filled(fill_value, *_like(x, dtype, device))


@remembered(1)
def zeros_like(
    x: Array, /, *, dtype: DType | None = None, device: DeviceLike | None = None
) -> Array:
    """`zeros` with the shape of `x`, and by default its dtype and device."""
    return _filled(0, *_like(x, dtype, device))


@remembered(1)
def ones_like(
    x: Array, /, *, dtype: DType | None = None, device: DeviceLike | None = None
) -> Array:
    """`ones` with the shape of `x`, and by default its dtype and device."""
    return _filled(1, *_like(x, dtype, device))


def iota(length: int, device: Device) -> Array:
    """0, 1, 2 and so on, as int64."""
    return primitives.progression(length, device)


def _number(name: str, value: Any) -> Any:
    if type(value) is Array:
        if value.ndim:
            raise TypeError(f"{name} must be a number, not an array of shape {value.shape}")
        return value.item()
    if isinstance(value, np.generic | np.ndarray) and not value.ndim:
        value = value.item()
    if not isinstance(value, int | float | complex):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    return value


def _wrapped(value: int) -> int:
    """The int64 with the same low 64 bits."""
    return (value + 2**63) % 2**64 - 2**63


@remembered(0)
def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """The values from `start` up to but excluding `stop`, `step` apart. One bound is `stop`."""
    home = device_or_default(device)
    if stop is None:
        start, stop = 0, start
    first, end, stride = _number("start", start), _number("stop", stop), _number("step", step)
    if stride == 0:
        raise ValueError("the step of arange cannot be zero")
    is_whole = isinstance(first + end + stride, int)
    if dtype is None:
        dtype = dtypes.int64 if is_whole else home._float
    dtype = as_dtype(dtype, home)
    if not is_whole and not math.isfinite((end - first) / stride):
        raise ValueError(f"arange({first}, {end}, {stride}) has no finite length")
    length = max(0, -((first - end) // stride) if is_whole else math.ceil((end - first) / stride))
    primitives.require_room((length,), dtype, home)
    if dtype.kind in "iu" and length:
        first, stride = int(first), int(first + stride) - int(first)
        for value in (first, first + (length - 1) * stride):
            arguments.as_scalar(value, dtype)
        exact, first, stride = dtypes.int64, _wrapped(first), _wrapped(stride)
    else:
        exact, first, stride = home._float, float(first), float(stride)
    stages = [
        primitives.with_number(home, name, arguments.as_scalar(number, exact))
        for name, number, neutral in (("multiply", stride, 1), ("add", first, 0))
        if number != neutral
    ]
    if dtype != (exact if stages else dtypes.int64):
        stages.append(Convert(dtype))
    return primitives.progression(length, home, *stages)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced values from `start` to `stop`, which `endpoint` includes or not."""
    home = device_or_default(device)
    first, last, num = _number("start", start), _number("stop", stop), as_integer("num", num)
    if num < 0:
        raise ValueError(f"num cannot be negative, but got {num}")
    exact = home._complex if isinstance(first + last, complex) else home._float
    dtype = exact if dtype is None else as_dtype(dtype, home)
    intervals = max(1, num - 1 if endpoint else num)
    # Near the ends of the range the span may overflow, or the last product by a rounding.
    is_plain = abs(last / 2 - first / 2) <= _LARGEST[exact] / 4
    positions = iota(num, home)
    if not is_plain:
        values = (positions * ((last / 4 - first / 4) / intervals) + first / 4) * 4
    elif abs(last - first) / intervals < _LEAST_NORMAL[exact]:  # such a step has lost digits
        values = positions / intervals * (last - first) + first
    else:
        values = positions * ((last - first) / intervals) + first
    # Adding a zero to the start gives it back, unless it has a negative zero in it.
    if not is_plain or exact.kind == "c" or (not first and math.copysign(1, first) < 0):
        values[:1] = first
    if endpoint and num > 1:
        values[-1] = last
    if dtype.kind in "iu":
        values = dispatch.elementwise("floor", values)
    return arguments.cast(values, dtype)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """A matrix of zeros with ones on the diagonal that lies `k` above the main one."""
    x = zeros((n_rows, n_rows if n_cols is None else n_cols), dtype=dtype, device=device)
    views.diagonal(x, as_integer("k", k))[...] = True
    return x


def meshgrid(*arrays: Array, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """Coordinate grids from vectors. "xy" swaps the first two axes of the "ij" grids."""
    arguments.require_choice("indexing", indexing, ("xy", "ij"))
    vectors = as_arrays(*arrays)
    if any(x.ndim != 1 for x in vectors):
        raise ValueError(f"meshgrid takes vectors, not shapes {[x.shape for x in vectors]}")
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    shape = tuple(vectors[axis].size for axis in axes)
    return tuple(
        _filled(x[(..., *(None,) * (len(shape) - 1 - axis))], shape, x.dtype, x.device)
        for x, axis in zip(vectors, axes, strict=True)
    )


def _triangle(x: Array, k: int, comparison: str) -> Array:
    x = as_array(x)
    if x.ndim < 2:
        raise ValueError(f"a triangle needs a matrix or a stack of them, not shape {x.shape}")
    rows, columns = x.shape[-2:]
    offset = max(-rows, min(as_integer("k", k), columns))
    diagonal = iota(rows, x.device)[:, None] + offset
    keep = dispatch.elementwise(comparison, iota(columns, x.device), diagonal)
    return dispatch.where(keep, x, False)


def tril(x: Array, /, *, k: int = 0) -> Array:
    """A copy of each matrix with zeros above its diagonal `k`."""
    return _triangle(x, k, "less_equal")


def triu(x: Array, /, *, k: int = 0) -> Array:
    """A copy of each matrix with zeros below its diagonal `k`."""
    return _triangle(x, k, "greater_equal")
