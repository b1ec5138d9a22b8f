"""The methods and attributes of NumPy's arrays. Most are the function of the same name."""

import inspect
import math
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from .._api import arguments, consent, creation, elementwise, primitives
from .._api.devices import CPU
from .._core import layout
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import is_bfloat16
from .._core.routine import Method
from . import shapes
from .attributes import Flags, Flat
from .fallback import STRICT
from .operands import NUMBERS, dtype_on, integers
from .registry import everywhere, require
from .table import routine, strict_routine


def _unpack(values: tuple[Any, ...]) -> Any:
    """A shape or an order of axes comes either whole, or one number for each argument."""
    return values[0] if len(values) == 1 else values


@everywhere(np.ndarray.reshape)
@remembered(1)
def _reshape(self: Array, *shape: Any, order: Any = "C", copy: bool | None = None) -> Array:
    return shapes.reshape(self, _unpack(shape), order, copy=copy)


@everywhere(np.ndarray.view)
def _view(self: Array, dtype: Any = None, type: Any = None) -> Array:
    if dtype is None or getattr(dtype, "stands_for_arrays", False):
        dtype = self.dtype
    is_class = inspect.isclass(dtype) and issubclass(dtype, np.ndarray)
    require(type is None and not is_class, "a view as another class")
    wanted = dtype_on(self.device, dtype)
    view = layout.reinterpret(self, wanted) if wanted == np.dtype(dtype) else None
    if view is None and self.device is not CPU:
        raise ValueError(f"this array's bytes do not lie as elements of {np.dtype(dtype)}")
    require(view is not None, "the elements would be out of line")
    assert view is not None
    return view


def _lent(x: Array, what: str) -> Any:
    """For an attribute that gives away an address, after which nothing may be deferred."""
    if x.device is not CPU:
        raise AttributeError(f"an array on {x.device} has no {what}: use x.to_device('cpu')")
    layout.pin(x)
    return x.__array__()


