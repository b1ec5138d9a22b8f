"""Diagonals and triangles."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import arguments, creation, manipulation
from .._api.devices import device_or_default
from .._core import layout, views
from .._core.array import Array
from . import reductions
from .joining import resize
from .operands import converted, destination, dtype_on, is_fortran, operand
from .registry import POOLED_FROM, everywhere, off_cpu, require


@off_cpu(np.eye, creates=True)
def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = float, order: Any = "C") -> Array:
    if is_fortran(order):
        return eye(N if M is None else M, N, -k, dtype).T
    return creation.eye(N, M, k=k, dtype=dtype_on(device_or_default(None), dtype))


@off_cpu(np.identity, creates=True)
def identity(n: int, dtype: Any = None) -> Array:
    return eye(n, dtype=dtype)


@off_cpu(np.tri, creates=True)
def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = float) -> Array:
    dtype = dtype_on(device_or_default(None), dtype)
    return creation.tril(creation.ones((N, N if M is None else M), dtype=dtype), k=k)


def _triangle(keep: Callable[..., Array]) -> Callable[..., Array]:
    def triangle(m: Any, k: int = 0) -> Array:
        x = operand(m)
        require(x.ndim, "a 0-d array")
        return keep(manipulation.broadcast_to(x, x.shape * 2) if x.ndim == 1 else x, k=k)

    return triangle


everywhere(np.tril, cpu_from=POOLED_FROM)(_triangle(creation.tril))
everywhere(np.triu, cpu_from=POOLED_FROM)(_triangle(creation.triu))


@everywhere(np.diagonal)
def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    x = operand(a)
    if x.ndim < 2:
        raise ValueError(f"a diagonal needs two axes or more, not shape {x.shape}")
    matrices = manipulation.moveaxis(x, (axis1, axis2), (-2, -1))
    view = views.diagonal(matrices, arguments.as_integer("offset", offset))
    layout.set_writable(view, False)
    return view


@everywhere(np.linalg.diagonal)
def last_diagonal(x: Any, /, *, offset: int = 0) -> Array:
    return diagonal(x, offset, -2, -1)


@everywhere(np.trace)
def trace(
    a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
) -> Array:
    return reductions.sum(diagonal(a, offset, axis1, axis2), -1, dtype, out)


@everywhere(np.linalg.trace)
def last_trace(x: Any, /, *, offset: int = 0, dtype: Any = None) -> Array:
    return trace(x, offset, -2, -1, dtype)


@everywhere(np.diagflat)
def diagflat(v: Any, k: int = 0) -> Array:
    x = operand(v).ravel()
    matrix = creation.zeros((x.size + abs(k),) * 2, dtype=x.dtype, device=x.device)
    views.diagonal(matrix, k)[...] = x
    return matrix


@everywhere(np.diag)
def diag(v: Any, k: int = 0) -> Array:
    x = operand(v)
    if x.ndim not in (1, 2):
        raise ValueError(f"diag takes a vector or a matrix, not shape {x.shape}")
    return diagflat(x, k) if x.ndim == 1 else diagonal(x, k)


@everywhere(np.fill_diagonal, cpu_from=POOLED_FROM)
def fill_diagonal(a: Any, val: Any, wrap: Any = False) -> None:
    x = destination(a)
    if x.ndim < 2 or (x.ndim > 2 and len(set(x.shape)) > 1):
        raise ValueError(f"a diagonal needs a matrix, or axes of one length, not shape {x.shape}")
    if wrap and x.ndim == 2:
        x.flat[:: x.shape[1] + 1] = val
        return
    while x.ndim > 1:
        x = views.diagonal(x, 0)
    values = converted(val, x)
    if values.size:
        x[...] = values if values.shape in ((), x.shape) else resize(values, x.size)
