"""The arguments of a NumPy call as operands for our own functions, and `out=` for its result."""

import operator
from typing import Any, TypeAlias

import numpy as np

from .._api import arguments, consent, creation, data_types, interchange, primitives
from .._api.devices import CPU, Device, device_or_default
from .._core import dtypes, layout
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import DType
from .._core.routine import holds_foreign_array
from .fallback import arrays_in, warn_once
from .registry import Unasked, Unsupported, require

Axis: TypeAlias = Any
"""None, an integer, or a sequence of them."""

# These take the dtype of the arrays beside them.
NUMBERS = (bool, int, float, complex)
WHOLE = slice(None)


def device_of(*values: Any) -> Device:
    """That of the first of our arrays among the values, or else the default."""
    for value in values:
        if type(value) is Array:
            return value.device
    return next((x.device for x in arrays_in(values)), None) or device_or_default(None)


def operand(value: Any, device: Device | None = None) -> Array:
    """`value` as an array on `device`. A NumPy array goes there only with consent."""
    if type(value) is Array:
        if device is not None and value.device is not device:
            arguments.require_same_device(device, value.device)
        return value
    is_host_data = device not in (None, CPU) and type(value) is np.ndarray and value.ndim
    if is_host_data and not consent.is_given():
        raise Unasked(
            f"the operands are on two devices, {device} and cpu:"
            " move one with arrayarm.asarray(x, device=...)"
        )
    return parameter(value, device or device_of(value))


def parameter(value: Any, device: Device) -> Array:
    """Indices, bin edges and the like are part of the request, so they may come from the host."""
    if type(value) is Array:
        return operand(value, device)
    require(not holds_foreign_array(value), f"a {type(value).__name__} has rules of its own")
    try:
        return creation.asarray(value, device=device)
    except TypeError as error:
        raise Unsupported(str(error)) from None


def operands(*values: Any) -> list[Array]:
    """All of `values` as arrays on one device."""
    if len(values) == 2:  # the usual call, without a loop
        a, b = values
        if type(a) is type(b) is Array and a.device is b.device:
            return [a, b]
    device = device_of(*values)
    return [operand(value, device) for value in values]


def weak_operands(*values: Any) -> list[Any]:
    """As `operands`, but Python's numbers stay as they are."""
    device = device_of(*values)
    return [value if type(value) in NUMBERS else operand(value, device) for value in values]


def promoted(*values: Any) -> list[Array]:
    """As `operands`, in the dtype that they promote to."""
    arrays = operands(*values)
    dtype = common_dtype(*arrays)
    return [cast(x, dtype) for x in arrays]


def indices(value: Any, device: Device) -> Array:
    """Integers as int64. Booleans count as 0 and 1."""
    x = parameter(value, device)
    is_untyped = not x.size and not hasattr(value, "dtype")
    if x.dtype.kind not in "biu" and not is_untyped:
        raise TypeError(f"indices must be integers, not {x.dtype}")
    return cast(x, dtypes.int64)


def destination(value: Any) -> Array:
    """An array that the call writes to."""
    if type(value) is not Array:
        raise Unsupported(f"it writes to a {type(value).__name__}")
    return value


def on_host(value: Any) -> Any:
    """Python's numbers for an argument that decides a shape, and so has to be read."""
    if isinstance(value, list | tuple):
        return [on_host(item) for item in value]
    return value.tolist() if type(value) is Array else value


def integers(value: Any) -> tuple[int, ...]:
    """A tuple from one integer or any sequence of them."""
    if type(value) is int:
        return (value,)
    value = on_host(value)
    return tuple(map(operator.index, value if np.iterable(value) else (value,)))


def axes_of(axis: Axis, x: Array) -> Any:
    """NumPy lets a reduction of a 0-d array name an axis."""
    return None if not x.ndim and type(axis) is int and axis in (0, -1) else axis


def along(x: Array, axis: int | None) -> tuple[Array, int]:
    """Without an axis, many of NumPy's functions work on the flattened array."""
    if axis is None or (not x.ndim and axis in (0, -1)):
        return x.ravel(), 0
    return x, arguments.as_axis(axis, x.ndim)


def at(axis: int, entry: Any) -> tuple[Any, ...]:
    """The key that applies `entry` to one axis."""
    return (*(WHOLE,) * axis, entry)


