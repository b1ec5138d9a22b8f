"""Gives `Array` the functions behind its operators, and the standard's other methods."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from .._core import layout
from .._core.array import Array, attach, operators
from .._core.dispatch import remembered
from .._core.dtypes import DType, is_bfloat16, is_ours
from .._core.protocol import HostArray
from . import (
    consent,
    dispatch,
    interchange,
    linear_algebra,
    manipulation,
    primitives,
    printing,
    subscript,
    utility,
)
from .devices import CPU, DeviceLike, find_device

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

_UNARY = {"abs": "abs", "neg": "negative", "pos": "positive", "invert": "bitwise_invert"}
_COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
_ARITHMETIC = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "pow",
    "and_": "bitwise_and",
    "or_": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
}
# Any other type, such as Dask's or xarray's, may have operators of its own that should take over.
_OPERAND_TYPES = (Array, int, float, complex, np.number, np.bool_, np.ndarray, list, tuple, range)
_IN_PLACE = (dispatch.in_place, linear_algebra.matmul_in_place)


def _is_operand(value: Any) -> bool:
    if isinstance(value, _OPERAND_TYPES):
        return True
    return isinstance(value, np.generic) and is_bfloat16(value.dtype)  # which is no np.number


def _is_numpys(value: Any, other: Any) -> bool:
    """Whether it has a mask, or a dtype such as a date's, so that NumPy's operator should run."""
    if not isinstance(value, np.ndarray | np.generic) or other.device is not CPU:
        return False
    return not is_ours(value.dtype.newbyteorder("=")) or hasattr(value, "mask")


def _unary(name: str) -> Callable[[Array], Array]:
    @remembered(1)
    def operator(x: Array, /) -> Array:
        return dispatch.elementwise(name, x)

    return operator


def _binary(function: Callable[..., Array], *name: str) -> Callable[[Any, Any], Any]:
    @remembered(2)
    def operator(left: Any, right: Any, /) -> Any:
        if not (_is_operand(left) and _is_operand(right)):
            return NotImplemented
        if function not in _IN_PLACE and (_is_numpys(left, right) or _is_numpys(right, left)):
            return NotImplemented
        # The rules for two arrays may be remembered.
        if type(left) is Array and type(right) is np.ndarray and right.ndim:
            return operator(left, interchange.as_array(right, left.device))
        return function(*name, left, right)

    return operator


def _divmod(left: Any, right: Any) -> Any:
    if not (_is_operand(left) and _is_operand(right)):
        return NotImplemented
    return tuple(dispatch.elementwise(name, left, right) for name in ("floor_divide", "remainder"))


def _contains(x: Array, value: Any) -> bool:
    return _is_operand(value) and bool(utility.any(dispatch.elementwise("equal", x, value)))


def _set_shape(x: Array, shape: Any) -> None:
    view = manipulation.reshape(x, shape)
    if x.size and not layout.may_overlap(view, x):
        raise AttributeError(f"this layout needs a copy to take shape {shape}: use reshape")
    layout.become(x, view if x.size else layout.with_strides(x, view.shape, (0,) * view.ndim))


class _Bare:
    """Has only what every class has."""


class StandardMethods:
    def to_device(self: Any, device: DeviceLike, /, *, stream: int | Any | None = None) -> Array:
        """A copy on another device, or this array if it is there already."""
        if stream is not None:
            raise ValueError("each device has one queue, so stream must be None")
        return interchange.move(self, find_device(device))

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"api_version must be one of {API_VERSIONS}, not {api_version!r}")
        return sys.modules["arrayarm"]

    def __array__(self: Any, dtype: DType | None = None, copy: bool | None = None) -> HostArray:
        if self.device is CPU:
            memory = np.asarray(memoryview(interchange.bits_of(self)))
            return np.asarray(memory.view(self.dtype), dtype, copy=copy)
        if not consent.is_given():
            raise TypeError(
                f"this array is on {self.device}, and is not copied to the host unasked:"
                " use np.asarray(x.to_device('cpu'))"
            )
        if copy is False:
            raise ValueError(f"an array on {self.device} needs a copy, which copy=False forbids")
        host = np.asarray(primitives.to_host(self), dtype)
        host.flags.writeable = bool(copy)  # a write that was meant for the device must not be lost
        return host


def attach_all(*other_methods: type) -> None:
    """`Array` gets all that the classes define. Its stub lists them as its bases."""
    for slot, name in _UNARY.items():
        setattr(operators, slot, _unary(name))
    for slot, name in (_COMPARISONS | _ARITHMETIC).items():
        setattr(operators, slot, _binary(dispatch.elementwise, name))
    for slot, name in _ARITHMETIC.items():
        setattr(operators, f"i{slot.rstrip('_')}", _binary(dispatch.in_place, name))
    operators.matmul = _binary(linear_algebra.matmul)
    operators.imatmul = _binary(linear_algebra.matmul_in_place)
    operators.divmod, operators.contains = _divmod, _contains
    operators.set_shape = _set_shape
    operators.getitem, operators.setitem = subscript.get_item, subscript.set_item
    operators.assign = subscript.assign
    operators.repr, operators.str = printing.describe, printing.values
    for methods in (StandardMethods, *other_methods):
        for name, member in vars(methods).items():
            if name not in vars(_Bare):
                attach(name, member)
