"""What xarray sees as an array's namespace. Nothing here makes a program import xarray.

xarray calls a namespace with NumPy's names and keywords, such as `cumsum`, `ddof=` and `out=`,
which `arrayarm` refuses. So it gets NumPy's functions, whose protocols lead back to our routines.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import arguments, consent, creation
from .._api.devices import CPU
from .._api.operators import StandardMethods
from .._core import dtypes
from .._core.array import Array
from .callers import calling_module


def _finder(function: Callable[..., Any]) -> Any:
    """xarray indexes with a 0-d position only if it is NumPy's, as in `idxmax` of a vector."""

    def find(*args: Any, **kwargs: Any) -> Any:
        found = function(*args, **kwargs)
        if type(found) is Array and not found.ndim and (found.device is CPU or consent.is_given()):
            return np.intp(int(found))
        return found

    return staticmethod(find)


class _Namespace:
    __name__ = "arrayarm"
    argmax, nanargmax = _finder(np.argmax), _finder(np.nanargmax)
    argmin, nanargmin = _finder(np.argmin), _finder(np.nanargmin)

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)

    @staticmethod
    def asarray(data: Any, dtype: Any = None) -> Any:
        """Numbers go to the default device, but a scalar suits any, and dates are NumPy's."""
        if type(data) is not Array:
            data = np.asarray(data, dtype)
            if not data.ndim or not dtypes.is_ours(data.dtype):
                return data
        return creation.asarray(data, dtype=dtype)

    @staticmethod
    def astype(x: Any, dtype: Any, **options: Any) -> Any:
        return x.astype(dtype, **options)

    @staticmethod
    def result_type(*values: Any) -> Any:
        """Promotion stops at the device's precision, as when `rolling` puts NaN among counts."""
        dtype = np.result_type(*[x.dtype if type(x) is Array else x for x in values])
        device = next((x.device for x in values if type(x) is Array), CPU)
        return arguments.promote(device, dtype) if dtypes.is_ours(dtype) else dtype


_NAMESPACE = _Namespace()


class _NamespaceMethod:
    """`__array_namespace__`, which is the standard's to every caller but xarray."""

    def __get__(self, x: Array | None, owner: type | None = None) -> Callable[..., Any]:
        module = calling_module(1)
        if x is None or not module.startswith("xarray."):
            method: Callable[..., Any] = StandardMethods.__array_namespace__.__get__(x, owner)
            return method
        if module == "xarray.core.indexing":
            # It refuses pointwise indexing, which `idxmax` needs, to whatever has this method.
            raise AttributeError("__array_namespace__")
        return lambda: _NAMESPACE


class XarrayMethods:
    __array_namespace__ = _NamespaceMethod()
