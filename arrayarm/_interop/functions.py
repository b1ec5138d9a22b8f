"""NumPy's functions as calls of our own, with NumPy's argument names and defaults.

A route lists only the arguments that it honours, in NumPy's order, and `out` is handled for all of
them. Any other argument raises a TypeError, which on cpu sends the call to NumPy.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import _extras, linalg
from .._api import (
    creation,
    elementwise,
    linear_algebra,
    manipulation,
    searching,
    sorting,
    statistical,
    utility,
)
from .._core import dtypes
from .._core.array import Array
from .._extras.common import as_axes, as_floating
from .._extras.nan_reductions import replace_nan
from .operands import operand, operands


def _dtype(dtype: Any) -> Any:
    return None if dtype is None else np.dtype(dtype)


def _shape(shape: Any) -> tuple[int, ...]:
    return tuple(map(int, shape)) if np.iterable(shape) else (shape,)


def _along(x: Array, axis: int | None) -> tuple[Array, int]:
    """Without an axis, many of NumPy's functions work on the flattened array."""
    return (x.ravel(), 0) if axis is None else (x, axis)


# Creation


def _array(
    a: Any, dtype: Any = None, *, copy: bool | None = True, order: Any = None, ndmin: int = 0
) -> Array:
    if not isinstance(a, Array) or order not in (None, "K"):
        raise TypeError("only a whole array can be converted, and only in its own order")
    x = creation.asarray(a, dtype=_dtype(dtype), copy=copy)
    return x.reshape((1,) * (ndmin - x.ndim) + x.shape) if ndmin > x.ndim else x


