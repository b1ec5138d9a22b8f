"""What Dask needs beyond NumPy's protocols. Nothing here makes a program import Dask."""

import math
import os
import sys
from collections.abc import Callable
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

import numpy as np

from .._api import creation

_DASK_ARRAY = "dask.array"


def register_when_imported(array_type: type) -> None:
    """Introduce our arrays to `dask.array`: now if it is loaded, and otherwise when it is.

    A worker imports the two packages in either order, and may count a chunk's elements before it
    calls anything of ours. Dask has no entry point for this.
    """
    if sys.modules.get(_DASK_ARRAY) is not None:
        _register(array_type)
    else:
        sys.meta_path.insert(0, _ImportWatcher(partial(_register, array_type)))


class _ImportWatcher:
    """Calls a function once `dask.array` has loaded, and leaves every other import alone."""

    def __init__(self, loaded: Callable[[], None]) -> None:
        self.loaded = loaded

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == _DASK_ARRAY else None
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        loaded = self.loaded

        class Loader(SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                super().exec_module(module)
                loaded()

        spec.loader = Loader(name, spec.loader.path)
        return spec


def _register(array_type: type) -> None:
    from dask.array.chunk_types import register_chunk_type
    from dask.array.dispatch import numel_lookup

    register_chunk_type(array_type)
    numel_lookup.register(array_type, _count_elements)


def _count_elements(x: Any, axis: Any = None, keepdims: bool = False, dtype: Any = "i8") -> Any:
    """The divisor of a mean, on the chunk's device. Dask's own would be on the host."""
    axes = np.lib.array_utils.normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    shape = [1 if i in axes else n for i, n in enumerate(x.shape) if keepdims or i not in axes]
    count = math.prod(x.shape[i] for i in axes)
    return creation.full(tuple(shape), count, dtype=np.dtype(dtype), device=x.device)


def token(x: Any) -> Any:
    """What Dask hashes to name the tasks that use `x`."""
    from dask.tokenize import normalize_token

    # Hashing the contents of device memory would copy it to the host. A fresh name costs only
    # the sharing of equal work.
    contents = normalize_token(np.asarray(x)) if str(x.device) == "cpu" else os.urandom(16)
    return "arrayarm", str(x.device), contents


def asks_for_arg_record(function: Any, kwargs: dict[str, Any]) -> bool:
    """Whether this is Dask's request for a record array to hold a partial argmin or argmax.

    Refused with a TypeError, it uses a dict instead, and so its chunks stay ours.
    """
    fields = kwargs.get("dtype")
    return (
        function is np.empty_like
        and isinstance(fields, list)
        and [field[0] for field in fields] == ["vals", "arg"]
    )
