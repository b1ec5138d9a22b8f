"""Data on its way in: from Python's objects, NumPy, DLPack and other devices."""

import numbers
import sys
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array
from .._core.dtypes import DType
from .._core.joining import Join
from .._core.protocol import HostArray
from .._core.quiet import quiet
from . import arguments, capsules, consent, primitives
from .devices import CPU, Device, device_or_default

DLPACK_CPU = (1, 0)
_DTYPES_OF_NUMBERS = (dtypes.bool_, dtypes.int64, dtypes.float64, dtypes.complex128)


def as_array(x: Any, device: Device | None = None) -> Array:
    """An array argument. NumPy's arrays are on the cpu; other data goes to `device`."""
    if type(x) is Array:
        return x
    if isinstance(x, np.ndarray) and (device is None or (x.ndim and not consent.is_given())):
        return from_object(x, None, CPU, None)
    return from_object(x, None, device_or_default(device), None)


def as_arrays(*operands: Any) -> list[Array]:
    """Array arguments that must share a device."""
    home = None
    for x in operands:
        if type(x) is Array:
            home = x.device
            break
    arrays = [x if type(x) is Array else as_array(x, home) for x in operands]
    for x in arrays:
        if x.device is not arrays[0].device:
            arguments.require_same_device(arrays[0].device, x.device)
    return arrays


def move(x: Array, device: Device) -> Array:
    if x.device is device:
        return x
    arguments.as_dtype(x.dtype, device)
    primitives.require_room(x.shape, x.dtype, device)
    return primitives.move(x, device)


def bits_of(x: Array) -> Array:
    """`x`, or for bfloat16, which NumPy's protocols cannot describe, a view of it as uint16."""
    return primitives.reinterpret(x, dtypes.uint16) if dtypes.is_bfloat16(x.dtype) else x


def from_array(x: Array, dtype: DType, device: Device, copy: bool | None) -> Array:
    if dtype == x.dtype and device is x.device:
        return primitives.copy(x) if copy else x
    if copy is False:
        raise ValueError(
            f"going from {x.dtype} on {x.device} to {dtype} on {device} needs a copy,"
            " which copy=False forbids"
        )
    if dtype not in x.device._lacks:
        return move(arguments.cast(x, dtype), device)
    return arguments.cast(move(x, device), dtype)


def from_numpy(host: HostArray, dtype: DType, device: Device, copy: bool | None) -> Array:
    """An array with the values of `host`; on the cpu, with its memory too where that can be."""
    if device is CPU and not copy and (shared := primitives.borrow(host, dtype)) is not None:
        return shared
    if copy is False:
        raise ValueError(
            f"making an aligned {dtype} array on {device} from this {host.dtype.str} data needs a"
            " copy, which copy=False forbids"
        )
    arguments.require_castable(host.dtype, dtype)
    primitives.require_room(host.shape, dtype, device)
    # Our own casts do what they can, so that a value which does not fit has one outcome.
    own = host.dtype.newbyteorder("=")
    if not dtypes.is_ours(own):
        own = dtype
    if (x := primitives.borrow(host, own)) is None:
        x = primitives.borrow(quiet().run(np.array, host, own), own)
        assert x is not None
    if device is CPU or own != dtype:
        x = primitives.convert(x, dtype)
    return move(x, device)


def _first_array(obj: Any, beyond_numpy: bool = False) -> Array | None:
    """With `beyond_numpy`, the first that NumPy could not read out of a list."""
    if type(obj) is Array:
        is_readable = obj.device is CPU and not dtypes.is_bfloat16(obj.dtype)
        return None if beyond_numpy and is_readable else obj
    if isinstance(obj, list | tuple):
        for item in obj:
            if (found := _first_array(item, beyond_numpy)) is not None:
                return found
    return None


def _holds(obj: Any, kind: type) -> bool:
    """Whether `obj` is of that type, or is nested sequences with such an item."""
    if not isinstance(obj, list | tuple):
        return isinstance(obj, kind)
    types = set(map(type, obj))  # much quicker than a call for each number
    return any(issubclass(t, (list, tuple, kind)) for t in types) and any(
        _holds(item, kind) for item in obj
    )


def promoted(parts: list[Array]) -> list[Array]:
    """The arrays, of one device, in the dtype that they promote to."""
    if not parts:
        raise ValueError("there must be at least one array to join")
    dtype = arguments.promote(parts[0].device, *{x.dtype for x in parts})
    return [arguments.cast(x, dtype) for x in parts]


