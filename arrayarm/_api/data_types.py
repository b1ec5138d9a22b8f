"""Data type functions."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import DType, Scalar, kind_of
from . import dispatch, interchange
from .arguments import as_dtype
from .devices import CPU, DeviceLike, find_device
from .interchange import as_array


@dataclass(frozen=True, slots=True)
class FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    @property
    def tiny(self) -> float:
        """NumPy's name for `smallest_normal`."""
        return self.smallest_normal


@dataclass(frozen=True, slots=True)
class IntegerInfo:
    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(value: Any) -> DType:
    return as_dtype(value.dtype if isinstance(value, (Array, np.ndarray, np.generic)) else value)


@remembered(1)
def astype(
    x: Array, dtype: DType, /, *, copy: bool = True, device: DeviceLike | None = None
) -> Array:
    """`x` as another dtype. With `copy=False`, `x` itself if nothing has to change."""
    x = as_array(x)
    home = x.device if device is None else find_device(device)
    return interchange.from_array(x, as_dtype(dtype, home), home, copy or None)


def can_cast(from_: DType | Array, to: DType, /) -> bool:
    """Whether promoting the two gives `to`. For an array, its device must have that dtype."""
    source, target = _dtype_of(from_), as_dtype(to)
    if type(from_) is Array and target in from_.device._lacks:
        return False
    return dtypes.can_cast(source, target)


@functools.cache
def _float_info(dtype: DType) -> FloatInfo:
    if kind_of(dtype) not in "fc":
        raise ValueError(f"finfo takes a floating dtype, not {dtype}: see iinfo")
    info = dtypes.float_limits(dtype)
    limits = (float(limit) for limit in (info.eps, info.max, info.min, info.smallest_normal))
    eps, largest, smallest, normal = limits
    return FloatInfo(info.bits, eps, largest, smallest, normal, dtypes.real_of(dtype))


def finfo(type: DType | Array, /) -> FloatInfo:
    """The limits of a floating dtype; for a complex one, those of its parts."""
    return _float_info(_dtype_of(type))


def iinfo(type: DType | Array, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    dtype = _dtype_of(type)
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo takes an integer dtype, not {dtype}: see finfo")
    info = np.iinfo(dtype)
    return IntegerInfo(info.bits, info.max, info.min, dtype)


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Whether `dtype` is a given dtype, is of a named kind, or matches any of a tuple of those."""
    if not isinstance(dtype, np.dtype):
        dtype = as_dtype(dtype)
    for entry in kind if isinstance(kind, tuple) else (kind,):
        if not isinstance(entry, str):
            if dtype == as_dtype(entry):
                return True
        elif entry not in dtypes.KINDS:
            raise ValueError(f"unknown kind {entry!r}: use one of {tuple(dtypes.KINDS)}")
        elif kind_of(dtype) in dtypes.KINDS[entry]:
            return True
    return False


def result_type(*arrays_and_dtypes: Array | Scalar | DType) -> DType:
    """The dtype that these promote to. A Python scalar can raise the kind, not the precision."""
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one array or dtype")
    device = CPU
    types: list[DType | str] = []
    for value in arrays_and_dtypes:
        if type(value) is Array:
            device = value.device
            types.append(value.dtype)
        else:
            types.append(dispatch.weak_kind(value) or _dtype_of(value))
    return dispatch.common_dtype(device, tuple(types))
