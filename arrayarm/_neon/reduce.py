"""Which kernel runs each reduction on the cpu."""

import functools
import math

from .._core.along import Reduce
from .._core.array import Array
from .._core.descriptor import Backend
from .._core.dtypes import DType, bool_, float64, int64, real_of
from .._core.elementwise import Convert, Elementwise
from .._core.operations import OPS
from .._core.protocol import Axes, Reduction
from .._core.view import View, view_over
from .kernels import Reducer


def _norm_reducer(source: DType, order: float) -> Reducer:
    reducer = functools.partial(Reducer, "vector_norm", result=source)
    if order == 0:
        return reducer("count", (bool_,), int64)
    if math.isinf(order):
        return reducer("extreme", (source,), source, smallest=order < 0, by_magnitude=True)
    if order in (1, 2):
        return reducer(f"norm_{order:.0f}", (source,), float64)
    return reducer("norm_p", (float64,), float64, parameter=order)


@functools.lru_cache(512)
def reducer(kind: Reduction, source: DType, result: DType, parameter: float) -> Reducer:
    """The kernel for real elements of `source`, or for the truth of any."""
    make = functools.partial(Reducer, kind, result=result)
    if kind == "norm":
        return _norm_reducer(source, parameter)
    if kind in ("min", "max"):
        return make("extreme", (source,), source, smallest=kind == "min")
    if kind in ("argmin", "argmax"):
        return make("extreme_position", (source,), int64, smallest=kind == "argmin")
    if result == bool_:
        return make("extreme", (bool_,), bool_, smallest=kind in ("all", "prod"))
    if kind in ("var", "std"):
        return make(kind, (source,), float64, parameter=parameter)
    if result.kind == "f":
        if kind == "prod":
            return make("float_product", (result, float64), float64)
        return make(kind, (result,), float64)
    if kind == "sum" and source == bool_:
        return make("count", (bool_,), int64)
    # Integers wrap, so a sum in 64 bits has the low bits of one in any narrower dtype.
    wide = result if result.itemsize == 8 else int64
    return make("integer_sum" if kind == "sum" else "integer_product", (result, wide), wide)


def _with_parts_axis(x: View) -> View:
    """A complex array as reals, with the two components along a new last axis."""
    real = x.component(False)
    return real.restride((*real.shape, 2), (*real.strides, 1))


def reduce_complex(
    backend: Backend, x: View, kind: Reduction, axes: Axes, dtype: DType, parameter: float
) -> View:
    """Any kind but prod, by way of the components."""
    real = real_of(dtype)

    def reduce(values: Array, over: Axes = axes) -> Array:
        method = reducer(kind, values.dtype, real, parameter)
        return Reduce(backend, method, over, real, False)(values)

    def combine(name: str, first: Array, second: Array) -> Array:
        return Elementwise(backend, OPS[name], real, real)(first, second)

    if x.dtype.kind != "c":
        return view_over(Convert(dtype)(reduce(x.on(backend))))
    if kind == "norm" and parameter == 2:
        return view_over(reduce(_with_parts_axis(x).on(backend), (*axes, x.ndim)))
    parts = [x.component(imaginary).on(backend) for imaginary in (False, True)]
    if kind == "norm":
        return view_over(reduce(combine("hypot", *parts)))
    pairs = reduce(_with_parts_axis(x).on(backend))
    if kind in ("var", "std"):
        return view_over(combine("add" if kind == "var" else "hypot", pairs[..., 0], pairs[..., 1]))
    result = View.empty(backend, pairs.shape[:-1], dtype)
    _with_parts_axis(result).on(backend)[...] = pairs
    return result
