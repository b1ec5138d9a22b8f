"""The methods by which other libraries reach an array."""

from collections.abc import Callable, Collection
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, SupportsIndex

import numpy as np

from .. import _pickle
from .._core.routine import UfuncProtocol
from . import dask, dlpack


@cache
def _protocols() -> ModuleType:
    """Loaded on first use, since its tables would slow the import."""
    return import_module(f"{__package__}.protocols")


@UfuncProtocol
def _ufunc_protocol(_: Any, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    if vars(np).get(ufunc.__name__) is ufunc:  # a program may make any number of others
        _ufunc_protocol.routines[ufunc] = _protocols().strict_ufunc(ufunc, "__call__")
    return _protocols().array_ufunc(ufunc, method, inputs, kwargs)


class ProtocolMethods:
    # Above ndarray, so that Dask picks our functions for mixed chunks; below Dask's own arrays.
    __array_priority__ = 10.0

    def __dlpack__(
        self: Any,
        /,
        *,
        stream: int | Any | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self: Any, /) -> tuple[int, int]:
        return dlpack.device_of(self)

    def __reduce_ex__(self: Any, protocol: SupportsIndex, /) -> tuple[Any, ...]:
        return _pickle.reduce_array(self, int(protocol))

    __array_ufunc__ = _ufunc_protocol

    def __array_function__(
        self,
        function: Callable[..., Any],
        types: Collection[type],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        return _protocols().array_function(self, function, types, args, kwargs)

    def __dask_tokenize__(self) -> Any:
        return dask.token(self)
