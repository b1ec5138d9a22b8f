"""The linear algebra functions of the main namespace. Every product goes through one primitive."""

import functools
import math
from collections.abc import Sequence

from .. import _fusion
from .._array import Array, new_array
from .._core import dtypes
from .._core.protocol import Shape
from . import arguments, dispatch
from .arguments import as_array, as_arrays, cast
from .manipulation import moveaxis, permute_dims, reshape

CACHED_SHAPES = 512
_WHOLE = slice(None)


def matrix_transpose(x: Array, /) -> Array:
    """A view with the last two axes swapped."""
    x = as_array(x)
    ndim = x.ndim
    if ndim < 2:
        raise ValueError(f"a transpose needs a matrix or a stack of them, not shape {x.shape}")
    order = (*range(ndim - 2), ndim - 1, ndim - 2)
    return x._view(x._device._backend.permute(x._computed(), order))


def matmul(x1: Array, x2: Array, /) -> Array:
    """The matrix product, over stacks that broadcast. A vector acts as a row, or as a column."""
    if type(x1) is not Array or type(x2) is not Array or x1._device is not x2._device:
        x1, x2 = as_arrays(x1, x2)
    device, dtype = x1._device, x1._data.dtype
    left, right = x1._data.shape, x2._data.shape
    shape, size = _product_shape(left, right)
    if x2._data.dtype is not dtype or dtype is dtypes.bool_:
        dtype = arguments.promote(device, dtype, x2.dtype)
        if dtype.kind == "b":
            return matmul(cast(x1, dtypes.int64), cast(x2, dtypes.int64)) != 0
        x1, x2 = cast(x1, dtype), cast(x2, dtype)
    backend = device._backend
    if not 0 < size * dtype.itemsize <= backend.max_bytes:
        arguments.require_room(shape, dtype, device)
    a, b = x1._computed(), x2._computed()
    if len(left) > 1 < len(right):
        return new_array(backend.matmul(a, b), device)
    a = backend.index(a, (None,)) if len(left) == 1 else a
    b = backend.index(b, (_WHOLE, None)) if len(right) == 1 else b
    return new_array(backend.reshape(backend.matmul(a, b), shape), device)


@functools.lru_cache(CACHED_SHAPES)
def _product_shape(left: Shape, right: Shape) -> tuple[Shape, int]:
    """The shape of a product, and its size."""
    if not left or not right:
        raise ValueError("matmul takes no 0-d operands: use * to multiply by a scalar")
    if left[-1] != right[-2 if len(right) > 1 else 0]:
        raise ValueError(f"shapes {left} and {right} do not share the length that matmul sums over")
    try:
        stack = arguments.broadcast_together((left[:-2], right[:-2]))
    except ValueError:
        raise ValueError(f"the stacks of shapes {left} and {right} do not broadcast") from None
    shape = stack + left[-2:-1] + (right[-1:] if len(right) > 1 else ())
    return shape, math.prod(shape)


def matmul_in_place(x: Array, other: Array) -> Array:
    if not dispatch.is_operand(other):
        return NotImplemented  # type: ignore[no-any-return]
    product = matmul(x, other)
    dispatch.require_fit_in_place(x, product.shape, product.dtype)
    _fusion.assign(x, _fusion.begin_write(x), product)
    return x


def tensordot(
    x1: Array, x2: Array, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Array:
    """Sums of products over the last `axes` axes of `x1` and the first of `x2`, or listed pairs."""
    x1, x2 = as_arrays(x1, x2)
    if isinstance(axes, tuple | list):
        first, second = axes
        left = arguments.as_ordered_axes(first, x1.ndim)
        right = arguments.as_ordered_axes(second, x2.ndim)
    else:
        count = arguments.as_integer("axes", axes)
        if not 0 <= count <= min(x1.ndim, x2.ndim):
            raise ValueError(f"shapes {x1.shape} and {x2.shape} have no {count} axes to sum over")
        left, right = tuple(range(x1.ndim - count, x1.ndim)), tuple(range(count))
    summed = [x1.shape[axis] for axis in left]
    if summed != [x2.shape[axis] for axis in right]:
        raise ValueError(f"axes {left} of shape {x1.shape} do not match {right} of {x2.shape}")
    left_free = [axis for axis in range(x1.ndim) if axis not in left]
    right_free = [axis for axis in range(x2.ndim) if axis not in right]
    rows, columns = [x1.shape[axis] for axis in left_free], [x2.shape[axis] for axis in right_free]
    a = reshape(permute_dims(x1, (*left_free, *left)), (math.prod(rows), math.prod(summed)))
    b = reshape(permute_dims(x2, (*right, *right_free)), (math.prod(summed), math.prod(columns)))
    return reshape(matmul(a, b), (*rows, *columns))


def vectors_last(name: str, x1: Array, x2: Array, axis: int) -> tuple[Array, Array]:
    """Views with `axis` last. As in NumPy, it counts within each operand."""
    a, b = (x if axis == -1 and x.ndim else moveaxis(x, axis, -1) for x in as_arrays(x1, x2))
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"{name} needs vectors of one length, not {a.shape[-1]} and {b.shape[-1]}")
    return a, b


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The dot products of vectors along an axis, with `x1` conjugated. Other axes broadcast."""
    a, b = vectors_last("vecdot", x1, x2, axis)
    if a.dtype.kind == "c":
        a = dispatch.elementwise("conj", a)
    product = matmul(a[..., None, :], b[..., None])
    return reshape(product, product.shape[:-2])
