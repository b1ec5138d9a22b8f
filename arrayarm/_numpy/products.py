"""Products of vectors, matrices and tensors."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import arguments, elementwise, linear_algebra, manipulation, matrix_functions
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import can_cast
from .halves import in_float32
from .operands import cast, deliver, dtype_on, integers, operands, promoted, require_cast
from .padding import pad
from .registry import FROM_NUMPY_2_5, everywhere, off_cpu, require


def _matmul(a: Array, b: Array, out: Any, casting: Any = "same_kind") -> Array:
    written = linear_algebra.matmul_into(a, b, out) if type(out) is Array else None
    return deliver(linear_algebra.matmul(a, b), out, casting) if written is None else written


def _ufunc(product: Callable[..., Array]) -> Callable[..., Array]:
    @remembered(2)
    def call(
        x1: Any,
        x2: Any,
        /,
        out: Any = None,
        *,
        dtype: Any = None,
        casting: Any = "same_kind",
        **axis: Any,
    ) -> Array:
        require(axis.keys() <= ({"axis"} if product is linear_algebra.vecdot else set()), "options")
        a, b = operands(x1, x2)
        require(a.ndim and b.ndim, "a 0-d operand")
        out = out[0] if type(out) is tuple else out
        if dtype is not None:
            dtype = dtype_on(a.device, dtype)
            require_cast(arguments.promote(a.device, a.dtype, b.dtype), dtype, casting)
            if product is linear_algebra.matmul and all(can_cast(x.dtype, dtype) for x in (a, b)):
                return deliver(product(a, b, dtype=dtype), out, casting)
            a, b = cast(a, dtype), cast(b, dtype)
        if product is linear_algebra.matmul:
            return _matmul(a, b, out, casting)
        return deliver(product(a, b, **axis), out, casting)

    return call


def _matvec(a: Array, b: Array) -> Array:
    return (a.mT.mT @ b[..., None])[..., 0]


def _vecmat(a: Array, b: Array) -> Array:
    return (a.conj()[..., None, :] @ b.mT.mT)[..., 0, :]


matmul = everywhere((np.matmul, "__call__"), np.linalg.matmul)(_ufunc(linear_algebra.matmul))
everywhere((np.vecdot, "__call__"), np.linalg.vecdot)(_ufunc(linear_algebra.vecdot))
everywhere((np.matvec, "__call__"))(_ufunc(_matvec))
everywhere((np.vecmat, "__call__"))(_ufunc(_vecmat))


@everywhere(np.dot)
@remembered(2)
def dot(a: Any, b: Any, out: Any = None) -> Array:
    a, b = operands(a, b)
    if not a.ndim or not b.ndim:
        return deliver(elementwise.multiply(a, b), out)
    if b.ndim <= 2:
        return _matmul(a, b, out)
    return deliver(linear_algebra.tensordot(a, b, axes=((-1,), (-2,))), out)


@off_cpu(np.vdot)
@remembered(2)
def vdot(a: Any, b: Any, /) -> Array:
    return linear_algebra.vecdot(*[x if x.ndim == 1 else x.ravel() for x in operands(a, b)])


@everywhere(np.inner)
@remembered(2)
def inner(a: Any, b: Any, /) -> Array:
    a, b = operands(a, b)
    return dot(a, b.mT if a.ndim and b.ndim > 1 else b)


@everywhere(np.outer)
def outer(a: Any, b: Any, out: Any = None) -> Array:
    a, b = operands(a, b)
    return deliver(a.ravel()[:, None] * b.ravel(), out)


@everywhere(np.linalg.outer)
def outer_of_vectors(x1: Any, x2: Any, /) -> Array:
    return matrix_functions.outer(*operands(x1, x2))


@everywhere(np.tensordot, np.linalg.tensordot)
def tensordot(a: Any, b: Any, axes: Any = 2) -> Array:
    if np.iterable(axes):
        axes = tuple(map(integers, axes))
    return linear_algebra.tensordot(*operands(a, b), axes=axes)


@everywhere(np.kron)
def kron(a: Any, b: Any) -> Array:
    a, b = operands(a, b)
    ndim = max(a.ndim, b.ndim)
    left, right = ((1,) * (ndim - x.ndim) + x.shape for x in (a, b))
    blocks = a.reshape([n for each in left for n in (each, 1)])
    within = b.reshape([n for each in right for n in (1, each)])
    product: Array = blocks * within
    return product.reshape([m * n for m, n in zip(left, right, strict=True)])


@everywhere(np.cross)
@in_float32
def cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Array:
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = promoted(a, b)
    a, b = manipulation.moveaxis(a, axisa, -1), manipulation.moveaxis(b, axisb, -1)
    if 2 in (a.shape[-1], b.shape[-1]) and not FROM_NUMPY_2_5:
        message = "NumPy 2 deprecates vectors of length 2 in cross: give them a third component"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
        if a.shape[-1] == b.shape[-1]:
            return elementwise.subtract(a[..., 0] * b[..., 1], a[..., 1] * b[..., 0])
        a, b = (pad(x, {-1: (0, 1)}) if x.shape[-1] == 2 else x for x in (a, b))
    return manipulation.moveaxis(matrix_functions.cross(a, b), -1, axisc)


@everywhere(np.linalg.cross)
def cross_along(x1: Any, x2: Any, /, *, axis: int = -1) -> Array:
    return matrix_functions.cross(*operands(x1, x2), axis=axis)


@off_cpu(np.linalg.multi_dot)
def multi_dot(arrays: Any, *, out: Any = None) -> Array:
    factors = operands(*arrays)
    if len(factors) < 3:
        require(len(factors) == 2, "fewer than two arrays")
        return dot(factors[0], factors[1], out)
    if any(x.ndim != 2 for x in factors[1:-1]) or not {factors[0].ndim, factors[-1].ndim} <= {1, 2}:
        raise np.linalg.LinAlgError("multi_dot takes matrices, and vectors at the two ends")
    lengths = [factors[0].size // len(factors[1]) if len(factors[1]) else 1]
    lengths += [len(x) for x in factors[1:]] + [factors[-1].shape[-1] ** (factors[-1].ndim - 1)]

    @functools.cache
    def best_cut(first: int, end: int) -> tuple[int, int]:
        """The fewest multiplications for these factors, and where the last product joins them."""
        return min(
            (
                (best_cut(first, k)[0] + best_cut(k, end)[0] + lengths[k] * outputs, k)
                for outputs in [lengths[first] * lengths[end]]
                for k in range(first + 1, end)
            ),
            default=(0, end),
        )

    def product(first: int, end: int) -> Array:
        cut = best_cut(first, end)[1]
        return factors[first] if cut == end else product(first, cut) @ product(cut, end)

    return deliver(product(0, len(factors)), out)
