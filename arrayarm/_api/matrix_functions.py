"""Products, powers and diagonals, for the linalg extension."""

from .._core import views
from .._core.array import Array
from .._core.dtypes import DType
from . import primitives, statistical
from .arguments import as_integer
from .creation import eye
from .factorisations import inv, require_matrices
from .interchange import as_array, as_arrays
from .linear_algebra import vectors_last
from .manipulation import broadcast_to, stack, unstack


def cross(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The cross products of 3-vectors along an axis. Other axes broadcast."""
    left, right = vectors_last("cross", x1, x2, axis)
    if left.shape[-1] != 3:
        raise ValueError(f"cross takes vectors of length 3, not {left.shape[-1]}")
    a, b = unstack(left, axis=-1), unstack(right, axis=-1)
    return stack([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))], axis=axis)


def outer(x1: Array, x2: Array, /) -> Array:
    """The matrix of all products of two vectors' elements."""
    a, b = as_arrays(x1, x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"outer takes vectors, not shapes {a.shape} and {b.shape}")
    return a[:, None] * b


def diagonal(x: Array, /, *, offset: int = 0) -> Array:
    """A view of each matrix's diagonal, `offset` above the main one."""
    x = as_array(x)
    require_matrices("diagonal", x)
    return views.diagonal(x, as_integer("offset", offset))


def trace(x: Array, /, *, offset: int = 0, dtype: DType | None = None) -> Array:
    """The sum of each matrix's diagonal."""
    return statistical.sum(diagonal(x, offset=offset), axis=-1, dtype=dtype)


def matrix_power(x: Array, n: int, /) -> Array:
    """Each square matrix to an integer power; a negative one inverts it first."""
    x, n = as_array(x), as_integer("n", n)
    require_matrices("matrix_power", x, square=True)
    if n == 0:
        identity = eye(x.shape[-1], dtype=x.dtype, device=x.device)
        return primitives.copy(broadcast_to(identity, x.shape))
    result = base = inv(x) if n < 0 else x
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result
        if bit == "1":
            result = result @ base
    return primitives.copy(x) if result is x else result
