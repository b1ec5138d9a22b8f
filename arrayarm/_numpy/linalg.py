"""Norms, factorisations and equations."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from .. import linalg
from .._api import arguments, creation, elementwise, manipulation, searching
from .._core.array import Array
from .._core.dispatch import remembered
from .operands import Axis, floating, integers, operand, operands, promoted
from .registry import FROM_NUMPY_2_5, LOOPED_FROM, everywhere, off_cpu, require


def _of_matrices(function: Callable[..., Any]) -> Callable[..., Any]:
    @remembered(1)
    def of_matrices(a: Any, *args: Any, **kwargs: Any) -> Any:
        return function(operand(a), *args, **kwargs)

    return of_matrices


everywhere(np.linalg.cholesky)(_of_matrices(linalg.cholesky))
everywhere(np.linalg.det)(_of_matrices(linalg.det))
everywhere(np.linalg.vector_norm)(_of_matrices(linalg.vector_norm))
everywhere(np.linalg.matrix_norm)(_of_matrices(linalg.matrix_norm))
inv = off_cpu(np.linalg.inv)(_of_matrices(linalg.inv))
everywhere(np.linalg.slogdet, cpu_from=LOOPED_FROM)(_of_matrices(linalg.slogdet))
everywhere(np.linalg.svdvals, cpu_from=LOOPED_FROM)(_of_matrices(linalg.svdvals))


@everywhere(np.linalg.matrix_power)
def matrix_power(a: Any, n: int) -> Array:
    return linalg.matrix_power(operand(a), n)


@everywhere(np.linalg.solve)
@remembered(2)
def solve(a: Any, b: Any) -> Array:
    return linalg.solve(*operands(a, b))


@everywhere(np.linalg.norm)
@remembered(1)
def norm(x: Any, ord: Any = None, axis: Axis = None, keepdims: Any = False) -> Array:
    x = operand(x)
    axes = tuple(range(x.ndim)) if axis is None else integers(axis)
    if len(axes) == 1 or (ord is None and axis is None):
        return linalg.vector_norm(x, axis=axes, ord=2 if ord is None else ord, keepdims=keepdims)
    if len(axes) != 2:
        raise ValueError(f"a norm is over one axis or two, not {len(axes)}")
    matrices = manipulation.moveaxis(x, axes, (-2, -1))
    norms = linalg.matrix_norm(matrices, ord="fro" if ord == "f" else ord, keepdims=True)
    return manipulation.moveaxis(norms, (-2, -1), axes) if keepdims else norms[..., 0, 0]


@everywhere(np.linalg.qr, cpu_from=LOOPED_FROM)
def qr(a: Any, mode: Any = "reduced") -> Any:
    require(mode in ("reduced", "complete", "r"), f"mode={mode!r}")
    return linalg.qr(operand(a)).R if mode == "r" else linalg.qr(operand(a), mode=mode)


def _lower(a: Any, triangle: str) -> Array:
    arguments.require_choice("UPLO", triangle.upper(), ("L", "U"))
    x = operand(a)
    return x.mT.conj() if triangle.upper() == "U" and x.ndim > 1 else x


@everywhere(np.linalg.eigh, cpu_from=LOOPED_FROM)
def eigh(a: Any, UPLO: str = "L") -> Any:
    return linalg.eigh(_lower(a, UPLO))


@everywhere(np.linalg.eigvalsh, cpu_from=LOOPED_FROM)
def eigvalsh(a: Any, UPLO: str = "L") -> Array:
    return linalg.eigvalsh(_lower(a, UPLO))


def _has_real_spectrum(x: Array, values: Array) -> bool:
    return not FROM_NUMPY_2_5 and x.dtype.kind != "c" and not values.imag.any()


@off_cpu(np.linalg.eig)
def eig(a: Any) -> Any:
    values, vectors = result = linalg.eig(x := operand(a))
    return type(result)(values.real, vectors.real) if _has_real_spectrum(x, values) else result


@off_cpu(np.linalg.eigvals)
def eigvals(a: Any) -> Array:
    values = linalg.eigvals(x := operand(a))
    return values.real if _has_real_spectrum(x, values) else values


def _whole(a: Any, is_hermitian: Any) -> Array:
    """NumPy reads only the lower triangle of a matrix that is said to be Hermitian."""
    x = operand(a)
    return creation.tril(x) + creation.tril(x, k=-1).mT.conj() if is_hermitian else x


@everywhere(np.linalg.svd, cpu_from=LOOPED_FROM)
def svd(a: Any, full_matrices: Any = True, compute_uv: Any = True, hermitian: Any = False) -> Any:
    x = _whole(a, hermitian)
    return linalg.svd(x, full_matrices=full_matrices) if compute_uv else linalg.svdvals(x)


@off_cpu(np.linalg.pinv)
def pinv(a: Any, rcond: Any = None, hermitian: Any = False, *, rtol: Any = ...) -> Array:
    if rcond is not None and rtol is not ...:
        raise ValueError("rcond and rtol are two names for one thing: give only one")
    if rtol is ...:
        rtol = 1e-15 if rcond is None else rcond
    return linalg.pinv(_whole(a, hermitian), rtol=rtol)


@off_cpu(np.linalg.matrix_rank)
def matrix_rank(A: Any, tol: Any = None, hermitian: Any = False, *, rtol: Any = None) -> Array:
    if tol is not None and rtol is not None:
        raise ValueError("give tol or rtol, not both")
    x = operand(A)
    if x.ndim < 2:
        return searching.count_nonzero(x.any())
    if tol is None:
        return linalg.matrix_rank(_whole(x, hermitian), rtol=rtol)
    values = linalg.svdvals(_whole(x, hermitian))
    return searching.count_nonzero(values > operand(tol, x.device)[..., None], axis=-1)


@off_cpu(np.linalg.cond)
def cond(x: Any, p: Any = None) -> Array:
    x = floating(operand(x))
    if x.ndim < 2 or 0 in x.shape[-2:]:
        raise LinAlgError(f"a condition number needs a matrix with elements, not shape {x.shape}")
    if p in (None, 2, -2):
        values = linalg.svdvals(x)
        ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    else:
        is_singular = linalg.slogdet(x).sign == 0
        identity = creation.eye(x.shape[-1], dtype=x.dtype, device=x.device)
        inverse = linalg.inv(searching.where(is_singular[..., None, None], identity, x))
        ratio = linalg.matrix_norm(x, ord=p) * linalg.matrix_norm(inverse, ord=p)
        ratio = searching.where(is_singular, math.inf, ratio)
    ratio = searching.where(elementwise.isnan(ratio), math.inf, ratio)
    return searching.where(elementwise.isnan(x).any((-2, -1)), math.nan, ratio)


@off_cpu(np.linalg.lstsq)
def lstsq(a: Any, b: Any, rcond: Any = None) -> tuple[Array, Array, Array, Array]:
    a, b = promoted(*map(floating, operands(a, b)))
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise LinAlgError(f"a right side of shape {b.shape} does not fit shape {a.shape}")
    u, values, vh = linalg.svd(a, full_matrices=False)
    eps = float(np.finfo(a.dtype).eps)
    cutoff = eps * max(a.shape) if rcond is None else eps / 2 if rcond < 0 else float(rcond)
    is_kept = values > cutoff * values[:1]
    sides = b[:, None] if b.ndim == 1 else b
    scaled = searching.where(is_kept[:, None], u.mT.conj() @ sides / values[:, None], 0)
    solution, rank = vh.mT.conj() @ scaled, searching.count_nonzero(is_kept)
    residuals = values[:0]
    if len(a) > a.shape[1] == int(rank):
        residuals = (abs(sides - a @ solution) ** 2).sum(0)
    return solution[:, 0] if b.ndim == 1 else solution, residuals, rank.astype(np.int32), values


@off_cpu(np.linalg.tensorinv)
def tensorinv(a: Any, ind: int = 2) -> Array:
    x = operand(a)
    if ind <= 0:
        raise ValueError(f"ind must be positive, not {ind}")
    inverse = linalg.inv(x.reshape(math.prod(x.shape[ind:]), -1))
    return inverse.reshape(x.shape[ind:] + x.shape[:ind])


@off_cpu(np.linalg.tensorsolve)
def tensorsolve(a: Any, b: Any, axes: Any = None) -> Array:
    a, b = operands(a, b)
    if axes is not None:
        a = manipulation.moveaxis(a, tuple(axes), tuple(range(-len(axes), 0)))
    if a.size != b.size**2:
        raise LinAlgError(f"shapes {a.shape} and {b.shape} make no square system of equations")
    return linalg.solve(a.reshape(b.size, b.size), b.ravel()).reshape(a.shape[b.ndim :])
