"""Medians, quantiles and percentiles."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import arguments, creation, elementwise, indexing, manipulation, searching, sorting
from .._api.devices import CPU
from .._core import dtypes
from .._core.array import Array
from .._core.protocol import Shape
from .fallback import on_cpu
from .halves import in_float32
from .operands import NUMBERS, Axis, cast, deliver, device_of, floating, operand, ordered, parameter
from .registry import everywhere, off_cpu, require

# Where the quantile q of n sorted values lies, counted from 0. Hyndman and Fan (1996) define them.
# They are given Python's numbers where those are at hand, since a device may lack float64.
_BETWEEN_ELEMENTS: dict[str, Callable[[Any, Any], Any]] = {
    "linear": lambda n, q: (n - 1) * q,
    "midpoint": lambda n, q: (np.floor((n - 1) * q) + np.ceil((n - 1) * q)) / 2,
    "averaged_inverted_cdf": lambda n, q: (np.ceil(n * q) - 1 + np.floor(n * q)) / 2,
    "interpolated_inverted_cdf": lambda n, q: n * q - 1,
    "hazen": lambda n, q: n * q - 1 / 2,
    "weibull": lambda n, q: (n + 1) * q - 1,
    "median_unbiased": lambda n, q: (n + 1 / 3) * q - 2 / 3,
    "normal_unbiased": lambda n, q: (n + 1 / 4) * q - 5 / 8,
}
_AT_AN_ELEMENT: dict[str, Callable[[Any, Any], Any]] = {
    "lower": lambda n, q: np.floor((n - 1) * q),
    "higher": lambda n, q: np.ceil((n - 1) * q),
    "nearest": lambda n, q: np.rint((n - 1) * q),
    "inverted_cdf": lambda n, q: np.ceil(n * q) - 1,
    "closest_observation": lambda n, q: np.rint(n * q) - 1,
}
# From this length, finding the middle of a row takes the cpu less time than sorting it.
_SELECTS_FROM = 512


def as_rows(x: Array, axis: Axis, keepdims: Any) -> tuple[Array, Shape]:
    """One row for each result of a reduction, and the shape of those results."""
    axes = arguments.as_axes(axis, x.ndim)
    kept = [index for index in range(x.ndim) if index not in axes]
    outer = tuple([x.shape[index] for index in kept])
    length = math.prod([x.shape[index] for index in axes])
    shape = tuple([1 if index in axes else n for index, n in enumerate(x.shape)])
    return x.transpose((*kept, *axes)).reshape((*outer, length)), shape if keepdims else outer


def _rows_of_floats(a: Any, axis: Axis, keepdims: Any) -> tuple[Array, Shape]:
    rows, shape = as_rows(floating(ordered(operand(a))), axis, keepdims)
    if not rows.shape[-1]:
        rows = creation.full((*rows.shape[:-1], 1), np.nan, dtype=rows.dtype, device=rows.device)
    return rows, shape


def _count_numbers(rows: Array) -> Array:
    return elementwise.maximum(searching.count_nonzero(rows == rows, axis=-1, keepdims=True), 1)


def _midpoint(low: Array, high: Array) -> Array:
    total = low + high
    # Halving first avoids overflow, but would lose the last bit of subnormal numbers.
    return searching.where(elementwise.isinf(total), low / 2 + high / 2, total / 2)


@everywhere(np.median)
@in_float32
def median(
    a: Any, axis: Axis = None, out: Any = None, overwrite_input: Any = False, keepdims: Any = False
) -> Array:
    rows, shape = _rows_of_floats(a, axis, keepdims)
    length = rows.shape[-1]
    if rows.device is CPU and length >= _SELECTS_FROM:
        rows = on_cpu(np.partition, rows, length // 2)
        low, last = rows[..., : (length + 1) // 2].max(-1), rows[..., length // 2 :].max(-1)
    else:
        rows = sorting.sort(rows)
        low, last = rows[..., (length - 1) // 2], rows[..., -1]
    middle = searching.where(last == last, _midpoint(low, rows[..., length // 2]), np.nan)
    return deliver(middle.reshape(shape), out, "unsafe")


@everywhere(np.nanmedian)
@in_float32
def nanmedian(
    a: Any, axis: Axis = None, out: Any = None, overwrite_input: Any = False, keepdims: Any = False
) -> Array:
    rows, shape = _rows_of_floats(a, axis, keepdims)
    if rows.ndim == 1:
        return deliver(median(rows[rows == rows]).reshape(shape), out, "unsafe")
    rows, count = sorting.sort(rows), _count_numbers(rows)
    low, high = (indexing.take_along_axis(rows, n // 2) for n in (count - 1, count))
    return deliver(_midpoint(low, high).reshape(shape), out, "unsafe")


def _fractions(given: Any, whole: int) -> Any:
    require(given.dtype.kind in "iuf" and given.ndim <= 2, "such a q")
    fractions = given / whole
    if not ((fractions >= 0) & (fractions <= 1)).all():
        raise ValueError(f"q must be from 0 to {whole}")
    return fractions


def _pick(rows: Array, places: Any) -> Array:
    places = cast(parameter(places, rows.device), dtypes.int64)
    return rows[..., places] if places.ndim == 1 else indexing.take_along_axis(rows, places)


def _quantile_function(whole: int, skips_nan: bool) -> Callable[..., Array]:
    @in_float32
    def quantile(
        a: Any,
        q: Any,
        axis: Axis = None,
        out: Any = None,
        overwrite_input: Any = False,
        method: str = "linear",
        keepdims: Any = False,
        *,
        weights: Any = None,
    ) -> Array:
        x = ordered(operand(a, device_of(a, q, weights)))
        given = q if type(q) is Array else np.asarray(q)  # it stays on the host if it is there
        fractions = _fractions(given, whole)
        require(weights is None, "weights")
        require(x.dtype.kind != "b" and x.size, "booleans, or no elements")
        arguments.require_choice("method", method, [*_BETWEEN_ELEMENTS, *_AT_AN_ELEMENT])
        rows, shape = as_rows(x, axis, keepdims)
        rows, flat = sorting.sort(rows), fractions.reshape(-1)
        count: Any = rows.shape[-1]
        if skips_nan:
            count, flat = _count_numbers(rows), parameter(flat, x.device)
        places = (_BETWEEN_ELEMENTS | _AT_AN_ELEMENT)[method](count, flat)
        places = np.minimum(np.maximum(places, 0), count - 1)
        is_an_end = method == "linear" and whole == 1 and given.dtype.kind != "f"
        if method in _AT_AN_ELEMENT or is_an_end:
            values = _pick(rows, places)
        else:
            low, high = (floating(_pick(rows, end(places))) for end in (np.floor, np.ceil))
            share = parameter(places % 1, x.device)
            if type(q) in NUMBERS:
                share = cast(share, low.dtype)
            step = high - low
            values = searching.where(share < 0.5, low + step * share, high - step * (1 - share))
        if x.dtype.kind == "f" and not skips_nan:
            values = searching.where(elementwise.isnan(rows[..., -1:]), np.nan, values)
        result = manipulation.moveaxis(values, -1, 0).reshape(fractions.shape + shape)
        return deliver(result, out, "unsafe")

    return quantile


off_cpu(np.quantile)(_quantile_function(1, skips_nan=False))
off_cpu(np.percentile)(_quantile_function(100, skips_nan=False))
off_cpu(np.nanquantile)(_quantile_function(1, skips_nan=True))
off_cpu(np.nanpercentile)(_quantile_function(100, skips_nan=True))
