"""Factorisations and what derives from them, for the linalg extension.

Each takes a matrix or a stack of them. A matrix that has no answer raises NumPy's LinAlgError.
"""

from typing import Literal, NamedTuple

import numpy as np

from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import computed_as
from . import arguments, primitives
from .arguments import cast, floating
from .creation import eye
from .elementwise import conj
from .interchange import as_array, as_arrays
from .manipulation import broadcast_to
from .searching import count_nonzero, where


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def require_matrices(name: str, x: Array, square: bool = False) -> None:
    if x.ndim < 2 or (square and x.shape[-1] != x.shape[-2]):
        what = "a square matrix" if square else "a matrix"
        raise np.linalg.LinAlgError(f"{name} takes {what} or a stack of them, not shape {x.shape}")


def matrices(name: str, x: Array, square: bool = False) -> Array:
    """A checked, floating stack of matrices."""
    x = as_array(x)
    require_matrices(name, x, square)
    return floating(x)


def _adjoint(x: Array) -> Array:
    return conj(x).mT if x.dtype.kind == "c" else x.mT


@remembered(1)
def cholesky(x: Array, /, *, upper: bool = False) -> Array:
    """The lower or upper Cholesky factor, computed from that triangle of `x`."""
    x = matrices("cholesky", x, square=True)
    if upper:
        return _adjoint(cholesky(_adjoint(x)))
    return primitives.cholesky(x)


@remembered(2)
def solve(x1: Array, x2: Array, /) -> Array:
    """The `x` for which `x1 @ x == x2`, where `x2` is a vector or a stack of matrices."""
    a, b = as_arrays(x1, x2)
    require_matrices("solve", a, square=True)
    if b.ndim == 0 or b.shape[-2 if b.ndim > 1 else 0] != a.shape[-1]:
        raise ValueError(f"a right side of shape {b.shape} does not fit shape {a.shape}")
    dtype = computed_as(arguments.floating_dtype(a))
    if b.dtype is not dtype:
        dtype = arguments.promote(a.device, dtype, b.dtype)
    if a.ndim == 2 and b.ndim <= 2:
        return primitives.solve(a, b, dtype)
    sides = b[:, None] if b.ndim == 1 else b
    stack = arguments.broadcast_together((a.shape[:-2], sides.shape[:-2]))
    primitives.require_room(stack + sides.shape[-2:], dtype, a.device)
    a, sides = (broadcast_to(cast(x, dtype), stack + x.shape[-2:]) for x in (a, sides))
    solution = primitives.solve(a, sides, dtype)
    return solution[..., 0] if b.ndim == 1 else solution


def inv(x: Array, /) -> Array:
    """The inverse."""
    x = matrices("inv", x, square=True)
    return solve(x, eye(x.shape[-1], dtype=x.dtype, device=x.device))


@remembered(1)
def det(x: Array, /) -> Array:
    """The determinant."""
    x = matrices("det", x, square=True)
    return primitives.det(x)


def slogdet(x: Array, /) -> SlogdetResult:
    """The determinant's sign and the logarithm of its magnitude, which cannot overflow."""
    x = matrices("slogdet", x, square=True)
    return SlogdetResult(*primitives.slogdet(x))


def qr(x: Array, /, *, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """Orthonormal `Q` and upper triangular `R`. "complete" makes `Q` square."""
    arguments.require_choice("mode", mode, ("reduced", "complete"))
    x = matrices("qr", x)
    if mode == "complete":
        primitives.require_room((*x.shape[:-1], x.shape[-2]), x.dtype, x.device)
    return QRResult(*primitives.qr(x, mode == "complete"))


def eigh(x: Array, /) -> EighResult:
    """Ascending eigenvalues, and eigenvectors as columns, from a Hermitian lower triangle."""
    x = matrices("eigh", x, square=True)
    return EighResult(*primitives.eigh(x, True))


def eigvalsh(x: Array, /) -> Array:
    """The eigenvalues of `eigh`."""
    x = matrices("eigvalsh", x, square=True)
    return primitives.eigh(x, False)[0]


def eig(x: Array, /) -> EigResult:
    """Complex eigenvalues, in no particular order, and right eigenvectors as columns."""
    x = matrices("eig", x, square=True)
    return EigResult(*primitives.eig(x, True))


def eigvals(x: Array, /) -> Array:
    """The eigenvalues of `eig`."""
    x = matrices("eigvals", x, square=True)
    return primitives.eig(x, False)[0]


def svd(x: Array, /, *, full_matrices: bool = True) -> SVDResult:
    """`U`, descending singular values `S`, and `Vh`. `full_matrices` makes both square."""
    x = matrices("svd", x)
    if full_matrices:
        side = max(x.shape[-2:])
        primitives.require_room((*x.shape[:-2], side, side), x.dtype, x.device)
    return SVDResult(*primitives.svd(x, bool(full_matrices)))


def svdvals(x: Array, /) -> Array:
    """The singular values, in descending order."""
    x = matrices("svdvals", x)
    return primitives.svdvals(x)


def _is_significant(x: Array, values: Array, rtol: float | Array | None) -> Array:
    if rtol is None:
        rtol = max(x.shape[-2:]) * float(np.finfo(values.dtype).eps)
    elif not isinstance(rtol, int | float):
        rtol = as_array(rtol, x.device)[..., None]
    return values > values[..., :1] * rtol


def matrix_rank(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    """The number of singular values above `rtol` times the largest."""
    x = matrices("matrix_rank", x)
    return count_nonzero(_is_significant(x, svdvals(x), rtol), axis=-1)


def pinv(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    """The pseudo-inverse, taking singular values up to `rtol` times the largest as zero."""
    x = matrices("pinv", x)
    u, values, vh = svd(x, full_matrices=False)
    inverted = where(_is_significant(x, values, rtol), 1 / values, 0)
    return _adjoint(vh) @ (inverted[..., None] * _adjoint(u))
