"""Telling a user's own code from the libraries that it calls."""

import functools
import os
import site
import sysconfig
from collections.abc import Mapping
from typing import Any


@functools.cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    return tuple({os.path.realpath(folder) + os.sep for folder in folders})


@functools.lru_cache(maxsize=4096)
def _is_installed(file: str) -> bool:
    path = os.path.realpath(file)
    parts = path.split(os.sep)
    return path.startswith(_library_folders()) or not {"site-packages", "dist-packages"}.isdisjoint(
        parts
    )


def is_library(module_globals: Mapping[str, Any]) -> bool:
    """Whether these are the globals of the standard library, or of an installed package."""
    file = module_globals.get("__file__")
    return (
        module_globals.get("__name__") != "__main__"
        and isinstance(file, str)
        and _is_installed(file)
    )
