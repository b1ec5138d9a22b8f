"""What the recipes of scans, sorts and transforms share: each works on the lines along an axis."""

import math
import struct
from collections.abc import Sequence

from .._core.dtypes import uint8
from .._core.protocol import Shape
from .._core.view import View
from .recipes import Launch, Recipe
from .runtime import Arguments, Runtime


def around(shape: Shape, axis: int) -> tuple[int, int, int]:
    """The shape as (outer, length, inner)."""
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


def strides_as(shape: Shape, strides: Shape, wanted: Shape) -> Shape | None:
    """Those of a layout under another shape, or None where its elements would have to move."""
    reshaped = View(None, uint8, shape, strides).reshape(wanted)
    return None if reshaped is None else reshaped.strides


def by_value(letters: str, *numbers: float) -> Arguments:
    """An argument for each of the struct module's letters."""
    return [[struct.pack(letter, number)] for letter, number in zip(letters, numbers, strict=True)]


def recipe_of(rt: Runtime, launches: Sequence[Launch], scratch: Sequence[int]) -> Recipe:
    for nbytes in scratch:
        if nbytes > rt.max_bytes:
            rt.empty((nbytes,), uint8)  # raises the error that gives the limit
    return Recipe(rt.commands, launches, scratch)
