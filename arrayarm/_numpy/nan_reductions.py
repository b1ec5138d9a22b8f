"""Reductions that ignore NaN, with NumPy's arguments and results, but not its warnings."""

from collections.abc import Callable
from math import inf, nan
from typing import Any

import numpy as np

from .._api import elementwise, searching
from .._core.array import Array
from .._core.dtypes import kind_of
from . import reductions
from .halves import rounded
from .operands import Axis, as_mask, deliver, floating, operand, ordered
from .registry import everywhere, off_cpu


def _replacing_nan(reduce: Callable[..., Array], neutral: int) -> Callable[..., Array]:
    def ignoring_nan(a: Any, *args: Any, **kwargs: Any) -> Array:
        return reduce(_replace_nan(operand(a), neutral), *args, **kwargs)

    return ignoring_nan


def _replace_nan(x: Array, value: float) -> Array:
    return searching.where(elementwise.isnan(x), value, x) if kind_of(x.dtype) in "fc" else x


nansum = everywhere(np.nansum)(_replacing_nan(reductions.sum, 0))
nanprod = everywhere(np.nanprod)(_replacing_nan(reductions.prod, 1))
everywhere(np.nancumsum)(_replacing_nan(reductions.cumsum, 0))
everywhere(np.nancumprod)(_replacing_nan(reductions.cumprod, 1))


def _numbers_in(x: Array, where: Any) -> Array:
    return x == x if where is True else (x == x) & as_mask(where, x.device)


@everywhere(np.nanmean)
def nanmean(
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    *,
    where: Any = True,
) -> Array:
    x = reductions.for_moments(a, dtype, out)
    result = reductions.masked_mean(floating(x), _numbers_in(x, where), axis, keepdims)
    return deliver(rounded(result, x.dtype), out)


@everywhere(np.nanvar)
def nanvar(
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
    x = reductions.for_spread(a, dtype, out)
    ddof, mask = reductions.degrees_lost(ddof, correction), _numbers_in(x, where)
    result = reductions.masked_variance(floating(x), mask, axis, keepdims, ddof, mean)
    return deliver(rounded(result, x.dtype), out)


@everywhere(np.nanstd)
def nanstd(
    a: Any, axis: Axis = None, dtype: Any = None, out: Any = None, *args: Any, **kwargs: Any
) -> Array:
    x = reductions.for_spread(a, dtype, out)
    result = elementwise.sqrt(nanvar(floating(x), axis, None, None, *args, **kwargs))
    return deliver(rounded(result, x.dtype), out)


def _extreme(reduce: Callable[..., Array], loser: float) -> Callable[..., Array]:
    def extreme(
        a: Any,
        axis: Axis = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = None,
        where: Any = True,
    ) -> Array:
        x = ordered(operand(a))
        has_start = initial is not None and initial == initial
        start = initial if has_start or initial is None else loser
        best = reduce(_replace_nan(x, loser), axis, None, keepdims, start, where)
        if kind_of(x.dtype) == "f" and not has_start:
            best = searching.where(_numbers_in(x, where).any(axis, keepdims=keepdims), best, nan)
        return deliver(best, out, "unsafe")

    return extreme


nanmin = off_cpu(np.nanmin)(_extreme(reductions.min, inf))
nanmax = off_cpu(np.nanmax)(_extreme(reductions.max, -inf))


def _position(extreme: Callable[..., Array]) -> Callable[..., Array]:
    def position(a: Any, axis: Axis = None, out: Any = None, *, keepdims: Any = False) -> Array:
        x = operand(a)
        best = extreme(x, axis, keepdims=True)
        if elementwise.isnan(best).any():
            raise ValueError("All-NaN slice encountered, which has no least or greatest element")
        return reductions.argmax(x == best, axis, out, keepdims=keepdims)

    return position


nanargmin = everywhere(np.nanargmin)(_position(nanmin))
nanargmax = everywhere(np.nanargmax)(_position(nanmax))
