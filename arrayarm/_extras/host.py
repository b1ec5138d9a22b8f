"""Hands a call on cpu arrays to NumPy, without copying them, and takes the result back."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import creation
from .._core import dtypes, events
from .._core.array import Array


def call_numpy(name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call `function` with ndarrays in place of our arrays, and wrap the ndarrays it returns."""
    # NumPy returns some arguments, such as `out`, and callers expect the very same object.
    originals: dict[int, Any] = {}

    def unwrap(value: Any) -> Any:
        if isinstance(value, Array | np.ndarray):
            host = np.asanyarray(value)
            originals[id(host)] = value
            return host
        return _map_items(unwrap, value)

    def wrap(value: Any) -> Any:
        if id(value) in originals:
            return originals[id(value)]
        if type(value) is np.ndarray and value.dtype in dtypes.CODES:
            return creation.asarray(value, device="cpu")
        return _map_items(wrap, value)

    host_args = unwrap(args)
    host_kwargs = {key: unwrap(value) for key, value in kwargs.items()}
    start = time.perf_counter()
    result = function(*host_args, **host_kwargs)
    events.record("numpy", name, "cpu", time.perf_counter() - start)
    return wrap(result)


def _map_items(convert: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, list):
        return [convert(item) for item in value]
    if isinstance(value, tuple):
        rebuild = getattr(value, "_make", tuple)
        return rebuild(convert(item) for item in value)
    return value