def pointing(vector: Array, axis: int, ndim: int) -> Array:
    """A view of a vector that lies along one axis of `ndim`."""
    return vector[(*(None,) * axis, WHOLE, *(None,) * (ndim - 1 - axis))]


def is_fortran(order: Any, like: Array | None = None) -> bool:
    """Whether `order` asks for column-major memory. "K" leaves the choice to us."""
    letter = "C" if order is None else order.upper() if isinstance(order, str) else None
    require(letter in (("C", "F") if like is None else ("C", "F", "A", "K")), f"order={order!r}")
    if letter == "A" and like is not None:
        return layout.is_contiguous(like.T) and not layout.is_contiguous(like)
    return letter == "F"


# Dtypes


def dtype_on(device: Device, dtype: Any) -> DType:
    """A `dtype` argument. None, `float` and `complex` have the precision of the device."""
    if dtype is None or dtype is float or dtype is complex:
        return device._complex if dtype is complex else device._float
    wanted = np.dtype(dtype)
    require(dtypes.is_ours(wanted), f"arrayarm has no dtype {wanted}")
    usable = arguments.narrow(arguments.as_dtype(wanted), device)
    if usable != wanted:
        if not consent.is_given():
            raise Unasked(f"the device has no {wanted}: use {usable}, or the cpu device")
        warn_once(wanted, f"device {device} has no {wanted}, so {usable} is used in its place")
    return usable


def common_dtype(*values: Any) -> DType:
    """NumPy's promotion of arrays and Python's numbers, at the precision of their device."""
    types = [x.dtype if type(x) is Array else x for x in values]
    return arguments.narrow(dtypes.promoted(*types), device_of(*values))


def cast(x: Array, dtype: DType) -> Array:
    if x.dtype is dtype:
        return x
    require(x.dtype.kind != "c" or dtype.kind in "bc", "it drops imaginary parts")
    return arguments.cast(x, dtype)


def floating(x: Array, dtype: Any = None) -> Array:
    """`x` in `dtype` if there is one, and otherwise with integers made floating."""
    return arguments.floating(x) if dtype is None else cast(x, dtype_on(x.device, dtype))


def ordered(x: Array) -> Array:
    require(x.dtype.kind != "c", "only real numbers have an order here")
    return x


def as_mask(value: Any, device: Device) -> Array:
    """A `where` argument."""
    mask = operand(value, device)
    if mask.dtype.kind != "b" and hasattr(value, "dtype"):
        raise TypeError(f"where must hold booleans, not {mask.dtype}")
    return cast(mask, dtypes.bool_)


def require_cast(source: DType, target: DType, casting: Any) -> None:
    if not dtypes.can_cast(source, target, casting):
        raise TypeError(f"cannot cast {source} to {target} under the rule {casting!r}")


def converted(value: Any, like: Array) -> Array:
    """`value` with the dtype and device of `like`, as an assignment would make it."""
    if isinstance(value, (*NUMBERS, list, tuple)) and not isinstance(value, np.generic):
        try:
            return interchange.from_object(value, like.dtype, like.device, None)
        except TypeError as error:
            raise Unsupported(str(error)) from None
    return cast(operand(value, like.device), like.dtype)


# Results


def deliver(result: Array, out: Any, casting: str = "same_kind") -> Array:
    """`result`, or `out` once that holds it."""
    if out is None:
        return result
    target = destination(out)
    if target.shape != result.shape:
        raise ValueError(f"out has shape {target.shape}, but the result has shape {result.shape}")
    require_cast(result.dtype, target.dtype, casting)
    return store(target, cast(result, target.dtype))


@remembered(2)
def store(out: Array, result: Array, /) -> Array:
    """Write the result of a ufunc, which broadcasts to `out`."""
    arguments.require_same_device(result.device, out.device)
    require_cast(result.dtype, out.dtype, "same_kind")
    arguments.require_broadcastable(result.shape, out.shape)
    return primitives.assign(out, result)


def working_dtype(x: Array, dtype: Any, out: Any) -> DType | None:
    """The dtype to accumulate in, if the call sets one. A wider `out` does."""
    if dtype is not None:
        return dtype_on(x.device, dtype)
    if out is not None and data_types.can_cast(x.dtype, destination(out).dtype):
        return destination(out).dtype
    return None
