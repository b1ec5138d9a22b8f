"""Elementwise functions that are not ufuncs."""

import math
import operator
from typing import Any

import numpy as np

from .. import special
from .._api import arguments, creation, elementwise, primitives
from .._api.dispatch import elementwise_in
from .._api.searching import where
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import float_limits, kind_of
from .halves import in_float32, rounded
from .operands import (
    NUMBERS,
    common_dtype,
    converted,
    deliver,
    destination,
    device_of,
    floating,
    operand,
    ordered,
    store,
)
from .registry import everywhere, off_cpu, require
from .ufuncs import caller_of, compute

_minimum, _maximum, _arctan2 = map(caller_of, (np.minimum, np.maximum, np.arctan2))


def _bound(value: Any, x: Array, is_lower: bool) -> Any:
    """None for a Python integer so far out that no element can reach it."""
    if type(value) is int and x.dtype.kind in "iu":
        limits = np.iinfo(x.dtype)
        return None if (value < limits.min if is_lower else value > limits.max) else value
    return value if value is None or type(value) in NUMBERS else operand(value, x.device)


@remembered(3)
def _between(x: Array, low: Any, high: Any, /) -> Array:
    dtype = common_dtype(x, low, high)
    require(dtype.kind != "c", "only real numbers have an order here")
    return elementwise_in(dtype, "clip", x, low, high)


@everywhere(np.clip)
def clip(
    a: Any, a_min: Any = ..., a_max: Any = ..., out: Any = None, *, min: Any = ..., max: Any = ...
) -> Array:
    if a_min is not ... or a_max is not ...:
        if min is not ... or max is not ...:
            raise ValueError("give the bounds by position or as min= and max=, not both ways")
        min, max = a_min, a_max
    x = a if type(a) is Array else operand(a, device_of(min, max))
    low = None if min is ... else _bound(min, x, True)
    high = None if max is ... else _bound(max, x, False)
    if low is None:
        result = primitives.copy(x) if high is None else _minimum(x, high)
    else:
        result = _maximum(x, low) if high is None else _between(x, low, high)
    return result if out is None else store(destination(out), result)


@everywhere(np.round, np.around)
@remembered(1)
def round(a: Any, decimals: Any = 0, out: Any = None) -> Array:
    x, decimals = operand(a), operator.index(decimals)
    if x.dtype.kind == "b":
        return deliver(compute(np.rint, x), out)
    if decimals == 0 or (x.dtype.kind in "iu" and decimals > 0):
        return deliver(elementwise.round(x), out)
    if x.dtype.kind == "c":
        result = creation.empty_like(x)
        result.real, result.imag = round(x.real, decimals), round(x.imag, decimals)
        return deliver(result, out)
    require(abs(decimals) < 309, "so many decimals")
    scale = 10.0 ** abs(decimals)
    wide = floating(x)
    if decimals > 0:
        return deliver(rounded(elementwise.round(wide * scale) / scale, x.dtype), out)
    return deliver(arguments.cast(elementwise.round(wide / scale) * scale, x.dtype), out)


@everywhere(np.fix)
@remembered(1)
def fix(x: Any, out: Any = None) -> Array:
    return deliver(elementwise.trunc(operand(x)), out)


@everywhere(np.real)
@remembered(1)
def real(val: Any) -> Array:
    return elementwise.real(operand(val))


@everywhere(np.imag)
@remembered(1)
def imag(val: Any) -> Array:
    return elementwise.imag(operand(val))


@everywhere(np.angle)
@in_float32
def angle(z: Any, deg: Any = False) -> Array:
    x = operand(z)
    radians = _arctan2(x.imag if x.dtype.kind == "c" else 0, x.real)
    return radians * (180 / math.pi) if deg else radians


@off_cpu(np.real_if_close)
def real_if_close(a: Any, tol: Any = 100) -> Array:
    x = operand(a)
    if x.dtype.kind != "c":
        return x
    limit = tol * float(np.finfo(x.dtype).eps) if tol > 1 else tol
    return x.real if (abs(x.imag) < limit).all() else x


@everywhere(np.sinc)
@in_float32
def sinc(x: Any) -> Array:
    turn = math.pi * floating(operand(x))
    return where(turn == 0, 1, elementwise.sin(turn) / turn)


@off_cpu(np.i0)
@in_float32
def i0(x: Any) -> Array:
    return special.i0(floating(ordered(operand(x))))


@everywhere(np.nan_to_num)
def nan_to_num(
    x: Any, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Array:
    given = operand(x)
    if kind_of(given.dtype) not in "fc":
        return given.copy() if copy else given

    def finite(part: Array) -> Array:
        largest = float(float_limits(part.dtype).max)
        above = converted(largest if posinf is None else posinf, part)
        below = converted(-largest if neginf is None else neginf, part)
        bounded = where(elementwise.isinf(part), where(part > 0, above, below), part)
        return where(elementwise.isnan(part), converted(nan, part), bounded)

    if copy and kind_of(given.dtype) == "f":
        return finite(given)
    result = given.copy() if copy else given
    for part in (result.real, result.imag) if given.dtype.kind == "c" else (result,):
        part[...] = finite(part)
    return result
