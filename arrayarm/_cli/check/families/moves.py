"""Fills, copies and casts."""

import itertools
from collections.abc import Iterator

from ...._core import dtypes
from ...._core.dtypes import DType
from ...._core.protocol import Shape
from ..case import LARGE, LINE, SMALL, Case, Target
from ..judges import bit_for_bit, exactly
from ..operands import Operand, any_bits, ordinary, whole_numbers

_SIZES = "uint8 int16 float32 int64 complex128"


def cases(target: Target) -> Iterator[Case]:
    for dtype in target.choose(_SIZES):
        yield from _fills_and_copies(Operand(SMALL, dtype, any_bits))
    for dtype in target.choose("float32", _SIZES):
        yield from _fills_and_copies(Operand(LARGE, dtype, any_bits))
    x = Operand(SMALL, dtypes.float32, any_bits)
    yield Case("fill", "x[1:-1, 2::3] = 5; x", {"x": x}, bit_for_bit())
    yield Case("fill", f"xp.arange({LINE[0]})", {}, exactly())
    yield Case("copy", "xp.concat([x, y[:, :7]], axis=1)", {"x": x, "y": x}, bit_for_bit())

    for source, result in itertools.permutations(target.dtypes, 2):
        if source.kind != "c" or result.kind == "c":
            yield _cast(source, result, LINE)
    yield _cast(dtypes.float32, dtypes.int16, LARGE)
    yield _cast(dtypes.int64, dtypes.float32, LARGE)


def _fills_and_copies(x: Operand) -> Iterator[Case]:
    rows, columns = x.shape
    turned, wide = x._replace(shape=(columns, rows)), x._replace(shape=(rows, 2 * columns))
    yield Case("fill", "xp.full_like(x, 77)", {"x": x}, bit_for_bit())
    yield Case("copy", "xp.asarray(x, copy=True)", {"x": x}, bit_for_bit())
    yield Case("copy", "y[...] = x.T; y", {"x": x, "y": turned}, bit_for_bit())
    yield Case("copy", "y[:, 1::2] = x[::-1]; y", {"x": x, "y": wide}, bit_for_bit())


def _cast(source: DType, result: DType, shape: Shape) -> Case:
    draw = ordinary
    if source.kind == "f" and result.kind in "biu":  # NumPy defines only the casts that fit
        draw = whole_numbers(0 if result.kind == "u" else -400, 400, 0.25)
    operands = {"x": Operand(shape, source, draw)}
    return Case("cast", f"xp.astype(x, xp.{result})", operands, exactly())
