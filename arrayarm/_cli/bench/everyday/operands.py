"""The random arrays that the calls name, the same in every library's process."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ...._core.protocol import HostArray


def _vector(rng: Generator, side: int) -> HostArray:
    return rng.uniform(-2, 2, side * side)


def _matrix(rng: Generator, side: int) -> HostArray:
    return rng.uniform(-2, 2, (side, side))


def _complex_vector(rng: Generator, side: int) -> HostArray:
    return rng.uniform(-2, 2, 2 * side * side).view(np.complex128)


def _positive_definite(rng: Generator, side: int) -> HostArray:
    """The symmetric part's eigenvalues lie within about 3.3 sqrt(side) of zero."""
    x = _matrix(rng, side)
    shifted: HostArray = x + x.T + 8 * np.sqrt(side) * np.eye(side)
    return shifted


RECIPES: dict[str, Callable[[Generator, int], HostArray]] = {
    "a": _vector,
    "b": _vector,
    "positive": lambda rng, side: rng.uniform(0.5, 4, side * side),
    "m": _matrix,
    "n": _matrix,
    "definite": _positive_definite,
    "row": lambda rng, side: rng.uniform(-2, 2, side),
    "column": lambda rng, side: rng.uniform(-2, 2, (side, 1)),
    "edges": lambda rng, side: np.sort(rng.uniform(-2, 2, side)),
    "z": _complex_vector,
    "w": _complex_vector,
    "integers": lambda rng, side: rng.integers(-1000, 1000, side * side),
    "indices": lambda rng, side: rng.integers(0, side * side, side * side),
    "mask": lambda rng, side: rng.random(side * side) < 0.5,
}


def named_in(source: str, side: int, dtype: str) -> dict[str, HostArray]:
    """Read-only operands, with real and complex numbers at the precision of `dtype`."""
    names = compile(source, "<call>", "exec").co_names
    return {name: _make(name, side, dtype) for name in names if name in RECIPES}


# Neighbouring calls share operands, but a board lacks the memory to keep them all.
@functools.lru_cache(maxsize=4)
def _make(name: str, side: int, dtype: str) -> HostArray:
    x = RECIPES[name](np.random.default_rng(list(name.encode())), side)
    if x.dtype.kind in "fc":
        x = x.astype(dtype if x.dtype.kind == "f" else np.result_type(dtype, 1j), copy=False)
    x.flags.writeable = False
    return x
