"""`reduce`, `accumulate`, `reduceat`, `outer` and `at`."""

from functools import partial
from typing import Any

import numpy as np

from .._api import arguments, creation, manipulation, searching, sorting
from .._core.array import Array
from .._core.dtypes import DType, can_cast, computed_as, is_half, kind_of
from . import reductions
from .halves import in_float32, rounded
from .index_arrays import unravel
from .operands import (
    Axis,
    as_mask,
    axes_of,
    cast,
    converted,
    deliver,
    destination,
    device_of,
    dtype_on,
    indices,
    operand,
    operands,
)
from .quantiles import as_rows
from .registry import FROM_NUMPY_2_6, NEVER, OWN, everywhere, require
from .runs import Combine, fold_runs
from .ufuncs import ELEMENTWISE, compute, resolve

# Grouping their operands in another way changes no more than the rounding.
_ASSOCIATIVE = (
    *(np.add, np.multiply, np.minimum, np.maximum, np.fmin, np.fmax, np.gcd, np.hypot),
    *(np.logical_and, np.logical_or, np.logical_xor, np.logaddexp, np.logaddexp2),
    *(np.bitwise_and, np.bitwise_or, np.bitwise_xor),
)
_TOTALS = {np.add: reductions.sum, np.multiply: reductions.prod}
_EXTREMES = {np.minimum: reductions.min, np.maximum: reductions.max}
_TRUTHS = {np.logical_and: reductions.all, np.logical_or: reductions.any}
_SCANS = {np.add: reductions.cumsum, np.multiply: reductions.cumprod}


def _in_working_dtype(ufunc: np.ufunc, x: Array, dtype: Any, out: Any) -> Array:
    loop = resolve(
        ufunc,
        (None if out is None else destination(out).dtype, x.dtype, None),
        (None if dtype is None else dtype_on(x.device, dtype), None, None),
        x.device,
        casting="unsafe",
        reduction=True,
    )
    require(len(set(loop)) == 1, "the operands have no common dtype")
    return cast(x, loop[0])


def _combiner(ufunc: np.ufunc, dtype: DType) -> Combine:
    return lambda a, b: cast(compute(ufunc, a, b), dtype)


