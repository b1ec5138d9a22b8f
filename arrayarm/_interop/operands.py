"""Turns the arguments of a NumPy call into operands for our own functions."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._api import creation
from .._core.array import Array
from .._core.dtypes import DType


def arrays_in(value: Any) -> Iterator[Array]:
    """Our arrays in nested lists and tuples."""
    if isinstance(value, Array):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from arrays_in(item)


def has_dtype(like: Array, dtype: DType) -> bool:
    """Whether the device that holds `like` has `dtype`."""
    return dtype in like.device._dtypes


def operand(value: Any, like: Array) -> Array:
    """`value` as an array on the device of `like`. Only scalars and lists are moved there."""
    if isinstance(value, np.ndarray) and type(value) is not np.ndarray:
        raise TypeError(f"{type(value).__name__} has rules of its own")
    if isinstance(value, Array) or (isinstance(value, np.ndarray) and value.ndim):
        if str(value.device) != str(like.device):
            raise ValueError(
                f"the operands are on two devices, {like.device} and {value.device}; "
                "move one with arrayarm.asarray(x, device=...)"
            )
    elif isinstance(value, np.generic | np.ndarray) and not has_dtype(like, value.dtype):
        value = value.item()
    return creation.asarray(value, device=like.device)


def operands(*values: Any) -> list[Array]:
    """All of `values` as arrays on the device of the first that is ours."""
    like = next(arrays_in(values), None)
    if like is None:
        raise TypeError("none of the operands is an arrayarm array")
    return [operand(value, like) for value in values]