class _Written:
    """`Array` is given these, so it is what `self` always is."""

    @property
    def __array_interface__(self: Any) -> dict[str, Any]:
        """For libraries such as Pillow, which ask in no other way."""
        if is_bfloat16(self.dtype):  # NumPy then asks __array__
            raise AttributeError("the array interface has no bfloat16: use numpy.asarray")
        if self.device is CPU or not consent.is_given():
            return dict(_lent(self, "address on the host").__array_interface__)
        host = np.ascontiguousarray(self.__array__()).reshape(self.shape)
        host.flags.writeable = False
        return {**host.__array_interface__, "data": host, "strides": host.strides}

    @property
    @remembered(1)
    def real(self: Any) -> Array:
        """The real parts, as a view."""
        return elementwise.real(self)

    @real.setter
    def real(self: Any, value: Any) -> None:
        elementwise.real(self)[...] = value

    @property
    @remembered(1)
    def imag(self: Any) -> Array:
        """The imaginary parts: a view of a complex array, and otherwise zeros."""
        return elementwise.imag(self)

    @imag.setter
    def imag(self: Any, value: Any) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"an array of {self.dtype} has no imaginary parts to set")
        elementwise.imag(self)[...] = value

    @property
    def flat(self: Any) -> Flat:
        """The array as a vector in row-major order, to iterate over, read and write."""
        return Flat(self)

    @flat.setter
    def flat(self: Any, value: Any) -> None:
        Flat(self)[:] = value

    @property
    def flags(self: Any) -> Flags:
        """How the array lies in memory."""
        return Flags(self)

    @property
    def itemsize(self: Any) -> int:
        """The bytes of one element."""
        return int(self.dtype.itemsize)

    @property
    def strides(self: Any) -> tuple[int, ...]:
        """The bytes from one element to the next, along each axis."""
        return tuple([stride * self.itemsize for stride in layout.strides_of(self)])

    @property
    def base(self: Any) -> Any:
        """The array that this is a view of, or None."""
        return layout.base_of(self)

    @property
    def data(self: Any) -> memoryview:
        """The memory of a cpu array."""
        if self.device is not CPU:
            raise AttributeError(f"an array on {self.device} has no data: use x.to_device('cpu')")
        return memoryview(self)

    @property
    def ctypes(self: Any) -> Any:
        """The address, shape and strides of a cpu array, for C functions."""
        return _lent(self, "address").ctypes

    @remembered(1)
    def conj(self: Any) -> Array:
        """The complex conjugates. A real array is its own."""
        return elementwise.conj(self) if self.dtype.kind == "c" else creation.asarray(self)

    conjugate = conj

    @remembered(1)
    def transpose(self: Any, *axes: Any) -> Array:
        """A view with the axes in the given order, or reversed."""
        return shapes.transpose(self, _unpack(axes) if axes else None)

    def compress(self: Any, condition: Any, axis: Any = None, out: Any = None) -> Any:
        """The slices along an axis for which the condition is true."""
        return strict_routine(np.compress)(condition, self, axis, out)

    def put(self: Any, indices: Any, values: Any, mode: Any = "raise") -> None:
        """Set the elements at flat positions."""
        strict_routine(np.put)(self, indices, values, mode)

    def fill(self: Any, value: Any) -> None:
        """Set every element."""
        if type(value) not in NUMBERS and np.ndim(value):
            raise ValueError("fill takes one number: use x[...] = values for an array")
        self[...] = value

    def sort(self: Any, axis: int = -1, kind: Any = None, order: Any = None, **stable: Any) -> None:
        """Sort in place."""
        axis = arguments.as_axis(axis, self.ndim)
        self[...] = strict_routine(np.sort)(self, axis, kind, order, **stable)

    def partition(self: Any, kth: Any, axis: int = -1, *args: Any, **kwargs: Any) -> None:
        """Partition in place."""
        axis = arguments.as_axis(axis, self.ndim)
        self[...] = strict_routine(np.partition)(self, kth, axis, *args, **kwargs)

    def resize(self: Any, *new_shape: Any, refcheck: bool = True) -> None:
        """Change the shape in place, dropping elements or adding zeros at the end."""
        shape = arguments.as_shape(integers(_unpack(new_shape)))
        if not layout.is_contiguous(self):
            raise ValueError("only an array in row-major order can be resized: use np.resize")
        if math.prod(shape) == self.size:
            self.shape = shape
            return
        resized = creation.zeros(shape, dtype=self.dtype, device=self.device)
        resized.ravel()[: self.size] = self.ravel()[: resized.size]
        layout.become(self, resized)

    def setflags(self: Any, write: Any = None, align: Any = None, uic: Any = None) -> None:
        """Allow or forbid writes through this array."""
        if uic:
            raise ValueError("the flag WRITEBACKIFCOPY cannot be set")
        if write is not None:
            layout.set_writable(self, write)

    def tobytes(self: Any, order: Any = "C") -> bytes:
        """The elements, copied from the device as raw bytes."""
        return primitives.to_host(self.ravel("C" if order in (None, "K") else order)).tobytes()

    def tofile(self: Any, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Write the elements to a file, as raw bytes or as text."""
        primitives.to_host(self).tofile(fid, sep, format)

    def dumps(self: Any) -> bytes:
        """The array's pickle."""
        return pickle.dumps(self)

    def dump(self: Any, file: Any) -> None:
        """Write the array's pickle to a file."""
        (file.write if hasattr(file, "write") else Path(file).write_bytes)(self.dumps())

    def is_integer(self: Any) -> bool:
        """Whether a 0-d array is a whole number."""
        return float(self).is_integer()

    def __round__(self: Any, ndigits: int | None = None) -> Any:
        return round(_number(self)) if ndigits is None else self.round(ndigits)

    def __trunc__(self: Any) -> int:
        return math.trunc(_number(self))

    def __floor__(self: Any) -> int:
        return math.floor(_number(self))

    def __ceil__(self: Any) -> int:
        return math.ceil(_number(self))


def _number(x: Array) -> float:
    if x.ndim:
        raise TypeError(
            f"only a 0-d array rounds to an integer, not shape {x.shape}: use x.round()"
        )
    number: float = x.item()
    return number


# These take the arguments of NumPy's function of the same name.
_AS_FUNCTIONS = (
    *("all", "any", "argmax", "argmin", "argpartition", "argsort", "choose", "clip", "copy"),
    *("cumprod", "cumsum", "diagonal", "dot", "max", "mean", "min", "nonzero", "prod", "ravel"),
    *(
        "repeat",
        "round",
        "searchsorted",
        "squeeze",
        "std",
        "sum",
        "swapaxes",
        "take",
        "trace",
        "var",
    ),
)
_AS_METHODS = ("astype", "byteswap", "flatten", "getfield", "reshape", "setfield", "view")

MEMBERS: dict[str, Any] = {
    **{name: routine(getattr(np, name), STRICT, Method) for name in _AS_FUNCTIONS},
    **{name: routine(getattr(np.ndarray, name), STRICT, Method) for name in _AS_METHODS},
    **vars(_Written),
}
