"""Makes a module here show the names of one of NumPy's, with routines in place of its functions."""

import functools
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

from .._core import numbers
from .._core.routine import Routine
from .._numpy import table
from .._numpy.fallback import COPYING

_PREFIX = "arrayarm."
# Their functions take dtypes and options, or give away addresses, so they stay as they are.
_UNCHANGED = ("numpy.ctypeslib", "numpy.dtypes", "numpy.exceptions", "numpy.f2py", "numpy.typing")
_OF_UFUNCS = ("nin", "nout", "nargs", "ntypes", "types", "identity", "signature", "resolve_dtypes")
_METHODS = ("reduce", "accumulate", "reduceat", "outer", "at")


def reflect(original: ModuleType, namespace: dict[str, Any]) -> None:
    """Give `namespace` each name of `original` that it lacks, when that is first asked for."""

    def find(name: str) -> Any:
        if name.startswith("__") and name not in (
            "__version__",
            "__array_api_version__",
            "__all__",
        ):
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        value = getattr(original, name)
        namespace[name] = value if original.__name__ in _UNCHANGED else counterpart(value)
        if isinstance(namespace[name], Routine):  # where pickle will look for it
            vars(namespace[name]).update(__module__=namespace["__name__"], __qualname__=name)
        return namespace[name]

    namespace["__getattr__"] = find
    namespace["__dir__"] = lambda: sorted({*dir(original), *namespace})


def counterpart(value: Any) -> Any:
    if isinstance(value, ModuleType):
        is_public = value.__name__.startswith("numpy.") and "._" not in value.__name__
        return importlib.import_module(_PREFIX + value.__name__) if is_public else value
    if isinstance(value, np.ufunc):
        return _ufunc(value)
    if inspect.isroutine(value) or hasattr(value, "_implementation"):
        return _function(value)
    return value


@functools.cache
def _function(function: Callable[..., Any]) -> Routine:
    return table.routine(function, COPYING)


@functools.cache
def _ufunc(ufunc: np.ufunc) -> Routine:
    routine = table.ufunc_routine(ufunc, "__call__", COPYING)
    vars(routine).update(
        {name: getattr(ufunc, name) for name in _OF_UFUNCS},
        **{name: table.ufunc_routine(ufunc, name, COPYING) for name in _METHODS},
        __name__=ufunc.__name__,
        __doc__=ufunc.__doc__,
        __wrapped__=ufunc,
    )
    return routine


class _Submodules:
    """Finds `arrayarm.numpy.linalg` and the like. It comes after the finders of real files."""

    @classmethod
    def find_spec(cls, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if not name.startswith(f"{_PREFIX}numpy."):
            return None
        original = name.removeprefix(_PREFIX)
        if original not in sys.modules and importlib.util.find_spec(original) is None:
            return None
        return ModuleSpec(name, cls, is_package=True)  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        reflect(importlib.import_module(module.__name__.removeprefix(_PREFIX)), vars(module))


def install() -> None:
    dialect, standard = sys.modules["arrayarm.numpy"], sys.modules["arrayarm"]
    numbers.introduce_dialects(dialect, Routine, standard, type(standard.add))
    sys.meta_path.append(_Submodules)
