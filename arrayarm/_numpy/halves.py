"""Functions of several steps on 16-bit floats, which would overflow or stall between the steps."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar
from typing import cast as typed_as

import numpy as np

from .._core import dtypes
from .._core.array import Array
from .._core.dtypes import DType, float32, is_half
from .operands import cast, deliver

_Function = TypeVar("_Function", bound=Callable[..., Any])
_ARRAYS = (Array, np.ndarray)


def in_float32(function: _Function) -> _Function:
    """Decorate a function so that it is given float32, and only its results are rounded."""

    def widening(*args: Any, **kwargs: Any) -> Any:
        for value in (*args, *kwargs.values()) if kwargs else args:
            if getattr(value, "itemsize", 0) == 2 and _holds_halves(value):
                return _call_widened(function, signature.bind(*args, **kwargs))
        return function(*args, **kwargs)

    # Not functools.wraps, since a call that is retried is first unwrapped.
    signature = widening.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return typed_as(_Function, widening)


def _holds_halves(value: Any) -> bool:
    return isinstance(value, _ARRAYS) and is_half(value.dtype)


def _call_widened(function: Callable[..., Any], call: inspect.BoundArguments) -> Any:
    out = call.arguments.get("out")
    if _holds_halves(out):
        call.arguments["out"] = None
    values = [*call.args, *call.kwargs.values()]
    given = [x.dtype for x in values if isinstance(x, _ARRAYS)]
    # Wide integers are positions, or else they make the result float64 by themselves.
    given = [dtype for dtype in given if dtype.kind not in "iu" or dtype.itemsize < 4]
    result = function(
        *map(_widened, call.args), **{name: _widened(x) for name, x in call.kwargs.items()}
    )
    if out is not None:
        return deliver(result, out, "unsafe") if _holds_halves(out) else result
    is_chosen = call.arguments.get("dtype") is not None
    return result if is_chosen else rounded(result, dtypes.promoted(*given))


def _widened(value: Any) -> Any:
    if not _holds_halves(value):
        return value
    return cast(value, float32) if type(value) is Array else value.astype(float32)


def rounded(result: Any, dtype: DType) -> Any:
    """The float32 arrays of a result as `dtype`, if that is a 16-bit float."""
    if isinstance(result, list | tuple):
        return type(result)(rounded(part, dtype) for part in result)
    is_single = type(result) is Array and result.dtype == float32
    return cast(result, dtype) if is_single and is_half(dtype) else result
