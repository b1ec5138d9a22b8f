"""`__array_ufunc__` and `__array_function__`, which bring NumPy's own functions to our routines."""

import sys
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from .._api.devices import default_device
from .._core.array import Array
from .._core.routine import numpy_arguments
from .._numpy.table import strict_routine, strict_ufunc
from . import dask
from .callers import calling_module

_PLAIN = frozenset((Array, np.ndarray, bool, int, float, complex, *np.sctypeDict.values()))

# With dispatch on, these keep our arrays, yet need NumPy's own back from NumPy's functions.
_NEED_NDARRAYS = ("sklearn.covariance.", "sklearn.gaussian_process.")


def array_ufunc(
    ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    outputs = kwargs.get("out", ())
    for x in inputs + outputs:
        if type(x) not in _PLAIN and _overrides(type(x), "__array_ufunc__"):
            return NotImplemented
    if len(outputs) == 1:
        [kwargs["out"]] = outputs
    return strict_ufunc(ufunc, method)(*inputs, **kwargs)


def array_function(
    like: Array,
    function: Callable[..., Any],
    types: Collection[type],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    for kind in types:
        if kind not in _PLAIN and _overrides(kind, "__array_function__"):
            return NotImplemented
    if dask.asks_for_arg_record(function, kwargs):
        raise TypeError("arrayarm has no record arrays")
    if hasattr(function, "_implementation"):
        if "sklearn" in sys.modules and calling_module(2).startswith(_NEED_NDARRAYS):
            host_args, host_kwargs, _ = numpy_arguments(args, kwargs, np.asarray)
            return function._implementation(*host_args, **host_kwargs)
        return strict_routine(function)(*args, **kwargs)
    with default_device(like.device):  # a call such as `np.arange(3, like=x)`
        return strict_routine(function)(*args, **kwargs)


def _overrides(kind: type, protocol: str) -> bool:
    """Whether a type, such as Dask's or xarray's, wraps arrays and should take the call."""
    return hasattr(kind, protocol) and not issubclass(kind, np.ndarray)
