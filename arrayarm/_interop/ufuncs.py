"""NumPy's ufuncs as calls of our own functions, with the dtypes that NumPy would choose."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import data_types, elementwise, linear_algebra, statistical, utility
from .._core.array import Array
from .._core.operations import OPS
from .._extras.common import as_axes, on_cpu
from .operands import has_dtype, operand

# NumPy has the standard's names too, though a few are not ufuncs there.
_UFUNCS: dict[np.ufunc, Callable[..., Array]] = {
    getattr(np, name): getattr(elementwise, name)
    for name in OPS
    if isinstance(getattr(np, name, None), np.ufunc)
} | {
    np.rint: elementwise.round,
    np.fabs: elementwise.abs,
    np.matmul: linear_algebra.matmul,
    np.vecdot: linear_algebra.vecdot,
}

_REDUCTIONS: dict[np.ufunc, Callable[..., Array]] = {
    np.add: statistical.sum,
    np.multiply: statistical.prod,
    np.minimum: statistical.min,
    np.maximum: statistical.max,
    np.logical_and: utility.all,
    np.logical_or: utility.any,
}

# These take the dtype of the arrays beside them.
_WEAK_SCALARS = (int, float, complex)


def find_route(ufunc: np.ufunc, method: str) -> Callable[..., Array] | None:
    """A function of (like, ufunc, *inputs, **kwargs), if we have one for this method."""
    if method == "__call__" and ufunc in _UFUNCS:
        return _call
    if method == "reduce" and ufunc in _REDUCTIONS:
        return _reduce
    return None


def _call(like: Array, ufunc: np.ufunc, *inputs: Any, dtype: Any = None) -> Array:
    values = [x if type(x) in _WEAK_SCALARS else operand(x, like) for x in inputs]
    given = tuple(x.dtype if isinstance(x, Array) else type(x) for x in values)
    signature = (*[None] * ufunc.nin, None if dtype is None else np.dtype(dtype))
    *loop, result_dtype = ufunc.resolve_dtypes((*given, None), signature=signature)
    function = _UFUNCS[ufunc]
    if not all(has_dtype(like, each) for each in loop):
        if on_cpu(like) or dtype is not None:
            raise TypeError(f"{like.device} has no dtype {loop[0]}")
        # NumPy would use float16, or float64 that the device lacks: promote in our own way.
        return function(*values)
    if len(set(loop)) > 1:
        raise TypeError(f"{loop[0]} and {loop[1]} have no common dtype")
    result = function(*(_cast(x, loop[0]) for x in values))
    if result.dtype != result_dtype:
        raise TypeError(f"there is no kernel that gives {result_dtype} here")
    return result


def _cast(value: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(value, Array):
        return data_types.astype(value, dtype, copy=False)
    return dtype.type(value).item()


def _reduce(
    like: Array, ufunc: np.ufunc, x: Any, axis: Any = 0, dtype: Any = None, keepdims: bool = False
) -> Array:
    options = {} if dtype is None else {"dtype": np.dtype(dtype)}
    return _REDUCTIONS[ufunc](operand(x, like), axis=as_axes(axis), keepdims=keepdims, **options)
