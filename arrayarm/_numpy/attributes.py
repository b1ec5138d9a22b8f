"""The objects behind `x.flags` and `x.flat`."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._api import creation
from .._core import layout
from .._core.array import Array
from .indexing import put

_FLAG_LETTERS = {"C": "c_contiguous", "F": "f_contiguous", "O": "owndata", "W": "writeable"}
_FLAG_LETTERS |= {"A": "aligned", "X": "writebackifcopy", "FORTRAN": "f_contiguous"}


class Flags:
    """How an array lies in memory. Only `writeable` can be set."""

    __slots__ = ("_array",)
    aligned = True
    writebackifcopy = False

    def __init__(self, x: Array) -> None:
        self._array = x

    @property
    def c_contiguous(self) -> bool:
        return layout.is_contiguous(self._array)

    @property
    def f_contiguous(self) -> bool:
        return layout.is_contiguous(self._array.T)

    contiguous, fortran = c_contiguous, f_contiguous

    @property
    def forc(self) -> bool:
        return self.c_contiguous or self.f_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def owndata(self) -> bool:
        return layout.base_of(self._array) is None

    @property
    def writeable(self) -> bool:
        return layout.is_writable(self._array)

    @writeable.setter
    def writeable(self, value: bool) -> None:
        layout.set_writable(self._array, value)

    def __getitem__(self, name: str) -> bool:
        if not hasattr(self, attribute := _FLAG_LETTERS.get(name, name.lower())):
            raise KeyError(f"there is no flag {name!r}")
        return bool(getattr(self, attribute))

    def __setitem__(self, name: str, value: bool) -> None:
        if name not in ("W", "WRITEABLE"):
            raise KeyError(f"flag {name!r} cannot be set")
        self.writeable = value

    def __repr__(self) -> str:
        names = dict.fromkeys(_FLAG_LETTERS.values())
        return "".join(f"  {name.upper()} : {self[name]}\n" for name in names)


class Flat:
    """An array as a vector in row-major order, to iterate over, read and write."""

    def __init__(self, x: Array) -> None:
        self.base = x
        self.index = 0

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return self

    def __next__(self) -> Array:
        if self.index >= len(self):
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    @property
    def coords(self) -> tuple[int, ...]:
        return self._coordinates(self.index)

    def copy(self) -> Array:
        return self.base.flatten()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.base.ravel(), dtype, copy=copy)

    def _coordinates(self, position: int) -> tuple[int, ...]:
        if not -len(self) <= position < len(self):
            raise IndexError(f"index {position} is out of range for {len(self)} elements")
        return tuple(map(int, np.unravel_index(position % len(self), self.base.shape)))

    def _places(self, key: Any) -> Array:
        if isinstance(key, slice):
            return creation.arange(*key.indices(len(self)), device=self.base.device)
        return creation.iota(len(self), self.base.device)[key]

    def __getitem__(self, key: Any) -> Array:
        if isinstance(key, int | np.integer):
            return self.base[(*self._coordinates(operator.index(key)), ...)].copy()
        return self.base.ravel()[key].copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(key, int | np.integer):
            self.base[(*self._coordinates(operator.index(key)), ...)] = value
        elif layout.is_contiguous(self.base) and not np.ndim(value):
            self.base.ravel()[key] = value
        else:
            put(self.base, self._places(key), value)
