"""Fourier transforms of any length, each planned once for its layout."""

import math
from functools import lru_cache

from ..._core.dtypes import DType, complex_of, real_of
from ..._core.protocol import Norm, Shape
from ..._core.view import View
from .. import elementwise, lines
from ..loops import CACHED_PLANS
from ..runtime import Runtime
from .recipes import Kind, Plan, Problem, plan


def fft(rt: Runtime, x: View, axis: int, inverse: bool, scale: float) -> View:
    """The transform of complex `x` along `axis`, times `scale`."""
    return _transform(rt, "ifft" if inverse else "fft", x, axis, x.shape[axis], scale)


def rfft(rt: Runtime, x: View, axis: int, norm: Norm) -> View:
    length = x.shape[axis]
    return _transform(rt, "rfft", x, axis, length, _scale(norm, length, "forward"))


def irfft(rt: Runtime, x: View, length: int, axis: int, norm: Norm) -> View:
    """`x` has `length // 2 + 1` terms."""
    return _transform(rt, "irfft", x, axis, length, _scale(norm, length, "backward"))


def _scale(norm: Norm, length: int, dividing: Norm) -> float:
    return 1 / length if norm == dividing else 1 / math.sqrt(length) if norm == "ortho" else 1.0


def _transform(rt: Runtime, kind: Kind, x: View, axis: int, length: int, scale: float) -> View:
    is_odd = kind == "rfft" and x.offset % 2 == 1
    shape, dtype, steps = _plan(rt, kind, x.dtype, x.shape, x.strides, is_odd, axis, length, scale)
    if steps is None and x.size:
        return _transform(rt, kind, elementwise.copy(rt, x), axis, length, scale)
    result = rt.empty(shape, dtype)
    if steps:
        steps.run(x, result)
    return result


@lru_cache(CACHED_PLANS)
def _plan(
    rt: Runtime,
    kind: Kind,
    dtype: DType,
    shape: Shape,
    strides: Shape,
    is_odd: bool,
    axis: int,
    length: int,
    scale: float,
) -> tuple[Shape, DType, Plan | None]:
    """The result's shape and dtype. An array that is empty or must be copied has no plan."""
    terms = length // 2 + 1 if kind == "rfft" else length
    result = (*shape[:axis], terms, *shape[axis + 1 :])
    result_dtype = real_of(dtype) if kind == "irfft" else complex_of(dtype)
    outer, _, inner = folded = lines.around(shape, axis)
    if 0 in shape or (steps := lines.strides_as(shape, strides, folded)) is None:
        return result, result_dtype, None
    problem = Problem(kind, complex_of(dtype), outer, length, inner, steps, is_odd, scale)
    return result, result_dtype, plan(rt, problem)
