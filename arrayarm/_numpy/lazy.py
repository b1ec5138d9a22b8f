"""Gives `Array` the names of NumPy's methods, and loads their code when one is first used.

Loading all of NumPy's dialect would otherwise slow the import for programs that use none of it.
"""

import importlib
from typing import Any

import numpy as np

from .._core.array import Array, attach

_OTHERS = ("__array_interface__", "is_integer", "__round__", "__trunc__", "__floor__", "__ceil__")


class _NotLoaded:
    def __init__(self, name: str) -> None:
        self.name = name

    def _load(self) -> Any:
        members = importlib.import_module(f"{__package__}.methods").MEMBERS
        if self.name not in members:
            raise AttributeError(f"NumPy's arrays have {self.name}, but arrayarm's do not")
        attach(self.name, members[self.name])
        return members[self.name]

    def __get__(self, instance: Array | None, owner: type | None = None) -> Any:
        return self._load().__get__(instance, owner)

    def __set__(self, instance: Array, value: Any) -> None:
        self._load()
        setattr(instance, self.name, value)


def attach_methods() -> None:
    for name in (*[name for name in dir(np.ndarray) if name[0] != "_"], *_OTHERS):
        if name not in vars(Array):
            attach(name, _NotLoaded(name))
