"""Data on its way in and out: NumPy, Python objects, DLPack and other devices."""

import numbers
import sys
from typing import Any

import numpy as np

from .. import _dlpack, _fusion, _storage
from .._array import Array, new_array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.protocol import HostArray
from .._core.quiet import quiet
from .._device import CPU, Device
from . import arguments

DLPACK_CPU = (1, 0)


def move(x: Array, device: Device) -> Array:
    if x._device is device:
        return x
    arguments.as_dtype(x.dtype, device)
    arguments.require_room(x.shape, x.dtype, device)
    return new_array(device._backend.from_host(x._device._backend.to_host(x._computed())), device)


def from_array(x: Array, dtype: DType, device: Device, copy: bool | None) -> Array:
    if dtype == x.dtype and device is x._device:
        return _fusion.copy(x) if copy else x
    if copy is False:
        raise ValueError(
            f"going from {x.dtype} on {x._device} to {dtype} on {device} needs a copy,"
            " which copy=False forbids"
        )
    if dtype in x._device._dtypes:
        return move(arguments.cast(x, dtype), device)
    return arguments.cast(move(x, device), dtype)


def _is_plain(host: HostArray) -> bool:
    """Whether kernels can read the memory as it lies."""
    flags = host.flags
    return flags.aligned and (
        flags.forc or all(stride % host.itemsize == 0 for stride in host.strides)
    )


def from_numpy(host: HostArray, dtype: DType, device: Device, copy: bool | None) -> Array:
    """An array with the values of `host`; on the cpu, with its memory too where that can be."""
    is_usable = host.dtype == dtype and _is_plain(host)
    if is_usable and host.dtype is not dtype:  # fast paths compare dtypes by identity
        host = host.view(dtype)
    if is_usable and device is CPU and not copy:
        data, storage = _storage.borrow(host)
        return new_array(data, CPU, storage)
    if copy is False:
        raise ValueError(
            f"making an aligned {dtype} array on {device} from this {host.dtype.str} data needs a"
            " copy, which copy=False forbids"
        )
    arguments.require_castable(host.dtype, dtype)
    arguments.require_room(host.shape, dtype, device)
    if device is CPU or not is_usable:
        converted = CPU._backend.empty(host.shape, dtype)
        quiet().run(np.copyto, converted, host, "unsafe")
        host = converted
    return new_array(device._backend.from_host(host), device)


def _first_array(obj: Any) -> Array | None:
    if type(obj) is Array:
        return obj
    if isinstance(obj, list | tuple):
        for item in obj:
            if (found := _first_array(item)) is not None:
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


def _from_nested_arrays(obj: Any, dtype: DType | None, device: Device) -> Array:
    from .manipulation import stack

    if type(obj) is Array:
        return from_array(obj, obj.dtype if dtype is None else dtype, device, None)
    if _first_array(obj) is None:
        return from_object(obj, dtype, device, None)
    return stack([_from_nested_arrays(item, dtype, device) for item in obj])


def _require_numbers(host: HostArray, dtype: DType | None) -> None:
    if host.dtype.kind == "O" and all(isinstance(item, numbers.Number) for item in host.flat):
        if dtype is None:
            raise TypeError(
                "cannot infer a dtype from numbers stored as objects, or from integers beyond"
                " 64 bits: pass dtype="
            )
    elif host.dtype.kind not in "biufc":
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
    masked = sys.modules.get("numpy.ma")
    if masked is not None and _holds(obj, masked.MaskedArray):
        raise TypeError("a masked array would lose its mask: pass x.filled(value) instead")
    try:
        host = np.asarray(obj, copy=False if copy is False else None)
    except TypeError:
        if (inner := _first_array(obj)) is None:
            raise
        return _from_nested_arrays(obj, dtype, device if chosen else inner._device)
    _require_numbers(host, dtype)
    if dtype is None:
        dtype = _inferred_dtype(host, device)
    elif is_python and dtype.kind in "iu" and host.dtype != dtype:
        arguments.require_castable(host.dtype, dtype)
        host = quiet().run(np.asarray, obj, dtype)  # exact, and refuses what does not fit
    if is_python and device is CPU and host.dtype is dtype:
        return new_array(host, CPU)
    return from_numpy(host, dtype, device, copy)


def to_numpy(x: Array, dtype: DType | None, copy: bool | None) -> HostArray:
    if x._device is not CPU:
        raise TypeError(
            f"this array is on {x._device}, and is not copied to the host unasked:"
            " use np.asarray(x.to_device('cpu'))"
        )
    if copy:
        return np.array(x._computed(), dtype)
    return np.asarray(_storage.lend(x._computed(), x._storage), dtype, copy=copy)


def to_scalar(x: Array) -> Any:
    if x._data.ndim:
        raise TypeError(f"only a 0-d array converts to a Python scalar, not shape {x.shape}")
    return x._device._backend.to_host(x._computed()).item()


def to_dlpack(
    x: Array,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    if stream is not None:
        raise ValueError("each device has one queue, so stream must be None")
    home = x.__dlpack_device__()
    wanted = home if dl_device is None else tuple(getattr(n, "value", n) for n in dl_device)
    if wanted not in (home, DLPACK_CPU):
        raise BufferError(f"an array on {x._device} cannot be exported to DLPack device {wanted}")
    if wanted != home and copy is False:
        raise BufferError(f"leaving {x._device} for the host needs a copy: drop copy=False")
    if wanted != home:
        x, copy = move(x, CPU), True
    elif copy:
        x = _fusion.copy(x)
    return _dlpack.export(x, max_version, is_copy=bool(copy))


def from_dlpack(obj: Any, device: Device | None, copy: bool | None) -> Array:
    if type(obj) is Array:
        if copy is False and device not in (None, obj._device):
            raise BufferError(f"going from {obj._device} to {device} needs a copy: drop copy=False")
        x = from_array(obj, obj.dtype, device or obj._device, copy)
        return x._view(x._computed())
    if not hasattr(obj, "__dlpack__"):
        raise AttributeError(f"{type(obj).__name__} has no __dlpack__ method: use asarray")
    if obj.__dlpack_device__()[0] == DLPACK_CPU[0]:
        host = np.from_dlpack(obj)
    elif device is None or copy is False:
        raise BufferError("another library's device memory cannot be shared: pass device= to copy")
    else:
        host = np.from_dlpack(obj, device="cpu")
    device = device or CPU
    if copy is False and device is not CPU:
        raise BufferError(f"going from cpu to {device} needs a copy: drop copy=False")
    if host.dtype not in dtypes.CODES:
        raise BufferError(f"arrayarm has no dtype {host.dtype}: cast it before the export")
    return from_numpy(host, arguments.as_dtype(host.dtype, device), device, copy)
