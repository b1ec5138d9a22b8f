"""`__array_ufunc__` and `__array_function__`.

A call goes to our own function where there is one and it takes these arguments. Otherwise NumPy
does the work on cpu, on the same memory, and other devices raise: they never copy unasked.
"""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np

from .._api import creation
from .._core.array import Array
from .._extras.common import on_cpu
from .._extras.host import call_numpy
from . import dask, ufuncs
from .functions import ROUTES
from .operands import arrays_in
from .outputs import run_with_out

_HOW_TO_COPY = "To run it in NumPy, first copy the data to the host with x.to_device('cpu')."


def array_ufunc(
    like: Array, ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    outputs = kwargs.get("out", ())
    if any(_overrides(type(x), "__array_ufunc__") for x in (*inputs, *outputs)):
        return NotImplemented
    route = ufuncs.find_route(ufunc, method)
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    own = None if route is None else partial(route, like, ufunc)
    return _dispatch(like, name, own, getattr(ufunc, method), inputs, kwargs)


def array_function(
    like: Array,
    function: Callable[..., Any],
    types: Collection[type],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    if any(_overrides(kind, "__array_function__") for kind in types):
        return NotImplemented
    if dask.asks_for_arg_record(function, kwargs):
        raise TypeError("arrayarm has no record arrays")
    # Past NumPy's dispatch, which would come back here for an array in an unusual container.
    in_numpy = getattr(function, "_implementation", function)
    if in_numpy is function and next(arrays_in([args, *kwargs.values()]), None) is None:
        return _create_like(like, function(*args, **kwargs))
    own = ROUTES.get(function)
    if any(issubclass(kind, np.ndarray) and kind is not np.ndarray for kind in types):
        own = None
    return _dispatch(like, function.__name__, own, in_numpy, args, kwargs)


def _overrides(kind: type, protocol: str) -> bool:
    """Whether a type, such as Dask's or xarray's, wraps arrays and should take the call."""
    return hasattr(kind, protocol) and not issubclass(kind, Array | np.ndarray)


def _create_like(like: Array, host: np.ndarray[Any, Any]) -> Any:
    """The result of a call such as `np.arange(3, like=x)`."""
    if on_cpu(like) and host.dtype not in like.device._dtypes:
        return host
    return creation.asarray(host, device=like.device)


def _dispatch(
    like: Array,
    name: str,
    own: Callable[..., Any] | None,
    in_numpy: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    if own is not None:
        try:
            return run_with_out(name, own, args, kwargs)
        except (TypeError, ValueError, OverflowError) as error:
            # On cpu, NumPy either accepts what we refuse or raises the error its callers expect.
            if not on_cpu(like):
                error.add_note(f"This was numpy.{name} on {like.device}. {_HOW_TO_COPY}")
                raise
    elif not on_cpu(like):
        raise TypeError(f"{name} is not available for arrays on {like.device}. {_HOW_TO_COPY}")
    return call_numpy(name, in_numpy, *args, **kwargs)
