"""The fields of DLPack capsules. NumPy makes and reads them, but knows no bfloat16."""

import ctypes
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.protocol import HostArray

_IS_COPIED = 1 << 1
# A dtype's word has its kind, its bits and its lanes.
UINT16, BFLOAT16 = (kind | 16 << 8 | 1 << 16 for kind in (1, 4))


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint32),
        ("shape", ctypes.c_void_p),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
    )


class _VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", Tensor),
    )


_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)


def tensor_in(capsule: Any, mark_copied: bool = False) -> Tensor:
    """The tensor of a capsule that has not been used, to change in place."""
    if _capsule_name(capsule) != b"dltensor_versioned":
        return Tensor.from_address(_capsule_pointer(capsule, b"dltensor"))
    managed = _VersionedTensor.from_address(_capsule_pointer(capsule, b"dltensor_versioned"))
    managed.flags |= _IS_COPIED if mark_copied else 0
    tensor: Tensor = managed.tensor
    return tensor


class _AsBits:
    """Passes on another library's capsules, with bfloat16 relabelled as uint16."""

    def __init__(self, source: Any) -> None:
        self.source, self.was_bfloat16 = source, False

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self.source.__dlpack__(**options)
        tensor = tensor_in(capsule)
        self.was_bfloat16 = tensor.dtype == BFLOAT16
        if self.was_bfloat16:
            tensor.dtype = UINT16
        return capsule


def to_numpy(source: Any, **options: Any) -> HostArray:
    """As `np.from_dlpack`, for bfloat16 too."""
    bits = _AsBits(source)
    host: HostArray = np.from_dlpack(bits, **options)
    return host.view(dtypes.bfloat16) if bits.was_bfloat16 else host