def stack(arrays: list[Array], axis: int) -> Array:
    parts = promoted(arrays)
    shape = parts[0].shape
    for x in parts:
        if x.shape != shape:
            raise ValueError(f"stack needs equal shapes, not {shape} and {x.shape}")
    arguments.as_axis(axis, len(shape) + 1)
    arguments.require_dimensions(len(shape) + 1)
    return Join(arguments.as_integer("axis", axis), True)(parts)


def _from_nested_arrays(obj: Any, dtype: DType | None, device: Device) -> Array:
    if type(obj) is Array:
        return from_array(obj, obj.dtype if dtype is None else dtype, device, None)
    if _first_array(obj) is None:
        return from_object(obj, dtype, device, None)
    return stack([_from_nested_arrays(item, dtype, device) for item in obj], 0)


def _require_numbers(host: HostArray, dtype: DType | None) -> None:
    if host.dtype.kind == "O" and all(isinstance(item, numbers.Number) for item in host.flat):
        if dtype is None:
            raise TypeError(
                "cannot infer a dtype from numbers stored as objects, or from integers beyond"
                " 64 bits: pass dtype="
            )
    elif dtypes.kind_of(host.dtype) not in "biufc":
        names = {"O": "object", "U": "string", "S": "string", "T": "string"}
        what = names.get(host.dtype.kind, str(host.dtype))
        raise TypeError(f"arrays hold numbers, not {what} data: convert it to numbers first")


def _inferred_dtype(host: HostArray, device: Device) -> DType:
    natural = arguments.as_dtype(host.dtype)
    dtype = arguments.narrow(natural, device)
    if dtype is not natural:
        lost = np.isfinite(host) & ~np.isfinite(quiet().run(host.astype, dtype))
        if lost.any():
            raise OverflowError(f"device {device} has no {natural}, and the data overflow {dtype}")
    return dtype


def from_object(
    obj: Any, dtype: DType | None, device: Device, copy: bool | None, *, chosen: bool = True
) -> Array:
    """An array from anything else. Unless `device` was `chosen`, nested arrays keep theirs."""
    is_python = isinstance(obj, (int, float, complex, list, tuple, range, np.generic))
    if is_python and copy is False:
        raise ValueError(f"a {type(obj).__name__} has to be copied, which copy=False forbids")
    if is_python and device is CPU:
        choices = _DTYPES_OF_NUMBERS if dtype is None else (dtype,) * len(_DTYPES_OF_NUMBERS)
        if (x := primitives.from_numbers(obj, choices)) is not None:
            return x
    masked = sys.modules.get("numpy.ma")
    if masked is not None and _holds(obj, masked.MaskedArray):
        raise TypeError("a masked array would lose its mask: pass x.filled(value) instead")
    if _holds(obj, Array) and (inner := _first_array(obj, beyond_numpy=True)) is not None:
        return _from_nested_arrays(obj, dtype, device if chosen else inner.device)
    host = np.asarray(obj, copy=False if copy is False else None)
    _require_numbers(host, dtype)
    if dtype is None:
        dtype = _inferred_dtype(host, device)
    elif is_python and dtype.kind in "iu" and host.dtype != dtype:
        arguments.require_castable(host.dtype, dtype)
        host = quiet().run(np.asarray, obj, dtype)  # exact, and refuses what does not fit
    return from_numpy(host, dtype, device, None if is_python else copy)


def from_dlpack(obj: Any, device: Device | None, copy: bool | None) -> Array:
    if type(obj) is Array:
        if copy is False and device not in (None, obj.device):
            raise BufferError(f"going from {obj.device} to {device} needs a copy: drop copy=False")
        x = from_array(obj, obj.dtype, device or obj.device, copy)
        return x[...]
    if not hasattr(obj, "__dlpack__"):
        raise AttributeError(f"{type(obj).__name__} has no __dlpack__ method: use asarray")
    if obj.__dlpack_device__()[0] == DLPACK_CPU[0]:
        host = capsules.to_numpy(obj)
    elif device is None or copy is False:
        raise BufferError("another library's device memory cannot be shared: pass device= to copy")
    else:
        host = capsules.to_numpy(obj, device="cpu")
    device = device or CPU
    if copy is False and device is not CPU:
        raise BufferError(f"going from cpu to {device} needs a copy: drop copy=False")
    if not dtypes.is_ours(host.dtype):
        raise BufferError(f"arrayarm has no dtype {host.dtype}: cast it before the export")
    return from_numpy(host, arguments.as_dtype(host.dtype, device), device, copy)
