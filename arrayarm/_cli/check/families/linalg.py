"""Fourier transforms and factorisations."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ...._core import dtypes
from ...._core.dtypes import DType, real_of
from ...._core.protocol import Shape
from .. import residuals
from ..case import Case, Judge, Target
from ..operands import Draw, Operand, between
from ..residuals import adjoint

_ENTRIES = between(-1, 1)


def cases(target: Target) -> Iterator[Case]:
    yield from _transforms(target)
    for dtype in target.choose("float32", "float64"):
        # Several to a work-group or a thread, and then by panels.
        yield from _factorisations(dtype, (131, 7, 7))
        yield from _factorisations(dtype, (2, 71, 71))
        yield _case("qr(a)", residuals.qr, (2, 139, 37), dtype, _ENTRIES)
        for count, order in ((131, 5), (3, 23)):
            yield _case("eigh(a)", residuals.eigh, (count, order, order), dtype, _hermitian)
            tall = (count, order + 6, order)
            yield _case("svd(a, full_matrices=False)", residuals.svd, tall, dtype, _ENTRIES)
    # So tall that on a Mali or Adreno one work-group would outlast a job.
    yield _case(
        "svd(a, full_matrices=False)", residuals.svd, (1_000_003, 3), dtypes.float32, _ENTRIES
    )
    for dtype in target.choose("complex64" if target.is_cpu else "complex64 float64"):
        yield from _factorisations(dtype, (5, 13, 13))


def _transforms(target: Target) -> Iterator[Case]:
    def case(name: str, shape: Shape, dtype: DType) -> Case:
        x = Operand(shape, dtype, _ENTRIES)
        return Case("fft", f"xp.fft.{name}(x)", {"x": x}, residuals.transform)

    for dtype in target.choose("complex64 complex128"):
        # One launch, every small radix, several launches, and Bluestein's way.
        for shape in ((37, 64), (5, 840), (3, 10_080), (3, 1031)):
            yield case("fft", shape, dtype)
        yield case("ifft", (5, 840), dtype)
        yield case("irfft", (5, 421), dtype)
        for shape in ((5, 840), (5, 315), (3, 2062)):
            yield case("rfft", shape, real_of(dtype))
    # A GPU compiles for the first length. The cpu folds the second into two stacks.
    yield case("fft", (263, 1000), dtypes.complex64)
    yield case("fft", (1, 75_600), dtypes.complex64)


def _case(call: str, judge: Judge, shape: Shape, dtype: DType, draw: Draw, **more: Operand) -> Case:
    return Case("linalg", f"xp.linalg.{call}", {"a": Operand(shape, dtype, draw), **more}, judge)


def _factorisations(dtype: DType, shape: Shape) -> Iterator[Case]:
    b = Operand((*shape[:-1], 5), dtype, _ENTRIES)
    yield _case("solve(a, b)", residuals.solve, shape, dtype, _well_conditioned, b=b)
    yield _case("det(a)", residuals.determinant, shape, dtype, _well_conditioned)
    yield _case("cholesky(a)", residuals.cholesky, shape, dtype, _positive_definite)
    yield _case("qr(a)", residuals.qr, shape, dtype, _ENTRIES)


def _well_conditioned(rng: Generator, shape: Shape, dtype: DType) -> Any:
    """Of condition number 4, and in need of pivoting."""
    left, right = (np.linalg.qr(_ENTRIES(rng, shape, dtype)).Q for _ in range(2))
    return left * np.geomspace(0.5, 2, shape[-1]) @ right


def _hermitian(rng: Generator, shape: Shape, dtype: DType) -> Any:
    half = _ENTRIES(rng, shape, dtype)
    return half + adjoint(half)


def _positive_definite(rng: Generator, shape: Shape, dtype: DType) -> Any:
    return _hermitian(rng, shape, dtype) + 4 * shape[-1] ** 0.5 * np.eye(shape[-1])
