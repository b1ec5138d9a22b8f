"""Pickling. Stored pickles name `load_array` in this module, so neither may ever move.

Version 1 holds the device's name, NumPy's dtype string, the shape and the row-major bytes.
bfloat16 has no such string, and is given by its name.
"""

import pickle
import warnings
from typing import Any

import numpy as np

from ._api import interchange
from ._api.devices import CPU, Device, find_device
from ._core.array import Array
from ._core.dtypes import DType, is_bfloat16, named
from ._core.protocol import Shape

VERSION = 1


def reduce_array(x: Array, protocol: int) -> tuple[Any, ...]:
    host = np.asarray(interchange.move(x, CPU))
    raw = np.ascontiguousarray(host).reshape(-1).view(np.uint8)
    payload = pickle.PickleBuffer(raw.data) if protocol >= 5 else raw.tobytes()
    dtype = x.dtype.name if is_bfloat16(x.dtype) else x.dtype.str
    return load_array, (VERSION, str(x.device), dtype, x.shape, payload)


def load_array(version: int, *state: Any) -> Array:
    if version != VERSION:
        raise ValueError(f"this array was pickled in format {version}: upgrade arrayarm to load it")
    return _load_version_1(*state)


def _load_version_1(device: str, dtype: str, shape: Shape, payload: Any) -> Array:
    host = np.frombuffer(payload, named(dtype) if dtype == "bfloat16" else dtype).reshape(shape)
    native = host.dtype.newbyteorder("=")
    return interchange.from_numpy(host, native, _device_for(device, native), copy=True)


def _device_for(name: str, dtype: DType) -> Device:
    try:
        device = find_device(name)
        if dtype not in device._lacks:
            return device
        reason = f"has no {dtype} here"
    except (ValueError, RuntimeError):
        reason = "is missing here"
    warnings.warn(f"device {name} {reason}, so its array was loaded on cpu", stacklevel=4)
    return CPU
