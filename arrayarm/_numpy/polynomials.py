"""Polynomials as vectors of coefficients, with the highest power first."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import creation, elementwise, manipulation, searching
from .._core import dtypes
from .._core.array import Array
from . import linalg
from .calculus import convolve
from .diagonals import diagflat
from .halves import in_float32
from .joining import resize, trim_zeros
from .operands import (
    cast,
    common_dtype,
    device_of,
    floating,
    operand,
    operands,
    parameter,
    promoted,
)
from .registry import everywhere, off_cpu, require
from .shapes import atleast_1d
from .sorting import sort


@everywhere(np.polyval)
@in_float32
def polyval(p: Any, x: Any) -> Array:
    device = device_of(p, x)
    at, value = operand(x, device), None
    for coefficient in parameter(p, device):
        value = (creation.zeros_like(at) if value is None else value) * at + coefficient
    return creation.zeros_like(at) if value is None else value


@everywhere(np.vander)
@in_float32
def vander(x: Any, N: int | None = None, increasing: Any = False) -> Array:
    x = operand(x)
    if x.ndim != 1:
        raise ValueError(f"vander takes a vector, not shape {x.shape}")
    shape = (x.size, x.size if N is None else N)
    factors = creation.ones(shape, dtype=common_dtype(x, dtypes.int64), device=x.device)
    factors[:, 1:] = x[:, None]
    return factors.cumprod(1) if increasing else factors.cumprod(1)[:, ::-1]


def _termwise(combine: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    def termwise(a1: Any, a2: Any) -> Array:
        polynomials = atleast_1d(a1, a2)
        length = max(map(len, polynomials))
        return combine(
            *[
                manipulation.concat(
                    [creation.zeros(length - len(p), dtype=p.dtype, device=p.device), p]
                )
                for p in polynomials
            ]
        )

    return termwise


off_cpu(np.polyadd)(_termwise(elementwise.add))
off_cpu(np.polysub)(_termwise(elementwise.subtract))


@off_cpu(np.polymul)
def polymul(a1: Any, a2: Any) -> Array:
    return convolve(*[trim_zeros(p, "f") if p.any() else resize(p, 1) for p in atleast_1d(a1, a2)])


@off_cpu(np.polyder)
def polyder(p: Any, m: int = 1) -> Array:
    if m < 0:
        raise ValueError(f"the order of a derivative cannot be negative, but is {m}")
    x = operand(p)
    for _ in range(int(m)):
        x = x[:-1] * creation.arange(len(x) - 1, 0, -1, device=x.device)
    return x


@off_cpu(np.polyint)
def polyint(p: Any, m: int = 1, k: Any = None) -> Array:
    device = device_of(p, k)
    x = operand(p, device)
    constants = atleast_1d(parameter(0.0 if k is None else k, device))
    if m < 0 or 1 != len(constants) < m:
        raise ValueError(f"an integral of order {m} cannot take {len(constants)} constants")
    for order in range(int(m)):
        constant = constants[order % len(constants), None]
        x = manipulation.concat([x / creation.arange(len(x), 0, -1, device=device), constant])
    return x


@off_cpu(np.polydiv)
@in_float32
def polydiv(u: Any, v: Any) -> tuple[Array, Array]:
    dividend, divisor = promoted(*map(floating, atleast_1d(u, v)))
    steps, rest = len(dividend) - len(divisor) + 1, dividend.copy()
    quotient = creation.zeros(max(steps, 1), dtype=rest.dtype, device=rest.device)
    for step in range(steps):
        quotient[step] = rest[step] * (1 / divisor[0])
        rest[step : step + len(divisor)] -= quotient[step] * divisor
    [large] = searching.nonzero(~(abs(rest[:-1]) <= 1e-8))  # NumPy drops leading terms this small
    return quotient, rest[int(large[0]) if large.size else -1 :]


@off_cpu(np.poly)
def poly(seq_of_zeros: Any) -> Array:
    zeros = atleast_1d(seq_of_zeros)
    if zeros.ndim == 2 and zeros.shape[0] == zeros.shape[1] > 0:
        zeros = linalg.eigvals(zeros)
    require(zeros.ndim == 1 and zeros.size, "neither roots nor a square matrix")
    zeros = floating(zeros)
    result = creation.zeros(zeros.size + 1, dtype=zeros.dtype, device=zeros.device)
    result[0] = 1
    for zero in zeros:
        result[1:] -= zero * result[:-1]
    is_real = zeros.dtype.kind == "c" and (sort(zeros) == sort(zeros.conj())).all()
    return result.real if is_real else result


@off_cpu(np.roots)
@in_float32
def roots(p: Any) -> Array:
    given = atleast_1d(p)
    if given.ndim != 1:
        raise ValueError(f"a polynomial is a vector, not of shape {given.shape}")
    leading = trim_zeros(floating(given), "f")
    core = trim_zeros(leading, "b")
    found = creation.zeros(0, device=given.device)
    if core.size > 1:
        companion = diagflat(creation.ones_like(core[2:]), -1)
        companion[0] = -core[1:] / core[0]
        found = linalg.eigvals(companion)
        if core.dtype.kind != "c" and not found.imag.any():
            found = found.real
    return manipulation.concat(
        [found, cast(creation.zeros_like(leading[core.size :]), found.dtype)]
    )


@off_cpu(np.polyfit)
@in_float32
def polyfit(
    x: Any, y: Any, deg: int, rcond: Any = None, full: Any = False, w: Any = None, cov: Any = False
) -> Any:
    x, y = map(floating, operands(x, y))
    if deg < 0:
        raise ValueError(f"the degree cannot be negative, but is {deg}")
    if x.ndim != 1 or not x.size or y.ndim not in (1, 2) or len(x) != len(y):
        raise TypeError(f"points of shape {x.shape} do not suit values of shape {y.shape}")
    rcond = len(x) * np.finfo(x.dtype).eps if rcond is None else rcond
    basis, sides = vander(x, int(deg) + 1), y.reshape(len(y), -1)
    if w is not None:
        if (w := operand(w, x.device)).shape != x.shape:
            raise TypeError(f"weights of shape {w.shape} do not suit points of shape {x.shape}")
        basis, sides = basis * w[:, None], sides * w[:, None]
    scales = linalg.norm(basis, axis=0)  # columns of one size make a better conditioned system
    basis = basis / scales
    fit, residuals, rank, singular = linalg.lstsq(basis, sides, rcond)
    coefficients = (fit / scales[:, None]).reshape(-1, *y.shape[1:])
    if full:
        return coefficients, residuals, rank, singular, rcond
    if int(rank) < len(scales):
        warnings.warn("the fit is poorly conditioned", np.exceptions.RankWarning, stacklevel=2)
    if not cov:
        return coefficients
    spread = (linalg.inv(basis.T @ basis) / (scales[:, None] * scales))[..., None]
    if cov != "unscaled":
        if len(x) <= len(scales):
            raise ValueError("a covariance needs more points than coefficients")
        spread = spread * residuals / (len(x) - len(scales))
    return coefficients, spread[..., 0] if y.ndim == 1 else spread
