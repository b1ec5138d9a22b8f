"""Vector and matrix norms, for the linalg extension."""

import math
from typing import Any, Literal

from .._core import dtypes
from .._core.array import Array
from .._core.dispatch import remembered
from . import primitives, statistical
from .arguments import as_axes, cast, floating, floating_dtype
from .elementwise import abs, maximum
from .factorisations import require_matrices, svdvals
from .interchange import as_array
from .statistical import AxisLike


def _as_order(order: Any) -> float:
    if isinstance(order, str) or order is None or math.isnan(order):
        raise ValueError(f"ord must be a number, inf or -inf, not {order!r}")
    return float(order)


@remembered(1)
def vector_norm(
    x: Array, /, *, axis: AxisLike = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """The norm of order `ord` over axes. It overflows or underflows only if the result does."""
    x = as_array(x)
    source, order = floating_dtype(x), _as_order(ord)
    axes = as_axes(axis, x.ndim)
    return statistical.reduce("norm", x, axes, keepdims, dtypes.real_of(source), order, source)


@remembered(1)
def normalize(x: Array, /, *, axis: AxisLike = -1, ord: float = 2, eps: float = 1e-12) -> Array:
    """`x / max(norm, eps)`, with the norm of order `ord` over axes."""
    x = as_array(x)
    axes, order = as_axes(axis, x.ndim), _as_order(ord)
    if not eps >= 0:
        raise ValueError(f"eps must be zero or more, not {eps!r}")
    if not dtypes.is_half(x.dtype):
        return primitives.normalize(floating(x), axes, order, float(eps))
    norms = statistical.reduce("norm", x, axes, True, dtypes.float32, order)
    return primitives.rounded_quotient(x, maximum(norms, float(eps)))


def matrix_norm(
    x: Array, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] | None = "fro"
) -> Array:
    """The norm of each matrix: "fro", "nuc", or of order 1, 2 or inf or their negatives."""
    x = as_array(x)
    require_matrices("matrix_norm", x, False)
    if ord is None or ord == "fro":
        return vector_norm(x, axis=(-2, -1), keepdims=keepdims)
    x, dtype = floating(x), dtypes.real_of(floating_dtype(x))
    if ord == "nuc":
        norm = statistical.sum(svdvals(x), axis=-1)
    elif ord in (2, -2):
        norm = vector_norm(svdvals(x), axis=-1, ord=math.copysign(math.inf, ord))
    elif ord in (1, -1, math.inf, -math.inf):
        sums = statistical.sum(abs(x), axis=-2 if ord in (1, -1) else -1)
        norm = vector_norm(sums, axis=-1, ord=math.copysign(math.inf, ord))
    else:
        raise ValueError(f"ord must be 'fro', 'nuc', 1, 2, inf or a negative of those, not {ord!r}")
    return cast(norm[..., None, None] if keepdims else norm, dtype)
