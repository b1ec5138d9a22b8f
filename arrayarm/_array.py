"""The array object. Its methods pass their work to the chapters in `_api`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any, SupportsIndex, TypeAlias

from ._core.dtypes import DType
from ._core.protocol import HostArray, Shape
from ._device import Device, DeviceLike, find_device
from ._expression import Pending
from ._extras.methods import NumPyMethods
from ._storage import Storage

Scalar: TypeAlias = bool | int | float | complex

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class Array(NumPyMethods):
    """A strided view of memory on one device. Make one with `asarray`, `zeros` and the like."""

    __slots__ = ("__weakref__", "_data", "_device", "_storage")
    _data: Any
    """The backend's view of the buffer, or a `Pending` with the same shape and dtype."""
    _device: Device
    _storage: Storage

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("arrays are made by arrayarm.asarray and the other creation functions")

    def _computed(self) -> Any:
        data = self._data
        if type(data) is Pending:
            data = self._data = data.evaluate()
        return data

    def _view(self, data: Any) -> Array:
        """An array over a view of this one's computed data."""
        view = _allocate(Array)
        view._data = data
        view._device = self._device
        view._storage = self._storage
        return view

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        dtype: DType = self._data.dtype
        return dtype

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        shape: Shape = self._data.shape
        return shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        ndim: int = self._data.ndim
        return ndim

    @property
    def size(self) -> int:
        """The number of elements."""
        size: int = self._data.size
        return size

    @property
    def nbytes(self) -> int:
        """The bytes that the elements take."""
        nbytes: int = self._data.nbytes
        return nbytes

    @property
    def device(self) -> Device:
        """Where the elements live."""
        return self._device

    @property
    def T(self) -> Array:
        """A view of a matrix with its two axes swapped."""
        if self.ndim != 2:
            raise ValueError(f".T needs a matrix, not shape {self.shape}: use .mT or permute_dims")
        return self.mT

    @property
    def mT(self) -> Array:
        """A view with the last two axes swapped."""
        return linear_algebra.matrix_transpose(self)

    def to_device(self, device: DeviceLike, /, *, stream: int | Any | None = None) -> Array:
        """A copy on another device, or this array if it is there already."""
        if stream is not None:
            raise ValueError("each device has one queue, so stream must be None")
        return interchange.move(self, find_device(device))

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"api_version must be one of {API_VERSIONS}, not {api_version!r}")
        return sys.modules["arrayarm"]

    def __array__(self, dtype: DType | None = None, copy: bool | None = None) -> HostArray:
        return interchange.to_numpy(self, dtype, copy)

    def __dlpack__(
        self,
        /,
        *,
        stream: int | Any | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return interchange.to_dlpack(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return self._device._backend.dlpack_device

    def __reduce_ex__(self, protocol: SupportsIndex, /) -> tuple[Any, ...]:
        return _pickle.reduce_array(self, int(protocol))

    def __copy__(self) -> Array:
        return _fusion.copy(self)

    def __deepcopy__(self, memo: object) -> Array:
        return _fusion.copy(self)

    def __repr__(self) -> str:
        return _printing.describe(self)

    def __str__(self) -> str:
        return _printing.values(self)

    def __format__(self, specification: str, /) -> str:
        return format(interchange.to_scalar(self), specification) if specification else str(self)

    def __bool__(self, /) -> bool:
        if self.size != 1:
            raise ValueError(
                f"an array of shape {self.shape} has no truth value: use any(x) or all(x)"
            )
        return bool(self._device._backend.to_host(self._computed()).item())

    def __int__(self, /) -> int:
        return int(interchange.to_scalar(self))

    def __float__(self, /) -> float:
        return float(interchange.to_scalar(self))

    def __complex__(self, /) -> complex:
        return complex(interchange.to_scalar(self))

    def __index__(self, /) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"only an integer array can be an index, not one of {self.dtype}")
        return int(self)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d array has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any, /) -> Array:
        return subscript.get_item(self, key)

    def __setitem__(self, key: Any, value: Array | Scalar, /) -> None:
        subscript.set_item(self, key, value)

    __hash__ = None  # type: ignore[assignment]

    def __abs__(self, /) -> Array:
        return dispatch.elementwise("abs", self)

    def __neg__(self, /) -> Array:
        return dispatch.elementwise("negative", self)

    def __pos__(self, /) -> Array:
        return dispatch.elementwise("positive", self)

    def __invert__(self, /) -> Array:
        return dispatch.elementwise("bitwise_invert", self)

    def __eq__(self, other: Array | Scalar, /) -> Array:  # type: ignore[override]
        return dispatch.operator("equal", self, other)

    def __ne__(self, other: Array | Scalar, /) -> Array:  # type: ignore[override]
        return dispatch.operator("not_equal", self, other)

    def __lt__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("less", self, other)

    def __le__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("less_equal", self, other)

    def __gt__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("greater", self, other)

    def __ge__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("greater_equal", self, other)

    def __add__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("add", self, other)

    def __radd__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("add", other, self)

    def __iadd__(self, other: Array | Scalar, /) -> Array:
        return dispatch.in_place("add", self, other)

    def __sub__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("subtract", self, other)

    def __rsub__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("subtract", other, self)

    def __isub__(self, other: Array | Scalar, /) -> Array:
        return dispatch.in_place("subtract", self, other)

    def __mul__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("multiply", self, other)

    def __rmul__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("multiply", other, self)

    def __imul__(self, other: Array | Scalar, /) -> Array:
        return dispatch.in_place("multiply", self, other)

    def __truediv__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("divide", self, other)

    def __rtruediv__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("divide", other, self)

    def __itruediv__(self, other: Array | Scalar, /) -> Array:
        return dispatch.in_place("divide", self, other)

    def __floordiv__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("floor_divide", self, other)

    def __rfloordiv__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("floor_divide", other, self)

    def __ifloordiv__(self, other: Array | Scalar, /) -> Array:
        return dispatch.in_place("floor_divide", self, other)

    def __mod__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("remainder", self, other)

    def __rmod__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("remainder", other, self)

    def __imod__(self, other: Array | Scalar, /) -> Array:
        return dispatch.in_place("remainder", self, other)

    def __pow__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("pow", self, other)

    def __rpow__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("pow", other, self)

    def __ipow__(self, other: Array | Scalar, /) -> Array:
        return dispatch.in_place("pow", self, other)

    def __and__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("bitwise_and", self, other)

    def __rand__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("bitwise_and", other, self)

    def __iand__(self, other: Array | Scalar, /) -> Array:
        return dispatch.in_place("bitwise_and", self, other)

    def __or__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("bitwise_or", self, other)

    def __ror__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("bitwise_or", other, self)

    def __ior__(self, other: Array | Scalar, /) -> Array:
        return dispatch.in_place("bitwise_or", self, other)

    def __xor__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("bitwise_xor", self, other)

    def __rxor__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("bitwise_xor", other, self)

    def __ixor__(self, other: Array | Scalar, /) -> Array:
        return dispatch.in_place("bitwise_xor", self, other)

    def __lshift__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("bitwise_left_shift", self, other)

    def __rlshift__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("bitwise_left_shift", other, self)

    def __ilshift__(self, other: Array | Scalar, /) -> Array:
        return dispatch.in_place("bitwise_left_shift", self, other)

    def __rshift__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("bitwise_right_shift", self, other)

    def __rrshift__(self, other: Array | Scalar, /) -> Array:
        return dispatch.operator("bitwise_right_shift", other, self)

    def __irshift__(self, other: Array | Scalar, /) -> Array:
        return dispatch.in_place("bitwise_right_shift", self, other)

    def __matmul__(self, other: Array, /) -> Array:
        if type(other) is not Array and not dispatch.is_operand(other):
            return NotImplemented
        return linear_algebra.matmul(self, other)

    def __rmatmul__(self, other: Array, /) -> Array:
        if not dispatch.is_operand(other):
            return NotImplemented
        return linear_algebra.matmul(other, self)

    def __imatmul__(self, other: Array, /) -> Array:
        return linear_algebra.matmul_in_place(self, other)


Array.__module__ = "arrayarm"
_allocate = object.__new__


def new_array(data: Any, device: Device, storage: Storage | None = None) -> Array:
    """An array over data that no other array views."""
    x = _allocate(Array)
    x._data = data
    x._device = device
    x._storage = storage or Storage()
    return x


# These modules need the class, and its methods need them.
from . import _fusion, _pickle, _printing  # noqa: E402
from ._api import dispatch, interchange, linear_algebra, subscript  # noqa: E402