def _empty_like(a: Array, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Array:
    if order not in (None, "K", "C"):
        raise TypeError("new arrays are always in row-major order")
    dtype = a.dtype if dtype is None else np.dtype(dtype)
    return creation.empty(a.shape if shape is None else _shape(shape), dtype=dtype, device=a.device)


def _full_like(a: Array, fill_value: Any, *args: Any, **kwargs: Any) -> Array:
    result = _empty_like(a, *args, **kwargs)
    if np.isscalar(fill_value):
        result[...] = np.asarray(fill_value).astype(result.dtype).item()
    else:
        result[...] = operand(fill_value, a).astype(result.dtype, copy=False)
    return result


# Reductions and scans


def _reduce(function: Any, a: Array, axis: Any = None, *, keepdims: Any = False) -> Any:
    return function(a, axis=as_axes(axis), keepdims=bool(keepdims))


def _accumulate(
    function: Any, a: Array, axis: Any = None, dtype: Any = None, *, keepdims: Any = False
) -> Any:
    return function(a, axis=as_axes(axis), dtype=_dtype(dtype), keepdims=bool(keepdims))


def _mean(a: Array, axis: Any = None, dtype: Any = None, *, keepdims: Any = False) -> Array:
    [a] = operands(a)
    mean = a.mean(axis, dtype, keepdims=bool(keepdims))
    return mean if dtype is None else mean.astype(dtype, copy=False)


def _spread(
    function: Any,
    a: Array,
    axis: Any = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    keepdims: Any = False,
) -> Any:
    if dtype is not None and (a.dtype.kind == "c" or np.dtype(dtype).kind != "f"):
        raise TypeError(f"cannot find the spread of {a.dtype} elements in {dtype}")
    x = as_floating(a, _dtype(dtype))
    return function(x, axis=as_axes(axis), correction=ddof, keepdims=bool(keepdims))


def _scan(function: Any, a: Array, axis: int | None = None, dtype: Any = None) -> Any:
    x, axis = _along(a, axis)
    return function(x, axis=axis, dtype=_dtype(dtype))


def _norm(x: Array, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Array:
    axes = tuple(range(x.ndim)) if axis is None else _shape(axis)
    x = as_floating(x)
    if len(axes) == 1 or (ord is None and axis is None):
        return linalg.vector_norm(x, axis=axes, ord=2 if ord is None else ord, keepdims=keepdims)
    if len(axes) != 2:
        raise ValueError(f"a norm is over one axis or two, not {len(axes)}")
    matrices = manipulation.moveaxis(x, axes, (-2, -1))
    norms = linalg.matrix_norm(matrices, ord="fro" if ord is None else ord, keepdims=True)
    return manipulation.moveaxis(norms, (-2, -1), axes) if keepdims else norms[..., 0, 0]


# Products


def _dot(a: Any, b: Any) -> Array:
    a, b = operands(a, b)
    if a.ndim == 0 or b.ndim == 0:
        return elementwise.multiply(a, b)
    return linear_algebra.tensordot(a, b, axes=((a.ndim - 1,), (max(b.ndim - 2, 0),)))


def _tensordot(a: Any, b: Any, axes: Any = 2) -> Array:
    if np.iterable(axes):
        axes = tuple(_shape(side) for side in axes)
    return linear_algebra.tensordot(*operands(a, b), axes=axes)


def _outer(a: Any, b: Any) -> Array:
    a, b = operands(a, b)
    return elementwise.multiply(a.reshape(-1, 1), b.reshape(1, -1))


def _einsum(subscripts: str, *values: Any, dtype: Any = None, optimize: Any = False) -> Array:
    arrays = operands(*values)
    if dtype is not None:
        arrays = [x.astype(dtype, casting="safe", copy=False) for x in arrays]
    return _extras.einsum(subscripts, *arrays)


# Elementwise functions that are not ufuncs


def _where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return searching.nonzero(condition)
    condition, *arrays = operands(condition, *choices)
    weak = [type(choice) in (int, float, complex) for choice in choices]
    if not all(weak):
        arrays = [c if w else x for c, x, w in zip(choices, arrays, weak, strict=True)]
    return searching.where(condition.astype(dtypes.bool_, copy=False), *arrays)


def _clip(a: Any, a_min: Any = None, a_max: Any = None) -> Any:
    if a_min is not None:
        a = np.maximum(a, a_min)
    return np.positive(a) if a_max is None else np.minimum(a, a_max)


def _round(a: Array, decimals: int = 0) -> Array:
    [a] = operands(a)
    if decimals == 0 or (a.dtype.kind in "iu" and decimals > 0):
        return elementwise.round(a)
    if a.dtype.kind != "f":
        raise TypeError(f"cannot round {a.dtype} elements to {decimals} decimals")
    scale = 10.0 ** abs(decimals)
    return (
        elementwise.round(a * scale) / scale
        if decimals > 0
        else elementwise.round(a / scale) * scale
    )


# Manipulation and indexing


def _concatenate(arrays: Any, axis: int | None = 0) -> Array:
    return manipulation.concat(operands(*arrays), axis=axis)


def _take(a: Any, indices: Any, axis: int | None = None) -> Array:
    if not isinstance(a, Array):
        raise TypeError("only our own arrays can be indexed on a device")
    x, axis = _along(a, axis)
    # Indices are part of the request and not data, so they may come from the host.
    positions = creation.asarray(indices, device=x.device)
    if positions.dtype.kind not in "iu":
        raise TypeError(f"indices must be integers, not {positions.dtype}")
    return x[(*[slice(None)] * np.lib.array_utils.normalize_axis_index(axis, x.ndim), positions)]


def _swapaxes(a: Array, axis1: int, axis2: int) -> Array:
    order = list(range(a.ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return a.transpose(order)


def _unravel_index(indices: Array, shape: Any) -> tuple[Array, ...]:
    shape = _shape(shape)
    _check_range(indices, math.prod(shape))
    return tuple(indices // math.prod(shape[axis + 1 :]) % n for axis, n in enumerate(shape))


def _ravel_multi_index(multi_index: Any, dims: Any) -> Any:
    flat: Any = 0
    for indices, length in zip(operands(*multi_index), _shape(dims), strict=True):
        _check_range(indices, length)
        flat = flat * length + indices.astype(dtypes.int64, copy=False)
    return flat


def _check_range(indices: Array, length: int) -> None:
    if indices.dtype != dtypes.int64:
        raise TypeError(f"indices must be int64, not {indices.dtype}")
    if utility.any((indices < 0) | (indices >= length)):
        raise ValueError(f"an index is out of bounds for a length of {length}")


def _result_type(*values: Any) -> Any:
    return np.result_type(*(x.dtype if isinstance(x, Array) else x for x in values))


ROUTES: dict[Callable[..., Any], Callable[..., Any]] = {
    # Questions that need no data
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: lambda a, axis=None: a.size if axis is None else a.shape[axis],
    np.result_type: _result_type,
    np.iscomplexobj: lambda x: x.dtype.kind == "c",
    np.isrealobj: lambda x: x.dtype.kind != "c",
    # Creation
    np.array: _array,
    np.asarray: partial(_array, copy=None),
    np.asanyarray: partial(_array, copy=None),
    np.copy: lambda a: a.copy(),
    np.astype: lambda x, dtype, copy=True: x.astype(dtype, copy=copy),
    np.empty_like: _empty_like,
    np.full_like: _full_like,
    np.zeros_like: lambda a, *args, **kwargs: _full_like(a, 0, *args, **kwargs),
    np.ones_like: lambda a, *args, **kwargs: _full_like(a, 1, *args, **kwargs),
    # Reductions and scans
    np.sum: partial(_accumulate, statistical.sum),
    np.prod: partial(_accumulate, statistical.prod),
    np.mean: _mean,
    np.var: partial(_spread, statistical.var),
    np.std: partial(_spread, statistical.std),
    np.amin: partial(_reduce, statistical.min),
    np.amax: partial(_reduce, statistical.max),
    **{
        getattr(np, function.__name__): partial(_reduce, function)
        for function in (
            statistical.min,
            statistical.max,
            searching.argmin,
            searching.argmax,
            utility.all,
            utility.any,
            searching.count_nonzero,
        )
    },
    **{getattr(np, name): getattr(_extras, name) for name in _extras.__all__},
    np.cumsum: partial(_scan, statistical.cumulative_sum),
    np.cumprod: partial(_scan, statistical.cumulative_prod),
    np.nancumsum: lambda a, *args, **kwargs: np.cumsum(replace_nan(a, 0), *args, **kwargs),
    np.nancumprod: lambda a, *args, **kwargs: np.cumprod(replace_nan(a, 1), *args, **kwargs),
    np.linalg.norm: _norm,
    np.linalg.vector_norm: linalg.vector_norm,
    # Products and factorisations
    np.dot: _dot,
    np.outer: _outer,
    np.tensordot: _tensordot,
    np.einsum: _einsum,
    np.linalg.matmul: np.matmul,
    np.linalg.matrix_power: linalg.matrix_power,
    np.linalg.cholesky: linalg.cholesky,
    np.linalg.det: linalg.det,
    np.linalg.eigh: linalg.eigh,
    np.linalg.inv: linalg.inv,
    np.linalg.qr: linalg.qr,
    np.linalg.solve: lambda a, b: linalg.solve(*operands(a, b)),
    np.linalg.svd: lambda a, full_matrices=True: linalg.svd(a, full_matrices=full_matrices),
    # Elementwise
    np.where: _where,
    np.clip: _clip,
    np.round: _round,
    np.around: _round,
    np.real: lambda val: val.real,
    np.imag: lambda val: val.imag,
    # Manipulation and indexing
    np.reshape: lambda a, shape: a.reshape(shape),
    np.ravel: lambda a: a.ravel(),
    np.squeeze: lambda a, axis=None: a.squeeze(axis),
    np.expand_dims: lambda a, axis: manipulation.expand_dims(a, axis=as_axes(axis)),
    np.moveaxis: lambda a, source, destination: manipulation.moveaxis(
        a, _shape(source), _shape(destination)
    ),
    np.swapaxes: _swapaxes,
    np.broadcast_to: lambda array, shape: manipulation.broadcast_to(array, _shape(shape)),
    np.flip: lambda m, axis=None: manipulation.flip(m, axis=as_axes(axis)),
    np.concatenate: _concatenate,
    np.stack: lambda arrays, axis=0: manipulation.stack(operands(*arrays), axis=axis),
    np.tile: lambda a, reps: manipulation.tile(a, _shape(reps)),
    np.take: _take,
    np.nonzero: searching.nonzero,
    np.sort: lambda a, axis=-1: (
        sorting.sort(a.ravel()) if axis is None else sorting.sort(a, axis=axis)
    ),
    np.argsort: lambda a, axis=-1: sorting.argsort(
        a.ravel() if axis is None else a, axis=axis or 0
    ),
    np.unravel_index: _unravel_index,
    np.ravel_multi_index: _ravel_multi_index,
}
