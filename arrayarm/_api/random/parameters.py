"""Checks of the parameters of distributions, which are numbers or arrays that broadcast."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._core.array import Array
from ..._core.dtypes import DType, float32, int64
from ..._core.protocol import Shape
from .. import primitives, statistical, utility
from ..arguments import (
    as_scalar,
    as_shape,
    broadcast_together,
    require_broadcastable,
    require_same_device,
)
from ..creation import asarray, full
from ..devices import Device

Values: TypeAlias = Array | float | np.number[Any] | NDArray[Any] | Sequence[Any]
Size: TypeAlias = int | Sequence[int] | None
Out: TypeAlias = Array | NDArray[Any] | None

LARGEST_COUNT = 2**63 - 1


class Rule(NamedTuple):
    words: str
    is_broken: Callable[[Any], Any]
    """Of a number or an array. As in NumPy, most rules let NaN through, to give NaN."""


def rule_of(words: str, holds: Callable[[Any], Any]) -> Rule:
    """A rule that NaN breaks."""
    return Rule(words, lambda x: holds(x) ^ True)


NON_NEGATIVE = Rule("0 or more", lambda x: x < 0)
POSITIVE = Rule("more than 0", lambda x: x <= 0)
PROBABILITY = rule_of("from 0 to 1", lambda p: (p >= 0) & (p <= 1))
NONZERO_PROBABILITY = rule_of("more than 0 and at most 1", lambda p: (p > 0) & (p <= 1))
FINITE_WEIGHT = rule_of("finite and 0 or more", lambda x: (x >= 0) & (x < math.inf))


def is_any(condition: Array | bool) -> bool:
    return bool(utility.any(condition)) if isinstance(condition, Array) else condition


def require(name: str, value: Array | float, rule: Rule) -> None:
    if is_any(rule.is_broken(value)):
        found = "" if isinstance(value, Array) else f", not {value}"
        raise ValueError(f"{name} must be {rule.words}{found}")


def on_device(value: Any, device: Device) -> Array:
    """Host data is sent to the device, but one of our arrays must be there already."""
    if type(value) is Array:
        require_same_device(device, value.device)
    return asarray(value, device=device)


def real(device: Device, name: str, value: Values, rule: Rule | None = None) -> Array | float:
    """A Python float if it is a number, and otherwise an array of the device's floating dtype."""
    checked: Array | float
    if isinstance(value, (float, int, np.floating, np.integer)):
        checked = float(value)
        if rule is None or not rule.is_broken(checked):
            return checked
    else:
        checked = asarray(on_device(value, device), dtype=device._float)
    if rule is not None:
        require(name, checked, rule)
    return checked


def reals(device: Device, name: str, value: Values, rule: Rule | None = None) -> Array:
    """As `real`, with a number as a 0-d array, whose arithmetic never raises."""
    checked = real(device, name, value, rule)
    if isinstance(checked, Array):
        return checked
    if rule is not None and device._float is float32:
        require(f"{name}, as a float32,", float(as_scalar(checked, float32).item()), rule)
    return full((), checked, dtype=device._float, device=device)


def counts(device: Device, name: str, value: Values, most: int = LARGEST_COUNT) -> Array:
    """Numbers from 0 to `most`, as int64. As in NumPy, fractions are dropped."""
    rule = rule_of(f"from 0 to {most:,}", lambda x: (x >= 0) & (x <= most))
    if isinstance(value, (float, int, np.floating, np.integer)):
        require(name, int(value) if isinstance(value, int | np.integer) else float(value), rule)
        return full((), int(value), dtype=int64, device=device)
    array = on_device(value, device)
    if array.size:
        require(name, statistical.min(array).item(), rule)
        require(name, statistical.max(array).item(), rule)
    return asarray(array, dtype=int64)


def shape_for(size: Size, *parameters: Array | float) -> Shape:
    """The shape of the result, to which every parameter must broadcast."""
    shapes = [x.shape for x in parameters if type(x) is Array]
    if size is None:
        return broadcast_together(shapes) if shapes else ()
    shape = as_shape(size)
    for own in shapes:
        require_broadcastable(own, shape)
    return shape


def target_of(out: Array | NDArray[Any], dtype: DType, device: Device) -> Array:
    """The array to write through for an `out` argument."""
    if not isinstance(out, Array | np.ndarray):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    if out.dtype != dtype:
        raise TypeError(f"out has dtype {out.dtype}, but the values are {dtype}")
    target = out if isinstance(out, Array) else primitives.borrow(out, dtype)
    if target is None:
        raise ValueError("out must be aligned")
    require_same_device(device, target.device)
    return target
