"""NumPy's classes that have to know of our arrays and routines."""

from types import GenericAlias
from typing import Any

import numpy as np

from .._core.array import Array
from .._core.routine import Routine
from ._mirror import counterpart


class _ArrayClass(type):
    def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
        if not bases:
            return super().__new__(cls, name, bases, members)
        # Our arrays have no subclasses, so a program's subclass is one of NumPy's arrays.
        return type(name, tuple(np.ndarray if base is ndarray else base for base in bases), members)

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, Array | np.ndarray)

    def __subclasscheck__(cls, kind: type) -> bool:
        return kind is cls or issubclass(kind, Array | np.ndarray)

    def __getattr__(cls, name: str) -> Any:
        return getattr(Array, name) if name[0] != "_" else super().__getattribute__(name)


class ndarray(metaclass=_ArrayClass):
    """Stands for our arrays and NumPy's, in annotations and for `isinstance`."""

    stands_for_arrays = True
    __class_getitem__: Any = classmethod(GenericAlias)

    def __new__(cls, shape: Any, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
        if cls is not ndarray:  # a subclass that names its base
            subclass: Any = cls
            return np.ndarray.__new__(subclass, shape, dtype, *args, **kwargs)
        if not args and kwargs.keys() <= {"order"}:
            return counterpart(np.empty)(shape, dtype, **kwargs)
        return counterpart(np.asarray)(np.ndarray(shape, dtype, *args, **kwargs))


class _UfuncClass(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value.in_numpy if isinstance(value, Routine) else value, np.ufunc)


class ufunc(metaclass=_UfuncClass):
    """Stands for our ufuncs and NumPy's, for `isinstance`."""


_call_vectorized = counterpart(np.vectorize.__call__)


class vectorize(np.vectorize):
    """As NumPy's. The function runs on the host, once for each element."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _call_vectorized(self, *args, **kwargs)


for _class in (ndarray, ufunc, vectorize):
    _class.__module__ = "arrayarm.numpy"
