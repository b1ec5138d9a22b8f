"""The linear algebra functions of the main namespace. Every product goes through one primitive."""

import math
from collections.abc import Sequence

from .._core import dtypes
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import DType
from .._core.products import Product
from .._core.protocol import Shape
from .._core.structure import Permute
from . import arguments, dispatch, primitives, statistical
from .interchange import as_array, as_arrays
from .manipulation import moveaxis, permute_dims, reshape


@remembered(1)
def matrix_transpose(x: Array, /) -> Array:
    """A view with the last two axes swapped."""
    x = as_array(x)
    ndim = x.ndim
    if ndim < 2:
        raise ValueError(f"a transpose needs a matrix or a stack of them, not shape {x.shape}")
    return Permute((*range(ndim - 2), ndim - 1, ndim - 2))(x)


@remembered(2)
def matmul(x1: Array, x2: Array, /, *, dtype: DType | None = None) -> Array:
    """The matrix product, over stacks that broadcast. A vector acts as a row, or as a column.

    `dtype` is the result's and may be wider than the operands', as int32 is for int8.
    """
    x1, x2 = as_arrays(x1, x2)
    _require_product(x1.shape, x2.shape)
    return _multiply(x1, x2, _product_dtype(x1, x2, dtype), of_vectors=False)


def _product_dtype(a: Array, b: Array, wanted: DType | None = None) -> DType:
    natural = arguments.promote(a.device, a.dtype, b.dtype)
    dtype = natural if wanted is None else arguments.as_dtype(wanted, a.device)
    if dtype != natural and not all(dtypes.can_cast(x.dtype, dtype) for x in (a, b)):
        raise TypeError(
            f"{dtype} cannot hold operands of {a.dtype} and {b.dtype}: ask for {natural} or a wider"
            " dtype, or cast them with astype"
        )
    return dtype


def _multiply(a: Array, b: Array, dtype: DType, of_vectors: bool) -> Array:
    if dtype.kind == "b":
        return Product(dtypes.int64, of_vectors)(a, b) != 0
    # Fused terms are rounded to the dtype that the operands promote to.
    may_fuse = dtype.kind == "f" and not dtypes.is_half(dtype) and dtype == _product_dtype(a, b)
    return Product(dtype, of_vectors, _sum_products if may_fuse else None)(a, b)


def _sum_products(a: Array, b: Array, axis: int) -> Array:
    return statistical.sum(dispatch.elementwise("multiply", a, b), axis=axis)


@remembered(3)
def matmul_into(a: Array, b: Array, out: Array, /) -> Array | None:
    """`out` once it holds `a @ b`, or None if the product has another device, dtype or shape."""
    dtype = _product_dtype(a, b)
    if dtype.kind == "b" or not a.device is b.device is out.device:
        return None
    return Product(dtype).attempt(a, b, out)


def _require_product(left: Shape, right: Shape) -> None:
    if not left or not right:
        raise ValueError("matmul takes no 0-d operands: use * to multiply by a scalar")
    if left[-1] != right[-2 if len(right) > 1 else 0]:
        raise ValueError(f"shapes {left} and {right} do not share the length that matmul sums over")
    try:
        arguments.broadcast_together((left[:-2], right[:-2]))
    except ValueError:
        raise ValueError(f"the stacks of shapes {left} and {right} do not broadcast") from None


def matmul_in_place(x: Array, other: Array) -> Array:
    product = matmul(x, other)
    dispatch.require_fit_in_place(x, product.shape, product.dtype)
    return primitives.assign(x, product)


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


@remembered(2)
def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The dot products of vectors along an axis, with `x1` conjugated. Other axes broadcast."""
    a, b = vectors_last("vecdot", x1, x2, axis)
    if a.dtype.kind == "c":
        a = dispatch.elementwise("conj", a)
    _require_product((*a.shape[:-1], 1, 1), (*b.shape[:-1], 1, 1))
    return _multiply(a, b, _product_dtype(a, b), of_vectors=True)
