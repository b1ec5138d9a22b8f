"""Views: the same elements in another shape or order."""

import operator
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib import stride_tricks

from .._api import arguments, manipulation, primitives
from .._api.devices import CPU
from .._core import layout
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.structure import Reshape
from .operands import Axis, at, integers, is_fortran, on_host, operand, operands
from .registry import everywhere, off_cpu, require


@everywhere(np.reshape)
@remembered(2, sequences_to=Reshape)
def reshape(a: Any, /, shape: Any, order: Any = "C", *, copy: bool | None = None) -> Array:
    x = operand(a)
    require(shape is not None and order not in ("K", "k"), "such a shape or order")
    lengths = tuple([max(length, -1) for length in integers(shape)])
    if order == "C":
        return manipulation.reshape(x, lengths, copy=copy)
    if is_fortran(order, x):
        return manipulation.reshape(x.T, lengths[::-1], copy=copy).T
    return manipulation.reshape(x[...], lengths, copy=copy)  # a view: the strides chose this


@everywhere(np.ravel)
@remembered(1)
def ravel(a: Any, order: Any = "C") -> Array:
    x = operand(a)
    if order in ("K", "k"):
        strides = layout.strides_of(x)
        x, order = x.transpose(sorted(range(x.ndim), key=lambda k: -abs(strides[k]))), "C"
    return reshape(x, (-1,), order)


@everywhere(np.ndarray.flatten)
def flatten(self: Array, order: Any = "C") -> Array:
    flat = ravel(self, order)
    return primitives.copy(flat) if layout.may_overlap(flat, self) or not flat.size else flat


@everywhere(np.transpose)
@remembered(1)
def transpose(a: Any, axes: Any = None) -> Array:
    x = operand(a)
    return manipulation.permute_dims(x, tuple(range(x.ndim))[::-1] if axes is None else axes)


@everywhere(np.matrix_transpose, np.linalg.matrix_transpose)
def matrix_transpose(x: Any, /) -> Array:
    return operand(x).mT


@everywhere(np.swapaxes)
@remembered(1)
def swapaxes(a: Any, axis1: int, axis2: int) -> Array:
    x = operand(a)
    order = list(range(x.ndim))
    first, second = arguments.as_axis(axis1, x.ndim), arguments.as_axis(axis2, x.ndim)
    order[first], order[second] = second, first
    return manipulation.permute_dims(x, tuple(order))


@everywhere(np.moveaxis)
@remembered(1)
def moveaxis(a: Any, source: Any, destination: Any) -> Array:
    return manipulation.moveaxis(operand(a), source, destination)


@everywhere(np.rollaxis)
@remembered(1)
def rollaxis(a: Any, axis: int, start: int = 0) -> Array:
    x = operand(a)
    axis = arguments.as_axis(axis, x.ndim)
    start = start if start == x.ndim else arguments.as_axis(start, x.ndim)
    return manipulation.moveaxis(x, axis, start - (axis < start))


@everywhere(np.squeeze)
def squeeze(a: Any, axis: Axis = None) -> Array:
    x = operand(a)
    if axis is None or (not x.ndim and axis in (0, -1)):
        axis = tuple([index for index, length in enumerate(x.shape) if length == 1])
    return manipulation.squeeze(x, axis)


@everywhere(np.expand_dims)
@remembered(1)
def expand_dims(a: Any, axis: Axis) -> Array:
    return manipulation.expand_dims(operand(a), axis)


def _at_least(*keys: Any) -> Callable[..., Any]:
    """Each key gives the wanted rank to an array whose rank is its position."""

    def at_least(*arys: Any) -> Any:
        if len(arys) == 1 and type(x := arys[0]) is Array:
            return x[keys[x.ndim]] if x.ndim < len(keys) else x
        views = [x[keys[x.ndim]] if x.ndim < len(keys) else x for x in operands(*arys)]
        return views[0] if len(views) == 1 else tuple(views)

    return at_least


atleast_1d = everywhere(np.atleast_1d)(_at_least(None))
atleast_2d = everywhere(np.atleast_2d)(_at_least((None, None), None))
atleast_3d = everywhere(np.atleast_3d)(_at_least((None,) * 3, (None, ..., None), (..., None)))


@everywhere(np.broadcast_to)
def broadcast_to(array: Any, shape: Any, subok: Any = False) -> Array:
    return manipulation.broadcast_to(operand(array), integers(shape))


