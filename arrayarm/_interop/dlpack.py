"""DLPack export. NumPy makes the capsules, with its C deleter, and we correct a few fields."""

from typing import Any

import numpy as np

from .._api import capsules, interchange, primitives
from .._api.devices import CPU
from .._api.interchange import DLPACK_CPU
from .._core.array import Array
from .._core.buffers import Loan
from .._core.fusion import synchronize
from .._core.view import view_over


class _DeviceMemory:
    """Shows NumPy the layout of a device view, and keeps it alive. Nothing reads the address."""

    def __init__(self, x: Array) -> None:
        self.loan, view = Loan(x), view_over(x)
        self.__array_interface__ = {
            "version": 3,
            "data": (view.buffer.int_ptr % 2**64, not view.writable),
            "typestr": view.dtype.str,
            "shape": view.shape,
            "strides": tuple(stride * view.dtype.itemsize for stride in view.strides),
        }


def _capsule(x: Array, max_version: tuple[int, int] | None, is_copy: bool) -> Any:
    """A capsule that shares the memory of `x`. On OpenCL its data pointer is the `cl_mem`."""
    bits = interchange.bits_of(x)
    memory = bits if x.device is CPU else _DeviceMemory(bits)
    synchronize(x)
    capsule = np.asarray(memory).__dlpack__(max_version=max_version)
    tensor = capsules.tensor_in(capsule, mark_copied=is_copy)
    if bits is not x:
        tensor.dtype = capsules.BFLOAT16
    if x.device is not CPU:
        tensor.device_type, tensor.device_id = device_of(x)
        tensor.byte_offset = view_over(x).offset * x.dtype.itemsize
    return capsule


def device_of(x: Array) -> tuple[int, int]:
    return x.device._dlpack


def export(
    x: Array,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    if stream is not None:
        raise ValueError("each device has one queue, so stream must be None")
    home = device_of(x)
    wanted = home if dl_device is None else tuple(getattr(n, "value", n) for n in dl_device)
    if wanted not in (home, DLPACK_CPU):
        raise BufferError(f"an array on {x.device} cannot be exported to DLPack device {wanted}")
    if wanted != home and copy is False:
        raise BufferError(f"leaving {x.device} for the host needs a copy: drop copy=False")
    if wanted != home:
        x, copy = interchange.move(x, CPU), True
    elif copy:
        x = primitives.copy(x)
    return _capsule(x, max_version, is_copy=bool(copy))
