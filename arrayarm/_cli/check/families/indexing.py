"""Gathers, scatters and masks."""

from collections.abc import Iterator

from ...._core import dtypes
from ...._core.protocol import Shape
from ..case import LINE, SMALL, Case, Target
from ..judges import bit_for_bit
from ..operands import Operand, any_bits, ascending, whole_numbers

# Shared among the cpu's threads, yet short of what OpenCL compiles copies for.
_LONG: Shape = (140_009,)


def _indices(shape: Shape, length: int) -> Operand:
    return Operand(shape, dtypes.int64, whole_numbers(-length, length - 1))


def cases(target: Target) -> Iterator[Case]:
    def case(family: str, call: str, **operands: Operand) -> Case:
        return Case(family, call, operands, bit_for_bit())

    for dtype in target.choose("uint8 int16 float32 int64 complex128"):
        for shape in (LINE, _LONG) if dtype == dtypes.float32 else (LINE,):
            x, i = Operand(shape, dtype, any_bits), _indices(shape, shape[0])
            rising = i._replace(draw=ascending(whole_numbers(0, shape[0] - 1)))
            mask = Operand(shape, dtypes.bool_, any_bits)
            yield case("gather", "x[i]", x=x, i=i)
            # Of repeated indices, the last wins.
            yield case("scatter", "x[i] = y; x", x=x, i=i, y=x)
            yield case("scatter", "x[rising] = y; x", x=x, rising=rising, y=x)
            yield case("mask", "x[mask]", x=x, mask=mask)
            yield case("mask", "x[mask] = y[mask]; x", x=x, mask=mask, y=x)

    x = Operand(SMALL, dtypes.float32, any_bits)
    rows, columns = (_indices((99,), length) for length in SMALL)
    yield case("gather", "x[i, j]", x=x, i=rows, j=columns)
    yield case("gather", "xp.take(x, j, axis=1)", x=x, j=columns)
    yield case("gather", "xp.take_along_axis(x, j, axis=1)", x=x, j=_indices(SMALL, SMALL[1]))
    counts = Operand(SMALL[:1], dtypes.int64, whole_numbers(0, 4))
    yield case("gather", "xp.repeat(x, counts, axis=0)", x=x, counts=counts)
    yield case("scatter", "x[i] = y; x", x=x, i=rows, y=x._replace(shape=(99, SMALL[1])))
    for shape in (SMALL, _LONG):
        yield case("mask", "xp.nonzero(mask)", mask=Operand(shape, dtypes.bool_, any_bits))