@everywhere(np.broadcast_arrays)
def broadcast_arrays(*args: Any, subok: Any = False) -> tuple[Array, ...]:
    return manipulation.broadcast_arrays(*operands(*args))


@everywhere(np.flip)
@remembered(1)
def flip(m: Any, axis: Axis = None) -> Array:
    return manipulation.flip(operand(m), axis=axis)


@everywhere(np.flipud)
@remembered(1)
def flipud(m: Any) -> Array:
    return flip(m, 0)


@everywhere(np.fliplr)
@remembered(1)
def fliplr(m: Any) -> Array:
    return flip(m, 1)


@everywhere(np.rot90)
def rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> Array:
    x = operand(m)
    if len(axes := arguments.as_ordered_axes(tuple(axes), x.ndim)) != 2:
        raise ValueError(f"a rotation is in a plane of two axes, not {axes}")
    turns = int(k) % 4
    flipped = flip(x, ((), axes[1], axes, axes[0])[turns])
    return swapaxes(flipped, *axes) if turns % 2 else flipped


@everywhere(np.unstack)
def unstack(x: Any, /, *, axis: int = 0) -> tuple[Array, ...]:
    return manipulation.unstack(operand(x), axis=axis)


@everywhere(np.array_split)
def array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    x, cuts = operand(ary), on_host(indices_or_sections)
    axis = arguments.as_axis(axis, x.ndim)
    if not np.iterable(cuts):
        if (count := int(cuts)) <= 0:
            raise ValueError(f"the number of sections must be positive, not {count}")
        least, longer = divmod(x.shape[axis], count)
        cuts = [k * least + min(k, longer) for k in range(1, count)]
    return [x[at(axis, slice(*ends))] for ends in pairwise([None, *cuts, None])]


@everywhere(np.split)
def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    x, cuts = operand(ary), on_host(indices_or_sections)
    if not np.iterable(cuts) and x.shape[axis] % cuts:
        raise ValueError(f"a length of {x.shape[axis]} has no equal division into {cuts} sections")
    return array_split(x, cuts, axis)


def _splitter(axis: int, least_rank: int) -> Callable[..., list[Array]]:
    def split_axis(ary: Any, indices_or_sections: Any) -> list[Array]:
        x = operand(ary)
        if x.ndim < least_rank:
            raise ValueError(f"this split needs {least_rank} axes or more, not shape {x.shape}")
        return split(x, indices_or_sections, min(axis, x.ndim - 1))

    return split_axis


everywhere(np.vsplit)(_splitter(0, 2))
everywhere(np.hsplit)(_splitter(1, 1))
everywhere(np.dsplit)(_splitter(2, 3))


@everywhere(stride_tricks.sliding_window_view)
def sliding_window_view(
    x: Any, window_shape: Any, axis: Axis = None, *, subok: Any = False, writeable: Any = False
) -> Array:
    array, widths = operand(x), arguments.as_shape(integers(window_shape))
    axes = range(array.ndim) if axis is None else integers(axis)
    if len(axes) != len(widths):
        raise ValueError(f"windows of shape {widths} need as many axes, not {len(axes)}")
    shape, strides = list(array.shape), layout.strides_of(array)
    for position, width in zip(axes, widths, strict=True):
        if shape[arguments.as_axis(position, array.ndim)] < width:
            raise ValueError(f"windows of shape {widths} do not fit in shape {array.shape}")
        shape[position] -= width - 1
    view = layout.with_strides(array, (*shape, *widths), (*strides, *[strides[k] for k in axes]))
    if not writeable:
        layout.set_writable(view, False)
    return view


@off_cpu(stride_tricks.as_strided)
def as_strided(
    x: Any, shape: Any = None, strides: Any = None, subok: Any = False, writeable: Any = True
) -> Array:
    array = operand(x)
    lengths = array.shape if shape is None else arguments.as_shape(integers(shape))
    steps = array.strides if strides is None else tuple(map(operator.index, strides))
    require(array.device is not CPU, "only NumPy knows the extent of its memory")
    require(strides is not None or shape is None, "a shape without strides")
    if any(step % array.itemsize for step in steps):
        raise ValueError(f"strides must be whole elements of {array.itemsize} bytes, not {steps}")
    view = layout.with_strides(array, lengths, tuple([step // array.itemsize for step in steps]))
    if not writeable:
        layout.set_writable(view, False)
    return view
