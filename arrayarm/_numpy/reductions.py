"""Sums, products, extremes, moments and running totals."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import arguments, elementwise, manipulation, searching, statistical, utility
from .._core import dtypes
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import DType, kind_of
from .halves import rounded
from .operands import (
    Axis,
    along,
    as_mask,
    axes_of,
    cast,
    converted,
    deliver,
    dtype_on,
    floating,
    operand,
    ordered,
    working_dtype,
)
from .registry import everywhere, require


def _mask_for(x: Array, where: Any) -> Array:
    return manipulation.broadcast_to(as_mask(where, x.device), x.shape)


def _masked(x: Array, where: Any, neutral: Any) -> Array:
    return x if where is True else searching.where(_mask_for(x, where), x, neutral)


def _require_totals_in(x: Array, dtype: DType | None) -> None:
    require(dtype is None or x.dtype.kind != "c" or dtype.kind in "bc", "it drops imaginary parts")


def _total(is_sum: bool, a: Any, *options: Any) -> Array:
    axis, dtype, out, keepdims, initial, where = options
    x = _masked(operand(a), where, not is_sum)
    dtype = working_dtype(x, dtype, out)
    _require_totals_in(x, dtype)
    reduce = statistical.sum if is_sum else statistical.prod
    result = reduce(x, axis=axes_of(axis, x), dtype=dtype, keepdims=bool(keepdims))
    if initial is not None:
        start = converted(initial, result)
        result = result + start if is_sum else result * start
    return deliver(result, out, "unsafe")


@everywhere(np.sum)
@remembered(1)
def sum(
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    return _total(True, a, axis, dtype, out, keepdims, initial, where)


@everywhere(np.prod)
@remembered(1)
def prod(
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    return _total(False, a, axis, dtype, out, keepdims, initial, where)


def _extreme(is_max: bool, a: Any, *options: Any) -> Array:
    axis, out, keepdims, initial, where = options
    x = ordered(operand(a))
    axis, reduce = axes_of(axis, x), statistical.max if is_max else statistical.min
    if initial is None:
        if where is not True:
            raise ValueError("a least or greatest element under a mask needs initial=")
        return deliver(reduce(x, axis=axis, keepdims=bool(keepdims)), out, "unsafe")
    start = converted(initial, x)
    if x.size:
        best = reduce(_masked(x, where, start), axis=axis, keepdims=bool(keepdims))
    else:
        best = statistical.sum(x, axis=axis, dtype=x.dtype, keepdims=bool(keepdims)) + start
    choose = elementwise.maximum if is_max else elementwise.minimum
    return deliver(choose(best, start), out, "unsafe")


@everywhere(np.max, np.amax)
@remembered(1)
def max(
    a: Any,
    axis: Axis = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    return _extreme(True, a, axis, out, keepdims, initial, where)


@everywhere(np.min, np.amin)
@remembered(1)
def min(
    a: Any,
    axis: Axis = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    return _extreme(False, a, axis, out, keepdims, initial, where)


@everywhere(np.ptp)
def ptp(a: Any, axis: Axis = None, out: Any = None, keepdims: Any = False) -> Array:
    return deliver(max(a, axis, None, keepdims) - min(a, axis, None, keepdims), out)


@everywhere(np.all)
@remembered(1)
def all(
    a: Any, axis: Axis = None, out: Any = None, keepdims: Any = False, *, where: Any = True
) -> Array:
    x = _masked(operand(a), where, True)
    return deliver(utility.all(x, axis=axes_of(axis, x), keepdims=bool(keepdims)), out)


@everywhere(np.any)
@remembered(1)
def any(
    a: Any, axis: Axis = None, out: Any = None, keepdims: Any = False, *, where: Any = True
) -> Array:
    x = _masked(operand(a), where, False)
    return deliver(utility.any(x, axis=axes_of(axis, x), keepdims=bool(keepdims)), out)


@everywhere(np.count_nonzero)
@remembered(1)
def count_nonzero(a: Any, axis: Axis = None, *, keepdims: Any = False) -> Array:
    x = operand(a)
    return searching.count_nonzero(x, axis=axes_of(axis, x), keepdims=bool(keepdims))


@everywhere(np.argmax)
@remembered(1)
def argmax(a: Any, axis: Axis = None, out: Any = None, *, keepdims: Any = False) -> Array:
    x = ordered(operand(a))
    return deliver(searching.argmax(x, axis=axes_of(axis, x), keepdims=bool(keepdims)), out)


@everywhere(np.argmin)
@remembered(1)
def argmin(a: Any, axis: Axis = None, out: Any = None, *, keepdims: Any = False) -> Array:
    x = ordered(operand(a))
    return deliver(searching.argmin(x, axis=axes_of(axis, x), keepdims=bool(keepdims)), out)


def for_moments(a: Any, dtype: Any, out: Any) -> Array:
    """`a` in the floating dtype that the call sets, if it sets one."""
    x = operand(a)
    wanted = working_dtype(x, dtype, out)
    if wanted is None or (dtype is None and kind_of(wanted) not in "fc"):
        return x
    require(kind_of(wanted) in "fc", f"a mean or a spread needs a floating dtype, not {wanted}")
    return cast(x, wanted)


def for_spread(a: Any, dtype: Any, out: Any) -> Array:
    x = for_moments(a, dtype, out)
    require(dtype is None or x.dtype.kind != "c", "a complex dtype")
    return x


def masked_mean(x: Array, mask: Array, axis: Axis, keepdims: Any, ddof: Any = 0) -> Array:
    """The sum of the chosen elements over their number less `ddof`, or NaN if that is no more."""
    total = sum(searching.where(mask, x, False), axis, keepdims=keepdims)
    freedom = cast(count_nonzero(mask, axis, keepdims=keepdims), dtypes.real_of(x.dtype))
    if not ddof:
        return total / freedom
    return searching.where(freedom > float(ddof), total / (freedom - float(ddof)), np.nan)


@everywhere(np.mean)
@remembered(1)
def mean(
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    *,
    where: Any = True,
) -> Array:
    x = operand(a)
    if dtype is not None and (whole := dtype_on(x.device, dtype)).kind in "iu":
        total = sum(x, axis, whole, None, keepdims, where=where)
        count = count_nonzero(_mask_for(x, where), axis, keepdims=keepdims)
        return deliver(cast(total / count, whole), out, "unsafe")
    x = for_moments(x, dtype, out)
    if where is True:
        return deliver(statistical.mean(x, axis=axis, keepdims=bool(keepdims)), out, "unsafe")
    result = masked_mean(floating(x), _mask_for(x, where), axis, keepdims)
    return deliver(rounded(result, x.dtype), out, "unsafe")


def masked_variance(x: Array, mask: Array, axis: Axis, keepdims: Any, *options: Any) -> Array:
    ddof, mean = options
    centre = masked_mean(x, mask, axis, True) if mean is None else operand(mean, x.device)
    return masked_mean(abs(x - centre) ** 2, mask, axis, keepdims, ddof)


def degrees_lost(ddof: Any, correction: Any) -> Any:
    if correction is not None and ddof != 0:
        raise ValueError("ddof and correction are two names for one thing: give only one")
    return ddof if correction is None else correction


def _spread(is_root: bool) -> Callable[..., Array]:
    @remembered(1)
    def spread(
        a: Any,
        axis: Axis = None,
        dtype: Any = None,
        out: Any = None,
        ddof: Any = 0,
        keepdims: Any = False,
        *,
        where: Any = True,
        mean: Any = None,
        correction: Any = None,
    ) -> Array:
        x, ddof = for_spread(a, dtype, out), degrees_lost(ddof, correction)
        if where is True and mean is None:
            reduce = statistical.std if is_root else statistical.var
            result = reduce(x, axis=axis, correction=ddof, keepdims=bool(keepdims))
        else:
            result = masked_variance(floating(x), _mask_for(x, where), axis, keepdims, ddof, mean)
            result = rounded(elementwise.sqrt(result) if is_root else result, x.dtype)
        return deliver(result, out, "unsafe")

    return spread


var = everywhere(np.var)(_spread(is_root=False))
std = everywhere(np.std)(_spread(is_root=True))


def _running(is_sum: bool, x: Array, axis: Any, dtype: Any, out: Any, initial: bool) -> Array:
    dtype = working_dtype(x, dtype, out)
    _require_totals_in(x, dtype)
    scan = statistical.cumulative_sum if is_sum else statistical.cumulative_prod
    if dtype is not None and dtype.kind == "b":
        result = scan(arguments.cast(x, dtype), axis=axis, include_initial=initial) != 0
    else:
        result = scan(x, axis=axis, dtype=dtype, include_initial=initial)
    return deliver(result, out, "unsafe")


def _flat_if(x: Array, axis: Any) -> tuple[Array, int]:
    return (x, 0) if axis is None and x.ndim == 1 else along(x, axis)


@everywhere(np.cumsum)
@remembered(1)
def cumsum(a: Any, axis: Axis = None, dtype: Any = None, out: Any = None) -> Array:
    return _running(True, *_flat_if(operand(a), axis), dtype, out, False)


@everywhere(np.cumprod)
@remembered(1)
def cumprod(a: Any, axis: Axis = None, dtype: Any = None, out: Any = None) -> Array:
    return _running(False, *_flat_if(operand(a), axis), dtype, out, False)


@everywhere(np.cumulative_sum)
@remembered(1)
def cumulative_sum(
    x: Any,
    /,
    *,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    include_initial: Any = False,
) -> Array:
    return _running(True, operand(x), axis, dtype, out, include_initial)


@everywhere(np.cumulative_prod)
@remembered(1)
def cumulative_prod(
    x: Any,
    /,
    *,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    include_initial: Any = False,
) -> Array:
    return _running(False, operand(x), axis, dtype, out, include_initial)
