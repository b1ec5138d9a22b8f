"""Arrays from other data, and arrays of one value."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import creation, data_types, elementwise, primitives
from .._api.devices import device_or_default, find_device
from .._core import layout, numbers
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import promoted
from .._core.routine import holds_foreign_array
from .._core.structure import FromNumbers, Full
from .operands import NUMBERS, cast, device_of, dtype_on, is_fortran, operand, require_cast
from .registry import Unsupported, everywhere, off_cpu, require


def _laid_out(x: Array, order: Any, copy: bool | None) -> Array:
    """`x`, or a copy of it, with its memory in `order`."""
    if order is None or order == "K":
        return primitives.copy(x) if copy else x
    is_reversed = is_fortran(order, x)
    view = x.T if is_reversed else x[...]  # a view, since what follows depends on the strides
    if not copy and (layout.is_contiguous(view) or order in ("A", "a", "k")):
        return x[...]
    if copy is False:
        raise ValueError(f"order={order!r} needs a copy, which copy=False forbids")
    return primitives.copy(view).T if is_reversed else primitives.copy(view)


def _convert(obj: Any, dtype: Any, order: Any, copy: Any, device: Any = None) -> Array:
    require(copy is None or type(copy) is bool, f"copy={copy!r}")
    require(not holds_foreign_array(obj), f"a {type(obj).__name__} has rules of its own")
    home = device_of(obj) if device is None else find_device(device)
    wanted = None if dtype is None else dtype_on(home, dtype)
    is_ordered = order is not None and order != "K"
    try:
        x = creation.asarray(obj, dtype=wanted, device=home, copy=copy)
    except TypeError as error:  # strings, objects, or complex numbers as reals
        raise Unsupported(str(error)) from None
    if x is not obj:
        numbers.keep_as_array(x)
    return _laid_out(x, order, copy and None) if is_ordered else x


@everywhere(np.array, creates=True)
@remembered(1, sequences_to=FromNumbers)
def array(
    object: Any,
    dtype: Any = None,
    *,
    copy: Any = True,
    order: Any = "K",
    subok: Any = False,
    ndmin: int = 0,
    device: Any = None,
) -> Array:
    x = _convert(object, dtype, order, copy, device)
    if ndmin > x.ndim or (ndmin and isinstance(object, list | tuple)):
        return x[(*(None,) * (ndmin - x.ndim), ...)]  # not remembered: the next list may be flatter
    return x


@everywhere(np.asarray, np.asanyarray, creates=True)
@remembered(1, sequences_to=FromNumbers)
def asarray(
    a: Any, dtype: Any = None, order: Any = None, *, device: Any = None, copy: Any = None
) -> Array:
    return _convert(a, dtype, order, copy, device)


def _contiguous(order: str) -> Callable[..., Array]:
    def contiguous(a: Any, dtype: Any = None) -> Array:
        x = asarray(a, dtype)
        if not x.ndim:
            return x[None]
        if order == "F":
            return x if layout.is_contiguous(x.T) else primitives.copy(x.T).T
        return x if layout.is_contiguous(x) else primitives.copy(x)

    return contiguous


everywhere(np.ascontiguousarray, creates=True)(_contiguous("C"))
everywhere(np.asfortranarray, creates=True)(_contiguous("F"))


@off_cpu(np.asarray_chkfinite)
def asarray_chkfinite(a: Any, dtype: Any = None, order: Any = None) -> Array:
    x = asarray(a, dtype, order)
    if not elementwise.isfinite(x).all():
        raise ValueError("the array must hold no infinity or NaN")
    return x


@everywhere(np.copy)
@remembered(1)
def copy(a: Any, order: Any = "K", subok: Any = False) -> Array:
    x = operand(a)
    return primitives.copy(x) if order == "C" else _laid_out(x, order, True)


@everywhere(np.ndarray.astype)
@remembered(1)
def as_dtype(
    self: Array,
    dtype: Any,
    order: Any = "K",
    casting: Any = "unsafe",
    subok: Any = True,
    copy: Any = True,
) -> Array:
    wanted = dtype_on(self.device, dtype)
    require_cast(self.dtype, wanted, casting)
    return _laid_out(cast(self, wanted), order, (copy and wanted == self.dtype) or None)


@everywhere(np.astype)
@remembered(1)
def astype(x: Any, dtype: Any, /, *, copy: bool = True, device: Any = None) -> Array:
    if device is None:
        return as_dtype(operand(x), dtype, copy=copy)
    return data_types.astype(x, dtype_on(find_device(device), dtype), copy=copy, device=device)


def _filled(fill: Callable[..., Array]) -> Callable[..., Array]:
    @remembered(1, sequences_to=Full)
    def filled(shape: Any, dtype: Any = None, order: Any = "C", *, device: Any = None) -> Array:
        home = device_or_default(device)
        if is_fortran(order) and np.iterable(shape):
            return fill(tuple(shape)[::-1], dtype=dtype_on(home, dtype), device=home).T
        return fill(shape, dtype=dtype_on(home, dtype), device=home)

    return filled


def _filled_like(fill: Callable[..., Array], make: Callable[..., Array]) -> Callable[..., Array]:
    @remembered(1)
    def filled_like(
        a: Any,
        dtype: Any = None,
        order: Any = "K",
        subok: Any = True,
        shape: Any = None,
        *,
        device: Any = None,
    ) -> Array:
        x = operand(a)
        home = x.device if device is None else find_device(device)
        dtype = x.dtype if dtype is None else dtype_on(home, dtype)
        if shape is None and order in ("K", "C", None):
            return fill(x, dtype=dtype, device=home)
        order = "F" if is_fortran(order, x) else "C"
        return make(x.shape if shape is None else shape, dtype, order, device=home)

    return filled_like


empty = everywhere(np.empty, creates=True)(_filled(creation.empty))
zeros = everywhere(np.zeros, creates=True)(_filled(creation.zeros))
ones = everywhere(np.ones, creates=True)(_filled(creation.ones))
empty_like = everywhere(np.empty_like)(_filled_like(creation.empty_like, empty))
everywhere(np.zeros_like)(_filled_like(creation.zeros_like, zeros))
everywhere(np.ones_like)(_filled_like(creation.ones_like, ones))


def _fill(target: Array, value: Any) -> Array:
    is_plain = type(value) in NUMBERS and promoted(target.dtype, value) is target.dtype
    target[...] = value if is_plain else cast(operand(value, target.device), target.dtype)
    return target


@everywhere(np.full, creates=True)
@remembered(2, sequences_to=Full)
def full(
    shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C", *, device: Any = None
) -> Array:
    home = device_of(fill_value) if device is None else find_device(device)
    if dtype is None and type(fill_value) in (bool, float, complex) and order == "C":
        return creation.full(shape, fill_value, device=home)
    if dtype is None:
        dtype = operand(fill_value, home).dtype
    return _fill(empty(shape, dtype, order, device=home), fill_value)


@everywhere(np.full_like)
def full_like(a: Any, fill_value: Any, *args: Any, **kwargs: Any) -> Array:
    return _fill(empty_like(operand(a, device_of(a, fill_value)), *args, **kwargs), fill_value)