def _reduce(
    ufunc: np.ufunc,
    array: Any,
    axis: Axis = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    if ufunc in _TOTALS:
        return _TOTALS[ufunc](array, axis, dtype, out, keepdims, initial, where)
    if ufunc in _TRUTHS and dtype is None and initial is None:
        return _TRUTHS[ufunc](array, axis, out, keepdims, where=where)
    x = _in_working_dtype(ufunc, operand(array), dtype, out)
    if ufunc in _EXTREMES and x.dtype.kind != "c":
        return _EXTREMES[ufunc](x, axis, out, keepdims, initial, where)
    require(x.device != "cpu" or is_half(x.dtype), "NumPy's loop is quicker")
    stored, x = x.dtype, cast(x, computed_as(x.dtype))
    if where is not True:
        require(ufunc.identity is not None, "a mask, without an identity")
        x = searching.where(as_mask(where, x.device), x, _identity(ufunc, x))
    if ufunc not in _ASSOCIATIVE and len(arguments.as_axes(axes_of(axis, x), x.ndim)) > 1:
        raise ValueError(f"{ufunc.__name__} depends on the order, so it reduces only one axis")
    rows, shape = as_rows(x, axes_of(axis, x), keepdims)
    if initial is not None or not rows.shape[-1] or ufunc in (np.hypot, np.gcd):
        start = _identity(ufunc, x) if initial is None else converted(initial, x)
        column = manipulation.broadcast_to(start, (*rows.shape[:-1], 1))
        rows = manipulation.concat([column, rows], axis=-1)
    combine = _combiner(ufunc, x.dtype)
    while ufunc in _ASSOCIATIVE and (half := rows.shape[-1] // 2):
        pairs = combine(rows[..., :half], rows[..., half : 2 * half])
        rows = manipulation.concat([pairs, rows[..., 2 * half :]], axis=-1)
    result = rows[..., 0].copy()
    for column in manipulation.unstack(rows[..., 1:], axis=-1):
        result = combine(result, column)
    return deliver(rounded(result.reshape(shape), stored), out, "unsafe")


def _identity(ufunc: np.ufunc, like: Array) -> Array:
    if ufunc.identity is None:
        raise ValueError(f"{ufunc.__name__} has no identity, so it cannot reduce an empty axis")
    return cast(operand(ufunc.identity, like.device), like.dtype)


def _with_axis_first(ufunc: np.ufunc, x: Array, axis: int, dtype: Any, out: Any) -> Array:
    require(x.ndim and axis is not None, "there is no axis")
    return manipulation.moveaxis(_in_working_dtype(ufunc, x, dtype, out), axis, 0)


@in_float32
def _accumulate(
    ufunc: np.ufunc, array: Any, axis: int = 0, dtype: Any = None, out: Any = None
) -> Array:
    if ufunc in _SCANS and operand(array).ndim and type(axis) is int:
        return _SCANS[ufunc](array, axis, dtype, out)
    x = _with_axis_first(ufunc, operand(array), axis, dtype, out).copy()
    combine = _combiner(ufunc, x.dtype)
    if ufunc in _ASSOCIATIVE:
        for power in range(max(len(x) - 1, 0).bit_length()):
            x[2**power :] = combine(x[: -(2**power)], x[2**power :])
    else:
        for position in range(1, len(x)):
            x[position] = combine(x[position - 1], x[position])
    return deliver(manipulation.moveaxis(x, 0, axis), out, "unsafe")


@in_float32
def _reduceat(
    ufunc: np.ufunc, array: Any, places: Any, /, axis: int = 0, dtype: Any = None, out: Any = None
) -> Array:
    require(ufunc in _ASSOCIATIVE, f"{ufunc.__name__} depends on the order")
    x = _with_axis_first(ufunc, operand(array, device_of(array, places)), axis, dtype, out)
    starts = indices(places, x.device)
    require(starts.ndim == 1 and starts.size, "the indices are no vector")
    if ((starts < 0) | (starts >= len(x))).any():
        raise IndexError(f"an index is out of range for an axis of length {len(x)}")
    lengths = manipulation.concat([starts[1:], operand([len(x)], x.device)]) - starts
    lengths = searching.where(lengths > 0, lengths, 1)
    # Segments can overlap, so each gets a copy of its elements.
    firsts = lengths.cumsum() - lengths
    keys = creation.iota(starts.size, x.device).repeat(lengths)
    values = x[creation.iota(keys.size, x.device) + (starts - firsts)[keys]]
    totals = fold_runs(_combiner(ufunc, x.dtype), keys, values, int(lengths.max()))[firsts]
    return deliver(manipulation.moveaxis(totals, 0, axis), out, "unsafe")


def _outer(ufunc: np.ufunc, a: Any, b: Any, /, **kwargs: Any) -> Any:
    # From that version, a Python number takes the other operand's dtype here as in a plain call.
    if FROM_NUMPY_2_6 and {type(a), type(b)} & {int, float, complex}:
        return OWN[ufunc, "__call__"].function(a, b, **kwargs)
    left, right = operands(a, b)
    return OWN[ufunc, "__call__"].function(left[(..., *(None,) * right.ndim)], right, **kwargs)


def _may_fold(ufunc: np.ufunc, target: DType, given: DType) -> bool:
    """Whether casting to `target` once comes to the same as casting after each step."""
    if kind_of(target) in "fc":
        return can_cast(given, target, "same_kind")
    result = ufunc.resolve_dtypes((target, given, None))[-1]
    return result == target or (ufunc in _TOTALS and {result.kind, target.kind} <= {"i", "u"})


def _at(ufunc: np.ufunc, a: Any, key: Any, b: Any = None, /) -> None:
    x = destination(a)
    require(x.ndim and (b is None) == (ufunc.nin == 1), "the wrong operands")
    chosen = creation.iota(x.size, x.device).reshape(x.shape)[key]
    order = sorting.argsort(chosen.ravel())
    places = chosen.ravel()[order]
    given = [] if b is None else [manipulation.broadcast_to(operand(b, x.device), chosen.shape)]
    values = [each.ravel()[order] for each in given]
    if not places.size:
        return
    # How many earlier indices name the same element.
    repeats = creation.iota(places.size, x.device) - searching.searchsorted(places, places)
    rounds = int(repeats.max()) + 1
    if ufunc in _ASSOCIATIVE and _may_fold(ufunc, x.dtype, values[0].dtype):
        dtype = computed_as(arguments.promote(x.device, x.dtype, values[0].dtype))
        values = [fold_runs(_combiner(ufunc, dtype), places, cast(values[0], dtype), rounds)]
        rounds = 1
    for turn in range(rounds):
        [due] = searching.nonzero(repeats == turn)
        target = unravel(places[due], x.shape)
        x[target] = cast(compute(ufunc, x[target], *[each[due] for each in values]), x.dtype)


def _register(ufunc: np.ufunc, method: str, function: Any, is_quicker: bool) -> None:
    everywhere((ufunc, method), cpu_from=0 if is_quicker else NEVER)(partial(function, ufunc))


for _ufunc in ELEMENTWISE:
    if _ufunc.nout == 1:
        _register(_ufunc, "at", _at, False)
    if _ufunc.nin == 2:
        _register(_ufunc, "outer", _outer, OWN[_ufunc, "__call__"].cpu_from == 0)
    if (_ufunc.nin, _ufunc.nout) == (2, 1):
        _register(_ufunc, "reduce", _reduce, _ufunc in _TOTALS | _EXTREMES | _TRUTHS)
        _register(_ufunc, "accumulate", _accumulate, False)
        _register(_ufunc, "reduceat", _reduceat, False)
