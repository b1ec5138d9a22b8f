"""The few NumPy-style methods that Dask, xarray and NumPy itself expect."""

from typing import Any

import numpy as np

from .._api import creation, data_types, elementwise, manipulation, statistical, utility
from .._core.array import Array
from .._core.dispatch import remembered
from .common import Axis, as_axes, as_floating
from .manipulation import transpose


def _unpack(arguments: tuple[Any, ...]) -> Any:
    """NumPy's methods take a shape either whole or one number an argument."""
    if len(arguments) == 1 and (arguments[0] is None or np.iterable(arguments[0])):
        return None if arguments[0] is None else tuple(arguments[0])
    return arguments


class NumPyMethods:
    """`Array` is given these, so it is what `self` always is."""

    @property
    @remembered(1)
    def real(self: Any) -> Array:
        """The real parts."""
        return elementwise.real(self) if self.dtype.kind == "c" else creation.asarray(self)

    @property
    @remembered(1)
    def imag(self: Any) -> Array:
        """The imaginary parts, which are zeros for a real array."""
        return elementwise.imag(self) if self.dtype.kind == "c" else creation.zeros_like(self)

    @remembered(1)
    def conj(self: Any) -> Array:
        """The complex conjugates."""
        return elementwise.conj(self) if self.dtype.kind == "c" else creation.asarray(self)

    @remembered(1)
    def astype(self: Any, dtype: Any, *, casting: Any = "unsafe", copy: bool = True) -> Array:
        """The elements cast to `dtype`, if NumPy's rule `casting` allows it."""
        if not np.can_cast(self.dtype, dtype, casting):
            raise TypeError(f"cannot cast {self.dtype} to {dtype} under the rule {casting!r}")
        return data_types.astype(self, np.dtype(dtype), copy=copy)

    @remembered(1)
    def copy(self: Any) -> Array:
        """A copy on the same device."""
        return creation.asarray(self, copy=True)

    @remembered(1)
    def reshape(self: Any, *shape: Any) -> Array:
        """The same elements in a new shape, as a view where there can be one."""
        return manipulation.reshape(self, _unpack(shape))

    @remembered(1)
    def ravel(self: Any) -> Array:
        """The elements as a vector in row-major order, as a view where there can be one."""
        return manipulation.reshape(self, (-1,))

    def squeeze(self: Any, axis: Axis = None) -> Array:
        """A view without the given axes of length one, or without all of them."""
        if axis is None:
            axis = [index for index, length in enumerate(self.shape) if length == 1]
        return manipulation.squeeze(self, axis=as_axes(axis))

    @remembered(1)
    def transpose(self: Any, *axes: Any) -> Array:
        """A view with the axes in the given order, or reversed."""
        return transpose(self, _unpack(axes) if axes else None)

    @remembered(1)
    def sum(self: Any, axis: Axis = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
        """The sum over `axis`."""
        dtype = None if dtype is None else np.dtype(dtype)
        return statistical.sum(self, axis=as_axes(axis), dtype=dtype, keepdims=keepdims)

    @remembered(1)
    def mean(self: Any, axis: Axis = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
        """The mean over `axis`."""
        x = self if dtype is None else as_floating(self, np.dtype(dtype))
        return statistical.mean(x, axis=as_axes(axis), keepdims=keepdims)

    @remembered(1)
    def min(self: Any, axis: Axis = None, *, keepdims: bool = False) -> Array:
        """The least element along `axis`."""
        return statistical.min(self, axis=as_axes(axis), keepdims=keepdims)

    @remembered(1)
    def max(self: Any, axis: Axis = None, *, keepdims: bool = False) -> Array:
        """The greatest element along `axis`."""
        return statistical.max(self, axis=as_axes(axis), keepdims=keepdims)

    @remembered(1)
    def all(self: Any, axis: Axis = None, *, keepdims: bool = False) -> Array:
        """Whether every element along `axis` is true."""
        return utility.all(self, axis=as_axes(axis), keepdims=keepdims)

    @remembered(1)
    def any(self: Any, axis: Axis = None, *, keepdims: bool = False) -> Array:
        """Whether some element along `axis` is true."""
        return utility.any(self, axis=as_axes(axis), keepdims=keepdims)
