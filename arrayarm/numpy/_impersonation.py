"""Standing in for NumPy throughout a process, as `arrayarm run` does."""

import builtins
import importlib
import sys
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any

from .._api import consent, primitives, printing
from .._api.installed import is_library
from .._core import numbers
from .._core.array import Array, operators

_import = builtins.__import__


def begin() -> None:
    """From now on the user's own modules import our NumPy, and libraries may copy from a device."""
    builtins.__import__ = _redirecting_import
    consent.give_for_process()
    operators.repr = _as_numpy_shows


def _as_numpy_shows(x: Array) -> str:
    if numbers.acts_as_number(x):
        return repr(primitives.to_host(x)[()])
    return printing.as_numpy_describes(x)


def _redirecting_import(
    name: str,
    globals: Mapping[str, Any] | None = None,
    locals: Mapping[str, Any] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    try:
        module = _import(name, globals, locals, fromlist, level)
    except BaseException as error:
        assert error.__traceback__ is not None
        error.__traceback__ = error.__traceback__.tb_next  # `python` has no frame here
        raise
    if level or name.partition(".")[0] != "numpy" or not _is_users(globals or {}):
        return module
    if "._" in name and fromlist:
        return module
    ours = importlib.import_module(f"arrayarm.{name.partition('._')[0]}")
    return ours if fromlist else sys.modules["arrayarm.numpy"]


def _is_users(module_globals: Mapping[str, Any]) -> bool:
    """Code without a file is text that some library runs, and that expects the real NumPy."""
    is_ours = str(module_globals.get("__name__")).partition(".")[0] == "arrayarm"
    return "__file__" in module_globals and not is_ours and not is_library(module_globals)
