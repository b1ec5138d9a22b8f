"""Seeded operands. No arithmetic meets a subnormal number, since a device may flush those."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from ..._core.dtypes import DType, named, real_of
from ..._core.protocol import HostArray, Shape

Draw: TypeAlias = Callable[[Generator, Shape, DType], Any]

# As names, so that ml_dtypes is imported only by a case that needs it.
HALVES = ("float16", "bfloat16")


class Operand(NamedTuple):
    shape: Shape
    dtype: DType | str
    draw: Draw

    def make(self, rng: Generator) -> HostArray:
        dtype = named(str(self.dtype))
        return np.array(self.draw(rng, self.shape, dtype), order="C").astype(dtype)

    def __str__(self) -> str:
        return f"{self.dtype}[{'x'.join(map(str, self.shape))}]"


def _by_parts(draw: Draw) -> Draw:
    def whole(rng: Generator, shape: Shape, dtype: DType) -> Any:
        real = draw(rng, shape, real_of(dtype))
        return real + 1j * draw(rng, shape, real_of(dtype)) if dtype.kind == "c" else real

    return whole


def between(low: float, high: float) -> Draw:
    return _by_parts(lambda rng, shape, dtype: rng.uniform(low, high, shape))


def whole_numbers(low: int, high: int, step: float = 1) -> Draw:
    """Multiples of `step`, from `low` to `high` times it. They repeat, and add without rounding."""
    return _by_parts(lambda rng, shape, dtype: step * rng.integers(low, high + 1, shape))


def among(*values: float) -> Draw:
    return lambda rng, shape, dtype: rng.choice(values, shape)


def any_bits(rng: Generator, shape: Shape, dtype: DType) -> Any:
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    return np.frombuffer(rng.bytes(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)


def positive(rng: Generator, shape: Shape, dtype: DType) -> Any:
    return np.exp2(rng.uniform(-6, 3, shape))


@_by_parts
def ordinary(rng: Generator, shape: Shape, dtype: DType) -> Any:
    """Any integer, or a float of either sign from 1/64 to 8."""
    if dtype.kind in "biu":
        return any_bits(rng, shape, dtype)
    return positive(rng, shape, dtype) * rng.choice([-1, 1], shape)


def sprinkled(draw: Draw, share: float, *values: float) -> Draw:
    def mixed(rng: Generator, shape: Shape, dtype: DType) -> Any:
        others = draw(rng, shape, dtype)
        return np.where(rng.random(shape) < share, rng.choice(values, shape), others)

    return mixed


def ascending(draw: Draw) -> Draw:
    return lambda rng, shape, dtype: np.sort(np.asarray(draw(rng, shape, dtype)).astype(dtype))
