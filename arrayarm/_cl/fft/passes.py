"""What both kinds of pass share. kernels/fft_common.cl describes passes, lines and stages."""

from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum, IntFlag, auto
from typing import NamedTuple

from ..._core.dtypes import DType
from ..floating import floating_source

GROUP_SIZE = 256
# Smaller groups wait less at barriers, so they are used where that adds no pass.
SMALL_GROUP_SIZE = 128
# More local memory than this would leave room for too few groups on a compute unit.
MAX_TILE_BYTES = 48 * 1024
# Neighbouring work-items touch at least this many adjacent bytes. A larger value shortens the
# lines of a long transform, and so may add a pass.
MIN_RUN_BYTES = 32
# Eight radices to a 64-bit word; a line that needed more would not fit a work-group.
RADIX_BITS = 8


class Flag(IntFlag):
    LOAD_ACROSS = auto()
    STORE_ACROSS = auto()
    CONJUGATE_SOURCE = auto()
    CONJUGATE_TARGET = auto()
    WEIGH_SOURCE = auto()
    WEIGH_TARGET = auto()
    CONVOLVE = auto()
    """Transform, weigh by the target's table, transform back, and weigh by the source's again."""
    IS_CUT = auto()
    """The target is shorter than the transform."""
    IS_WHOLE = auto()
    """A line is the whole transform."""
    IS_INNERMOST = auto()
    IS_ADJACENT = auto()
    """Of the source's elements."""


class Form(IntEnum):
    """How the complex numbers that are transformed lie in a source or a target."""

    COMPLEXES = 0
    PAIRS = 1
    """Each is two successive elements of a real array, which halves the length."""
    REALS = 2
    """Only their real parts."""
    MIRRORED = 3
    """Only the first half of a Hermitian spectrum."""
    TANGLED = 4
    """They are the spectrum of PAIRS, and the array is the first half of the real array's."""


class Line(NamedTuple):
    """How a work-group transforms lines of one length."""

    length: int
    radices: tuple[int, ...]
    group: int
    tile_lines: int
    """0 if the line does not fit a work-group."""
    parts: int = 1
    """2 if local memory holds the real parts and then the imaginary ones."""


def prime_factors(length: int, primes: Iterable[int]) -> list[int] | None:
    """In the order of `primes`, or None if it has others."""
    factors = []
    for prime in primes:
        while length % prime == 0:
            factors.append(prime)
            length //= prime
    return factors if length == 1 else None


def fewest_lines(
    factors: Sequence[int], fit: Callable[[int, int, int], Line], inner: int, run: int
) -> list[Line]:
    """A line for each pass, as equal as the factors allow, which come largest first.

    `fit` plans a line from its length, the passes, and the lines that should lie side by side.
    """
    for passes in range(1, max(len(factors), 1) + 1):
        lengths = [1] * passes
        for factor in factors:
            lengths[lengths.index(min(lengths))] *= factor
        wanted = min(inner, run) if passes == 1 else run
        lines = [fit(length, passes, wanted) for length in lengths]
        if all(line.tile_lines >= wanted for line in lines):
            break
    return lines


def packed(radices: Sequence[int]) -> int:
    return sum(radix << (RADIX_BITS * stage) for stage, radix in enumerate(radices))


def common_source(dtype: DType, *names: str) -> str:
    constants = {str(each.name): each.value for each in (*Flag, *Form)}
    return floating_source(dtype, "fft_common", *names, RADIX_BITS=RADIX_BITS, **constants)
